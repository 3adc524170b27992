"""A merge of sorted streams that pauses for more input or more room.

The heap moves exactly as Hadoop's does, since that decides which stream's values come first.
"""

from codecbench_engine.kernels.memory import copy, get, load8, put, same, shared_prefix
from codecbench_engine.kernels.native import helper, kernel
from codecbench_engine.kernels.writables import (
    CONTINUES,
    content,
    digit,
    read_record,
    repeats,
)

# A stream's row: its unread bytes, whether they are its last, and its current record.
AT, END, LAST, SIZE, KEY, KEY_SIZE, DIGIT = range(7)
STREAM_FIELDS = 8
# The merge's own row. The previous key lies in the output, which the caller keeps.
OUT, FULL, RECORDS, GROUPS, JOINED, LIVE, SPENT, PREVIOUS, PREVIOUS_SIZE = range(9)
STATE_FIELDS = 9
# Why a merge returns, other than with the number of a stream that needs more bytes.
FINISHED, NO_ROOM, DAMAGED = -1, -2, -3


@helper
def _peek(stream: int, kind: int) -> bool:
    """Describe the stream's next record, if it is all there."""
    at = get(stream, AT)
    key, value, after = read_record(at)
    if after > get(stream, END):
        return False
    key = content(key, value, kind)
    put(stream, SIZE, after - at)
    put(stream, KEY, key)
    put(stream, KEY_SIZE, value - key)
    put(stream, DIGIT, digit(key, value - key, 0, kind))
    return True


@helper
def _less(left: int, right: int) -> bool:
    left_digit, right_digit = get(left, DIGIT), get(right, DIGIT)
    if left_digit != right_digit or not left_digit & CONTINUES:
        return left_digit < right_digit
    left_size, right_size = get(left, KEY_SIZE), get(right, KEY_SIZE)
    limit = left_size if left_size < right_size else right_size
    shared = shared_prefix(get(left, KEY), get(right, KEY), limit)
    if shared == limit:
        return left_size < right_size
    return load8(get(left, KEY) + shared) < load8(get(right, KEY) + shared)


@helper
def _sift_up(heap: int, place: int, stream: int) -> None:
    while place > 1 and _less(stream, get(heap, place >> 1)):
        put(heap, place, get(heap, place >> 1))
        place >>= 1
    put(heap, place, stream)


@helper
def _sift_down(heap: int, size: int, stream: int) -> None:
    place = 1
    while 2 * place <= size:
        child = 2 * place
        child += child < size and _less(get(heap, child + 1), get(heap, child))
        if not _less(get(heap, child), stream):
            break
        put(heap, place, get(heap, child))
        place = child
    put(heap, place, stream)


@kernel
def merge(streams: int, count: int, kind: int, heap: int, state: int) -> int:
    """Carry on merging `count` streams, none of them empty. Returns why it stopped."""
    while get(state, JOINED) < count:
        joined = get(state, JOINED)
        stream = streams + 8 * STREAM_FIELDS * joined
        if not _peek(stream, kind):
            return DAMAGED if get(stream, LAST) else joined
        _sift_up(heap, joined + 1, stream)
        put(state, JOINED, joined + 1)
        put(state, LIVE, joined + 1)

    out, full, live, spent = get(state, OUT), get(state, FULL), get(state, LIVE), get(state, SPENT)
    records, groups = get(state, RECORDS), get(state, GROUPS)
    previous, previous_size = get(state, PREVIOUS), get(state, PREVIOUS_SIZE)
    reason = FINISHED
    while live:
        stream = get(heap, 1)
        if spent:
            if not _peek(stream, kind):
                if not get(stream, LAST):
                    reason = (stream - streams) // (8 * STREAM_FIELDS)
                    break
                if get(stream, AT) != get(stream, END):
                    reason = DAMAGED
                    break
                stream, live = get(heap, live), live - 1
            _sift_down(heap, live, stream)
            spent = 0
            continue
        at, size, key, key_size = (
            get(stream, AT),
            get(stream, SIZE),
            get(stream, KEY),
            get(stream, KEY_SIZE),
        )
        if size > full - out:
            reason = NO_ROOM
            break
        unread = get(stream, END) - at
        copies = repeats(at, size, unread if unread < full - out else full - out)
        records += copies
        groups += not same(key, key_size, previous, previous_size)
        previous, previous_size = out + (key - at), key_size
        out = copy(out, at, size * copies)
        put(stream, AT, at + size * copies)
        spent = 1
    put(state, OUT, out)
    put(state, LIVE, live)
    put(state, SPENT, spent)
    put(state, RECORDS, records)
    put(state, GROUPS, groups)
    put(state, PREVIOUS, previous)
    put(state, PREVIOUS_SIZE, previous_size)
    return reason
