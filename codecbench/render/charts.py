"""Charts as inline SVG, each sized for a third of a desktop page or the width of a phone."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import cycle
from statistics import median
from typing import NamedTuple

from codecbench.render import document as doc
from codecbench.render.canvas import Canvas, text_as_text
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
    "lzf": "#1a9fbd",
}
_PART_COLOURS = ("#2b5fa8", "#e5a03c", "#45ab8e", "#a17ad1", "#d1637a", "#8b96a5")
_DASHES = {"solid": (), "dashed": (6, 3), "dotted": (2, 2.5), "dashdot": (8, 3, 2, 3)}
_LONGEST_LABEL = 26
_MOST_DOTS = 12  # on one line


class Key(NamedTuple):
    """One entry of a legend, which is set in HTML so that it can wrap."""

    label: str
    colour: str
    shape: str
    chosen: bool = False


class Drawing(NamedTuple):
    svg: str
    legend: list[Key]


def draw(chart: doc.Chart) -> Drawing:
    with text_as_text():
        match chart:
            case doc.Scatter():
                return _scatter(chart)
            case doc.Bars():
                return _bars(chart)
            case doc.Lines():
                return _lines(chart)


def _plot(
    chart: doc.Scatter | doc.Lines, xs: Sequence[float], ys: Sequence[float]
) -> tuple[Canvas, Scale, Scale]:
    """A canvas with its grid, ticks and axis labels."""
    bottom, top = 40, 24
    y = Scale(chart.y, ys or [1], _HEIGHT - bottom - top)
    y_ticks = y.ticks(6)
    left = max((text_width(label) for _, label in y_ticks), default=0) + 7
    x = Scale(chart.x, xs or [1], _WIDTH - left - 2, 0.02 if isinstance(chart, doc.Lines) else 0.08)
    named = chart.ticks if isinstance(chart, doc.Lines) else ()
    canvas = Canvas(_WIDTH, _HEIGHT, left, bottom)
    for at, label in y_ticks:
        canvas.line([(0, at), (x.length, at)], _RULE)
        canvas.text((-6, at), label, _MUTED, "right")
    free_from = -left
    for at, label in [(x(value), _short(name)) for value, name in named] or x.ticks(5):
        half = text_width(label) / 2
        centre = min(max(at, half - left), x.length - half)
        canvas.line([(at, -3), (at, y.length)], _RULE)
        if centre - half >= free_from:
            canvas.text((centre, -12), label, _MUTED, "center")
            free_from = centre + half + 4
    canvas.line([(0, 0), (x.length, 0)], _FRONT)
    canvas.text((x.length / 2, -31), _axis_title(chart.x), _MUTED, "center")
    canvas.text((-left, y.length + 15), _axis_title(chart.y), _MUTED)
    return canvas, x, y


def _scatter(chart: doc.Scatter) -> Drawing:
    points = [point for point in chart.points if _drawable(chart, point.x, point.y)]
    points.sort(key=lambda point: (not point.chosen, not point.front))
    canvas, x, y = _plot(chart, [point.x for point in points], [point.y for point in points])
    front = sorted((x(point.x), y(point.y)) for point in points if point.front)
    canvas.line(front, _FRONT, 1.5)
    spots = [(x(point.x), y(point.y), _short(point.label)) for point in points]
    labelled = zip(points, spots, place_labels(spots, x.length, y.length, front), strict=True)
    for point, (across, up, label), place in reversed(list(labelled)):
        colour = _codec_colour(point.label) or _INK
        if place:
            edge_x = min(max(across, place.x - place.width / 2), place.x + place.width / 2)
            edge_y = min(max(up, place.y - place.height / 2), place.y + place.height / 2)
            if math.dist((across, up), (edge_x, edge_y)) > 8:
                canvas.line([(across, up), (edge_x, edge_y)], colour, 0.6)
            canvas.text((place.x, place.y), label, colour, "center", point.chosen)
        if point.chosen:
            canvas.dot((across, up), 8, f"{colour}40")
        canvas.dot((across, up), 3.3, colour if point.front else "white", edge=colour)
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
    canvas = Canvas(_WIDTH, step * len(totals) + 24, left, 0)
    canvas.text((-left, step * len(totals) + 15), visible(chart.axis.label), _MUTED)
    for row, (bar, total) in enumerate(zip(chart.bars, totals, strict=True)):
        middle, start = step * (len(totals) - row - 0.5), 0.0
        for value, colour in zip(bar.values, cycle(_PART_COLOURS)):
            if width := value / max(total, limit) * length:
                canvas.box(start, middle - 7.5, width, 15, colour)
            if total > limit and value == max(bar.values):
                for at in (start + width / 2 - 3, start + width / 2 + 3):
                    canvas.line([(at - 3, middle - 8), (at + 3, middle + 8)], "white", 2.5)
            start += width
        canvas.text((-7, middle), _short(bar.label), _INK, "right", bar.chosen)
        colour = _INK if bar.chosen else _MUTED
        canvas.text((start + 5, middle), spell(total), colour, bold=bar.chosen)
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
        at, up = x(value), y.length - 6 - 13 * row
        canvas.line([(at, 0), (at, y.length)], _MUTED, dashes=(2, 2))
        if at < x.length * 0.6:
            canvas.text((at + 4, up), _short(label), _INK)
        else:
            canvas.text((at - 4, up), _short(label), _INK, "right")
    legend, spare, uses = [], cycle((_INK, *_PART_COLOURS[1:])), Counter[str]()
    for line in chart.lines:
        colour = _codec_colour(line.label) or next(spare)
        dashes = list(_DASHES)[uses[colour] % len(_DASHES)]
        uses[colour] += 1
        legend.append(Key(line.label, colour, dashes, line.chosen))
    for key, pairs in sorted(zip(legend, series, strict=True), key=lambda each: each[0].chosen):
        spots = [(x(across), y(up)) for across, up in pairs]
        canvas.line(spots, key.colour, 3 if key.chosen else 1.5, _DASHES[key.shape])
        for spot in spots if len(spots) <= _MOST_DOTS else ():
            canvas.dot(spot, 2.5, key.colour)
    return Drawing(canvas.svg(), legend)


def _drawable(chart: doc.Scatter | doc.Lines, x: float, y: float) -> bool:
    pairs = ((chart.x, x), (chart.y, y))
    return all(math.isfinite(value) and (value > 0 or not axis.log) for axis, value in pairs)


def _codec_colour(label: str) -> str | None:
    return next(filter(None, map(_CODEC_COLOURS.get, re.split(r"\W", label))), None)


def _axis_title(axis: doc.Axis) -> str:
    return visible(axis.label) + (" (log scale)" if axis.log else "")


def _short(label: str) -> str:
    text, kept = visible(label), _LONGEST_LABEL // 2
    return text if len(text) <= _LONGEST_LABEL else f"{text[: kept - 1]}…{text[-kept:]}"
