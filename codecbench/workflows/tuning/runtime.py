"""What `tune` needs of a runtime in order to measure for it. The defaults are for text."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Protocol

from codecbench.benchmarking.timing import Coder
from codecbench.codecs import all_codecs, get_codec
from codecbench.datasets.listing import Paths
from codecbench.datasets.sampling import sample
from codecbench.outputs import StrPath
from codecbench.progress import Progress
from codecbench.results.base import Stage
from codecbench.results.history import JobHistory
from codecbench.results.measurements import JobFacts
from codecbench.results.trial import Trial
from codecbench.runtimes.local.jobs import JobSpec
from codecbench.runtimes.local.trace import Trace, trace_job
from codecbench.workflows.files import compress
from codecbench.workflows.tuning.census import Portion, text_portions
from codecbench.workflows.tuning.job import affordable_bytes, job_for
from codecbench.workflows.tuning.pieces import StageData
from codecbench.workflows.tuning.question import Question
from codecbench.workflows.tuning.text_input import input_stage, sample_text
from codecbench.workflows.tuning.text_job import SampledJob
from codecbench.workflows.tuning.text_tasks import Shape

# Tried beside each codec's default. The shuffle is read once, so it gets the quicker ones.
_LEVELS_FOR_FILES = ("gzip:1", "gzip:9", "lz4:9", "zstd:1", "zstd:9", "zstd:19")
_LEVELS_FOR_SHUFFLE = ("deflate:1", "zstd:1", "zstd:9")


class Sampled(NamedTuple):
    stages: dict[Stage, StageData]
    job: JobFacts
    head_only_share: float = 0
    notes: Sequence[str] = ()


class Rig(Protocol):
    """The real runtime, started."""

    def can_run(self, stage: Stage, codec: str) -> bool: ...

    def trials(
        self, setups: Sequence[tuple[Path, Mapping[str, str]]], progress: Progress
    ) -> list[Trial]:
        """The job on each input with its properties."""


class Runtime(ABC):
    name: ClassVar[str]  # of its target in advice, and of its shipped calibration

    @abstractmethod
    def read_history(self, paths: Paths) -> JobHistory: ...

    @abstractmethod
    def current(self, question: Question) -> dict[Stage, str]:
        """The codecs that the job's settings or history show to be in use."""

    @abstractmethod
    def shape(self, question: Question, raw_bytes: float) -> Shape: ...

    @abstractmethod
    def rig(self, question: Question, *, submit: bool) -> AbstractContextManager[Rig]:
        """With `submit`, jobs go to the user's cluster."""

    def job(
        self,
        job: JobSpec | StrPath | None,
        history: JobHistory | None,
        settings: Mapping[str, object],
        options: Mapping[str, Any],
    ) -> JobSpec:
        return job_for(job, history, settings, options)

    def specs(self, stage: Stage, container: str | None) -> Sequence[str]:
        """The candidates when the user names none."""
        defaults = [codec.spec for codec in all_codecs() if codec.hadoop_class]
        return [*defaults, *(_LEVELS_FOR_SHUFFLE if stage == "map_output" else _LEVELS_FOR_FILES)]

    def coder(self, stage: Stage, container: str | None, spec: str) -> Coder | None:
        """The like of what the cluster runs, or None if the stage cannot have this codec."""
        return get_codec(spec, "cluster")

    def trace(self, job: JobSpec, splits: Sequence[Sequence[bytes]], reducers: int) -> Trace:
        return trace_job(job, splits, reducers)

    def affordable_bytes(self, question: Question, seconds: float) -> float:
        return affordable_bytes(question, seconds)

    def sample(self, question: Question, progress: Progress) -> Sampled:
        """Each stage's own bytes."""
        progress("Sampling the data", 0, 2)
        text = sample_text(question)
        progress("Running the job", 1, 2)
        shape = self.shape(question, text.raw_bytes)
        shuffle, output, job = SampledJob(question, text, shape, self.trace).stages()
        stages: dict[Stage, StageData] = {
            "input": input_stage(text),
            "map_output": shuffle,
            "reduce_output": output,
        }
        return Sampled(stages, job, text.head_only_share)

    def portions(self, question: Question, raw_bytes: float) -> list[Portion]:
        """All of the data, in parts that workers can measure on their own."""
        shape = self.shape(question, raw_bytes)
        return text_portions(question, shape, raw_bytes / question.projected_bytes, self.trace)

    def trial_job(self, job: JobSpec) -> JobSpec:
        """The job as it runs on a sample."""
        return job

    def write_sample(self, question: Question, size: int, folder: Path) -> None:
        """About `size` bytes of the input, uncompressed, for a trial."""
        with (folder / "part-00000").open("wb") as file:
            for stretch in sample(question.files, size):
                file.write(stretch.data + b"\n" * (not stretch.data.endswith((b"\n", b"\r"))))

    def convert(self, plain: Path, codec: str, folder: Path) -> None:
        """The sample in another codec, as a cluster would have written it."""
        compress(plain, get_codec(codec, "cluster"), folder)
