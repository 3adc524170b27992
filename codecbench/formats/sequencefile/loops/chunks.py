"""The loops of RECORD compression that leave the algorithm to a library."""

from codecbench_engine.kernels.memory import call, get, put
from codecbench_engine.kernels.native import helper

from codecbench.formats.sequencefile.loops.kernel import compiled_only, kernel
from codecbench.formats.sequencefile.loops.spans import copy, get_integer, put_integer


@kernel
def frame_chunks(count: int, raw: int, chunks: int, starts: int, out: int, ends: int) -> int:
    """Make each chunk a Hadoop block. An empty value is only its raw length, of 0."""
    at = out
    for value in range(count):
        raw_size, start = get(raw, value + 1) - get(raw, value), get(starts, value)
        size, at = get(starts, value + 1) - start, put_integer(at, raw_size, 4)
        if raw_size:
            at = copy(put_integer(at, size, 4), chunks + start, size)
        put(ends, value + 1, at - out)
    return count


@kernel
def unframe_chunks(
    count: int, data: int, starts: int, most: int, room: int, chunks: int, ends: int, raw: int
) -> int:
    """Gives the number of leading values that are each one chunk, and together fit `room`.

    `raw` gets the offsets that they will have when they are unpacked.
    """
    for value in range(count):
        start, size = data + get(starts, value), get(starts, value + 1) - get(starts, value) - 8
        if size <= 0 or get_integer(start + 4, 4) != size:
            return value
        raw_size = get_integer(start, 4)
        if not 0 < raw_size <= min(most, room - get(raw, value)):
            return value
        put(ends, value + 1, copy(chunks + get(ends, value), start + 8, size) - chunks)
        put(raw, value + 1, get(raw, value) + raw_size)
    return count


@compiled_only
def lz4_each(
    function: int,
    arguments: int,
    count: int,
    data: int,
    starts: int,
    out: int,
    room: int,
    ends: int,
) -> int:
    """Either way, LZ4 takes (source, target, size, room). Gives the number that succeeded."""
    for value in range(count):
        start, at = get(starts, value), get(ends, value)
        put(arguments, 0, data + start)
        put(arguments, 1, out + at)
        put(arguments, 2, get(starts, value + 1) - start)
        put(arguments, 3, min(room - at, 2**30))
        size = call(function, arguments) << 32 >> 32  # a C int
        if size <= 0:
            return value
        put(ends, value + 1, at + size)
    return count


@helper
def _libdeflate(
    function: int, arguments: int, value: int, data: int, starts: int, out: int, room: int
) -> int:
    """Both directions take (state, source, size, target, room). The rest is the caller's."""
    put(arguments, 1, data + get(starts, value))
    put(arguments, 2, get(starts, value + 1) - get(starts, value))
    put(arguments, 3, out)
    put(arguments, 4, room)
    return call(function, arguments)


@compiled_only
def deflate_each(
    compress: int,
    arguments: int,
    count: int,
    data: int,
    starts: int,
    out: int,
    room: int,
    ends: int,
) -> int:
    """Gives the number of values that fitted."""
    for value in range(count):
        at = get(ends, value)
        size = _libdeflate(compress, arguments, value, data, starts, out + at, room - at)
        if not size:
            return value
        put(ends, value + 1, at + size)
    return count


@compiled_only
def inflate_each(
    expand: int, arguments: int, count: int, data: int, starts: int, out: int, room: int, ends: int
) -> int:
    """Gives the number of leading values that were each one sound stream, and fitted."""
    taken, given = 7, 8  # the places after the arguments, where the library is to put its counts
    put(arguments, 5, arguments + 8 * taken)
    put(arguments, 6, arguments + 8 * given)
    for value in range(count):
        at = get(ends, value)
        status = _libdeflate(expand, arguments, value, data, starts, out + at, room - at)
        if status & 0xFFFFFFFF or get(arguments, taken) != get(arguments, 2):
            return value
        put(ends, value + 1, at + get(arguments, given))
    return count
