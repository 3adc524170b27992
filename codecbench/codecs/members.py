"""Streams of whole members, one after another, through a library's own streaming objects."""

from collections.abc import Callable, Iterator
from typing import Protocol

from codecbench.codecs.base import Encoder
from codecbench.codecs.source import Bytes, Quirk, Source
from codecbench.units import KiB, MiB


class Decompressor(Protocol):
    """The interface of bz2.BZ2Decompressor."""

    @property
    def eof(self) -> bool: ...
    @property
    def needs_input(self) -> bool: ...
    @property
    def unused_data(self) -> bytes: ...
    def decompress(self, data: Bytes, max_length: int, /) -> bytes: ...


class Compressor(Protocol):
    """The interface of bz2.BZ2Compressor."""

    def compress(self, data: Bytes, /) -> bytes: ...
    def flush(self) -> bytes: ...


class SerialEncoder(Encoder[bytes]):
    """One compressor from start to end, as Hadoop runs it."""

    parallel = False

    def __init__(self, compressor: Compressor) -> None:
        self._compressor = compressor

    def pack(self, piece: memoryview, before: memoryview) -> bytes:
        return self._compressor.compress(piece)

    def finish(self, size: int) -> bytes:
        return self._compressor.flush()


def decode_members(
    source: Source,
    what: str,
    begins: Callable[[bytes], bool],
    new: Callable[[], Decompressor],
    errors: tuple[type[Exception], ...],
    *,
    padding: bool = False,
) -> Iterator[bytes]:
    """Every member in `source`. `begins` tests a member's first two bytes, and `padding` allows
    zeros after a member.
    """
    while head := bytes(source.peek(2)):
        if len(head) == 2 and not begins(head):
            raise source.damaged(
                f"expected the start of {what}, and found {head.hex(' ')}. "
                "The data is corrupt, or something else was joined to it."
            )
        decompressor, feed = new(), 16 * KiB
        while not decompressor.eof:
            data: Bytes = b""
            if decompressor.needs_input:
                fed_from, data = source.offset, source.take_some(feed)
                # What follows a member is copied, so a run of small members is fed in small steps.
                feed = min(4 * feed, 256 * KiB)
            starved = decompressor.needs_input and not data
            try:
                raw = decompressor.decompress(data, MiB)
            except errors as error:
                raise source.corrupt(f"{what} near here", error, fed_from) from None
            if raw:
                yield raw
            elif starved and not decompressor.eof:
                raise source.cut(what)
        source.give_back(decompressor.unused_data)
        if padding and bytes(source.peek(1)) == b"\0":
            source.note(Quirk.ZERO_PADDING, source.offset)
            source.skip_zeros()
