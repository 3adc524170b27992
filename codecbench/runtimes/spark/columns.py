"""Arrow's columns as the Spark SQL types that Spark reads the same Parquet into."""

import re
from typing import Any
from urllib.parse import unquote

import numpy as np
import pyarrow as arrow
import pyarrow.compute as compute
from pyarrow import types

from codecbench.runtimes.spark.loops import Array
from codecbench.runtimes.spark.rows import Column, Spans, joined, pack_arrays, pack_rows

_LONG_DIGITS, _WIDE_BYTES = 18, 16
# Spark has no unsigned numbers, so it reads each into the next larger type.
_WIDER = {
    arrow.uint8(): arrow.int16(),
    arrow.uint16(): arrow.int32(),
    arrow.uint32(): arrow.int64(),
    arrow.uint64(): arrow.decimal128(20),
    arrow.null(): arrow.int32(),
}


def spark_column(array: Any) -> Column:
    """Any Arrow array, however nested."""
    kind = array.type
    if isinstance(array, arrow.ChunkedArray):
        return spark_column(array.combine_chunks())
    if isinstance(kind, arrow.BaseExtensionType):
        return spark_column(array.storage)
    if types.is_dictionary(kind):
        return spark_column(array.dictionary_decode())
    if kind in _WIDER:
        return spark_column(array.cast(_WIDER[kind]))
    nulls = _numbers(array.is_null()) if array.null_count else None
    if types.is_nested(kind):
        return _varying(_nested(array), nulls)
    if types.is_decimal(kind):
        return _decimals(array, nulls)
    if types.is_timestamp(kind):
        array = array.cast(arrow.timestamp("us", kind.tz), safe=False)
    if types.is_temporal(kind):
        array = array.view(arrow.int32() if kind.bit_width == 32 else arrow.int64())
    elif not types.is_primitive(kind):
        return _varying(_strings(array), nulls)
    return Column(_numbers(array.fill_null(arrow.scalar(0).cast(array.type))), nulls)


def folder_columns(path: str, rows: int) -> list[Column]:
    """The values that Spark takes from folders such as `day=2024-01-31`, and adds to each row."""
    values = (unquote(value) for value in re.findall(r"=([^/]*)/", path))
    return [
        # A number or a date takes one word, and a codec does not care which constant it is.
        spark_column(arrow.repeat(1 if re.fullmatch(r"[-\d]+", value) else value, rows))
        for value in values
    ]


def likely_key(table: Any) -> int:
    """The index of the column that is most like a join's key: a name or a number of many values."""

    def rank(index: int) -> tuple[bool, int]:
        column, kind = table[index], table[index].type
        is_name = types.is_string(kind) or types.is_large_string(kind)
        if not (is_name or types.is_integer(kind)):
            return not types.is_nested(kind), 0
        return True, compute.count_distinct(column).as_py()

    return max(range(table.num_columns), key=rank)


def _numbers(array: Any) -> Array:
    numbers: Array = array.to_numpy(zero_copy_only=False)
    return numbers


def _varying(spans: Spans, nulls: Array | None, reserved: int = 0) -> Column:
    sizes = spans.sizes if nulls is None else np.where(nulls, 0, spans.sizes)
    return Column(spans._replace(sizes=sizes), nulls, reserved)


def _strings(array: Any) -> Spans:
    array = array.cast(arrow.large_binary())
    _, offsets, data = array.buffers()
    edges = np.frombuffer(offsets, np.int64)[array.offset :][: len(array) + 1]
    return Spans.of(np.frombuffer(data or b"", np.uint8), edges[:-1], np.diff(edges))


def _decimals(array: Any, nulls: Array | None) -> Column:
    """A long if it fits one, or else the fewest big-endian bytes that keep its sign."""
    kind = array.type
    array = array.cast(arrow.decimal128(min(kind.precision, 38), kind.scale), safe=False)
    halves = np.frombuffer(array.buffers()[1], np.int64).reshape(-1, 2)
    halves = halves[array.offset :][: len(array)]
    if kind.precision <= _LONG_DIGITS:
        return Column(np.where(False if nulls is None else nulls, 0, halves[:, 0]), nulls)
    digits = np.ascontiguousarray(halves.view(np.int8)[:, ::-1])
    needless = digits[:, :-1] == digits[:, 1:] >> 7
    skipped = np.logical_and.accumulate(needless, axis=1).sum(axis=1)
    starts = np.arange(len(array)) * _WIDE_BYTES + skipped
    return _varying(Spans.of(digits, starts, _WIDE_BYTES - skipped), nulls, _WIDE_BYTES)


def _nested(array: Any) -> Spans:
    kind = array.type
    if types.is_struct(kind):
        return pack_rows([spark_column(field) for field in array.flatten()])
    if types.is_map(kind):
        array = array.cast(arrow.list_(arrow.struct([kind.key_field, kind.item_field])))
    counts = _numbers(compute.list_value_length(array).fill_null(0)).astype(np.int64)
    if not types.is_map(kind):
        return pack_arrays(spark_column(array.flatten()), counts)
    keys, values = (pack_arrays(spark_column(side), counts) for side in array.flatten().flatten())
    return joined(Spans.of_items(keys.sizes), keys, values)
