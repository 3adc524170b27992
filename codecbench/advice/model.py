"""The cost model: what each candidate takes in time, storage and money. See docs/method.md."""

import math
from typing import NamedTuple

from codecbench.advice.target import Target
from codecbench.advice.waves import Time, Work, count, elapsed, splits
from codecbench.advice.workload import Load, Option, Workload
from codecbench.results.base import Stage
from codecbench.results.cluster import Cluster
from codecbench.results.measurements import FileGroup
from codecbench.results.tune import Objective
from codecbench.units import GB

DAYS_A_MONTH = 30


class Priced(NamedTuple):
    """One candidate over the life of one run's data."""

    option: Option
    time: Time
    in_job: Time  # the part of `time` that falls within this job
    rent: Time  # dollars for the cores that are held meanwhile
    storage_dollars: float
    tasks: int
    starting_seconds: float  # the part of `time` that is the same for any amount of data

    @property
    def codec(self) -> str:
        return self.option.codec

    def parts(self, objective: Objective, faster: float = 1) -> dict[str, float]:
        """What the objective is the sum of, on a network this many times as fast."""
        if objective == "size":
            return {"storage": self.option.stored_bytes}
        time = self.time if objective == "time" else self.rent
        parts = time._replace(network=time.network / faster)._asdict()
        return parts | {"storage": self.storage_dollars if objective == "cost" else 0}

    def score(self, objective: Objective, faster: float = 1) -> float:
        return sum(self.parts(objective, faster).values())


class _Pass(NamedTuple):
    """A set of tasks that reads or writes a stage once."""

    time: Time
    held: int
    tasks: int
    starting_seconds: float


class Model:
    """A workload on a cluster."""

    def __init__(self, work: Workload, cluster: Cluster, target: Target) -> None:
        self.work, self.cluster, self.target = work, cluster, target
        self._start = target.start_seconds(cluster) + work.task_seconds

    def reads(self, stage: Stage) -> float:
        """How often a stored stage is read in its life. This job reads its input at least."""
        return max(self.cluster.reads_per_write, 1 if stage == "input" else 0)

    def price(self, stage: Stage, option: Option, files: list[FileGroup] | None = None) -> Priced:
        """`files` tries another layout than the stage's own."""
        load = self.work.stages[stage]
        if stage == "map_output":
            passes = [(side, 1.0, 1) for side in self._shuffle(load, option)]
        else:
            read = self._read(stage, option, files or load.files)
            is_input = int(stage == "input")
            passes = [
                (self._write(stage, option), 1.0, 1 - is_input),
                (read, self.reads(stage), is_input),
            ]
        time = in_job = rent = Time()
        for each, times, times_in_job in passes:
            time = time.plus(each.time, times)
            in_job = in_job.plus(each.time, times_in_job)
            rent = rent.plus(each.time, times * self._rent(each))
        months = 0 if stage == "map_output" else self.cluster.retention_days / DAYS_A_MONTH
        storage = self.storage_a_month(option) * months
        starting = sum(each.starting_seconds * times for each, times, _ in passes)
        return Priced(option, time, in_job, rent, storage, passes[-1][0].tasks, starting)

    def storage_a_month(self, option: Option) -> float:
        cluster = self.cluster
        return option.stored_bytes / GB * cluster.replication * cluster.storage_dollars_per_gb_month

    def read_dollars(self, option: Option) -> float:
        """One run's reading of the input."""
        read = self._read("input", option, self.work.stages["input"].files)
        return sum(read.time) * self._rent(read)

    def rewrite(self, old: Option, new: Option) -> tuple[float, float]:
        """Seconds and dollars to convert the input."""
        load = self.work.stages["input"]
        scan = self.work.scan_seconds_per_byte * load.raw_bytes
        passes = self._read("input", old, load.files, scan), self._write("input", new)
        return sum(sum(p.time) for p in passes), sum(sum(p.time) * self._rent(p) for p in passes)

    def _rent(self, each: _Pass) -> float:
        return each.held / self.cluster.cores * self.cluster.node_dollars_per_hour / 3600

    def _run(self, tasks: list[FileGroup], work: Work, could_use: int | None = None) -> _Pass:
        held = max(1, min(self.cluster.slots, could_use or count(tasks)))
        starting = math.ceil(count(tasks) / held) * work.start_seconds
        return _Pass(elapsed(self.cluster, tasks, work, held), held, count(tasks), starting)

    def _tasks(self, stage: Stage, option: Option, files: list[FileGroup]) -> list[FileGroup]:
        load = self.work.stages[stage]
        if not load.raw_bytes:
            return []
        ratio = load.raw_bytes / option.stored_bytes
        block = self.cluster.block_size * ratio
        if self.target.splits(stage, option.codec):
            files = splits(
                files, self.target.split_bytes(self.cluster, option.stored_bytes) * ratio
            )
        return self.target.tasks(files, block, self.cluster)

    def _read(
        self, stage: Stage, option: Option, files: list[FileGroup], own_seconds: float | None = None
    ) -> _Pass:
        load, stored = self.work.stages[stage], option.stored_bytes
        if own_seconds is None:
            scan = self.work.scan_seconds_per_byte * load.raw_bytes
            own_seconds = self.work.map_seconds if stage == "input" else scan
        disk, network = (stored, 0.0) if self.cluster.storage == "local" else (0.0, stored)
        # The job holds the cores that its data could keep busy, whether the codec lets it or not.
        could_use = count(self._tasks(stage, load.options["none"], files))
        work = Work(own_seconds + option.read_seconds, disk, network, self._start)
        return self._run(self._tasks(stage, option, files), work, could_use)

    def _write(self, stage: Stage, option: Option) -> _Pass:
        cluster, load, stored = self.cluster, self.work.stages[stage], option.stored_bytes
        copies = min(cluster.replication, cluster.nodes)
        local = cluster.storage == "local"
        disk, network = (stored * copies, stored * (copies - 1)) if local else (0.0, stored)
        if stage == "input":  # Whatever makes the input writes it as it comes, on many cores.
            writers = min(cluster.slots, math.ceil(load.raw_bytes / cluster.block_size))
            tasks = [FileGroup(writers, load.raw_bytes / writers)]
            cpu = self.work.store_seconds + option.write_seconds
            return self._run(tasks, Work(cpu, disk, network))
        start = self._start if self.work.reducers else 0
        cpu = self.work.reduce_seconds + option.write_seconds
        return self._run(load.files, Work(cpu, disk, network, start))

    def _shuffle(self, load: Load, option: Option) -> tuple[_Pass, _Pass]:
        """The map side spills and merges. Of several passes, the reduce side makes the last."""
        passes, stored = self.work.passes, option.stored_bytes
        map_writes = max(1, passes - 1)
        reduce_writes = passes - map_writes
        write, read = (self.work.shuffle_seconds * share for share in self.work.pass_shares)
        own = (self.work.shuffle_seconds - passes * (write + read)) / 2
        write, read = write + option.write_seconds, read + option.read_seconds
        map_cpu = map_writes * write + (map_writes - 1) * read
        reduce_cpu = reduce_writes * write + (reduce_writes + 1) * read
        fetched = stored * (1 - 1 / self.cluster.nodes)
        reducers = [FileGroup(self.work.reducers, load.raw_bytes / max(self.work.reducers, 1))]
        return (
            self._run(load.files, Work(own + map_cpu, 2 * map_writes * stored)),
            self._run(reducers, Work(own + reduce_cpu, 2 * reduce_writes * stored, fetched)),
        )
