"""The jobs that run wholly as machine code. A delimiter of None means white space."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from codecbench_engine.context import Task
from codecbench_engine.errors import JobError
from codecbench_engine.job import Job, Mapper
from codecbench_engine.kernels import framing
from codecbench_engine.lines import field_of, is_present, lines_of, numbers_of, words_of
from codecbench_engine.records import (
    Column,
    Records,
    Writable,
    address,
    allocate,
    constant,
    frame,
)

KEPT, DROPPED, SKIPPED = ("Clean", "KEPT"), ("Clean", "DROPPED"), ("Group", "SKIPPED")

Pairing = Callable[[Column, Task], tuple[Column, Column]]
"""From lines to keys and values."""


def wordcount(delimiter: bytes | None, values: Writable) -> Job:
    def pair(lines: Column, task: Task) -> tuple[Column, Column]:
        words = words_of(lines, delimiter)
        return words, constant(values, len(words.cells), 1)

    return counting(_mapper(pair))


def sort() -> Job:
    return Job(_mapper(lambda lines, _: _alone(lines)), values="alike")


def group_count(delimiter: bytes | None, field: int, values: Writable) -> Job:
    def pair(lines: Column, task: Task) -> tuple[Column, Column]:
        keys = field_of(lines, delimiter, field)
        (keys,) = _complete(task, keys)
        return keys, constant(values, len(keys.cells), 1)

    return counting(_mapper(pair))


def group_sum(delimiter: bytes | None, field: int, sum_field: int) -> Job:
    def pair(lines: Column, task: Task) -> tuple[Column, Column]:
        numbers = numbers_of(field_of(lines, delimiter, sum_field))
        keys, numbers = _complete(task, field_of(lines, delimiter, field), numbers)
        return keys, numbers

    return Job(_mapper(pair), partial(add_up, "reduce"), partial(add_up, "combine"), "added")


def group_rows(delimiter: bytes | None, field: int) -> Job:
    def pair(lines: Column, task: Task) -> tuple[Column, Column]:
        keys, lines = _complete(task, field_of(lines, delimiter, field), lines)
        return keys, lines

    return Job(_mapper(pair))


def clean(delimiter: bytes | None, min_fields: int) -> Job:
    def pair(lines: Column, task: Task) -> tuple[Column, Column]:
        kept = lines.where(is_present(field_of(lines, delimiter, min_fields)))
        task.context.counters.add(KEPT, len(kept.cells))
        task.context.counters.add(DROPPED, len(lines.cells) - len(kept.cells))
        return _alone(kept)

    return Job(_mapper(pair), values="alike")


def counting(mapper: Mapper) -> Job:
    """A job that adds up the ones that `mapper` emits."""
    return Job(mapper, partial(add_up, "reduce"), partial(add_up, "combine"), "ones")


def add_up(phase: str, batches: Iterator[Records], task: Task) -> Iterator[Records]:
    """The sum of each key's values. A batch's last sum is carried over, since its key may go on."""
    sums, last, results = None, 0, np.empty(2, np.int64)
    for batch in batches:
        carried = batch.data[:0] if sums is None else sums.data[last:]
        if sums is not None:
            yield Records(sums.data[:last], sums.number - 1, sums.types)
        with task.context.clock(phase):
            out = allocate(len(carried) + len(batch.data))
            out[: len(carried)] = carried
            start = address(out)
            end = framing.add_up(
                *batch.bounds, batch.types.value, start, start + len(carried), address(results)
            )
        if end == framing.OVERFLOW:
            hint = " Pass --values long." if batch.types.value is Writable.INT else ""
            raise JobError(f"a sum is too large for {batch.types.value.hadoop_name}.{hint}")
        last = int(results[0]) - start
        sums = Records(out[: end - start], int(results[1]) + (sums is not None), batch.types)
    if sums is not None:
        yield sums


def _mapper(pair: Pairing) -> Mapper:
    def map_buffer(task: Task, data: bytes) -> Records:
        with task.context.clock("map"):
            lines = lines_of(data)
            task.context.counters.add("MAP_INPUT_RECORDS", len(lines.cells))
            return frame(*pair(lines, task))

    return lambda buffers, task: task.context.crew.map(partial(map_buffer, task), buffers)


def _alone(keys: Column) -> tuple[Column, Column]:
    return keys, constant(Writable.NULL, len(keys.cells))


def _complete(task: Task, *columns: Column) -> list[Column]:
    """The rows that every column has. The rest are counted."""
    keep = np.logical_and.reduce([is_present(column) for column in columns])
    skipped = len(keep) - int(np.count_nonzero(keep))
    if not skipped:
        return list(columns)
    task.context.counters.add(SKIPPED, skipped)
    return [column.where(keep) for column in columns]
