"""Run one MapReduce job on the local engine."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from codecbench.datasets.listing import Paths, list_files
from codecbench.errors import CodecbenchError, CodecbenchWarning
from codecbench.formats.transfers import uploaded
from codecbench.outputs import StrPath, refuse_existing
from codecbench.progress import Progress, silent
from codecbench.results.experiment import JobRun
from codecbench.runtimes.local.jobs import JobSpec, job_spec
from codecbench.runtimes.local.runner import Conditions, run_locally
from codecbench.units import parse_rate

Rate = str | float | None

MOST_THREADS = 256


def shuffle(
    job: JobSpec | str | Path,
    input: Paths,
    output: StrPath,
    *,
    map_codec: str | None = None,
    output_codec: str | None = None,
    network: Rate = None,
    disk: Rate = None,
    threads: int | None = None,
    settings: Mapping[str, object] = {},
    progress: Progress = silent,
    **options: Any,
) -> JobRun:
    """Run `job` on `input`, and write its part files to the new folder `output`.

    `job` is a built-in job's name, "streaming" or a Python file. `options` are the job's own, as in
    `combiner=True`, and `settings` are Hadoop's. A codec is a SPEC such as "zstd:3", and replaces
    what the settings say. `network` and `disk` slow the run down to a rate such as "1Gbit".
    """
    spec = specified(job, settings, options)
    if map_codec:
        require_shuffle(spec)
    conditions = machine(network, disk, threads)._replace(
        map_codec=map_codec, output_codec=output_codec
    )
    with uploaded(output) as folder:
        refuse_existing(folder)
        run = run_locally(spec, list_files(input), folder, conditions, progress)
    warn_of_skipped_lines(spec, run)
    return run


def specified(
    job: JobSpec | str | Path, settings: Mapping[str, object], options: dict[str, Any]
) -> JobSpec:
    if not isinstance(job, JobSpec):
        return job_spec(job, settings=settings, **options)
    if settings or options:
        raise CodecbenchError("Give a JobSpec, or a job's name with options, but not both.")
    return job


def machine(network: Rate, disk: Rate, threads: int | None) -> Conditions:
    if threads is not None and not 1 <= threads <= MOST_THREADS:
        raise CodecbenchError(f"threads is {threads}, and must be from 1 to {MOST_THREADS}.")
    return Conditions(
        network=None if network is None else parse_rate(network),
        disk=None if disk is None else parse_rate(disk),
        cores=threads,
    )


def require_shuffle(spec: JobSpec) -> None:
    if spec.map_only:
        raise CodecbenchError(f"This job ({spec.name}) has no shuffle. Try --output-codec.")


def warn_of_skipped_lines(spec: JobSpec, run: JobRun) -> None:
    if spec.job == "group" and (skipped := run.counters.get("Group.SKIPPED")):
        number = f" or a whole number in field {spec.sum_field}" if spec.aggregate == "sum" else ""
        message = (
            f"Skipped {skipped:,} of {run.counters['MAP_INPUT_RECORDS']:,} lines, for lack of "
            f"field {spec.field}{number}. If that is more than headers, check --delimiter."
        )
        warnings.warn(message, CodecbenchWarning, stacklevel=3)
