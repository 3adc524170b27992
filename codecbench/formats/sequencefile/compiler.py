# mypy: ignore-errors
"""Compiles kernels with numba, and gives their primitives machine code."""

from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload, register_jitable

from codecbench.formats.sequencefile import kernel

_BYTE_POINTER, _INT32, _INT64 = ir.IntType(8).as_pointer(), ir.IntType(32), ir.IntType(64)
_INLINED = {"strict": False, "jit_options": {"_nrt": False, "forceinline": True}}
_SEARCH_STEP = 256  # so that a file with only CRs is not searched to its end for each LF


def compile_loop(loop: Callable[..., Any]) -> Callable[..., Any]:
    while kernel.HELPERS:
        register_jitable(_nrt=False, forceinline=True)(kernel.HELPERS.pop())
    try:
        return numba.njit(loop, cache=True, nogil=True, _nrt=False)
    except RuntimeError:  # No folder can take the cache, as in some executors' containers.
        return numba.njit(loop, nogil=True, _nrt=False)


def _address(context, builder, kind, view, offset):
    return builder.gep(context.make_array(kind)(context, builder, view).data, [offset])


@intrinsic
def _memcpy(typer, target, at, source, start, size):
    def generate(context, builder, signature, values):
        to = _address(context, builder, target, *values[0:2])
        origin = _address(context, builder, source, *values[2:4])
        cgutils.raw_memcpy(builder, to, origin, values[4], 1)

    return types.void(target, types.int64, source, types.int64, types.int64), generate


@intrinsic
def _memchr(typer, data, start, end, byte):
    def generate(context, builder, signature, values):
        view, start, end, byte = values
        shape = ir.FunctionType(_BYTE_POINTER, [_BYTE_POINTER, _INT32, _INT64])
        memchr = cgutils.get_or_insert_function(builder.module, shape, "memchr")
        origin = _address(context, builder, data, view, start)
        found = builder.call(memchr, [origin, byte, builder.sub(end, start)])
        distance = builder.sub(builder.ptrtoint(found, _INT64), builder.ptrtoint(origin, _INT64))
        return builder.select(cgutils.is_null(builder, found), end, builder.add(start, distance))

    return types.int64(data, types.int64, types.int64, types.int32), generate


@intrinsic
def _pointer(typer, view):
    def generate(context, builder, signature, values):
        return builder.ptrtoint(_address(context, builder, view, values[0], _INT64(0)), _INT64)

    return types.int64(view), generate


@intrinsic
def _call_c(typer, function, arguments):
    def generate(context, builder, signature, values):
        shape = ir.FunctionType(_INT64, [_INT64] * len(arguments))
        target = builder.inttoptr(values[0], shape.as_pointer())
        return builder.call(target, cgutils.unpack_tuple(builder, values[1]))

    return types.int64(types.int64, arguments), generate


@overload(kernel.address, **_INLINED)
def _address_of(view):
    return lambda view: _pointer(view)


@overload(kernel.call, **_INLINED)
def _call(function, arguments):
    return lambda function, arguments: _call_c(function, arguments)


@overload(kernel.copy, **_INLINED)
def _copy(target, at, source, start, size):
    return lambda target, at, source, start, size: _memcpy(target, at, source, start, size)


@overload(kernel.line_end, **_INLINED)
def _line_end(data, start, end):
    def search(data, start, end):
        while start < end:
            stop = min(start + _SEARCH_STEP, end)
            start = _memchr(data, start, _memchr(data, start, stop, 10), 13)
            if start < stop:
                break
        return start

    return search
