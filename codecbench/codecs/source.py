"""Stored bytes on their way into a parser, with the position that errors name."""

import io
import os
from collections.abc import Callable
from contextlib import suppress
from enum import Enum
from typing import IO, Any

from codecbench.errors import DamagedData
from codecbench.units import KiB, MiB

Bytes = bytes | bytearray | memoryview

MAX_BLOCK = 64 * MiB
"""The largest block that is held whole, packed or raw. It is also lzop's own limit."""
MAX_WINDOW = 128 * MiB
"""The largest zstd window that is granted unasked. It is also Hadoop's limit."""

_FIRST_READ, _LARGEST_READ = 4 * KiB, MiB


class Quirk(Enum):
    """Something that we read in full, and that Hadoop under its default settings does not."""

    ZERO_PADDING = "zero padding after a member, which Hadoop refuses"
    DATA_AFTER_END = "more data after an end marker, which Hadoop drops without an error"
    LARGE_CHUNK = "a block larger than the buffer that Hadoop reads it into"
    LARGE_WINDOW = "a zstd window above 128 MiB, which Hadoop refuses"


class Source:
    """A binary stream, or bytes, read in exact amounts. `offset` is that of the next byte."""

    def __init__(
        self,
        stored: IO[bytes] | io.IOBase | Bytes,
        name: str = "",
        *,
        offset: int = 0,
        max_window: int = MAX_WINDOW,
    ) -> None:
        self.name, self.offset, self.max_window = name, offset, max_window
        self.quirks: dict[Quirk, int] = {}
        self.stream: IO[bytes] | io.IOBase
        if isinstance(stored, Bytes):
            self._held, self.stream = memoryview(stored).cast("B"), io.BytesIO()
            self._in_memory = True
        else:
            self._held, self.stream = memoryview(b""), stored
            self._in_memory = False
        # read1 returns what a pipe holds, where read would wait for more.
        read: Any = getattr(self.stream, "read1", self.stream.read)
        self._read: Callable[[int], bytes] = read
        self._at, self._read_size = 0, _FIRST_READ

    def peek(self, size: int) -> memoryview:
        """The next `size` bytes, or all that remain, left in place."""
        if self._at + size > len(self._held):
            self._fill(size)
        return self._held[self._at : self._at + size]

    def take(self, size: int, what: str) -> memoryview:
        """Exactly `size` bytes, which the format calls `what`."""
        taken = self.peek(size)
        if len(taken) < size:
            raise self.cut(what, self.offset + len(taken))
        self._at += size
        self.offset += size
        return taken

    def take_some(self, most: int) -> memoryview:
        """Up to `most` bytes, and none only at the end."""
        self.peek(1)
        return self.take(min(most, self._unread), "")

    def number(self, size: int, what: str, *, little: bool = False) -> int:
        """An unsigned integer of `size` bytes."""
        return int.from_bytes(self.take(size, what), "little" if little else "big")

    def give_back(self, data: Bytes) -> None:
        """Undo the taking of `data`."""
        if self._at >= len(data):
            self._at -= len(data)
        else:
            self._held, self._at = memoryview(b"".join((data, self._held[self._at :]))), 0
        self.offset -= len(data)

    def skip(self, size: int, what: str) -> None:
        """Pass over `size` bytes, without reading them if the stream can seek."""
        if size > self._unread + self._read_size and self.seekable():
            self.seek(self.offset + size - 1)
            if not self.peek(1):
                here = self.stream.tell()
                raise self.cut(what, self.offset - here + self.stream.seek(0, io.SEEK_END))
            size = 1
        while size:
            size -= len(self.take(min(size, _LARGEST_READ), what))

    def skip_zeros(self) -> None:
        """Pass over a run of zero bytes."""
        while bytes(self.peek(1)) == b"\0":
            run = bytes(self.peek(4 * KiB))
            self.take(len(run) - len(run.lstrip(b"\0")), "")

    def at_end(self) -> bool:
        return not self.peek(1)

    def seekable(self) -> bool:
        return not self._in_memory and hasattr(self.stream, "seekable") and self.stream.seekable()

    def local_path(self) -> str | None:
        """The path of a library's own view of this source: a whole local file, not yet read."""
        file = getattr(self.stream, "raw", self.stream)
        if not (isinstance(file, io.FileIO) and isinstance(file.name, str) and self.seekable()):
            return None
        with suppress(OSError):
            same = os.path.samestat(os.stat(file.name), os.fstat(file.fileno()))
            if same and self.offset == self.stream.tell() - self._unread == 0:
                return file.name
        return None

    def seek(self, offset: int) -> None:
        """Move to `offset`: anywhere in a seekable stream, and otherwise only forward."""
        if not self.seekable() or 0 <= offset - self.offset < self._unread:
            if offset < self.offset:
                raise io.UnsupportedOperation("cannot go back in this stream")
            self.skip(offset - self.offset, "the data before a block")
            return
        self.stream.seek(offset - self.offset - self._unread, io.SEEK_CUR)
        self._held, self._at = memoryview(b""), 0
        self.offset, self._read_size = offset, _FIRST_READ

    def note(self, quirk: Quirk, offset: int) -> None:
        """Keep the first offset at which `quirk` was met."""
        self.quirks.setdefault(quirk, offset)

    def damaged(self, problem: str, offset: int | None = None) -> DamagedData:
        return DamagedData(problem, self.offset if offset is None else offset, self.name)

    def cut(self, what: str, offset: int | None = None) -> DamagedData:
        return self.damaged(f"the data is cut short in {what}. Copy or write it again.", offset)

    def corrupt(self, what: str, cause: object, offset: int | None = None) -> DamagedData:
        return self.damaged(f"{what} is corrupt ({cause}). Restore it from a good copy.", offset)

    def check_length(self, length: int, offset: int) -> None:
        """Refuse a length field before anything is allocated for it."""
        if length > MAX_BLOCK:
            raise self.damaged(
                f"a block claims {length:,} bytes, above the limit of {MAX_BLOCK // MiB} MiB. "
                "The data is corrupt or in another format.",
                offset,
            )

    @property
    def _unread(self) -> int:
        return len(self._held) - self._at

    def _fill(self, size: int) -> None:
        if self._in_memory:
            return
        parts: list[Bytes] = [self._held[self._at :]] if self._unread else []
        missing = size - self._unread
        # A large read is exact, so that nothing is left over to be copied next time.
        least = self._read_size if size < _LARGEST_READ // 2 else 0
        while missing > 0 and (more := self._read(max(missing, least))):
            parts.append(more)
            missing -= len(more)
            self._read_size = min(4 * self._read_size, _LARGEST_READ)
        self._held, self._at = memoryview(parts[0] if len(parts) == 1 else b"".join(parts)), 0
