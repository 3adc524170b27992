"""Charts as inline SVG, each sized for a third of a desktop page or the width of a phone.

Everything is drawn in pixels straight onto a Figure. That lets labels be placed so that they do
not collide, and costs a fraction of what matplotlib's Axes and their ticks do.
"""

import io
import math
import re
import warnings
from collections import Counter
from collections.abc import Sequence
from itertools import cycle
from statistics import median
from typing import Any, NamedTuple

import matplotlib
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.text import Text
from matplotlib.transforms import Affine2D

from codecbench.render import document as doc
from codecbench.render.cells import visible
from codecbench.render.scales import FORMATS, Scale, place_labels, text_width

_WIDTH, _HEIGHT = 350, 290
_INK, _MUTED, _RULE, _FRONT = "#1b2430", "#5d6877", "#e6e9ee", "#aab3bf"
_CODEC_COLOURS = {
    "none": "#6b7685",
    "zstd": "#1f66c7",
    "gzip": "#d9730d",
    "deflate": "#a8860b",
    "bzip2": "#c7364f",
    "snappy": "#13906b",
    "lz4": "#8450c9",
    "lzo": "#1a9fbd",
    "lzo_deflate": "#96603f",
}
_PART_COLOURS = ("#2b5fa8", "#e5a03c", "#45ab8e", "#a17ad1", "#d1637a", "#8b96a5")
_DASHES = ("solid", "dashed", "dotted", "dashdot")
_LONGEST_LABEL = 26


class Key(NamedTuple):
    """One entry of a legend, which is set in HTML so that it can wrap."""

    label: str
    colour: str
    shape: str


class Drawing(NamedTuple):
    svg: str
    legend: list[Key]


def draw(chart: doc.Chart) -> Drawing:
    with matplotlib.rc_context(), warnings.catch_warnings():
        # A user's matplotlibrc must not restyle a report, or send its labels to TeX.
        matplotlib.rcParams.update(_STYLE)
        warnings.filterwarnings("ignore", "Glyph")  # the browser sets the text, in its own fonts
        match chart:
            case doc.Scatter():
                return _scatter(chart)
            case doc.Bars():
                return _bars(chart)
            case doc.Lines():
                return _lines(chart)


_STYLE: Any = {
    key: value
    for key, value in matplotlib.rcParamsDefault.items()
    if key.startswith(("figure.", "font.", "lines.", "patch.", "path.", "text."))
} | {"svg.fonttype": "none", "svg.hashsalt": "chart", "text.parse_math": False, "font.size": 11}


class _Canvas:
    """A figure whose origin is `left` and `bottom` pixels from its corner."""

    def __init__(self, height: float, left: float, bottom: float) -> None:
        self._figure = Figure((_WIDTH / 72, height / 72), dpi=72, frameon=False)
        self._pixels = Affine2D().translate(left, bottom)

    def line(self, x: Sequence[float], y: Sequence[float], colour: str, **style: Any) -> None:
        self._figure.add_artist(Line2D(x, y, color=colour, transform=self._pixels, **style))

    def box(self, x: float, y: float, width: float, height: float, colour: str) -> None:
        self._figure.add_artist(
            Rectangle((x, y), width, height, color=colour, lw=0, transform=self._pixels)
        )

    def text(self, x: float, y: float, text: str, colour: str = _MUTED, **style: Any) -> None:
        """Centred on `y`."""
        self._figure.add_artist(Text(x, y - 4, text, color=colour, transform=self._pixels, **style))

    def svg(self) -> str:
        out = io.StringIO()
        FigureCanvasSVG(self._figure).print_svg(  # type: ignore[no-untyped-call]
            out, metadata=dict.fromkeys(("Creator", "Date", "Format", "Type"))
        )
        # Several charts share a page, so each loses its prolog, style sheet and group names.
        svg = re.sub(
            r"^.*?<svg.*?(viewBox=\S+ \S+ \S+ \S+).*?</defs>",
            r"<svg \1>",
            out.getvalue(),
            count=1,
            flags=re.S,
        )
        return re.sub(r'(?<=<g) id="\w+"|\n *(?=<)', "", svg)


