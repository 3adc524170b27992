"""A map task and a reduce task, from input to output."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from codecbench_engine.context import Task
from codecbench_engine.ifile import Segment, SegmentWriter, read_segment
from codecbench_engine.job import Sink
from codecbench_engine.merge import Input, merge_in_passes
from codecbench_engine.records import BATCH_BYTES, Records, Types, Writable
from codecbench_engine.sorter import SortedSpill
from codecbench_engine.spills import SpillPlanner

# Hadoop's reducer merges all that fits its heap at once. Ours streams from the map outputs, and
# each stream costs a buffer, and with a codec a decompressor of up to several megabytes.
REDUCE_FACTOR, COMPRESSED_REDUCE_FACTOR = 1000, 64

NO_TYPES = Types(Writable.TEXT, Writable.TEXT)  # of a stage that gave no records


class MapOutput(NamedTuple):
    segments: list[Segment]
    """One for each reducer."""
    records: int
    """As the mapper emitted them."""
    spills: int


def run_map_only(task: Task, lines: Iterator[bytes], sink: Sink) -> None:
    records = task.context.job.mapper(lines, task)
    sink(_counted(task, records, "MAP_OUTPUT_RECORDS"), task)


def run_map(task: Task, lines: Iterator[bytes]) -> MapOutput:
    context = task.context
    planner = SpillPlanner(context, _checked(task, context.job.mapper(lines, task)))

    def fill() -> tuple[SortedSpill, bool] | None:
        if not planner.has_more:
            return None
        return SortedSpill(context, planner.next_spill()), planner.overflowed

    spills = []
    for spill in context.crew.ahead(iter(fill, None)):
        spills.append(_write_spill(task, *spill))
        del spill  # before the next one fills
    context.counters.add("MAP_OUTPUT_RECORDS", planner.records)
    context.counters.add("MAP_OUTPUT_BYTES", planner.payload_bytes)
    segments = spills[0] if len(spills) == 1 else _merge_spills(task, spills)
    context.counters.add("MAP_OUTPUT_MATERIALIZED_BYTES", sum(s.stored_size for s in segments))
    return MapOutput(segments, planner.records, len(spills))


def run_reduce(task: Task, segments: Sequence[Segment], sink: Sink) -> None:
    context, counters = task.context, task.context.counters
    for empty in (segment for segment in segments if not segment.records):
        next(read_segment(context, empty, BATCH_BYTES, remote=True))
    # Hadoop keeps what it has fetched in order of size.
    inputs = [
        Input(s, remote=True) for s in sorted(segments, key=lambda s: s.raw_size) if s.records
    ]
    merge, passes = merge_in_passes(
        context,
        inputs,
        context.types_of("map output") or NO_TYPES,
        COMPRESSED_REDUCE_FACTOR if context.settings.codec else REDUCE_FACTOR,
    )
    records = _overlapped(task, merge, segments)
    if context.job.reducer:
        records = context.job.reducer(records, task)
    sink(_counted(task, records, "REDUCE_OUTPUT_RECORDS"), task)
    for segment in passes:
        context.scratch.remove(segment.file)

    fetched = sum(segment.records for segment in segments)
    counters.add("REDUCE_INPUT_RECORDS", fetched)
    counters.add("REDUCE_INPUT_GROUPS", merge.groups)
    counters.add("REDUCE_SHUFFLE_BYTES", sum(segment.stored_size for segment in segments))
    counters.add("SHUFFLED_MAPS", len(segments))
    counters.add("MERGED_MAP_OUTPUTS", len(segments))
    # Hadoop counts each record that a reducer reads back from disk, which all of ours are.
    counters.add("SPILLED_RECORDS", fetched)


def _write_spill(task: Task, spill: SortedSpill, overflowed: bool) -> list[Segment]:
    combine = task.context.job.combiner is not None and not overflowed

    def write(writer: SegmentWriter, partition: int) -> Segment:
        records = spill.partition(partition)
        if spill.sizes[partition] > 2 * BATCH_BYTES:
            records = task.context.crew.ahead(records)
        return _write(task, writer, records, spill.records[partition] if combine else 0)

    return _write_partitions(task, write)


def _merge_spills(task: Task, spills: list[list[Segment]]) -> list[Segment]:
    context, settings = task.context, task.context.settings
    types = context.types_of("map output") or NO_TYPES
    combine = context.job.combiner is not None and len(spills) >= settings.combine_min_spills

    def write(writer: SegmentWriter, partition: int) -> Segment:
        segments = [spill[partition] for spill in spills]
        inputs = list(map(Input, segments))
        merge, passes = merge_in_passes(context, inputs, types, settings.sort_factor)
        to_combine = sum(segment.records for segment in segments) if combine else 0
        merged = _write(task, writer, _overlapped(task, merge, segments), to_combine)
        for segment in passes:
            context.counters.add("SPILLED_RECORDS", segment.records)
            context.scratch.remove(segment.file)
        return merged

    merged = _write_partitions(task, write)
    with context.clock("spill"):
        for file in {segment.file for spill in spills for segment in spill}:
            context.scratch.remove(file)
    return merged


def _write_partitions(task: Task, write: Callable[[SegmentWriter, int], Segment]) -> list[Segment]:
    """A segment for every partition. Each core has a file of its own to write them to."""
    context = task.context

    def write_share(partitions: range) -> list[Segment]:
        with context.scratch.create() as (file, sink):
            writer = SegmentWriter(context, file, sink)
            return [write(writer, partition) for partition in partitions]

    shares = context.crew.each(write_share, context.crew.shares(context.settings.reducers))
    segments = [segment for share in shares for segment in share]
    context.counters.add("SPILLED_RECORDS", sum(segment.records for segment in segments))
    return segments


def _write(
    task: Task, writer: SegmentWriter, records: Iterator[Records], to_combine: int
) -> Segment:
    """Write a segment, through the combiner if there are records `to_combine`."""
    combiner, counters = task.context.job.combiner, task.context.counters
    if not (to_combine and combiner):
        return writer.write(records)
    segment = writer.write(_checked(task, combiner(records, task)), combined=True)
    counters.add("COMBINE_INPUT_RECORDS", to_combine)
    counters.add("COMBINE_OUTPUT_RECORDS", segment.records)
    return segment


def _overlapped(
    task: Task, merge: Iterable[Records], segments: Sequence[Segment]
) -> Iterator[Records]:
    """Merge on another core, if there is enough to merge to repay the hand-over."""
    large = sum(segment.raw_size for segment in segments) > 2 * BATCH_BYTES
    return task.context.crew.ahead(merge) if large else iter(merge)


def _checked(task: Task, batches: Iterator[Records]) -> Iterator[Records]:
    for batch in batches:
        task.context.crew.check()
        if batch.number:
            task.context.agree("map output", batch.types)
            yield batch


def _counted(task: Task, batches: Iterator[Records], counter: str) -> Iterator[Records]:
    for batch in batches:
        task.context.crew.check()
        if batch.number:
            task.context.counters.add(counter, batch.number)
            yield batch
