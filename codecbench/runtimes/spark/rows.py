"""UnsafeRow, the layout in which Spark SQL shuffles, built a column at a time.

A row is a bit for each null, a word for each field, and then the values of varying size, each
padded to whole words. The word of such a value holds its offset and its size.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from codecbench.runtimes.spark.loops import Array, scatter

WORD = 8
PREFIX = 4  # the shuffle writes each row's size before it


class Spans(NamedTuple):
    """Byte strings that lie anywhere in one array."""

    data: Array
    starts: Array
    sizes: Array

    @classmethod
    def of(cls, data: Array, starts: Array, sizes: Array) -> Self:
        """With the one set of types that the loops are compiled for."""
        data = data.reshape(-1).view(np.uint8)
        data.flags.writeable = False
        return cls(data, starts.astype(np.int64), sizes.astype(np.int64))

    @classmethod
    def of_items(cls, values: Array) -> Self:
        """The bytes of each number, or of each row of numbers."""
        width = values.nbytes // max(len(values), 1)
        starts = np.arange(len(values)) * width
        return cls.of(np.ascontiguousarray(values), starts, np.full(len(values), width))

    def take(self, rows: Array | slice) -> "Spans":
        return Spans.of(self.data, self.starts[rows], self.sizes[rows])

    def write(self, out: Array, targets: Array) -> None:
        scatter(out, targets, *self)

    def item(self, row: int) -> bytes:
        return self.data[self.starts[row] :][: self.sizes[row]].tobytes()


class Column(NamedTuple):
    """Numbers, or values of varying size. A null's number is 0, and its span is empty."""

    values: Array | Spans
    nulls: Array | None = None
    reserved: int = 0  # the room that a row keeps for each value, whatever its size

    @property
    def rows(self) -> int:
        return len(self.values.sizes if isinstance(self.values, Spans) else self.values)


def pack_rows(columns: Sequence[Column], order: Array | None = None) -> Spans:
    """Each row as a span. With an `order`, the array is the shuffle's stream of them."""
    count, null_words = columns[0].rows, -(-len(columns) // 64)
    words = np.zeros((count, null_words + len(columns)), np.uint64)
    sizes = np.full(count, WORD * words.shape[1])
    varying = []
    for index, (values, nulls, reserved) in enumerate(columns):
        if nulls is not None:
            words[:, index // 64] |= nulls.astype(np.uint64) << np.uint64(index % 64)
        if isinstance(values, Spans):
            words[:, null_words + index] = _locators(sizes, values, None if reserved else nulls)
            varying.append((values, sizes))
            sizes = sizes + (reserved or _padded(values.sizes))
        else:
            words[:, null_words + index] = values.view(f"u{values.itemsize}")
    if order is None:
        starts, out = _starts(sizes), np.zeros(sizes.sum(), np.uint8)
    else:
        starts, out = np.empty(count, np.int64), np.zeros(sizes.sum() + PREFIX * count, np.uint8)
        starts[order] = _starts(sizes[order] + PREFIX) + PREFIX
        Spans.of_items(sizes.astype(">i4")).write(out, starts - PREFIX)
    Spans.of_items(words).write(out, starts)
    for values, offsets in varying:
        values.write(out, starts + offsets)
    return Spans.of(out, starts, sizes)


def pack_arrays(elements: Column, counts: Array) -> Spans:
    """UnsafeArrayData: a count, a bit for each null, the elements, then those of varying size."""
    values, nulls, _ = elements
    firsts, owners = _starts(counts), np.repeat(np.arange(len(counts)), counts)
    width = WORD if isinstance(values, Spans) else values.itemsize
    headers = WORD + WORD * -(-counts // 64)
    sizes = headers + _padded(counts * width)
    if isinstance(values, Spans):
        before = np.concatenate([[0], np.cumsum(_padded(values.sizes))])
        offsets = (sizes - before[firsts])[owners] + before[:-1]
        fixed = _locators(offsets, values, nulls)
        sizes = sizes + before[firsts + counts] - before[firsts]
    else:
        fixed = values
    starts, out = _starts(sizes), np.zeros(sizes.sum(), np.uint8)
    Spans.of_items(counts.astype(np.int64)).write(out, starts)
    Spans.of(fixed, firsts * width, counts * width).write(out, starts + headers)
    if isinstance(values, Spans):
        values.write(out, starts[owners] + offsets)
    if nulls is not None:
        places = np.flatnonzero(nulls) - firsts[owners[nulls]]
        bits = (1 << places % 8).astype(np.uint8)
        np.bitwise_or.at(out, starts[owners[nulls]] + WORD + places // 8, bits)
    return Spans.of(out, starts, sizes)


def joined(*parts: Spans) -> Spans:
    """Each row's parts, end to end."""
    sizes = np.sum([part.sizes for part in parts], axis=0)
    targets = starts = _starts(sizes)
    out = np.empty(sizes.sum(), np.uint8)
    for part in parts:
        part.write(out, targets)
        targets = targets + part.sizes
    return Spans.of(out, starts, sizes)


def concatenated(batches: Sequence[Spans]) -> Spans:
    """The rows of one batch after those of another."""
    data, starts, sizes = zip(*batches, strict=True)
    bases = _starts(np.array(list(map(len, data))))
    moved = [each + base for each, base in zip(starts, bases, strict=True)]
    return Spans.of(np.concatenate(data), np.concatenate(moved), np.concatenate(sizes))


def _locators(offsets: Array, values: Spans, nulls: Array | None) -> Array:
    locators: Array = offsets << 32 | values.sizes
    return locators if nulls is None else np.where(nulls, 0, locators)


def _padded(sizes: Array) -> Array:
    return np.asarray((sizes + WORD - 1) // WORD * WORD)


def _starts(sizes: Array) -> Array:
    return np.asarray(np.cumsum(sizes) - sizes)
