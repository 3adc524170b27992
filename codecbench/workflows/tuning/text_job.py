"""Running the job on a sample, to get the bytes of its shuffle and of its output.

If the sample is the whole dataset, one run gives them exactly. Otherwise the job is also run on
slices of the sample, to see how its output and its compressibility change with size.
"""

import math
from typing import NamedTuple

from codecbench.advice.projection import systematic_error
from codecbench.advice.waves import SLOP, splits
from codecbench.codecs import get_codec
from codecbench.datasets.sampling import STRETCH_BYTES, spread
from codecbench.results.measurements import FileGroup, JobFacts, StageSamples
from codecbench.runtimes.local.jobs import JobSpec
from codecbench.runtimes.local.trace import Trace
from codecbench.workflows.tuning.growth import STEP, Growth, Size, growth
from codecbench.workflows.tuning.pieces import PILOT, StageData, bundled, cut, pilot_bytes
from codecbench.workflows.tuning.question import Question
from codecbench.workflows.tuning.text_input import TextSample
from codecbench.workflows.tuning.text_tasks import (
    Shape,
    Task,
    Tracer,
    packed,
    sliced,
    tasks_of,
    typical_bytes,
)

_LONG_STRETCHES = 3
_QUICK_CODECS = ("none", "snappy", "lz4", PILOT)
_MOST_SEGMENTS = 10_000  # maps times reducers in one run, since each has a cost of its own


class JobStages(NamedTuple):
    map_output: StageData
    reduce_output: StageData
    job: JobFacts


