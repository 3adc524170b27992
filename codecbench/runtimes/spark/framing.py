"""Spark's shuffle codecs. Each task writes one such stream for each partition."""

import struct
from collections.abc import Iterator, Mapping
from functools import partial

import cramjam
import lz4.block
import snappy
from xxhash import xxh32_intdigest

from codecbench.codecs import get_codec
from codecbench.errors import CodecbenchError
from codecbench.formats.parquet_codecs import Framing, streamed_zstd
from codecbench.runtimes.spark.settings import LZ4_BLOCK, SNAPPY_BLOCK, size_setting
from codecbench.units import KiB

NAMES = ("none", "lz4", "snappy", "zstd")
SPECS = ("none", "lz4", "snappy", "zstd:1", "zstd:3", "zstd:6")

_BLOCK = 32 * KiB
_LZ4_HEADER = struct.Struct("<8sBIII")  # magic, token, packed size, raw size, checksum
_LZ4_STORED, _LZ4_PACKED, _LZ4_SEED = 0x10, 0x20, 0x9747B28C
_SNAPPY_HEADER = b"\x82SNAPPY\0" + struct.pack(">II", 1, 1)


def shuffle_coder(spec: str, settings: Mapping[str, str] = {}) -> Framing:
    """The framing of `spec`, in the block size that the settings give."""
    codec = get_codec(spec)
    match codec.spec:
        case "none":
            return Framing("none", codec.library, bytes, bytes)
        case "lz4":
            pack = partial(_pack_lz4, size_setting(settings, LZ4_BLOCK, _BLOCK))
            return Framing("lz4", codec.library, pack, _unpack_lz4)
        case "snappy":
            pack = partial(_pack_snappy, size_setting(settings, SNAPPY_BLOCK, _BLOCK))
            return Framing("snappy", get_codec(spec, "cluster").library, pack, _unpack_snappy)
    if codec.name == "zstd":
        return streamed_zstd(codec.spec)
    raise CodecbenchError(
        f"Spark cannot shuffle with {codec.spec}. Choose from: none, lz4, snappy, zstd[:LEVEL]."
    )


def _blocks(data: bytes, size: int) -> Iterator[bytes]:
    return (data[start : start + size] for start in range(0, len(data), size))


def _pack_lz4(block_size: int, data: bytes) -> bytes:
    size_class = max(0, (block_size - 1).bit_length() - 10)
    parts: list[bytes | memoryview] = []
    for raw in _blocks(data, block_size):
        packed = memoryview(cramjam.lz4.compress_block(raw, store_size=False))
        method, body = (_LZ4_PACKED, packed) if len(packed) < len(raw) else (_LZ4_STORED, raw)
        header = _LZ4_HEADER.pack(
            b"LZ4Block", method | size_class, len(body), len(raw), _lz4_checksum(raw)
        )
        parts += header, body
    return b"".join([*parts, _LZ4_HEADER.pack(b"LZ4Block", _LZ4_STORED | size_class, 0, 0, 0)])


def _unpack_lz4(data: bytes) -> bytes:
    parts, at = [], 0
    while True:
        _, token, size, raw_size, checksum = _LZ4_HEADER.unpack_from(data, at)
        if not raw_size:
            return b"".join(parts)
        at += _LZ4_HEADER.size + size
        body = data[at - size : at]
        parts.append(lz4.block.decompress(body, raw_size) if token & _LZ4_PACKED else body)
        if _lz4_checksum(parts[-1]) != checksum:  # Spark pays for this check too.
            raise CodecbenchError("An LZ4 block does not match its checksum.")


def _lz4_checksum(raw: bytes) -> int:
    return xxh32_intdigest(raw, _LZ4_SEED) & 0xFFFFFFF


def _pack_snappy(block_size: int, data: bytes) -> bytes:
    parts = [_SNAPPY_HEADER]
    for packed in map(snappy.compress, _blocks(data, max(block_size, KiB))):
        parts += len(packed).to_bytes(4), packed
    return b"".join(parts)


def _unpack_snappy(data: bytes) -> bytes:
    parts, at = [], len(_SNAPPY_HEADER)
    while at < len(data):
        end = at + 4 + int.from_bytes(data[at : at + 4])
        parts.append(snappy.decompress(data[at + 4 : end]))
        at = end
    return b"".join(parts)
