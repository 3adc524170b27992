"""Running the job on a sample, to get the bytes of its shuffle and of its output.

If the sample is the whole dataset, one run gives them exactly. Otherwise the job is also run on
less of the sample, to see how its output and its compressibility change with size.
"""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

from codecbench.advice.projection import systematic_error
from codecbench.advice.waves import SLOP, splits
from codecbench.datasets.sampling import STRETCH_BYTES, Stretch, spread
from codecbench.formats.lines import first_line_end, last_line_end
from codecbench.results.measurements import FileGroup, JobFacts, StageSamples
from codecbench.runtimes.local.jobs import JobSpec
from codecbench.runtimes.local.trace import Trace
from codecbench.units import KiB, MiB
from codecbench.workflows.tuning.growth import Growth, Size, growth
from codecbench.workflows.tuning.pieces import StageData, bundled, cut, pilot_bytes
from codecbench.workflows.tuning.question import Question
from codecbench.workflows.tuning.text_input import TextSample

Tracer = Callable[[JobSpec, Sequence[Sequence[bytes]], int], Trace]

_LONG_STRETCHES = 3
_LONG_LINE = 64 * KiB
_MOST_TASKS = 2000
_MOST_SEGMENTS = 10_000  # maps times reducers in one run, since each has a cost of its own


class Shape(NamedTuple):
    """How the runtime divides the job."""

    task_bytes: int  # of content, for one map task
    packs_files: bool  # whether a task takes several small files
    reducers: int
    segment_overhead: int  # bytes that it adds to each compressed stream of the shuffle
    passes: Callable[[Trace, float], float]  # for tasks that many times as large as those traced


class _Task(NamedTuple):
    buffers: list[bytes]
    weight: float

    @property
    def size(self) -> int:
        return sum(map(len, self.buffers))


class JobStages(NamedTuple):
    map_output: StageData
    reduce_output: StageData
    job: JobFacts


