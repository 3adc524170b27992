"""A sample of lines, divided into map tasks as a runtime would divide it."""

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from codecbench.advice.waves import SLOP
from codecbench.datasets.sampling import Stretch
from codecbench.formats.lines import first_line_end
from codecbench.results.measurements import FileGroup
from codecbench.runtimes.local.jobs import JobSpec
from codecbench.runtimes.local.trace import Trace
from codecbench.units import KiB, MiB

Tracer = Callable[[JobSpec, Sequence[Sequence[bytes]], int], Trace]

_LONG_LINE = 64 * KiB
_MOST_TASKS = 2000


class Shape(NamedTuple):
    """How the runtime divides the job."""

    task_bytes: int  # of content, for one map task
    packs_files: bool  # whether a task takes several small files
    reducers: int
    segment_overhead: int  # bytes that it adds to each compressed stream of the shuffle
    passes: Callable[[Trace, float], float]  # for tasks that many times as large as those traced


class Task(NamedTuple):
    """Buffers of whole lines. The dataset holds `weight` times as much."""

    buffers: list[bytes]
    weight: float

    @property
    def size(self) -> int:
        return sum(map(len, self.buffers))


def tasks_of(stretches: list[Stretch], shape: Shape) -> list[Task]:
    """Each is in buffers that the engine's threads share out."""
    sampled = sum(len(each.data) for each in stretches)
    task_bytes = max(shape.task_bytes, sampled // _MOST_TASKS)
    per_task = math.ceil(task_bytes / MiB)
    size = math.ceil(task_bytes / per_task)
    runs = [Task(_buffers(each.data, size), each.weight) for each in stretches]
    if shape.packs_files:
        return packed(runs, task_bytes)
    tasks = []
    for buffers, weight in runs:
        while sum(map(len, buffers)) > SLOP * task_bytes and len(buffers) > per_task:
            tasks.append(Task(buffers[:per_task], weight))
            buffers = buffers[per_task:]
        tasks.append(Task(buffers, weight))
    return tasks


def packed(runs: Iterable[Task], task_bytes: float) -> list[Task]:
    tasks: list[Task] = []
    size = task_bytes
    for run in runs:
        for buffer in run.buffers:
            if size >= task_bytes:
                tasks.append(Task([], run.weight))
                size = 0
            size += len(buffer)
            buffers, weight = tasks[-1]
            buffers.append(buffer)
            tasks[-1] = Task(buffers, weight + (run.weight - weight) * len(buffer) / size)
    return tasks


def sliced(tasks: list[Task], count: int) -> list[list[Task]]:
    """The first slice of every task, then the second, and so on. Each has the mix of the whole."""
    slices: list[list[Task]] = [[] for _ in range(count)]
    for task in tasks:
        buffers = _buffers(b"".join(task.buffers), math.ceil(task.size / count))
        for each, buffer in zip(slices, buffers, strict=False):
            each.append(Task([buffer], task.weight))
    return [each for each in slices if each]


def typical_bytes(groups: Sequence[FileGroup]) -> float:
    """The size of the task that a byte is typically in."""
    total = sum(group.count * group.raw_bytes for group in groups)
    return sum(group.count * group.raw_bytes**2 for group in groups) / total


def _buffers(data: bytes, size: int) -> list[bytes]:
    """Cut at the first line end after each multiple of `size`, as splits are."""
    ends = ((at, first_line_end(data[at : at + _LONG_LINE])) for at in range(size, len(data), size))
    cuts = sorted({0, *(at + end for at, end in ends if end), len(data)})
    return [data[start:end] for start, end in pairwise(cuts)]
