"""The work that is done for each record. Callers size the outputs; loops check the inputs.

A loop and its helpers share a file, because numba's cache notices changes in that file alone.
"""

from codecbench.formats.sequencefile.kernel import copy, helper, kernel, line_end

SYNC_SIZE = 20
SYNC_INTERVAL = 102_400

# Why scan_records stopped.
NEEDS_MORE, REACHED_STOP, BAD_SYNC, BAD_LENGTHS = range(4)

# How a Writable is printed. A positive number is the width of a signed integer.
HEX, TEXT, BYTES, VARIABLE, BOOLEAN, NULL, VERBATIM = range(0, -7, -1)

TAB, LF, CR, SPACE, MINUS, ZERO, BACKSLASH = b"\t\n\r -0\\"
_WORDS = tuple(b"truefalse(null)")


@helper
def get_integer(data: memoryview, at: int, size: int) -> int:
    """Big-endian and signed."""
    value = (data[at] ^ 128) - 128
    for index in range(at + 1, at + size):
        value = value << 8 | data[index]
    return value


@helper
def put_integer(out: memoryview, at: int, value: int, size: int) -> int:
    for index in range(size):
        out[at + index] = value >> 8 * (size - 1 - index) & 255
    return at + size


@helper
def vint_size(first: int) -> int:
    if first < 0x80 or first >= 0x90:
        return 1
    return (0x91 if first >= 0x88 else 0x89) - first


@helper
def get_vint(data: memoryview, at: int, size: int) -> int:
    if size == 1:
        return get_integer(data, at, 1)
    value = 0
    for index in range(at + 1, at + size):
        value = value << 8 | data[index]
    return value if data[at] >= 0x88 else ~value


@helper
def put_length(out: memoryview, at: int, length: int) -> int:
    """As a vint."""
    if length < 128:
        out[at] = length
        return at + 1
    size = 1
    while length >> 8 * size:
        size += 1
    out[at] = 0x90 - size
    return put_integer(out, at + 1, length, size)


@kernel
def scan_records(
    data: memoryview,
    sync: memoryview,
    stop: int,
    keys: memoryview,
    key_offsets: memoryview,
    values: memoryview,
    value_offsets: memoryview,
) -> tuple[int, int, int]:
    """Unpack whole records, up to a sync at or after `stop`. Gives their count, end and why."""
    count = at = key_end = value_end = 0
    while len(data) - at >= 8:
        length = get_integer(data, at, 4)
        if length == -1:
            if len(data) - at < SYNC_SIZE:
                break
            for index in range(SYNC_SIZE):
                if data[at + index] != sync[index]:
                    return count, at, BAD_SYNC
            if at >= stop:
                return count, at, REACHED_STOP
            at += SYNC_SIZE
            continue
        key_length = get_integer(data, at + 4, 4)
        if not 0 <= key_length <= length:
            return count, at, BAD_LENGTHS
        if len(data) - at - 8 < length:
            break
        copy(keys, key_end, data, at + 8, key_length)
        copy(values, value_end, data, at + 8 + key_length, length - key_length)
        key_end += key_length
        value_end += length - key_length
        count += 1
        key_offsets[count], value_offsets[count] = key_end, value_end
        at += 8 + length
    return count, at, NEEDS_MORE


@kernel
def join_records(
    keys: memoryview,
    key_offsets: memoryview,
    values: memoryview,
    value_offsets: memoryview,
    sync: memoryview,
    since_sync: int,
    out: memoryview,
) -> tuple[int, int]:
    """Lay records out as NONE and RECORD do. Gives the size, and the bytes since the last sync."""
    at = 0
    for record in range(len(key_offsets) - 1):
        if since_sync >= SYNC_INTERVAL:
            copy(out, at, sync, 0, SYNC_SIZE)
            at, since_sync = at + SYNC_SIZE, 0
        key_length = key_offsets[record + 1] - key_offsets[record]
        value_length = value_offsets[record + 1] - value_offsets[record]
        at = put_integer(out, at, key_length + value_length, 4)
        at = put_integer(out, at, key_length, 4)
        copy(out, at, keys, key_offsets[record], key_length)
        copy(out, at + key_length, values, value_offsets[record], value_length)
        at += key_length + value_length
        since_sync += 8 + key_length + value_length
    return at, since_sync


@kernel
def lengths_to_offsets(lengths: memoryview, total: int, offsets: memoryview) -> bool:
    """Fill `offsets` from vints. False unless there is one a record and they add up to `total`."""
    at = end = 0
    for record in range(1, len(offsets)):
        if at >= len(lengths):
            return False
        size = vint_size(lengths[at])
        if at + size > len(lengths):
            return False
        length = get_vint(lengths, at, size)
        if not 0 <= length <= total - end:
            return False
        at, end = at + size, end + length
        offsets[record] = end
    return at == len(lengths) and end == total


