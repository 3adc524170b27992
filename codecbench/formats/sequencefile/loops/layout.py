"""Between a file's layout and columns. Callers size the outputs; loops check the inputs.

A column is the address of its bytes, and that of its offsets. A loop with more to tell than one
number puts the rest in `notes`.
"""

from codecbench_engine.kernels.memory import get, load8, load32, put

from codecbench.formats.sequencefile.loops.kernel import kernel
from codecbench.formats.sequencefile.loops.spans import (
    CR,
    LF,
    copy,
    get_integer,
    get_vint,
    line_end,
    put_integer,
    put_length,
    vint_size,
)

SYNC_SIZE = 20

# Why scan_records stopped.
NEEDS_MORE, REACHED_STOP, BAD_SYNC, BAD_LENGTHS = range(4)


@kernel
def scan_records(
    data: int,
    size: int,
    sync: int,
    stop: int,
    most: int,
    keys: int,
    key_offsets: int,
    values: int,
    value_offsets: int,
    notes: int,
) -> int:
    """Unpack at most `most` whole records, up to a sync at or after `stop`.

    Gives why it stopped, and notes their count and the bytes that they took.
    """
    at, end, why = data, data + size, NEEDS_MORE
    count, key, value = 0, keys, values
    while end - at >= 8 and count < most:
        length = get_integer(at, 4)
        if length == -1:
            if end - at < SYNC_SIZE:
                break
            why = REACHED_STOP if at - data >= stop else NEEDS_MORE
            for index in range(4, SYNC_SIZE, 4):
                if load32(at + index) != load32(sync + index):
                    why = BAD_SYNC
            if why != NEEDS_MORE:
                break
            at += SYNC_SIZE
            continue
        key_length = get_integer(at + 4, 4)
        if not 0 <= key_length <= length:
            why = BAD_LENGTHS
            break
        if end - at - 8 < length:
            break
        key = copy(key, at + 8, key_length)
        value = copy(value, at + 8 + key_length, length - key_length)
        count += 1
        put(key_offsets, count, key - keys)
        put(value_offsets, count, value - values)
        at += 8 + length
    put(notes, 0, count)
    put(notes, 1, at - data)
    return why


@kernel
def join_records(
    count: int,
    keys: int,
    key_offsets: int,
    values: int,
    value_offsets: int,
    sync: int,
    interval: int,
    since_sync: int,
    out: int,
    notes: int,
) -> int:
    """Lay records out as NONE and RECORD do. Gives the size, and notes the new `since_sync`."""
    at = out
    for record in range(count):
        if since_sync >= interval:
            at, since_sync = copy(at, sync, SYNC_SIZE), 0
        key, value = get(key_offsets, record), get(value_offsets, record)
        key_length = get(key_offsets, record + 1) - key
        value_length = get(value_offsets, record + 1) - value
        at = put_integer(put_integer(at, key_length + value_length, 4), key_length, 4)
        at = copy(copy(at, keys + key, key_length), values + value, value_length)
        since_sync += 8 + key_length + value_length
    put(notes, 0, since_sync)
    return at - out


@kernel
def lengths_to_offsets(count: int, lengths: int, size: int, total: int, offsets: int) -> int:
    """Fill `offsets` from vints. Gives 0 unless there is one a record and they make `total`."""
    at, end, offset = lengths, lengths + size, 0
    for record in range(count):
        width = vint_size(load8(at)) if at < end else 1
        if at + width > end:
            return 0
        length = get_vint(at, width)
        if not 0 <= length <= total - offset:
            return 0
        at, offset = at + width, offset + length
        put(offsets, record + 1, offset)
    return 1 if at == end and offset == total else 0


@kernel
def offsets_to_lengths(count: int, offsets: int, out: int) -> int:
    at = out
    for record in range(count):
        at = put_length(at, get(offsets, record + 1) - get(offsets, record))
    return at - out


@kernel
def longest_field(count: int, offsets: int) -> int:
    """Or -1 if the offsets go back."""
    longest = 0
    for record in range(count):
        if get(offsets, record) > get(offsets, record + 1):
            return -1
        longest = max(longest, get(offsets, record + 1) - get(offsets, record))
    return longest


@kernel
def number_lines(
    text: int,
    size: int,
    number: int,
    most: int,
    keys: int,
    key_offsets: int,
    values: int,
    value_offsets: int,
    notes: int,
) -> int:
    """Make at most `most` (LongWritable, Text) records. Gives their count; notes the text used."""
    at, end, count, value = text, text + size, 0, values
    while at < end and count < most:
        stop = line_end(at, end)
        value = copy(put_length(value, stop - at), at, stop - at)
        put_integer(keys + 8 * count, number + count, 8)
        count += 1
        put(key_offsets, count, 8 * count)
        put(value_offsets, count, value - values)
        at = stop + (2 if stop + 1 < end and load8(stop) == CR and load8(stop + 1) == LF else 1)
    put(notes, 0, at - text)
    return count
