"""Running one job on real Hadoop under several settings, to compare them."""

import shutil
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from codecbench.datasets.listing import list_files
from codecbench.progress import Progress, silent
from codecbench.results.trial import Trial
from codecbench.runtimes.hadoop.driver import Hadoop, JobRun


class Setup(NamedTuple):
    """A file or folder of input, in the codec under trial, and the job's exact properties."""

    input: Path
    properties: Mapping[str, str]


def run_trial(
    hadoop: Hadoop,
    job: str,
    setups: Sequence[Setup],
    *,
    options: Mapping[str, object] | None = None,
    repeats: int = 3,
    progress: Progress = silent,
) -> list[Trial]:
    """One Trial for each setup, in order. `options` are the built-in job's own.

    A first round warms the JVM and is not counted. The rounds then start one setup later each
    time, so that neither drift nor position favours any of them.
    """
    runs: list[list[JobRun]] = [[] for _ in setups]
    written = [0] * len(setups)
    total = (repeats + 1) * len(setups)
    with tempfile.TemporaryDirectory(dir=hadoop.scratch) as scratch:
        output = Path(scratch, "output")
        for step in range(total):
            progress(f"Running {job} on Hadoop", step, total)
            index = sum(divmod(step, len(setups))) % len(setups)
            source, properties = setups[index]
            runs[index].append(hadoop.job(job, source, output, properties, **(options or {})))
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
