"""bzip2, written as one stream whatever the number of threads."""

import bz2
from collections.abc import Iterator
from typing import Any, NamedTuple

from codecbench.codecs.base import HADOOP_PACKAGE, Codec, Encoder
from codecbench.codecs.members import SerialEncoder, decode_members
from codecbench.codecs.source import Bytes, Source
from codecbench.units import KiB

END_MARKER = 0x177245385090
_WORTH_AN_IMPORT = 8 * KiB


class Bzip2(Codec):
    name = "bzip2"
    algorithm = "Burrows-Wheeler"
    extension = ".bz2"
    hadoop_class = f"{HADOOP_PACKAGE}.BZip2Codec"
    aliases = ("bz2",)
    levels = range(1, 10)
    default_level = 9
    splitting = "itself"
    job_change = "Nothing"
    level: int

    @property
    def spec(self) -> str:
        return self.name if self.level == self.default_level else super().spec

    @property
    def library(self) -> str:
        if self.implementation == "cluster":
            return "libbz2"
        import indexed_bzip2

        return f"libbz2 writes, indexed_bzip2 {indexed_bzip2.__version__} reads"

    def encoder(self) -> Encoder[Any]:
        if self.implementation == "cluster":
            return SerialEncoder(bz2.BZ2Compressor(self.level))
        return _OneStream(self.level)

    def compress(self, data: Bytes) -> bytes:
        return bz2.compress(data, self.level)

    def decode(self, source: Source, threads: int = 1) -> Iterator[bytes]:
        large = len(head := source.peek(_WORTH_AN_IMPORT)) == _WORTH_AN_IMPORT
        if self.implementation == "fastest" and large and bytes(head[:3]) == b"BZh":
            from codecbench.codecs.bzip2_fast import decode_streams

            yield from decode_streams(source, threads)
        yield from decode_members(
            source, "a bzip2 stream", b"BZ".__eq__, bz2.BZ2Decompressor, (OSError,)
        )


class _Blocks(NamedTuple):
    bits: int
    width: int
    blocks: int
    crc: int


class _OneStream(Encoder[_Blocks]):
    """Compresses pieces apart and splices their blocks, since some readers stop after a stream."""

    def __init__(self, level: int) -> None:
        # A little under a block, which leaves room for the run-length step to grow the piece.
        self._level, self.piece_size = level, level * 98_000
        self._crc = self._spare = self._spare_width = 0

    def start(self) -> bytes:
        return b"BZh%d" % self._level

    def pack(self, piece: memoryview, before: memoryview) -> _Blocks:
        stream = bz2.compress(piece, self._level)
        bits, tail = int.from_bytes(stream[4:]), int.from_bytes(stream[-11:])
        padding = next(n for n in range(8) if (tail >> n + 32) % 2**48 == END_MARKER)
        crc = (tail >> padding) % 2**32
        # That step grows a piece by a quarter at most, so there are one or two blocks. With one,
        # the stream's CRC is the block's.
        blocks = 1 if crc == int.from_bytes(stream[10:14]) else 2
        return _Blocks(bits >> padding + 80, 8 * len(stream) - 32 - padding - 80, blocks, crc)

    def join(self, packed: _Blocks) -> bytes:
        rotated = (self._crc << packed.blocks | self._crc >> 32 - packed.blocks) % 2**32
        self._crc = rotated ^ packed.crc
        return self._append(packed.bits, packed.width)

    def finish(self, size: int) -> bytes:
        padding = -self._spare_width % 8
        return self._append((END_MARKER << 32 | self._crc) << padding, 80 + padding)

    def _append(self, bits: int, width: int) -> bytes:
        bits |= self._spare << width
        size, self._spare_width = divmod(self._spare_width + width, 8)
        self._spare = bits & (1 << self._spare_width) - 1
        return (bits >> self._spare_width).to_bytes(size)
