"""DEFLATE in its two wrappers: zlib's, which Hadoop calls deflate, and gzip's."""

import struct
import zlib
from collections.abc import Iterator
from functools import partial
from types import ModuleType
from typing import ClassVar, cast

import isal
from isal import isal_zlib
from zlib_ng import zlib_ng

from codecbench.codecs.base import HADOOP_PACKAGE, Codec, Encoder
from codecbench.codecs.members import Decompressor, decode_members
from codecbench.codecs.parallel import ahead
from codecbench.codecs.source import Bytes, Source
from codecbench.units import KiB, MiB

RAW, ZLIB, GZIP = -15, 15, 31  # zlib's names for the wrappers
# The stubs of the last two declare them as instances.
INFLATE_ERRORS = cast(tuple[type[Exception], ...], (zlib.error, zlib_ng.error, isal_zlib.error))
_WINDOW = 32 * KiB
_HEADER_CRC, _EXTRA, _NAME, _COMMENT, _RESERVED = 0x02, 0x04, 0x08, 0x10, 0xE0


class Inflater:
    """A zlib-style decompression object that keeps the input it has not used yet."""

    def __init__(self, inflater: "zlib._Decompress") -> None:
        self._inflater, self.needs_input = inflater, True
        self.eof, self.unused_data = False, b""

    def decompress(self, data: Bytes, max_length: int) -> bytes:
        inflater = self._inflater
        raw = inflater.decompress(data or inflater.unconsumed_tail, max_length)
        self.needs_input = not inflater.unconsumed_tail
        self.eof, self.unused_data = inflater.eof, inflater.unused_data
        return raw


class _Deflating(Codec):
    levels = range(1, 10)
    default_level = 6
    job_change = "Nothing"
    level: int
    wrapper: ClassVar[int]
    member: ClassVar[str]

    @property
    def library(self) -> str:
        if self.implementation == "cluster":
            return f"zlib {zlib.ZLIB_RUNTIME_VERSION}"
        if self.deflater[0] is isal_zlib:
            return f"ISA-L {isal.ISAL_VERSION}"
        return f"zlib-ng {zlib_ng.ZLIBNG_VERSION} writes, ISA-L {isal.ISAL_VERSION} reads"

    @property
    def deflater(self) -> tuple[ModuleType, int]:
        """The library that writes, and its own level that is about as dense as zlib's."""
        if self.implementation == "cluster":
            return zlib, self.level
        # zlib-ng's level 1 comes out 30% larger than zlib's, which is the size that advice quotes.
        return (isal_zlib, 2) if self.level == 1 else (zlib_ng, self.level)

    @staticmethod
    def begins(head: bytes) -> bool:
        """Whether a member can start with these two bytes."""
        raise NotImplementedError

    def header(self) -> bytes:
        raise NotImplementedError

    def checksum(self, data: Bytes, value: int | None) -> int:
        raise NotImplementedError

    def trailer(self, checksum: int, size: int) -> bytes:
        raise NotImplementedError

    def encoder(self) -> Encoder[tuple[bytes, memoryview]]:
        return _OneMember(self)

    def compress(self, data: Bytes) -> bytes:
        library, level = self.deflater
        packed: bytes = library.compress(data, level, self.wrapper)
        header = self.header()
        return packed if packed.startswith(header) else header + packed[len(header) :]

    def decode(self, source: Source, threads: int = 1) -> Iterator[bytes]:
        pieces = decode_members(
            source,
            self.member,
            self.begins,
            partial(self._inflater, source),
            INFLATE_ERRORS,
            padding=self.wrapper == GZIP,
        )
        return ahead(pieces, source, threads)

    def _inflater(self, source: Source) -> Decompressor:
        library = zlib if self.implementation == "cluster" else isal_zlib
        inflater = Inflater(library.decompressobj(self.wrapper))
        if self.wrapper == GZIP:
            # ISA-L loses its place if a header's optional fields arrive in two pieces.
            _skip_gzip_header(source)
            inflater.decompress(self.header(), 1)
        return inflater


