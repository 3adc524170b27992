"""Snappy for many small values, each a Hadoop block of its own.

No library takes them in bulk, and a call from Python costs several times a small value's work.

    payload = varint raw length, element*
    element = a tag whose low bits say literal (0) or copy (1, 2, 3), then what the tag asks for
"""

from codecbench_engine.kernels.memory import get, load8, load32, put, store8
from codecbench_engine.kernels.native import helper

from codecbench.formats.sequencefile.loops.kernel import kernel
from codecbench.formats.sequencefile.loops.spans import copy, get_integer, put_integer

SMALL_VALUE = 4096
TABLE_BITS = 12


@helper
def _put_literal(out: int, start: int, size: int) -> int:
    if size > 256:
        out = put_integer(out, 61 << 18 | (size - 1 & 255) << 8 | size - 1 >> 8, 3)
    elif size > 60:
        out = put_integer(out, 60 << 10 | size - 1, 2)
    elif size:
        out = put_integer(out, size - 1 << 2, 1)
    return copy(out, start, size)


@helper
def _put_copy(out: int, distance: int, size: int) -> int:
    while size:
        step = min(size, 64)
        store8(out + 1, distance)
        if 4 <= step < 12 and distance < 2048:
            store8(out, distance >> 8 << 5 | step - 4 << 2 | 1)
            out += 2
        else:
            store8(out, step - 1 << 2 | 2)
            store8(out + 2, distance >> 8)
            out += 3
        size -= step
    return out


@helper
def _pack(out: int, start: int, end: int, table: int) -> int:
    """The table holds addresses, so what earlier values left there is known by lying too low."""
    size = end - start
    if size < 128:
        out = put_integer(out, size, 1)
    else:
        out = put_integer(out, (size & 127 | 128) << 8 | size >> 7, 2)
    at = done = start
    while at + 4 <= end:
        word = load32(at)
        slot = (word * 0x1E35A7BD & 0xFFFFFFFF) >> 32 - TABLE_BITS
        match = get(table, slot)
        put(table, slot, at)
        if match < start or load32(match) != word:
            at += 1 + (at - done >> 5)  # Where nothing matches, look less often.
            continue
        size = 4
        while at + size < end and load8(at + size) == load8(match + size):
            size += 1
        out = _put_copy(_put_literal(out, done, at - done), at - match, size)
        at = done = at + size
    return _put_literal(out, done, end - done)


@helper
def _unpack(out: int, size: int, at: int, end: int) -> bool:
    """Whether the payload, of two bytes or more, is sound and gives exactly `size` bytes."""
    stated = load8(at)
    if stated >= 128:
        at += 1
        stated = stated & 127 | load8(at) << 7
    if stated != size:
        return False
    at, to, stop = at + 1, out, out + size
    while at < end:
        tag = load8(at)
        kind, length = tag & 3, (tag >> 2) + 1
        extra = 1 << kind >> 1 if kind else max(length - 60, 0)
        if at + extra >= end:
            return False
        number = 0
        for index in range(extra):
            number |= load8(at + 1 + index) << 8 * index
        at += 1 + extra
        if not kind:
            length = number + 1 if extra else length
            if length > min(end - at, stop - to):
                return False
            to, at = copy(to, at, length), at + length
            continue
        if kind == 1:
            length, number = (tag >> 2 & 7) + 4, number | tag >> 5 << 8
        if not 0 < number <= to - out or length > stop - to:
            return False
        while length > number:  # The copy overlaps itself, so it repeats a pattern.
            to, length, number = copy(to, to - number, number), length - number, 2 * number
        to = copy(to, to - number, length)
    return to == stop


@kernel
def pack_each(
    first: int, count: int, data: int, starts: int, table: int, out: int, ends: int
) -> int:
    """Pack from value `first` on. Gives the number of the next one that is not small."""
    for value in range(first, count):
        start, size = data + get(starts, value), get(starts, value + 1) - get(starts, value)
        if size >= SMALL_VALUE:
            return value
        at = put_integer(out + get(ends, value), size, 4)
        end = _pack(at + 4, start, start + size, table) if size else at
        if size:
            put_integer(at, end - at - 4, 4)
        put(ends, value + 1, end - out)
    return count


@kernel
def unpack_each(count: int, data: int, starts: int, out: int, room: int, ends: int) -> int:
    """Gives the number of leading values that were each one sound chunk, and fitted."""
    for value in range(count):
        start, end, at = data + get(starts, value), data + get(starts, value + 1), get(ends, value)
        if end - start < 10 or get_integer(start + 4, 4) != end - start - 8:
            return value
        size = get_integer(start, 4)
        # Two bytes state a length below 16 KiB.
        if not (0 < size <= min(room - at, 16_383) and _unpack(out + at, size, start + 8, end)):
            return value
        put(ends, value + 1, at + size)
    return count
