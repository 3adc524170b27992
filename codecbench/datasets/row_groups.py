"""Samples of Parquet files, fetched as ranges and spread evenly over the stored bytes."""

import io
import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any, BinaryIO, NamedTuple, TypeVar

from codecbench.datasets.listing import DataFile
from codecbench.errors import CodecbenchError, DamagedData
from codecbench.formats.parquet import Footer, RowGroup, read_footer, read_tables
from codecbench.formats.parquet_pages import Page, read_pages
from codecbench.formats.parquet_rewrite import PAGE_ROWS, has_spark_pages, rewrite
from codecbench.units import MiB

PIECE_BYTES = 4 * MiB
LARGEST_PIECE = 24 * MiB
TABLE_BYTES = 12 * MiB
FEWEST_DRAWS, MOST_DRAWS = 4, 64


class Pages(NamedTuple):
    """Encoded pages from every column. The dataset holds `weight` times as much as this."""

    streams: list[bytes]
    fixed_bytes: int  # headers, indexes and footer, which no codec changes
    stored_bytes: float  # as they are stored now
    weight: float


class Rows(NamedTuple):
    """An Arrow table of consecutive rows. The dataset holds `weight` times as much as this."""

    table: Any
    stored_bytes: float
    weight: float
    file: DataFile
    group_bytes: int  # as stored, the row group that they start in: no task reads less


Sample = TypeVar("Sample", Pages, Rows)


class _Draw(NamedTuple):
    """Places in one file, as shares of its length, each standing for `stands_for` stored bytes."""

    file: DataFile
    places: list[float]
    stands_for: float


def sample_pages(files: Sequence[DataFile], budget: int, *, as_spark: bool = False) -> list[Pages]:
    """About `budget` bytes of pages, decompressed: all of them if they fit.

    With `as_spark`, pages from other writers are first cut and encoded as Spark would do it.
    """
    pieces: list[Pages] = []
    for draw, stream, footer in _visit(files, budget, PIECE_BYTES):
        rewriting = as_spark and not has_spark_pages(footer)
        runs = _runs(footer) if rewriting else [range(n, n + 1) for n in range(len(footer.groups))]
        for run, places in _landings(footer, runs, draw.places).items():
            source, group = stream, footer.groups[run[0]]
            stored_bytes = _share(footer, run) * draw.file.size
            footer_bytes = _share(footer, run) * (draw.file.size - footer.stored_bytes)
            if rewriting:
                rows = next(_rows(stream, draw.file, footer, run, raw_bytes=LARGEST_PIECE))
                source, group, footer_bytes = _rewritten(rows, group)
                stored_bytes = rows.stored_bytes
            # A run that stands for little more than itself is taken whole.
            stands_for = draw.stands_for * len(places) or _share(footer, run) * draw.file.size
            parts = _parts(group)
            hits = Counter(int(place * parts) for place in places)
            if len(places) >= parts or not places:
                hits = Counter(range(parts))
            found = [(_part(source, draw.file.name, group, n, parts), hits[n]) for n in hits]
            counted = sum(page.stored_bytes * times for pages, times in found for page in pages)
            for pages, times in found:
                if share := sum(page.stored_bytes for page in pages) / group.stored_bytes:
                    fixed = sum(page.fixed_bytes for page in pages) + round(footer_bytes * share)
                    weight = stands_for / stored_bytes * times * group.stored_bytes / counted
                    streams = [page.data for page in pages]
                    pieces.append(Pages(streams, fixed, stored_bytes * share, weight))
    return _covering(pieces, files)


def sample_rows(files: Sequence[DataFile], budget: int) -> list[Rows]:
    """Rows from the heads of row groups, which take about `budget` bytes in memory."""
    samples: list[Rows] = []
    total = sum(file.size for file in files)
    for draw, stream, footer in _visit(files, budget, TABLE_BYTES):
        for run, places in _landings(footer, _runs(footer), draw.places).items():
            stands_for = draw.stands_for * len(places) or _share(footer, run) * draw.file.size
            rows = next(_rows(stream, draw.file, footer, run, room=budget * stands_for / total))
            samples.append(rows._replace(weight=stands_for / rows.stored_bytes))
    return _covering(samples, files)


def read_all(file: DataFile) -> Iterator[tuple[Rows, Pages]]:
    """Every row of the file, a table at a time, with its pages as Spark would write them."""
    with file.open() as stream, file.open() as paged:
        footer = read_footer(stream, file.name)
        as_written = has_spark_pages(footer)
        for run in _landings(footer, _runs(footer), []) if footer.rows else ():
            groups = [footer.groups[index] for index in run]
            for number, rows in enumerate(_rows(stream, file, footer, run)):
                pages, fixed = list[Page](), 0
                if not as_written:
                    source, group, fixed = _rewritten(rows, groups[0])
                    pages = _part(source, file.name, group, 0, 1)
                elif number == 0:  # Pages do not end where a table does, so the first takes all.
                    fixed = round(_share(footer, run) * (file.size - footer.stored_bytes))
                    pages = [
                        page for each in groups for page in _part(paged, file.name, each, 0, 1)
                    ]
                fixed += sum(page.fixed_bytes for page in pages)
                yield rows, Pages([page.data for page in pages], fixed, rows.stored_bytes, 1)


