"""Merging sorted segments, in the passes that Hadoop's Merger would make."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from codecbench_engine.compression import END_MARKER
from codecbench_engine.context import Context
from codecbench_engine.errors import JobError
from codecbench_engine.ifile import DAMAGE, Segment, SegmentWriter, read_segment
from codecbench_engine.kernels import merging
from codecbench_engine.kernels.merging import AT, END, FULL, LAST, OUT, RECORDS
from codecbench_engine.records import BATCH_BYTES, Bytes, Records, Types, address, allocate, padded

READ_BUDGET = 16 * 2**20  # for all the segments of one merge


class Input(NamedTuple):
    segment: Segment
    remote: bool = False
    """Whether it is a map's output on its way to a reducer."""


@dataclass
class Merge:
    """Iterating gives the records of all the inputs in key order."""

    context: Context
    inputs: Sequence[Input]
    types: Types
    groups: int = 0
    """How many distinct keys there were, once it has finished."""

    def __iter__(self) -> Iterator[Records]:
        if not self.inputs:
            return
        context, count = self.context, len(self.inputs)
        size = max(2**16, min(BATCH_BYTES, READ_BUDGET // count))
        table = np.zeros((count, merging.STREAM_FIELDS), np.int64)
        heap, state = np.empty(count + 2, np.int64), np.zeros(merging.STATE_FIELDS, np.int64)
        state[merging.PREVIOUS_SIZE] = -1
        streams = [_Stream(context, source, size) for source in self.inputs]
        table[:, : LAST + 1] = [stream.refill(0) for stream in streams]
        arguments = address(table), count, self.types.key, address(heap), address(state)
        room = min(BATCH_BYTES, sum(source.segment.raw_size for source in self.inputs))
        while True:
            out = allocate(room)
            state[OUT], state[FULL], state[RECORDS] = address(out), address(out) + room, 0
            with context.clock("merge"):
                while (reason := merging.merge(*arguments)) >= 0:
                    row = table[reason]
                    row[: LAST + 1] = streams[reason].refill(int(row[END] - row[AT]))
            if reason == merging.DAMAGED:
                raise JobError(DAMAGE.format("a record runs past its end"))
            if state[RECORDS]:
                # The kernel compares the next key with the last in this batch, so it must live on.
                last = Records(out[: state[OUT] - address(out)], int(state[RECORDS]), self.types)
                room = min(room, BATCH_BYTES)
                yield last
            else:
                room *= 2
            if reason == merging.FINISHED:
                self.groups = int(state[merging.GROUPS])
                return


class _Stream:
    def __init__(self, context: Context, source: Input, size: int) -> None:
        self._left = source.segment.raw_size
        self._pieces = read_segment(context, source.segment, size, remote=source.remote)
        if context.settings.codec and self._left > size:
            self._pieces = context.crew.ahead(self._pieces)
        self._held: Bytes = _NOTHING

    def refill(self, unread: int) -> tuple[int, int, bool]:
        """Keep the last `unread` bytes and add more. Returns their bounds, and if that is all."""
        parts: list[bytes | Bytes] = [self._held[len(self._held) - unread :]]
        added = 0
        # Doubling reads a huge record in linear time. The marker must not be left half read.
        while self._left and (added <= unread or self._left < len(END_MARKER)):
            parts.append(next(self._pieces))
            added, self._left = added + len(parts[-1]), self._left - len(parts[-1])
        self._held = padded(*parts)
        start = address(self._held)
        return start, start + len(self._held) - len(END_MARKER) * (not self._left), not self._left


_NOTHING = allocate(0)


def merge_in_passes(
    context: Context, inputs: Sequence[Input], types: Types, factor: int
) -> tuple[Merge, list[Segment]]:
    """Merge the smallest to disk until `factor` are left. Also gives what those passes wrote."""
    if len(inputs) > factor:
        inputs = sorted(inputs, key=lambda source: source.segment.stored_size)
    # The first pass takes only as many as will leave every later pass full.
    take = (len(inputs) - 1) % (factor - 1) + 1 if len(inputs) > factor else factor
    take = factor if take == 1 else take
    queue = [source for source in inputs if source.segment.records]
    written = []
    while len(queue) > take:
        with context.scratch.create() as (file, sink):
            segment = SegmentWriter(context, file, sink).write(Merge(context, queue[:take], types))
        written.append(segment)
        queue, take = queue[take:], factor
        queue.insert(_place(queue, segment.stored_size), Input(segment))
    return Merge(context, queue, types), written


def _place(queue: Sequence[Input], size: int) -> int:
    """Java's binary search: among equal sizes, neither the first place nor the last."""
    low, high = 0, len(queue) - 1
    while low <= high:
        middle = (low + high) // 2
        if queue[middle].segment.stored_size == size:
            return middle
        low, high = (
            (middle + 1, high) if queue[middle].segment.stored_size < size else (low, middle - 1)
        )
    return low
