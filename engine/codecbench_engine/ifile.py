"""Hadoop's intermediate format: segment = codec(record*, ff ff), CRC-32 of the bytes as stored."""

from collections.abc import Callable, Iterable, Iterator
from typing import BinaryIO, NamedTuple

from zlib_ng.zlib_ng import crc32

from codecbench_engine.compression import END_MARKER, compress_segment
from codecbench_engine.context import Context
from codecbench_engine.errors import Cancelled, JobError
from codecbench_engine.records import Bytes, Records, view

CHECKSUM_BYTES = 4
DAMAGE = "a spill file is damaged: {}. Check the disk that holds the output folder."


class Segment(NamedTuple):
    """One partition's records in a scratch file."""

    file: int
    offset: int
    stored_size: int
    raw_size: int
    """With the end marker, without the checksum."""
    records: int


class SegmentWriter:
    """Appends segments to one scratch file."""

    def __init__(self, context: Context, file: int, sink: BinaryIO) -> None:
        self._context, self._file, self._sink, self._offset = context, file, sink, 0

    def write(self, batches: Iterable[Records], *, combined: bool = False) -> Segment:
        context, start = self._context, self._offset
        raw_size, records, checksum = len(END_MARKER), 0, 0

        def counted() -> Iterator[Bytes]:
            nonlocal raw_size, records
            for batch in batches:
                raw_size, records = raw_size + len(batch.data), records + batch.number
                yield batch.data
            yield END_MARKER

        codec = context.settings.codec
        stored = compress_segment(context, codec, counted(), combined) if codec else counted()
        for piece in map(view, stored):
            context.crew.check()
            with context.clock("spill"):
                checksum = crc32(piece, checksum)
                self._offset += self._sink.write(piece)
            context.move("FILE_BYTES_WRITTEN", len(piece))
        self._offset += self._sink.write(checksum.to_bytes(CHECKSUM_BYTES))
        context.move("FILE_BYTES_WRITTEN", CHECKSUM_BYTES)
        return Segment(self._file, start, self._offset - start, raw_size, records)


def read_segment(
    context: Context, segment: Segment, size: int, *, remote: bool = False
) -> Iterator[bytes]:
    """A segment's raw bytes, with the end marker, in pieces of up to `size`.

    The last piece is held back until the checksum has passed.
    """
    stored, codec = _Stored(context, segment, remote), context.settings.codec
    read: Callable[[int], bytes]
    if codec is None:
        read = stored.read
    elif segment.raw_size <= size:  # Spares thousands of small segments a stream each.
        read = lambda _: _decoded(context, lambda: codec.decompress(stored.read()))  # noqa: E731
    else:
        stream = codec.reader(stored)
        read = lambda size: _decoded(context, lambda: stream.read(size))  # noqa: E731
    left = segment.raw_size
    while left > 0:
        piece = read(min(size, left))
        left -= len(piece)
        if not piece or left < 0:
            raise JobError(DAMAGE.format("a segment is not of the size that was written"))
        if not left:
            stored.read()
        yield piece


def _decoded(context: Context, decode: Callable[[], bytes]) -> bytes:
    try:
        with context.clock("decompress"):
            return decode()
    except (Cancelled, JobError, OSError):
        raise
    except Exception as error:  # whatever this codec raises
        raise JobError(DAMAGE.format(str(error).rstrip("."))) from error


class _Stored:
    """A segment's stored bytes as a file, which checks the checksum on reaching the end."""

    def __init__(self, context: Context, segment: Segment, remote: bool) -> None:
        self._context, self._file, self._remote = context, segment.file, remote
        self._at, self._end = segment.offset, segment.offset + segment.stored_size - CHECKSUM_BYTES
        self._checksum = 0

    def seekable(self) -> bool:
        return False

    def read(self, size: int = -1) -> bytes:
        context, left = self._context, self._end - self._at
        size = left if size < 0 else min(size, left)
        if not size:
            return b""
        wanted = size + (CHECKSUM_BYTES if size == left else 0)
        with context.clock("fetch"):
            data = context.scratch.read(self._file, self._at, wanted)
            if len(data) < wanted:
                raise JobError(DAMAGE.format("it is cut short"))
            data, stated = data[:size], data[size:]
            self._at, self._checksum = self._at + size, crc32(data, self._checksum)
        if stated and int.from_bytes(stated) != self._checksum:
            raise JobError(DAMAGE.format("its checksum is wrong"))
        context.move("FILE_BYTES_READ", wanted)
        if self._remote:
            context.network.carry(wanted)
        return data
