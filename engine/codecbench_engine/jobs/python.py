"""A job written in Python. Its functions run in one worker process for each core."""

import os
import pickle
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import chain
from pathlib import Path
from queue import SimpleQueue
from subprocess import TimeoutExpired
from typing import Any

import numpy as np

from codecbench_engine.context import Task
from codecbench_engine.errors import JobError
from codecbench_engine.job import Job
from codecbench_engine.jobs import builtin, worker
from codecbench_engine.jobs.processes import Child
from codecbench_engine.jobs.worker import Wire
from codecbench_engine.kernels.framing import find_last_group
from codecbench_engine.lines import in_pieces, rows_of
from codecbench_engine.records import (
    Column,
    Records,
    Writable,
    address,
    constant,
    frame,
    join,
    padded,
    unframe,
)

MAP_BYTES = 2**18  # of lines in one request: small enough that a small input uses every core
EXIT_SECONDS = 5
GROUP_LIMIT = 2**29
"""The most bytes of records that one key may have. A reducer gets its values as one list."""

_PHASES = {"mapper": "map", "combiner": "combine", "reducer": "reduce"}


@contextmanager
def python_job(
    path: Path, *, cores: int, numbers: Writable, map_only: bool = False, **constants: object
) -> Iterator[Job]:
    """The job in a file, with its combiner if it has one. `numbers` is what an int becomes."""
    with ExitStack() as stack:
        children = []
        for _ in range(cores):
            children.append(Child([sys.executable, "-P", worker.__file__], stderr=False))
            stack.callback(children[-1].close)
        workers = _Workers(children, path, numbers, constants, map_only)
        if "mapper" not in workers.roles:
            raise JobError(f"{path} defines no function called mapper or batch_mapper.")
        combiner, reducer = (
            partial(workers.reduce, role) if role in workers.roles else None
            for role in ("combiner", "reducer")
        )
        yield Job(workers.map, reducer, combiner)
        for child in children:  # A clean exit flushes any files that the job has left open.
            child.stdin.close()
        for child in children:
            with suppress(TimeoutExpired):
                child.process.wait(EXIT_SECONDS)


@contextmanager
def grep(pattern: str, *, cores: int) -> Iterator[Job]:
    """Count each distinct match. The `re` module holds the GIL, so it too needs processes."""
    source = Path(__file__).with_name("grep.py")
    with python_job(source, cores=cores, numbers=Writable.LONG, PATTERN=pattern) as job:
        yield builtin.counting(job.mapper)


class _Workers:
    def __init__(
        self,
        children: list[Child],
        path: Path,
        numbers: Writable,
        constants: dict[str, object],
        map_only: bool,
    ) -> None:
        self._name, self._numbers, self._map_only = path.name, numbers, map_only
        self._idle = SimpleQueue[Child]()
        # Our own jobs sit beside modules whose names would hide the standard library's.
        folder = os.devnull if constants else str(path.absolute().parent)
        for child in children:
            self._send(child, (folder, str(path), constants))
        for child in children:
            self.roles: list[str] = self._receive(child, f"{path} could not be loaded")
            self._idle.put(child)

    def map(self, buffers: Iterator[bytes], task: Task) -> Iterator[Records]:
        pieces = in_pieces(buffers, MAP_BYTES)
        outputs = task.context.crew.map(partial(self._call, "mapper", task), pieces)
        return chain.from_iterable(outputs)

    def reduce(self, role: str, batches: Iterator[Records], task: Task) -> Iterator[Records]:
        def reduce_batch(batch: Records) -> list[Records]:
            with task.context.clock(_PHASES[role]):
                keys, values, firsts = unframe(batch)
                return self._call(role, task, (_wire(keys), _wire(values), firsts.tobytes()))

        return chain.from_iterable(task.context.crew.map(reduce_batch, _whole_groups(batches)))

    def _call(self, role: str, task: Task, request: object) -> list[Records]:
        context, phase = task.context, _PHASES[role]
        final = role == "reducer" or self._map_only
        child = self._idle.get()
        try:
            with context.clock(f"user_{phase}"), context.crew.on_stop(child.kill):
                self._send(child, (role, request, final))
                reply = self._receive(child, f"the {role} in {self._name}")
        except JobError:
            context.crew.check()  # If we killed it, the cause lies elsewhere.
            raise
        finally:
            self._idle.put(child)
        inputs, output, counters, user_cpu, all_cpu = reply
        context.clock.add_cpu(f"user_{phase}", user_cpu)
        context.clock.add_cpu(phase, all_cpu - user_cpu)
        for group, name, amount in counters:
            context.counters.add((group, name), amount)
        if role == "mapper":
            context.counters.add("MAP_INPUT_RECORDS", inputs)
        with context.clock(phase):
            return [frame(self._column(final, *k), self._column(final, *v)) for k, v in output]

    def _column(
        self, final: bool, kind: str, rows: int, data: bytes, sizes: bytes | None
    ) -> Column:
        if kind == "text":
            return rows_of(data, rows, None if sizes is None else np.frombuffer(sizes, np.int64))
        if kind == "null":
            return constant(Writable.NULL, rows)
        numbers = np.frombuffer(data, np.int64)
        if self._numbers is Writable.INT and not -(2**31) <= numbers.min() <= numbers.max() < 2**31:
            if final:
                return Column(Writable.LONG, numbers)
            raise JobError(f"{self._name} gave a number too large for IntWritable. {_USE_LONG}")
        return Column(self._numbers, numbers)

    def _send(self, child: Child, request: object) -> None:
        with suppress(BrokenPipeError):  # Reading the reply will tell how it died.
            pickle.dump(request, child.stdin, pickle.HIGHEST_PROTOCOL)
            child.stdin.flush()

    def _receive(self, child: Child, what: str) -> Any:
        try:
            reply = pickle.load(child.stdout)
        except (EOFError, pickle.UnpicklingError):
            child.process.wait()
            raise JobError(f"{what}: its process {child.fate}.") from None
        if isinstance(reply, str):
            raise JobError(f"{what}: {reply}")
        return reply


_USE_LONG = "Pass --values long."


def _wire(column: Column) -> Wire:
    rows = len(column.cells)
    if column.kind is Writable.TEXT:
        data, sizes = join(column.cells, newlines=True)
        return "text", rows, data.tobytes(), sizes.tobytes()
    if column.kind is Writable.NULL:
        return "null", rows, b"", None
    return "number", rows, column.cells.tobytes(), None


def _whole_groups(batches: Iterator[Records]) -> Iterator[Records]:
    """The same records, in batches that never divide a key."""
    held: list[Records] = []  # the start of a group that may go on
    results = np.empty(1, np.int64)
    batch = next(batches, None)
    while batch is not None:
        following = next(batches, None)
        start, end = batch.bounds
        cut, number = end, batch.number
        if following is not None:
            cut = find_last_group(start, end, following.bounds[0], address(results))
            number = int(results[0])
        if number:
            parts = [*held, Records(batch.data[: cut - start], number, batch.types)]
            data = padded(*(part.data for part in parts)) if held else parts[0].data
            yield Records(data, sum(part.number for part in parts), batch.types)
            held = []
        if cut < end:
            held.append(Records(batch.data[cut - start :], batch.number - number, batch.types))
            if sum(len(part.data) for part in held) > GROUP_LIMIT:
                raise JobError(
                    f"one key has over {GROUP_LIMIT >> 20} MiB of values, too many for a list. "
                    "Add a combiner, or reduce with a Streaming command."
                )
        batch = following
