"""Records as lines of text, and lines of text as records."""

from collections.abc import Iterator

from codecbench.formats.sequencefile.batch import Batch, Column, new_bytes, new_offsets
from codecbench.formats.sequencefile.loops import layout, printing
from codecbench.formats.sequencefile.writables import PACKAGE, java_decimal, writable

_LINES_AT_ONCE = 32_768
_FLOAT_SIZES = {PACKAGE + "FloatWritable": 4, PACKAGE + "DoubleWritable": 8}


class BadField(Exception):
    """Bytes that are not what the header's class would have written."""


def print_batch(batch: Batch, key_class: str, value_class: str) -> bytes:
    """Key TAB value, as `hadoop fs -text` prints them, but always one line a record."""
    keys, key_kind, key_room = _printable(batch.keys, key_class)
    values, value_kind, value_room = _printable(batch.values, value_class)
    out = new_bytes(key_room + value_room)
    size = printing.print_records(
        len(keys), *keys.buffers, key_kind, *values.buffers, value_kind, out
    )
    if size < 0:
        raise BadField(f"it is not a {key_class} and a {value_class}")
    return out[:size].tobytes()


def numbered_lines(text: bytes, number: int) -> Iterator[Batch]:
    """The lines of `text` as (LongWritable, Text) records, with keys that count from `number`."""
    rest, most, used = memoryview(text), min(len(text), _LINES_AT_ONCE), new_offsets(0)
    while rest:
        keys = new_bytes(8 * most), new_offsets(most)
        values = new_bytes(len(rest) + 5 * most), new_offsets(most)
        count = layout.number_lines(rest, len(rest), number, most, *keys, *values, used)
        rest = rest[used[0] :]
        number += count
        yield Batch(Column(*keys), Column(*values)).slice(0, count)


def _printable(column: Column, class_name: str) -> tuple[Column, int, int]:
    """The column as the loop takes it, its kind, and the most that it can print."""
    kind = writable(class_name).kind
    if size := _FLOAT_SIZES.get(class_name):
        if any(len(field) != size for field in column):
            raise BadField(f"it is not a {class_name}")
        column = Column.of(map(java_decimal, column))
    growth = 2 if kind in (printing.TEXT, printing.VERBATIM) else 3
    return column, kind, growth * len(column.content) + 8 * len(column)