@kernel
def offsets_to_lengths(offsets: memoryview, out: memoryview) -> int:
    at = 0
    for record in range(len(offsets) - 1):
        at = put_length(out, at, offsets[record + 1] - offsets[record])
    return at


@kernel
def longest_field(offsets: memoryview) -> int:
    """Or -1 if the offsets go back."""
    longest = 0
    for record in range(len(offsets) - 1):
        if offsets[record] > offsets[record + 1]:
            return -1
        longest = max(longest, offsets[record + 1] - offsets[record])
    return longest


@kernel
def number_lines(
    text: memoryview,
    at: int,
    number: int,
    keys: memoryview,
    key_offsets: memoryview,
    values: memoryview,
    value_offsets: memoryview,
) -> tuple[int, int]:
    """Make (LongWritable, Text) records until `keys` is full. Gives their count and their end."""
    count = value_end = 0
    while at < len(text) and 8 * count < len(keys):
        end = line_end(text, at, len(text))
        value_end = put_length(values, value_end, end - at)
        copy(values, value_end, text, at, end - at)
        value_end += end - at
        key_offsets[count + 1] = put_integer(keys, 8 * count, number + count, 8)
        value_offsets[count + 1] = value_end
        count += 1
        at = end + (2 if end + 1 < len(text) and text[end] == CR and text[end + 1] == LF else 1)
    return count, at


@helper
def _put_decimal(out: memoryview, at: int, value: int) -> int:
    last = value % 10
    if value < 0:  # The most negative long cannot be negated, so its last digit goes apart.
        out[at] = MINUS
        at, last = at + 1, (10 - last) % 10
        rest = (value + last) // -10
    else:
        rest = value // 10
    end, bound = at, 1
    while bound <= rest:
        end, bound = end + 1, bound * 10
    out[end] = ZERO + last
    for index in range(end - 1, at - 1, -1):
        out[index] = ZERO + rest % 10
        rest //= 10
    return end + 1


@helper
def _put_hex(out: memoryview, at: int, data: memoryview, start: int, end: int) -> int:
    for index in range(start, end):
        if index > start:
            out[at] = SPACE
            at += 1
        high, low = data[index] >> 4, data[index] & 15
        out[at] = high + (48 if high < 10 else 87)
        out[at + 1] = low + (48 if low < 10 else 87)
        at += 2
    return at


@helper
def _put_one_line(out: memoryview, at: int, data: memoryview, start: int, end: int) -> int:
    while True:
        stop = line_end(data, start, end)
        copy(out, at, data, start, stop - start)
        at += stop - start
        if stop == end:
            return at
        out[at], out[at + 1] = BACKSLASH, 110 if data[stop] == LF else 114
        at, start = at + 2, stop + 1


@helper
def _put_word(out: memoryview, at: int, start: int, end: int) -> int:
    for index in range(start, end):
        out[at + index - start] = _WORDS[index]
    return at + end - start


@helper
def _put_field(out: memoryview, at: int, data: memoryview, start: int, end: int, kind: int) -> int:
    """Gives the new end of `out`, or -1 if the bytes are not of that kind."""
    size = end - start
    if kind == TEXT or kind == VARIABLE:  # noqa: SIM109, as numba unrolls no tuple
        prefix = vint_size(data[start]) if size else 1
        if prefix > size:
            return -1
        number = get_vint(data, start, prefix)
        if kind == VARIABLE:
            return _put_decimal(out, at, number) if prefix == size else -1
        return _put_one_line(out, at, data, start + prefix, end) if number == size - prefix else -1
    if kind > 0:
        return _put_decimal(out, at, get_integer(data, start, size)) if size == kind else -1
    if kind == BYTES:
        whole = size >= 4 and get_integer(data, start, 4) == size - 4
        return _put_hex(out, at, data, start + 4, end) if whole else -1
    if kind == BOOLEAN:
        if size != 1:
            return -1
        return _put_word(out, at, 0, 4) if data[start] else _put_word(out, at, 4, 9)
    if kind == NULL:
        return -1 if size else _put_word(out, at, 9, 15)
    if kind == VERBATIM:
        return _put_one_line(out, at, data, start, end)
    return _put_hex(out, at, data, start, end)


@kernel
def print_records(
    keys: memoryview,
    key_offsets: memoryview,
    key_kind: int,
    values: memoryview,
    value_offsets: memoryview,
    value_kind: int,
    out: memoryview,
) -> int:
    """Write key TAB value lines. Gives their size, or -1 if a field is not of its kind."""
    at = 0
    for record in range(len(key_offsets) - 1):
        at = _put_field(out, at, keys, key_offsets[record], key_offsets[record + 1], key_kind)
        if at < 0:
            return -1
        out[at] = TAB
        start, end = value_offsets[record], value_offsets[record + 1]
        at = _put_field(out, at + 1, values, start, end, value_kind)
        if at < 0:
            return -1
        out[at] = LF
        at += 1
    return at
