"""bzip2 through indexed_bzip2, which reads several times as fast as libbz2.

That library stops without an error at anything that does not start a stream. So this decodes only
as far as it is sure, and leaves the source there for libbz2 to judge the rest.
"""

import io
import re
from collections import deque
from collections.abc import Iterator
from contextlib import closing
from itertools import pairwise
from typing import Any

import indexed_bzip2

from codecbench.codecs.source import MAX_BLOCK, Source
from codecbench.errors import DamagedData
from codecbench.units import KiB, MiB

_WORTH_THREADS = MiB
_KEPT = 6 * MiB  # of a pipe, to go back into: more than two of the largest blocks
_FIRST_BLOCK_BIT, _RANDOMISED = 32, 0x80
_END_BITS = 80  # a marker and a CRC
_BETWEEN_STREAMS = re.compile(rb"(?:BZh[1-9]\x17rE8P\x90\0{4})*+BZh[1-9]")  # empty ones, a header


def decode_streams(source: Source, threads: int) -> Iterator[bytes]:
    """The run of whole streams at the start of `source`."""
    if int.from_bytes(source.peek(15)[14:]) & _RANDOMISED and _is_under(source, _KEPT):
        return  # This is how a randomised block from _block_by_block reaches libbz2.
    start, feed, delivered, refusal = source.offset, _Feed(source), 0, None
    decoder, on_threads = _open(source, feed, threads)
    with closing(decoder):
        buffer = memoryview(bytearray(256 * KiB))
        while True:
            try:
                size = decoder.readinto(buffer)
            except (RuntimeError, ValueError, IndexError, ArithmeticError) as error:
                size, refusal = 0, str(error)
            if not size:
                break
            if on_threads:
                source.seek(decoder.tell_compressed() // 8)  # so that progress shows
            delivered += size
            yield bytes(buffer[:size])
        # From the bit of each block, and of each end of a stream, to the data before it.
        markers: dict[int, int] = decoder.available_block_offsets()
    if feed.failure:
        raise feed.failure
    last = start + max(markers, default=0) // 8
    if refusal and "isRandomized" not in refusal:
        raise _explain(source, refusal, last)
    if on_threads:
        _check_nothing_was_skipped(source, markers, ended=not refusal)
    go_back = source.seek if on_threads else feed.give_back_from
    if not refusal:
        go_back(last)
        return
    bit = max((bit for bit, before in markers.items() if before <= delivered), default=0)
    go_back(start + (bit // 8 if bit > _FIRST_BLOCK_BIT else 0))
    yield from _block_by_block(source, delivered - markers.get(bit, 0))


def _open(source: Source, feed: "_Feed", threads: int) -> tuple[Any, bool]:
    """The library's decoder, and whether it runs threads, for which it needs a local file."""
    path = source.local_path() if threads > 1 else None
    if not path or _is_under(source, _WORTH_THREADS):
        return indexed_bzip2._IndexedBzip2File(feed), False
    if threads > 2 and _is_mostly_runs(source):
        threads = 2  # Each thread holds a few blocks, and a block of runs is up to 46 MB.
    return indexed_bzip2._IndexedBzip2FileParallel(path, threads), True


def _is_under(source: Source, size: int) -> bool:
    return len(source.peek(size)) < size


def _block_by_block(source: Source, already_delivered: int) -> Iterator[bytes]:
    """Hadoop's writer "randomises" very repetitive blocks, which only libbz2 can read.

    Taken one at a time, only those blocks go at its speed.
    """
    from codecbench.codecs.bzip2_blocks import blocks_from

    try:
        for _, _, raw in blocks_from(source, source.offset):
            yield raw[already_delivered:]
            already_delivered = max(already_delivered - len(raw), 0)
    except io.UnsupportedOperation:  # It met damage, and cannot go back for a second look.
        raise source.corrupt("a bzip2 block before here", "it does not decode") from None


def _check_nothing_was_skipped(source: Source, markers: dict[int, int], ended: bool) -> None:
    """On threads the library searches for blocks, and passes over a stream with bad markers."""
    bits = sorted(markers)[: -1 if ended else None]
    gaps = [(0, bit // 8) for bit in bits[:1]] + [
        (-(-(bit + _END_BITS) // 8), following // 8)
        for bit, following in pairwise(bits)
        if markers[bit] == markers[following]
    ]
    for start, end in gaps:
        source.seek(start)
        if not _BETWEEN_STREAMS.fullmatch(source.peek(min(end - start, MAX_BLOCK))):
            raise source.corrupt("the bzip2 stream here", "no block starts it", start)


def _explain(source: Source, error: str, block: int) -> DamagedData:
    if error.startswith(("End of file", "Truncated")):
        return source.cut("the bzip2 block or stream that starts here", block)
    cause = "its checksum is wrong" if "CRC" in error else "it does not decode"
    return source.corrupt("the bzip2 block here, or the next", cause, block)


def _is_mostly_runs(source: Source) -> bool:
    size = 0
    try:
        for piece in decode_streams(Source(source.peek(128 * KiB)), 1):
            size += len(piece)
            if size > 16 * MiB:
                return True
    except DamagedData:
        pass  # The sample ends in the middle of a block.
    return False


class _Feed(io.RawIOBase):
    """Any source, even a pipe, as the seekable file that the library asks for.

    On one thread the library reads in order, and seeks only to learn the size.
    """

    def __init__(self, source: Source) -> None:
        self._source, self._start, self._position = source, source.offset, 0
        self._recent: deque[bytes] = deque(maxlen=_KEPT // (128 * KiB))  # the size of its reads
        self.failure: BaseException | None = None
        """What reading raised, which the library would pass off as damage."""

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        self._position = offset + (0, self._position, 2**56)[whence]
        return self._position

    def read(self, size: int = -1, /) -> bytes:
        try:
            if self._start + self._position != self._source.offset:
                raise io.UnsupportedOperation("indexed_bzip2 read out of order")
            data = bytes(self._source.take(len(self._source.peek(size)), ""))
        except BaseException as error:
            self.failure = error
            return b""
        if data:
            self._recent.append(data)
        self._position += len(data)
        return data

    def give_back_from(self, offset: int) -> None:
        """Return to the source what the library read and did not use."""
        recent, unused = b"".join(self._recent), self._source.offset - offset
        if not 0 <= unused <= len(recent):
            raise self._source.corrupt("what follows a bzip2 stream", "it is not one", offset)
        self._source.give_back(recent[len(recent) - unused :])
