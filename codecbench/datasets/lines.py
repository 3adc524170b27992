"""The records that a split owns.

One rule serves every splittable format: the first line belongs to the first split, and any other
line to the split that owns the byte before it or, in a compressed file, that byte's block.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator

from codecbench.datasets.access import Layout, describe, require_lines
from codecbench.datasets.blocks import OpenFile, opened
from codecbench.datasets.indexes import StaleIndex, index_path
from codecbench.datasets.splits import Split
from codecbench.errors import CodecbenchError, DamagedData
from codecbench.formats.lines import count_lines, first_line_end, whole_lines
from codecbench.formats.reading import content
from codecbench.formats.sequencefile import Reader
from codecbench.units import KiB, MiB

Marked = tuple[bytes, bool]
"""Decompressed bytes, and whether they lie within the split."""


def read_split(split: Split, threads: int = 1) -> Iterator[bytes]:
    """Buffers of about 1 MiB of whole lines, with their terminators and without a BOM.

    A SequenceFile gives key TAB value lines.
    """
    yield from _read(split, describe(split.file), threads)


def count_records(split: Split, threads: int = 1) -> int:
    layout = describe(split.file)
    if layout.format != "sequencefile":
        return sum(map(count_lines, _read(split, layout, threads)))
    with opened(split.file) as stored:
        reader = Reader(stored.source(), threads)
        return sum(len(batch.keys) for batch in reader.batches(split.start, split.end))


def _read(split: Split, layout: Layout, threads: int) -> Iterator[bytes]:
    file = split.file
    require_lines(file, layout)
    with opened(file) as stored:
        if layout.format == "sequencefile":
            yield from Reader(stored.source(), threads).lines(split.start, split.end)
            return
        if layout.format == "plain":
            pieces = owned_lines(_plain(split), first=split.start == 0)
        elif split.length >= file.size:
            pieces = content(stored.source(), layout.content, threads)
        else:
            pieces = owned_lines(_blocks(stored, split, layout), first=split.start == 0)
        yield from whole_lines(pieces, file.name, at_start=split.start == 0)


def owned_lines(pieces: Iterable[Marked], *, first: bool) -> Iterator[bytes]:
    """What follows the first terminator within the split, through the first one beyond it."""
    skipping = not first
    for data, within in _keep_crlf_whole(pieces):
        if skipping:
            if not within:
                return
            if cut := first_line_end(data):
                skipping = False
                yield data[cut:]
        elif not within and (cut := first_line_end(data)):
            yield data[:cut]
            return
        else:
            yield data


def _keep_crlf_whole(pieces: Iterable[Marked]) -> Iterator[Marked]:
    """Move a CR at the end of a piece into the next piece, if that starts with its LF."""
    held: Marked | None = None
    for data, within in pieces:
        if not data:
            continue
        if held and data.startswith(b"\n"):
            data = b"\r" + data
        elif held:
            yield held
        held = (b"\r", within) if data.endswith(b"\r") else None
        yield data[:-1] if held else data, within
    if held:
        yield held


def _plain(split: Split) -> Iterator[Marked]:
    file, at, beyond = split.file, split.start, 4 * KiB
    with file.open() as stream:
        stream.seek(at)
        while at < file.size:
            within = at < split.end
            data = stream.read(min(MiB, split.end - at) if within else min(beyond, file.size - at))
            if not data:
                raise DamagedData("the file has shrunk since it was listed.", at, file.name)
            at, beyond = at + len(data), beyond if within else min(2 * beyond, MiB)
            yield data, within


def _blocks(stored: OpenFile, split: Split, layout: Layout) -> Iterator[Marked]:
    index, start = layout.blocks, split.start
    if layout.format != "bzip2" and not index:
        raise CodecbenchError(f"{split.file.name} cannot be split. Plan its splits again.")
    if index and start:
        if start > index[-1]:
            return
        start = index[bisect_left(index, start)]
    for block in stored.blocks_from(layout.content, start):
        if index and index[bisect_left(index, block.start, hi=len(index) - 1)] != block.start:
            path = index_path(split.file, layout.content)
            raise StaleIndex(path, f"it lacks the block at byte {block.start}")
        yield block.raw, block.start < split.end
