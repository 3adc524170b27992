"""Into the sort buffer and out of it.

The buffer holds entries: a 32-bit count, then a record that stands for that many copies.
"""

from codecbench_engine.kernels.memory import (
    VECTOR_BYTES,
    copy,
    get,
    load32,
    load64,
    prefetch,
    put,
    shared_prefix,
    shift_right,
    store32,
)
from codecbench_engine.kernels.native import helper, kernel
from codecbench_engine.kernels.writables import (
    CONTINUES,
    content,
    digit,
    hash_code,
    read_record,
    write_number,
)

COUNT_BYTES = 4
METADATA_BYTES = 16  # what Hadoop's buffer spends on each record, beside its key and value
ADDRESS_BITS = 48
LOOK_AHEAD = 32  # entries between asking for memory and needing it
QUEUED = 128  # records that intern() looks up together
MIXER = 0x2545F4914F6CDD1D

# How emit() treats an entry's count.
REPEAT, AS_VALUE, IGNORE = range(3)


@helper
def _fingerprint(at: int, size: int) -> int:
    if size < 8:
        return (load64(at) << (64 - 8 * size)) * MIXER
    code = load64(at) * MIXER + load64(at + ((size - 8) >> 1))
    if size > 24:
        offset = 8
        while offset < size - 8:
            code = (code ^ shift_right(code, 32)) * MIXER + load64(at + offset)
            offset += 8
    code = (code ^ shift_right(code, 32)) * MIXER + load64(at + size - 8)
    return (code ^ shift_right(code, 32)) * MIXER


@helper
def _look_ahead(at: int, end: int, table: int, bits: int, queue: int) -> int:
    """Queue the slot, tag and size of the next records, and ask for the memory that they need.

    Taken one at a time, each record would wait for its slot and then for its entry.
    """
    count = 0
    while at < end and count < QUEUED:
        size = read_record(at)[2] - at
        code = _fingerprint(at, size)
        slot = table + 8 * shift_right(code, 64 - bits)
        prefetch(slot)
        put(queue, 3 * count, slot)
        put(queue, 3 * count + 1, (code >> 24 | 1) << ADDRESS_BITS)
        put(queue, 3 * count + 2, size)
        at, count = at + size, count + 1
    for index in range(count):
        entry = load64(get(queue, 3 * index)) ^ get(queue, 3 * index + 1)
        prefetch(entry)
        prefetch(entry + VECTOR_BYTES + COUNT_BYTES - 1)
    return count


@kernel
def admit(at: int, end: int, capacity: int, soft_limit: int, state: int) -> int:
    """Follow Hadoop's circular buffer as records enter. Returns where it would spill, or `end`.

    `state` holds the bytes in use, the write position, the records and their bytes.
    """
    used, position, records, payload = get(state, 0), get(state, 1), get(state, 2), get(state, 3)
    while at < end:
        key, value, after = read_record(at)
        # A key is never split: one that would cross the end moves to the start.
        wasted = capacity - position if position + value - key > capacity else 0
        size = wasted + after - key
        if records and (used >= soft_limit or used + size >= capacity):
            break
        used += size + METADATA_BYTES
        position += size
        while position >= capacity:
            position -= capacity
        records, payload, at = records + 1, payload + after - key, after
    put(state, 0, used)
    put(state, 1, position)
    put(state, 2, records)
    put(state, 3, payload)
    return at


@kernel
def intern(at: int, end: int, table: int, bits: int, out: int, arrivals: int, results: int) -> int:
    """Store records as entries, counting those seen lately instead of storing them again.

    The table is a cache that forgets on a collision. It never grows, so distinct keys cost little,
    and a record that it forgot only gets a second entry. It needs 3 * QUEUED spare slots at its
    end. Returns the end of the entries, and stores how many are new and the largest size.
    `arrivals`, unless 0, gets each record's entry.
    """
    added, largest, queue = 0, 0, table + (8 << bits)
    while at < end:
        for index in range(_look_ahead(at, end, table, bits, queue)):
            row = queue + 24 * index
            slot, tag, size = get(row, 0), get(row, 1), get(row, 2)
            entry = load64(slot) ^ tag
            if not entry >> ADDRESS_BITS and shared_prefix(entry + COUNT_BYTES, at, size) == size:
                store32(entry, load32(entry) + 1)
            else:
                entry = out
                store32(entry, 1)
                out = copy(entry + COUNT_BYTES, at, size)
                put(slot, 0, tag | entry)
                added, largest = added + 1, size if size > largest else largest
            if arrivals:
                put(arrivals, 0, entry)
                arrivals += 8
            at += size
    put(results, 0, added)
    put(results, 1, largest)
    return out


@kernel
def list_entries(at: int, end: int, kind: int, partitions: int, pairs: int, totals: int) -> int:
    """Pair each entry with its first digit, which is its partition if there are several.

    Adds to each partition's totals of entries, records and bytes.
    """
    while at < end:
        key, value, after = read_record(at + COUNT_BYTES)
        key = content(key, value, kind)
        if partitions > 1:
            partition = hash_code(key, value - key, kind) % partitions
            put(pairs, 0, partition << 4 | CONTINUES)
        else:
            partition = 0
            put(pairs, 0, digit(key, value - key, 0, kind))
        put(pairs, 1, at)
        row, count = totals + 24 * partition, load32(at)
        put(row, 0, get(row, 0) + 1)
        put(row, 1, get(row, 1) + count)
        put(row, 2, get(row, 2) + count * (after - at - COUNT_BYTES))
        at, pairs = after, pairs + 16
    return pairs


@kernel
def emit(at: int, end: int, step: int, counts: int, out: int, full: int, results: int) -> int:
    """Write the records of a list of entries, until it ends or `out` reaches `full`.

    Returns the end of the records. Stores the place in the list, and the number written.
    """
    written = 0
    while at < end and out < full:
        coming = load64(at + LOOK_AHEAD * step)
        prefetch(coming)
        prefetch(coming + 2 * VECTOR_BYTES - 1)
        entry = load64(at)
        record, left = entry + COUNT_BYTES, load32(entry) if counts != IGNORE else 1
        _, value, after = read_record(record)
        if counts == AS_VALUE:
            write_number(value, after - value, left)
            left = 1
        while left and out < full:
            out = copy(out, record, after - record)
            left, written = left - 1, written + 1
        if left:
            store32(entry, left)
        else:
            at += step
    put(results, 0, at)
    put(results, 1, written)
    return out
