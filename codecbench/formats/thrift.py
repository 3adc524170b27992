"""Thrift's compact protocol, in which Parquet writes its footer and its page headers.

pyarrow shows no page headers, and some damaged footers make it abort the process.
"""

from typing import Any

_TRUE, _FALSE, _BYTE, _I16, _I32, _I64, _DOUBLE, _BINARY, _LIST, _SET, _MAP, _STRUCT = range(1, 13)
_DEEPEST = 16

Fields = dict[int, Any]


def read_struct(data: bytes | bytearray, at: int = 0, depth: int = 0) -> tuple[Fields, int]:
    """The fields by number, and where the struct ends.

    Raises IndexError if `data` ends first, and ValueError if it is not a struct.
    """
    fields: Fields = {}
    number = 0
    while byte := data[at]:
        at, kind = at + 1, byte & 15
        if byte > 15:
            number += byte >> 4
        else:
            number, at = _value(data, at, _I16, depth)
        if kind in (_TRUE, _FALSE):
            fields[number] = kind == _TRUE
        else:
            fields[number], at = _value(data, at, kind, depth)
    return fields, at + 1


def _value(data: bytes | bytearray, at: int, kind: int, depth: int) -> tuple[Any, int]:
    if _I16 <= kind <= _I64:
        number, at = _varint(data, at)
        return number >> 1 ^ -(number & 1), at
    if kind == _BINARY:
        size, at = _varint(data, at)
        return data[at : at + size], at + size
    if kind == _STRUCT and depth < _DEEPEST:
        return read_struct(data, at, depth + 1)
    if kind in (_LIST, _SET) and depth < _DEEPEST:
        count, kind = divmod(data[at], 16)
        count, at = _varint(data, at + 1) if count == 15 else (count, at + 1)
        if count > len(data) - at:
            raise IndexError
        items = []
        for _ in range(count):
            item, at = _value(data, at, kind, depth + 1)
            items.append(item)
        return items, at
    if kind in (_TRUE, _FALSE, _BYTE, _DOUBLE):  # nothing that we use
        return None, at + (8 if kind == _DOUBLE else 1)
    raise ValueError


def _varint(data: bytes | bytearray, at: int) -> tuple[int, int]:
    value = shift = 0
    while (byte := data[at]) > 0x7F:
        value, shift, at = value | (byte & 0x7F) << shift, shift + 7, at + 1
        if shift > 63:
            raise ValueError
    return value | byte << shift, at + 1
