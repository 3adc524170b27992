"""The loops of RECORD compression."""

from codecbench.formats.sequencefile.kernel import address, call, compiled_only, copy, kernel


@kernel
def frame_chunks(
    raw_offsets: memoryview,
    chunks: memoryview,
    chunk_offsets: memoryview,
    out: memoryview,
    offsets: memoryview,
) -> None:
    """Make each chunk a Hadoop block. An empty value is only its raw length, of 0."""
    at = 0
    for value in range(len(raw_offsets) - 1):
        raw_size = raw_offsets[value + 1] - raw_offsets[value]
        size = chunk_offsets[value + 1] - chunk_offsets[value]
        for index in range(4):
            out[at + index] = raw_size >> 24 - 8 * index & 255
            out[at + 4 + index] = size >> 24 - 8 * index & 255
        copy(out, at + 8, chunks, chunk_offsets[value], size)
        at += 8 + size if raw_size else 4
        offsets[value + 1] = at


@kernel
def unframe_chunks(
    data: memoryview,
    starts: memoryview,
    most: int,
    room: int,
    chunks: memoryview,
    ends: memoryview,
    raw_sizes: memoryview,
) -> int:
    """Gives the number of leading values that are each one chunk, and together fit `room`."""
    for value in range(len(starts) - 1):
        start, size = starts[value], starts[value + 1] - starts[value] - 8
        raw_size = length = 0
        for index in range(start, start + 4 * (size > 0)):
            raw_size, length = raw_size << 8 | data[index], length << 8 | data[index + 4]
        if length != size or not 0 < raw_size <= min(most, room):
            return value
        copy(chunks, ends[value], data, start + 8, size)
        ends[value + 1], raw_sizes[value], room = ends[value] + size, raw_size, room - raw_size
    return len(starts) - 1


@compiled_only
def deflate_each(
    compress: int,
    state: int,
    data: memoryview,
    starts: memoryview,
    out: memoryview,
    ends: memoryview,
) -> int:
    """Gives the number of values that fitted."""
    for value in range(len(starts) - 1):
        start, at = starts[value], ends[value]
        source, target = address(data) + start, address(out) + at
        size = call(compress, (state, source, starts[value + 1] - start, target, len(out) - at))
        if not size:
            return value
        ends[value + 1] = at + size
    return len(starts) - 1


@compiled_only
def inflate_each(
    decompress: int,
    state: int,
    data: memoryview,
    starts: memoryview,
    out: memoryview,
    ends: memoryview,
    sizes: memoryview,
) -> int:
    """Gives the number of leading values that were each one sound stream, and fitted."""
    taken, given = address(sizes), address(sizes) + 8
    for value in range(len(starts) - 1):
        size, at = starts[value + 1] - starts[value], ends[value]
        source, target = address(data) + starts[value], address(out) + at
        status = call(decompress, (state, source, size, target, len(out) - at, taken, given))
        if status & 0xFFFFFFFF or sizes[0] != size:
            return value
        ends[value + 1] = at + sizes[1]
    return len(starts) - 1
