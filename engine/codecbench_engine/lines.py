"""Cutting a buffer of text into lines, words and fields, as columns."""

from collections.abc import Iterable, Iterator

import numpy as np

from codecbench_engine.kernels import scanning
from codecbench_engine.records import (
    Column,
    Numbers,
    Writable,
    address,
    allocate_numbers,
    bounds,
    padded,
)


def in_pieces(buffers: Iterable[bytes], size: int) -> Iterator[bytes]:
    """The same whole lines, with a long buffer cut at the first LF after each `size` bytes."""
    for lines in buffers:
        start = 0
        while start < len(lines):
            end = lines.find(b"\n", start + size) + 1 or len(lines)
            yield lines[start:end]
            start = end


def lines_of(data: bytes) -> Column:
    """Each line, without its LF, CR or CRLF."""
    text = padded(data)
    spans = allocate_numbers(scanning.count_marks(*bounds(text), scanning.LF, scanning.CR), 2)
    count = scanning.find_lines(*bounds(text), address(spans))
    return Column(Writable.TEXT, spans[:count], text)


def words_of(lines: Column, delimiter: bytes | None) -> Column:
    """Every field that is not empty. With no delimiter, white space separates them."""
    assert lines.text is not None
    text = bounds(lines.text)
    if delimiter is None:
        spans = allocate_numbers(scanning.count_words(*text), 2)
        count = scanning.find_words(*text, address(spans))
    else:
        marks = scanning.count_marks(*text, delimiter[0], delimiter[0])
        spans = allocate_numbers(marks + len(lines.cells), 2)
        count = _split(lines.cells, delimiter, 1, spans)
    return lines._replace(cells=spans[:count])


def rows_of(data: bytes, rows: int, sizes: Numbers | None) -> Column:
    """Texts that are joined by LF. Their sizes are needed only if they too hold one."""
    text = padded(data)
    if sizes is None:
        spans = allocate_numbers(rows, 2)
        _split(np.array([bounds(text)]), b"\n", 0, spans)
    else:
        ends = address(text) - 1 + np.cumsum(sizes + 1)
        spans = np.column_stack([ends - sizes, ends])
    return Column(Writable.TEXT, spans[:rows], text)


def field_of(lines: Column, delimiter: bytes | None, number: int) -> Column:
    """From each line, the field of that number, counting from 1. See `is_present`."""
    mark, count = padded(delimiter or b""), len(lines.cells)
    spans = allocate_numbers(count, 2)
    scanning.pick_field(
        address(lines.cells), count, address(mark), len(mark), number - 1, address(spans)
    )
    return lines._replace(cells=spans[:count])


def numbers_of(fields: Column) -> Column:
    """Each field as a whole number. See `is_present`."""
    numbers = allocate_numbers(len(fields.cells))
    count = scanning.parse_numbers(address(fields.cells), len(fields.cells), address(numbers))
    return Column(Writable.LONG, numbers[:count])


def is_present(column: Column) -> np.typing.NDArray[np.bool_]:
    """Which rows had the field, or the number."""
    if column.kind is Writable.TEXT:
        return np.not_equal(column.cells[:, 0], scanning.MISSING)
    return np.not_equal(column.cells, scanning.NOT_A_NUMBER)


def _split(spans: Numbers, delimiter: bytes, least: int, out: Numbers) -> int:
    mark = padded(delimiter)
    return scanning.split_spans(
        address(spans), len(spans), address(mark), len(mark), least, address(out)
    )
