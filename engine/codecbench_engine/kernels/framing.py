"""Between records and their other forms: columns, sums, text and a block codec's blocks.

A column holds a span for each Text, a number for each Int or Long, and nothing for Null.
"""

from codecbench_engine.kernels.memory import copy, get, put, same, shift_right, store8
from codecbench_engine.kernels.native import helper, kernel
from codecbench_engine.kernels.scanning import LF, MINUS, ZERO
from codecbench_engine.kernels.writables import (
    INT,
    NULL,
    TEXT,
    content,
    length_size,
    read_number,
    read_record,
    repeats,
    write_length,
    write_number,
)

OVERFLOW = -1


@helper
def _cell_size(cell: int, kind: int) -> int:
    if kind != TEXT:
        return kind
    size = get(cell, 1) - get(cell, 0)
    return length_size(size) + size


@helper
def _write_cell(out: int, cell: int, kind: int) -> int:
    if kind == TEXT:
        start, size = get(cell, 0), get(cell, 1) - get(cell, 0)
        return copy(write_length(out, size), start, size)
    if kind != NULL:
        write_number(out, kind, get(cell, 0))
    return out + kind


@helper
def _read_cell(cell: int, start: int, end: int, kind: int) -> int:
    if kind == TEXT:
        put(cell, 0, content(start, end, kind))
        put(cell, 1, end)
        return cell + 16
    if kind != NULL:
        put(cell, 0, read_number(start, kind))
    return cell + 8


@helper
def _print(out: int, start: int, end: int, kind: int) -> int:
    if kind < INT:
        start = content(start, end, kind)
        return copy(out, start, end - start)
    number = read_number(start, kind)
    store8(out, MINUS)
    out += number < 0
    number = -number if number < 0 else number
    # Halved without its sign, so that the most negative long divides properly too.
    rest, width = shift_right(number, 1) // 5, 1
    while rest:
        rest, width = rest // 10, width + 1
    for place in range(width):
        rest = shift_right(number, 1) // 5
        store8(out + width - 1 - place, ZERO + number - 10 * rest)
        number = rest
    return out + width


@kernel
def frame(
    count: int,
    keys: int,
    key_step: int,
    key_kind: int,
    values: int,
    value_step: int,
    value_kind: int,
    out: int,
) -> int:
    """Two columns as records. Returns their end."""
    for _ in range(count):
        key_size, value_size = _cell_size(keys, key_kind), _cell_size(values, value_kind)
        out = write_length(write_length(out, key_size), value_size)
        out = _write_cell(_write_cell(out, keys, key_kind), values, value_kind)
        keys, values = keys + key_step, values + value_step
    return out


@kernel
def unframe(
    at: int, end: int, key_kind: int, value_kind: int, keys: int, values: int, firsts: int
) -> int:
    """Sorted records as a key for each group, every value, and the index of each group's first.

    Returns the number of groups.
    """
    groups, index, last_key, last_size = 0, 0, at, -1
    while at < end:
        key, value, at = read_record(at)
        if not same(key, value - key, last_key, last_size):
            keys = _read_cell(keys, key, value, key_kind)
            put(firsts, groups, index)
            groups, last_key, last_size = groups + 1, key, value - key
        values = _read_cell(values, value, at, value_kind)
        index += 1
    return groups


@kernel
def locate(at: int, end: int, places: int) -> int:
    """The addresses of each record's key, value and end. Returns the number of records."""
    count = 0
    while at < end:
        key, value, at = read_record(at)
        put(places, 3 * count, key)
        put(places, 3 * count + 1, value)
        put(places, 3 * count + 2, at)
        count += 1
    return count


@kernel
def join_spans(spans: int, count: int, step: int, newlines: int, out: int) -> int:
    """Spans back to back, each followed by 0 or 1 `newlines`. Returns their end."""
    for _ in range(count):
        out = copy(out, get(spans, 0), get(spans, 1) - get(spans, 0))
        store8(out, LF)
        out, spans = out + newlines, spans + step
    return out


@kernel
def print_records(
    at: int, end: int, key_kind: int, value_kind: int, separator: int, size: int, out: int
) -> int:
    """Records as TextOutputFormat writes them. Returns the end of the text."""
    if key_kind == NULL and value_kind == NULL:
        return out
    while at < end:
        key, value, at = read_record(at)
        out = _print(out, key, value, key_kind)
        if value_kind != NULL:
            if key_kind != NULL:
                out = copy(out, separator, size)
            out = _print(out, value, at, value_kind)
        store8(out, LF)
        out += 1
    return out


@kernel
def add_up(at: int, end: int, kind: int, last: int, out: int, results: int) -> int:
    """Sum each key's values, carrying on from the record at `last` unless that is `out` itself.

    Returns the end of the sums, or OVERFLOW. Stores the last sum's address, and how many are new.
    """
    added, last_key, last_value, total = 0, out, out - 1, 0
    if last < out:
        last_key, last_value, _ = read_record(last)
        total = read_number(last_value, kind)
    while at < end:
        key, value, after = read_record(at)
        size = after - at
        if not same(key, value - key, last_key, last_value - last_key):
            last, added, total = out, added + 1, 0
            last_key, last_value = out + (key - at), out + (value - at)
            out = copy(out, at, size)
        number = read_number(value, kind)
        copies = repeats(at, size, end - at) if -(1 << 31) <= number < 1 << 31 else 1
        before, total = total, total + number * copies
        wrapped = (before ^ total) & (number ^ total) < 0
        if wrapped or (kind == INT and not -(1 << 31) <= total < 1 << 31):
            return OVERFLOW
        write_number(last_value, kind, total)
        at += size * copies
    put(results, 0, last)
    put(results, 1, added)
    return out


@kernel
def cut_blocks(at: int, end: int, block: int, limit: int, paired: int, cuts: int) -> int:
    """Where Hadoop's block codecs would close a block, given one that opened at `block`.

    They close it when a write would pass `limit`. IFile writes each byte of a length by itself,
    then the key and the value, which a combiner writes as one if `paired`. Returns the count.
    """
    count = 0
    while end - block > limit and at < end:
        key, value, after = read_record(at)
        if after - block <= limit:
            size = after - at
            at += size * repeats(at, size, block + limit - at)
            continue
        while at < after:
            stop = at + 1 if at < key else value if at < value and not paired else after
            if stop - block > limit and at > block:
                put(cuts, count, at)
                count, block = count + 1, at
            at = stop
    return count


@kernel
def find_last_group(at: int, end: int, following: int, results: int) -> int:
    """The first record with the key of the one at `following`, or `end`. Stores its index."""
    wanted, wanted_end, _ = read_record(following)
    index = 0
    while at < end:
        key, value, after = read_record(at)
        if same(key, value - key, wanted, wanted_end - wanted):
            break
        at, index = after, index + 1
    put(results, 0, index)
    return at
