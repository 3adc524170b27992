"""Zstandard. Our files are runs of whole frames, which read in parallel and can be sampled."""

import threading
from collections.abc import Iterator
from functools import cached_property, partial
from itertools import islice

import zstandard

from codecbench.codecs.base import HADOOP_PACKAGE, Block, Encoder, Seekable
from codecbench.codecs.members import SerialEncoder
from codecbench.codecs.parallel import Job, ahead, in_batches
from codecbench.codecs.source import Bytes, Source
from codecbench.codecs.zstd_frames import LARGEST_BLOCK, Frame, check_window, frame_body, frames
from codecbench.units import GiB, MiB

_LARGEST_FRAME = 16 * MiB
"""The most raw data that we put in a frame, or decompress in one call."""


class Zstd(Seekable):
    name = "zstd"
    algorithm = "Zstandard"
    extension = ".zst"
    other_extensions = (".zstd",)
    hadoop_class = f"{HADOOP_PACKAGE}.ZStandardCodec"
    aliases = ("zst", "io.airlift.compress.zstd.ZstdCodec")
    levels = range(1, 23)
    default_level = 3
    requires = "libhadoop"
    job_change = "Nothing, if every node's libhadoop has zstd (see hadoop checknative)"
    level: int

    @property
    def library(self) -> str:
        return "libzstd {}.{}.{}".format(*zstandard.ZSTD_VERSION)

    def encoder(self) -> Encoder[bytes]:
        if self.implementation == "cluster":
            return SerialEncoder(self._new_compressor().compressobj())
        return _Frames(self)

    def compress(self, data: Bytes) -> bytes:
        contexts = self._contexts
        if not hasattr(contexts, "compressor"):
            contexts.compressor = self._new_compressor()
        packed: bytes = contexts.compressor.compress(data)
        return packed

    def decompress(self, data: Bytes) -> bytes:
        source = Source(data)
        if frame := next(frames(source), None):
            most = LARGEST_BLOCK * sum(1 for _ in frame_body(source, frame))
            alone = not frame.offset and source.at_end() and frame.window <= source.max_window
            if alone and frame.raw_size != 0 and (frame.raw_size or 0) <= most <= GiB:
                return self._unpack(source, frame, data, most)  # in one call, with no copies
        return super().decompress(data)

    def decode(self, source: Source, threads: int = 1) -> Iterator[bytes]:
        upcoming = frames(source)
        large: list[Frame] = []

        def small_frames() -> Iterator[Job[bytes]]:
            for frame in upcoming:
                if not frame.raw_size or frame.raw_size > _LARGEST_FRAME:
                    large.append(frame)
                    return
                stored = _whole_frame(source, frame)
                yield partial(self._unpack, source, frame, stored), frame.raw_size

        while True:
            yield from in_batches(small_frames(), threads)
            if not large:
                return
            yield from ahead(self._stream(source, large.pop()), source, threads)

    def read_from(self, source: Source, offset: int) -> Iterator[tuple[int, bytes]]:
        source.seek(offset)
        for frame in frames(source):
            for raw in self._stream(source, frame):
                yield frame.offset, raw

    def blocks(self, source: Source) -> Iterator[Block]:
        for frame in frames(source):
            for _ in frame_body(source, frame):
                pass
            yield Block(frame.offset, source.offset, frame.raw_size)

    @cached_property
    def _contexts(self) -> threading.local:
        """Each thread's own contexts: making one costs more than a small input does."""
        return threading.local()

    def _new_compressor(self) -> zstandard.ZstdCompressor:
        ours = self.implementation == "fastest"  # Hadoop writes neither checksum nor size.
        return zstandard.ZstdCompressor(self.level, write_checksum=ours, write_content_size=ours)

    def _unpack(self, source: Source, frame: Frame, stored: Bytes, most: int = 0) -> bytes:
        decompressor = self._borrow()
        try:
            return decompressor.decompress(stored, most)
        except zstandard.ZstdError as error:
            raise source.corrupt("this zstd frame", error, frame.offset) from None
        finally:
            self._contexts.decompressor = decompressor

    def _stream(self, source: Source, frame: Frame) -> Iterator[bytes]:
        check_window(source, frame)
        decompressor, body, at = self._borrow(), frame_body(source, frame), frame.offset
        stream = decompressor.decompressobj(write_size=min(frame.window, MiB) or 1)
        try:
            stream.decompress(frame.header)
            # The library takes no cap on its output, so it is given a few blocks at a time.
            while blocks := b"".join(islice(body, 8)):
                if raw := stream.decompress(blocks):
                    yield raw
                at = source.offset
        except zstandard.ZstdError as error:
            raise source.corrupt("the zstd frame near here", error, at) from None
        if not stream.eof:
            raise source.cut("a zstd frame")
        if frame.window <= _LARGEST_FRAME:
            self._contexts.decompressor = decompressor

    def _borrow(self) -> zstandard.ZstdDecompressor:
        """This thread's decompressor, which no other stream can use until it is put back."""
        idle = vars(self._contexts).pop("decompressor", None)
        return idle or zstandard.ZstdDecompressor(max_window_size=2**31)


def _whole_frame(source: Source, frame: Frame) -> bytes:
    parts: list[Bytes] = [frame.header]
    for block in frame_body(source, frame):
        parts.append(block)
        source.check_length(source.offset - frame.offset, frame.offset)
    return b"".join(parts)


class _Frames(Encoder[bytes]):
    def __init__(self, codec: Zstd) -> None:
        # Each frame starts with an empty window, which costs little if it is two windows long.
        window = 2 ** zstandard.ZstdCompressionParameters.from_level(codec.level).window_log
        self._codec, self.piece_size = codec, min(max(2 * window, 4 * MiB), _LARGEST_FRAME)

    def pack(self, piece: memoryview, before: memoryview) -> bytes:
        return self._codec.compress(piece)

    def finish(self, size: int) -> bytes:
        return b"" if size else self._codec.compress(b"")
