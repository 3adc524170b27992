"""The order in which Hadoop leaves the values of one key.

Its sort is not stable, and the order shows in part files and in compressed sizes. So once the radix
sort has ranked the keys, the swaps that Hadoop would make are replayed on the ranks. An item here
is a rank in its upper half and a record's number in its lower.
"""

from codecbench_engine.kernels.collecting import COUNT_BYTES, LOOK_AHEAD
from codecbench_engine.kernels.memory import (
    get,
    leading_zeros,
    load32,
    prefetch,
    put,
    same,
    store32,
)
from codecbench_engine.kernels.native import helper, kernel
from codecbench_engine.kernels.writables import read_record

INSERTION_BELOW = 13


@helper
def _rank(items: int, index: int) -> int:
    return get(items, index) >> 32


@helper
def _swap(items: int, i: int, j: int) -> None:
    item = get(items, i)
    put(items, i, get(items, j))
    put(items, j, item)


@helper
def _order(items: int, i: int, j: int) -> bool:
    """Swap two items if the first is greater, and say so."""
    greater = _rank(items, i) > _rank(items, j)
    if greater:
        _swap(items, i, j)
    return greater


@helper
def _heapsort(heap: int, size: int) -> None:
    unsifted = size >> 1
    while size > 1:
        if unsifted:
            unsifted -= 1
        else:
            size -= 1
            _swap(heap, 0, size)
        parent = unsifted
        while 2 * parent + 1 < size:
            child = 2 * parent + 1
            child += child + 1 < size and _rank(heap, child) < _rank(heap, child + 1)
            if not _order(heap, child, parent):
                break
            parent = child


@helper
def _partition(items: int, low: int, high: int) -> tuple[int, int]:
    """Split three ways round a median of three. Returns the range of the pivot's equals."""
    _order(items, (low + high) >> 1, low)
    _order(items, (low + high) >> 1, high - 1)
    _order(items, low, high - 1)
    pivot = _rank(items, low)
    left, right, left_equals, right_equals = low, high, low, high
    while True:
        left += 1
        while left < right and _rank(items, left) <= pivot:
            if _rank(items, left) == pivot:
                left_equals += 1
                _swap(items, left_equals, left)
            left += 1
        right -= 1
        while right > left and _rank(items, right) >= pivot:
            if _rank(items, right) == pivot:
                right_equals -= 1
                _swap(items, right_equals, right)
            right -= 1
        if left >= right:
            break
        _swap(items, left, right)
    right = left
    while left_equals >= low:
        left -= 1
        _swap(items, left_equals, left)
        left_equals -= 1
    while right_equals < high:
        _swap(items, right_equals, right)
        right_equals, right = right_equals + 1, right + 1
    return left, right


@kernel
def rank_keys(pairs: int, count: int) -> int:
    """Replace each sorted pair's digit by its key's rank. Returns 1 if a key has unlike values."""
    rank, unlike, last_key, last_value, last_end = 0, False, 0, -1, 0
    for index in range(count):
        prefetch(get(pairs, 2 * (index + LOOK_AHEAD) + 1))
        key, value, end = read_record(get(pairs, 2 * index + 1) + COUNT_BYTES)
        if same(key, value - key, last_key, last_value - last_key):
            unlike |= not same(value, end - value, last_value, last_end - last_value)
        else:
            rank += 1
        put(pairs, 2 * index, rank)
        last_key, last_value, last_end = key, value, end
    return int(unlike)


@kernel
def replay(pairs: int, entries: int, arrivals: int, count: int, items: int, stack: int) -> int:
    """Fill `items` with the entries of all the records, in Hadoop's order. Spoils their counts."""
    for index in range(entries):
        store32(get(pairs, 2 * index + 1), get(pairs, 2 * index))
    for index in range(count):  # Hadoop's index grows downwards, so the last record is first
        put(items, count - 1 - index, load32(get(arrivals, index)) << 32 | index)
    low, high, depth, top = 0, count, 4 * (64 - leading_zeros(count - 1)), stack
    while True:
        if high - low >= INSERTION_BELOW and depth > 0:
            left, right = _partition(items, low, high)
            depth -= 1
            put(top, 0, right)
            put(top, 1, high)
            put(top, 2, depth)
            high, top = left, top + 24
            continue
        if high - low >= INSERTION_BELOW:
            _heapsort(items + 8 * low, high - low)
        else:
            for index in range(low, high):
                while index > low and _order(items, index - 1, index):
                    index -= 1
        if top == stack:
            break
        top -= 24
        low, high, depth = get(top, 0), get(top, 1), get(top, 2)
    for index in range(count):
        put(items, index, get(arrivals, get(items, index) & 0xFFFFFFFF))
    return count
