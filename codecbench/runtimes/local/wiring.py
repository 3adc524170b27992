"""From a JobSpec to the engine's own job and settings."""

import os
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from codecbench_engine.errors import JobError
from codecbench_engine.job import Job, Settings
from codecbench_engine.jobs import builtin
from codecbench_engine.records import Writable

from codecbench.errors import CodecbenchError, CodecbenchWarning
from codecbench.runtimes.local.jobs import JobSpec
from codecbench.runtimes.local.properties import Properties, read_properties


class Wired(NamedTuple):
    job: Job
    settings: Settings
    """With no codec, and no throttle."""
    properties: Properties
    has_combiner: bool
    """Whether the job has one, in use or not."""


@contextmanager
def wired(spec: JobSpec, cores: int) -> Iterator[Wired]:
    """The job, ready to run. Leaving the block ends its processes, and translates its failures."""
    properties = read_properties(spec.settings)
    settings = Settings(
        reducers=0 if spec.map_only else properties.reducers,
        sort_mb=properties.sort_mb,
        spill_percent=properties.spill_percent,
        sort_factor=properties.sort_factor,
        combine_min_spills=properties.combine_min_spills,
    )
    try:
        with _job(spec, properties, cores) as job:
            has_combiner = job.combiner is not None and not spec.map_only
            if spec.combiner and not has_combiner:
                message = f"This job ({spec.name}) has no combiner to run."
                warnings.warn(message, CodecbenchWarning, stacklevel=3)
            job = job if spec.combiner else replace(job, combiner=None)
            yield Wired(job, settings, properties, has_combiner)
    except JobError as error:
        raise CodecbenchError(str(error)) from error


def flat(counters: dict[str | tuple[str, str], int]) -> dict[str, int]:
    """Hadoop's counters by their names, and a job's own as `Group.NAME`."""
    return {name if isinstance(name, str) else ".".join(name): n for name, n in counters.items()}


def _job(spec: JobSpec, properties: Properties, cores: int) -> AbstractContextManager[Job]:
    delimiter = None if spec.delimiter is None else os.fsencode(spec.delimiter)
    numbers = Writable[spec.values.upper()]
    match spec.job, spec.aggregate:
        case "wordcount", _:
            job = builtin.wordcount(delimiter, numbers)
        case "sort", _:
            job = builtin.sort()
        case "group", "count":
            job = builtin.group_count(delimiter, spec.field, numbers)
        case "group", "sum":
            job = builtin.group_sum(delimiter, spec.field, spec.sum_field)
        case "group", "rows":
            job = builtin.group_rows(delimiter, spec.field)
        case "clean", _:
            job = builtin.clean(delimiter, spec.min_fields)
        case "streaming", _:
            job = _streaming(spec, properties)
        case _:
            from codecbench_engine.jobs.python import grep, python_job

            if spec.job == "grep":
                return grep(spec.pattern or "", cores=cores)
            return python_job(Path(spec.job), cores=cores, numbers=numbers, map_only=spec.map_only)
    return nullcontext(job)


def _streaming(spec: JobSpec, properties: Properties) -> Job:
    from codecbench_engine.jobs.streaming import Command

    map_side = os.fsencode(properties.stream_map_separator), properties.stream_map_key_fields
    reduce_side = (
        os.fsencode(properties.stream_reduce_separator),
        properties.stream_reduce_key_fields,
    )
    # Hadoop's combiner is a reducer, and its output is cut as a reducer's is.
    reducer, combiner = (
        Command(text, phase, *reduce_side).reduce if text and text != "NONE" else None
        for text, phase in ((spec.reducer, "reduce"), (spec.combiner_command, "combine"))
    )
    return Job(Command(spec.mapper or "", "map", *map_side).map, reducer, combiner)
