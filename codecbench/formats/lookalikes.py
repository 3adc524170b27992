"""Formats that share a suffix with one of Hadoop's codecs, and that the codec cannot read."""

import struct
from collections.abc import Iterator
from functools import partial

import cramjam
from zlib_ng import zlib_ng

from codecbench.codecs import Source
from codecbench.codecs.blocks import BadChunk, BlockCodec
from codecbench.codecs.deflate import INFLATE_ERRORS, RAW, Inflater
from codecbench.codecs.lz4 import Lz4
from codecbench.codecs.members import decode_members
from codecbench.codecs.parallel import Job, ahead, in_batches
from codecbench.codecs.snappy import Snappy
from codecbench.codecs.source import MAX_BLOCK, Bytes
from codecbench.codecs.zstd_frames import is_skippable
from codecbench.units import KiB, MiB

SNAPPY_FRAMED = b"\xff\x06\x00\x00sNaPpY"
XERIAL = b"\x82SNAPPY\x00"
LZ4_FRAME = b"\x04\x22\x4d\x18"
LZ4_LEGACY = b"\x02\x21\x4c\x18"
LZ4_BLOCK = b"LZ4Block"
LZ4_BLOCK_HEADER = struct.Struct("<8sBIII")  # magic, token, packed size, raw size, checksum
LZ4_BLOCK_STORED, LZ4_BLOCK_PACKED = 0x10, 0x20

_SNAPPY, _LZ4 = Snappy(), Lz4()


def snappy_framed(source: Source, threads: int = 1) -> Iterator[bytes]:
    """Snappy's own framing format, as snzip and python-snappy write it."""

    def unpack(chunk: memoryview, offset: int) -> bytes:
        try:
            return bytes(cramjam.snappy.decompress(SNAPPY_FRAMED + chunk))  # checks its CRC
        except cramjam.DecompressionError as error:
            raise source.corrupt("this framed snappy chunk", error, offset) from None

    def chunks() -> Iterator[Job[bytes]]:
        while head := source.peek(4):
            offset, size = source.offset, int.from_bytes(head[1:], "little")
            chunk = source.take(4 + size, "a framed snappy chunk")
            if not 0x80 <= head[0] <= 0xFE:  # padding, and chunks that a reader may skip
                yield partial(unpack, chunk, offset), max(size, 64 * KiB)

    return in_batches(chunks(), threads)


def snappy_xerial(source: Source, threads: int = 1) -> Iterator[bytes]:
    """snappy-java's stream, as Spark and Kafka write it."""

    def chunks() -> Iterator[Job[bytes]]:
        while not source.at_end():
            offset = source.offset
            if source.peek(len(XERIAL)) == XERIAL:
                source.take(len(XERIAL) + 8, "a xerial snappy header")
                continue
            length = source.number(4, "a xerial snappy chunk")
            source.check_length(length, offset)
            yield _snappy_job(source, source.take(length, "a xerial snappy chunk"), offset)

    return in_batches(chunks(), threads)


def snappy_raw(source: Source, threads: int = 1) -> Iterator[bytes]:
    """One bare snappy block, which can only be read whole."""
    offset, packed = source.offset, source.peek(MAX_BLOCK + 1)
    source.check_length(len(packed), offset)
    if packed:
        work, _ = _snappy_job(source, source.take(len(packed), ""), offset)
        yield work()


def lz4_frames(source: Source, threads: int = 1) -> Iterator[bytes]:
    """LZ4's own frame format, as the lz4 tool writes it."""

    def begins(head: bytes) -> bool:
        return head == LZ4_FRAME[:2] or is_skippable(head + b"\x4d\x18")

    pieces = decode_members(source, "an LZ4 frame", begins, _Lz4Frame, (RuntimeError,))
    return ahead(pieces, source, threads)


def lz4_legacy(source: Source, threads: int = 1) -> Iterator[bytes]:
    """What `lz4 -l` writes: blocks of 8 MiB, with no checksum and no end marker."""

    def blocks() -> Iterator[Job[bytes]]:
        while not source.at_end():
            offset, field = source.offset, source.take(4, "a legacy LZ4 block")
            if field != LZ4_LEGACY:
                length = int.from_bytes(field, "little")
                source.check_length(length, offset)
                packed = source.take(length, "a legacy LZ4 block")
                yield partial(_unpack, source, _LZ4, packed, 8 * MiB, offset), max(length, 8 * MiB)

    return in_batches(blocks(), threads)


def lz4_blocks(source: Source, threads: int = 1) -> Iterator[bytes]:
    """lz4-java's block stream, as Spark writes it. An empty block ends each stream."""

    def unpack(packed: memoryview, stored: bool, size: int, checksum: int, offset: int) -> bytes:
        raw = bytes(packed) if stored else _unpack(source, _LZ4, packed, size, offset)
        if len(raw) != size or lz4_block_checksum(raw) != checksum:
            raise source.corrupt("this LZ4Block", "its checksum is wrong", offset)
        return raw

    def blocks() -> Iterator[Job[bytes]]:
        size = 0
        while size or not source.at_end():
            offset = source.offset
            header = source.take(LZ4_BLOCK_HEADER.size, "an LZ4Block stream")
            magic, token, length, size, checksum = LZ4_BLOCK_HEADER.unpack(header)
            method = token & 0xF0
            known = magic == LZ4_BLOCK and method in (LZ4_BLOCK_STORED, LZ4_BLOCK_PACKED)
            if not known or (not size and (length or checksum)):
                raise source.corrupt("this LZ4Block", "its header is not valid", offset)
            source.check_length(max(length, size), offset)
            if size:
                packed, stored = source.take(length, "an LZ4Block"), method == LZ4_BLOCK_STORED
                yield partial(unpack, packed, stored, size, checksum, offset), max(length, size)

    return in_batches(blocks(), threads)


def lz4_block_checksum(raw: Bytes) -> int:
    from xxhash import xxh32_intdigest

    return xxh32_intdigest(raw, 0x9747B28C) & 0x0FFFFFFF


def deflate_raw(source: Source, threads: int = 1) -> Iterator[bytes]:
    """DEFLATE with no wrapper, and so no checksum."""

    def new() -> Inflater:
        return Inflater(zlib_ng.decompressobj(RAW))  # type: ignore[arg-type]

    pieces = decode_members(source, "a raw deflate stream", lambda _: True, new, INFLATE_ERRORS)
    return ahead(pieces, source, threads)


def _snappy_job(source: Source, packed: memoryview, offset: int) -> Job[bytes]:
    try:
        size = _SNAPPY.chunk_size(packed, 2**32)
    except BadChunk as error:
        raise source.corrupt("this Snappy chunk", error, offset) from None
    source.check_length(size, offset)
    return partial(_unpack, source, _SNAPPY, packed, size, offset), max(size, len(packed))


def _unpack(source: Source, codec: BlockCodec, packed: memoryview, most: int, offset: int) -> bytes:
    try:
        return codec.unpack_chunk(packed, most)
    except BadChunk as error:
        raise source.corrupt(f"this {codec.algorithm} chunk", error, offset) from None


class _Lz4Frame:
    """One frame, behind the interface of bz2.BZ2Decompressor."""

    def __init__(self) -> None:
        from lz4 import frame

        self._step = partial(frame.decompress_chunk, frame.create_decompression_context())
        self.eof, self.needs_input, self.unused_data = False, True, b""

    def decompress(self, data: Bytes, max_length: int) -> bytes:
        data = data or self.unused_data
        raw: bytes
        raw, used, self.eof = self._step(data, max_length)
        self.unused_data = bytes(data[used:])
        self.needs_input = not self.unused_data
        return raw
