"""Hadoop's block framing, which snappy, LZ4 and raw LZO share.

    block = u32 raw length, chunk*      chunks follow until they have given that many bytes
    chunk = u32 packed length, payload

There is no magic and no checksum.
"""

import io
import struct
from abc import abstractmethod
from collections import deque
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import partial
from typing import ClassVar

from codecbench.codecs.base import Block, Encoder, Seekable
from codecbench.codecs.parallel import Job, in_order
from codecbench.codecs.source import MAX_BLOCK, Bytes, Quirk, Source
from codecbench.units import KiB, MiB

LENGTHS = struct.Struct(">II")
END = bytes(4)


class BadChunk(Exception):
    """A payload that its library cannot decompress into the room given."""


class BlockCodec(Seekable):
    """A codec in this framing. A subclass supplies the algorithm."""

    chunk_limit: ClassVar[int]
    hadoop_buffer: ClassVar[int] = 256 * KiB
    """What a chunk must fit, packed and raw, for Hadoop to read it under its default settings."""

    @abstractmethod
    def pack_chunk(self, raw: memoryview) -> Bytes:
        """The bare payload for `raw`."""

    @abstractmethod
    def unpack_chunk(self, packed: memoryview, most: int) -> bytes:
        """The content of a payload. Raises BadChunk if it is corrupt or above `most` bytes."""

    def unpack_into(self, packed: memoryview, room: memoryview) -> int:
        """As `unpack_chunk`, into the start of `room`. Returns the size."""
        raw = self.unpack_chunk(packed, len(room))
        room[: len(raw)] = raw
        return len(raw)

    def chunk_size(self, packed: memoryview, most: int) -> int:
        """The raw size of a payload. No header states it, so only snappy can avoid the work."""
        return len(self.unpack_chunk(packed, most))

    def encoder(self) -> Encoder[bytes]:
        return _BlockEncoder(self)

    def compress(self, data: Bytes) -> bytes:
        view, parts = memoryview(data).cast("B"), list[Bytes]()
        for start in range(0, len(view), self.chunk_limit):
            raw = view[start : start + self.chunk_limit]
            packed = self.pack_chunk(raw)
            parts += LENGTHS.pack(len(raw), len(packed)), packed
        return b"".join(parts) or END

    def decompress(self, data: Bytes) -> bytes:
        view, blocks, at = memoryview(data).cast("B"), list[tuple[memoryview, int]](), 0
        while at + LENGTHS.size <= len(view):
            size, length = LENGTHS.unpack_from(view, at)
            if not 0 < size <= min(self.hadoop_buffer, 255 * length):
                break
            at += LENGTHS.size + length
            blocks.append((view[at - length : at], size))
        if at == len(view):  # Almost surely each block is one chunk, so the total is known.
            with suppress(BadChunk):
                return self._unpack_together(blocks)
        return super().decompress(data)

    def _unpack_together(self, blocks: list[tuple[memoryview, int]]) -> bytes:
        whole, at = io.BytesIO(bytes(sum(size for _, size in blocks))), 0
        with whole.getbuffer() as room:
            for packed, size in blocks:
                if self.unpack_into(packed, room[at : at + size]) != size:
                    raise BadChunk("it does not end its block")
                at += size
        return whole.getvalue()  # the very buffer, not a copy

    def decode(self, source: Source, threads: int = 1) -> Iterator[bytes]:
        if threads > 1:
            yield from self._decode_simple_blocks(source, threads)
        for _, _, raw in self._chunks(source, unpack=True):
            yield raw

    def read_from(self, source: Source, offset: int) -> Iterator[tuple[int, bytes]]:
        source.seek(offset)
        return ((start, raw) for start, _, raw in self._chunks(source, unpack=True))

    def blocks(self, source: Source) -> Iterator[Block]:
        size = 0
        for start, (chunk_size, remaining), _ in self._chunks(source, unpack=False):
            size += chunk_size
            if not remaining:
                yield Block(start, source.offset, size)
                size = 0

    def _chunks(self, source: Source, unpack: bool) -> Iterator[tuple[int, tuple[int, int], bytes]]:
        """For each chunk: its block's offset, its size and what the block still owes, its data."""
        while not source.at_end():
            start = source.offset
            remaining = source.number(4, "a block's length")
            if not remaining:
                while source.peek(len(END) * KiB) == END * KiB:
                    source.take(len(END) * KiB, "")
                if any(source.peek(4)):
                    source.note(Quirk.DATA_AFTER_END, start)
            while remaining:
                at = source.offset
                length = source.number(4, "a chunk's length")
                source.check_length(length, at)
                packed, most = source.take(length, "a chunk"), min(remaining, MAX_BLOCK)
                try:
                    raw = self.unpack_chunk(packed, most) if unpack else b""
                    size = len(raw) if unpack else self.chunk_size(packed, most)
                except BadChunk as error:
                    raise source.corrupt(f"this {self.algorithm} chunk", error, at) from None
                if max(length, size) > self.hadoop_buffer:
                    source.note(Quirk.LARGE_CHUNK, at)
                remaining -= size
                yield start, (size, remaining), raw

    def _decode_simple_blocks(self, source: Source, threads: int) -> Iterator[bytes]:
        """Decode on threads for as long as each block is one sound chunk, as nearly all are.

        Only decompressing shows whether a chunk ends its block, so this guesses that it does.
        It gives back all that follows a wrong guess, for the careful reader to judge.
        """
        taken: deque[list[memoryview]] = deque()

        def jobs() -> Iterator[Job[list[bytes] | None]]:
            while batch := self._take_simple_blocks(source):
                taken.append(batch)
                yield partial(self._unpack_simple_blocks, batch), 2 * MiB

        with closing(in_order(jobs(), threads)) as results:
            for pieces in results:
                if pieces is None:
                    break
                taken.popleft()
                yield from pieces
        source.give_back(b"".join(block for batch in taken for block in batch))

    def _take_simple_blocks(self, source: Source) -> list[memoryview]:
        batch, size = list[memoryview](), 0
        while size < MiB and len(batch) < 256 and len(head := source.peek(8)) == 8:
            raw_size, length = LENGTHS.unpack(head)
            fits = 0 < raw_size <= self.hadoop_buffer and length <= self.hadoop_buffer
            if not fits or len(source.peek(8 + length)) < 8 + length:
                break
            batch.append(source.take(8 + length, "a block"))
            size += max(raw_size, length)
        return batch

    def _unpack_simple_blocks(self, batch: list[memoryview]) -> list[bytes] | None:
        sizes = [int.from_bytes(block[:4]) for block in batch]
        try:
            pieces = list(map(self.unpack_chunk, (block[8:] for block in batch), sizes))
        except BadChunk:
            return None
        return pieces if list(map(len, pieces)) == sizes else None


class _BlockEncoder(Encoder[bytes]):
    def __init__(self, codec: BlockCodec) -> None:
        self._codec = codec
        self.piece_size = MiB // codec.chunk_limit * codec.chunk_limit

    def pack(self, piece: memoryview, before: memoryview) -> bytes:
        return self._codec.compress(piece)

    def finish(self, size: int) -> bytes:
        # Hadoop stops reading at a zero, so it stands only in an otherwise empty file.
        return b"" if size else END
