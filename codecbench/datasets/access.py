"""What a file is, and a piece of it from anywhere, for sampling."""

import warnings
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from codecbench.codecs import Codec, Source, codec_for, zstd_frames
from codecbench.datasets.blocks import INDEXABLE, OpenFile, Unpacked, opened
from codecbench.datasets.indexes import UnusableIndex, trusted_index
from codecbench.datasets.listing import DataFile
from codecbench.errors import CodecbenchError, CodecbenchWarning, DamagedData
from codecbench.formats.lines import BOM, first_line_end, last_line_end
from codecbench.formats.reading import format_to_read
from codecbench.formats.recognise import Format
from codecbench.formats.sequencefile import Reader
from codecbench.units import KiB, MiB

_PLAIN = ("plain", "empty")


class Layout(NamedTuple):
    """How a file is stored."""

    content: Format
    codec: str | None
    """The name of its codec, also inside a SequenceFile."""
    splittable: bool
    """Whether Hadoop can split it, with hadoop-lzo for an indexed .lzo."""
    seekable: bool
    """Whether `read_at` can start elsewhere than at the head."""
    blocks: Sequence[int] = ()
    """The offsets from its index, if it has one that can be trusted."""

    @property
    def format(self) -> str:
        return self.content.name

    @property
    def container(self) -> bool:
        """Whether it is Parquet, ORC or Avro, which have no lines."""
        return self.content.container and self.format != "sequencefile"


class Piece(NamedTuple):
    """Decompressed lines, whole unless one would take up most of the piece."""

    data: bytes
    start: int
    end: int
    """The stored range that was decompressed. It may have held more than `data`."""
    stored_bytes: float
    """The share of that range that `data` stands for."""
    at_end: bool
    """Whether `data` runs to the end of the file."""


def describe(file: DataFile) -> Layout:
    """Read the head of `file`, and its index if it has one."""
    with opened(file, 32 * KiB) as stored:
        source = stored.source()
        format, named = format_to_read(source), hadoop_codec(file)
        if format.name == "sequencefile":
            codec = Reader(source).codec.name
            return Layout(format, None if codec == "none" else codec, True, True)
        if format.name in INDEXABLE:
            blocks = _index_or_nothing(stored, format)
            splittable = bool(blocks) and format.name == "lzop" and file.path.endswith(".lzo")
            seekable = len(blocks) > 1 or _can_search(stored, format)
            return Layout(format, format.codec, splittable, seekable, blocks)
    if format.name == "bzip2":
        return Layout(format, "bzip2", named is not None and named.name == "bzip2", True)
    plain = format.name in _PLAIN
    return Layout(format, format.codec, format.container or (plain and not named), plain)


def hadoop_codec(file: DataFile) -> Codec | None:
    """The codec that Hadoop picks for this name. It does not know Spark's .zstd and .gzip."""
    name = file.name.removesuffix("?***")
    codec = codec_for(name)
    return codec if codec and name.lower().endswith(codec.extension) else None


def require_lines(file: DataFile, layout: Layout) -> None:
    if layout.container:
        raise CodecbenchError(
            f"{file.name} holds {layout.content.title}, which has no lines. "
            "Give text or SequenceFiles."
        )


def read_at(
    file: DataFile, stored_offset: int, raw_bytes: int, layout: Layout | None = None
) -> Piece:
    """Up to `raw_bytes` from near `stored_offset`, or from the head if the file cannot seek.

    If no block starts after the offset, the piece comes from before it.
    """
    layout = layout or describe(file)
    require_lines(file, layout)
    offset = min(max(stored_offset, 0), max(file.size - 1, 0)) if layout.seekable else 0
    if layout.format in _PLAIN:
        return _read_plain(file, offset, raw_bytes)
    with opened(file, 64 * KiB if layout.seekable else 4 * KiB) as stored:
        for back in (0, 256 * KiB, MiB, 4 * MiB):
            if offset > back and (piece := _read_near(stored, layout, offset - back, raw_bytes)):
                return piece
        return _gather(_unpack_from(stored, layout, 0, raw_bytes), raw_bytes, layout, file)


def read_through(
    file: DataFile, stored_offsets: Sequence[int], raw_bytes: int, layout: Layout
) -> list[Piece]:
    """Pieces from near rising offsets of a file that cannot seek, decoding all that is between."""
    with opened(file, 64 * KiB) as stored:
        stream = _stream(stored.source(), layout.content)
        pieces = (
            _gather(_from(stream, offset), raw_bytes, layout, file, whole_start=False)
            for offset in stored_offsets
        )
        return [piece for piece in pieces if piece.data]


