"""The splits of a job's input, as `codecbench splits` shows them."""

from dataclasses import dataclass
from functools import partial
from typing import get_args

from codecbench.codecs.parallel import default_threads
from codecbench.datasets.lines import count_records
from codecbench.datasets.listing import Paths, list_files
from codecbench.datasets.per_file import on_threads
from codecbench.datasets.splits import Indexes, Split, combine_splits, plan_splits
from codecbench.errors import CodecbenchError
from codecbench.progress import Progress, silent
from codecbench.units import parse_size


@dataclass(frozen=True)
class InputSplit:
    """What one map task reads."""

    file: str
    start: int
    length: int
    records: int | None
    """None unless they were counted."""
    pieces: tuple["InputSplit", ...] = ()
    """The parts of a combined split, whose own `file` and `start` are those of the first."""


def splits(
    paths: Paths,
    split_size: int | str = "128MiB",
    *,
    count: bool = False,
    combine: bool = False,
    indexes: Indexes = "lzo",
    progress: Progress = silent,
) -> list[InputSplit]:
    """Plan as FileInputFormat and LzoTextInputFormat do, or with `combine`, as
    CombineTextInputFormat does. With `count`, each split is read on its own.
    """
    if indexes not in get_args(Indexes):
        raise CodecbenchError(f"The indexes to use are none, lzo or all, not {indexes!r}.")
    files, size = list_files(paths), parse_size(split_size)
    groups = combine_splits(files, size) if combine else []
    plan = [piece for group in groups for piece in group] or plan_splits(files, size, indexes)
    counts = _count(plan, progress) if count else [None] * len(plan)
    rows = (
        InputSplit(s.file.name, s.start, s.length, n) for s, n in zip(plan, counts, strict=True)
    )
    return [_combined(tuple(next(rows) for _ in group)) for group in groups] or list(rows)


def _count(plan: list[Split], progress: Progress) -> list[int]:
    each = partial(count_records, threads=max(default_threads() // len(plan), 1))
    jobs, counts = [(partial(each, split), split.length) for split in plan], []
    for count in on_threads(jobs, [split.file for split in plan]):
        counts.append(count)
        progress("Counting", len(counts), len(plan))
    return counts


def _combined(pieces: tuple[InputSplit, ...]) -> InputSplit:
    first, length = pieces[0], sum(piece.length for piece in pieces)
    records = None if first.records is None else sum(piece.records or 0 for piece in pieces)
    return InputSplit(first.file, first.start, length, records, pieces)
