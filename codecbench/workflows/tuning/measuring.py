"""Measuring every candidate on every stage, within a budget.

Each gets one piece. What time is left goes to whichever has had least so far, so a fast codec
sees many pieces and a slow one a few. One that is hopeless gets a small share, and one whose size
is known well enough gets no more.
"""

import time
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

import zstandard

from codecbench.advice.projection import unmeasured_error
from codecbench.benchmarking.timing import Coder, time_round_trip
from codecbench.codecs import get_codec
from codecbench.progress import Progress
from codecbench.results.base import Stage
from codecbench.results.measurements import Measured, PieceFacts, StageSamples
from codecbench.results.timing import Timing
from codecbench.scale_out import Mapper
from codecbench.workflows.tuning.pieces import Piece, StageData, pilot_bytes

_FEWEST_TIMINGS = 3  # a stage with fewer pieces has them timed again
_SETTLED_PIECES, _SETTLED_SECONDS, _SETTLED_ERROR = 7, 0.2, 0.004
_HALVED_PIECES = 7
_HOPELESS_SHARE = 1 / 5
_SLOWEST_SHUFFLE = 25  # times the median candidate: data that is read once cannot repay more


class Budget(NamedTuple):
    deadline: float  # by time.monotonic
    each: float  # the most CPU seconds for one candidate at one stage


class _Turn(NamedTuple):
    """One candidate on one piece."""

    coder: Coder
    measured: Measured
    samples: StageSamples
    pieces: list[Piece]
    number: int

    def task(self, allowance: float) -> tuple[Coder, list[bytes], float]:
        """With the most seconds to spend on its halves. A slower level borrows a quicker one's."""
        piece = self.pieces[self.number]
        is_typical = piece.stream_bytes and 2 * piece.raw_bytes > self.pieces[0].raw_bytes
        halve = is_typical and self.measured.window and self.number < _HALVED_PIECES
        return self.coder, piece.streams, allowance if halve else 0


def measure(
    stages: Mapping[Stage, StageData],
    coders: Mapping[Stage, Sequence[Coder]],
    budget: Budget,
    mapper: Mapper,
    progress: Progress,
) -> None:
    """Fill in each stage's pieces and candidates."""
    progress("Measuring codecs", 0, 1)
    first: list[_Turn] = []
    for stage, data in stages.items():
        if pieces := _survey(data, mapper):
            for coder in coders[stage]:
                measured = Measured(coder.spec, coder.library, _window(coder))
                data.samples.candidates.append(measured)
                first += [_Turn(coder, measured, data.samples, pieces, 0)] * (coder.spec != "none")
    _take(first, budget, mapper)
    for stage, data in stages.items():
        _drop_hopeless(stage, [each for each in data.samples.candidates if each.timings])
    later = (pair for turn in first for pair in _later(turn, budget.each))
    queue = [turn for _, turn in sorted(later, key=lambda pair: pair[0])]
    total = _expected(queue)
    while queue and time.monotonic() < budget.deadline:
        progress("Measuring codecs", 1.2 - _expected(queue) / total, 1.2)
        batch = _batch(queue, budget.each / 2)
        _take(batch, budget, mapper)
        touched = {id(turn.measured): turn for turn in batch}
        settled = {key for key, turn in touched.items() if _is_settled(turn)}
        queue = [turn for turn in queue[len(batch) :] if id(turn.measured) not in settled]


def _survey(data: StageData, mapper: Mapper) -> list[Piece]:
    """Run the pilot, and order the pieces so that any first few of them are a fair sample."""
    pilots = mapper(pilot_bytes, [piece.streams for piece in data.pieces])
    ranked = sorted(zip(pilots, data.pieces, strict=True), key=lambda p: p[0] / p[1].raw_bytes)
    # Half by size and half by stored size, since both time and bytes are to be projected.
    raw, stored = (sum(p.weight * size for size, p in sizes) for sizes in (_raw(ranked), ranked))
    ends = list(accumulate(p.weight * (p.raw_bytes / raw + size / stored) for size, p in ranked))
    # The median, then the quartiles, and so on.
    places = (int(f"{n:b}"[::-1], 2) / 2 ** n.bit_length() for n in range(1, 2 * len(ranked)))
    order = dict.fromkeys([*(bisect_left(ends, 2 * place) for place in places), *range(len(ends))])
    for pilot, piece in (ranked[number] for number in order):
        facts = PieceFacts(piece.raw_bytes, pilot, *piece[1:])
        data.samples.pieces.append(facts)
    return [ranked[number][1] for number in order]


