"""Measuring for Spark SQL, on text."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from msgspec import structs

from codecbench.advice import spark as target
from codecbench.advice.profiles import load_cluster
from codecbench.advice.waves import count, splits
from codecbench.benchmarking.timing import Coder
from codecbench.codecs import get_codec
from codecbench.codecs import spark_properties as keys
from codecbench.codecs.properties import can_set_level
from codecbench.datasets.access import describe
from codecbench.datasets.listing import Paths
from codecbench.errors import CodecbenchError
from codecbench.formats.lines import last_line_end
from codecbench.outputs import StrPath
from codecbench.progress import Progress
from codecbench.results.base import Stage
from codecbench.results.history import JobHistory
from codecbench.results.measurements import FileGroup
from codecbench.results.trial import Trial
from codecbench.runtimes.local.jobs import JobSpec
from codecbench.runtimes.local.trace import Trace
from codecbench.runtimes.spark import framing, settings
from codecbench.runtimes.spark.history import read_history
from codecbench.runtimes.spark.queries import require_query
from codecbench.runtimes.spark.session import Spark
from codecbench.runtimes.spark.trace import trace_spark
from codecbench.runtimes.spark.trial import Work, run_text, run_trial
from codecbench.units import MiB
from codecbench.workflows.tuning.question import Question
from codecbench.workflows.tuning.runtime import Rig, Runtime, Sampled
from codecbench.workflows.tuning.text_input import file_groups
from codecbench.workflows.tuning.text_tasks import Shape

TRIAL_TASKS = load_cluster("local").slots  # as many as the prediction of a trial has
# Adaptive execution joins partitions into reduce tasks of about this many shuffled bytes.
_LEAST_REDUCED, _MOST_REDUCED = 1 * MiB, 64 * MiB
_USUAL_RATIO = 3
_LAYOUT_KEYS = (keys.PARTITIONS, keys.LZ4_BLOCK_SIZE, keys.SNAPPY_BLOCK_SIZE)


class SparkRuntime(Runtime):
    name = "spark"
    formats: ClassVar[tuple[str, ...]] = ("text", "csv", "json")
    output_codec = staticmethod(keys.text_codec)

    def __init__(self, given: Mapping[str, object]) -> None:
        self.settings = settings.given_settings(given)

    def read_history(self, paths: Paths) -> JobHistory:
        """Its settings come beneath those given. What we cannot measure is no guide to size."""
        history = read_history(paths)
        self.settings = history.settings | self.settings
        if history.reduce_tasks and not history.counters.get("sql_shuffle_raw_bytes"):
            self.settings.setdefault(keys.PARTITIONS, str(history.reduce_tasks))  # an RDD job
        if history.codecs["map_output"] == "lzf":
            history = structs.replace(history, shuffle_stored_bytes=None)
        if self._is_foreign(history, "reduce_output"):
            history = structs.replace(history, output_stored_bytes=None)
        return history

    def job(
        self,
        job: JobSpec | StrPath | None,
        history: JobHistory | None,
        settings: Mapping[str, object],
        options: Mapping[str, Any],
    ) -> JobSpec:
        """Hadoop's settings mean nothing here."""
        if isinstance(job, JobSpec):
            job = structs.replace(job, settings={})
        spec = super().job(job, history, {}, options)
        return spec if spec.map_only else structs.replace(spec, settings={})

    def current(self, question: Question) -> dict[Stage, str]:
        """Spark's defaults are real choices, so they count as in use."""
        history = question.history
        used = history.settings if history and history.map_tasks else self.settings
        return {"map_output": keys.shuffle_codec(used), "reduce_output": self.output_codec(used)}

    def specs(self, stage: Stage, container: str | None) -> Sequence[str]:
        return framing.SPECS if stage == "map_output" else super().specs(stage, container)

    def coder(self, stage: Stage, container: str | None, spec: str) -> Coder | None:
        if stage == "map_output":
            return framing.shuffle_coder(spec, self.settings) if framing.offers(spec) else None
        codec = get_codec(spec)
        if stage != "input" and not can_set_level(codec):
            return None
        is_known = codec.hadoop_class or spec == "none"
        return super().coder(stage, container, spec) if is_known else None

    def trace(self, job: JobSpec, splits: Sequence[Sequence[bytes]], reducers: int) -> Trace:
        """Short samples ask for fewer reducers. Joined partitions keep each one's mix of keys."""
        partitions = settings.partitions(self.settings)
        return trace_spark(job, splits, partitions, math.ceil(partitions / reducers))

    def shape(self, question: Question, raw_bytes: float) -> Shape:
        files = self.files(question, raw_bytes)
        can_split = describe(max(question.files, key=lambda file: file.size)).splittable
        tasks, packs_files = self.tasks(question, files, can_split=can_split)
        passes = shuffle_passes(question.history)
        return Shape(
            math.ceil(max(group.raw_bytes for group in tasks)),
            packs_files,
            settings.partitions(self.settings),
            0,
            lambda *_: passes,
        )

    def files(self, question: Question, raw_bytes: float) -> list[FileGroup]:
        ratio = raw_bytes / question.projected_bytes
        return file_groups((file.size * ratio for file in question.files), question)

    def tasks(
        self, question: Question, files: list[FileGroup], *, can_split: bool
    ) -> tuple[list[FileGroup], bool]:
        """The map tasks, and whether most of them read several files."""
        stored, history = question.projected_bytes, question.history
        raw_bytes = sum(group.count * group.raw_bytes for group in files)
        if history and history.map_tasks:
            tasks = [FileGroup(history.map_tasks, raw_bytes / history.map_tasks)]
        else:
            size = target.split_bytes(stored, count(files), question.cluster.slots, self.most_bytes)
            pieces = splits(files, size * raw_bytes / stored) if can_split else files
            tasks = target.packed(pieces, size, raw_bytes / stored)
        return tasks, 1.5 * count(tasks) < count(files)

    @property
    def most_bytes(self) -> int:
        return keys.size_setting(self.settings, keys.TASK_BYTES, keys.DEFAULT_TASK_BYTES)

    def sample(self, question: Question, progress: Progress) -> Sampled:
        return self.as_planned(question, super().sample(question, progress))

    def as_planned(self, question: Question, sampled: Sampled) -> Sampled:
        """With the reduce tasks that adaptive execution would make of the partitions."""
        job, history = sampled.job, question.history
        job.split_bytes = self.most_bytes
        if job.reducers:
            pieces = sampled.stages["map_output"].pieces
            shuffled = sum(piece.weight * piece.raw_bytes for piece in pieces) / _USUAL_RATIO
            each = min(max(shuffled / question.cluster.slots, _LEAST_REDUCED), _MOST_REDUCED)
            planned = min(job.reducers, max(1, round(shuffled / each)))
            job.reducers = (history and history.reduce_tasks) or planned
            output = sampled.stages["reduce_output"].samples
            raw_bytes = sum(group.count * group.raw_bytes for group in output.files)
            output.files = [FileGroup(job.reducers, raw_bytes / job.reducers)]
        return sampled._replace(notes=[*sampled.notes, *self._notes(history)])

    def write_sample(self, question: Question, size: int, folder: Path) -> None:
        """A file for each task, so that the tasks are the same under every codec."""
        super().write_sample(question, size, folder)
        [file] = folder.iterdir()
        text, start = file.read_bytes(), 0
        file.unlink()
        for number in range(1, TRIAL_TASKS + 1):
            if (end := last_line_end(text, len(text) * number // TRIAL_TASKS)) > start:
                (folder / f"part-{number:05}").write_bytes(text[start:end])
                start = end

    @contextmanager
    def rig(self, question: Question, *, submit: bool) -> Iterator[Rig]:
        if submit:
            raise CodecbenchError(
                "--submit is for Hadoop. For Spark, --verify tries the advice on this machine, "
                "and --spark MASTER measures on your cluster."
            )
        layout = {key: self.settings[key] for key in _LAYOUT_KEYS if key in self.settings}
        # At this cost no file is split, and no two share a task.
        layout["spark.sql.files.openCostInBytes"] = str(keys.DEFAULT_TASK_BYTES)
        work = self.work(question.job)
        with Spark(f"local[{TRIAL_TASKS}]") as self.spark:
            yield _Rig(self.spark, work, layout, self.formats == SparkRuntime.formats)

    def work(self, job: JobSpec) -> Work:
        require_query(job)
        return partial(run_text, job)

    def _is_foreign(self, history: JobHistory, stage: Stage) -> bool:
        return history.formats.get(stage, self.formats[0]) not in self.formats

    def _notes(self, history: JobHistory | None) -> Iterator[str]:
        if history and history.codecs["map_output"] == "lzf":
            yield "The job shuffles with lzf, which was not measured."
        if history and history.map_tasks:
            sizes = {"input": history.input_stored_bytes, "output": history.output_records}
            if unseen := " or ".join(side for side, size in sizes.items() if not size):
                yield f"The log shows no {unseen} in files, so the sample stands in unscaled."
        stages: dict[Stage, str] = {"input": "reads", "reduce_output": "writes"}
        for stage, verb in stages.items():
            if history and self._is_foreign(history, stage):
                name, ours = history.formats[stage], self.formats[0]
                remedy = f"codecbench cannot tune {name}."
                if name not in ("orc", "avro"):
                    remedy = "Run tune on a folder of those files for their own advice."
                yield f"The job {verb} {name}, but that stage was measured as {ours}. {remedy}"


def shuffle_passes(history: JobHistory | None) -> float:
    """A row goes through the codec once, and again each time that it is spilled."""
    if not (history and history.shuffle_stored_bytes):
        return 1
    return 1 + history.counters["disk_bytes_spilled"] / history.shuffle_stored_bytes


class _Rig(NamedTuple):
    spark: Spark
    work: Work
    settings: dict[str, str]
    is_text: bool

    def can_run(self, stage: Stage, codec: str) -> bool:
        """For text, the spark extra has no native libraries. It can only read zstd without."""
        if stage == "map_output" or not self.is_text:
            return True
        return not get_codec(codec).requires or (stage, get_codec(codec).name) == ("input", "zstd")

    def trials(
        self, setups: Sequence[tuple[Path, Mapping[str, str]]], progress: Progress
    ) -> list[Trial]:
        complete = [(path, self.settings | dict(properties)) for path, properties in setups]
        return run_trial(self.spark, self.work, complete, progress=progress)
