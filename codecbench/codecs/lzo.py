"""LZO1X, and the codec that puts it in Hadoop's blocks."""

from functools import cache
from types import ModuleType

import lzallright

from codecbench.codecs.base import Implementation
from codecbench.codecs.blocks import BadChunk, BlockCodec
from codecbench.codecs.source import Bytes
from codecbench.errors import NotInstalled
from codecbench.units import KiB

LZO_PACKAGE = "com.hadoop.compression.lzo"
# lzallright takes no cap on its output, and LZO can grow 255 times.
_LARGEST_UNCAPPED = 320 * KiB


@cache
def _liblzo() -> ModuleType | None:
    try:
        import lzo
    except ImportError:
        return None
    module: ModuleType = lzo
    return module


class LzoDeflate(BlockCodec):
    name = "lzo_deflate"
    algorithm = "LZO1X"
    extension = ".lzo_deflate"
    hadoop_class = f"{LZO_PACKAGE}.LzoCodec"
    aliases = ("org.apache.hadoop.io.compress.LzoCodec", "io.airlift.compress.lzo.LzoCodec")
    requires = "hadoop-lzo"
    job_change = "Install hadoop-lzo, and list the class in io.compression.codecs"
    hadoop_buffer = 64 * KiB
    chunk_limit = hadoop_buffer - (hadoop_buffer // 16 + 67)

    def __init__(
        self, level: int | None = None, implementation: Implementation = "fastest"
    ) -> None:
        super().__init__(level, implementation)
        if implementation == "cluster" and not _liblzo():
            # lzallright writes far slower and denser than Hadoop's LZO, so it cannot stand in.
            raise NotInstalled("Measuring LZO as a cluster runs it", "lzo")

    @property
    def library(self) -> str:
        from importlib.metadata import version

        portable, liblzo = f"lzallright {version('lzallright')}", _liblzo()
        if not liblzo:
            return portable
        native = f"liblzo2 {liblzo.LZO_VERSION_STRING.decode()}"
        return native if self.implementation == "cluster" else f"{native} writes, {portable} reads"

    def pack_chunk(self, raw: memoryview) -> Bytes:
        if liblzo := _liblzo():
            packed: bytes = liblzo.compress(bytes(raw), 1, False)
            return packed
        return lzallright.LZOCompressor().compress(raw)

    def unpack_chunk(self, packed: memoryview, most: int) -> bytes:
        if self.implementation == "cluster" or len(packed) > _LARGEST_UNCAPPED:
            return _unpack_capped(packed, most)
        try:
            raw = lzallright.LZOCompressor.decompress(packed, min(most, 255 * len(packed)))
        except (lzallright.LZOError, lzallright.InputNotConsumed):
            raise BadChunk("it does not decode") from None
        if len(raw) > most:
            raise BadChunk(f"it holds {len(raw):,} bytes where {most:,} at most are due")
        return raw


def _unpack_capped(packed: memoryview, most: int) -> bytes:
    if not (liblzo := _liblzo()):
        raise NotInstalled(f"Reading an LZO block above {_LARGEST_UNCAPPED // KiB} KiB", "lzo")
    try:
        raw: bytes = liblzo.decompress(bytes(packed), False, min(most, 255 * len(packed)))
    except liblzo.error:
        raise BadChunk(f"it does not decode to {most:,} bytes or fewer") from None
    return raw