class SampledJob:
    """One job on one sample."""

    def __init__(self, question: Question, sample: TextSample, shape: Shape, tracer: Tracer):
        self.question, self.sample, self.shape, self._tracer = question, sample, shape, tracer
        self.job = question.job
        as_one = [FileGroup(1, sample.raw_bytes)]
        self.real_tasks = splits(as_one if shape.packs_files else sample.files, shape.task_bytes)
        self.tasks = tasks_of(sample.stretches, shape)
        self.larger = sample.raw_bytes / _size(self.tasks)

    def stages(self) -> JobStages:
        reducers, tasks = self.shape.reducers, self.tasks
        is_exact = self.sample.is_whole and self.question.scale == 1
        is_exact &= len(tasks) * reducers <= _MOST_SEGMENTS
        if is_exact or self.job.map_only:
            trace, grown = self._trace(tasks, reducers), Growth()
        else:
            trace, grown = self._grown_output()
        facts = self._facts(trace)
        if trace.map_only:
            return JobStages(StageData([], StageSamples()), self._mapped_output(trace), facts)
        output = self._reduced_output(trace, grown)
        error = self._amount_error([_raw(each.segments) for each in trace.maps])
        larger = 1.0
        if not is_exact:
            density = _emitted(trace) / _size(tasks)
            del trace  # before the next run needs the memory
            tasks, trace, grown, larger = self._grown_shuffle(density)
        shuffle = self._shuffle(tasks, trace, grown.times(Growth(amount_error=error)))
        return JobStages(shuffle, output, self._with_shuffle(facts, tasks, trace, larger))

    def _trace(self, tasks: list[Task], reducers: float, job: JobSpec | None = None) -> Trace:
        return self._tracer(job or self.job, [t.buffers for t in tasks], max(1, round(reducers)))

    def _grown_output(self) -> tuple[Trace, Growth]:
        """All of the sample is one small job. Distinct keys, for one, grow slower than it does."""

        def size(jobs: list[list[Task]]) -> Size:
            # The output is the same however the map tasks are cut, and few start sooner.
            traces = (self._trace(packed(tasks, _size(tasks) / 2), 1) for tasks in jobs)
            sizes = [_measured(trace.outputs, trace) for trace in traces]
            return Size(*map(sum, zip(*sizes, strict=True)))

        sizes = [size(sliced(self.tasks, STEP**2)[::STEP]), size(sliced(self.tasks, STEP))]
        # As many reducers as give part files of the real length, if the sample allows.
        reducers = self.shape.reducers / (self.larger * growth(sizes, self.larger, 1).amount)
        trace = self._trace(self.tasks, min(reducers, _MOST_SEGMENTS / len(self.tasks)))
        sizes.append(_measured(trace.outputs, trace))
        amount = growth(sizes, self.larger, 1)
        longer = self.larger * amount.amount * len(trace.outputs) / self.shape.reducers
        ratio = growth(sizes if len(trace.outputs) == 1 else sizes[:2], 1, longer)
        # The mix carries over as far as the output is the shuffled rows.
        mix = self.sample.mix.correction(self.tasks, [each.segments for each in trace.maps])
        kept = min(1, sizes[-1].raw / max(sizes[-1].emitted, 1))
        return trace, amount.times(ratio).times(mix._replace(ratio=mix.ratio**kept))

    def _grown_shuffle(self, density: float) -> tuple[list[Task], Trace, Growth, float]:
        """Sorted bytes compress by the size of their task, so these are as long as can be."""
        real, tasks, budget = typical_bytes(self.real_tasks), self.tasks, self.question.sample_bytes
        if not (self.sample.is_whole or self.shape.packs_files) and real > 2 * STRETCH_BYTES:
            length = min(self.shape.task_bytes, budget // _LONG_STRETCHES)
            tasks = tasks_of(spread(self.question.files, budget, length), self.shape)
        larger = max(1, real / typical_bytes([FileGroup(1, task.size) for task in tasks]))
        # Fewer reducers keep each segment at its real length, if there are enough to thin out.
        is_thinned = self.shape.reducers >= STEP * larger
        reducers = self.shape.reducers / larger if is_thinned else self.shape.reducers
        tasks = tasks[:: math.ceil(len(tasks) * reducers / _MOST_SEGMENTS)]
        sizes = []
        if larger > SLOP:
            short = [task for each in sliced(tasks, STEP) for task in each]
            sizes.append(_shuffled(self._trace(short, reducers / STEP if is_thinned else reducers)))
            del short
        trace = self._trace(tasks, reducers)
        # The first sample is the better spread, so it says how much the mapper emits.
        emits = density * _size(tasks) / _emitted(trace) if density and _emitted(trace) else 1
        factor = emits * self.sample.raw_bytes / sum(task.weight * task.size for task in tasks)
        tasks = [task._replace(weight=task.weight * factor) for task in tasks]
        mix = self.sample.mix.correction(tasks, [each.segments for each in trace.maps])
        return tasks, trace, growth([*sizes, _shuffled(trace)], larger, larger).times(mix), larger

    def _shuffle(self, tasks: list[Task], trace: Trace, grown: Growth) -> StageData:
        maps = [(t.weight * grown.amount, each) for t, each in zip(tasks, trace.maps, strict=True)]
        pieces = bundled(
            piece._replace(fixed_bytes=0 if number else self.shape.segment_overhead)
            for weight, each in maps
            for segment in each.segments
            for number, piece in enumerate(cut(segment, weight))
        )
        records = sum(weight * sum(each.records) for weight, each in maps)
        return StageData(pieces, grown.samples(records, self.real_tasks))

    def _reduced_output(self, trace: Trace, grown: Growth) -> StageData:
        weight, reducers = self.larger * grown.amount, self.shape.reducers
        files = [FileGroup(reducers, weight * _raw(trace.outputs) / reducers)]
        pieces = bundled(piece for text in trace.outputs for piece in cut(text, weight))
        return StageData(pieces, grown.samples(weight * sum(trace.output_records), files))

    def _mapped_output(self, trace: Trace) -> StageData:
        """One part file for each task."""
        weights = [task.weight for task in self.tasks]
        parts = list(zip(weights, trace.outputs, trace.output_records, strict=True))
        share = sum(weight * len(text) for weight, text, _ in parts) / self.sample.raw_bytes
        files = [FileGroup(group.count, group.raw_bytes * share) for group in self.real_tasks]
        is_cut = share and self.larger > SLOP
        length = typical_bytes(files) if is_cut else 0
        pieces = bundled(piece for weight, text, _ in parts for piece in cut(text, weight, length))
        mix = self.sample.mix.correction(self.tasks, [[text] for text in trace.outputs])
        mix = mix._replace(amount_error=self._amount_error(list(map(len, trace.outputs))))
        return StageData(pieces, mix.samples(sum(w * count for w, _, count in parts), files))

    def _amount_error(self, sizes: list[int]) -> float:
        """Of the sum of what each task makes."""
        if self.sample.is_whole or not any(sizes):
            return 0
        amounts = [task.weight * size for task, size in zip(self.tasks, sizes, strict=True)]
        return systematic_error(amounts) / sum(amounts)

    def _facts(self, trace: Trace) -> JobFacts:
        def user(*phases: str) -> float:
            seconds = sum(trace.cpu_seconds.get(f"user_{phase}", 0) for phase in phases)
            return 0 if self.job.is_built_in else seconds * self.larger

        return JobFacts(
            name=self.job.name,
            reducers=0 if trace.map_only else self.shape.reducers,
            emitted_records=self.larger * sum(each.emitted for each in trace.maps),
            user_map_seconds=user("map", "combine"),
            user_reduce_seconds=user("reduce"),
            combiner=self.job.combiner,
            counters=trace.counters,
        )

    def _with_shuffle(
        self, facts: JobFacts, tasks: list[Task], trace: Trace, larger: float
    ) -> JobFacts:
        facts.shuffle_passes = self.shape.passes(trace, larger)
        if trace.has_combiner and _emitted(trace):
            # The largest task again, with the combiner the other way.
            number = max(range(len(tasks)), key=lambda n: trace.maps[n].emitted)
            ours = trace.maps[number].segments
            other = self.job.changed(combiner=not self.job.combiner)
            theirs = self._trace([tasks[number]], len(ours), other).maps[0].segments
            combined, plain = (ours, theirs) if self.job.combiner else (theirs, ours)
            for spec in _QUICK_CODECS:
                after, before = (pilot_bytes(streams, spec) for streams in (combined, plain))
                facts.combined_shares[get_codec(spec).name] = after / before
        return facts


def _size(tasks: list[Task]) -> int:
    return sum(task.size for task in tasks)


def _raw(streams: list[bytes]) -> int:
    return sum(map(len, streams))


def _emitted(trace: Trace) -> int:
    return trace.counters.get("MAP_OUTPUT_BYTES", 0)


def _measured(streams: list[bytes], trace: Trace) -> Size:
    return Size(_emitted(trace), _raw(streams), pilot_bytes(streams))


def _shuffled(trace: Trace) -> Size:
    return _measured([segment for each in trace.maps for segment in each.segments], trace)
