"""Samples that stand for a whole dataset: all of it if it fits, or else stretches spread evenly."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate
from typing import NamedTuple

from codecbench.datasets.access import Layout, Piece, describe, read_at, read_through
from codecbench.datasets.listing import DataFile
from codecbench.errors import CodecbenchError

STRETCH_BYTES = 1_800_000  # two of bzip2's blocks, and about zstd's window
MOST_FILES = 600
_READERS = 12  # a remote store is slow to answer, not to send
_REACH = 16  # budgets of content: up to this, files that cannot seek are decoded throughout
_GOLDEN = 0.618034


class Stretch(NamedTuple):
    """Consecutive lines, decompressed. The dataset holds `weight` times as much as this."""

    data: bytes
    weight: float
    file: DataFile
    layout: Layout
    file_bytes: float  # the whole file, decompressed: an estimate unless this is all of it
    head_only: bool = False  # whether the rest of its file was out of reach


def sample(files: Sequence[DataFile], budget: int) -> list[Stretch]:
    """At most about `budget` bytes of content. The same files always give the same bytes."""
    return whole(files, budget) or spread(files, budget)


def whole(files: Sequence[DataFile], budget: int) -> list[Stretch]:
    """One stretch for each file, or none at all if together they are over the budget."""
    if len(files) > MOST_FILES or sum(file.size for file in files) > budget:
        return []
    stretches = []
    for file in (file for file in files if file.size):
        layout = describe(file)
        piece = read_at(file, 0, max(budget, 1), layout)
        if not piece.at_end:
            return []
        budget -= len(piece.data)
        stretches.append(Stretch(piece.data, 1, file, layout, len(piece.data)))
    return _require_content(stretches, files)


def spread(
    files: Sequence[DataFile], budget: int, stretch_bytes: int = STRETCH_BYTES
) -> list[Stretch]:
    """Stretches at even steps through the stored bytes, so that every byte has the same chance."""
    ends = list(accumulate(file.size for file in files))
    if not ends[-1]:
        return _require_content([], files)
    stretch_bytes = min(stretch_bytes, budget)
    # The size of the file that a byte is typically in: small files give short stretches.
    typical = sum(file.size * min(file.size, stretch_bytes) for file in files) / ends[-1]
    count = min(max(1, int(budget / typical)), MOST_FILES)
    most = max(budget // count, min(stretch_bytes, 2 * budget // count))
    places: dict[int, list[int]] = {}
    for n in range(count):
        # The place within each step varies, or equal files would all be hit at the same offset.
        offset = int((n + (0.5 + n * _GOLDEN) % 1) * ends[-1] / count)
        index = bisect_right(ends, offset)
        places.setdefault(index, []).append(offset - ends[index] + files[index].size)

    def read(index: int) -> list[Stretch]:
        size, step = min(most, stretch_bytes), ends[-1] / count
        return _read(files[index], places[index], size, step, _REACH * budget / ends[-1])

    with ThreadPoolExecutor(_READERS) as pool:
        return _require_content([each for found in pool.map(read, places) for each in found], files)


def _read(
    file: DataFile, offsets: list[int], size: int, step: float, most_expansion: float
) -> list[Stretch]:
    """The stretches at these offsets of one file, each standing for `step` stored bytes."""
    layout = describe(file)

    def stretch(piece: Piece, times: float) -> Stretch:
        is_all = piece.at_end and piece.start == 0
        file_bytes = len(piece.data) * (1 if is_all else file.size / piece.stored_bytes)
        return Stretch(piece.data, step * times / piece.stored_bytes, file, layout, file_bytes)

    if layout.seekable:
        # On a grid, the head is as likely as any other part, and stretches do not overlap.
        cell = max(1, size if layout.codec is None else size // 8)
        hits = Counter(offset // cell * cell for offset in offsets)
        pieces = ((read_at(file, offset, size, layout), times) for offset, times in hits.items())
        return [stretch(piece, times) for piece, times in pieces if piece.data]
    head = read_at(file, 0, size * len(offsets), layout)
    if not head.data:
        return []
    expansion = len(head.data) / head.stored_bytes
    if not head.at_end and expansion <= most_expansion:
        starts = [max(0, round(offset - size / expansion / 2)) for offset in offsets]
        if found := read_through(file, starts, size, layout):
            return [stretch(piece, len(offsets) / len(found)) for piece in found]
    return [stretch(head, len(offsets))._replace(head_only=not head.at_end)]


def _require_content(stretches: list[Stretch], files: Sequence[DataFile]) -> list[Stretch]:
    if not any(stretch.data for stretch in stretches):
        more = f" and {len(files) - 1:,} more" if len(files) > 1 else ""
        raise CodecbenchError(
            f"{files[0].name}{more}: there is no data to measure. Check the path."
        )
    return [stretch for stretch in stretches if stretch.data]
