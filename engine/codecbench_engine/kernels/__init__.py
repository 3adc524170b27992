"""The loops that touch every record, compiled by numba.

Every argument and result is a 64-bit integer, and memory is reached by address. So each function
has one signature, allocates nothing and needs no interpreter: its machine code can be stored, and
called with the GIL released by a process that never imports numba.

Kernels read and write up to SLACK bytes past the end of their data. The caller provides the room.
"""

from codecbench_engine.kernels import (  # noqa: F401  (importing a module registers its kernels)
    collecting,
    framing,
    merging,
    quicksort,
    scanning,
    sorting,
)
