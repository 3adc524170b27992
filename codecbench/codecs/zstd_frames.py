"""The layout of zstd frames, which can be walked without decompressing them."""

from collections.abc import Iterator
from typing import NamedTuple

import zstandard

from codecbench.codecs.source import MAX_WINDOW, Quirk, Source
from codecbench.errors import CodecbenchError
from codecbench.units import KiB, MiB

MAGIC = b"\x28\xb5\x2f\xfd"
LARGEST_BLOCK = 128 * KiB
_RUN_LENGTH, _RESERVED = 1, 3


class Frame(NamedTuple):
    offset: int
    header: bytes
    raw_size: int | None
    window: int
    has_checksum: bool


def is_skippable(head: bytes) -> bool:
    """Whether `head` starts a skippable frame, which LZ4's frame format has too."""
    return head[1:4] == b"\x2a\x4d\x18" and head[0] >> 4 == 5


def frames(source: Source) -> Iterator[Frame]:
    """The header of each frame that holds data. The caller consumes the rest with `frame_body`."""
    while magic := bytes(source.peek(4)):
        start, what = source.offset, "a zstd frame's header"
        if is_skippable(magic):
            source.take(4, what)
            source.skip(source.number(4, what, little=True), "a skippable zstd frame")
            continue
        if not MAGIC.startswith(magic):
            raise source.damaged(
                f"expected a zstd frame, and found {magic.hex(' ')}. "
                "The data is corrupt, or something else was joined to it."
            )
        head = bytes(source.peek(5))
        try:
            size = zstandard.frame_header_size(head) if len(head) == 5 else 5
            header = bytes(source.take(size, what))
            stated = zstandard.get_frame_parameters(header)
        except zstandard.ZstdError as error:
            raise source.corrupt("this zstd frame's header", error, start) from None
        if stated.window_size > MAX_WINDOW:
            source.note(Quirk.LARGE_WINDOW, start)
        known = stated.content_size != zstandard.CONTENTSIZE_UNKNOWN
        raw_size = stated.content_size if known else None
        yield Frame(start, header, raw_size, stated.window_size, stated.has_checksum)


def frame_body(source: Source, frame: Frame) -> Iterator[memoryview]:
    """Each block of a frame with its header. The last includes the frame's checksum."""
    last = False
    while not last:
        fields = int.from_bytes(source.peek(3), "little")
        last, kind, size = bool(fields & 1), fields >> 1 & 3, fields >> 3
        if kind == _RESERVED or size > LARGEST_BLOCK:
            raise source.corrupt("this zstd block", "its header is not valid")
        checksum = 4 if last and frame.has_checksum else 0
        yield source.take(3 + (1 if kind == _RUN_LENGTH else size) + checksum, "a zstd frame")


def check_window(source: Source, frame: Frame) -> None:
    """Refuse a frame that needs more memory than was granted."""
    if frame.window > source.max_window:
        needed = -(-frame.window // MiB)
        raise CodecbenchError(
            f"{source.name or 'input'}, byte {frame.offset}: this zstd frame needs a window of "
            f"{needed} MiB, above the limit of {source.max_window // MiB} MiB. Allow that much "
            f"memory with --max-window {needed}MiB on cat, compress or decompress "
            "(max_window in Python)."
        )
