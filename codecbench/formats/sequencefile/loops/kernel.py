"""Runs the loops: interpreted at first, and as machine code once there is real work.

They are kernels of the engine's kind, which reach memory by address. Interpreting them spares a
small file the wait for machine code, and checks every address, which is how they are fuzzed.
"""

import ctypes
import re
import threading
from collections.abc import Callable
from functools import cache, wraps
from types import FunctionType
from typing import Any

from codecbench_engine.kernels import memory, native

from codecbench.formats.sequencefile.loops import spans
from codecbench.units import KiB

bytes_to_interpret = 96 * KiB
"""What is left of this process's allowance."""

_OFFSET_BITS = 40  # When interpreting, the rest of an address is the number of an argument.
_LINE_END = re.compile(rb"[\r\n]|\Z")
_arguments: list[Any] = []
_interpreting = threading.Lock()


def kernel(loop: Callable[..., int]) -> Callable[..., int]:
    """Mark a loop. Its callers give contiguous buffers where it takes addresses."""
    compiled = compiled_only(loop)

    @wraps(loop)
    def run(*arguments: memoryview | int) -> int:
        global bytes_to_interpret
        if bytes_to_interpret >= 0:
            inputs = (view for view in arguments if isinstance(view, memoryview) and view.readonly)
            bytes_to_interpret -= sum(view.nbytes for view in inputs)
        return _interpret(loop, arguments) if bytes_to_interpret >= 0 else compiled(*arguments)

    return run


def compiled_only(loop: Callable[..., int]) -> Callable[..., int]:
    """Mark a loop that calls a C library, which the interpreter cannot follow."""
    code = native.kernel(loop)
    return lambda *arguments: code(*(a if isinstance(a, int) else _address(a) for a in arguments))


def _address(view: memoryview) -> int:
    """ctypes gives the address only of a writable buffer, so this asks as C would."""
    buffer = (ctypes.c_int64 * 10)()  # a Py_buffer, whose first field is the address
    ctypes.pythonapi.PyObject_GetBuffer(ctypes.py_object(view), buffer, 0)
    ctypes.pythonapi.PyBuffer_Release(buffer)
    address: int = buffer[0]
    return address


def _interpret(loop: Callable[..., int], arguments: tuple[memoryview | int, ...]) -> int:
    with _interpreting:
        _arguments[:] = (a if isinstance(a, int) else a.cast("B") for a in arguments)
        numbers = (a if isinstance(a, int) else n << _OFFSET_BITS for n, a in enumerate(arguments))
        try:
            return int(_emulated(loop)(*numbers))
        finally:
            _arguments.clear()


@cache
def _emulated(function: Any) -> Any:
    """A copy of `function` in which whatever touches memory is Python."""
    if function in _EMULATIONS or not isinstance(function, FunctionType):
        return _EMULATIONS.get(function, function)
    names = function.__globals__.keys() & function.__code__.co_names
    return FunctionType(function.__code__, {n: _emulated(function.__globals__[n]) for n in names})


def _at(address: int, size: int) -> memoryview:
    number, start = divmod(address, 1 << _OFFSET_BITS)
    view: memoryview = _arguments[number][start : start + size]
    if len(view) != size:
        raise IndexError("a loop left its buffer")
    return view


def _store(address: int, data: bytes | memoryview) -> int:
    _at(address, len(data))[:] = data
    return address + len(data)


def _line_end(at: int, end: int) -> int:
    return at + next(_LINE_END.finditer(_at(at, end - at))).start()


_EMULATIONS: dict[Any, Any] = {
    memory.load8: lambda at: _at(at, 1)[0],
    memory.load32: lambda at: _at(at, 4).cast("I")[0],
    memory.load64: lambda at: _at(at, 8).cast("q")[0],
    memory.store8: lambda at, value: _store(at, bytes([value & 255])),
    memory.store64: lambda at, value: _store(at, value.to_bytes(8, "little", signed=True)),
    memory.shift_right: lambda value, bits: value % 2**64 >> bits,
    spans.get_integer: lambda at, size: int.from_bytes(_at(at, size), signed=True),
    spans.put_integer: lambda at, value, size: _store(at, (value % 256**size).to_bytes(size)),
    spans.copy: lambda to, source, size: _store(to, _at(source, size)),
    spans.line_end: _line_end,
}
