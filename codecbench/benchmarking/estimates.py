"""Medians and shifts with intervals that assume nothing about the shape of the noise."""

import math
from collections.abc import Sequence
from statistics import NormalDist, median
from typing import NamedTuple

MOST_SAMPLES = 300  # a side, for a shift: all of their differences are sorted


class Estimate(NamedTuple):
    """A value and its bounds. A bound is infinite if there are too few samples for it."""

    value: float
    low: float
    high: float


def median_estimate(samples: Sequence[float], low_risk: float, high_risk: float) -> Estimate:
    """The median, by the sign test. A risk is the chance that the truth is beyond that bound."""
    ordered = sorted(samples)
    return _bounded(ordered, *(_sign_rank(len(ordered), risk) for risk in (low_risk, high_risk)))


def shift_estimate(
    before: Sequence[float], after: Sequence[float], low_risk: float, high_risk: float
) -> Estimate:
    """How far `after` lies above `before` (Hodges-Lehmann), by the Mann-Whitney test."""
    before, after = thinned(before), thinned(after)
    differences = sorted(new - old for old in before for new in after)
    spread = math.sqrt(len(differences) * (len(before) + len(after) + 1) / 12)
    # In the tails, where it is used, the normal approximation errs towards wider bounds.
    ranks = (
        math.floor(len(differences) / 2 + NormalDist().inv_cdf(risk) * spread)
        for risk in (low_risk, high_risk)
    )
    return _bounded(differences, *ranks)


def _bounded(ordered: list[float], low_rank: int, high_rank: int) -> Estimate:
    return Estimate(
        median(ordered),
        ordered[low_rank - 1] if low_rank > 0 else -math.inf,
        ordered[-high_rank] if high_rank > 0 else math.inf,
    )


def _sign_rank(count: int, risk: float) -> int:
    """The largest k for which fewer than k heads in `count` tosses is no likelier than `risk`."""
    rank, ways, tail, outcomes = 0, 1, 1, 2**count
    while tail / outcomes <= risk:
        rank += 1
        ways = ways * (count - rank + 1) // rank
        tail += ways
    return rank


def thinned(samples: Sequence[float]) -> list[float]:
    """Evenly spaced quantiles: the same shape, with wider bounds."""
    ordered = sorted(samples)
    count = min(len(ordered), MOST_SAMPLES)
    return [ordered[int((i + 0.5) * len(ordered) / count)] for i in range(count)]
