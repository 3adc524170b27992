"""Measuring for Hadoop MapReduce."""

import math
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from msgspec import structs

from codecbench.advice.waves import SLOP
from codecbench.benchmarking.timing import Coder
from codecbench.codecs import get_codec
from codecbench.codecs.properties import can_set_level, codecs_in
from codecbench.datasets.listing import Paths
from codecbench.formats.transfers import fetched
from codecbench.progress import Progress
from codecbench.results.base import Stage
from codecbench.results.history import JobHistory
from codecbench.results.trial import Trial
from codecbench.runtimes.hadoop.driver import Hadoop
from codecbench.runtimes.hadoop.history import read_history
from codecbench.runtimes.hadoop.trial import Setup, require_twin, run_trial
from codecbench.runtimes.local.jobs import JobSpec
from codecbench.runtimes.local.properties import Properties, read_properties
from codecbench.runtimes.local.trace import Trace
from codecbench.units import MB, MiB
from codecbench.workflows.tuning.question import Question
from codecbench.workflows.tuning.runtime import Rig, Runtime, Sampled
from codecbench.workflows.tuning.text_tasks import Shape

# Hadoop's default of one reducer suits no large job. These are Hive's.
_INPUT_PER_REDUCER, _MOST_REDUCERS = 256 * MB, 1009
_MOST_EXPANSION = 1000
_MOST_TRIAL_REDUCERS = 4
_INPUT_KEY = re.compile(r"inputformat|block\.size|dfs\.blocksize")
_NAME_IT = "Add the job's conf to --history, or give its codec with -D."
_CHECKSUM_BYTES = 4
_BUFFER_BYTES_PER_RECORD = 16


class HadoopRuntime(Runtime):
    name = "hadoop"

    def read_history(self, paths: Paths) -> JobHistory:
        named = [paths] if isinstance(paths, str | os.PathLike) else paths
        with ExitStack() as stack:
            return read_history([stack.enter_context(fetched(path)) for path in named])

    def current(self, question: Question) -> dict[Stage, str]:
        past = question.history.codecs if question.history else {}
        return codecs_in(question.job.settings) | past

    def coder(self, stage: Stage, container: str | None, spec: str) -> Coder | None:
        codec = get_codec(spec)
        if stage != "input" and not can_set_level(codec):
            return None
        # A SequenceFile cannot hold lzop's container.
        return None if container and codec.name == "lzo" else super().coder(stage, container, spec)

    def sample(self, question: Question, progress: Progress) -> Sampled:
        sampled = super().sample(replace(question, file_size=_file_size(question)), progress)
        past = question.history
        made = max(past.shuffle_raw_bytes or 0, past.output_stored_bytes or 0) if past else 0
        if made > _MOST_EXPANSION * question.projected_bytes:
            # A job such as TeraGen makes its own data, so its stand-in needs as much to read.
            fed = super().sample(replace(question, dataset_size=made), progress)
            sampled = fed._replace(stages=fed.stages | {"input": sampled.stages["input"]})
        if read_properties(question.job.settings).output_format == "SequenceFileOutputFormat":
            sampled.stages["reduce_output"].samples.container = "sequencefile"
        return sampled._replace(notes=[*sampled.notes, *self._unknown_codecs(question)])

    def _unknown_codecs(self, question: Question) -> Iterator[str]:
        history, known = question.history, self.current(question)
        if history and history.shuffle_stored_bytes and "map_output" not in known:
            yield f"The history does not name the map output's codec, if it has one. {_NAME_IT}"
        if history and history.output_stored_bytes and "reduce_output" not in known:
            yield f"The history's output size is taken to be uncompressed. {_NAME_IT}"

    def shape(self, question: Question, raw_bytes: float) -> Shape:
        history, settings = question.history, question.job.settings
        given = read_properties(settings)
        block = _block_size(question)
        task_bytes = max(given.min_split, min(given.max_split or block, block))
        packs_files = given.input_format == "CombineTextInputFormat"
        if packs_files:
            task_bytes = given.max_split or math.ceil(raw_bytes)
        if history and history.map_tasks:
            task_bytes, packs_files = math.ceil(raw_bytes / history.map_tasks), True
        reducers = min(math.ceil(raw_bytes / _INPUT_PER_REDUCER), _MOST_REDUCERS)
        if "mapreduce.job.reduces" in settings:
            reducers = given.reducers
        return Shape(
            task_bytes, packs_files, reducers, _CHECKSUM_BYTES, partial(_passes, given, history)
        )

    def trial_job(self, job: JobSpec) -> JobSpec:
        """The sample is one small file of lines: one map task under any codec, and few reducers."""
        reducers = min(read_properties(job.settings).reducers, _MOST_TRIAL_REDUCERS)
        kept = {key: value for key, value in job.settings.items() if not _INPUT_KEY.search(key)}
        return structs.replace(job, settings=kept | {"mapreduce.job.reduces": str(reducers)})

    @contextmanager
    def rig(self, question: Question, *, submit: bool) -> Iterator[Rig]:
        require_twin(question.job)
        with Hadoop(cluster=submit) as hadoop:
            yield _Rig(hadoop, self.trial_job(question.job))


def _file_size(question: Question) -> int | None:
    """What the history shows of the job's files, where those given are only a part of them."""
    history, size = question.history, question.projected_bytes
    if question.file_size or not history or 1 / SLOP < question.scale < SLOP:
        return question.file_size
    if history.input_files:
        return math.ceil(size / history.input_files)
    block = _block_size(question)
    if not history.map_tasks or max(file.size for file in question.files) > block:
        return None
    # Tasks of a full block each come from files of many blocks. Any others read a file each.
    each = math.ceil(size / history.map_tasks)
    return size if 1 / SLOP < each / block < SLOP else each


def _block_size(question: Question) -> int:
    settings = question.job.settings
    is_given = "dfs.blocksize" in settings
    return read_properties(settings).block_size if is_given else question.cluster.block_size


def _passes(given: Properties, history: JobHistory | None, trace: Trace, larger: float) -> float:
    """How often a record goes through the codec, which is what Spilled Records counts."""
    if history and history.spilled_records and history.shuffle_records:
        return max(1, history.spilled_records / history.shuffle_records)
    counters = trace.counters
    shuffled = sum(sum(each.records) for each in trace.maps)
    traced = counters["SPILLED_RECORDS"] / shuffled if shuffled else 1
    buffered = (
        counters["MAP_OUTPUT_BYTES"] + _BUFFER_BYTES_PER_RECORD * counters["MAP_OUTPUT_RECORDS"]
    )
    spills = larger * buffered / len(trace.maps) / (given.sort_mb * MiB * given.spill_percent)
    if larger == 1 or spills <= 1:
        return traced
    # A spill, each round of merging, and the reducer's own write.
    return max(traced, 2 + max(1, math.log(spills, given.sort_factor)))


class _Rig(NamedTuple):
    hadoop: Hadoop
    job: JobSpec

    def can_run(self, stage: Stage, codec: str) -> bool:
        return codec == "none" or self.hadoop.can_run(get_codec(codec).hadoop_class)

    def trials(
        self, setups: Sequence[tuple[Path, Mapping[str, str]]], progress: Progress
    ) -> list[Trial]:
        return run_trial(
            self.hadoop, self.job, [Setup(*each) for each in setups], progress=progress
        )
