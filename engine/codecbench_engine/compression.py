"""Putting a stream through a codec, on the idle cores if the codec allows it."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, pairwise
from typing import Any

from codecbench_engine.context import Context
from codecbench_engine.job import Codec
from codecbench_engine.kernels.framing import cut_blocks
from codecbench_engine.records import Bytes, address, allocate_numbers, bounds, padded

END_MARKER = padded(b"\xff\xff")
"""Follows the last record of an IFile segment."""

Cutter = Callable[[Bytes, int], list[int]]
"""Given a buffer and how many bytes precede it in an open piece, where pieces end in it."""


def compress_text(context: Context, codec: Codec, buffers: Iterable[Bytes]) -> Iterator[bytes]:
    return _compress(context, codec, buffers, None, "output_compress")


def compress_segment(
    context: Context, codec: Codec, buffers: Iterable[Bytes], combined: bool
) -> Iterator[bytes]:
    """Buffers of whole records, then END_MARKER. A block codec gets Hadoop's very blocks."""
    limit = codec.chunk_limit or 0

    def cut(data: Bytes, held: int) -> list[int]:
        if held + len(data) <= limit:
            return []
        if data is END_MARKER:  # two writes of one byte, as an empty record is
            data = padded(bytes(2))
        (start, end), places = bounds(data), allocate_numbers(2 * len(data) // limit)
        count = cut_blocks(start, end, start - held, limit, combined, address(places))
        return [place - start for place in places[:count].tolist()]

    return _compress(context, codec, buffers, cut if limit else None, "compress")


def _compress(
    context: Context, codec: Codec, buffers: Iterable[Bytes], cut: Cutter | None, phase: str
) -> Iterator[bytes]:
    def evenly(data: Bytes, held: int) -> list[int]:
        return list(range(encoder.piece_size - held, len(data), encoder.piece_size))

    def pack(pair: tuple[list[memoryview], list[memoryview]]) -> tuple[int, list[Any]]:
        before, pieces = pair
        with context.clock(phase):
            return sum(map(len, pieces)), list(map(encoder.pack, pieces, before[-1:] + pieces))

    with context.clock(phase):
        encoder, size = codec.encoder(), 0
    yield encoder.start()
    pairs = pairwise(chain([[memoryview(b"")]], _pieces(buffers, cut or evenly)))
    for raw_size, packed in context.crew.map(pack, pairs) if encoder.parallel else map(pack, pairs):
        size += raw_size
        yield b"".join(map(encoder.join, packed))
    with context.clock(phase):
        end = encoder.finish(size)
    yield end


def _pieces(buffers: Iterable[Bytes], cut: Cutter) -> Iterator[list[memoryview]]:
    """The pieces that each buffer completes."""
    held, held_size = list[memoryview](), 0
    for buffer in buffers:
        data, cuts = buffer.data, cut(buffer, held_size)
        if cuts:
            first = memoryview(b"".join([*held, data[: cuts[0]]]))
            yield [first, *(data[low:high] for low, high in pairwise(cuts))]
            held, held_size, data = [], 0, data[cuts[-1] :]
        held.append(data)
        held_size += len(data)
    if held_size:
        yield [memoryview(b"".join(held))]