class SampledJob:
    """One job on one sample."""

    def __init__(self, question: Question, sample: TextSample, shape: Shape, tracer: Tracer):
        self.question, self.sample, self.shape, self._tracer = question, sample, shape, tracer
        self.job = question.job
        packed = [FileGroup(1, sample.raw_bytes)]
        self.real_tasks = splits(packed if shape.packs_files else sample.files, shape.task_bytes)
        self.tasks = self._tasks(sample.stretches)

    def stages(self) -> JobStages:
        reducers, tasks = self.shape.reducers, self.tasks
        is_exact = self.sample.is_whole and self.question.scale == 1
        if is_exact and len(tasks) * reducers <= _MOST_SEGMENTS:
            trace, grown = self._trace(tasks, reducers), Growth()
            shuffled = tasks, trace, Growth(), 1.0
        else:
            trace, grown = self._grown_output()
            shuffled = None
        output = self._output(trace, grown)
        facts = self._facts(trace)
        if trace.map_only:
            return JobStages(StageData([], StageSamples()), output, facts)
        emitted = [
            each.weight * _raw(done.segments) for each, done in zip(tasks, trace.maps, strict=True)
        ]
        raw_error = 0 if self.sample.is_whole else systematic_error(emitted) / sum(emitted or [1])
        density = _emitted(trace) / sum(task.size for task in tasks)
        del trace  # before the next run needs the memory
        tasks, trace, grown, larger = shuffled or self._grown_shuffle(density)
        shuffle = self._shuffle(tasks, trace, grown, raw_error)
        return JobStages(shuffle, output, self._with_shuffle(facts, tasks, trace, larger))

    def _tasks(self, stretches: list[Stretch]) -> list[_Task]:
        """Cut as the runtime would, each into buffers that the engine's threads share out."""
        sampled = sum(len(each.data) for each in stretches)
        task_bytes = max(self.shape.task_bytes, sampled // _MOST_TASKS)
        per_task = math.ceil(task_bytes / MiB)
        size = math.ceil(task_bytes / per_task)
        runs = [_Task(_buffers(each.data, size), each.weight) for each in stretches]
        if self.shape.packs_files:
            return _packed(runs, task_bytes)
        tasks = []
        for buffers, weight in runs:
            while sum(map(len, buffers)) > SLOP * task_bytes and len(buffers) > per_task:
                tasks.append(_Task(buffers[:per_task], weight))
                buffers = buffers[per_task:]
            tasks.append(_Task(buffers, weight))
        return tasks

    def _trace(self, tasks: list[_Task], reducers: float, job: JobSpec | None = None) -> Trace:
        return self._tracer(job or self.job, [t.buffers for t in tasks], max(1, round(reducers)))

    def _grown_output(self) -> tuple[Trace, Growth]:
        """All of the sample is one small job. Distinct keys, for one, grow slower than it does."""
        sampled = sum(task.size for task in self.tasks)
        larger = self.sample.raw_bytes / sampled
        if self.job.map_only:
            return self._trace(self.tasks, 0), Growth()
        small, medium = (
            _size(trace.outputs, trace)
            for trace in (self._trace(_heads(self.tasks, share), 1) for share in (1 / 16, 1 / 4))
        )
        # As many reducers as give part files of the real length, if the sample allows.
        reducers = self.shape.reducers / (larger * growth([small, medium], larger, 1).amount)
        reducers = min(max(reducers, 1), _MOST_SEGMENTS / len(self.tasks))
        trace = self._trace(self.tasks, reducers)
        sizes = [small, medium, _size(trace.outputs, trace)]
        amount = growth(sizes, larger, 1)
        longer = larger * amount.amount * len(trace.outputs) / self.shape.reducers
        ratio = growth(sizes if len(trace.outputs) == 1 else sizes[:2], 1, longer)
        return trace, amount._replace(ratio=ratio.ratio, ratio_error=ratio.ratio_error)

    def _grown_shuffle(self, density: float) -> tuple[list[_Task], Trace, Growth, float]:
        """Sorted bytes compress by the size of their task, so these are as long as can be."""
        real, tasks, budget = _typical(self.real_tasks), self.tasks, self.question.sample_bytes
        if not (self.sample.is_whole or self.shape.packs_files) and real > 2 * STRETCH_BYTES:
            length = min(self.shape.task_bytes, budget // _LONG_STRETCHES)
            tasks = self._tasks(spread(self.question.files, budget, length))
        larger = max(1, real / _typical([FileGroup(1, task.size) for task in tasks]))
        reducers = self.shape.reducers / larger  # which keeps each segment at its real length
        tasks = tasks[:: math.ceil(len(tasks) * max(reducers, 1) / _MOST_SEGMENTS)]
        sizes = []
        for share in (1 / 4, 1) if larger > SLOP else (1,):
            trace = self._trace(_heads(tasks, share), reducers * share)
            sizes.append(_size([s for each in trace.maps for s in each.segments], trace))
        # The first sample is the better spread, so it says how much the mapper emits.
        sampled = sum(task.size for task in tasks)
        covered = sum(task.weight * task.size for task in tasks)
        emits = density * sampled / _emitted(trace) if density and _emitted(trace) else 1
        factor = emits * self.sample.raw_bytes / covered
        tasks = [task._replace(weight=task.weight * factor) for task in tasks]
        return tasks, trace, growth(sizes, larger, larger), larger

    def _shuffle(self, tasks: list[_Task], trace: Trace, grown: Growth, error: float) -> StageData:
        weights = [task.weight * grown.amount for task in tasks]
        maps = list(zip(weights, trace.maps, strict=True))
        overhead = self.shape.segment_overhead
        pieces = bundled(
            piece._replace(fixed_bytes=0 if number else overhead)
            for origin, (weight, each) in enumerate(maps)
            for segment in each.segments
            for number, piece in enumerate(cut(segment, weight, origin))
        )
        records = sum(weight * sum(each.records) for weight, each in maps)
        return StageData(pieces, grown.samples(records, self.real_tasks, error))

    def _output(self, trace: Trace, grown: Growth) -> StageData:
        mean = self.sample.raw_bytes / sum(task.size for task in self.tasks) * grown.amount
        weights = (
            [task.weight for task in self.tasks] if trace.map_only else [mean] * len(trace.outputs)
        )
        parts = list(zip(weights, trace.outputs, trace.output_records, strict=True))
        amounts = [weight * len(text) for weight, text, _ in parts]
        total = sum(amounts)
        if trace.map_only:
            share = total / self.sample.raw_bytes
            files = [FileGroup(group.count, group.raw_bytes * share) for group in self.real_tasks]
        else:
            files = [FileGroup(self.shape.reducers, total / self.shape.reducers)]
        longer = _typical(files) if trace.map_only and total else 0
        pieces = bundled(
            piece
            for origin, (weight, text, _) in enumerate(parts)
            for piece in cut(text, weight, origin * trace.map_only, longer)
        )
        varies = trace.map_only and total and not self.sample.is_whole
        records = sum(weight * count for weight, _, count in parts)
        error = systematic_error(amounts) / total if varies else 0
        return StageData(pieces, grown.samples(records, files, error))

    def _facts(self, trace: Trace) -> JobFacts:
        larger = self.sample.raw_bytes / sum(task.size for task in self.tasks)
        user = {
            phase: trace.cpu_seconds.get(f"user_{phase}", 0) * larger
            for phase in ("map", "combine", "reduce")
        }
        return JobFacts(
            name=self.job.name,
            reducers=0 if trace.map_only else self.shape.reducers,
            emitted_records=larger * sum(each.emitted for each in trace.maps),
            user_map_seconds=0 if self.job.is_built_in else user["map"] + user["combine"],
            user_reduce_seconds=0 if self.job.is_built_in else user["reduce"],
            combiner=self.job.combiner,
            counters=trace.counters,
        )

    def _with_shuffle(
        self, facts: JobFacts, tasks: list[_Task], trace: Trace, larger: float
    ) -> JobFacts:
        facts.shuffle_passes = self.shape.passes(trace, larger)
        if trace.has_combiner and _emitted(trace):
            # The largest task again, with the combiner the other way.
            number = max(range(len(tasks)), key=lambda n: trace.maps[n].emitted)
            ours = trace.maps[number].segments
            other = self.job.changed(combiner=not self.job.combiner)
            theirs = self._trace([tasks[number]], len(ours), other).maps[0].segments
            combined, plain = (ours, theirs) if self.job.combiner else (theirs, ours)
            facts.combined_share = _raw(combined) / _raw(plain)
            facts.combined_stored_share = pilot_bytes(combined) / pilot_bytes(plain)
        return facts


def _buffers(data: bytes, size: int) -> list[bytes]:
    """Cut at the first line end after each multiple of `size`, as splits are."""
    ends = ((at, first_line_end(data[at : at + _LONG_LINE])) for at in range(size, len(data), size))
    cuts = sorted({0, *(at + end for at, end in ends if end), len(data)})
    return [data[start:end] for start, end in pairwise(cuts)]


def _packed(runs: list[_Task], task_bytes: int) -> list[_Task]:
    tasks: list[_Task] = []
    size = task_bytes
    for run in runs:
        for buffer in run.buffers:
            if size >= task_bytes:
                tasks.append(_Task([], run.weight))
                size = 0
            size += len(buffer)
            buffers, weight = tasks[-1]
            buffers.append(buffer)
            tasks[-1] = _Task(buffers, weight + (run.weight - weight) * len(buffer) / size)
    return tasks


def _heads(tasks: list[_Task], share: float) -> list[_Task]:
    """The first part of each task, which keeps the mix of the whole."""
    heads = []
    for task in tasks:
        left, buffers = math.ceil(task.size * share), []
        for buffer in task.buffers:
            if left > 0:
                end = len(buffer) if len(buffer) <= left else last_line_end(buffer, left)
                buffers.append(buffer[: end or len(buffer)])
            left -= len(buffer)
        heads.append(_Task(buffers, task.weight))
    return heads


def _typical(groups: list[FileGroup]) -> float:
    """The size of the task that a byte is typically in."""
    return sum(g.count * g.raw_bytes**2 for g in groups) / sum(
        g.count * g.raw_bytes for g in groups
    )


def _raw(streams: list[bytes]) -> int:
    return sum(map(len, streams))


def _emitted(trace: Trace) -> int:
    return trace.counters.get("MAP_OUTPUT_BYTES", 0)


def _size(streams: list[bytes], trace: Trace) -> Size:
    return Size(_emitted(trace), _raw(streams), pilot_bytes(streams))
