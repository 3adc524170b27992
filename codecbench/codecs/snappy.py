"""Snappy in Hadoop's blocks."""

import cramjam

from codecbench.codecs.base import HADOOP_PACKAGE
from codecbench.codecs.blocks import BadChunk, BlockCodec
from codecbench.codecs.source import Bytes


class Snappy(BlockCodec):
    name = "snappy"
    algorithm = "Snappy"
    extension = ".snappy"
    other_extensions = (".sz",)
    hadoop_class = f"{HADOOP_PACKAGE}.SnappyCodec"
    job_change = "Nothing"
    chunk_limit = BlockCodec.hadoop_buffer - (BlockCodec.hadoop_buffer // 6 + 32)

    @property
    def library(self) -> str:
        if self.implementation == "cluster":
            from importlib.metadata import version

            return f"python-snappy {version('python-snappy')} on cramjam {cramjam.__version__}"
        return f"cramjam {cramjam.__version__}"

    def pack_chunk(self, raw: memoryview) -> Bytes:
        if self.implementation == "cluster":
            import snappy

            packed: bytes = snappy.compress(raw)
            return packed
        return memoryview(cramjam.snappy.compress_raw(raw))  # the same code, without a copy

    def unpack_chunk(self, packed: memoryview, most: int) -> bytes:
        self.chunk_size(packed, most)
        try:
            return bytes(cramjam.snappy.decompress_raw(packed))
        except cramjam.DecompressionError as error:
            raise BadChunk(error) from None

    def unpack_into(self, packed: memoryview, room: memoryview) -> int:
        try:
            return cramjam.snappy.decompress_raw_into(packed, room)
        except cramjam.DecompressionError as error:
            raise BadChunk(error) from None

    def chunk_size(self, packed: memoryview, most: int) -> int:
        try:
            size: int = cramjam.snappy.decompress_raw_len(packed)
        except cramjam.DecompressionError as error:
            raise BadChunk(error) from None
        if size > most or not packed:
            raise BadChunk(f"it claims {size:,} bytes where {most:,} at most are due")
        return size
