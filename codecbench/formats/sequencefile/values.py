"""RECORD compression, in which every value is a stream of its own.

Values are mostly so small that calling a codec from Python costs more than its work. Hadoop's
default codec therefore runs in a compiled loop that calls libdeflate, and the block codecs and
zstd skip their stream parsers.
"""

import ctypes
import threading
from collections.abc import Iterable
from contextlib import nullcontext, suppress
from functools import cache
from typing import Any

import cramjam
import zstandard

from codecbench.codecs import Codec
from codecbench.codecs.blocks import BadChunk, BlockCodec
from codecbench.formats.sequencefile.batch import Column, new_bytes, new_offsets
from codecbench.formats.sequencefile.loops import longest_field
from codecbench.formats.sequencefile.value_loops import (
    deflate_each,
    frame_chunks,
    inflate_each,
    unframe_chunks,
)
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
    wrapper = _WRAPPERS.get(codec.name) if codec.implementation == "fastest" else None
    if wrapper and _suits_the_loop(values):
        return _pack_deflate(wrapper, codec.level, values)
    with one_at_a_time(values):
        if wrapper:  # The same library, so the bytes do not depend on how records were batched.
            import deflate

            compress = getattr(deflate, f"{wrapper}_compress")
            return Column.of(compress(value, codec.level) for value in values)
        if isinstance(codec, BlockCodec) and longest_field(values.offsets) <= codec.chunk_limit:
            return _pack_chunks(codec, values)
        return Column.of(map(codec.compress, values))


def unpack_usual_values(codec: Codec, packed: Column) -> Column:
    """The leading values, up to any that is large, odd or damaged and needs the full parser."""
    if codec.name in _WRAPPERS and _suits_the_loop(packed):
        return _unpack_deflate(_WRAPPERS[codec.name], packed)
    with one_at_a_time(packed):
        if isinstance(codec, BlockCodec):
            return _unpack_chunks(codec, packed)
        if codec.name == "zstd":
            return _unpack_frames(packed)
    return packed.slice(0, 0)


def _are_small(values: Column) -> bool:
    return len(values.content) < _SMALL_VALUE * len(values)


def _suits_the_loop(values: Column) -> bool:
    return len(values.content) >= _WORTH_COMPILING and _are_small(values) and bool(_libdeflate())


def _pack_chunks(codec: BlockCodec, values: Column) -> Column:
    if codec.name == "snappy":
        packed: Iterable[Any] = map(cramjam.snappy.compress_raw, values)
    else:
        packed = map(bytes, map(codec.pack_chunk, values.views()))
    chunks = Column.of(packed)
    out, offsets = new_bytes(len(chunks.data) + 8 * len(chunks)), new_offsets(len(chunks))
    frame_chunks(values.offsets, chunks.data, chunks.offsets, out, offsets)
    return Column(out, offsets)


def _unpack_chunks(codec: BlockCodec, packed: Column) -> Column:
    bare, bare_offsets = new_bytes(len(packed.content)), new_offsets(len(packed))
    raw_sizes, most = new_offsets(len(packed)), codec.chunk_limit
    count = unframe_chunks(packed.data, packed.offsets, most, ROOM, bare, bare_offsets, raw_sizes)
    chunks, sizes = Column(bare, bare_offsets).slice(0, count), raw_sizes[:count].tolist()
    with suppress(BadChunk, cramjam.DecompressionError):
        if codec.name != "snappy":
            values = list(map(codec.unpack_chunk, chunks.views(), sizes))
            if list(map(len, values)) == sizes:
                return Column.of(values)
        elif list(map(cramjam.snappy.decompress_raw_len, listed := list(chunks))) == sizes:
            return Column.of(map(cramjam.snappy.decompress_raw, listed))
    return packed.slice(0, 0)


def _unpack_frames(packed: Column) -> Column:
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
    out, offsets = new_bytes(size + size // 512 + 48 * len(values)), new_offsets(len(values))
    state = _allocated(library.libdeflate_alloc_compressor(level))
    try:
        function = _address(f"libdeflate_{wrapper}_compress")
        done = deflate_each(function, state, values.data, values.offsets, out, offsets)
    finally:
        library.libdeflate_free_compressor(ctypes.c_void_p(state))
    assert done == len(values), "the room is above libdeflate's bound"
    return Column(out, offsets)


def _unpack_deflate(wrapper: str, packed: Column) -> Column:
    library = _libdeflate()
    out, offsets = new_bytes(min(6 * len(packed.content), ROOM)), new_offsets(len(packed))
    state = _allocated(library.libdeflate_alloc_decompressor())
    try:
        function, sizes = _address(f"libdeflate_{wrapper}_decompress_ex"), new_offsets(1)
        done = inflate_each(function, state, packed.data, packed.offsets, out, offsets, sizes)
    finally:
        library.libdeflate_free_decompressor(ctypes.c_void_p(state))
    return Column(out, offsets).slice(0, done)


def _allocated(pointer: int | None) -> int:
    if not pointer:
        raise MemoryError
    return pointer


def _address(name: str) -> int:
    return ctypes.cast(getattr(_libdeflate(), name), ctypes.c_void_p).value or 0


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
