"""Reading a SequenceFile, or one split of it, in batches."""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, TypeVar

from codecbench.codecs import Codec, Source, get_codec
from codecbench.codecs.parallel import in_order
from codecbench.codecs.source import Bytes
from codecbench.errors import CodecbenchError, DamagedData
from codecbench.formats.sequencefile.batch import Batch, Column, new_bytes, new_offsets
from codecbench.formats.sequencefile.header import (
    LENGTH_LIMIT,
    RECORD_LIMIT,
    check_length,
    read_header,
    read_length,
)
from codecbench.formats.sequencefile.loops import layout
from codecbench.formats.sequencefile.text import BadField, print_batch
from codecbench.formats.sequencefile.values import ROOM, one_at_a_time, unpack_usual_values
from codecbench.formats.sequencefile.writables import writable
from codecbench.units import KiB, MiB

T = TypeVar("T")
Unpack = Callable[[], tuple[Batch, "Unpack | None"]]
"""Gives a batch and, if its records grew too large to hold together, how to get the rest."""
NO_END = sys.maxsize
_RECORDS_AT_ONCE = 32_768


class Reader:
    """Reads `source` once. Iterating gives (key, value) pairs; `batches` is the fast way.

    Given `start` and `end`, a method gives the records that Hadoop gives to that split.
    """

    def __init__(self, source: Source, threads: int = 1, batch_size: int = MiB) -> None:
        self._source, self._threads, self._batch_size = source, threads, batch_size
        self.header = read_header(source)
        self.codec = self._find_codec()

    def batches(self, start: int = 0, end: int = NO_END) -> Iterator[Batch]:
        return self.map(lambda batch: batch, start, end)

    def lines(self, start: int = 0, end: int = NO_END) -> Iterator[bytes]:
        """Buffers of key TAB value lines."""
        return self.map(self.print, start, end)

    def checked_batches(self) -> Iterator[Batch]:
        """Batches whose fields are known to be of the header's classes, as printing shows."""
        return self.map(lambda batch: (batch, self.print(batch))[0])

    def __iter__(self) -> Iterator[tuple[Any, Any]]:
        key, value = writable(self.header.key_class), writable(self.header.value_class)
        for batch in self.checked_batches():
            yield from zip(
                map(key.decode, batch.keys), map(value.decode, batch.values), strict=True
            )

    def print(self, batch: Batch) -> bytes:
        try:
            return print_batch(batch, self.header.key_class, self.header.value_class)
        except BadField as error:
            raise self._source.corrupt("a record soon after here", error, batch.start) from None

    def map(self, function: Callable[[Batch], T], start: int = 0, end: int = NO_END) -> Iterator[T]:
        """`function` of each batch, in order. It runs on the thread that unpacked the batch."""
        if start > self._source.offset:
            self._seek_sync(start, end)
        find = self._blocks if self.header.compression == "BLOCK" else self._records

        def finish(unpack: Unpack) -> tuple[T, Unpack | None]:
            batch, rest = unpack()
            return function(batch), rest

        jobs = ((partial(finish, unpack), weight) for unpack, weight in find(end))
        for result, rest in in_order(jobs if self._source.offset < end else (), self._threads):
            yield result
            while rest:
                result, rest = finish(rest)
                yield result

    def _find_codec(self) -> Codec:
        try:
            return get_codec("none" if self.header.codec_class is None else self.header.codec_class)
        except CodecbenchError:
            raise CodecbenchError(
                f"{self._source.name or 'input'} is a SequenceFile compressed with "
                f"{self.header.codec_class!r}, which is not a codec known here. "
                "Install a plug-in for it, or write the file again in another codec."
            ) from None

    def _seek_sync(self, start: int, end: int) -> None:
        """Move to the first sync at or after `start`, or failing that, to `end` or beyond."""
        source = self._source
        source.seek(start)
        while source.offset < end and (window := bytes(source.peek(32 * KiB + layout.SYNC_SIZE))):
            found = window.find(self.header.sync)
            source.take(found if found >= 0 else min(len(window), 32 * KiB), "")
            if found >= 0:
                return

    def _records(self, end: int) -> Iterator[tuple[Unpack, int]]:
        source, wanted = self._source, self._batch_size
        sync, notes = memoryview(self.header.sync), new_offsets(1)
        while data := source.peek(wanted):
            start, size, most = source.offset, len(data), min(len(data) // 8, _RECORDS_AT_ONCE)
            outputs = new_bytes(size), new_offsets(most), new_bytes(size), new_offsets(most)
            why = layout.scan_records(
                data.toreadonly(), size, sync, end - start, most, *outputs, notes
            )
            count, used = notes
            source.take(used, "")
            if count:
                batch = Batch(Column(*outputs[:2]), Column(*outputs[2:]), start, source.offset)
                yield partial(self._unpack_values, batch.slice(0, count)), 6 * size
            if why == layout.REACHED_STOP:
                return
            if why != layout.NEEDS_MORE:
                cause = "a wrong sync marker" if why == layout.BAD_SYNC else "impossible lengths"
                raise source.corrupt("this record", f"it has {cause}")
            length = int.from_bytes(bytes(source.peek(4)).ljust(4, b"\0"), signed=True)
            check_length(source, max(length, 0), "this record", source.offset)
            if size < wanted and used < size and not (count and count == most):
                raise source.cut("a record", start + size)
            wanted = max(self._batch_size, 8 + length, layout.SYNC_SIZE)

    def _unpack_values(self, batch: Batch) -> tuple[Batch, Unpack | None]:
        if self.header.compression == "NONE":
            return batch, None
        values = unpack_usual_values(self.codec, batch.values)
        if not values:
            with one_at_a_time(batch.values):
                values = Column.of(self._parse_values(batch))
        done, count = batch.slice(0, len(values)), len(batch.keys)
        if len(values) == count:
            return done._replace(values=values), None
        middle = batch.start + done.size + 8 * len(values)  # give or take the syncs
        rest = batch.slice(len(values), count)._replace(start=middle)
        return done._replace(values=values, end=middle), partial(self._unpack_values, rest)

    def _parse_values(self, batch: Batch) -> Iterator[bytes]:
        room = ROOM
        for packed in batch.values:
            value = self._decompress(packed, batch.start)
            yield value
            if (room := room - len(value)) < 0:
                return

    def _blocks(self, end: int) -> Iterator[tuple[Unpack, int]]:
        source, what = self._source, "a SequenceFile block"
        while not source.at_end():
            start = source.offset
            if source.take(layout.SYNC_SIZE, what) != self.header.sync:
                raise source.corrupt("this block", "it has a wrong sync marker", start)
            if start >= end:
                return
            count = read_length(source, what, RECORD_LIMIT)
            parts = [source.take(read_length(source, what), what) for _ in range(4)]
            weight = 4 * MiB + 8 * (source.offset - start)
            yield partial(self._unpack_block, count, parts, start, source.offset), weight

    def _unpack_block(
        self, count: int, parts: list[memoryview], start: int, end: int
    ) -> tuple[Batch, None]:
        def column(packed_lengths: memoryview, packed: memoryview) -> Column:
            lengths, data = self._decompress(packed_lengths, start), self._decompress(packed, start)
            if count <= len(lengths):
                offsets = new_offsets(count)
                if layout.lengths_to_offsets(
                    count, memoryview(lengths), len(lengths), len(data), offsets
                ):
                    return Column(data, offsets)
            raise self._source.corrupt("this block", "its lengths do not add up", start)

        return Batch(column(*parts[:2]), column(*parts[2:]), start, end), None

    def _decompress(self, packed: Bytes, at: int) -> bytes:
        stream, pieces, room = Source(packed), [], LENGTH_LIMIT
        try:
            for piece in self.codec.decode(stream):
                pieces.append(piece)
                room -= len(piece)
                if room < 0:
                    break
        except DamagedData as error:
            problem = f"in the records that start here, {error.problem}"
            raise self._source.damaged(problem, at) from None
        if room < 0:
            limit = f"{LENGTH_LIMIT // MiB} MiB"
            raise self._source.damaged(f"these records unpack to over the limit of {limit}.", at)
        for quirk in stream.quirks:
            self._source.note(quirk, at)
        return b"".join(pieces)
