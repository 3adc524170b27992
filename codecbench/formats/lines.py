"""Lines as Hadoop's LineRecordReader sees them: ended by LF, CR or CRLF."""

import re
from collections.abc import Iterable, Iterator

from codecbench.errors import CodecbenchError
from codecbench.units import KiB, MiB

BOM = b"\xef\xbb\xbf"
BUFFER_SIZE = 960 * KiB  # a little under the 1 MiB that is read at a time
LINE_LIMIT = 256 * MiB

_TERMINATOR = re.compile(rb"\r\n?|\n")


def first_line_end(data: bytes) -> int:
    """The offset after the first terminator, or 0 if there is none."""
    found = _TERMINATOR.search(data) if b"\n" in data or b"\r" in data else None
    return found.end() if found else 0


def last_line_end(data: bytes, before: int | None = None) -> int:
    """The offset after the last terminator that is known to be whole, or 0 if there is none."""
    end = len(data) if before is None else before
    after_lf = data.rfind(b"\n", 0, end) + 1
    return max(after_lf, data.rfind(b"\r", after_lf, max(end - 1, 0)) + 1)


def whole_lines(pieces: Iterable[bytes], name: str, *, at_start: bool = True) -> Iterator[bytes]:
    """The same bytes in buffers of about 1 MiB that end with a line, less a BOM at the start."""
    held: list[bytes | memoryview] = []
    size = 0

    def release() -> Iterator[bytes]:
        nonlocal at_start
        if buffer := b"".join(held).removeprefix(BOM if at_start else b""):
            yield buffer
        at_start = False

    for piece in pieces:
        for start in range(0, len(piece), 2 * MiB):
            part = piece[start : start + 2 * MiB]
            size += len(part)
            if size >= BUFFER_SIZE and (cut := last_line_end(part)):
                held.append(memoryview(part)[:cut])
                yield from release()
                held, size = [part[cut:]], len(part) - cut
            elif size <= LINE_LIMIT:
                held.append(part)
            else:
                raise CodecbenchError(
                    f"{name} has a line of over {LINE_LIMIT // MiB} MiB, which is the limit. "
                    "Check that it is text."
                )
    yield from release()


def count_lines(buffer: bytes) -> int:
    """The records in a buffer of whole lines, of which the last may lack its terminator."""
    import numpy as np

    data = np.frombuffer(buffer, np.uint8)
    ends = data == ord("\n")
    if b"\r" in buffer:
        ends[:-1] |= (data[:-1] == ord("\r")) & ~ends[1:]
    ends[-1:] = True
    return int(np.count_nonzero(ends))
