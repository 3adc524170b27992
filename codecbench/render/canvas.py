"""Lines, shapes and text in pixels, on matplotlib's SVG renderer.

A Figure with Axes would take three times as long, most of it to import what is not used and to
measure text that the reader's browser sets anyway.
"""

import io
import re
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Literal

import matplotlib
from matplotlib.backend_bases import GraphicsContextBase
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.colors import to_rgba
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import Affine2D

Spot = tuple[float, float]

# Each property is given, so that a user's matplotlibrc cannot restyle a report.
_FONTS = {
    bold: FontProperties(
        family="Arial", style="normal", variant="normal", weight=weight, stretch="normal", size=11
    )
    for bold, weight in ((False, "normal"), (True, "bold"))
}


def text_as_text() -> AbstractContextManager[None]:
    """Draw within this, or each letter becomes an outline."""
    return matplotlib.rc_context({"svg.fonttype": "none"})


class Canvas:
    """Its origin is `left` and `bottom` pixels from its corner, and y runs upwards."""

    def __init__(self, width: float, height: float, left: float, bottom: float) -> None:
        self._out, self._view = io.StringIO(), f"0 0 {width} {height}"
        self._renderer = RendererSVG(width, height, self._out)  # type: ignore[no-untyped-call]
        self._pixels = Affine2D().translate(left, bottom)
        self._anchor = Text(transform=self._pixels)

    def line(
        self, spots: Sequence[Spot], colour: str, width: float = 1, dashes: Sequence[float] = ()
    ) -> None:
        if spots[1:]:
            pen = _pen(colour, width)
            pen.set_dashes(0, dashes or None)
            self._draw(Path(spots), pen)

    def box(self, x: float, y: float, width: float, height: float, colour: str) -> None:
        corners = [(x, y), (x + width, y), (x + width, y + height), (x, y + height)]
        self._draw(Path(corners), _pen(colour, 0), colour)

    def dot(self, spot: Spot, radius: float, fill: str, edge: str | None = None) -> None:
        self._draw(Path.circle(spot, radius), _pen(edge or fill, 1.4 if edge else 0), fill)

    def text(
        self,
        spot: Spot,
        text: str,
        colour: str,
        align: Literal["left", "center", "right"] = "left",
        bold: bool = False,
    ) -> None:
        """Centred on the spot's height."""
        baseline = spot[0], spot[1] - 4
        self._anchor.set_position(baseline)
        self._anchor.set_horizontalalignment(align)
        x, y = self._pixels.transform(baseline)
        self._renderer.draw_text(  # type: ignore[no-untyped-call]
            _pen(colour, 0), x, self._renderer.height - y, text, _FONTS[bold], 0, mtext=self._anchor
        )

    def svg(self) -> str:
        """For use inside a page, so with no prolog or style sheet, and to a tenth of a pixel."""
        self._renderer.finalize()  # type: ignore[no-untyped-call]
        shapes = self._out.getvalue().partition("</defs>")[2]
        shapes = re.sub(r"<[^>]*>", lambda tag: _terse(tag[0]), shapes)
        return f'<svg viewBox="{self._view}">' + re.sub(r"\n *", "", shapes)

    def _draw(self, path: Path, pen: GraphicsContextBase, fill: str | None = None) -> None:
        path.should_simplify = False
        face = to_rgba(fill) if fill else None
        self._renderer.draw_path(pen, path, self._pixels, face)  # type: ignore[no-untyped-call]


def _pen(colour: str, width: float) -> GraphicsContextBase:
    pen = GraphicsContextBase()
    pen.set_foreground(colour)
    pen.set_linewidth(width)
    return pen


def _terse(tag: str) -> str:
    return re.sub(r'(?<=\.\d)\d{2,}| transform="rotate[^"]*"', "", tag)
