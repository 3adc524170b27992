"""bzip2's blocks, which start at any bit and are found by searching for their markers."""

from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from codecbench.codecs.bzip2 import END_MARKER, Bzip2
from codecbench.codecs.source import Source
from codecbench.errors import DamagedData
from codecbench.units import KiB, MiB

BLOCK_MARKER = 0x314159265359
LARGEST_BLOCK = 5 * MiB // 2  # 900,000 symbols of 20 bits, and their tables
FIRST_BLOCK = 4  # after BZh9

_MARKER_BITS, _CRC_BITS = 48, 32
_STEP = 32 * KiB


class _Stretch(NamedTuple):
    """From one marker to the next, or to the end of the file. Positions are in bits."""

    start: int
    end: int
    data: bytes  # the bytes that hold those bits
    is_block: bool
    is_last: bool


def block_offsets(source: Source) -> Iterator[int]:
    """The byte that holds the first bit of each block, found without decompressing."""
    for stretch in _stretches(source):
        if stretch.is_block and not stretch.is_last:
            yield stretch.start // 8
        else:
            _check_gap(source, stretch)


def blocks_from(source: Source, offset: int) -> Iterator[tuple[int, int, bytes]]:
    """The stored range and data of each block that starts at or after `offset`.

    The first block counts as starting at 0, as it does for Hadoop.
    """
    offset = offset and max(offset, FIRST_BLOCK + 1)
    blocks = _decode(source, offset)
    try:
        first = next(blocks, None)
    except DamagedData:
        if not offset:
            raise
        # A marker turns up by chance once in 17 TB. An earlier start tells that from damage.
        earlier = _decode(source, max(offset - LARGEST_BLOCK, 0))
        blocks = (block for block in earlier if block[0] >= offset)
        first = next(blocks, None)
    if first:
        yield first
        yield from blocks


def _decode(source: Source, offset: int) -> Iterator[tuple[int, int, bytes]]:
    source.seek(offset)
    stretches = _stretches(source)
    for stretch in stretches:
        if not stretch.is_block:
            _check_gap(source, stretch)
            continue
        while (pieces := _unpack(stretch)) is None:
            # The marker that seemed to end the block may be a chance one inside it.
            more = next(stretches, None) if len(stretch.data) < LARGEST_BLOCK else None
            if more is None or stretch.end - stretch.start > 8 * LARGEST_BLOCK:
                raise source.corrupt(
                    "this bzip2 block", "it is cut or fails its CRC", stretch.start // 8
                )
            data = stretch.data[: more.start // 8 - stretch.start // 8] + more.data
            stretch = stretch._replace(end=more.end, data=data, is_last=more.is_last)
        start = stretch.start // 8
        yield 0 if start == FIRST_BLOCK else start, stretch.end // 8, pieces


def _unpack(block: _Stretch) -> bytes | None:
    """Decompress a block as a stream of its own, whose CRC is then the block's."""
    width = block.end - block.start
    if block.is_last or width <= _MARKER_BITS + _CRC_BITS:
        return None
    bits = int.from_bytes(block.data) >> -block.end % 8 & (1 << width) - 1
    crc = (bits >> width - _MARKER_BITS - _CRC_BITS) % 2**_CRC_BITS
    trailer = (END_MARKER << _CRC_BITS | crc) << -width % 8
    stream = bits << _MARKER_BITS + _CRC_BITS + -width % 8 | trailer
    try:
        return Bzip2().decompress(b"BZh9" + stream.to_bytes(-(-width // 8) + 10))
    except DamagedData:
        return None


def _check_gap(source: Source, gap: _Stretch) -> None:
    """An end marker and its CRC are followed by the end of the file, or by a new stream."""
    size = -(-(gap.start % 8 + _MARKER_BITS + _CRC_BITS) // 8)
    rest = gap.data[size:]
    if gap.is_block or (gap.is_last and len(gap.data) < size):
        raise source.cut("a bzip2 stream", gap.end // 8)
    if rest if gap.is_last else len(rest) != 4 or not rest.startswith(b"BZh"):
        problem = "no whole stream starts here"
        raise source.corrupt("what follows a bzip2 stream", problem, gap.start // 8 + size)


def _stretches(source: Source) -> Iterator[_Stretch]:
    held, base, searched = bytearray(), source.offset, 0
    at_start = base == 0
    current: tuple[int, bool] | None = None
    while step := source.take_some(_STEP):
        held += step
        begin = max(searched - 6, 0)  # a marker touches up to seven bytes
        for found, is_block in _markers(bytes(held[begin:])):
            bit = 8 * (base + begin) + found
            if current and bit > current[0]:
                data = bytes(held[current[0] // 8 - base : -(-bit // 8) - base])
                yield _Stretch(current[0], bit, data, current[1], is_last=False)
            elif not current and at_start and bit != 8 * FIRST_BLOCK:
                raise source.corrupt("this bzip2 stream", "it has no first block", FIRST_BLOCK)
            current = max(current or (bit, is_block), (bit, is_block))
        if current:
            del held[: current[0] // 8 - base]
            base = current[0] // 8
        searched = len(held)
        if searched > LARGEST_BLOCK:
            raise source.corrupt("the bzip2 data near here", "no block starts in it", base)
    if current:
        yield _Stretch(current[0], 8 * source.offset, bytes(held), current[1], is_last=True)
    elif at_start and held:
        raise source.cut("a bzip2 stream")


def _markers(data: bytes) -> list[tuple[int, bool]]:
    """The bit position of each whole marker, and whether it starts a block."""
    import numpy as np

    table, candidates = _pairs()
    pairs = np.frombuffer(data, "<u2", len(data) // 2)
    found = set()
    for index in np.flatnonzero(table.take(pairs)).tolist():
        for marker, bits_before in candidates[data[2 * index : 2 * index + 2]]:
            bit = 16 * index - bits_before
            end = bit + _MARKER_BITS
            if bit >= 0 and end <= 8 * len(data):
                around = int.from_bytes(data[bit // 8 : -(-end // 8)])
                if (around >> -end % 8) % 2**_MARKER_BITS == marker:
                    found.add((bit, marker == BLOCK_MARKER))
    return sorted(found)


@cache
def _pairs() -> tuple[Any, dict[bytes, list[tuple[int, int]]]]:
    """Wherever a marker starts, an aligned pair of bytes lies within its first 31 bits."""
    import numpy as np

    table = np.zeros(2**16, bool)
    candidates: dict[bytes, list[tuple[int, int]]] = {}
    for marker in (BLOCK_MARKER, END_MARKER):
        for bits_before in range(16):
            pair = ((marker >> 32 - bits_before) % 2**16).to_bytes(2)
            table[int.from_bytes(pair, "little")] = True
            candidates.setdefault(pair, []).append((marker, bits_before))
    return table, candidates
