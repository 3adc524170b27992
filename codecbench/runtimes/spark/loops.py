"""The few loops over rows that numpy cannot express. A value is a span of a byte array."""

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

Array = NDArray[Any]

HASH_SEED = 42
_LOW = 0xFFFFFFFF


@njit(cache=True, nogil=True)
def scatter(out: Array, targets: Array, data: Array, starts: Array, sizes: Array) -> None:
    """Copy each span to its target offset in `out`."""
    for row in range(len(targets)):
        to, source = out[targets[row] :], data[starts[row] :]
        for at in range(sizes[row]):
            to[at] = source[at]


@njit(cache=True, nogil=True)
def murmur3(data: Array, starts: Array, sizes: Array) -> Array:
    """Spark SQL's hash(), which mixes in each trailing byte as a signed word of its own."""
    hashes = np.empty(len(starts), np.int32)
    for row in range(len(starts)):
        at, end, state = starts[row], starts[row] + sizes[row], np.int64(HASH_SEED)
        while at < end:
            if at + 4 <= end:
                word = np.int64(data[at]) | np.int64(data[at + 1]) << 8
                word |= np.int64(data[at + 2]) << 16 | np.int64(data[at + 3]) << 24
                at += 4
            else:
                word = np.int64(np.int8(data[at]))
                at += 1
            word = word * 0xCC9E2D51 & _LOW
            state ^= (word << 15 | word >> 17) * 0x1B873593 & _LOW
            state = ((state << 13 | state >> 19) * 5 + 0xE6546B64) & _LOW
        state ^= sizes[row]
        state = (state ^ state >> 16) * 0x85EBCA6B & _LOW
        state = (state ^ state >> 13) * 0xC2B2AE35 & _LOW
        hashes[row] = state ^ state >> 16
    return hashes


@njit(cache=True, nogil=True)
def _compare(data: Array, left: int, left_size: int, right: int, right_size: int) -> int:
    for at in range(min(left_size, right_size)):
        if data[left + at] != data[right + at]:
            return -1 if data[left + at] < data[right + at] else 1
    return left_size - right_size


@njit(cache=True, nogil=True)
def first_equal(data: Array, starts: Array, sizes: Array, hashes: Array) -> Array:
    """For each span, the index of the first one with the same bytes."""
    slots = 16
    while slots < 2 * len(starts):
        slots *= 2
    table, firsts = np.zeros(slots, np.int32), np.empty(len(starts), np.int64)
    for row in range(len(starts)):
        slot = hashes[row] & (slots - 1)
        while table[slot]:
            seen = table[slot] - 1
            if hashes[seen] == hashes[row] and not _compare(
                data, starts[seen], sizes[seen], starts[row], sizes[row]
            ):
                break
            slot = (slot + 1) & (slots - 1)
        if not table[slot]:
            table[slot] = row + 1
        firsts[row] = table[slot] - 1
    return firsts


@njit(cache=True, nogil=True)
def ranks(data: Array, starts: Array, sizes: Array, bounds: Array) -> Array:
    """For each span, how many of the spans `bounds`, which are in order, sort before it."""
    found = np.empty(len(starts), np.int64)
    for row in range(len(starts)):
        low, high = 0, len(bounds)
        while low < high:
            middle = (low + high) // 2
            bound = bounds[middle]
            if _compare(data, starts[bound], sizes[bound], starts[row], sizes[row]) < 0:
                low = middle + 1
            else:
                high = middle
        found[row] = low
    return found
