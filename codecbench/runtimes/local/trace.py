"""A job run in memory with no codec, to get the very bytes that each stage would compress."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from codecbench_engine.context import Task
from codecbench_engine.job import Split
from codecbench_engine.records import Records, to_text
from codecbench_engine.run import available_cores, run_job
from codecbench_engine.scratch import Memory

from codecbench.runtimes.local.jobs import JobSpec
from codecbench.runtimes.local.wiring import flat, wired


class MapTrace(NamedTuple):
    """One map task's final output."""

    segments: list[bytes]
    """For each reducer, the IFile records and end marker that the codec would be given."""
    records: list[int]
    """In each segment, so after any combiner."""
    emitted: int
    """Records from the mapper, before any combiner."""
    spills: int


class Trace(NamedTuple):
    maps: list[MapTrace]
    """One for each split. None at all for a map-only job."""
    outputs: list[bytes]
    """The text of each part file: one a reducer, or for a map-only job one a split."""
    output_records: list[int]
    counters: dict[str, int]
    cpu_seconds: dict[str, float]
    """By phase. The job's own code is under user_map, user_combine and user_reduce."""
    has_combiner: bool
    """Whether the job has one, in use or not."""
    map_only: bool


def trace_job(spec: JobSpec, splits: Sequence[Sequence[bytes]], reducers: int) -> Trace:
    """Run a job on `splits`, each a list of buffers of whole lines."""
    scratch, cores = Memory(), available_cores()
    parts: dict[int, tuple[bytes, int]] = {}

    def keep(batches: Iterator[Records], task: Task) -> None:
        texts, records = [], 0
        for batch in batches:
            with task.context.clock("write"):
                texts.append(to_text(batch, os.fsencode(properties.separator)).data)
            records += batch.number
        parts[task.number] = b"".join(texts), records

    with wired(spec, cores) as (job, settings, properties, has_combiner):
        settings = replace(settings, reducers=0 if spec.map_only else max(1, reducers))
        samples = [_split(number, buffers) for number, buffers in enumerate(splits)]
        outcome = run_job(job, samples, settings, keep, scratch, cores=cores)
    maps = [
        MapTrace(
            [scratch.read(s.file, s.offset, s.raw_size) for s in output.segments],
            [segment.records for segment in output.segments],
            output.records,
            output.spills,
        )
        for output in outcome.map_outputs
    ]
    ordered = [parts[number] for number in sorted(parts)]
    return Trace(
        maps,
        [text for text, _ in ordered],
        [records for _, records in ordered],
        flat(outcome.counters),
        {phase: spent.cpu_seconds for phase, spent in outcome.phases.items()},
        has_combiner,
        spec.map_only,
    )


def _split(number: int, buffers: Sequence[bytes]) -> Split:
    return Split(f"sample {number + 1} of the input", "sample", lambda _: buffers)
