"""The lzop container, which is what .lzo files hold.

member = header, block*, u32 0
block  = u32 raw length, u32 packed length, checksums, payload (stored if the lengths agree)
"""

import struct
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from zlib_ng.zlib_ng import adler32, crc32

from codecbench.codecs.base import Block, Encoder, Implementation, Seekable
from codecbench.codecs.blocks import END, LENGTHS, BadChunk
from codecbench.codecs.lzo import LZO_PACKAGE, LzoDeflate
from codecbench.codecs.parallel import in_batches
from codecbench.codecs.source import Bytes, Quirk, Source
from codecbench.units import MiB

MAGIC = b"\x89LZO\x00\r\n\x1a\n"
_RAW_ADLER, _PACKED_ADLER, _RAW_CRC, _PACKED_CRC = 0x1, 0x2, 0x100, 0x200
_EXTRA_FIELD, _MULTIPART, _FILTER, _HEADER_CRC, _RESERVED = 0x40, 0x400, 0x800, 0x1000, 0xFC000
# In the order in which they are stored: the flag, the function, and whether it covers raw data.
_CHECKSUMS = (
    (_RAW_ADLER, adler32, True),
    (_RAW_CRC, crc32, True),
    (_PACKED_ADLER, adler32, False),
    (_PACKED_CRC, crc32, False),
)


class _Header(NamedTuple):
    """What precedes a block's payload."""

    offset: int
    raw_size: int
    packed_size: int
    checksums: list[tuple[Callable[[Bytes], int], bool, int]]


class Lzop(Seekable):
    name = "lzo"
    algorithm = "LZO1X"
    extension = ".lzo"
    hadoop_class = f"{LZO_PACKAGE}.LzopCodec"
    aliases = ("io.airlift.compress.lzo.LzopCodec",)
    splitting = "index"
    requires = "hadoop-lzo"
    job_change = f"{LzoDeflate.job_change}; to split, index the files and use LzoTextInputFormat"
    chunk_limit = LzoDeflate.chunk_limit

    def __init__(
        self, level: int | None = None, implementation: Implementation = "fastest"
    ) -> None:
        super().__init__(level, implementation)
        self._lzo = LzoDeflate(level, implementation)

    @property
    def library(self) -> str:
        return self._lzo.library

    def encoder(self) -> Encoder[bytes]:
        # Hadoop writes no checksums, so neither does the implementation that is timed as Hadoop.
        return _LzopEncoder(self._lzo, _RAW_ADLER if self.implementation == "fastest" else 0)

    def decode(self, source: Source, threads: int = 1) -> Iterator[bytes]:
        if source.at_end():
            return
        blocks = (
            (partial(self._unpack, source, header, _payload(source, header)), header.raw_size)
            for header in _block_headers(source, _read_file_header(source))
        )
        yield from in_batches(blocks, threads)

    def read_from(self, source: Source, offset: int) -> Iterator[tuple[int, bytes]]:
        flags = _read_file_header(source)
        source.seek(max(offset, source.offset))
        for header in _block_headers(source, flags):
            yield header.offset, self._unpack(source, header, _payload(source, header))

    def blocks(self, source: Source) -> Iterator[Block]:
        if source.at_end():
            return
        for header in _block_headers(source, _read_file_header(source)):
            source.skip(header.packed_size, "an lzop block")
            yield Block(header.offset, source.offset, header.raw_size)

    def _unpack(self, source: Source, header: _Header, payload: memoryview) -> bytes:
        try:
            stored = header.packed_size == header.raw_size
            raw = bytes(payload) if stored else self._lzo.unpack_chunk(payload, header.raw_size)
            if len(raw) != header.raw_size:
                raise BadChunk(f"it holds {len(raw):,} bytes, not {header.raw_size:,}")
            for checksum, of_raw, expected in header.checksums:
                if checksum(raw if of_raw else payload) != expected:
                    raise BadChunk("its checksum is wrong")
        except BadChunk as error:
            raise source.corrupt("this lzop block", error, header.offset) from None
        return raw


def _payload(source: Source, header: _Header) -> memoryview:
    return source.take(header.packed_size, "an lzop block")


def _read_file_header(source: Source) -> int:
    """Check a member's header, and return its flags."""
    start, what = source.offset, "an lzop header"
    if not MAGIC.startswith(source.peek(len(MAGIC))):
        raise source.damaged(
            f"expected {what}. The data is corrupt, or something else was joined to it."
        )
    source.take(len(MAGIC), what)
    fixed = bytes(source.take(25, what))
    version, _, _, method, _, flags, _, _, _, name_length = struct.unpack(">HHHBBIIIIB", fixed)
    if version < 0x0940 or flags & (_MULTIPART | _FILTER | _RESERVED) or not 1 <= method <= 3:
        raise source.damaged(
            f"this lzop header (version {version:#x}, method {method}, flags {flags:#x}) is "
            "corrupt or uses a feature that Hadoop also refuses. Try the lzop tool.",
            start,
        )
    covered = fixed + source.take(name_length, what)
    if source.number(4, what) != (crc32 if flags & _HEADER_CRC else adler32)(covered):
        raise source.corrupt("this lzop header", "its checksum is wrong", start)
    if flags & _EXTRA_FIELD:
        source.skip(source.number(4, what) + 4, what)
    return int(flags)


def _block_headers(source: Source, flags: int) -> Iterator[_Header]:
    """Each block's header, through every joined member. The caller consumes the payload."""
    while True:
        start, what = source.offset, "an lzop block's header"
        raw_size = source.number(4, "an lzop file, which lacks its end marker")
        if not raw_size:
            if source.at_end():
                return
            source.note(Quirk.DATA_AFTER_END, source.offset)
            flags = _read_file_header(source)
            continue
        source.check_length(raw_size, start)
        packed_size = source.number(4, what)
        if not 0 < packed_size <= raw_size:
            raise source.corrupt("this lzop block", "its lengths disagree", start)
        stored = packed_size == raw_size
        if raw_size > LzoDeflate.hadoop_buffer and not stored:
            source.note(Quirk.LARGE_CHUNK, start)
        yield _Header(
            start,
            raw_size,
            packed_size,
            [
                (checksum, of_raw, source.number(4, what))
                for flag, checksum, of_raw in _CHECKSUMS
                if flags & flag and (of_raw or not stored)
            ],
        )


class _LzopEncoder(Encoder[bytes]):
    piece_size = MiB // LzoDeflate.chunk_limit * LzoDeflate.chunk_limit

    def __init__(self, lzo: LzoDeflate, flags: int) -> None:
        self._lzo, self._flags = lzo, flags

    def start(self) -> bytes:
        # hadoop-lzo's header, but with no time in it, so that output is repeatable.
        fields = (0x1010, 0x20A0, 0x0940, 1, 5, self._flags, 0o100644, 0, 0, 0)
        header = struct.pack(">HHHBBIIIIB", *fields)
        return MAGIC + header + adler32(header).to_bytes(4)

    def pack(self, piece: memoryview, before: memoryview) -> bytes:
        parts = list[Bytes]()
        for start in range(0, len(piece), self._lzo.chunk_limit):
            raw = piece[start : start + self._lzo.chunk_limit]
            payload = min(raw, self._lzo.pack_chunk(raw), key=len)
            checksum = adler32(raw).to_bytes(4) if self._flags else b""
            parts += LENGTHS.pack(len(raw), len(payload)), checksum, payload
        return b"".join(parts)

    def finish(self, size: int) -> bytes:
        return END