def _plot(
    chart: doc.Scatter | doc.Lines, xs: Sequence[float], ys: Sequence[float]
) -> tuple[_Canvas, Scale, Scale]:
    """A canvas with its grid, ticks and axis labels."""
    bottom, top = 40, 24
    y = Scale(chart.y, ys or [1], _HEIGHT - bottom - top)
    y_ticks = y.ticks(6)
    left = max((text_width(label) for _, label in y_ticks), default=0) + 7
    x = Scale(chart.x, xs or [1], _WIDTH - left - 2, 0.02 if isinstance(chart, doc.Lines) else 0.08)
    named = chart.ticks if isinstance(chart, doc.Lines) else ()
    canvas = _Canvas(_HEIGHT, left, bottom)
    for at, label in y_ticks:
        canvas.line([0, x.length], [at, at], _RULE, lw=1)
        canvas.text(-6, at, label, ha="right")
    free_from = -left
    for at, label in [(x(value), _short(name)) for value, name in named] or x.ticks(5):
        half = text_width(label) / 2
        centre = min(max(at, half - left), x.length - half)
        if centre - half >= free_from:
            canvas.line([at, at], [-3, y.length], _RULE, lw=1)
            canvas.text(centre, -12, label, ha="center")
            free_from = centre + half + 4
    canvas.line([0, x.length], [0, 0], _FRONT, lw=1)
    canvas.text(x.length / 2, -31, _axis_title(chart.x), ha="center")
    canvas.text(-left, y.length + 15, _axis_title(chart.y))
    return canvas, x, y


def _scatter(chart: doc.Scatter) -> Drawing:
    points = [point for point in chart.points if _drawable(chart, point.x, point.y)]
    points.sort(key=lambda point: (not point.chosen, not point.front))
    canvas, x, y = _plot(chart, [point.x for point in points], [point.y for point in points])
    front = sorted((x(point.x), y(point.y)) for point in points if point.front)
    canvas.line([at for at, _ in front], [at for _, at in front], _FRONT, lw=1.5)
    spots = [(x(point.x), y(point.y), _short(point.label)) for point in points]
    labelled = zip(points, spots, place_labels(spots, x.length, y.length, front), strict=True)
    for point, (across, up, label), place in reversed(list(labelled)):
        colour = _codec_colour(point.label) or _INK
        if place:
            edge_x = min(max(across, place.x - place.width / 2), place.x + place.width / 2)
            edge_y = min(max(up, place.y - place.height / 2), place.y + place.height / 2)
            if math.dist((across, up), (edge_x, edge_y)) > 8:
                canvas.line([across, edge_x], [up, edge_y], colour, lw=0.6)
            canvas.text(place.x, place.y, label, colour, ha="center", weight=_weight(point.chosen))
        if point.chosen:
            canvas.line([across], [up], colour, marker="o", ms=16, mew=0, alpha=0.25)
        fill = colour if point.front else "white"
        canvas.line([across], [up], colour, marker="o", ms=6.5, mfc=fill, mew=1.4)
    legend = [Key("On the Pareto front", _MUTED, "dot"), Key("Behind it", _MUTED, "ring")]
    if any(point.chosen for point in points):
        legend.append(Key("Recommended", _MUTED, "halo"))
    return Drawing(canvas.svg(), legend)


