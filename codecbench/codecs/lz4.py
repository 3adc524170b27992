"""LZ4 in Hadoop's blocks."""

import cramjam
import lz4.block

from codecbench.codecs.base import HADOOP_PACKAGE
from codecbench.codecs.blocks import BadChunk, BlockCodec
from codecbench.codecs.source import Bytes


class Lz4(BlockCodec):
    name = "lz4"
    algorithm = "LZ4"
    extension = ".lz4"
    hadoop_class = f"{HADOOP_PACKAGE}.Lz4Codec"
    levels = (9,)  # Hadoop's one switch, lz4hc
    job_change = "Nothing"
    chunk_limit = BlockCodec.hadoop_buffer - (BlockCodec.hadoop_buffer // 255 + 16)

    @property
    def library(self) -> str:
        return f"cramjam {cramjam.__version__}, python-lz4 {lz4.__version__}"

    def pack_chunk(self, raw: memoryview) -> Bytes:
        # cramjam gives Hadoop's very bytes, where python-lz4 differs on short chunks.
        packed = cramjam.lz4.compress_block(
            raw,
            mode="high_compression" if self.level else "default",
            compression=self.level,
            store_size=False,
        )
        return memoryview(packed)

    def unpack_chunk(self, packed: memoryview, most: int) -> bytes:
        try:
            raw: bytes = lz4.block.decompress(packed, min(most, 255 * len(packed)))
        except lz4.block.LZ4BlockError:
            raise BadChunk(f"it does not decode to {most:,} bytes or fewer") from None
        return raw

    def unpack_into(self, packed: memoryview, room: memoryview) -> int:
        if int.from_bytes(packed[:4], "little") <= len(room):
            return super().unpack_into(packed, room)  # cramjam might take that for a size prefix
        try:
            return cramjam.lz4.decompress_block_into(packed, room, len(room))
        except cramjam.DecompressionError as error:
            raise BadChunk(error) from None
