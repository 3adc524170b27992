"""SequenceFiles by path, and from text or from one another."""

import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO, Any

from codecbench.codecs import Codec, Source
from codecbench.codecs.parallel import default_threads
from codecbench.formats.files import sink_of, source_of
from codecbench.formats.lines import whole_lines
from codecbench.formats.sequencefile.reader import Reader
from codecbench.formats.sequencefile.text import numbered_lines
from codecbench.formats.sequencefile.writer import Writer
from codecbench.outputs import StrPath

Sink = IO[bytes] | io.IOBase


@contextmanager
def read(path: StrPath, *, threads: int | None = None) -> Iterator[Reader]:
    """Open the SequenceFile at a path or URL."""
    with source_of(path) as source:
        yield Reader(source, threads or default_threads())


@contextmanager
def create(
    path: StrPath,
    key_class: str = "Text",
    value_class: str = "Text",
    codec: Codec | str | None = None,
    compression: str | None = None,
    *,
    overwrite: bool = False,
    **options: Any,
) -> Iterator[Writer]:
    """Write a SequenceFile, which appears only if the block succeeds. `options` are Writer's."""
    options.setdefault("threads", default_threads())
    with (
        sink_of(path, overwrite=overwrite) as sink,
        Writer(sink, key_class, value_class, codec, compression, **options) as writer,
    ):
        yield writer


def text_pieces(source: Source, threads: int = 1) -> Iterator[bytes]:
    """A SequenceFile as key TAB value lines."""
    yield from Reader(source, threads).lines()


def pack(
    text: Iterable[bytes], sink: Sink, codec: Codec, compression: str | None, threads: int = 1
) -> None:
    """Write each line of `text` as a record: (its number from 0, the line without its end)."""
    number = 0
    with Writer(sink, "LongWritable", "Text", codec, compression, threads=threads) as writer:
        for buffer in whole_lines(text, "The input"):
            for batch in numbered_lines(buffer, number):
                writer.write(batch)
                number += len(batch.keys)


def repack(
    source: Source, sink: Sink, codec: Codec, compression: str | None, threads: int = 1
) -> None:
    """Write the same records, classes and metadata under another codec."""
    reader = Reader(source, threads)
    old = reader.header
    classes = old.key_class, old.value_class
    with Writer(
        sink, *classes, codec, compression, metadata=old.metadata, threads=threads
    ) as writer:
        for batch in reader.batches():
            writer.write(batch)
