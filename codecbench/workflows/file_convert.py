"""Compressing or decompressing one file: the work that a thread or a Spark task is given."""

import io
import os
from collections.abc import Callable, Iterator
from typing import IO, NamedTuple

from codecbench.codecs import Codec, Source
from codecbench.codecs.streams import write_all
from codecbench.errors import CodecbenchError
from codecbench.formats.files import File, name_of, sink_of, source_of
from codecbench.formats.reading import content, copy, format_to_read
from codecbench.formats.recognise import FORMATS, Format, codec_named_by, recognise
from codecbench.workflows.file_plan import Route, is_file_path


class Conversion(NamedTuple):
    codec: Codec | None
    """What to write. None decompresses."""
    source_codec: str | Codec | None
    sequencefile: str | None
    threads: int
    max_window: int
    overwrite: bool


class Converted(NamedTuple):
    source: str
    target: str
    bytes_read: int
    bytes_written: int


def convert_file(
    how: Conversion, route: Route, advance: Callable[[int], None] = lambda _: None
) -> Converted:
    """Write one target whole. `advance` hears how many stored bytes have been read."""
    with source_of(route.source, how.max_window) as source:
        format = _format_of(how, route.source, source)
        local = isinstance(route.source, str) and os.path.isfile(route.source)
        # The copy of a private file is private.
        permissions = os.stat(str(route.source)).st_mode & 0o666 | 0o200 if local else 0o666
        with sink_of(route.target, overwrite=how.overwrite, permissions=permissions) as stored:
            sink = _Counted(stored, lambda: advance(source.offset))
            _write(how, source, format, sink)
    return Converted(source.name, name_of(route.target), source.offset, sink.size)


def is_sequencefile(file: File) -> bool:
    with source_of(file) as source:
        return bytes(source.peek(3)) == b"SEQ" and recognise(source).name == "sequencefile"


def refuse_container(source: Source, format: Format, advice: str) -> None:
    if format.container and format.name != "sequencefile":
        raise CodecbenchError(
            f"{source.name or 'The input'} is {format.title}, which holds records and compresses "
            f"them inside itself. {advice}"
        )


def _format_of(how: Conversion, file: File, source: Source) -> Format:
    named = how.source_codec or codec_named_by(source)
    if how.codec:
        # With no extension to say otherwise, compress keeps every byte, even of a .tgz.
        format = format_to_read(source, how.source_codec)
        refuse_container(source, format, "Have the job that writes it set the codec.")
        return format if named or format.container else FORMATS["plain"]
    if not named and is_file_path(file):
        return FORMATS["plain"]  # It lies in a folder among compressed files, and is copied.
    format = format_to_read(source, how.source_codec)
    refuse_container(source, format, "Rename it, and read it with a tool for that format.")
    if format.name == "sequencefile":
        raise no_codec(source.name, format)
    if not named and format.name == "plain":
        raise CodecbenchError("The input does not show its codec. Name it with --codec.")
    return format


def no_codec(name: str, format: Format) -> CodecbenchError:
    """Why a file cannot be decompressed, and what to do about it."""
    if format.name == "sequencefile":
        advice = "Print it with cat, or rewrite it with compress --codec none."
    elif format.codec:
        advice = f"Decompress it with --codec {format.codec} -o OUT."
    else:
        advice = "`codecbench codecs` lists the extensions."
    holds = "no compression that is known here" if format.name == "plain" else format.title
    return CodecbenchError(f"No codec found for {name or 'the input'}. It holds {holds}. {advice}")


def _write(how: Conversion, source: Source, format: Format, sink: io.IOBase) -> None:
    if how.codec and format.name == "sequencefile":
        from codecbench.formats.sequencefile import repack

        repack(source, sink, how.codec, how.sequencefile, how.threads)
    elif how.codec and how.sequencefile:
        from codecbench.formats.sequencefile import pack

        pack(content(source, format, how.threads), sink, how.codec, how.sequencefile, how.threads)
    elif how.codec:
        with how.codec.writer(sink, how.threads) as writer:
            plain = format.name == "plain"
            pieces = (
                _cut(source, writer.piece_size) if plain else content(source, format, how.threads)
            )
            copy(pieces, writer)
    else:
        copy(content(source, format, how.threads), sink)


def _cut(source: Source, size: int) -> Iterator[memoryview]:
    """Pieces of the size that the writer packs, which it can then take without copying."""
    while piece := source.peek(size):
        yield source.take(len(piece), "")


class _Counted(io.RawIOBase):
    def __init__(self, sink: IO[bytes] | io.IOBase, on_write: Callable[[], None]) -> None:
        self._sink, self._on_write, self.size = sink, on_write, 0

    def write(self, data: bytes, /) -> int:  # type: ignore[override]
        write_all(self._sink, data)
        self.size += (size := memoryview(data).nbytes)
        self._on_write()
        return size
