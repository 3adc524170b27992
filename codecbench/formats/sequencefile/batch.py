"""Records in bulk: buffers and offsets, with no Python object for each record."""

from array import array
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import Any, NamedTuple


class Column:
    """Serialised Writables, back to back: field i is `data[offsets[i]:offsets[i + 1]]`.

    It takes any contiguous buffers of bytes and of int64, such as numpy's, and copies neither.
    """

    __slots__ = ("data", "offsets")

    def __init__(self, data: Any, offsets: Any) -> None:
        if memoryview(offsets).itemsize != 8 or not len(offsets):
            raise ValueError("offsets must be 64-bit integers, one more than there are fields")
        self.data = memoryview(data).cast("B").toreadonly()
        self.offsets = memoryview(offsets).cast("B").cast("q").toreadonly()

    @classmethod
    def of(cls, fields: Iterable[Any]) -> "Column":
        listed = list(fields)
        return cls(b"".join(listed), array("q", accumulate(map(len, listed), initial=0)))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __iter__(self) -> Iterator[bytes]:
        return map(memoryview.tobytes, self.views())

    def views(self) -> Iterator[memoryview]:
        return map(self.data.__getitem__, map(slice, self.offsets, self.offsets[1:]))

    def slice(self, first: int, last: int) -> "Column":
        return Column(self.data, self.offsets[first : last + 1])

    @property
    def buffers(self) -> tuple[memoryview, memoryview]:
        """As the loops take a column."""
        return self.data, self.offsets

    @property
    def content(self) -> memoryview:
        """The bytes of all the fields."""
        return self.data[self.offsets[0] : self.offsets[-1]]


class Batch(NamedTuple):
    """Consecutive records and, if they were read from a file, the stored range that held them."""

    keys: Column
    values: Column
    start: int = 0
    end: int = 0

    def slice(self, first: int, last: int) -> "Batch":
        return Batch(self.keys.slice(first, last), self.values.slice(first, last), *self[2:])

    @property
    def size(self) -> int:
        """The bytes of its keys and values."""
        return len(self.keys.content) + len(self.values.content)


def new_bytes(size: int) -> memoryview:
    return memoryview(bytearray(size))


def new_offsets(fields: int) -> memoryview:
    return new_bytes(8 * (fields + 1)).cast("q")
