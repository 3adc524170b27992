"""Turns the kernels into one object file. Imported only when the cache has none."""

import sys
from collections.abc import Callable
from types import FunctionType
from typing import Any

import llvmlite.binding as llvm
import numba
from llvmlite import ir
from numba.extending import intrinsic

from codecbench_engine.kernels import memory
from codecbench_engine.kernels.native import HELPERS, KERNELS, package_of

BYTE, INT, LONG = ir.IntType(8), ir.IntType(32), ir.IntType(64)
VECTOR = ir.VectorType(BYTE, memory.VECTOR_BYTES)
OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}
INLINED: dict[str, Any] = {
    "forceinline": True,
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
}


def compile_kernels(machine: Any, package: str) -> bytes:
    """An object file that exports each kernel of `package` under its own name."""
    compiled = {id(stub): _intrinsic(stub, emit) for stub, emit in _INSTRUCTIONS.items()}
    for function in HELPERS:
        if package_of(function) == package or function.__module__ == memory.__name__:
            jit = numba.njit(_arguments(function), **OPTIONS, **INLINED)
            compiled[id(function)] = jit(_rebound(function, compiled))
    library = llvm.parse_assembly("")
    for function in KERNELS[package]:
        export = numba.cfunc(numba.int64(*_arguments(function)), **OPTIONS)
        callback = export(_rebound(function, compiled))
        module = llvm.parse_assembly(callback.inspect_llvm())
        module.get_function(callback.native_name).name = function.__name__
        library.triple, library.data_layout = module.triple, module.data_layout
        library.link_in(module)
    return bytes(machine.emit_object(library))


def _arguments(function: Any) -> tuple[Any, ...]:
    return (numba.int64,) * int(function.__code__.co_argcount)


def _rebound(function: Any, compiled: dict[int, Any]) -> FunctionType:
    """A copy of `function` that sees the compiled form of whatever it calls."""
    names = vars(sys.modules[function.__module__])
    scope = {name: compiled.get(id(value), value) for name, value in names.items()}
    return FunctionType(function.__code__, scope)


def _intrinsic(stub: Any, emit: Callable[..., Any]) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        value = emit(builder, *arguments)
        return builder.zext(value, LONG) if isinstance(value.type, ir.IntType) else LONG(0)

    typed = numba.int64(*_arguments(stub)), generate
    unary, binary = (lambda context, a: typed), (lambda context, a, b: typed)
    return intrinsic(unary if len(_arguments(stub)) == 1 else binary)


def _load(b: Any, address: Any, kind: Any) -> Any:
    return b.load(b.inttoptr(address, kind.as_pointer()), align=1)


def _store(b: Any, address: Any, value: Any) -> Any:
    return b.store(value, b.inttoptr(address, value.type.as_pointer()), align=1)


def _equal_bytes(b: Any, left: Any, right: Any) -> Any:
    return b.bitcast(b.icmp_unsigned("==", left, right), ir.IntType(memory.VECTOR_BYTES))


def _broadcast(b: Any, value: Any, vector: Any = VECTOR) -> Any:
    first = b.insert_element(vector(None), b.trunc(value, vector.element), INT(0))
    return b.shuffle_vector(first, first, ir.VectorType(INT, vector.count)(None))


def _count_below(b: Any, address: Any, value: Any) -> Any:
    numbers = ir.VectorType(LONG, memory.LANES)
    below = b.icmp_signed("<", _load(b, address, numbers), _broadcast(b, value, numbers))
    return b.ctpop(b.bitcast(below, ir.IntType(memory.LANES)))


def _prefetch(b: Any, address: Any) -> Any:
    pointer = b.inttoptr(address, BYTE.as_pointer())
    signature = ir.FunctionType(ir.VoidType(), [pointer.type, INT, INT, INT])
    function = b.module.declare_intrinsic("llvm.prefetch.p0", fnty=signature)
    return b.call(function, [pointer, INT(0), INT(3), INT(1)])  # to read, kept near, data


def _call(b: Any, function: Any, arguments: Any) -> Any:
    values = [_load(b, b.add(arguments, LONG(8 * place)), LONG) for place in range(7)]
    return b.call(b.inttoptr(function, ir.FunctionType(LONG, [LONG] * 7).as_pointer()), values)


_INSTRUCTIONS: dict[Any, Callable[..., Any]] = {
    memory.load8: lambda b, at: _load(b, at, BYTE),
    memory.load32: lambda b, at: _load(b, at, INT),
    memory.load64: lambda b, at: _load(b, at, LONG),
    memory.store8: lambda b, at, value: _store(b, at, b.trunc(value, BYTE)),
    memory.store32: lambda b, at, value: _store(b, at, b.trunc(value, INT)),
    memory.store64: _store,
    memory.copy_vector: lambda b, to, source: _store(b, to, _load(b, source, VECTOR)),
    memory.matching: lambda b, at, byte: _equal_bytes(b, _load(b, at, VECTOR), _broadcast(b, byte)),
    memory.agreeing: lambda b, x, y: _equal_bytes(b, _load(b, x, VECTOR), _load(b, y, VECTOR)),
    memory.count_below: _count_below,
    memory.prefetch: _prefetch,
    memory.call: _call,
    memory.swap_bytes: lambda b, value: b.bswap(value),
    memory.shift_right: lambda b, value, bits: b.lshr(value, bits),
    memory.count_ones: lambda b, value: b.ctpop(value),
    memory.leading_zeros: lambda b, value: b.ctlz(value, ir.IntType(1)(0)),
    memory.trailing_zeros: lambda b, value: b.cttz(value, ir.IntType(1)(0)),
}
