"""Loops that are written once, interpreted for small files and compiled for large ones.

Loading numba takes longer than interpreting a small file, so it waits until there is real work.
"""

import re
import threading
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from codecbench.units import KiB

Function = TypeVar("Function", bound=Callable[..., Any])

HELPERS: list[Callable[..., Any]] = []
_LINE_END = re.compile(rb"[\r\n]")
_lock = threading.Lock()

bytes_to_interpret = 512 * KiB
"""What is left of this process's allowance."""


def helper(function: Function) -> Function:
    """Mark a function that kernels call."""
    HELPERS.append(function)
    return function


def kernel(loop: Function) -> Function:
    """Mark a loop over memoryviews and integers. Compiled, it has no bounds checks and no GIL."""
    fast = compiled_only(loop)

    @wraps(loop)
    def run(*arguments: Any) -> Any:
        global bytes_to_interpret
        inputs = (view for view in arguments if isinstance(view, memoryview) and view.readonly)
        bytes_to_interpret -= sum(view.nbytes for view in inputs)
        return (loop if bytes_to_interpret >= 0 else fast)(*arguments)

    return cast(Function, run)


def compiled_only(loop: Function) -> Function:
    """Mark a kernel that uses `address` and `call`, which the interpreter cannot."""
    compiled: Callable[..., Any] | None = None

    @wraps(loop)
    def run(*arguments: Any) -> Any:
        nonlocal compiled
        with _lock:
            if compiled is None:
                from codecbench.formats.sequencefile.compiler import compile_loop

                compiled = compile_loop(loop)
        return compiled(*arguments)

    return cast(Function, run)


def copy(target: memoryview, at: int, source: memoryview, start: int, size: int) -> None:
    target[at : at + size] = source[start : start + size]


def line_end(data: memoryview, start: int, end: int) -> int:
    """The offset of the first CR or LF in the range, or `end`."""
    found = _LINE_END.search(data, start, end)
    return found.start() if found else end


def address(view: memoryview) -> int:
    raise NotImplementedError("only in compiled code")


def call(function: int, arguments: tuple[int, ...]) -> int:
    """Call the C function at that address, whose arguments are all pointers and sizes."""
    raise NotImplementedError("only in compiled code")
