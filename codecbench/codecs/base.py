"""What every codec offers. A plug-in subclasses Codec."""

import io
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import IO, Any, ClassVar, Literal, NamedTuple

from codecbench.codecs.source import Bytes, Source
from codecbench.codecs.streams import Encoder, Writer, reader_of

__all__ = ["HADOOP_PACKAGE", "Block", "Codec", "Encoder", "Implementation", "Seekable"]

Implementation = Literal["fastest", "cluster"]
"""The fastest library there is, for our own files; or the like of what a cluster runs."""

HADOOP_PACKAGE = "org.apache.hadoop.io.compress"


class Codec(ABC):
    """One algorithm, in Hadoop's framing, at one level. Safe to share between threads."""

    name: ClassVar[str]
    algorithm: ClassVar[str]
    extension: ClassVar[str]
    hadoop_class: ClassVar[str]
    aliases: ClassVar[tuple[str, ...]] = ()
    """Other names and class names that mean this codec."""
    other_extensions: ClassVar[tuple[str, ...]] = ()
    """Suffixes that we read as this codec and that Hadoop does not know."""
    levels: ClassVar[Sequence[int]] = ()
    default_level: ClassVar[int | None] = None
    splitting: ClassVar[Literal["itself", "index", "no"]] = "no"
    """Whether Hadoop can split a file among tasks."""
    requires: ClassVar[str | None] = None
    """What a cluster needs beyond Hadoop's own jars: "libhadoop", "hadoop-lzo" or nothing."""
    job_change: ClassVar[str] = "Add its jar, and list its class in io.compression.codecs"
    chunk_limit: ClassVar[int | None] = None
    """For a block codec, the most input that Hadoop's writer puts in one chunk."""

    def __init__(
        self, level: int | None = None, implementation: Implementation = "fastest"
    ) -> None:
        self.level = self.default_level if level is None else level
        self.implementation = implementation

    @property
    def spec(self) -> str:
        """The one spelling for commands, suites and results: `gzip:6`, `snappy`."""
        return self.name if self.level is None else f"{self.name}:{self.level}"

    @property
    def ships_with_hadoop(self) -> bool:
        return not self.hadoop_class or self.hadoop_class.startswith(HADOOP_PACKAGE)

    @property
    @abstractmethod
    def library(self) -> str:
        """The name and version of what does the work."""

    @abstractmethod
    def encoder(self) -> Encoder[Any]:
        """The state of one new stream."""

    @abstractmethod
    def decode(self, source: Source, threads: int = 1) -> Iterator[bytes]:
        """All of the data in `source`, in pieces of bounded size, or else DamagedData."""

    def compress(self, data: Bytes) -> bytes:
        """`data` as one whole stream."""
        encoder, view = self.encoder(), memoryview(data).cast("B")
        parts, before = [encoder.start()], view[:0]
        for start in range(0, len(view), encoder.piece_size):
            piece = view[start : start + encoder.piece_size]
            parts.append(encoder.join(encoder.pack(piece, before)))
            before = piece
        parts.append(encoder.finish(len(view)))
        return b"".join(parts)

    def decompress(self, data: Bytes) -> bytes:
        """The content of one or more whole streams."""
        return b"".join(self.decode(Source(data)))

    def writer(self, sink: IO[bytes] | io.IOBase, threads: int = 1) -> Writer:
        """A binary file that compresses into `sink`. Closing it leaves `sink` open."""
        return Writer(sink, self.encoder(), threads)

    def reader(self, source: IO[bytes] | io.IOBase | Source, threads: int = 1) -> io.BufferedReader:
        """A binary file that decompresses `source`. Closing it leaves `source` open."""
        if not isinstance(source, Source):
            name = getattr(source, "name", "")
            source = Source(source, name if isinstance(name, str) else "")
        return reader_of(self.decode(source, threads))

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.level, self.implementation)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Codec) and self.__reduce__() == other.__reduce__()

    def __hash__(self) -> int:
        return hash(self.__reduce__())

    def __repr__(self) -> str:
        return f"<codec {self.spec}, {self.implementation}>"


class Block(NamedTuple):
    """A stretch of a file that can be decompressed without what comes before it."""

    offset: int
    end: int
    raw_size: int | None
    """None for a zstd frame that does not state it."""


class Seekable(Codec):
    """A codec whose blocks can be listed, and read from any one of them."""

    @abstractmethod
    def blocks(self, source: Source) -> Iterator[Block]:
        """Every block that holds data, found with as little decompressing as the format allows."""

    @abstractmethod
    def read_from(self, source: Source, offset: int) -> Iterator[tuple[int, bytes]]:
        """The data from the block at `offset` onward, each piece with the offset of its block.

        `source` must be at the start of the file. A large block comes in several pieces.
        """
