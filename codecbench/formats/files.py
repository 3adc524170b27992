"""codecbench.open: one front door, shaped like the built-in open."""

import atexit
import builtins
import errno
import io
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import IO, Any, Literal, TextIO, overload
from weakref import WeakKeyDictionary

from codecbench.codecs import Codec, Source, codec_for, get_codec
from codecbench.codecs.parallel import thread_count
from codecbench.codecs.source import MAX_WINDOW
from codecbench.codecs.streams import Writer, reader_of
from codecbench.errors import CodecbenchError
from codecbench.formats.reading import content, copy, format_to_read
from codecbench.formats.storage import exists, is_url, local_path, open_stored, redact
from codecbench.outputs import StrPath, staged

File = StrPath | IO[bytes] | io.IOBase
"""A path, a URL, or a binary file that its owner will close."""


@overload
def open(
    file: File,
    mode: Literal["r", "w", "x", "a", "rt", "wt", "xt", "at"] = "r",
    *,
    codec: str | Codec | None = None,
    threads: int | None = None,
    max_window: int = MAX_WINDOW,
    encoding: str | None = None,
    errors: str | None = None,
    newline: str | None = None,
) -> TextIO: ...
@overload
def open(
    file: File,
    mode: Literal["rb"],
    *,
    codec: str | Codec | None = None,
    threads: int | None = None,
    max_window: int = MAX_WINDOW,
) -> io.BufferedReader: ...
@overload
def open(
    file: File,
    mode: Literal["wb", "xb", "ab"],
    *,
    codec: str | Codec | None = None,
    threads: int | None = None,
) -> io.BufferedIOBase: ...
def open(
    file: File,
    mode: str = "r",
    *,
    codec: str | Codec | None = None,
    threads: int | None = None,
    max_window: int = MAX_WINDOW,
    encoding: str | None = None,
    errors: str | None = None,
    newline: str | None = None,
) -> TextIO | io.BufferedIOBase:
    """Open a file through the codec that its extension names, or through `codec`.

    Text is UTF-8 unless `encoding` says otherwise. Reading gives all of the data or raises
    DamagedData. A file that is written takes its name when it is closed, and not at all if an
    exception leaves its `with` block.
    """
    action, binary = mode.strip("bt"), "b" in mode
    if action not in ("r", "w", "x", "a") or len(mode) > 2:
        raise ValueError(f"invalid mode: {mode!r}. Use r, w, x or a, with b for binary.")
    if binary and (encoding, errors, newline) != (None, None, None):
        raise ValueError("binary mode takes no encoding, errors or newline")
    encoding = encoding or "utf-8"
    if not binary:
        io.TextIOWrapper(io.BytesIO(), encoding, errors, newline)  # fails before a file is touched
    if action == "r":
        reader = _open_to_read(file, codec, thread_count(threads), max_window)
        return reader if binary else io.TextIOWrapper(reader, encoding, errors, newline)
    stream: Any = _open_to_write(file, action, codec, thread_count(threads))
    writer: _FileWriter | _TextWriter
    writer = stream if binary else _TextWriter(stream, encoding, errors, newline)
    _WRITERS[writer] = os.getpid()
    return writer


@contextmanager
def source_of(file: File, max_window: int = MAX_WINDOW) -> Iterator[Source]:
    """The stored bytes of `file`."""
    if isinstance(file, str | os.PathLike):
        with open_stored(file) as stream:
            yield Source(stream, name_of(file), max_window=max_window)
    elif isinstance(file, io.TextIOBase):
        raise TypeError("the file must be open in binary mode")
    else:
        yield Source(file, name_of(file), max_window=max_window)


@contextmanager
def sink_of(
    file: File, *, overwrite: bool, permissions: int = 0o666
) -> Iterator[IO[bytes] | io.IOBase]:
    """Somewhere to store bytes. A regular file appears only if the block succeeds."""
    if not isinstance(file, str | os.PathLike):
        yield file
        file.flush()
        return
    if is_url(file):
        from codecbench.formats.transfers import create_remote

        with create_remote(os.fspath(file), overwrite=overwrite) as remote:
            yield remote
        return
    path = local_path(file)
    if is_stream(path):
        with builtins.open(path, "ab") as sink:  # "wb" would empty a file behind /dev/stdout
            yield sink
        return
    if os.path.isdir(path):
        raise CodecbenchError(f"{path} is a folder. Name a file.")
    if overwrite and os.path.exists(path):
        path, permissions = os.path.realpath(path), permissions & os.stat(path).st_mode
    opener = partial(os.open, mode=permissions)
    with staged(path, overwrite=overwrite) as scratch:
        with builtins.open(scratch, "xb", opener=opener) as sink:
            yield sink
        _remove_companions(path)


