"""The codecs that Spark can write Parquet with, as each is applied to a page."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import lz4.block
import snappy
import zstandard

from codecbench.codecs import get_codec
from codecbench.errors import CodecbenchError

SPECS = ("none", "snappy", "lz4", "gzip:1", "gzip:6", "zstd:1", "zstd:3", "zstd:9")


class Framing(NamedTuple):
    """A codec as some container applies it, which is not always as Hadoop does."""

    spec: str
    library: str
    compress: Callable[[bytes], bytes]
    decompress: Callable[[bytes], bytes]


def offers(spec: str) -> bool:
    """Whether Spark can write Parquet with it, needing nothing more."""
    return spec in SPECS or spec.partition(":")[0] in ("gzip", "zstd")


def page_coder(spec: str) -> Framing:
    """What compresses each page of a file that is written with `spec`. `lz4` is LZ4_RAW."""
    codec = get_codec(spec)
    if not offers(codec.spec):
        raise CodecbenchError(
            f"Spark cannot write Parquet with {codec.spec}. "
            "Choose from: none, snappy, lz4, gzip[:LEVEL], zstd[:LEVEL]."
        )
    codec = get_codec(spec, "cluster")
    match codec.name:
        case "snappy":
            return Framing(codec.spec, codec.library, snappy.compress, snappy.decompress)
        case "lz4":
            library = f"liblz4 {lz4.library_version_string()}"
            return Framing(codec.spec, library, lz4.block.compress, lz4.block.decompress)
        case "zstd":
            return streamed_zstd(codec.spec)
    return Framing(codec.spec, codec.library, codec.compress, codec.decompress)


def streamed_zstd(spec: str) -> Framing:
    """zstd as Java's streams drive it: a new context for each frame, whose size is not known."""
    codec = get_codec(spec, "cluster")
    return Framing(codec.spec, codec.library, partial(_pack_zstd, codec.level or 0), _unpack_zstd)


def _pack_zstd(level: int, data: bytes) -> bytes:
    stream = zstandard.ZstdCompressor(level).compressobj()
    return stream.compress(data) + stream.flush(zstandard.COMPRESSOBJ_FLUSH_BLOCK) + stream.flush()


def _unpack_zstd(data: bytes) -> bytes:
    return zstandard.ZstdDecompressor().decompressobj().decompress(data)
