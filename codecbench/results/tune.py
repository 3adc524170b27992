"""The result of `tune`: the advice, and the measurements that it rests on.

Seconds and dollars are modelled. They cover one run's data on the whole cluster: its shuffle, and
for input and output, one write, every read and storage until it is deleted.
"""

from typing import Literal

from msgspec import Struct

from codecbench.results.base import Result, Stage
from codecbench.results.cluster import Cluster
from codecbench.results.measurements import Measurements
from codecbench.results.trial import Trial

Objective = Literal["cost", "time", "size"]
Interval = tuple[float, float]  # 90%
Plan = dict[Stage, str]


class Candidate(Struct, frozen=True, kw_only=True):
    """One codec at one level, at one stage, for the whole dataset."""

    codec: str
    stored_bytes: int  # one copy
    seconds: float  # the sum of the next four
    cpu_seconds: float
    waiting_seconds: float  # cores left idle, for lack of tasks to give them
    disk_seconds: float
    network_seconds: float
    job_seconds: float  # the part of `seconds` that falls within this job
    codec_cpu_seconds: float  # core time that the codec adds to this job
    dollars: float
    storage_dollars: float  # the part of `dollars` that is not the nodes' time
    dollars_a_month: float
    stored_bytes_interval: Interval
    seconds_interval: Interval
    dollars_interval: Interval
    tasks: int  # that read it
    ratio: float
    compress_bytes_per_second: float | None  # the library alone, on one core here
    decompress_bytes_per_second: float | None
    splittable: bool
    requires: str | None  # what the cluster needs for it: "libhadoop" or "hadoop-lzo"
    calibrated: bool
    dropped: bool
    library: str


class Change(Struct, frozen=True):
    """What moving from one choice to the recommended one saves. Below zero, it costs."""

    stored_bytes: float
    seconds: float
    dollars: float
    dollars_a_month: float
    share: float  # of the objective


class Flip(Struct, frozen=True):
    """Past this network speed, in bytes a second for each node, another codec wins."""

    network: float
    codec: str


class Rewrite(Struct, frozen=True):
    """Converting the input that is already stored."""

    seconds: float
    dollars: float
    payback_months: float | None  # None if it never pays


class Step(Struct, frozen=True):
    """Something to do, and the line that does it."""

    text: str
    code: str = ""


class StageAdvice(Struct, frozen=True, kw_only=True):
    recommended: str
    reason: str
    runner_up: str | None = None
    ties: list[str] = []  # within the noise of the recommended one
    prerequisite: str | None = None  # a sentence, if the recommended one has any
    without_prerequisite: str | None = None  # then, the best that stock Hadoop can run
    gain: Change | None = None  # over no compression
    current: str | None = None
    change: Change | None = None  # over the current one, unless that is the one to keep
    flip_below: Flip | None = None
    flip_above: Flip | None = None
    steps: list[Step] = []  # what to do besides pasting the config
    rewrite: Rewrite | None = None
    raw_bytes: int
    candidates: list[Candidate]  # best first

    def candidate(self, codec: str) -> Candidate:
        return next(each for each in self.candidates if each.codec == codec)


class Snippet(Struct, frozen=True):
    title: str
    language: str
    text: str


class Config(Struct, frozen=True):
    """The settings for one codec at each stage."""

    plan: Plan
    properties: dict[str, str]
    snippets: list[Snippet]


class Combiner(Struct, frozen=True):
    """What the job's combiner takes off the shuffle, under the recommended codec."""

    in_use: bool
    share: float
    stored_bytes: float
    seconds: float


class Outlook(Struct, frozen=True, kw_only=True):
    """The job as a whole."""

    seconds: float
    seconds_interval: Interval
    uncompressed_seconds: float
    dollars_a_month: float
    dollars_a_month_interval: Interval
    uncompressed_dollars_a_month: float
    bound: Literal["CPU", "I/O"]
    evidence: str
    combiner: Combiner | None = None


class Check(Struct, frozen=True, kw_only=True):
    """One plan on the real runtime, beside what the model says of the same sample."""

    role: str  # recommended, runner-up or current
    plan: Plan
    properties: dict[str, str]
    predicted_bytes: dict[Stage, int]
    predicted_cpu_seconds: float
    trial: Trial


class Verification(Struct, frozen=True):
    sample_bytes: int
    checks: list[Check]
    notes: list[str] = []


class TuneResult(Result, kw_only=True, tag="tune"):
    objective: Objective
    cluster: Cluster
    stages: dict[Stage, StageAdvice]
    config: Config
    stock_config: Config | None = None  # if `config` has prerequisites, the best with none
    outlook: Outlook
    notes: list[str] = []  # what the reader should know of this result
    assumptions: list[str] = []
    verification: Verification | None = None
    measurements: Measurements
