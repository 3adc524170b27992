"""Hadoop's intermediate format: segment = codec(record*, ff ff), CRC-32 of the bytes as stored."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, pairwise
from typing import Any, BinaryIO, NamedTuple

from zlib_ng.zlib_ng import crc32

from codecbench_engine.context import Context
from codecbench_engine.errors import Cancelled, JobError
from codecbench_engine.job import Codec
from codecbench_engine.kernels.framing import cut_blocks
from codecbench_engine.records import Records, Types, Writable, address, allocate_numbers, padded

END_MARKER = b"\xff\xff"
CHECKSUM_BYTES = 4
DAMAGE = "a spill file is damaged: {}. Check the disk that holds the output folder."

# To a block codec the marker is two writes of one byte, and so is an empty record.
_MARKER = Records(padded(END_MARKER), 0, Types(Writable.NULL, Writable.NULL))
_EMPTY_RECORD = _MARKER._replace(data=padded(bytes(2)))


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
        raw_size = records = checksum = 0

        def counted() -> Iterator[Records]:
            nonlocal raw_size, records
            for batch in chain(batches, [_MARKER]):
                raw_size, records = raw_size + len(batch.data), records + batch.number
                yield batch

        codec = context.settings.codec
        stored = (
            _compress(context, codec, counted(), combined)
            if codec
            else (batch.data.data for batch in counted())
        )
        for piece in stored:
            context.crew.check()
            with context.clock("spill"):
                checksum = crc32(piece, checksum)
                self._offset += self._sink.write(piece)
            context.disk.carry(len(piece))
        self._offset += self._sink.write(checksum.to_bytes(CHECKSUM_BYTES))
        context.disk.carry(CHECKSUM_BYTES)
        return Segment(self._file, start, self._offset - start, raw_size, records)


def _compress(
    context: Context, codec: Codec, batches: Iterator[Records], combined: bool
) -> Iterator[bytes | memoryview]:
    size = 0

    def pack(pair: tuple[list[memoryview], list[memoryview]]) -> tuple[int, list[Any]]:
        before, pieces = pair
        with context.clock("compress"):
            packed = list(map(encoder.pack, pieces, before[-1:] + pieces))
        return sum(map(len, pieces)), packed

    with context.clock("compress"):
        encoder = codec.encoder()
    yield encoder.start()
    groups = _cut(batches, codec.chunk_limit, encoder.piece_size, combined)
    pairs = pairwise(chain([[memoryview(b"")]], groups))
    for raw_size, packed in (context.crew.map if encoder.parallel else map)(pack, pairs):
        size += raw_size
        yield b"".join(map(encoder.join, packed))
    with context.clock("compress"):
        end = encoder.finish(size)
    yield end


def _cut(
    batches: Iterator[Records], block_limit: int | None, piece_size: int, combined: bool
) -> Iterator[list[memoryview]]:
    """Groups of pieces: the very blocks that Hadoop would cut, or else all of one size."""
    held: list[memoryview] = []
    held_size = 0
    for batch in batches:
        data, cuts = batch.data.data, list[int]()
        if block_limit is None:
            cuts = list(range(piece_size - held_size, len(data), piece_size))
        elif held_size + len(data) > block_limit:
            start, end = (_EMPTY_RECORD if batch is _MARKER else batch).bounds
            places = allocate_numbers(2 * len(data) // block_limit)
            count = cut_blocks(
                start, end, start - held_size, block_limit, combined, address(places)
            )
            cuts = (places[:count] - start).tolist()
        if cuts:
            first = memoryview(b"".join([*held, data[: cuts[0]]]))
            yield [first, *(data[low:high] for low, high in pairwise(cuts))]
            held, held_size, data = [], 0, data[cuts[-1] :]
        held.append(data)
        held_size += len(data)
    yield [memoryview(b"".join(held))]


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
        context.disk.carry(wanted)
        if self._remote:
            context.network.carry(wanted)
        return data
