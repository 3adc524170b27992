"""Reading a compressed file from the middle, at a block that is known or has to be found."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO, NamedTuple

from codecbench.codecs import Quirk, Seekable, Source, bzip2_blocks, get_codec, zstd_frames
from codecbench.codecs.blocks import LENGTHS
from codecbench.datasets.listing import DataFile
from codecbench.errors import DamagedData
from codecbench.formats.recognise import Format
from codecbench.formats.storage import is_url
from codecbench.units import KiB, MiB

INDEXABLE = ("lzop", "zstd", "hadoop-snappy", "hadoop-lz4", "hadoop-lzo")

_FRAME = re.compile(re.escape(zstd_frames.MAGIC))
_TWO_LENGTHS = re.compile(rb"\x00(?=[\x00-\x10]..\x00[\x00-\x13]..)", re.DOTALL)
_WINDOW, _MOST_PROBES = 32 * KiB, 256


class Unpacked(NamedTuple):
    """Decompressed bytes, the start of the block that they are from, and where they end in it."""

    start: int
    end: int
    raw: bytes


class OpenFile:
    """One handle, from which each parser reads in turn."""

    def __init__(self, file: DataFile, stream: BinaryIO, step: int | None) -> None:
        self.file, self._stream, self._step = file, stream, step
        self.quirks: dict[Quirk, int] = {}
        """What the latest parser met that Hadoop would not read."""

    def source(self) -> Source:
        """A source at the start of the file. It takes over from any earlier one."""
        self._stream.seek(0)
        stream = _InSteps(self._stream, self._step) if self._step else self._stream
        source = Source(stream, self.file.name)
        self.quirks = source.quirks
        return source

    def blocks_from(self, format: Format, offset: int) -> Iterator[Unpacked]:
        """The data from the block at `offset` on; for bzip2, from the first at or after it."""
        source = self.source()
        if format.name == "bzip2":
            return map(Unpacked._make, bzip2_blocks.blocks_from(source, offset))
        pieces = _parser(format).read_from(source, offset)
        return (Unpacked(start, source.offset, raw) for start, raw in pieces)

    def block_offsets(self, format: Format) -> Iterator[int]:
        source = self.source()
        if format.name == "bzip2":
            return bzip2_blocks.block_offsets(source)
        return (block.offset for block in _parser(format).blocks(source))

    def starts_block(self, format: Format, offset: int) -> bool:
        """Whether what is at `offset` decompresses as a block."""
        try:
            first = next(self.blocks_from(format, offset), None)
        except DamagedData:
            return False
        if format.name == "zstd":  # whose magic is proof enough, and whose frames may be empty
            return offset < self.file.size
        return first is not None and first.start == offset

    def search_block(self, format: Format, offset: int) -> int | None:
        """Something soon after `offset` that looks like a block and decompresses as one.

        That is good enough to sample from, but only a walk from the start is proof.
        """
        pattern, reach = _TWO_LENGTHS, 2 * MiB
        if format.name == "zstd":
            # A file of one frame is searched in vain, which must cost little if it is remote.
            remote = min(4 * MiB, self.file.size // 16)
            pattern, reach = _FRAME, remote if is_url(self.file.path) else 17 * MiB
        probes = 0
        for start in range(offset, min(offset + reach, self.file.size), _WINDOW):
            self._stream.seek(start)
            window = self._stream.read(_WINDOW + LENGTHS.size - 1)
            for at in (match.start() for match in pattern.finditer(window)):
                if pattern is _FRAME or _plausible(*LENGTHS.unpack_from(window, at)):
                    if self.starts_block(format, start + at):
                        return start + at
                    if (probes := probes + 1) == _MOST_PROBES:
                        return None
        return None


@contextmanager
def opened(file: DataFile, step: int | None = None) -> Iterator[OpenFile]:
    """Open `file` for parsers. They read at most `step` bytes ahead, if that is given."""
    with file.open() as stream:
        yield OpenFile(file, stream, step)


def _parser(format: Format) -> Seekable:
    codec = get_codec(format.codec or "none")
    assert isinstance(codec, Seekable)
    return codec


def _plausible(raw_size: int, packed_size: int) -> bool:
    return raw_size >= KiB and raw_size // 300 <= packed_size <= raw_size + raw_size // 6 + 67


class _InSteps(io.RawIOBase):
    """Gives short reads, so that a Source holds little that nobody has asked for."""

    def __init__(self, stream: BinaryIO, step: int) -> None:
        self._stream, self._step = stream, step

    def read(self, size: int = -1, /) -> bytes:
        return self._stream.read(min(size, self._step))

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        return self._stream.seek(offset, whence)
