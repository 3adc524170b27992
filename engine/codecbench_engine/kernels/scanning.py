"""Finding lines, words and fields. Each is a span: its start address, then its end address."""

from codecbench_engine.kernels.memory import (
    VECTOR_BYTES,
    count_ones,
    get,
    load8,
    matching,
    put,
    shared_prefix,
    shift_right,
    trailing_zeros,
)
from codecbench_engine.kernels.native import helper, kernel

LF, CR, TAB, FORM_FEED, SPACE, PLUS, MINUS, ZERO = b"\n\r\t\f +-0"
MISSING = 0  # the start of a field that is not there
NOT_A_NUMBER = -(2**63)
MOST_DIGITS = 18


@helper
def _blanks(at: int) -> int:
    """A bit for each of 64 bytes, set where Java's StringTokenizer would split."""
    mask = 0
    for offset in (0, VECTOR_BYTES):
        half = at + offset
        ends = matching(half, LF) | matching(half, CR) | matching(half, FORM_FEED)
        mask |= (matching(half, SPACE) | matching(half, TAB) | ends) << offset
    return mask


@helper
def _edges(at: int, end: int, was_word: int) -> tuple[int, int]:
    """A bit for each of 64 bytes where a word starts or has ended, and if a word goes on."""
    words = ~_blanks(at)
    if end - at < 64:
        words &= (1 << (end - at)) - 1
    return words ^ (words << 1 | was_word), shift_right(words, 63)


@helper
def _find(at: int, end: int, delimiter: int, size: int) -> int:
    """The address of the next delimiter, or `end`."""
    first = load8(delimiter)
    while at < end:
        mask = matching(at, first)
        if not mask:
            at += VECTOR_BYTES
            continue
        at += trailing_zeros(mask)
        if at + size <= end and (size == 1 or shared_prefix(at, delimiter, size) == size):
            return at
        at += 1
    return end


@helper
def _word(at: int, end: int, skip: int) -> tuple[int, int]:
    """The span of the word that follows `skip` others."""
    edges_left, start, was_word = 2 * skip + 2, MISSING, 0
    while at <= end:
        edges, was_word = _edges(at, end, was_word)
        while edges:
            edge = at + trailing_zeros(edges)
            edges_left -= 1
            if not edges_left:
                return start, edge
            start = edge
            edges &= edges - 1
        at += 64
    return MISSING, MISSING


@kernel
def count_marks(at: int, end: int, one: int, other: int) -> int:
    """How many bytes are `one` or `other`, or a few more: enough to size a list by."""
    count = 0
    while at < end:
        count += count_ones(matching(at, one) | matching(at, other))
        at += VECTOR_BYTES
    return count


@kernel
def count_words(at: int, end: int) -> int:
    count, was_word = 0, 0
    while at <= end:
        edges, was_word = _edges(at, end, was_word)
        count += count_ones(edges)
        at += 64
    return count >> 1


@kernel
def find_lines(start: int, end: int, spans: int) -> int:
    """Lines end in LF, CR or CRLF. Returns how many there are."""
    count, at = 0, start
    while at < end:
        mask = matching(at, LF) | matching(at, CR)
        mask |= (matching(at + VECTOR_BYTES, LF) | matching(at + VECTOR_BYTES, CR)) << VECTOR_BYTES
        while mask:
            stop = at + trailing_zeros(mask)
            mask &= mask - 1
            if start <= stop < end:
                put(spans, 2 * count, start)
                put(spans, 2 * count + 1, stop)
                count += 1
                start = stop + 1 + ((load8(stop) == CR) & (load8(stop + 1) == LF))
        at += 64
    put(spans, 2 * count, start)
    put(spans, 2 * count + 1, end)
    return count + (start < end)


@kernel
def find_words(at: int, end: int, spans: int) -> int:
    """Words lie between runs of white space. Returns how many there are."""
    found, was_word = 0, 0
    while at <= end:
        edges, was_word = _edges(at, end, was_word)
        while edges:
            put(spans, found, at + trailing_zeros(edges))
            found += 1
            edges &= edges - 1
        at += 64
    return found >> 1


@kernel
def split_spans(lines: int, count: int, delimiter: int, size: int, least: int, spans: int) -> int:
    """Every field of at least `least` bytes. Returns how many there are."""
    found = 0
    for line in range(count):
        at, end = get(lines, 2 * line), get(lines, 2 * line + 1)
        while at <= end:
            stop = _find(at, end, delimiter, size)
            put(spans, 2 * found, at)
            put(spans, 2 * found + 1, stop)
            found += stop - at >= least
            at = stop + size
    return found


@kernel
def pick_field(lines: int, count: int, delimiter: int, size: int, skip: int, spans: int) -> int:
    """From each line, the field that follows `skip` others. A size of 0 means white space."""
    for line in range(count):
        at, end = get(lines, 2 * line), get(lines, 2 * line + 1)
        if size == 0:
            at, end = _word(at, end, skip)
        else:
            left = skip
            while left and at <= end:
                at = _find(at, end, delimiter, size) + size
                left -= 1
            at, end = (at, _find(at, end, delimiter, size)) if at <= end else (MISSING, MISSING)
        put(spans, 2 * line, at)
        put(spans, 2 * line + 1, end)
    return count


@kernel
def parse_numbers(spans: int, count: int, numbers: int) -> int:
    """Each span as a signed whole number, or NOT_A_NUMBER."""
    for index in range(count):
        at, end = get(spans, 2 * index), get(spans, 2 * index + 1)
        sign = load8(at) if at < end else 0
        at += (sign == PLUS) | (sign == MINUS)
        number, valid = 0, 0 < end - at <= MOST_DIGITS
        while valid and at < end:
            figure = load8(at) - ZERO
            valid = 0 <= figure <= 9
            number = 10 * number + figure
            at += 1
        put(numbers, index, (-number if sign == MINUS else number) if valid else NOT_A_NUMBER)
    return count
