"""The loop that prints records."""

from codecbench_engine.kernels.memory import get, load8, shift_right, store8
from codecbench_engine.kernels.native import helper

from codecbench.formats.sequencefile.loops.kernel import kernel
from codecbench.formats.sequencefile.loops.spans import (
    LF,
    copy,
    get_integer,
    get_vint,
    line_end,
    put_integer,
    vint_size,
)

# How a Writable is printed. A positive number is the width of a signed integer.
HEX, TEXT, BYTES, VARIABLE, BOOLEAN, NULL, VERBATIM = range(0, -7, -1)

TAB, SPACE, MINUS, ZERO = b"\t -0"
_TRUE, _FALSE, _NULL, _LF, _CR = map(int.from_bytes, (b"true", b"false", b"(null)", rb"\n", rb"\r"))


@helper
def _put_decimal(out: int, number: int) -> int:
    if number < 0:
        store8(out, MINUS)
        out, number = out + 1, -number
    # Halved without its sign, so that the most negative long divides properly too.
    rest, end, bound = shift_right(number, 1) // 5, out, 1
    while bound <= rest:
        end, bound = end + 1, bound * 10
    for place in range(end, out - 1, -1):
        rest = shift_right(number, 1) // 5
        store8(place, ZERO + number - 10 * rest)
        number = rest
    return end + 1


@helper
def _put_hex(out: int, start: int, end: int) -> int:
    for at in range(start, end):
        high, low = load8(at) >> 4, load8(at) & 15
        store8(out, high + (48 if high < 10 else 87))
        store8(out + 1, low + (48 if low < 10 else 87))
        store8(out + 2, SPACE)
        out += 3
    return out - 1 if end > start else out


@helper
def _put_one_line(out: int, start: int, end: int) -> int:
    while True:
        stop = line_end(start, end)
        out = copy(out, start, stop - start)
        if stop == end:
            return out
        out, start = put_integer(out, _LF if load8(stop) == LF else _CR, 2), stop + 1


@helper
def _put_field(out: int, start: int, end: int, kind: int) -> int:
    """Gives the new end of `out`, or -1 if the bytes are not of that kind."""
    size = end - start
    if kind > 0:
        return _put_decimal(out, get_integer(start, size)) if size == kind else -1
    if kind == TEXT or kind == VARIABLE:  # noqa: SIM109, as numba unrolls no tuple
        prefix = vint_size(load8(start)) if size else 1
        if prefix > size:
            return -1
        number = get_vint(start, prefix)
        if kind == VARIABLE:
            return _put_decimal(out, number) if prefix == size else -1
        return _put_one_line(out, start + prefix, end) if number == size - prefix else -1
    if kind == BYTES:
        whole = size >= 4 and get_integer(start, 4) == size - 4
        return _put_hex(out, start + 4, end) if whole else -1
    if kind == BOOLEAN:
        if size != 1:
            return -1
        return put_integer(out, _TRUE, 4) if load8(start) else put_integer(out, _FALSE, 5)
    if kind == NULL:
        return -1 if size else put_integer(out, _NULL, 6)
    return copy(out, start, size) if kind == VERBATIM else _put_hex(out, start, end)


@kernel
def print_records(
    count: int,
    keys: int,
    key_offsets: int,
    key_kind: int,
    values: int,
    value_offsets: int,
    value_kind: int,
    out: int,
) -> int:
    """Write key TAB value lines. Gives their size, or -1 if a field is not of its kind."""
    at = out
    for record in range(count):
        start, end = get(key_offsets, record), get(key_offsets, record + 1)
        at = _put_field(at, keys + start, keys + end, key_kind)
        if at < 0:
            return -1
        store8(at, TAB)
        start, end = get(value_offsets, record), get(value_offsets, record + 1)
        at = _put_field(at + 1, values + start, values + end, value_kind)
        if at < 0:
            return -1
        store8(at, LF)
        at += 1
    return at - out
