"""From a dataset to a codec for each stage."""

import tempfile
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from msgspec import structs

from codecbench.advice.advise import advise
from codecbench.advice.profiles import DEFAULT_CLUSTER, load_calibration, load_cluster
from codecbench.advice.what_if import require_objective
from codecbench.codecs import get_codec
from codecbench.datasets.generators import generate
from codecbench.datasets.listing import DataFile, Paths, list_files
from codecbench.errors import CodecbenchError
from codecbench.formats.storage import redact
from codecbench.outputs import StrPath
from codecbench.progress import Progress, silent
from codecbench.results.cluster import Cluster
from codecbench.results.tune import Objective, TuneResult
from codecbench.runtimes.local.jobs import JobSpec
from codecbench.scale_out import Mapper
from codecbench.units import GB, MB, TB, parse_duration, parse_size
from codecbench.workflows.tuning.caveats import caveats
from codecbench.workflows.tuning.question import Question
from codecbench.workflows.tuning.survey import Method, survey
from codecbench.workflows.tuning.targets import runtime_for

DEFAULT_BUDGET = 10  # seconds
_SAMPLE_BYTES_A_SECOND = 9_600_000
_LEAST_SAMPLE, _MOST_SAMPLE = 4 * MB, 120 * MB  # which bounds memory, whatever the budget


def tune(
    paths: Paths = (),
    *,
    job: JobSpec | StrPath | None = None,
    target: str | None = None,
    objective: Objective = "cost",
    codecs: Iterable[str] = (),
    cluster: Cluster | StrPath = DEFAULT_CLUSTER,
    nodes: int | None = None,
    cores: int | None = None,
    network: str | float | None = None,
    disk: str | float | None = None,
    dataset_size: str | int | None = None,
    file_size: str | int | None = None,
    history: Paths | None = None,
    calibration: StrPath | None = None,
    budget: str | float = DEFAULT_BUDGET,
    verify: bool = False,
    submit: bool = False,
    settings: Mapping[str, object] = {},
    spark: str | Mapper | None = None,
    whole: bool = False,
    progress: Progress = silent,
    **job_options: Any,
) -> TuneResult:
    """Measure codecs on `paths` and on what `job` makes of them, and advise for `cluster`.

    The keywords are the command's options. `settings` holds its -D properties, and the job
    options are such as `combiner=True`. With no paths, generated logs stand for 1 TB.
    """
    require_objective(objective)
    names = [paths] if isinstance(paths, str | PathLike) else list(paths)
    specs = [get_codec(spec).spec for spec in ([codecs] if isinstance(codecs, str) else codecs)]
    profile = load_cluster(cluster, nodes=nodes, cores=cores, network=network, disk=disk)
    if whole and (dataset_size or not names):
        raise CodecbenchError("--whole needs the path of all the data, and no --dataset-size.")
    files = list_files(names) if names else []
    runtime = runtime_for(target, files, history, settings)
    past = runtime.read_history(history) if history else None
    spec = runtime.job(job, past, settings, job_options)
    seconds = parse_duration(budget)
    costs = load_calibration(calibration or runtime.name)
    method = Method(runtime, costs, specs, seconds, None, progress)
    sample_bytes = int(min(max(seconds * _SAMPLE_BYTES_A_SECOND, _LEAST_SAMPLE), _MOST_SAMPLE))
    size = parse_size(dataset_size) if dataset_size else None
    if past and past.input_stored_bytes is not None:
        if size:
            raise CodecbenchError("The history gives the dataset's size. Leave out --dataset-size.")
        size = max(past.input_stored_bytes, 1)
    each = parse_size(file_size) if file_size else None
    with ExitStack() as stack:
        if names:
            question = Question(files, spec, profile, past, sample_bytes, size, each)
        else:
            files = _generated(
                Path(stack.enter_context(tempfile.TemporaryDirectory())), sample_bytes // 2
            )
            size = size or TB
            count = past and (past.input_files or past.map_tasks)
            each = each or (size // count + 1 if count else GB)
            question = Question(files, spec, profile, past, sample_bytes, size, each)
        # Started first, so that a missing runtime is reported before the wait.
        rig = (
            stack.enter_context(runtime.rig(question, submit=submit)) if verify or submit else None
        )
        affordable = runtime.affordable_bytes(question, seconds)
        question = replace(question, sample_bytes=int(min(sample_bytes, affordable)))
        # Stopped before any trial, since a process can drive only one Spark.
        with _executors(spark) as mapper:
            measurements = survey(question, method._replace(mapper=mapper), whole=whole)
        measurements.dataset = structs.replace(
            measurements.dataset, names=[redact(name) for name in names], generated=not names
        )
        for stage in ("map_output", "reduce_output"):
            measurements.stages[stage].proxy |= bool(past and past.counters) and spec.is_built_in
        measurements.notes[:0] = caveats(measurements, question)
        result = advise(measurements, profile, objective)
        if rig:
            from codecbench.workflows.tuning.verify import verify as try_out

            result.verification = try_out(result, question, method, rig)
    return result


def _executors(spark: str | Mapper | None) -> AbstractContextManager[Mapper | None]:
    if not isinstance(spark, str):
        return nullcontext(spark)
    from codecbench.runtimes.spark.mapper import SparkMapper

    return SparkMapper(spark)


def _generated(folder: Path, size: int) -> list[DataFile]:
    (folder / "generated.log").write_bytes(generate("logs", size))
    return list_files(folder)
