"""A radix sort of (digit, entry) pairs, most significant bits first.

It reads a key only to fetch its next digit, and steps over the bits and the prefixes that a whole
range shares, so its time is bounded by the bytes that tell the keys apart.
"""

from codecbench_engine.kernels.collecting import COUNT_BYTES, LOOK_AHEAD
from codecbench_engine.kernels.memory import (
    LANES,
    count_below,
    get,
    leading_zeros,
    load64,
    prefetch,
    put,
    shared_prefix,
)
from codecbench_engine.kernels.native import helper, kernel
from codecbench_engine.kernels.writables import CONTINUES, DIGIT_BYTES, digit, read_key

PAIR = 16
RANGE = 32  # the addresses of its first pair and its end, the depth, whether digits are stale
MOST_BITS = 12
FEW = 64  # pairs, up to which counting beats distributing
ABOVE_ALL = 2**62


@helper
def _push(top: int, low: int, high: int, depth: int, stale: int) -> int:
    put(top, 0, low)
    put(top, 1, high)
    put(top, 2, depth)
    put(top, 3, stale)
    return top + RANGE


@helper
def _fetch_digits(at: int, high: int, depth: int, kind: int) -> None:
    while at < high:
        prefetch(get(at + LOOK_AHEAD * PAIR, 1) + depth)
        key, size = read_key(get(at, 1) + COUNT_BYTES, kind)
        put(at, 0, digit(key, size, depth, kind))
        at += PAIR


@helper
def _shared_depth(low: int, high: int, depth: int, kind: int) -> int:
    """How far all the keys of a range agree, given that they do up to `depth`."""
    first, size = read_key(get(low, 1) + COUNT_BYTES, kind)
    shared, at = size - depth, low + PAIR
    while at < high and shared:
        key, size = read_key(get(at, 1) + COUNT_BYTES, kind)
        limit = size - depth if size - depth < shared else shared
        shared = shared_prefix(first + depth, key + depth, limit)
        at += PAIR
    return depth + shared


@helper
def _sort_few(low: int, high: int, depth: int, room: int, top: int) -> int:
    """Put each pair after those with a lesser digit, and push the runs that the next must settle.

    Counting them takes more comparisons than insertion would, but no branch that can be missed.
    `room` holds a copy of the pairs, and how many have taken each rank.
    """
    count, words, entries, taken = (high - low) >> 4, room, room + 16 * FEW, room + 32 * FEW
    for index in range(count):
        put(words, index, get(low, 2 * index))
        put(entries, index, get(low, 2 * index + 1))
        put(taken, index, 0)
    for index in range(LANES):
        put(words, count + index, ABOVE_ALL)
    for index in range(count):
        word, rank, lane = get(words, index), 0, 0
        while lane < count:
            rank += count_below(words + 8 * lane, word)
            lane += LANES
        equals = get(taken, rank)
        put(taken, rank, equals + 1)
        put(low, 2 * (rank + equals), word)
        put(low, 2 * (rank + equals) + 1, get(entries, index))
    for index in range(count):
        at, equals = low + PAIR * index, get(taken, index)
        if (equals > 1) & (get(at, 0) & CONTINUES != 0):
            prefetch(get(at, 1) + depth)
            prefetch(get(at, 3) + depth)
            top = _push(top, at, at + PAIR * equals, depth + DIGIT_BYTES, 1)
    return top


@helper
def _scatter(low: int, high: int, varying: int, depth: int, spare: int, ends: int, top: int) -> int:
    """Distribute by the highest bits that vary, and push the buckets."""
    bits = 63 - leading_zeros((high - low) >> 4)
    bits = bits if bits < MOST_BITS else MOST_BITS
    shift = 64 - leading_zeros(varying) - bits
    shift = shift if shift > 0 else 0
    mask = (1 << bits) - 1
    for bucket in range(mask + 1):
        put(ends, bucket, 0)
    at = low
    while at < high:
        word = get(at, 0)
        put(at + spare, 0, word)
        put(at + spare, 1, get(at, 1))
        put(ends, word >> shift & mask, get(ends, word >> shift & mask) + PAIR)
        at += PAIR
    at = low
    for bucket in range(mask + 1):
        size = get(ends, bucket)
        put(ends, bucket, at)
        _push(top, at, at + size, depth, 0)
        top += RANGE * (size > PAIR)
        at += size
    at = low + spare
    while at < high + spare:
        word = get(at, 0)
        to = get(ends, word >> shift & mask)
        put(ends, word >> shift & mask, to + PAIR)
        put(to, 0, word)
        put(to, 1, get(at, 1))
        at += PAIR
    return top


@kernel
def sort_ranges(
    stack: int, top: int, kind: int, spare: int, ends: int, least: int, deferred: int
) -> int:
    """Sort the ranges on a stack. `spare` is the distance from a pair to its place in a copy.

    Ranges of under `least` bytes are moved to `deferred` for other threads. Returns its end.
    """
    while top > stack:
        top -= RANGE
        low, high, depth, stale = get(top, 0), get(top, 1), get(top, 2), get(top, 3)
        if high - low < least:
            deferred = _push(deferred, low, high, depth, stale)
            continue
        if stale:
            _fetch_digits(low, high, depth, kind)
        first, varying, at = load64(low), 0, low + PAIR
        while at < high:
            varying |= load64(at) ^ first
            at += PAIR
        if not varying:
            if first & CONTINUES:
                depth += DIGIT_BYTES
                depth = _shared_depth(low, high, depth, kind) if stale else depth
                top = _push(top, low, high, depth, 1)
        elif high - low <= FEW * PAIR:
            top = _sort_few(low, high, depth, ends, top)
        else:
            top = _scatter(low, high, varying, depth, spare, ends, top)
    return deferred
