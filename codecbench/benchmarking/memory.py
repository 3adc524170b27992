"""Memory while measuring: its peak, native libraries included, and a steady allocator."""

import ctypes
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from codecbench.units import KiB, MiB


def peak_memory_of(work: Callable[[], object]) -> int | None:
    """Run `work`, and give how far resident memory rose. Only Linux can tell."""
    with suppress(AttributeError, TypeError):  # not glibc
        ctypes.CDLL(None).malloc_trim(0)  # or reusing freed memory would look like using none
    try:
        Path("/proc/self/clear_refs").write_text("5")  # resets the high-water mark
    except OSError:
        work()
        return None
    before = _high_water_mark()
    work()
    return max(0, _high_water_mark() - before)


def settle_allocator() -> None:
    """Put glibc's malloc in the state that a long-running process reaches.

    It maps each block afresh, page faults and all, until it has seen a larger one freed. A fast
    codec's speed would then depend on which cases ran before it.
    """
    bytes(31 * MiB)  # never touched; 32 MiB is the most that malloc adapts to


def _high_water_mark() -> int:
    return int(re.findall(rb"VmHWM:\s*(\d+)", Path("/proc/self/status").read_bytes())[0]) * KiB