def _rewritten(rows: Rows, like: RowGroup) -> tuple[BinaryIO, RowGroup, int]:
    """A file as Spark would write it, its one row group, and the bytes that lie outside that."""
    content = rewrite(rows.table, like)
    source = io.BytesIO(content)
    [group] = read_footer(source, rows.file.name).groups
    return source, group, len(content) - group.stored_bytes


def _visit(
    files: Sequence[DataFile], budget: int, each: int
) -> Iterator[tuple[_Draw, BinaryIO, Footer]]:
    for draw in _draws(files, budget, each):
        with draw.file.open() as stream:
            footer = read_footer(stream, draw.file.name)
            if footer.rows:
                yield draw, stream, footer


def _draws(files: Sequence[DataFile], budget: int, each: int) -> list[_Draw]:
    """Where to take `each` bytes at a time. A draw with no places takes its whole file."""
    files = [file for file in files if file.size]
    ends = list(accumulate(file.size for file in files))
    if not files or (
        len(files) <= MOST_DRAWS and ends[-1] <= budget and _raw_bytes(files) <= budget
    ):
        return [_Draw(file, [], 0) for file in files]
    count = budget // min(each, 2 * ends[-1] // len(files))
    count = min(max(count, FEWEST_DRAWS), MOST_DRAWS)
    draws: dict[int, _Draw] = {}
    for n in range(count):
        # Steps of the golden ratio, so that equal files are not all hit at the same place.
        offset = (n + (0.5 + n * 0.618034) % 1) * ends[-1] / count
        index = bisect_right(ends, offset)
        draw = draws.setdefault(index, _Draw(files[index], [], ends[-1] / count))
        draw.places.append(min(1 - (ends[index] - offset) / draw.file.size, 1 - 1e-9))
    return list(draws.values())


def _raw_bytes(files: Sequence[DataFile]) -> int:
    total = 0
    for file in files:
        with file.open() as stream:
            total += read_footer(stream, file.name).raw_bytes
    return total


def _runs(footer: Footer) -> list[range]:
    """Small row groups taken together, since Spark would write them as one."""
    starts, held = [0], 0
    for index, group in enumerate(footer.groups):
        if held and held + group.raw_bytes > LARGEST_PIECE:
            starts.append(index)
            held = 0
        held += group.raw_bytes
    return list(map(range, starts, [*starts[1:], len(footer.groups)]))


def _share(footer: Footer, run: range) -> float:
    return sum(footer.groups[index].stored_bytes for index in run) / footer.stored_bytes


def _landings(footer: Footer, runs: list[range], places: list[float]) -> dict[range, list[float]]:
    """The runs that the places fall in, and how far through each they fall."""
    runs = [run for run in runs if any(footer.groups[index].rows for index in run)]
    if not places:
        return {run: [] for run in runs}
    edges = [0, *accumulate(_share(footer, run) for run in runs)]
    landings: dict[range, list[float]] = {}
    for place in (share * edges[-1] for share in places):
        n = bisect_right(edges, place) - 1
        landings.setdefault(runs[n], []).append((place - edges[n]) / (edges[n + 1] - edges[n]))
    return landings


def _rows(
    stream: BinaryIO,
    file: DataFile,
    footer: Footer,
    run: range,
    *,
    raw_bytes: float = math.inf,
    room: float = math.inf,
) -> Iterator[Rows]:
    """The run, in tables that take at most about `raw_bytes` as pages and `room` in memory."""
    groups = [footer.groups[index] for index in run]
    rows, stored_bytes = sum(group.rows for group in groups), file.size * _share(footer, run)
    wanted = rows * raw_bytes / sum(group.raw_bytes for group in groups) + 1
    table = None
    for table in read_tables(stream, file.name, footer, run, wanted, room):
        yield Rows(table, stored_bytes * len(table) / rows, 1, file, groups[0].stored_bytes)
    if table is None:
        raise DamagedData("a Parquet row group lacks the rows that it claims", 0, file.name)


def _parts(group: RowGroup) -> int:
    """Into how many pieces to cut a group, so that each still has pages of every column."""
    with_two_pages = max(group.rows // (2 * PAGE_ROWS), group.raw_bytes // LARGEST_PIECE)
    return max(1, min(group.raw_bytes // PIECE_BYTES, with_two_pages))


def _part(stream: BinaryIO, name: str, group: RowGroup, part: int, parts: int) -> list[Page]:
    # Each column is taken at another place, or one piece would hold every dictionary.
    return [
        page
        for shift, chunk in enumerate(group.chunks)
        for page in read_pages(stream, name, chunk, (part + shift) % parts, parts)
    ]


def _covering(samples: list[Sample], files: Sequence[DataFile]) -> list[Sample]:
    """Scale the weights to the dataset's size, which also covers files without rows."""
    covered = sum(sample.stored_bytes * sample.weight for sample in samples)
    if not covered:
        raise CodecbenchError(f"{files[0].name}: no rows in the Parquet files that were sampled.")
    scale = sum(file.size for file in files) / covered
    return [sample._replace(weight=sample.weight * scale) for sample in samples]
