"""One record: `vint key length, vint value length, key, value`, as in an IFile."""

from codecbench_engine.kernels.memory import (
    leading_zeros,
    load8,
    load64,
    shared_prefix,
    shift_right,
    store8,
    store32,
    store64,
    swap_bytes,
)
from codecbench_engine.kernels.native import helper

# A kind of Writable. Those of fixed size are numbered by that size.
NULL, TEXT, INT, LONG = 0, 1, 4, 8

# A key is sorted a digit at a time: DIGIT_BYTES of it, then four bits that count those bytes.
DIGIT_BYTES = 7
CONTINUES = 8  # the count when the key goes on


@helper
def read_length(at: int) -> tuple[int, int]:
    """A vint and the address after it. One that cannot be a length reads as 2**40."""
    first = load8(at)
    if first < 128:
        return first, at + 1
    size = 0x90 - first
    if size < 1 or size > 4:
        return 1 << 40, at + 1
    return shift_right(swap_bytes(load64(at + 1)), 64 - 8 * size), at + 1 + size


@helper
def length_size(length: int) -> int:
    return 1 if length < 128 else 9 - (leading_zeros(length) >> 3)


@helper
def write_length(at: int, length: int) -> int:
    if length < 128:
        store8(at, length)
        return at + 1
    size = length_size(length) - 1
    store8(at, 0x90 - size)
    store64(at + 1, swap_bytes(length << (64 - 8 * size)))
    return at + 1 + size


@helper
def read_record(at: int) -> tuple[int, int, int]:
    """The addresses of the key, the value and the next record."""
    key_size, at = read_length(at)
    value_size, key = read_length(at)
    return key, key + key_size, key + key_size + value_size


@helper
def content(start: int, end: int, kind: int) -> int:
    """Where a Writable's content starts: for Text, after its length."""
    if kind == TEXT:
        start = read_length(start)[1]
    return start if start < end else end


@helper
def read_key(record: int, kind: int) -> tuple[int, int]:
    """The address and size of the bytes by which a record is sorted."""
    key, value, _ = read_record(record)
    key = content(key, value, kind)
    return key, value - key


@helper
def read_number(at: int, kind: int) -> int:
    return swap_bytes(load64(at)) >> (64 - 8 * kind)


@helper
def write_number(at: int, kind: int, number: int) -> None:
    """Touches no byte beyond the number's own."""
    if kind == INT:
        store32(at, swap_bytes(number << 32))
    else:
        store64(at, swap_bytes(number))


@helper
def digit(key: int, size: int, depth: int, kind: int) -> int:
    """A number that orders keys which agree on their first `depth` bytes."""
    left = size - depth
    count = left if left < CONTINUES else CONTINUES
    word = swap_bytes(load64(key + depth))
    if kind >= INT and depth == 0:
        word ^= -1 << 63  # numbers are signed
    unused = 8 * (DIGIT_BYTES - count + (count >> 3))
    return (shift_right(word, 8) >> unused << unused << 4) | count


@helper
def hash_code(key: int, size: int, kind: int) -> int:
    """The Writable's hashCode(), with its sign cleared as HashPartitioner does."""
    if kind != TEXT:
        return 0 if kind == NULL else read_number(key, kind) & 0x7FFFFFFF
    code, end = 1, key + size
    while key + 4 <= end:  # four at a time, to shorten the chain of multiplications
        word = load64(key)
        code = code * 31**4 + (word << 56 >> 56) * 31**3 + (word << 48 >> 56) * 31**2
        code += (word << 40 >> 56) * 31 + (word << 32 >> 56)
        key += 4
    while key < end:
        code = code * 31 + (load8(key) << 56 >> 56)
        key += 1
    return code & 0x7FFFFFFF


@helper
def repeats(record: int, size: int, room: int) -> int:
    """How many copies of a record lie back to back, within `room` bytes of its start."""
    again = shared_prefix(record, record + size, room - size)
    return 1 if again < size else 1 + again // size