def _raw(ranked: list[tuple[int, Piece]]) -> list[tuple[int, Piece]]:
    return [(piece.raw_bytes, piece) for _, piece in ranked]


def _window(coder: Coder) -> int:
    """Only zstd looks far enough back for the start of a piece to matter."""
    codec = get_codec(coder.spec)
    if codec.name != "zstd":
        return 0
    return 1 << zstandard.ZstdCompressionParameters.from_level(codec.level or 0).window_log


def _take(turns: list[_Turn], budget: Budget, mapper: Mapper) -> None:
    outcomes = mapper(_time, [turn.task(budget.each) for turn in turns])
    for turn, (timing, halved) in zip(turns, outcomes, strict=True):
        turn.measured.timings.append((turn.number, timing))
        if halved:
            turn.measured.halved.append((turn.number, halved))


def _time(task: tuple[Coder, list[bytes], float]) -> tuple[Timing, int]:
    coder, streams, halving_seconds = task
    timing = time_round_trip(coder, streams)
    if timing.compress_seconds >= halving_seconds:
        return timing, 0
    middle = len(streams[0]) // 2
    return timing, sum(len(coder.compress(h)) for h in (streams[0][:middle], streams[0][middle:]))


def _seconds(measured: Measured) -> float:
    timing = measured.timings[0][1]
    return timing.compress_seconds + timing.decompress_seconds


def _expected(turns: list[_Turn]) -> float:
    return sum(_seconds(turn.measured) for turn in turns) or 1


def _is_settled(turn: _Turn) -> bool:
    """A slow candidate's timings are long, so fewer of them do."""
    timings = [timing for _, timing in turn.measured.timings]
    is_timed = sum(timing.compress_seconds for timing in timings) > _SETTLED_SECONDS
    enough = _FEWEST_TIMINGS + 1 if is_timed else _SETTLED_PIECES
    return len(timings) >= enough and unmeasured_error(turn.samples, turn.measured) < _SETTLED_ERROR


def _drop_hopeless(stage: Stage, candidates: list[Measured]) -> None:
    """Hopeless on any cluster: another is as small, twice as fast, and no harder to use."""

    def beats(rival: Measured, measured: Measured) -> bool:
        ours, theirs = get_codec(measured.codec), get_codec(rival.codec)
        return (
            rival.timings[0][1].stored_bytes <= measured.timings[0][1].stored_bytes
            and 2 * _seconds(rival) < _seconds(measured)
            and theirs.requires in (None, ours.requires)
            and (stage == "map_output" or ours.splitting in ("no", theirs.splitting))
        )

    for measured in candidates:
        typical = sorted(map(_seconds, candidates))[len(candidates) // 2]
        too_slow = stage == "map_output" and _seconds(measured) > _SLOWEST_SHUFFLE * typical
        measured.dropped = too_slow or any(beats(rival, measured) for rival in candidates)


def _later(first: _Turn, allowance: float) -> Iterator[tuple[float, _Turn]]:
    """The turns that a candidate can afford, each with the time that it will have had by then."""
    cost = _seconds(first.measured) / (_HOPELESS_SHARE if first.measured.dropped else 1)
    for turn in range(1, max(len(first.pieces), _FEWEST_TIMINGS)):
        if (turn + 1) * cost <= allowance:
            yield (turn + 1) * cost, first._replace(number=turn % len(first.pieces))


def _batch(turns: list[_Turn], seconds: float) -> list[_Turn]:
    """The first few, short enough that the deadline is not overrun by much."""
    spent = list(accumulate(_seconds(turn.measured) for turn in turns))
    return turns[: max(2, bisect_left(spent, seconds))]
