"""Writing a SequenceFile that Hadoop reads, the same bytes for any number of threads."""

import io
import struct
from bisect import bisect_left
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from hashlib import blake2b
from typing import IO, Any, Self, cast, get_args

from codecbench.codecs import Codec, get_codec
from codecbench.codecs.parallel import Pipeline
from codecbench.codecs.source import Bytes
from codecbench.codecs.streams import write_all
from codecbench.errors import CodecbenchError
from codecbench.formats.sequencefile.batch import Batch, Column, new_bytes, new_offsets
from codecbench.formats.sequencefile.header import LENGTH_LIMIT, RECORD_LIMIT, Compression, Header
from codecbench.formats.sequencefile.loops import layout
from codecbench.formats.sequencefile.values import pack_values
from codecbench.formats.sequencefile.writables import encode_vint, full_name, writable
from codecbench.units import MiB

BLOCK_SIZE = 1_000_000  # io.seqfile.compress.blocksize
SYNC_INTERVAL = 102_400


class Writer:
    """Writes records to `sink`, which stays open. Use it as a context manager.

    A class is a full Java name, or a short one such as `Text`. `compression` is NONE, RECORD or
    BLOCK; left out, it is BLOCK if there is a codec.
    """

    def __init__(
        self,
        sink: IO[bytes] | io.IOBase,
        key_class: str = "Text",
        value_class: str = "Text",
        codec: Codec | str | None = None,
        compression: str | None = None,
        *,
        block_size: int = BLOCK_SIZE,
        metadata: Mapping[str, str] | None = None,
        threads: int = 1,
    ) -> None:
        self._codec = get_codec(codec or "none")
        self._header = Header(
            full_name(key_class),
            full_name(value_class),
            choose_compression(self._codec, compression),
            self._codec.hadoop_class or None,
            dict(metadata or {}),
            marker=b"",
        )
        self._key, self._value = writable(full_name(key_class)), writable(full_name(value_class))
        self._sink, self._threads = sink, threads
        self._block_size = min(max(block_size, 1), LENGTH_LIMIT // 4)
        self._pipeline = Pipeline[Batch | bytes](threads)
        self._appended: list[tuple[bytes, bytes]] = []
        self._block: list[Batch] = []
        self._appended_bytes = self._block_bytes = self._block_records = self._since_sync = 0
        self._closed = False

    def append(self, key: Any, value: Any) -> None:
        """Write one record from Python values. An unknown class takes its serialised bytes."""
        try:
            record = self._key.encode(key), self._value.encode(value)
        except (struct.error, TypeError, OverflowError) as error:
            classes = f"{self._header.key_class} and {self._header.value_class}"
            raise CodecbenchError(f"This record does not fit {classes}: {error}.") from None
        self._appended.append(record)
        self._appended_bytes += len(record[0]) + len(record[1]) + 64
        if self._appended_bytes >= MiB or self._closed:
            self._write_appended()

    def write(self, batch: Batch) -> None:
        """Write serialised records. Their buffers must not change until the writer is closed."""
        if self._closed:
            raise ValueError("write to a closed SequenceFile")
        self._write_appended()
        _check(batch)
        if not len(batch.keys):
            return
        self._begin(*(column.slice(0, 1).content for column in batch[:2]))
        if self._header.compression == "BLOCK":
            self._fill_blocks(batch)
        elif self._header.compression == "RECORD":
            self._submit(partial(self._pack_values, batch), batch.size)
        else:
            self._store([batch])

    def close(self) -> None:
        if not self._closed:
            self._write_appended()
            self._begin()
            self._close_block()
            self._store(self._pipeline.drain())
            self._pipeline.close()
            self._closed = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        try:
            if not kind:
                self.close()
        finally:
            self._pipeline.close()

    def _write_appended(self) -> None:
        records, self._appended, self._appended_bytes = self._appended, [], 0
        if records:
            keys, values = map(Column.of, zip(*records, strict=True))
            self.write(Batch(keys, values))

    def _begin(self, *first_record: memoryview) -> None:
        """Write the header, once. The marker comes from the content, so output is repeatable, yet
        a file that holds other SequenceFiles as values does not share a marker with them.
        """
        if not self._header.marker:
            digest = blake2b(b"".join([self._header.encode(), *first_record]), digest_size=16)
            self._header = self._header._replace(marker=digest.digest())
            self._since_sync = len(self._header.encode())
            write_all(self._sink, self._header.encode())

    def _fill_blocks(self, batch: Batch) -> None:
        keys, values = batch.keys.offsets, batch.values.offsets
        first, count = 0, len(batch.keys)
        while first < count:
            goal = keys[first] + values[first] + self._block_size - self._block_bytes
            last = bisect_left(range(count), goal, first + 1, key=lambda n: keys[n] + values[n])
            last = min(last, first + RECORD_LIMIT - self._block_records)
            self._block.append(batch.slice(first, last))
            self._block_records += last - first
            self._block_bytes += self._block[-1].size
            if self._block_bytes >= self._block_size or self._block_records == RECORD_LIMIT:
                self._close_block()
            first = last

    def _close_block(self) -> None:
        if self._block:
            self._submit(partial(self._pack_block, self._block), self._block_bytes)
        self._block, self._block_bytes, self._block_records = [], 0, 0

    def _pack_block(self, batches: list[Batch]) -> bytes:
        parts = [self._header.sync, encode_vint(sum(len(batch.keys) for batch in batches))]
        for columns in ([batch.keys for batch in batches], [batch.values for batch in batches]):
            for pieces in (map(_lengths, columns), (column.content for column in columns)):
                packed = self._codec.compress(b"".join(pieces))
                parts += encode_vint(len(packed)), packed
        return b"".join(parts)

    def _pack_values(self, batch: Batch) -> Batch:
        return batch._replace(values=pack_values(self._codec, batch.values))

    def _submit(self, work: Callable[[], Batch | bytes], size: int) -> None:
        self._store(self._pipeline.submit(work, 3 * size) if self._threads > 1 else [work()])

    def _store(self, packed: Iterable[Batch | bytes]) -> None:
        for item in packed:
            write_all(self._sink, item if isinstance(item, bytes) else self._join(item))

    def _join(self, batch: Batch) -> Bytes:
        count, sync, notes = len(batch.keys), memoryview(self._header.sync), new_offsets(0)
        size, columns = batch.size + 8 * count, (*batch.keys.buffers, *batch.values.buffers)
        out = new_bytes(size + len(sync) * (size // SYNC_INTERVAL + 1))
        size = layout.join_records(
            count, *columns, sync, SYNC_INTERVAL, self._since_sync, out, notes
        )
        self._since_sync = notes[0]
        return out[:size]


def choose_compression(codec: Codec, compression: str | None) -> Compression:
    """The type to write, or an error for a pair that Hadoop could not read."""
    chosen = (compression or ("NONE" if codec.name == "none" else "BLOCK")).upper()
    if chosen not in get_args(Compression):
        raise CodecbenchError(f"The compression is NONE, RECORD or BLOCK, not {compression!r}.")
    if codec.name == "lzo":
        raise CodecbenchError("Hadoop cannot read lzo inside a SequenceFile. Use lzo_deflate.")
    if chosen == "NONE" and codec.name != "none":
        raise CodecbenchError(f"To use {codec.spec} in a SequenceFile, choose RECORD or BLOCK.")
    return cast(Compression, "NONE" if codec.name == "none" else chosen)


def _lengths(column: Column) -> memoryview:
    out = new_bytes(5 * len(column))
    return out[: layout.offsets_to_lengths(len(column), column.offsets, out)]


def _check(batch: Batch) -> None:
    """The compiled loops trust offsets, and we write nothing that we would refuse to read."""
    if len(batch.keys) != len(batch.values):
        raise ValueError("a batch needs as many keys as values")
    longest = 0
    for column in batch[:2]:
        length = layout.longest_field(len(column), column.offsets)
        if length < 0 or column.offsets[0] < 0 or column.offsets[-1] > len(column.data):
            raise ValueError("a column's offsets must ascend within its data")
        longest += length
    if longest > LENGTH_LIMIT // 2:
        raise CodecbenchError(
            f"A record of {longest:,} bytes is above the limit of {LENGTH_LIMIT // 2 // MiB} MiB "
            "for writing. Split it into several records."
        )
