"""Planning input splits as Hadoop's input formats do."""

import warnings
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import Literal, NamedTuple

from codecbench.datasets.access import Layout, describe, hadoop_codec
from codecbench.datasets.blocks import opened
from codecbench.datasets.indexes import StaleIndex, index_path
from codecbench.datasets.listing import DataFile
from codecbench.datasets.per_file import on_threads
from codecbench.errors import CodecbenchError, CodecbenchWarning
from codecbench.formats.sequencefile.writer import SYNC_INTERVAL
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
    for file, layout in _described(files, lambda file: file.size / split_size > SLOP):
        room = SPLIT_LIMIT - len(splits)
        cuts = _cuts(file, layout, split_size, indexes, room) if layout else ()
        splits += (Split(file, a, b - a) for a, b in pairwise([0, *cuts, file.size]))
    return splits


def combine_splits(files: Iterable[DataFile], max_size: int) -> list[list[Split]]:
    """CombineTextInputFormat's splits on one node, each a list of pieces."""
    pieces: list[Split] = []
    for file, layout in _described(files, lambda file: file.size > max_size):
        pieces += _pieces(file, layout, max_size, room=SPLIT_LIMIT - len(pieces))
    splits: list[list[Split]] = []
    filling, size = list[int](), 0
    # An empty file lies on no node, so it goes with what is left over at the end.
    empty = [number for number, piece in enumerate(pieces) if not piece.length]
    for number, piece in enumerate(pieces):
        if piece.length:
            filling.append(number)
            size += piece.length
        if size >= max_size:
            splits.append([pieces[each] for each in filling])
            filling, size = [], 0
    rest = [pieces[each] for each in sorted(filling + empty)]
    return [*splits, rest] if rest else splits


def _described(
    files: Iterable[DataFile], is_large: Callable[[DataFile], bool]
) -> Iterator[tuple[DataFile, Layout | None]]:
    """Each file and, if it is large enough to split, its layout. A small one is never opened."""
    large = list(filter(is_large, listed := list(files)))
    layouts = on_threads([(partial(describe, file), 0) for file in large], large)
    for file in listed:
        layout = next(layouts) if is_large(file) else None
        if layout and layout.content.codec and not hadoop_codec(file):
            message = (
                f"{file.name} holds {layout.content.title} and is kept whole here. Hadoop knows "
                "no codec for its name, and would split it as text. Run codecbench inspect on it."
            )
            warnings.warn(message, CodecbenchWarning, stacklevel=3)
        yield file, layout


def _cuts(file: DataFile, layout: Layout, size: int, indexes: Indexes, room: int) -> Sequence[int]:
    if layout.blocks:
        if not (indexes == "all" or (indexes == "lzo" and layout.splittable)):
            return ()
    elif not layout.splittable:
        return ()
    if layout.format == "sequencefile":  # SequenceFileInputFormat's own least size
        size = max(size, SYNC_INTERVAL)
    _check_room(file, size, room)
    cuts = range(size, file.size, size)
    if cuts and (file.size - cuts[-1] + size) / size <= SLOP:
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


def _pieces(file: DataFile, layout: Layout | None, max_size: int, room: int) -> Iterator[Split]:
    start = 0
    if layout and layout.splittable and not layout.blocks:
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
