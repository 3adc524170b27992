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
    compiled: Callable[..., Any] | None = None

    @wraps(loop)
    def run(*arguments: Any) -> Any:
        nonlocal compiled
        global bytes_to_interpret
        if compiled is None:
            inputs = (view for view in arguments if isinstance(view, memoryview) and view.readonly)
            bytes_to_interpret -= sum(view.nbytes for view in inputs)
            if bytes_to_interpret >= 0:
                return loop(*arguments)
            with _lock:
                from codecbench.formats.sequencefile.compiler import compile_loop

                compiled = compiled or compile_loop(loop)
        return compiled(*arguments)

    return cast(Function, run)


def copy(target: memoryview, at: int, source: memoryview, start: int, size: int) -> None:
    target[at : at + size] = source[start : start + size]


def line_end(data: memoryview, start: int, end: int) -> int:
    """The offset of the first CR or LF in the range, or `end`."""
    found = _LINE_END.search(data, start, end)
    return found.start() if found else end
