"""Streams as other programs lay them out, built without the code under test."""

import bz2
import gzip
import struct
import zlib

import cramjam
import lz4.block
import lz4.frame
import lzallright
import xxhash
import zstandard

PACKERS = {
    "snappy": lambda raw: bytes(cramjam.snappy.compress_raw(raw)),
    "lz4": lambda raw: lz4.block.compress(raw, store_size=False),
    "lzo_deflate": lambda raw: lzallright.LZOCompressor().compress(raw),
}


def cut(data, size):
    return [data[start : start + size] for start in range(0, len(data), size)]


def hadoop_block(codec, data, chunk=200_000):
    """One block, of as many chunks as it takes."""
    payloads = map(PACKERS[codec], cut(data, chunk))
    return struct.pack(">I", len(data)) + b"".join(struct.pack(">I", len(p)) + p for p in payloads)


def read_hadoop_blocks(codec, stored):
    """As Hadoop reads blocks of one chunk: it stops at the first zero."""
    unpack = {
        "snappy": lambda packed, _: bytes(cramjam.snappy.decompress_raw(packed)),
        "lz4": lz4.block.decompress,
        "lzo_deflate": lzallright.LZOCompressor.decompress,
    }[codec]
    parts, at = [], 0
    while any(stored[at : at + 4]):
        size, length = struct.unpack_from(">II", stored, at)
        parts.append(unpack(stored[at + 8 : at + 8 + length], size))
        at += 8 + length
    return b"".join(parts)


def lzop(data, flags=0x1, block=262_144, name=b"a.txt"):
    header = struct.pack(">HHHBBIIIIB", 0x1040, 0x20A0, 0x940, 1, 5, flags, 0, 9, 0, len(name))
    header += name
    check = zlib.crc32 if flags & 0x1000 else zlib.adler32
    stored = b"\x89LZO\0\r\n\x1a\n" + header + struct.pack(">I", check(header))
    for raw in cut(data, block):
        payload = min(raw, PACKERS["lzo_deflate"](raw), key=len)
        sums = [(0x1, zlib.adler32(raw)), (0x100, zlib.crc32(raw))]
        if payload != raw:
            sums += [(0x2, zlib.adler32(payload)), (0x200, zlib.crc32(payload))]
        fields = [len(raw), len(payload), *(value for flag, value in sums if flags & flag)]
        stored += struct.pack(f">{len(fields)}I", *fields) + payload
    return stored + bytes(4)


def xerial(data):
    chunks = map(PACKERS["snappy"], cut(data, 32_768))
    header = b"\x82SNAPPY\0" + struct.pack(">II", 1, 1)
    return header + b"".join(struct.pack(">I", len(chunk)) + chunk for chunk in chunks)


def spark_lz4(data):
    stored = b""
    for raw in cut(data, 32_768):
        payload = min(raw, PACKERS["lz4"](raw), key=len)
        checksum = xxhash.xxh32_intdigest(raw, 0x9747B28C) & 0xFFFFFFF
        token = 0x15 if payload == raw else 0x25
        stored += struct.pack("<8sBIII", b"LZ4Block", token, len(payload), len(raw), checksum)
        stored += payload
    return stored + b"LZ4Block\x15" + bytes(12)


def legacy_lz4(data):
    payload = PACKERS["lz4"](data)
    return b"\x02\x21\x4c\x18" + struct.pack("<I", len(payload)) + payload


def streamed_zstd(data, **parameters):
    """One frame that does not state its size, as Hadoop and Spark write it."""
    settings = zstandard.ZstdCompressionParameters.from_level(1, **parameters)
    compressor = zstandard.ZstdCompressor(compression_params=settings).compressobj()
    return compressor.compress(data) + compressor.flush()


def skippable(payload):
    return b"\x50\x2a\x4d\x18" + struct.pack("<I", len(payload)) + payload


# By format: the suffix that such a file bears, and how to make one.
HADOOPS = {
    "zlib": (".deflate", zlib.compress),
    "gzip": (".gz", lambda data: gzip.compress(data, mtime=1)),
    "bzip2": (".bz2", lambda data: bz2.compress(data, 1)),
    "hadoop-snappy": (".snappy", lambda data: hadoop_block("snappy", data)),
    "hadoop-lz4": (".lz4", lambda data: hadoop_block("lz4", data)),
    "hadoop-lzo": (".lzo_deflate", lambda data: hadoop_block("lzo_deflate", data, 60_000)),
    "lzop": (".lzo", lzop),
    "zstd": (".zst", streamed_zstd),
}
LOOKALIKES = {
    "deflate-raw": (".deflate", lambda data: zlib.compress(data, wbits=-15)),
    "snappy-framed": (".snappy", lambda data: bytes(cramjam.snappy.compress(data))),
    "snappy-xerial": (".snappy", xerial),
    "snappy-raw": (".snappy", PACKERS["snappy"]),
    "lz4-frame": (".lz4", lambda data: lz4.frame.compress(data, content_checksum=True)),
    "lz4-legacy": (".lz4", legacy_lz4),
    "lz4-spark": (".lz4", spark_lz4),
}
