"""A job's shuffle and output as Spark would lay them out, from the engine's own mappers."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from codecbench_engine import records as engine
from codecbench_engine.context import Task
from codecbench_engine.job import Split
from codecbench_engine.run import available_cores, run_job
from codecbench_engine.scratch import Memory

from codecbench.runtimes.local.jobs import JobSpec
from codecbench.runtimes.local.trace import MapTrace, Trace, trace_job
from codecbench.runtimes.local.wiring import flat, wired
from codecbench.runtimes.spark import exchange
from codecbench.runtimes.spark.loops import Array
from codecbench.runtimes.spark.rows import Column, Spans, concatenated, joined

Values = Spans | Array
Table = list[Values]
"""A key, and a value unless the job has none."""

_NO_ROWS: Table = [Spans.of_items(np.zeros(0, np.uint8))]


def trace_spark(
    spec: JobSpec, splits: Sequence[Sequence[bytes]], partitions: int, joining: int = 1
) -> Trace:
    """Like `trace_job`. Spark writes nothing for an empty partition, so it has no segment.

    Spark SQL always aggregates before it shuffles. A job of the user's own does so here if its
    combiner is on, by keeping each key once.
    """
    if spec.map_only:
        return trace_job(spec, splits, partitions)
    mapped = _map(spec, splits)
    maps = []
    for table, emitted in zip(mapped.tables, mapped.emitted, strict=True):
        partition = _partition(spec, table, partitions)
        segments = exchange.streams(list(map(Column, table)), partition, joining)
        records = np.bincount(partition // joining)
        maps.append(MapTrace(segments, records[records > 0].tolist(), emitted, spills=1))
    if spec.job == "sort" or not spec.is_built_in:
        # One reducer gives a total order, as Spark's ranges do.
        whole = trace_job(spec, splits, 1)
        return whole._replace(maps=maps, has_combiner=False)
    table = _stacked(mapped.tables)
    table = _aggregated(table) if mapped.aggregates else table
    order = np.argsort(_partition(spec, table, partitions), kind="stable")
    return Trace(
        maps, [_text(table, order)], [len(order)], mapped.counters, mapped.cpu_seconds, False, False
    )


class _Mapped(NamedTuple):
    tables: list[Table]
    emitted: list[int]
    aggregates: bool
    counters: dict[str, int]
    cpu_seconds: dict[str, float]


def _map(spec: JobSpec, splits: Sequence[Sequence[bytes]]) -> _Mapped:
    tables, emitted, cores = [_NO_ROWS] * len(splits), [0] * len(splits), available_cores()
    sizes = []

    def keep(batches: Iterator[engine.Records], task: Task) -> None:
        parts = []
        for batch in batches:
            emitted[task.number] += batch.number
            sizes.append(len(batch.data))
            parts.append(reduced(_table(batch)))  # early, since words take more room than text
        tables[task.number] = reduced(_stacked(parts))

    def reduced(table: Table) -> Table:
        return _aggregated(table) if aggregates else table

    samples = [
        Split(f"sample {number + 1} of the input", "sample", lambda _, lines=lines: lines)  # type: ignore[misc]
        for number, lines in enumerate(splits)
    ]
    with wired(spec, cores) as (job, settings, _, has_combiner):
        aggregates = has_combiner and (spec.is_built_in or spec.combiner)
        outcome = run_job(job, samples, replace(settings, reducers=0), keep, Memory(), cores=cores)
    seconds = {phase: spent.cpu_seconds for phase, spent in outcome.phases.items()}
    # The engine counts these bytes only when it sorts them.
    counters = flat(outcome.counters) | {"MAP_OUTPUT_BYTES": sum(sizes)}
    return _Mapped(tables, emitted, aggregates, counters, seconds)


def _table(batch: engine.Records) -> Table:
    keys, values, firsts = engine.unframe(batch)
    keys = keys._replace(cells=keys.cells.repeat(np.diff(firsts, append=batch.number), axis=0))
    base = engine.address(batch.data)
    return [
        Spans.of(batch.data, cells[:, 0] - base, cells[:, 1] - cells[:, 0])
        if kind is engine.Writable.TEXT
        else cells
        for kind, cells, _ in (keys, values)
        if kind is not engine.Writable.NULL
    ] or [np.zeros(batch.number, np.int64)]


def _stacked(tables: Sequence[Table]) -> Table:
    columns = zip(*(table for table in tables if table is not _NO_ROWS), strict=True)
    return [
        concatenated(parts) if isinstance(parts[0], Spans) else np.concatenate(parts)
        for parts in columns
    ] or _NO_ROWS


def _aggregated(table: Table) -> Table:
    """Each key once, in order of first appearance, with the sum of its numbers."""
    if table is _NO_ROWS:
        return table
    firsts = exchange.first_rows(Column(table[0]))
    rows = np.flatnonzero(firsts == np.arange(len(firsts)))
    kept: Table = []
    for index, values in enumerate(table):
        if isinstance(values, Spans):
            kept.append(joined(values.take(rows)))
        elif index == 0:
            kept.append(values[rows])
        else:
            sums = np.zeros(len(firsts), np.int64)
            np.add.at(sums, firsts, values)
            kept.append(sums[rows])
    return kept


def _partition(spec: JobSpec, table: Table, partitions: int) -> Array:
    key = table[0]
    if spec.job == "sort" and isinstance(key, Spans):
        return exchange.by_range(key, partitions)
    return exchange.by_hash(Column(key), partitions)


def _text(table: Table, order: Array) -> bytes:
    """Lines of key, tab and value."""
    parts: list[Spans] = []
    for values, ending in zip(table, b"\t\n", strict=False):
        if not isinstance(values, Spans):
            digits = values.astype("S20")
            values = Spans.of_items(digits)._replace(sizes=np.strings.str_len(digits))
        parts += values.take(order), Spans.of_items(np.full(len(order), ending, np.uint8))
    return joined(*parts).data.tobytes()
