"""Batches of records, and the columns that they are made from. No record is a Python object."""

import ctypes
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from codecbench_engine.kernels import framing, writables
from codecbench_engine.kernels.memory import SLACK

Bytes = NDArray[np.uint8]
Numbers = NDArray[np.int64]

BATCH_BYTES = 2**20


def view(data: bytes | Bytes) -> memoryview:
    return memoryview(data)  # type: ignore[arg-type]  # NumPy declares its buffer only from 3.12


class Writable(IntEnum):
    NULL = writables.NULL
    TEXT = writables.TEXT
    INT = writables.INT
    LONG = writables.LONG

    @property
    def hadoop_name(self) -> str:
        return "Text" if self is Writable.TEXT else f"{self.name.title()}Writable"


class Types(NamedTuple):
    key: Writable
    value: Writable

    def __str__(self) -> str:
        return f"({self.key.hadoop_name}, {self.value.hadoop_name})"


class Records(NamedTuple):
    """Whole records, framed as in an IFile. `data` has room after it, for the kernels."""

    data: Bytes
    number: int
    types: Types

    @property
    def bounds(self) -> tuple[int, int]:
        return bounds(self.data)


class Column(NamedTuple):
    """For Text, a span (two addresses) a row; for numbers, the number."""

    kind: Writable
    cells: Numbers
    text: Bytes | None = None
    """The memory that the spans point into, none of it twice."""

    def where(self, keep: NDArray[np.bool_]) -> "Column":
        return self._replace(cells=self.cells.compress(keep, axis=0))


def address(array: NDArray[Any]) -> int:
    try:
        return ctypes.addressof(ctypes.c_char.from_buffer(array.data))
    except (TypeError, ValueError):  # strided or empty: the general way is three times slower
        return int(array.ctypes.data)


def bounds(data: Bytes) -> tuple[int, int]:
    start = address(data)
    return start, start + len(data)


def allocate(size: int) -> Bytes:
    return np.empty(size + SLACK, np.uint8)[:size]


def allocate_numbers(rows: int, width: int = 1) -> Numbers:
    """Room for `rows` and a few more. Pages that are never written cost nothing."""
    return np.empty((rows + SLACK, width) if width > 1 else rows + SLACK, np.int64)


def padded(*parts: bytes | Bytes) -> Bytes:
    """A copy of the parts, joined, that kernels may read."""
    joined, at = np.empty(sum(map(len, parts)) + SLACK, np.uint8), 0
    for part in parts:
        joined[at : at + len(part)] = np.frombuffer(part, np.uint8)
        at += len(part)
    joined[at] = 0  # so that a last CR is not taken for half of a CRLF
    return joined[:at]


def constant(kind: Writable, rows: int, number: int = 0) -> Column:
    return Column(kind, np.ndarray(rows, np.int64, np.array([number], np.int64), strides=(0,)))


def frame(keys: Column, values: Column) -> Records:
    """Pair two columns of the same length."""
    rows = len(keys.cells)
    text = sum(len(column.text) for column in (keys, values) if column.text is not None)
    # Lengths take one byte each, and at most eight more for every 127 bytes of text.
    out = allocate(rows * (2 + keys.kind + values.kind) + text + text // 15 + 16)
    end = framing.frame(
        rows,
        *(address(keys.cells), keys.cells.strides[0], keys.kind),
        *(address(values.cells), values.cells.strides[0], values.kind),
        address(out),
    )
    return Records(out[: end - address(out)], rows, Types(keys.kind, values.kind))


def unframe(records: Records) -> tuple[Column, Column, Numbers]:
    """Sorted records as one key a group, every value, and the row at which each group starts."""
    keys, values = (
        allocate_numbers(records.number, 2 if kind is Writable.TEXT else 1)
        for kind in records.types
    )
    firsts = allocate_numbers(records.number)
    groups = framing.unframe(*records.bounds, *records.types, *map(address, (keys, values, firsts)))
    return (
        Column(records.types.key, keys[:groups], records.data),
        Column(records.types.value, values[: records.number], records.data),
        firsts[:groups],
    )


def locate(records: Records) -> Numbers:
    """For each record, the addresses of its key, its value and its end."""
    places = allocate_numbers(records.number, 3)
    return places[: framing.locate(*records.bounds, address(places))]


def join(spans: Numbers, *, newlines: bool) -> tuple[Bytes, Numbers]:
    """The bytes of the spans, back to back or one a line, and their sizes."""
    sizes = spans[:, 1] - spans[:, 0]
    out = allocate(int(sizes.sum()) + newlines * len(spans))
    framing.join_spans(address(spans), len(spans), spans.strides[0], newlines, address(out))
    return out, sizes


def to_text(records: Records, separator: bytes = b"\t") -> Bytes:
    """Lines of key, separator and value, as TextOutputFormat writes them."""
    between = padded(separator)
    growth = 2 * sum(records.types) + len(separator)  # a number prints in under 3 times its size
    out = allocate(len(records.data) + growth * records.number)
    end = framing.print_records(
        *records.bounds, *records.types, address(between), len(between), address(out)
    )
    return out[: end - address(out)]
