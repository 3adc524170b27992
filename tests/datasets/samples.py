"""Small files with many blocks, so that every kind of boundary is near."""

import bz2
import random
import zlib
from itertools import pairwise

from codecbench.codecs import get_codec
from codecbench.datasets.listing import list_files

LZOP_HEADER_SIZE = 38


def listed(path):
    (file,) = list_files(path)
    return file


def text(size, seed=0, end=b"\n"):
    """Numbered lines, all different, that compress about twofold."""
    rng, lines, total = random.Random(seed), [], 0
    while total < size:
        lines.append(b"%07d request=%x status=ok" % (len(lines), rng.getrandbits(40)) + end)
        total += len(lines[-1])
    return b"".join(lines)


def cut(data, places):
    edges = sorted({0, len(data), *(place for place in places if place < len(data))})
    return [data[start:end] for start, end in pairwise(edges)]


def in_blocks(codec, pieces):
    """One file in which each piece is a block, a frame or a bzip2 stream."""
    if codec == "bzip2":
        return b"".join(bz2.compress(piece, 1) for piece in pieces or [b""])
    streams = [get_codec(codec).compress(piece) for piece in pieces]
    if codec != "lzo":
        return b"".join(streams)
    empty = get_codec("lzo").compress(b"")
    blocks = (stream[LZOP_HEADER_SIZE:-4] for stream in streams)
    return b"".join([empty[:LZOP_HEADER_SIZE], *blocks, bytes(4)])


def store(folder, codec, data, block=5000, name="data"):
    path = folder / f"{name}{get_codec(codec).extension}"
    if codec in ("none", "gzip", "deflate"):
        path.write_bytes(get_codec(codec).compress(data))
    else:
        path.write_bytes(in_blocks(codec, cut(data, range(0, len(data), block))))
    return path


def local_checksums(data):
    """The content of the .crc file that Hadoop's local file system writes."""
    chunks = (data[at : at + 512] for at in range(0, len(data), 512))
    return b"crc\0" + (512).to_bytes(4) + b"".join(zlib.crc32(c).to_bytes(4) for c in chunks)
