"""The raw samples of a benchmark run."""

from typing import Literal

from msgspec import Struct, field

from codecbench.codecs import Implementation
from codecbench.results.base import Result
from codecbench.results.timing import Timing
from codecbench.units import KiB, MiB


class Job(Struct, frozen=True):
    """The MapReduce job of a shuffle case."""

    name: str
    combiner: bool = False
    settings: dict[str, str] = {}


class Case(Struct, frozen=True, omit_defaults=True):
    """One thing to measure: a codec on a dataset, alone or as the map-output codec of a job."""

    name: str
    dataset: str
    codec: str
    block_bytes: int | None = None
    threads: int = 1
    implementation: Implementation = "cluster"
    job: Job | None = None
    limit: float | None = None  # the slowdown that fails a check, as a fraction
    size_limit: float | None = None  # the same for growth under another library version

    @property
    def parallel(self) -> bool:
        """Whether it can get slower at no cost in CPU time."""
        return self.threads > 1 or self.job is not None

    @property
    def label(self) -> str:
        """The name, among the cases of one dataset."""
        return self.name.removeprefix(f"{self.dataset}/")


def block_label(size: int) -> str:
    """A block size as a suite would spell it, exactly."""
    for unit, factor in (("MiB", MiB), ("KiB", KiB)):
        if size % factor == 0:
            return f"{size // factor}{unit}"
    return f"{size}B"


class Facts(Struct, frozen=True):
    """What a case gives without a clock."""

    library: str = ""
    splitting: str = ""
    data_sha256: str = ""
    raw_bytes: int = 0
    stored_bytes: int = 0
    peak_memory_bytes: int | None = None
    failure: str | None = None  # why the round trip failed


class Round(Struct, frozen=True):
    """One sample of each phase of a case, in seconds a call."""

    cpu_seconds: dict[str, float]
    wall_seconds: dict[str, float]
    reference_seconds: float | None = None  # a fixed workload, timed right beside it


class Measurement(Struct):
    case: Case
    facts: Facts
    rounds: list[Round] = []
    whole: Timing | None = None  # one pass over all of a sampled dataset, in CPU seconds

    @property
    def phases(self) -> list[str]:
        """`compress` and `decompress`, or `job`."""
        return list(self.rounds[0].wall_seconds) if self.rounds else []

    def seconds(self, phase: str, clock: Literal["cpu", "wall"]) -> list[float]:
        return [(r.cpu_seconds if clock == "cpu" else r.wall_seconds)[phase] for r in self.rounds]


class Dataset(Struct, frozen=True):
    name: str
    source: str
    raw_bytes: int


class Selection(Struct, frozen=True):
    """What was asked for, so that a check can ask for it again."""

    suite: str = ""
    paths: list[str] = []
    codecs: list[str] = []
    size: int | None = None


class BenchResult(Result, tag="bench", kw_only=True):
    selection: Selection = Selection()
    reference: str = ""  # names the reference workload: timings compare only under the same one
    complete: bool = False
    datasets: list[Dataset] = field(default_factory=list)
    cases: list[Measurement] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
