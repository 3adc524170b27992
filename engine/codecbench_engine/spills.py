"""Which records share a spill. We hold them differently from Hadoop, and spill where it would."""

from collections.abc import Iterator

import numpy as np

from codecbench_engine.context import Context
from codecbench_engine.kernels.collecting import METADATA_BYTES, admit
from codecbench_engine.records import Records, address


class SpillPlanner:
    """Follows Hadoop's circular buffer over one map task's output."""

    def __init__(self, context: Context, batches: Iterator[Records]) -> None:
        self._clock, self._batches = context.clock, filter(lambda batch: batch.number, batches)
        self._capacity = context.settings.sort_mb << 20
        self._soft_limit = int(
            np.float32(self._capacity) * np.float32(context.settings.spill_percent)
        )
        self._state = np.array([METADATA_BYTES, 0, 0, 0], np.int64)
        self._waiting = next(self._batches, None)
        self.records = self.payload_bytes = 0
        self.overflowed = False
        """Whether the last spill was one record, too big for the buffer."""

    @property
    def has_more(self) -> bool:
        return self._waiting is not None

    def next_spill(self) -> Iterator[Records]:
        """The records up to the next spill."""
        while (batch := self._waiting) is not None:
            start, end = batch.bounds
            before = int(self._state[2])
            with self._clock("sort"):
                stop = admit(start, end, self._capacity, self._soft_limit, address(self._state))
            size, number = stop - start, int(self._state[2]) - before
            if number:
                yield Records(batch.data[:size], number, batch.types)
            if stop < end:
                self._waiting = Records(batch.data[size:], batch.number - number, batch.types)
                break
            self._waiting = next(self._batches, None)
        self._start_afresh()

    def _start_afresh(self) -> None:
        """Hadoop moves its origin into the free space, by the mean size of a record."""
        used, position, records, payload = self._state.tolist()
        self.records, self.payload_bytes = self.records + records, self.payload_bytes + payload
        self.overflowed = records == 1 and payload + 2 * METADATA_BYTES > self._capacity
        free = max(0, self._capacity - used)
        mean = self.payload_bytes // self.records
        gap = min(free // 2, free // (METADATA_BYTES + mean) * METADATA_BYTES)
        origin = (position + max(2 * METADATA_BYTES - 1, gap)) % self._capacity
        origin = 0 if self.overflowed else origin
        self._state[:] = origin % METADATA_BYTES + METADATA_BYTES, origin, 0, 0
