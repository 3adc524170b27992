"""Carrying a small run to a large one, by a power law through runs at several sizes."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

from codecbench.results.measurements import FileGroup, StageSamples

STEP = 4  # each run has this many times the input of the one before
_FURTHEST_RATIO = 64  # compressibility is not carried further: the codec's window bounds it
_AMOUNT_DOUBT, _RATIO_DOUBT = 0.002, 0.02  # for each step, however level the runs were


class Size(NamedTuple):
    """One run's bytes: those that the mapper emitted, those of the stage, and those compressed."""

    emitted: int
    raw: int
    stored: int


class Growth(NamedTuple):
    """Factors on top of growth in proportion, each with its standard error as a share."""

    amount: float = 1
    amount_error: float = 0
    ratio: float = 1
    ratio_error: float = 0

    def times(self, other: Self) -> "Growth":
        return Growth(
            self.amount * other.amount,
            math.hypot(self.amount_error, other.amount_error),
            self.ratio * other.ratio,
            math.hypot(self.ratio_error, other.ratio_error),
        )

    def samples(self, records: float, files: list[FileGroup]) -> StageSamples:
        return StageSamples(
            records=records,
            files=files,
            raw_error=self.amount_error,
            ratio_shift=self.ratio,
            ratio_error=self.ratio_error,
        )


def growth(sizes: Sequence[Size], more: float, longer: float) -> Growth:
    """For `more` times the last run's input, in streams that are `longer` times as long."""
    if len(sizes) < 2 or not all(map(all, sizes)):
        return Growth()
    kept = [math.log(size.raw / size.emitted) for size in sizes]
    packed = [math.log(size.stored / size.raw) for size in sizes]
    # An amount neither outgrows its input nor shrinks. Rows that a sort mixes can compress worse.
    amount, amount_error = _carry(kept, more, -math.log(STEP), 0)
    longer = min(max(longer, 1), _FURTHEST_RATIO)
    ratio, ratio_error = _carry(packed, longer, -math.log(2), math.log(1.2))
    steps = abs(math.log(more, STEP))
    doubt = Growth(amount_error=steps * _AMOUNT_DOUBT, ratio_error=steps * _RATIO_DOUBT)
    return Growth(amount, amount_error, ratio, ratio_error).times(doubt)


def _carry(logs: list[float], times: float, least: float, most: float) -> tuple[float, float]:
    """Follow the last slope. The doubt is a part of that slope, and all that it last bent by."""
    steps = math.log(times, STEP)
    slope = min(max(logs[-1] - logs[-2], least), most)
    bend = abs(logs[-1] - 2 * logs[-2] + logs[-3]) if len(logs) > 2 else 0
    room = min(abs(slope), slope - least)  # a slope that is level, or at its limit, stays so
    return math.exp(slope * steps), abs(steps) * math.hypot(room / 2, min(bend, 2 * room))
