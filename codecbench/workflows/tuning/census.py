"""Measuring every byte of a dataset. Each worker reads its own part, and sends back only sums."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from codecbench.benchmarking.inputs import streams_of
from codecbench.benchmarking.timing import Coder, time_round_trip
from codecbench.datasets.splits import Split, combine_splits, plan_splits
from codecbench.formats.lines import count_lines
from codecbench.progress import Progress
from codecbench.results.base import Stage
from codecbench.results.measurements import Measured, PieceFacts, StageSamples
from codecbench.results.timing import Timing
from codecbench.runtimes.local.jobs import JobSpec
from codecbench.scale_out import Mapper
from codecbench.units import MiB
from codecbench.workflows.tuning.pieces import pilot_bytes
from codecbench.workflows.tuning.question import Question
from codecbench.workflows.tuning.text_tasks import Shape, Tracer

_MOST_PARTS = 1024  # each is kept in the result
_HOPELESS_SHARE = 16  # A candidate that the sample ruled out gets one part in this many.
_LARGEST_TASK = 160 * MiB  # of content: a longer one is run as several, which bounds memory


class Counted(NamedTuple):
    """Streams that are each compressed on their own, and the stages that consist of them."""

    stages: tuple[Stage, ...]
    streams: list[bytes]
    records: int
    fixed_bytes: int = 0


Portion = Callable[[], Iterable[Counted]]
"""Reads a part of the dataset, and runs the map side of the job on it. It may be pickled."""


class _Sums(NamedTuple):
    """One stage of one part."""

    raw_bytes: int
    pilot_bytes: int
    records: int
    fixed_bytes: int
    timings: dict[str, Timing]


def take_census(
    stages: Mapping[Stage, StageSamples],
    coders: Mapping[Stage, Sequence[Coder]],
    portions: list[Portion],
    weight: float,
    mapper: Mapper,
    progress: Progress,
) -> None:
    """Put the whole in the place of the samples, at each stage that the portions give."""
    random.Random(0).shuffle(portions)  # so that the first few parts are a fair sample
    count = min(len(portions), _MOST_PARTS)

    def chosen(stage: Stage, number: int) -> list[Coder]:
        is_early = number * _HOPELESS_SHARE < count
        wanted = {m.codec for m in stages[stage].candidates if is_early or not m.dropped}
        return [coder for coder in coders[stage] if coder.spec in wanted - {"none"}]

    tasks = [(portions[n::count], {s: chosen(s, n) for s in stages}) for n in range(count)]
    found: dict[Stage, list[_Sums]] = defaultdict(list)
    progress("Measuring the whole dataset", 0, count)
    for done, sums in enumerate(mapper(_measure, tasks), start=1):
        progress("Measuring the whole dataset", done, count)
        for stage, each in sums.items():
            found[stage] += [each] * bool(each.raw_bytes)
    for stage, parts in found.items():
        _replace(stages[stage], parts, weight)


def text_portions(question: Question, shape: Shape, ratio: float, tracer: Tracer) -> list[Portion]:
    """One for each map task. The files' content is `ratio` times what is stored."""
    size = max(MiB, round(shape.task_bytes / ratio))
    if shape.packs_files:
        tasks = combine_splits(question.files, size)
    else:
        tasks = [[split] for split in plan_splits(question.files, size)]
    run = partial(_run_text, tracer, question.job, shape.reducers, shape.segment_overhead)
    return [partial(run, task) for task in tasks]


def _run_text(
    tracer: Tracer, job: JobSpec, reducers: int, overhead: int, task: list[Split]
) -> Iterator[Counted]:
    def mapped(buffers: list[bytes]) -> Counted:
        trace = tracer(job, [buffers], reducers)
        if trace.map_only:
            return Counted(("reduce_output",), trace.outputs, sum(trace.output_records))
        [(segments, records, *_)] = trace.maps
        return Counted(("map_output",), segments, sum(records), overhead * len(segments))

    held: list[bytes] = []
    for split in task:
        for stream in streams_of(split):
            yield Counted(("input",), [stream], count_lines(stream))
            held.append(stream)
            if sum(map(len, held)) >= _LARGEST_TASK:
                yield mapped(held)
                held = []
    if held:
        yield mapped(held)


def _measure(task: tuple[list[Portion], dict[Stage, list[Coder]]]) -> dict[Stage, _Sums]:
    portions, coders = task
    found: dict[Stage, list[_Sums]] = defaultdict(list)
    for stages, streams, records, fixed in (each for read in portions for each in read()):
        shared = {coder.spec: coder for stage in stages for coder in coders[stage]}
        timings = {spec: time_round_trip(coder, streams) for spec, coder in shared.items()}
        sums = _Sums(sum(map(len, streams)), pilot_bytes(streams), records, fixed, timings)
        for stage in stages:
            found[stage].append(sums)
    return {stage: _total(sums) for stage, sums in found.items()}


def _total(sums: list[_Sums]) -> _Sums:
    def timing(spec: str) -> Timing:
        timings = [each.timings[spec] for each in sums]
        return Timing(
            sum(each.raw_bytes for each in timings),
            sum(each.stored_bytes for each in timings),
            sum(each.compress_seconds for each in timings),
            sum(each.decompress_seconds for each in timings),
        )

    raw, pilot, records, fixed = np.sum([each[:4] for each in sums], axis=0).tolist()
    return _Sums(raw, pilot, records, fixed, {spec: timing(spec) for spec in sums[0].timings})


def _replace(samples: StageSamples, parts: list[_Sums], weight: float) -> None:
    candidates = [
        Measured(
            old.codec,
            old.library,
            timings=[
                (n, p.timings[old.codec]) for n, p in enumerate(parts) if old.codec in p.timings
            ],
            dropped=old.dropped,
        )
        for old in samples.candidates
    ]
    if not parts or not candidates:
        return
    # A hopeless candidate has no figure if its few parts gave this stage nothing.
    samples.candidates = [each for each in candidates if each.timings or each.codec == "none"]
    samples.pieces = [
        PieceFacts(part.raw_bytes, part.pilot_bytes, weight, n, fixed_bytes=part.fixed_bytes)
        for n, part in enumerate(parts)
    ]
    samples.records = weight * sum(part.records for part in parts)
    samples.raw_error, samples.ratio_shift, samples.ratio_error = 0, 1, 0
