"""What `tune` measured. Advice is a pure function of this and a cluster profile."""

from msgspec import Struct

from codecbench.results.base import Stage
from codecbench.results.calibration import Calibration
from codecbench.results.history import JobHistory
from codecbench.results.timing import Timing


class PieceFacts(Struct, frozen=True):
    """A part of a stage's bytes. The whole stage holds `weight` times as much."""

    raw_bytes: int
    pilot_bytes: int  # under one fast codec, which is run on every piece
    weight: float
    origin: int  # pieces of one origin were sampled together, so they are not independent
    stream_bytes: float = 0  # if it was cut from a longer stream, the length of that
    fixed_bytes: int = 0  # a container's headers, which no codec changes


class Measured(Struct):
    """One candidate's raw samples, each with the number of its piece."""

    codec: str
    library: str
    window: int = 0  # how far back it looks for matches, where that rivals a piece
    timings: list[tuple[int, Timing]] = []
    halved: list[tuple[int, int]] = []  # stored bytes when a piece is compressed as two halves
    dropped: bool = False  # another was both smaller and faster, so this one got little time


class FileGroup(Struct, frozen=True):
    """Files, or tasks, of about one size."""

    count: int
    raw_bytes: float  # each


class StageSamples(Struct, kw_only=True):
    """One stage of the whole dataset. An error is a standard error, as a share of the figure."""

    pieces: list[PieceFacts] = []
    candidates: list[Measured] = []
    records: float = 0
    files: list[FileGroup] = []  # for the map output, the map tasks
    container: str | None = None  # "parquet" or "sequencefile", which split under any codec
    current: str | None = None  # the SPEC in use, if that is known
    raw_error: float = 0
    ratio_shift: float = 1  # scales compressed sizes, where real tasks outgrow those sampled
    ratio_error: float = 0
    proxy: bool = False  # whether the bytes only stand in for those of the user's job

    @property
    def raw_bytes(self) -> float:
        return sum(piece.weight * (piece.raw_bytes + piece.fixed_bytes) for piece in self.pieces)

    @property
    def sampled_bytes(self) -> int:
        return sum(piece.raw_bytes + piece.fixed_bytes for piece in self.pieces)


class DatasetFacts(Struct, frozen=True, kw_only=True):
    """The data that was sampled."""

    names: list[str]  # as the user gave them, less any credentials
    files: int
    stored_bytes: int
    projected_bytes: float  # the stored size that the advice is for
    generated: bool = False
    head_only_share: float = 0  # of its bytes, those in files that could not be read further in


class JobFacts(Struct, kw_only=True):
    """The job, projected to the whole dataset."""

    name: str
    reducers: int  # 0 for a map-only job
    split_bytes: int | None = None  # the most that a task reads, if a setting of the job says so
    emitted_records: float = 0  # before any combiner
    shuffle_passes: float = 1  # times that a record is written, and read, through the codec
    user_map_seconds: float = 0  # CPU in the user's own code
    user_reduce_seconds: float = 0
    combiner: bool = False
    combined_shares: dict[str, float] = {}  # of the shuffle, what a combiner leaves, by codec name
    counters: dict[str, int] = {}  # of the run on the sample


class Measurements(Struct, kw_only=True):
    target: str
    dataset: DatasetFacts
    job: JobFacts
    stages: dict[Stage, StageSamples]
    reference_seconds: float  # this machine on the reference workload
    calibration: Calibration
    history: JobHistory | None = None
    notes: list[str] = []
