"""Planning input splits as Hadoop's input formats do."""

import warnings
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from codecbench.datasets.access import Layout, describe
from codecbench.datasets.blocks import opened
from codecbench.datasets.indexes import StaleIndex, index_path
from codecbench.datasets.listing import DataFile
from codecbench.errors import CodecbenchError, CodecbenchWarning
from codecbench.units import KiB

SLOP = 1.1
"""A file's last split may be this much larger than the split size."""
SPLIT_LIMIT = 1_000_000

Indexes = Literal["none", "lzo", "all"]
"""Which indexes to split by: none, as TextInputFormat; hadoop-lzo's; or our own as well."""


class Split(NamedTuple):
    file: DataFile
    start: int
    length: int

    @property
    def end(self) -> int:
        return self.start + self.length


def plan_splits(
    files: Iterable[DataFile], split_size: int, indexes: Indexes = "lzo"
) -> list[Split]:
    """FileInputFormat's splits, and LzoTextInputFormat's for indexed .lzo files."""
    splits: list[Split] = []
    for file in files:
        cuts: Sequence[int] = ()
        if file.size / split_size > SLOP:  # So a small file is never opened.
            cuts = _cuts(file, describe(file), split_size, indexes, room=SPLIT_LIMIT - len(splits))
        splits += (Split(file, a, b - a) for a, b in pairwise([0, *cuts, file.size]))
    return splits


def combine_splits(files: Iterable[DataFile], max_size: int) -> list[list[Split]]:
    """CombineTextInputFormat's splits on one node, each a list of pieces."""
    splits: list[list[Split]] = []
    size, count = max_size, 0
    for file in files:
        for piece in _pieces(file, max_size, room=SPLIT_LIMIT - count):
            if size >= max_size:
                splits.append([])
                size = 0
            splits[-1].append(piece)
            size, count = size + piece.length, count + 1
    return splits


def _cuts(file: DataFile, layout: Layout, size: int, indexes: Indexes, room: int) -> Sequence[int]:
    if layout.blocks:
        if not (indexes == "all" or (indexes == "lzo" and layout.splittable)):
            return ()
    elif not layout.splittable:
        return ()
    _check_room(file, size, room)
    cuts = range(size, file.size, size)
    if (file.size - cuts[-1] + size) / size <= SLOP:
        cuts = cuts[:-1]
    return _at_blocks(file, layout, cuts) if layout.blocks else cuts


def _at_blocks(file: DataFile, layout: Layout, cuts: Sequence[int]) -> Sequence[int]:
    """Move each cut forward to a block. Splits that are left without one vanish."""
    places = {bisect_left(layout.blocks, cut) for cut in cuts} - {len(layout.blocks)}
    moved = [layout.blocks[place] for place in sorted(places)]
    with opened(file, 32 * KiB) as stored:
        wrong = next((at for at in moved if not stored.starts_block(layout.content, at)), None)
    if wrong is None:
        return moved
    problem = StaleIndex(index_path(file, layout.content), f"no block starts at byte {wrong}")
    warnings.warn(f"{problem} Until then it is ignored.", CodecbenchWarning, stacklevel=4)
    return ()


def _pieces(file: DataFile, max_size: int, room: int) -> Iterator[Split]:
    start = 0
    if file.size > max_size and (layout := describe(file)).splittable and not layout.blocks:
        _check_room(file, max_size, room)
        while (left := file.size - start) > max_size:
            length = left // 2 if left < 2 * max_size else max_size
            yield Split(file, start, length)
            start += length
    yield Split(file, start, file.size - start)


def _check_room(file: DataFile, size: int, room: int) -> None:
    if file.size // size > room:
        raise CodecbenchError(
            f"A split size of {size:,} bytes gives over {SPLIT_LIMIT:,} splits, the limit. "
            "Give a larger one, with its unit: 128MiB."
        )
