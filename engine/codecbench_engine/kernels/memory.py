# mypy: disable-error-code="empty-body"
"""Raw memory. A function with no body is one machine instruction, which compiler.py supplies."""

from codecbench_engine.kernels.native import helper

VECTOR_BYTES = 32
LANES = 16
SLACK = 4 * VECTOR_BYTES


def load8(address: int) -> int: ...
def load32(address: int) -> int: ...
def load64(address: int) -> int: ...
def store8(address: int, value: int) -> None: ...
def store32(address: int, value: int) -> None: ...
def store64(address: int, value: int) -> None: ...
def copy_vector(to: int, source: int) -> None: ...
def prefetch(address: int) -> None: ...
def swap_bytes(value: int) -> int: ...
def shift_right(value: int, bits: int) -> int: ...
def leading_zeros(value: int) -> int: ...
def trailing_zeros(value: int) -> int: ...
def count_ones(value: int) -> int: ...


def matching(address: int, byte: int) -> int:
    """One bit for each byte of the vector at `address`, set where it equals `byte`."""


def agreeing(left: int, right: int) -> int:
    """One bit for each byte of two vectors, set where they are equal."""


def count_below(address: int, value: int) -> int:
    """How many of the LANES numbers at `address` are less than `value`."""


def call(function: int, arguments: int) -> int:
    """Call a C function that takes up to seven integers, which lie at `arguments`."""


@helper
def get(array: int, index: int) -> int:
    return load64(array + 8 * index)


@helper
def put(array: int, index: int, value: int) -> None:
    store64(array + 8 * index, value)


@helper
def copy(to: int, source: int, size: int) -> int:
    """Copy whole vectors, and return where the `size` bytes end."""
    copy_vector(to, source)
    done = VECTOR_BYTES
    while done < size:
        copy_vector(to + done, source + done)
        done += VECTOR_BYTES
    return to + size


@helper
def shared_prefix(left: int, right: int, limit: int) -> int:
    """How many bytes are equal, up to `limit`."""
    done = 0
    while True:
        equal = trailing_zeros(~agreeing(left + done, right + done))
        done += equal
        if (equal < VECTOR_BYTES) | (done >= limit):
            return done if done < limit else limit


@helper
def same(left: int, left_size: int, right: int, right_size: int) -> bool:
    return left_size == right_size and shared_prefix(left, right, left_size) == left_size
