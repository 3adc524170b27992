"""How long a set of tasks takes on a cluster, which runs them in waves."""

import math
from typing import NamedTuple, Self

from codecbench.results.cluster import Cluster
from codecbench.results.measurements import FileGroup

SLOP = 1.1  # Hadoop leaves a last split uncut up to this many blocks


class Time(NamedTuple):
    """Elapsed seconds, by what they went on."""

    cpu: float = 0
    waiting: float = 0
    disk: float = 0
    network: float = 0

    def plus(self, other: Self, times: float = 1) -> "Time":
        return Time(*(ours + theirs * times for ours, theirs in zip(self, other, strict=True)))


class Work(NamedTuple):
    """Totals over all of the tasks, which share them by size."""

    cpu_seconds: float = 0
    disk_bytes: float = 0
    network_bytes: float = 0
    start_seconds: float = 0  # for each task


def splits(files: list[FileGroup], raw_block: float) -> list[FileGroup]:
    """The tasks that read these files, where one block holds `raw_block` bytes of content."""
    tasks = []
    for group in files:
        full = max(0, math.ceil(group.raw_bytes / raw_block - SLOP))
        tasks.append(FileGroup(group.count, group.raw_bytes - full * raw_block))
        if full:
            tasks.append(FileGroup(group.count * full, raw_block))
    return tasks


def count(tasks: list[FileGroup]) -> int:
    return sum(group.count for group in tasks)


def elapsed(cluster: Cluster, tasks: list[FileGroup], work: Work, held: int) -> Time:
    """Run the tasks, largest first, on the `held` cores that the job is given."""
    total = sum(group.count * group.raw_bytes for group in tasks)
    if not total:
        return Time()
    cpu = max(work.cpu_seconds, 0)
    busy = finish = (cpu + count(tasks) * work.start_seconds) / held
    started = 0
    for group in sorted(tasks, key=lambda group: -group.raw_bytes):
        started += group.count
        each = cpu * group.raw_bytes / total + work.start_seconds
        finish = max(finish, math.ceil(started / held) * each)
    # The share of the bytes that passes through the busiest node.
    busiest = max(1 / cluster.nodes, max(group.raw_bytes for group in tasks) / total)
    return Time(
        busy,
        finish - busy,
        work.disk_bytes * busiest / cluster.disk,
        work.network_bytes * busiest / cluster.network,
    )
