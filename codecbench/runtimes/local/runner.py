"""One run of a job, from data files to an output folder."""

import os
import resource
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

from codecbench_engine.kernels import native
from codecbench_engine.run import available_cores, run_job
from codecbench_engine.scratch import Folder

from codecbench.codecs import get_codec
from codecbench.datasets.listing import DataFile
from codecbench.outputs import StrPath, staged
from codecbench.progress import Progress, silent
from codecbench.results.experiment import JobRun, Phase
from codecbench.runtimes.local.inputs import map_inputs
from codecbench.runtimes.local.jobs import JobSpec
from codecbench.runtimes.local.parts import part_writer
from codecbench.runtimes.local.wiring import flat, wired

_FILE_COUNTERS = ("BYTES_READ", "BYTES_WRITTEN", "FILE_BYTES_READ", "FILE_BYTES_WRITTEN")


class Conditions(NamedTuple):
    """What a run may vary without touching the job. A codec of None leaves it to the settings."""

    map_codec: str | None = None
    output_codec: str | None = None
    network: float | None = None
    disk: float | None = None
    """Both in bytes a second."""
    cores: int | None = None


def run_locally(
    spec: JobSpec,
    files: Sequence[DataFile],
    output: StrPath,
    conditions: Conditions,
    progress: Progress = silent,
) -> JobRun:
    """The output folder appears whole, or not at all. Spills lie inside it until then."""
    progress("Loading the engine (compiled once, on first use)", 0, 1)
    native.load()
    start, cpu_start, cores = perf_counter(), _cpu_seconds(), conditions.cores or available_cores()
    with staged(output) as folder, wired(spec, cores) as (job, settings, properties, has_combiner):
        # Sizes and times are to stand for a cluster's, so its libraries do the work.
        map_spec = "none" if spec.map_only else conditions.map_codec or properties.map_codec
        map_codec = get_codec(map_spec, "cluster")
        output_codec = get_codec(conditions.output_codec or properties.output_codec, "cluster")
        settings = replace(
            settings,
            codec=None if map_codec.name == "none" else map_codec,
            network_rate=conditions.network,
            disk_rate=conditions.disk,
        )
        sink = part_writer(folder, output_codec, properties)
        splits = map_inputs(files, properties, streaming=spec.job == "streaming")
        spills = Path(folder, "_temporary")
        os.makedirs(spills)
        outcome = run_job(
            job, splits, settings, sink, Folder(spills), cores=cores, progress=progress
        )
        shutil.rmtree(spills)
        (folder / "_SUCCESS").touch()

    own: dict[str, dict[str, int]] = {}
    for group, name in sorted(key for key in outcome.counters if isinstance(key, tuple)):
        own.setdefault(group, {})[name] = outcome.counters[group, name]
    return JobRun(
        wall_seconds=perf_counter() - start,
        cpu_seconds=_cpu_seconds() - cpu_start,
        map_seconds=outcome.map_seconds,
        reduce_seconds=outcome.reduce_seconds,
        map_tasks=len(splits),
        reduce_tasks=settings.reducers,
        map_codec=map_codec.spec,
        output_codec=output_codec.spec,
        libraries={c.spec: c.library for c in (map_codec, output_codec) if c.name != "none"},
        counters=dict.fromkeys(_FILE_COUNTERS, 0) | flat(outcome.counters),
        job_counters=own,
        phases={name: Phase(*spent) for name, spent in outcome.phases.items()},
        has_combiner=has_combiner,
    )


def _cpu_seconds() -> float:
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)