def _from(stream: Iterator[Unpacked], offset: int) -> Iterator[Unpacked]:
    return (piece for piece in stream if piece.end > offset)


def _index_or_nothing(stored: OpenFile, format: Format) -> Sequence[int]:
    try:
        return trusted_index(stored, format) or ()
    except UnusableIndex as problem:
        warnings.warn(f"{problem} Until then it is ignored.", CodecbenchWarning, stacklevel=3)
        return ()


def _can_search(stored: OpenFile, format: Format) -> bool:
    """Whether blocks seem close enough together to find one from any offset."""
    if format.name == "lzop":
        return True
    source = stored.source()
    if format.name != "zstd":
        return source.number(4, "a block's length") <= MiB
    first = next(zstd_frames.frames(source), None)
    if first is None or (first.raw_size or 0) > 16 * MiB:
        return False
    return stored.search_block(format, source.offset) is not None


def _read_plain(file: DataFile, offset: int, raw_bytes: int) -> Piece:
    start = max(offset - 1, 0)  # which shows whether a line starts at the offset
    with file.open() as stream:
        stream.seek(start)
        data = stream.read(raw_bytes + offset - start)
    end = start + len(data)
    if end < min(offset + raw_bytes, file.size):
        raise DamagedData("the file has shrunk since it was listed. Try again.", end, file.name)
    lines = _trim(data, cut_before=offset > 0, cut_after=end < file.size)
    return Piece(lines, start, end, len(lines), end >= file.size)


def _read_near(stored: OpenFile, layout: Layout, offset: int, raw_bytes: int) -> Piece | None:
    def read(start: int | None) -> Piece | None:
        if start is None:
            return None
        pieces = _unpack_from(stored, layout, start, raw_bytes)
        piece = _gather(pieces, raw_bytes, layout, stored.file, whole_start=start == 0)
        return piece if piece.data else None

    if layout.format not in INDEXABLE:
        return read(offset)
    if layout.blocks:
        index = bisect_right(layout.blocks, offset) - 1
        guess = layout.blocks[index] if index > 0 else 0
    elif (guess := stored.search_block(layout.content, offset) or 0) == 0:
        return None
    try:
        return read(guess)
    except DamagedData:
        # Either the file is damaged or that was no block. A walk from the start settles it.
        return read(next((at for at in stored.block_offsets(layout.content) if at >= guess), None))


def _unpack_from(
    stored: OpenFile, layout: Layout, offset: int, raw_bytes: int
) -> Iterator[Unpacked]:
    if layout.format == "sequencefile":
        reader = Reader(stored.source(), batch_size=min(max(raw_bytes // 8, 4 * KiB), MiB))
        return reader.map(lambda batch: Unpacked(*batch[2:], reader.print(batch)), offset)
    if layout.format == "bzip2" or layout.format in INDEXABLE:
        return stored.blocks_from(layout.content, offset)
    return _stream(stored.source(), layout.content)


def _stream(source: Source, format: Format) -> Iterator[Unpacked]:
    """A decoder's output, grouped by how far it had read, so that the two keep step."""
    held, start, end = list[bytes](), 0, 0
    for raw in format.decode(source):
        if held and source.offset != end:
            yield Unpacked(start, end, b"".join(held))
            held, start = [], end
        held.append(raw)
        end = source.offset
    yield Unpacked(start, source.offset, b"".join(held))


def _gather(
    pieces: Iterator[Unpacked],
    raw_bytes: int,
    layout: Layout,
    file: DataFile,
    whole_start: bool = True,
) -> Piece:
    taken, size = list[Unpacked](), 0
    for piece in pieces:
        taken.append(piece)
        size += len(piece.raw)
        if size > raw_bytes:
            break
    if not size:
        return Piece(b"", 0, file.size, file.size, True)
    at_end = size <= raw_bytes
    start, end = 0 if whole_start else taken[0].start, file.size if at_end else taken[-1].end
    cut_before = start > 0 and layout.format != "sequencefile"
    raw = b"".join(piece.raw for piece in taken)[:raw_bytes]
    data = _trim(raw, cut_before=cut_before, cut_after=not at_end)
    return Piece(data, start, end, (end - start) * len(data) / size, at_end)


def _trim(data: bytes, *, cut_before: bool, cut_after: bool) -> bytes:
    """Drop the partial line at each cut, unless it is so long that little would be left."""
    start = first_line_end(data) if cut_before else len(BOM) * data.startswith(BOM)
    end = last_line_end(data) if cut_after else len(data)
    too_long = end <= start or len(data) - (end - start) > max(len(data) // 2, 64 * KiB)
    return data if too_long and (cut_before or cut_after) else data[start:end]
