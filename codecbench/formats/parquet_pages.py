"""Parquet's pages: values that are already encoded, which are all that a codec ever sees."""

import re
import zlib
from collections.abc import Callable, Iterator
from typing import BinaryIO, NamedTuple

import cramjam

from codecbench.codecs import get_codec
from codecbench.errors import DamagedData
from codecbench.formats.parquet import Chunk
from codecbench.formats.thrift import Fields, read_struct
from codecbench.units import KiB, MiB, format_size

PAGE_LIMIT = 256 * MiB

# The Thrift header of a data page: its type, two sizes, perhaps a checksum, then the struct that
# the type calls for. Stray bytes match it about once in 10^14 places.
_NUMBER = rb"\x15[\x80-\xff]{0,4}[\x00-\x7f]"
_DATA_PAGE = re.compile(
    rb"\x15\x00(?:N){2}(?:\x2c|N\x1c)(?:N){4}|\x15\x06(?:N){2}(?:\x5c|N\x4c)(?:N){6}".replace(
        b"N", _NUMBER
    )
)
_LONGEST_MATCH = 64
_HEADER_LIMIT = 16 * MiB  # Old writers put whole values in a page's statistics.
_IN_HADOOP_BLOCKS = {"lz4_hadoop": "lz4", "lzo": "lzo_deflate"}
_UNPACKERS: dict[str, Callable[[bytes, bytearray], int]] = {
    "brotli": cramjam.brotli.decompress_into,
    "gzip": cramjam.gzip.decompress_into,
    "lz4": lambda data, raw: cramjam.lz4.decompress_block_into(data, raw, len(raw)),
    "snappy": cramjam.snappy.decompress_raw_into,
    "zstd": cramjam.zstd.decompress_into,
}
_RAW_SIZE, _STORED_SIZE, _CHECKSUM, _VERSION_2 = 2, 3, 4, 8  # fields of PageHeader
_LEVEL_SIZES, _IS_COMPRESSED = (5, 6), 7  # fields of DataPageHeaderV2


class Page(NamedTuple):
    data: bytes  # decompressed
    fixed_bytes: int  # the header, and levels that lie outside the codec
    stored_bytes: int


def read_pages(stream: BinaryIO, name: str, chunk: Chunk, part: int, parts: int) -> Iterator[Page]:
    """The pages that start in one of `parts` equal ranges of the chunk. Little else is read."""
    start, stop = (chunk.start + chunk.stored_bytes * n // parts for n in (part, part + 1))
    cursor = _Cursor(stream, name, start, chunk.start + chunk.stored_bytes)
    cursor.fetch(stop - start + _LONGEST_MATCH)
    if part:
        first = _DATA_PAGE.search(cursor.held)
        if not first:
            return
        cursor.take(first.start())
    while cursor.offset < stop:
        yield _page(cursor, chunk.codec)


class _Cursor:
    """Reads on through a chunk, fetching only what it runs short of."""

    def __init__(self, stream: BinaryIO, name: str, start: int, end: int) -> None:
        stream.seek(start)
        self.stream, self.name, self.offset, self.end = stream, name, start, end
        self.held = bytearray()

    def fetch(self, size: int) -> None:
        size = min(size, self.end - self.offset - len(self.held))
        data = self.stream.read(size)
        if len(data) < size:
            raise self.damaged("the file has shrunk")
        self.held += data

    def take(self, size: int) -> bytes:
        if len(self.held) < size <= self.end - self.offset:
            self.fetch(max(size - len(self.held), KiB))
        if not 0 <= size <= len(self.held):
            raise self.damaged("a page runs past the end of its column")
        data = bytes(self.held[:size])
        del self.held[:size]
        self.offset += size
        return data

    def header(self) -> Fields:
        while True:
            try:
                fields, size = read_struct(self.held)
            except IndexError:
                if len(self.held) >= min(_HEADER_LIMIT, self.end - self.offset):
                    raise ValueError from None
                self.fetch(max(len(self.held), KiB))
            else:
                self.take(size)
                return fields

    def damaged(self, problem: str) -> DamagedData:
        return DamagedData(f"unreadable Parquet ({problem})", self.offset, self.name)


def _page(cursor: _Cursor, codec: str) -> Page:
    start = cursor.offset
    try:
        header = cursor.header()
        version_2 = header.get(_VERSION_2, {})
        levels = sum(version_2.get(field, 0) for field in _LEVEL_SIZES)
        raw_size, stored_size = header[_RAW_SIZE] - levels, header[_STORED_SIZE] - levels
        expected = header[_CHECKSUM] & 0xFFFFFFFF if _CHECKSUM in header else None
    except (AttributeError, KeyError, TypeError, ValueError):
        raise cursor.damaged("a page header is corrupt") from None
    if not 0 <= raw_size <= PAGE_LIMIT:
        raise cursor.damaged(f"a page is not between 0 and {format_size(PAGE_LIMIT)}")
    checksum = zlib.crc32(cursor.take(levels))
    fixed_bytes = cursor.offset - start
    data = cursor.take(stored_size)
    if expected is not None and zlib.crc32(data, checksum) != expected:
        raise DamagedData("a Parquet page does not match its checksum", start, cursor.name)
    if data and codec != "none" and version_2.get(_IS_COMPRESSED, True):
        try:
            data = _decompress(codec, data, raw_size)
        except (cramjam.DecompressionError, DamagedData):
            raise DamagedData(f"a corrupt {codec} page", start, cursor.name) from None
    if len(data) != raw_size:
        raise cursor.damaged("a page is not the size that its header gives")
    return Page(data, fixed_bytes, cursor.offset - start)


def _decompress(codec: str, data: bytes, size: int) -> bytes:
    if codec in _IN_HADOOP_BLOCKS:
        return get_codec(_IN_HADOOP_BLOCKS[codec]).decompress(data)
    raw = bytearray(size)
    return bytes(raw[: _UNPACKERS[codec](data, raw)])
