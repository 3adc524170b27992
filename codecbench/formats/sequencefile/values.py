"""RECORD compression, in which every value is a stream of its own.

Values are mostly so small that calling a codec from Python costs more than its work. Snappy, LZ4
and Hadoop's default codec therefore run in compiled loops, the last two by calling the C libraries
inside their packages. LZO and zstd skip their stream parsers.
"""

import ctypes
import threading
from contextlib import nullcontext, suppress
from functools import cache
from importlib import import_module
from operator import sub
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
    longest = layout.longest_field(len(values), values.offsets)
    if fastest == "lz4" and not codec.level and _liblz4():
        return _pack_lz4(codec, values, longest)
    if (wrapper := _WRAPPERS.get(fastest)) and _suits_libdeflate(values):
        return _pack_deflate(wrapper, codec.level, values)
    with one_at_a_time(values):
        if wrapper:
            import deflate

            compress = getattr(deflate, f"{wrapper}_compress")
            return Column.of(compress(value, codec.level) for value in values)
        if isinstance(codec, BlockCodec) and longest <= codec.chunk_limit:
            return _framed(values, Column.of(map(bytes, map(codec.pack_chunk, values.views()))))
        return Column.of(map(codec.compress, values))


def unpack_usual_values(codec: Codec, packed: Column) -> Column:
    """The leading values, up to any that is large, odd or damaged and needs the full parser."""
    if codec.name in _WRAPPERS and _suits_libdeflate(packed):
        return _unpack_deflate(_WRAPPERS[codec.name], packed)
    if codec.name == "snappy" and _are_small(packed) and (values := _unpack_snappy(packed)):
        return values
    if isinstance(codec, BlockCodec):
        return _unpack_chunks(codec, packed)
    if codec.name == "zstd":
        with one_at_a_time(packed):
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


def _pack_lz4(codec: Codec, values: Column, longest: int) -> Column:
    assert isinstance(codec, BlockCodec)
    if longest <= codec.chunk_limit:
        room = len(values.content) * 256 // 255 + 17 * len(values)
        bare = _each(chunks.lz4_each, _liblz4().LZ4_compress_default, values, room)
        assert len(bare) == len(values), "the room is above LZ4's bound"
        return _framed(values, bare)
    if len(values) == 1:
        return Column.of([codec.compress(values.content)])
    halves = values.slice(0, len(values) // 2), values.slice(len(values) // 2, len(values))
    return Column.of(value for half in halves for value in pack_values(codec, half))


def _framed(values: Column, bare: Column) -> Column:
    out, ends = new_bytes(len(bare.data) + 8 * len(bare)), new_offsets(len(bare))
    chunks.frame_chunks(len(bare), values.offsets, *bare.buffers, out, ends)
    return Column(out, ends)


def _unpack_chunks(codec: BlockCodec, packed: Column) -> Column:
    count, size = len(packed), len(packed.content)
    data, ends, raw = new_bytes(size), new_offsets(count), new_offsets(count)
    count = chunks.unframe_chunks(count, *packed.buffers, codec.chunk_limit, ROOM, data, ends, raw)
    bare, raw = Column(data, ends).slice(0, count), raw[: count + 1]
    if codec.name == "lz4" and size >= _WORTH_COMPILING and _liblz4():
        values = _each(chunks.lz4_each, _liblz4().LZ4_decompress_safe, bare, raw[-1])
    else:
        values = packed.slice(0, 0)
        with one_at_a_time(packed), suppress(BadChunk):
            values = Column.of(map(codec.unpack_chunk, bare.views(), map(sub, raw[1:], raw)))
    return values if values.offsets == raw else packed.slice(0, 0)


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
    library, size = _libdeflate(), len(values.content)
    compress = getattr(library, f"libdeflate_{wrapper}_compress")
    room = size + size // 512 + 48 * len(values)
    state = library.libdeflate_alloc_compressor(level)
    try:
        packed = _each(chunks.deflate_each, compress, values, room, state)
    finally:
        library.libdeflate_free_compressor(ctypes.c_void_p(state))
    assert len(packed) == len(values), "the room is above libdeflate's bound"
    return packed


def _unpack_deflate(wrapper: str, packed: Column) -> Column:
    library = _libdeflate()
    expand = getattr(library, f"libdeflate_{wrapper}_decompress_ex")
    state = library.libdeflate_alloc_decompressor()
    try:
        return _each(chunks.inflate_each, expand, packed, min(6 * len(packed.content), ROOM), state)
    finally:
        library.libdeflate_free_decompressor(ctypes.c_void_p(state))


def _each(loop: Any, function: Any, column: Column, room: int, state: int | None = 0) -> Column:
    """What a C function makes of the leading fields, in `room` bytes."""
    if state is None:  # The library could not allocate it.
        raise MemoryError
    arguments, out, ends = new_offsets(8), new_bytes(room), new_offsets(len(column))
    arguments[0], address = state, ctypes.cast(function, ctypes.c_void_p).value
    done = loop(address, arguments, len(column), *column.buffers, out, room, ends)
    return Column(out, ends).slice(0, done)


@cache
def _libdeflate() -> Any:
    if library := _c_library("deflate._deflate", "libdeflate_alloc_compressor"):
        library.libdeflate_alloc_compressor.restype = ctypes.c_void_p
        library.libdeflate_alloc_decompressor.restype = ctypes.c_void_p
    return library


@cache
def _liblz4() -> Any:
    return _c_library("lz4.block._block", "LZ4_compress_default")


def _c_library(module: str, function: str) -> Any:
    """The C library inside an extension module, or None if its build hides the functions."""
    library = ctypes.CDLL(import_module(module).__file__)
    return library if hasattr(library, function) else None