def _bars(chart: doc.Bars) -> Drawing:
    step, spell = 23, FORMATS[chart.axis.unit]
    totals = [sum(bar.values) for bar in chart.bars]
    left = max((text_width(_short(bar.label)) for bar in chart.bars), default=0) + 10
    length = _WIDTH - left - max((text_width(spell(total)) for total in totals), default=0) - 10
    # One hopeless bar would flatten the rest, so it is drawn broken.
    longest, usual = max(totals, default=0), median(totals or [0])
    limit = (3 * usual if longest > 4 * usual > 0 else longest) or 1
    canvas = _Canvas(step * len(totals) + 24, left, 0)
    canvas.text(-left, step * len(totals) + 15, visible(chart.axis.label))
    for row, (bar, total) in enumerate(zip(chart.bars, totals, strict=True)):
        middle, start = step * (len(totals) - row - 0.5), 0.0
        for value, colour in zip(bar.values, cycle(_PART_COLOURS)):
            if width := value / max(total, limit) * length:
                canvas.box(start, middle - 7.5, width, 15, colour)
            if total > limit and value == max(bar.values):
                for at in (start + width / 2 - 3, start + width / 2 + 3):
                    canvas.line([at - 3, at + 3], [middle - 8, middle + 8], "white", lw=2.5)
            start += width
        weight = _weight(bar.chosen)
        canvas.text(-7, middle, _short(bar.label), _INK, ha="right", weight=weight)
        canvas.text(start + 5, middle, spell(total), _INK if bar.chosen else _MUTED, weight=weight)
    legend = [
        Key(part, colour, "block")
        for at, (part, colour) in enumerate(zip(chart.parts, cycle(_PART_COLOURS)))
        if chart.parts[1:] and any(bar.values[at] for bar in chart.bars)
    ]
    return Drawing(canvas.svg(), legend)


def _lines(chart: doc.Lines) -> Drawing:
    series = [
        [pair for pair in zip(line.x, line.y, strict=True) if _drawable(chart, *pair)]
        for line in chart.lines
    ]
    xs = [at for pairs in series for at, _ in pairs] + [at for at, _ in chart.marks]
    canvas, x, y = _plot(chart, xs, [at for pairs in series for _, at in pairs])
    for row, (value, label) in enumerate(chart.marks):
        at, side = x(value), 1 if x(value) < x.length * 0.6 else -1
        canvas.line([at, at], [0, y.length], _MUTED, lw=1, ls=(0, (2, 2)))
        align = "left" if side > 0 else "right"
        canvas.text(at + 4 * side, y.length - 6 - 13 * row, _short(label), _INK, ha=align)
    legend, spare, uses = [], cycle(_PART_COLOURS), Counter[str]()
    for line, pairs in zip(chart.lines, series, strict=True):
        colour = _codec_colour(line.label) or next(spare)
        dashes = _DASHES[uses[colour] % len(_DASHES)]
        uses[colour] += 1
        canvas.line(
            [x(at) for at, _ in pairs],
            [y(at) for _, at in pairs],
            colour,
            lw=3 if line.chosen else 1.5,
            ls=dashes,
            marker="o" if len(pairs) <= 12 else "",
            ms=4,
            zorder=3 if line.chosen else 2,
        )
        legend.append(Key(line.label, colour, f"{dashes} chosen" if line.chosen else dashes))
    return Drawing(canvas.svg(), legend)


def _drawable(chart: doc.Scatter | doc.Lines, x: float, y: float) -> bool:
    pairs = ((chart.x, x), (chart.y, y))
    return all(math.isfinite(value) and (value > 0 or not axis.log) for axis, value in pairs)


def _codec_colour(label: str) -> str | None:
    return _CODEC_COLOURS.get(re.split(r"\W", label)[0])


def _axis_title(axis: doc.Axis) -> str:
    return visible(axis.label) + (" (log scale)" if axis.log else "")


def _short(label: str) -> str:
    text, kept = visible(label), _LONGEST_LABEL // 2
    return text if len(text) <= _LONGEST_LABEL else f"{text[: kept - 1]}…{text[-kept:]}"


def _weight(chosen: bool) -> str:
    return "bold" if chosen else "normal"
