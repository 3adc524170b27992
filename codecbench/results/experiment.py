"""Jobs as they ran on the local engine."""

from statistics import median

from msgspec import Struct

from codecbench.results.base import Result


class Phase(Struct, frozen=True):
    """Summed over the threads, so phases can add up to more than the job's wall time."""

    seconds: float
    cpu_seconds: float


class JobRun(Struct, frozen=True, kw_only=True):
    """One run of one job."""

    wall_seconds: float
    """The job alone: without start-up, and without the first run's compiling."""
    cpu_seconds: float
    """Its child processes included."""
    map_seconds: float
    reduce_seconds: float
    map_tasks: int
    reduce_tasks: int
    map_codec: str
    output_codec: str
    libraries: dict[str, str]
    """What did the work, by codec."""
    counters: dict[str, int]
    """Hadoop's by its own names, and the job's as `Group.NAME`."""
    job_counters: dict[str, dict[str, int]]
    """The job's own again, by group and name."""
    phases: dict[str, Phase]
    has_combiner: bool
    """Whether the job has one, in use or not."""


class Variant(Struct, frozen=True):
    """Repeated runs under one choice of codecs and combiner."""

    combiner: bool
    runs: list[JobRun]

    @property
    def seconds(self) -> float:
        return median(run.wall_seconds for run in self.runs)

    @property
    def typical(self) -> JobRun:
        """The run in the middle, by wall time."""
        return sorted(self.runs, key=lambda run: run.wall_seconds)[(len(self.runs) - 1) // 2]


class ExperimentResult(Result, tag="experiment", kw_only=True):
    job: str
    options: dict[str, str | int]
    """Those that differ from the defaults. Commands may hold secrets and are left out."""
    settings: dict[str, str]
    inputs: list[str]
    network_bytes_per_second: float | None = None
    disk_bytes_per_second: float | None = None
    variants: list[Variant]
