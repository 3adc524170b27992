"""What the loops do to a span of memory. Unlike the engine's helpers, these never touch a byte
outside it, because the buffers belong to callers and have no room to spare.
"""

from codecbench_engine.kernels.memory import (
    VECTOR_BYTES,
    copy_vector,
    load8,
    load32,
    load64,
    matching,
    store8,
    store32,
    store64,
    swap_bytes,
    trailing_zeros,
)
from codecbench_engine.kernels.native import helper

LF, CR = b"\n\r"


@helper
def copy(to: int, source: int, size: int) -> int:
    """Gives the end of the copy. The last step overlaps the one before it."""
    if size >= VECTOR_BYTES:
        for done in range(0, size - VECTOR_BYTES, VECTOR_BYTES):
            copy_vector(to + done, source + done)
        copy_vector(to + size - VECTOR_BYTES, source + size - VECTOR_BYTES)
    elif size >= 8:
        store64(to, load64(source))
        if size > 16:
            store64(to + 8, load64(source + 8))
            store64(to + size - 16, load64(source + size - 16))
        store64(to + size - 8, load64(source + size - 8))
    elif size >= 4:
        store32(to, load32(source))
        store32(to + size - 4, load32(source + size - 4))
    elif size:
        store8(to, load8(source))
        store8(to + (size >> 1), load8(source + (size >> 1)))
        store8(to + size - 1, load8(source + size - 1))
    return to + size


@helper
def line_end(at: int, end: int) -> int:
    """The address of the first CR or LF, or `end`."""
    if end - at < VECTOR_BYTES:
        while at < end and load8(at) != LF and load8(at) != CR:
            at += 1
        return at
    while at < end:
        at = min(at, end - VECTOR_BYTES)
        found = matching(at, LF) | matching(at, CR)
        if found:
            return at + trailing_zeros(found)
        at += VECTOR_BYTES
    return end


@helper
def get_integer(at: int, size: int) -> int:
    """Big-endian and signed."""
    if size == 8:
        return swap_bytes(load64(at))
    if size == 4:
        return swap_bytes(load32(at)) >> 32
    value = (load8(at) ^ 128) - 128
    for index in range(1, size):
        value = value << 8 | load8(at + index)
    return value


@helper
def put_integer(at: int, value: int, size: int) -> int:
    if size == 8:
        store64(at, swap_bytes(value))
    elif size == 4:
        store32(at, swap_bytes(value << 32))
    else:
        for index in range(size):
            store8(at + index, value >> 8 * (size - 1 - index))
    return at + size


@helper
def vint_size(first: int) -> int:
    if first < 0x80 or first >= 0x90:
        return 1
    return (0x91 if first >= 0x88 else 0x89) - first


@helper
def get_vint(at: int, size: int) -> int:
    if size == 1:
        return (load8(at) ^ 128) - 128
    value = get_integer(at + 1, size - 1)
    if size < 9:
        value &= (1 << 8 * (size - 1)) - 1
    return value if load8(at) >= 0x88 else ~value


@helper
def put_length(at: int, length: int) -> int:
    """As a vint."""
    if length < 128:
        store8(at, length)
        return at + 1
    size = 1
    while length >> 8 * size:
        size += 1
    store8(at, 0x90 - size)
    return put_integer(at + 1, length, size)
