"""Where a chart's ticks and labels go."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from matplotlib.ticker import MaxNLocator

from codecbench import units
from codecbench.render.document import Axis

FORMATS: dict[str, Callable[[float], str]] = {
    "number": lambda value: f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}",
    "ratio": lambda value: f"{value:.4g}×",
    "size": units.format_size,
    "rate": units.format_rate,
    "bandwidth": units.format_bandwidth,
    "duration": units.format_duration,
    "dollars": units.format_dollars,
}
_ROUND_DURATIONS = (0.001, 0.01, 0.1, 1, 10, 30, 120, 600, 1800, 7200, 21600, 86400, 432000)


class Scale:
    """Maps values onto `length` pixels, with a margin at each end."""

    def __init__(
        self, axis: Axis, values: Sequence[float], length: float, margin: float = 0.08
    ) -> None:
        self.axis, self.length = axis, length
        self._warp: Callable[[float], float] = math.log10 if axis.log else float
        low, high = self._warp(min(values)), self._warp(max(values))
        pad = (high - low) * margin or (0.3 if axis.log else abs(high) / 10 or 1)
        self._low, self._high = low - pad, high + pad

    def __call__(self, value: float) -> float:
        return (self._warp(value) - self._low) / (self._high - self._low) * self.length

    def ticks(self, most: int) -> list[tuple[float, str]]:
        """Round values in the unit that they are shown in, as pixels and labels."""
        values = self._log_ticks(most) if self.axis.log else self._even_ticks(most)
        spell = FORMATS[self.axis.unit]
        return [(self(value), spell(value) if value else "0") for value in values]

    def _even_ticks(self, most: int) -> list[float]:
        low, high = (10**end if self.axis.log else end for end in (self._low, self._high))
        unit = 1 / 8 if self.axis.unit == "bandwidth" else 1
        if self.axis.unit == "duration":
            unit = next((length for length in (86400, 3600, 60) if high >= 4 * length), 1)
        steps = MaxNLocator(most, steps=[1, 2, 5, 10]).tick_values(low / unit, high / unit)
        return [step * unit for step in steps if low <= step * unit <= high]

    def _log_ticks(self, most: int) -> list[float]:
        unit = 1 / 8 if self.axis.unit == "bandwidth" else 1
        powers = range(math.floor(self._low), math.ceil(self._high) + 2)
        ladders = [
            [step * 10.0**power * unit for power in powers for step in steps]
            for steps in ((1, 2, 5), (1, 3), (1,))
        ]
        if self.axis.unit == "duration":
            ladders = [list(_ROUND_DURATIONS)]
        for ladder in ladders:
            inside = [value for value in ladder if 0 <= self(value) <= self.length]
            if len(inside) <= most:
                break
        if len(inside) < 2:
            return self._even_ticks(most - 1)
        return inside[:: math.ceil(len(inside) / most)]


class Box(NamedTuple):
    """A rectangle by its centre."""

    x: float
    y: float
    width: float
    height: float

    def overlaps(self, other: "Box") -> bool:
        return (
            abs(self.x - other.x) * 2 < self.width + other.width
            and abs(self.y - other.y) * 2 < self.height + other.height
        )


def text_width(text: str) -> float:
    """Pixels at the charts' type size, on the generous side: the reader's font is not known."""
    return sum(3.8 if c in " .,:/fijlrt" else 6.9 if c.isascii() else 11 for c in text)


def place_labels(
    points: Sequence[tuple[float, float, str]],
    width: float,
    height: float,
    line: Sequence[tuple[float, float]] = (),
) -> list[Box | None]:
    """The nearest free place for each point's label, first come first served, or None.

    Among equally near places, one that `line` does not cross is preferred.
    """
    taken = [Box(x, y, 8, 8) for x, y, _ in points]
    dots = [
        Box(x + (next_x - x) * step / steps, y + (next_y - y) * step / steps, 1, 1)
        for (x, y), (next_x, next_y) in pairwise(line)
        for steps in [int(math.dist((x, y), (next_x, next_y)) / 8) + 1]
        for step in range(steps)
    ]

    def is_free(box: Box) -> bool:
        inside = box.width / 2 <= box.x <= width - box.width / 2 and 5 <= box.y <= height
        return inside and not any(map(box.overlaps, taken))

    places: list[Box | None] = []
    for x, y, text in points:
        rings = (_around(x, y, text_width(text) + 2, 12, gap) for gap in (7, 14, 24, 36))
        free = next(filter(None, (list(filter(is_free, ring)) for ring in rings)), [])
        places.append(
            place := min(free, key=lambda box: any(map(box.overlaps, dots)), default=None)
        )
        if place:
            taken.append(place)
    return places


def _around(x: float, y: float, width: float, height: float, gap: float) -> Iterator[Box]:
    sides = ((1, 0), (0, 1), (-1, 0), (0, -1))
    corners = ((1, 1), (-1, -1), (1, -1), (-1, 1))
    slid = ((0.5, 1), (-0.5, 1), (0.5, -1), (-0.5, -1), (1, 0.4), (1, -0.4), (-1, 0.4), (-1, -0.4))
    for across, up in (*sides, *corners, *slid):
        reach = gap / math.hypot(across, up)
        yield Box(x + across * (reach + width / 2), y + up * (reach + height / 2), width, height)