def is_stream(path: StrPath) -> bool:
    """Whether `path` is a pipe or a device, such as /dev/stdout."""
    standard = os.fspath(path).startswith(("/dev/std", "/dev/fd/"))
    return standard or (os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path)))


def name_of(file: File) -> str:
    """What to call `file` in a message."""
    name = file if isinstance(file, str | os.PathLike) else getattr(file, "name", "")
    return redact(name) if isinstance(name, str | os.PathLike) else ""


def _remove_companions(path: str) -> None:
    """By the checksums or the index of an earlier file, Hadoop would refuse or misread this one."""
    folder, name = os.path.split(path)
    index = [f"{name}.index", f".{name}.index.crc"] if name.lower().endswith(".lzo") else []
    for companion in (f".{name}.crc", *index):
        if os.path.isfile(stale := os.path.join(folder, companion)):
            os.remove(stale)


def _open_to_read(
    file: File, codec: str | Codec | None, threads: int, max_window: int
) -> io.BufferedReader:
    def pieces() -> Iterator[bytes]:
        with source_of(file, max_window) as source:
            format = format_to_read(source, codec)
            yield b""
            yield from content(source, format, threads)

    opened = pieces()
    next(opened)  # A missing file fails now, and closing the reader closes the file.
    return reader_of(opened, name_of(file))


def _open_to_write(file: File, action: str, spec: str | Codec | None, threads: int) -> Writer:
    codec = get_codec(spec or codec_for(name_of(file)) or "none")
    with ExitStack() as stack:
        if action == "x" and isinstance(file, str | os.PathLike) and exists(file):
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), redact(file))
        if action == "a" and isinstance(file, str) and is_url(file):
            raise CodecbenchError(f"{redact(file)}: only a local file can be added to.")
        sink = stack.enter_context(sink_of(file, overwrite=action != "x"))
        writer = _FileWriter(sink, codec, threads, name_of(file), stack.pop_all())
    if action == "a" and isinstance(file, str | os.PathLike) and os.path.isfile(file):
        # Hadoop drops what is joined to some streams, so the old data goes into the new one.
        try:
            with source_of(file) as source:
                copy(format_to_read(source, codec).decode(source, threads), writer)
        except BaseException:
            writer.abandon()
            raise
    return writer


class _Abandoned(Exception):
    """Thrown into a sink to discard it."""


class _FileWriter(Writer):
    """A writer that owns its sink, and keeps it only if the stream is ended."""

    def __init__(
        self, sink: IO[bytes] | io.IOBase, codec: Codec, threads: int, name: str, owned: ExitStack
    ) -> None:
        self.name, self._owned = name, owned
        _SINKS.add(owned)
        super().__init__(sink, codec.encoder(), threads)

    def close(self) -> None:
        super().close()
        _SINKS.discard(self._owned)
        self._owned.close()

    def abandon(self) -> None:
        super().abandon()
        _SINKS.discard(self._owned)
        self._owned.__exit__(_Abandoned, _Abandoned(), None)


class _TextWriter(io.TextIOWrapper):
    buffer: Any

    def abandon(self) -> None:
        self.buffer.abandon()

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind:
            self.abandon()
        self.close()


# As with the built-in open, a file that is dropped or left open is still finished.
_SINKS: set[ExitStack] = set()  # held here, so that the collector reaches a writer first
_WRITERS: WeakKeyDictionary[_FileWriter | _TextWriter, int] = WeakKeyDictionary()


@atexit.register
def _finish_open_files() -> None:
    failed = hasattr(sys, "last_value") and not hasattr(sys, "ps1")  # an exception ended a script
    for writer, owner in list(_WRITERS.items()):
        if owner == os.getpid():  # or this is a fork, and the file is its parent's
            writer.abandon() if failed else writer.close()
