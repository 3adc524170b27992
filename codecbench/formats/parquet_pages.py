"""Parquet's pages: values that are already encoded, which are all that a codec ever sees."""

import re
from collections.abc import Iterator
from typing import Any, BinaryIO, NamedTuple

from codecbench.errors import DamagedData
from codecbench.formats.parquet import Chunk, reading
from codecbench.units import KiB, MiB, format_size

PAGE_LIMIT = 512 * MiB

# The Thrift header of a data page: its type, two sizes, perhaps a checksum, then the struct that
# the type calls for. Stray bytes match it about once in 10^14 places.
_NUMBER = rb"\x15[\x80-\xff]{0,4}[\x00-\x7f]"
_DATA_PAGE = re.compile(
    rb"\x15\x00(?:N){2}(?:\x2c|N\x1c)(?:N){4}|\x15\x06(?:N){2}(?:\x5c|N\x4c)(?:N){6}".replace(
        b"N", _NUMBER
    )
)
_LONGEST_MATCH = 64
_RAW_SIZE, _STORED_SIZE, _VERSION_2 = 2, 3, 8  # fields of PageHeader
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
        self.held += self.stream.read(min(size, self.end - self.offset - len(self.held)))

    def take(self, size: int) -> bytes:
        if len(self.held) < size <= self.end - self.offset:
            self.fetch(max(size - len(self.held), KiB))
        if not 0 <= size <= len(self.held):
            raise self.damaged("a page runs past the end of its column")
        data = bytes(self.held[:size])
        del self.held[:size]
        self.offset += size
        return data

    def varint(self) -> int:
        value = 0
        for shift in range(0, 70, 7):
            byte = self.take(1)[0]
            value |= (byte & 0x7F) << shift
            if byte < 0x80:
                return value
        raise self.damaged("a page header is corrupt")

    def struct(self, depth: int = 0) -> dict[int, Any]:
        """A struct in Thrift's compact protocol, with the types that page headers use."""
        fields: dict[int, Any] = {}
        field = 0
        while byte := self.take(1)[0]:
            step, kind = divmod(byte, 16)
            field = field + step if step else self.varint() >> 1
            if kind in (1, 2):
                fields[field] = kind == 1
            elif kind in (4, 5, 6):
                number = self.varint()
                fields[field] = (number >> 1) ^ -(number & 1)
            elif kind == 8:
                self.take(self.varint())
            elif kind == 12 and depth < 4:
                fields[field] = self.struct(depth + 1)
            else:
                raise self.damaged("a page header is corrupt or encrypted")
        return fields

    def damaged(self, problem: str) -> DamagedData:
        return DamagedData(f"unreadable Parquet ({problem})", self.offset, self.name)


def _page(cursor: _Cursor, codec: str) -> Page:
    start = cursor.offset
    header = cursor.struct()
    try:
        version_2 = header.get(_VERSION_2, {})
        levels = sum(version_2.get(field, 0) for field in _LEVEL_SIZES)
        raw_size, stored_size = header[_RAW_SIZE] - levels, header[_STORED_SIZE] - levels
    except (AttributeError, KeyError, TypeError):
        raise cursor.damaged("a page header is corrupt") from None
    if not 0 <= raw_size <= PAGE_LIMIT:
        raise cursor.damaged(f"a page is not between 0 and {format_size(PAGE_LIMIT)}")
    cursor.take(levels)
    fixed_bytes = cursor.offset - start
    data = cursor.take(stored_size)
    if data and codec != "none" and version_2.get(_IS_COMPRESSED, True):
        with reading(cursor.name, start) as arrow:
            data = _decompress(arrow, codec, data, raw_size)
    if len(data) != raw_size:
        raise cursor.damaged("a page is not the size that its header gives")
    return Page(data, fixed_bytes, cursor.offset - start)


def _decompress(arrow: Any, codec: str, data: bytes, size: int) -> bytes:
    if codec in ("lz4_hadoop", "lzo"):
        from codecbench.codecs import get_codec

        return get_codec("lzo_deflate" if codec == "lzo" else "lz4").decompress(data)
    raw: bytes = arrow.decompress(data, size, "lz4_raw" if codec == "lz4" else codec, asbytes=True)
    return raw
