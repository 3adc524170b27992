"""File objects over a codec's encoder and decoder."""

import io
from collections.abc import Generator, Iterable, Iterator
from functools import partial
from typing import IO, TYPE_CHECKING, Any, Generic, TypeVar

from codecbench.codecs.parallel import Pipeline
from codecbench.codecs.source import Bytes
from codecbench.units import KiB, MiB

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer, WriteableBuffer

Packed = TypeVar("Packed")


class Encoder(Generic[Packed]):
    """Makes one stream from pieces of `piece_size` bytes, of which only the last is shorter.

    The cuts do not depend on the writes or on the threads, so neither does the stream.
    """

    piece_size = MiB
    parallel = True
    """Whether `pack` may run on several threads. If not, it is called in order."""

    def start(self) -> bytes:
        return b""

    def pack(self, piece: memoryview, before: memoryview) -> Packed:
        """Do the heavy work for `piece`, which follows the piece `before`."""
        raise NotImplementedError

    def join(self, packed: Packed) -> bytes:
        """The bytes to store for a packed piece. Called in order."""
        assert isinstance(packed, bytes)
        return packed

    def finish(self, size: int) -> bytes:
        """The end of a stream of `size` raw bytes."""
        return b""


class Writer(io.BufferedIOBase):
    """Compresses into `sink`, which stays open. Closing ends the stream; an exception does not,
    so that what was written before it cannot pass for the whole.
    """

    def __init__(self, sink: IO[bytes] | io.IOBase, encoder: Encoder[Any], threads: int) -> None:
        self.piece_size = encoder.piece_size
        self._sink, self._encoder = sink, encoder
        self._threaded = threads > 1 and encoder.parallel
        self._pipeline = Pipeline[Any](threads)
        self._partial, self._before, self._size = bytearray(), memoryview(b""), 0
        self._last_byte = b""
        self._store(encoder.start())

    def writable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._size

    def write(self, data: "ReadableBuffer", /) -> int:
        if self.closed:
            raise ValueError("write to closed file")
        view = memoryview(data)
        size = view.nbytes
        self._size += size
        room = self.piece_size - len(self._partial)
        if size < room:
            self._partial += view
            return size
        # The caller may reuse a mutable buffer while our threads are still at work on it.
        view = memoryview(
            view if view.contiguous and isinstance(view.obj, bytes) else bytes(view)
        ).cast("B")
        try:
            if self._partial:
                self._partial += view[:room]
                self._pack(memoryview(self._partial), self._threaded)
                view = view[room:]
            while len(view) >= self.piece_size:
                self._pack(view[: self.piece_size], self._threaded)
                view = view[self.piece_size :]
        except BaseException:
            self.abandon()
            raise
        self._partial = bytearray(view)
        return size

    def close(self) -> None:
        if self.closed:
            return
        try:
            if self._partial:
                self._pack(memoryview(self._partial), self._threaded and bool(self._before))
            self._join(self._pipeline.drain())
            self._store(self._encoder.finish(self._size))
            write_all(self._sink, self._last_byte)
        except BaseException:
            self.abandon()
            raise
        self._release()

    def abandon(self) -> None:
        """Close without ending the stream."""
        self._release()

    def _release(self) -> None:
        self._pipeline.close()
        super().close()

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind:
            self.abandon()
        else:
            self.close()

    def _pack(self, piece: memoryview, threaded: bool) -> None:
        work = partial(self._encoder.pack, piece, self._before)
        self._before = piece
        self._join(self._pipeline.submit(work, 2 * len(piece)) if threaded else [work()])

    def _join(self, results: Iterable[Any]) -> None:
        for packed in results:
            self._store(self._encoder.join(packed))

    def _store(self, data: bytes) -> None:
        """All but the last byte. A run of whole blocks or frames would pass for a whole stream."""
        if data:
            write_all(self._sink, self._last_byte)
            write_all(self._sink, memoryview(data)[:-1])
            self._last_byte = data[-1:]


def write_all(sink: IO[bytes] | io.IOBase, data: Bytes) -> None:
    """Write every byte, though an unbuffered file may take only some at a time."""
    while data:
        taken = sink.write(data)
        data = b"" if taken is None else memoryview(data)[taken:]


class _Pieces(io.RawIOBase):
    def __init__(self, pieces: Iterator[bytes], name: str) -> None:
        self.name = name
        self._pieces, self._held, self._position = pieces, memoryview(b""), 0
        self._failure: BaseException | None = None

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def readinto(self, buffer: "WriteableBuffer", /) -> int:
        self._held = self._held or memoryview(self._next())
        target = memoryview(buffer).cast("B")
        size = min(len(target), len(self._held))
        target[:size], self._held = self._held[:size], self._held[size:]
        self._position += size
        return size

    def readall(self) -> bytes:
        whole = io.BytesIO()  # grows in place, where a join would hold everything twice
        whole.write(self._held)
        whole.writelines(iter(self._next, b""))
        self._held = memoryview(b"")
        self._position += whole.tell()
        return whole.getvalue()

    def close(self) -> None:
        if isinstance(self._pieces, Generator):
            self._pieces.close()
        super().close()

    def _next(self) -> bytes:
        if self._failure:  # A generator that has raised looks like a clean end of file.
            raise self._failure
        try:
            return next(filter(None, self._pieces), b"")
        except BaseException as error:
            self._failure = error
            raise


def reader_of(pieces: Iterator[bytes], name: str = "") -> io.BufferedReader:
    """A binary file that reads `pieces`, and closes them when it is closed."""
    return io.BufferedReader(_Pieces(pieces, name), 64 * KiB)
