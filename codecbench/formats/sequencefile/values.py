"""RECORD compression, in which every value is a stream of its own.

Values are mostly so small that calling a codec from Python costs more than its work. Snappy and
Hadoop's default codec therefore run in compiled loops, the second by calling libdeflate. The other
block codecs and zstd skip their stream parsers.
"""

import ctypes
import threading
from contextlib import nullcontext, suppress
from functools import cache
from typing import Any

from codecbench.codecs import Codec
from codecbench.codecs.blocks import BadChunk, BlockCodec
from codecbench.formats.sequencefile.batch import Column, new_bytes, new_offsets
from codecbench.formats.sequencefile.loops import chunks, layout, snappy
from codecbench.units import KiB, MiB

ROOM = 16 * MiB
"""About the most that is unpacked in one go."""

_WRAPPERS = {"deflate": "zlib", "gzip": "gzip"}
_SMALL_VALUE, _WORTH_COMPILING = 4 * KiB, 256 * KiB
_python_loop = threading.Lock()


def one_at_a_time(values: Column) -> Any:
    """Threads that pass the GIL to and fro for each small value are slower than one thread."""
    return _python_loop if _are_small(values) else nullcontext()


def pack_values(codec: Codec, values: Column) -> Column:
    """Each value's bytes depend on that value alone, however records were batched."""
    fastest = codec.name if codec.implementation == "fastest" else ""
    if fastest == "snappy":
        return _pack_snappy(codec, values)
    if (wrapper := _WRAPPERS.get(fastest)) and _suits_libdeflate(values):
        return _pack_deflate(wrapper, codec.level, values)
    longest = layout.longest_field(len(values), values.offsets)
    with one_at_a_time(values):
        if wrapper:
            import deflate

            compress = getattr(deflate, f"{wrapper}_compress")
            return Column.of(compress(value, codec.level) for value in values)
        if isinstance(codec, BlockCodec) and longest <= codec.chunk_limit:
            return _pack_chunks(codec, values)
        return Column.of(map(codec.compress, values))


def unpack_usual_values(codec: Codec, packed: Column) -> Column:
    """The leading values, up to any that is large, odd or damaged and needs the full parser."""
    if codec.name in _WRAPPERS and _suits_libdeflate(packed):
        return _unpack_deflate(_WRAPPERS[codec.name], packed)
    if codec.name == "snappy" and _are_small(packed) and (values := _unpack_snappy(packed)):
        return values
    with one_at_a_time(packed):
        if isinstance(codec, BlockCodec):
            return _unpack_chunks(codec, packed)
        if codec.name == "zstd":
            return _unpack_frames(packed)
    return packed.slice(0, 0)


def _are_small(values: Column) -> bool:
    return len(values.content) < _SMALL_VALUE * len(values)


def _suits_libdeflate(values: Column) -> bool:
    return len(values.content) >= _WORTH_COMPILING and _are_small(values) and bool(_libdeflate())


def _pack_snappy(codec: Codec, values: Column) -> Column:
    count, size, table = len(values), len(values.content), new_offsets(2**snappy.TABLE_BITS)
    out, ends, done = new_bytes(size + size // 5 + 48 * count), new_offsets(count), 0
    while (done := snappy.pack_each(done, count, *values.buffers, table, out, ends)) < count:
        large = codec.compress(values.slice(done, done + 1).content)
        ends[done + 1] = ends[done] + len(large)
        out[ends[done] : ends[done + 1]] = large
        done += 1
    return Column(out, ends)


def _unpack_snappy(packed: Column) -> Column:
    out, ends = new_bytes(min(3 * len(packed.content), ROOM)), new_offsets(len(packed))
    done = snappy.unpack_each(len(packed), *packed.buffers, out, len(out), ends)
    return Column(out, ends).slice(0, done)


def _pack_chunks(codec: BlockCodec, values: Column) -> Column:
    bare = Column.of(map(bytes, map(codec.pack_chunk, values.views())))
    out, ends = new_bytes(len(bare.data) + 8 * len(bare)), new_offsets(len(bare))
    chunks.frame_chunks(len(bare), values.offsets, *bare.buffers, out, ends)
    return Column(out, ends)


def _unpack_chunks(codec: BlockCodec, packed: Column) -> Column:
    bare, raw_sizes = (
        (new_bytes(len(packed.content)), new_offsets(len(packed))),
        new_offsets(len(packed)),
    )
    most = codec.chunk_limit
    count = chunks.unframe_chunks(len(packed), *packed.buffers, most, ROOM, *bare, raw_sizes)
    sizes = raw_sizes[:count].tolist()
    with suppress(BadChunk):
        values = list(map(codec.unpack_chunk, Column(*bare).views(), sizes))
        if list(map(len, values)) == sizes:
            return Column.of(values)
    return packed.slice(0, 0)


def _unpack_frames(packed: Column) -> Column:
    import zstandard

    unpack, values, most = zstandard.ZstdDecompressor().decompress, list[bytes](), 64 * KiB
    room = ROOM
    with suppress(zstandard.ZstdError):
        for frame in packed:
            stated = zstandard.frame_content_size(frame)  # -1 if it is not
            if not stated or stated > most or room < 0:
                break
            values.append(unpack(frame, most, allow_extra_data=False))
            room -= len(values[-1])
    return Column.of(values)


def _pack_deflate(wrapper: str, level: int | None, values: Column) -> Column:
    size = len(values.content)
    room = size + size // 512 + 48 * len(values)
    state = _libdeflate().libdeflate_alloc_compressor(level)
    try:
        packed = _each(chunks.deflate_each, f"{wrapper}_compress", state, values, room)
    finally:
        _libdeflate().libdeflate_free_compressor(ctypes.c_void_p(state))
    assert len(packed) == len(values), "the room is above libdeflate's bound"
    return packed


def _unpack_deflate(wrapper: str, packed: Column) -> Column:
    room = min(6 * len(packed.content), ROOM)
    state = _libdeflate().libdeflate_alloc_decompressor()
    try:
        return _each(chunks.inflate_each, f"{wrapper}_decompress_ex", state, packed, room)
    finally:
        _libdeflate().libdeflate_free_decompressor(ctypes.c_void_p(state))


def _each(loop: Any, name: str, state: int | None, column: Column, room: int) -> Column:
    """What the libdeflate function of that name makes of the leading fields."""
    if not state:
        raise MemoryError
    function = ctypes.cast(getattr(_libdeflate(), f"libdeflate_{name}"), ctypes.c_void_p).value
    arguments, out, ends = new_offsets(8), new_bytes(room), new_offsets(len(column))
    arguments[0] = state
    done = loop(function, arguments, len(column), *column.buffers, out, room, ends)
    return Column(out, ends).slice(0, done)


@cache
def _libdeflate() -> Any:
    """The C library inside the deflate package, or None if its build hides the functions."""
    from deflate import _deflate

    library = ctypes.CDLL(_deflate.__file__)
    if not hasattr(library, "libdeflate_alloc_compressor"):
        return None
    library.libdeflate_alloc_compressor.restype = ctypes.c_void_p
    library.libdeflate_alloc_decompressor.restype = ctypes.c_void_p
    return library
