import math
from itertools import combinations
from xml.etree import ElementTree

import matplotlib
import pytest
from hypothesis import given
from hypothesis import strategies as st

from codecbench.render import document as doc
from codecbench.render.charts import draw
from codecbench.render.scales import FORMATS, Scale, place_labels

LOG = doc.Axis("Speed", "rate", log=True)


def texts(chart):
    return {
        text.text: (float(text.get("x")), float(text.get("y")))
        for text in ElementTree.fromstring(draw(chart).svg.replace("xlink:", "")).iter("text")
    }


def test_points_lie_by_their_ticks():
    points = [doc.Point("slow", 1e7, 10), doc.Point("fast", 1e9, 2), doc.Point("mid", 1e8, 6)]
    at = texts(doc.Scatter("", LOG, doc.Axis("Ratio", "ratio"), points))
    for label, across, up in (("slow", "10 MB/s", "10×"), ("mid", "100 MB/s", "6×")):
        assert math.dist(at[label], (at[across][0], at[up][1])) < 25


def test_a_hopeless_bar_is_broken_and_keeps_its_true_figure():
    bars = [doc.Bar(str(total), [total]) for total in (10, 20, 30, 36000)]
    at = texts(doc.Bars("", doc.Axis("Time", "duration"), ["CPU"], bars))
    assert at["10 s"][0] + 20 < at["20 s"][0] < at["30 s"][0] < at["10 h"][0] < 350


@pytest.mark.parametrize("values", [[], [5], [5, 5], [0, 5], [math.inf, math.nan, 5]])
def test_degenerate_data_still_draws(values):
    scatter = doc.Scatter("", LOG, LOG, [doc.Point("p", value, value) for value in values])
    lines = doc.Lines("", LOG, doc.Axis("Time"), [doc.Line("l", values, values)])
    assert ("p" in texts(scatter)) == (5 in values)
    assert "Time" in texts(lines)


def test_a_users_matplotlib_settings_neither_matter_nor_change():
    chart = doc.Scatter("", LOG, LOG, [doc.Point("zstd:3", 1, 2, front=True)])
    usual = draw(chart)
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30, "lines.marker": "x"}):
        assert draw(chart) == usual
        assert matplotlib.rcParams["font.size"] == 30


@given(st.lists(st.tuples(st.floats(0, 300), st.floats(0, 220)), min_size=1, max_size=30))
def test_labels_never_collide(spots):
    boxes = list(filter(None, place_labels([(x, y, "gzip:6") for x, y in spots], 300, 220)))
    assert boxes
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))


@given(st.sampled_from(list(FORMATS)), st.booleans(), st.floats(1, 1e9), st.floats(1.2, 1e5))
def test_any_range_gets_a_few_distinct_ticks(unit, log, low, span):
    ticks = Scale(doc.Axis("", unit, log), [low, low * span], 300).ticks(5)
    assert 1 <= len({label for _, label in ticks}) == len(ticks) <= 6
    assert all(0 <= at <= 300 for at, _ in ticks)
