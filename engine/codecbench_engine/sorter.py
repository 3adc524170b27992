"""The sort buffer: takes one spill's records, and gives them back by partition in key order."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from codecbench_engine.context import Context
from codecbench_engine.kernels import collecting, quicksort, sorting
from codecbench_engine.kernels.sorting import PAIR, RANGE
from codecbench_engine.kernels.writables import DIGIT_BYTES
from codecbench_engine.records import (
    BATCH_BYTES,
    Bytes,
    Numbers,
    Records,
    address,
    allocate,
    allocate_numbers,
    bounds,
)

TABLE_BITS = 17
SLAB_BYTES = 8 * 2**20
SHARE_SORT_FROM = 2**15  # entries


class _Extent(NamedTuple):
    """The entries that one batch added."""

    memory: Bytes
    entries: int
    largest: int
    arrivals: Numbers | None


class _Lane:
    """The memory and the table of recent records that one thread fills."""

    def __init__(self, records: int) -> None:
        self._bits = min(TABLE_BITS, records.bit_length() + 4)
        self._table = np.zeros((1 << self._bits) + 3 * collecting.QUEUED, np.int64)
        self._free = allocate(0)

    def store(self, batch: Records, in_order: bool) -> _Extent:
        need = len(batch.data) + collecting.COUNT_BYTES * batch.number
        if len(self._free) < need:
            self._free = allocate(max(need, min(8 * need, SLAB_BYTES)))
        arrivals = allocate_numbers(batch.number)[: batch.number] if in_order else None
        start, results = address(self._free), np.empty(2, np.int64)
        end = collecting.intern(
            *batch.bounds,
            *(address(self._table), self._bits, start),
            0 if arrivals is None else address(arrivals),
            address(results),
        )
        memory, self._free = self._free[: end - start], self._free[end - start :]
        return _Extent(memory, int(results[0]), int(results[1]), arrivals)


class SortedSpill:
    def __init__(self, context: Context, batches: Iterator[Records]) -> None:
        self._context = context
        self._extents = self._collect(batches)
        types = context.types_of("map output")
        assert types is not None
        self._types = types
        self._largest = max(extent.largest for extent in self._extents)
        pairs, entries, totals = self._list_entries()
        self._sort(pairs, entries)
        self.sizes = totals[:, 2].tolist()
        self.records = totals[:, 1].tolist()
        """These two are by partition."""
        with context.clock("sort"):
            self._list = self._in_hadoops_order(pairs, entries)
        if self._list is None:
            self._counts = collecting.AS_VALUE if context.job.tallies else collecting.REPEAT
            self._list, self._step, places = pairs.ravel()[1:], PAIR, totals[:, 0]
        else:
            self._counts, self._step, places = collecting.IGNORE, 8, totals[:, 1]
        self._bounds = (address(self._list) + self._step * np.r_[0, np.cumsum(places)]).tolist()

    def partition(self, number: int) -> Iterator[Records]:
        """One partition's records. Each can be asked for once."""
        at, end = self._bounds[number : number + 2]
        size, results = min(BATCH_BYTES, self.sizes[number]), np.empty(2, np.int64)
        while at < end:
            out = allocate(min(size + self._largest, self.sizes[number]))
            start = address(out)
            with self._context.clock("sort"):
                stop = collecting.emit(
                    at, end, self._step, self._counts, start, start + size, address(results)
                )
            at, written = results.tolist()
            yield Records(out[: stop - start], written, self._types)

    def _collect(self, batches: Iterator[Records]) -> list[_Extent]:
        idle: list[_Lane] = []

        def store(batch: Records) -> _Extent:
            with self._context.clock("sort"):
                try:
                    lane = idle.pop()
                except IndexError:
                    lane = _Lane(batch.number)
                extent = lane.store(batch, in_order=self._context.job.order_shows)
                idle.append(lane)
                return extent

        return list(self._context.crew.map(store, batches))

    def _list_entries(self) -> tuple[Numbers, int, Numbers]:
        """The (digit, entry) pairs, their number, and each partition's totals."""
        context, partitions = self._context, self._context.settings.reducers
        starts = np.r_[0, np.cumsum([extent.entries for extent in self._extents])].tolist()
        pairs = allocate_numbers(starts[-1], 2)

        def list_share(share: range) -> Numbers:
            totals = np.zeros((partitions, 3), np.int64)
            with context.clock("sort"):
                for index in share:
                    memory, first = self._extents[index].memory, address(pairs[starts[index] :])
                    collecting.list_entries(
                        *bounds(memory),
                        *(self._types.key, partitions, first, address(totals)),
                    )
            return totals

        shares = context.crew.shares(len(self._extents))
        return pairs, starts[-1], np.sum(context.crew.each(list_share, shares), axis=0)

    def _sort(self, pairs: Numbers, entries: int) -> None:
        """Sort until the ranges are small enough to share out, then sort those."""
        crew, spare = self._context.crew, np.empty_like(pairs)
        depth = -DIGIT_BYTES if self._context.settings.reducers > 1 else 0
        whole = np.array([[address(pairs), address(pairs) + PAIR * entries, depth, 0]])
        sort = partial(self._sort_ranges, address(spare) - address(pairs))
        if entries < SHARE_SORT_FROM:
            sort(0, whole)
            return
        ranges = sort(PAIR * entries // (2 * crew.cores), whole)
        done = np.cumsum(ranges[:, 1] - ranges[:, 0])
        marks = np.linspace(0, PAIR * entries, 4 * crew.cores, endpoint=False)[1:]
        shares = np.split(ranges, np.searchsorted(done, marks))
        for _ in crew.map(partial(sort, 0), [share for share in shares if len(share)]):
            pass

    def _sort_ranges(self, spare: int, least: int, ranges: Numbers) -> Numbers:
        # Ranges never overlap and hold two pairs or more, which bounds how many there can be.
        most = int(np.sum(ranges[:, 1] - ranges[:, 0])) // (2 * PAIR)
        stack, ends = allocate_numbers(most, 4), allocate_numbers(1 << sorting.MOST_BITS)
        deferred = allocate_numbers(most if least else 0, 4)
        stack[: len(ranges)] = ranges
        with self._context.clock("sort"):
            end = sorting.sort_ranges(
                *(address(stack), address(stack) + RANGE * len(ranges), self._types.key),
                *(spare, address(ends), least, address(deferred)),
            )
        return deferred[: (end - address(deferred)) // RANGE]

    def _in_hadoops_order(self, pairs: Numbers, entries: int) -> Numbers | None:
        """Every record's entry, unless each key's values are alike and so any order is Hadoop's."""
        if not self._context.job.order_shows or not quicksort.rank_keys(address(pairs), entries):
            return None
        arrivals = np.concatenate([e.arrivals for e in self._extents if e.arrivals is not None])
        items, stack = allocate_numbers(len(arrivals)), allocate_numbers(4 * 64, 3)
        quicksort.replay(
            *(address(pairs), entries, address(arrivals), len(arrivals)),
            *(address(items), address(stack)),
        )
        return items
