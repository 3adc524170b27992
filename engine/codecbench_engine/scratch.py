"""Where spills and map outputs are kept."""

import io
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from itertools import count
from pathlib import Path
from typing import BinaryIO, Protocol


class Scratch(Protocol):
    """Numbered files, written once and then read from any thread."""

    def create(self) -> AbstractContextManager[tuple[int, BinaryIO]]: ...
    def read(self, file: int, offset: int, size: int) -> bytes: ...
    def remove(self, file: int) -> None: ...


class Folder:
    """Files on disk. None stays open, so a job may have more of them than it has descriptors."""

    def __init__(self, path: Path) -> None:
        self._prefix, self._numbers = str(path / "spill-"), count()

    @contextmanager
    def create(self) -> Iterator[tuple[int, BinaryIO]]:
        file = next(self._numbers)
        with open(f"{self._prefix}{file}", "xb", 2**16) as sink:
            yield file, sink

    def read(self, file: int, offset: int, size: int) -> bytes:
        descriptor = os.open(f"{self._prefix}{file}", os.O_RDONLY)
        try:
            return os.pread(descriptor, size, offset)
        finally:
            os.close(descriptor)

    def remove(self, file: int) -> None:
        os.unlink(f"{self._prefix}{file}")


class Memory:
    def __init__(self) -> None:
        self._files, self._numbers = dict[int, bytes](), count()

    @contextmanager
    def create(self) -> Iterator[tuple[int, BinaryIO]]:
        file, sink = next(self._numbers), io.BytesIO()
        yield file, sink
        self._files[file] = sink.getvalue()

    def read(self, file: int, offset: int, size: int) -> bytes:
        return self._files[file][offset : offset + size]

    def remove(self, file: int) -> None:
        del self._files[file]
