import math
import random
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codecbench.benchmarking.estimates import median_estimate, shift_estimate
from codecbench.benchmarking.figures import pareto_front


@pytest.mark.parametrize(
    ("count", "ranks"), [(6, (1, 6)), (10, (2, 9)), (20, (6, 15)), (100, (40, 61))]
)
def test_the_median_has_the_textbook_interval(count, ranks):
    assert median_estimate(range(1, count + 1), 0.025, 0.025) == ((count + 1) / 2, *ranks)


def test_five_samples_bound_nothing():
    assert median_estimate(range(5), 0.025, 0.025) == (2, -math.inf, math.inf)


def test_the_interval_covers_the_median_of_skewed_noise():
    rng = random.Random(1)
    estimates = [
        median_estimate([rng.lognormvariate(0, 2) for _ in range(17)], 0.025, 0.025)
        for _ in range(2000)
    ]
    assert 0.93 < sum(low <= 1 <= high for _, low, high in estimates) / 2000 < 0.97


@pytest.mark.parametrize("risk", [0.01, 0.002])
def test_a_shift_is_claimed_no_more_often_than_its_risk(risk):
    """Over every way that two like samples can interleave."""
    ranks = set(range(14))
    claims = [
        shift_estimate(before, ranks - set(before), risk, risk).low > 0
        for before in combinations(ranks, 7)
    ]
    assert 0 < sum(claims) / len(claims) <= risk


def test_a_shift_of_many_samples_is_found():
    rng = random.Random(2)
    before, after = ([rng.gauss(mean, 1) for _ in range(20_000)] for mean in (0, 1))
    value, low, high = shift_estimate(before, after, 0.01, 0.01)
    assert 0.7 < low < value < high < 1.3


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5))))
def test_the_front_is_what_nothing_beats(points):
    def beaten(p):
        return any(q != p and q[0] >= p[0] and q[1] >= p[1] for q in points)

    assert pareto_front(points) == [not beaten(point) for point in points]
