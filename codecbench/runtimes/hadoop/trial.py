"""Running one job on real Hadoop under several settings, to compare them."""

import shutil
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import asdict

from codecbench.datasets.listing import list_files
from codecbench.errors import CodecbenchError
from codecbench.progress import Progress, silent
from codecbench.results.trial import Trial
from codecbench.runtimes.hadoop.driver import Hadoop, JobRun
from codecbench.runtimes.local.jobs import BUILT_IN, JobSpec

# The engine takes these classes by their short names too.
_PACKAGES = {
    "mapreduce.job.inputformat.class": "org.apache.hadoop.mapreduce.lib.input",
    "mapreduce.job.outputformat.class": "org.apache.hadoop.mapreduce.lib.output",
}


class Setup(NamedTuple):
    """A file or folder of input, in the codec under trial, and the job's exact properties."""

    input: Path
    properties: Mapping[str, str]


def require_twin(job: JobSpec) -> None:
    if not job.is_built_in:
        raise CodecbenchError(
            f"Only the built-in jobs can be run on Hadoop ({', '.join(BUILT_IN)}), and this job is "
            f"{job.name}. Choose the one that shuffles most like yours."
        )


def run_job(
    hadoop: Hadoop, job: JobSpec, source: Path, output: Path, properties: Mapping[str, str]
) -> JobRun:
    """One run of a built-in job's Java twin."""
    require_twin(job)
    options = asdict(job)
    settings = {**options.pop("settings"), **properties}
    for key in _PACKAGES.keys() & settings.keys():
        settings[key] = f"{_PACKAGES[key]}.{settings[key].strip().rpartition('.')[2]}"
    return hadoop.job(options.pop("job"), source, output, settings, **options)


def run_trial(
    hadoop: Hadoop,
    job: JobSpec,
    setups: Sequence[Setup],
    *,
    repeats: int = 3,
    progress: Progress = silent,
) -> list[Trial]:
    """One Trial for each setup, in order. A setup's properties go on top of the job's.

    A first round warms the JVM and is not counted. The rounds then start one setup later each
    time, so that neither drift nor position favours any of them.
    """
    runs: list[list[JobRun]] = [[] for _ in setups]
    written = [0] * len(setups)
    total = (repeats + 1) * len(setups)
    with tempfile.TemporaryDirectory(dir=hadoop.scratch) as scratch:
        output = Path(scratch, "output")
        for step in range(total):
            progress(f"Running {job.name} on Hadoop", step, total)
            index = sum(divmod(step, len(setups))) % len(setups)
            source, properties = setups[index]
            runs[index].append(run_job(hadoop, job, source, output, properties))
            written[index] = sum(part.stat().st_size for part in output.glob("part-*"))
            shutil.rmtree(output)
    return [
        Trial(
            runtime=hadoop.label(setup.properties),
            wall_seconds=[run.wall_seconds for run in counted],
            cpu_seconds=[run.cpu_seconds for run in counted],
            stored_bytes={
                "input": sum(file.size for file in list_files([setup.input])),
                "map_output": warm_up.counters.get("MAP_OUTPUT_MATERIALIZED_BYTES", 0),
                "reduce_output": output_bytes,
            },
            counters=warm_up.counters,
        )
        for setup, (warm_up, *counted), output_bytes in zip(setups, runs, written, strict=True)
    ]
