"""Samples that stand for a whole dataset: all of it if it fits, or else stretches spread evenly."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate
from typing import NamedTuple

from codecbench.datasets.access import Layout, describe, read_at
from codecbench.datasets.listing import DataFile
from codecbench.errors import CodecbenchError

STRETCH_BYTES = 1_800_000  # two of bzip2's blocks, and about zstd's window
MOST_FILES = 600
_READERS = 12  # a remote store is slow to answer, not to send
_GOLDEN = 0.618034


class Stretch(NamedTuple):
    """Consecutive lines, decompressed. The dataset holds `weight` times as much as this."""

    data: bytes
    weight: float
    file: DataFile
    layout: Layout
    file_bytes: float  # the whole file, decompressed: an estimate unless this is all of it

    @property
    def head_only(self) -> bool:
        """Whether the rest of its file was out of reach."""
        return not self.layout.seekable and self.file_bytes > len(self.data)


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
        return _read(files[index], places[index], min(most, stretch_bytes), ends[-1] / count)

    with ThreadPoolExecutor(_READERS) as pool:
        return _require_content([each for found in pool.map(read, places) for each in found], files)


def _read(file: DataFile, offsets: list[int], size: int, step: float) -> list[Stretch]:
    """The stretches at these offsets of one file, each standing for `step` stored bytes."""
    layout = describe(file)
    # On a grid, the head of a file is as likely as any other part, and stretches do not overlap.
    cell = max(1, size if layout.codec is None else size // 8)
    hits = Counter(offset // cell * cell if layout.seekable else 0 for offset in offsets)
    stretches = []
    for offset, times in hits.items():
        piece = read_at(file, offset, size if layout.seekable else size * times, layout)
        if piece.data:
            expansion = len(piece.data) / piece.stored_bytes
            is_all = piece.at_end and piece.start == 0
            file_bytes = len(piece.data) if is_all else file.size * expansion
            weight = step * times / piece.stored_bytes
            stretches.append(Stretch(piece.data, weight, file, layout, file_bytes))
    return stretches


def _require_content(stretches: list[Stretch], files: Sequence[DataFile]) -> list[Stretch]:
    if not any(stretch.data for stretch in stretches):
        more = f" and {len(files) - 1:,} more" if len(files) > 1 else ""
        raise CodecbenchError(
            f"{files[0].name}{more}: there is no data to measure. Check the path."
        )
    return [stretch for stretch in stretches if stretch.data]