class Deflate(_Deflating):
    name = "deflate"
    algorithm = "DEFLATE"
    extension = ".deflate"
    hadoop_class = f"{HADOOP_PACKAGE}.DefaultCodec"
    aliases = (f"{HADOOP_PACKAGE}.DeflateCodec", "zlib")
    wrapper = ZLIB
    member = "a zlib stream"

    @staticmethod
    def begins(head: bytes) -> bool:
        return head[0] & 0x8F == 8 and int.from_bytes(head[:2]) % 31 == 0

    def header(self) -> bytes:
        effort = 0x01 if self.level < 2 else 0x5E if self.level < 6 else 0x9C
        return bytes((0x78, 0xDA if self.level > 6 else effort))

    def checksum(self, data: Bytes, value: int | None) -> int:
        return zlib_ng.adler32(data, 1 if value is None else value)

    def trailer(self, checksum: int, size: int) -> bytes:
        return checksum.to_bytes(4)


class Gzip(_Deflating):
    name = "gzip"
    algorithm = "DEFLATE"
    extension = ".gz"
    other_extensions = (".gzip",)
    hadoop_class = f"{HADOOP_PACKAGE}.GzipCodec"
    aliases = ("gz",)
    wrapper = GZIP
    member = "a gzip member"

    @staticmethod
    def begins(head: bytes) -> bool:
        return head.startswith(b"\x1f\x8b")

    def header(self) -> bytes:
        return b"\x1f\x8b\x08" + bytes(7)  # Hadoop's: no name, no time

    def checksum(self, data: Bytes, value: int | None) -> int:
        return zlib_ng.crc32(data, value or 0)

    def trailer(self, checksum: int, size: int) -> bytes:
        return struct.pack("<II", checksum, size % 2**32)


def _skip_gzip_header(source: Source) -> None:
    start, what = source.offset, "a gzip header"
    fixed = source.take(10, what)
    flags, checksum = fixed[3], zlib.crc32(fixed)
    if fixed[2] != 8 or flags & _RESERVED:
        raise source.corrupt("this gzip header", "its method or flags are unknown", start)
    if flags & _EXTRA:
        size = 2 + int.from_bytes(source.peek(2), "little")
        checksum = zlib.crc32(source.take(size, what), checksum)
    for field in (_NAME, _COMMENT):
        while flags & field:
            text, ended, _ = bytes(source.peek(256)).partition(b"\0")
            checksum = zlib.crc32(source.take(len(text + ended) or 1, what), checksum)
            if ended:
                break
    if flags & _HEADER_CRC and source.number(2, what, little=True) != checksum & 0xFFFF:
        raise source.corrupt("this gzip header", "its checksum is wrong", start)


class _OneMember(Encoder[tuple[bytes, memoryview]]):
    """Pieces that each end on a byte and may refer to the one before, so they form one member."""

    piece_size = MiB

    def __init__(self, codec: _Deflating) -> None:
        self._codec, self._checksum = codec, codec.checksum(b"", None)
        self.parallel = codec.implementation == "fastest"
        self._serial = None if self.parallel else zlib.compressobj(codec.level, wbits=RAW)

    def start(self) -> bytes:
        return self._codec.header()

    def pack(self, piece: memoryview, before: memoryview) -> tuple[bytes, memoryview]:
        if self._serial:
            return self._serial.compress(piece), piece
        history = {"zdict": before[-_WINDOW:]} if before else {}
        library, level = self._codec.deflater
        deflater = library.compressobj(level, wbits=RAW, **history)
        return deflater.compress(piece) + deflater.flush(library.Z_SYNC_FLUSH), piece

    def join(self, packed: tuple[bytes, memoryview]) -> bytes:
        self._checksum = self._codec.checksum(packed[1], self._checksum)
        return packed[0]

    def finish(self, size: int) -> bytes:
        last_block = self._serial.flush() if self._serial else b"\x03\x00"
        return last_block + self._codec.trailer(self._checksum, size)
