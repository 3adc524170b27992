"""Spark's shuffle codecs. Each task writes one such stream for each partition."""

import struct
from collections.abc import Callable, Iterator, Mapping
from functools import partial

import cramjam
import snappy

from codecbench.codecs import Source, get_codec
from codecbench.codecs.spark_properties import LZ4_BLOCK_SIZE, SNAPPY_BLOCK_SIZE, size_setting
from codecbench.formats.lookalikes import (
    LZ4_BLOCK,
    LZ4_BLOCK_HEADER,
    LZ4_BLOCK_PACKED,
    LZ4_BLOCK_STORED,
    XERIAL,
    lz4_block_checksum,
    lz4_blocks,
    snappy_xerial,
)
from codecbench.formats.parquet_codecs import Framing, streamed_zstd
from codecbench.units import KiB

SPECS = ("none", "lz4", "snappy", "zstd:1", "zstd:3", "zstd:6")

_BLOCK = 32 * KiB
_SNAPPY_HEADER = XERIAL + struct.pack(">II", 1, 1)


def offers(spec: str) -> bool:
    """Whether Spark can shuffle with it, and we can measure that."""
    return spec in SPECS or spec.startswith("zstd")


def shuffle_coder(spec: str, settings: Mapping[str, str] = {}) -> Framing:
    """The framing of `spec`, in the block size that the settings give."""
    codec = get_codec(spec)
    match codec.spec:
        case "none":
            return Framing("none", codec.library, bytes, bytes)
        case "lz4":
            pack = partial(_pack_lz4, size_setting(settings, LZ4_BLOCK_SIZE, _BLOCK))
            return Framing("lz4", codec.library, pack, partial(_unpack, lz4_blocks))
        case "snappy":
            pack = partial(_pack_snappy, size_setting(settings, SNAPPY_BLOCK_SIZE, _BLOCK))
            return Framing(
                "snappy", get_codec(spec, "cluster").library, pack, partial(_unpack, snappy_xerial)
            )
    return streamed_zstd(codec.spec)


def _blocks(data: bytes, size: int) -> Iterator[bytes]:
    return (data[start : start + size] for start in range(0, len(data), size))


def _pack_lz4(block_size: int, data: bytes) -> bytes:
    size_class = max(0, (block_size - 1).bit_length() - 10)
    parts: list[bytes | memoryview] = []
    for raw in _blocks(data, block_size):
        packed = memoryview(cramjam.lz4.compress_block(raw, store_size=False))
        method, body = (
            (LZ4_BLOCK_PACKED, packed) if len(packed) < len(raw) else (LZ4_BLOCK_STORED, raw)
        )
        header = LZ4_BLOCK_HEADER.pack(
            LZ4_BLOCK, method | size_class, len(body), len(raw), lz4_block_checksum(raw)
        )
        parts += header, body
    return b"".join(
        [*parts, LZ4_BLOCK_HEADER.pack(LZ4_BLOCK, LZ4_BLOCK_STORED | size_class, 0, 0, 0)]
    )


def _pack_snappy(block_size: int, data: bytes) -> bytes:
    parts = [_SNAPPY_HEADER]
    for packed in map(snappy.compress, _blocks(data, max(block_size, KiB))):
        parts += len(packed).to_bytes(4), packed
    return b"".join(parts)


def _unpack(decode: Callable[[Source], Iterator[bytes]], data: bytes) -> bytes:
    return b"".join(decode(Source(data)))
