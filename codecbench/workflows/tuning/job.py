"""Which job to run on the sample, and how much of the sample it can afford."""

import math
import os
from collections.abc import Mapping
from typing import Any

from codecbench.codecs.parallel import default_threads
from codecbench.datasets.sampling import spread
from codecbench.outputs import StrPath
from codecbench.results.history import JobHistory
from codecbench.runtimes.local.jobs import JobSpec, job_spec
from codecbench.runtimes.local.properties import HONOURED
from codecbench.runtimes.local.trace import trace_job
from codecbench.units import KiB
from codecbench.workflows.tuning.question import Question

_SHORT_RECORD = 30  # bytes: a shuffle of shorter ones is like a word count, of longer like a sort
_PROBE_BYTES = 256 * KiB
_JOB_SHARE = 1 / 6  # of the budget, for one run of the job


def job_for(
    job: JobSpec | StrPath | None,
    history: JobHistory | None,
    settings: Mapping[str, object],
    options: Mapping[str, Any],
) -> JobSpec:
    """The job, with its history's settings beneath its own. If none is named, the likeliest."""
    if not isinstance(job, JobSpec):
        usual = "streaming" if "mapper" in options else "wordcount"
        if history and history.counters and not (job or options):
            usual, options = _most_like(history)
        job = job_spec(os.fspath(job or usual), settings=settings, **options)
    if not history:
        return job
    past = {key: value for key, value in history.settings.items() if key in HONOURED}
    if history.reduce_tasks is not None:
        past["mapreduce.job.reduces"] = str(history.reduce_tasks)
    return job.changed(past | job.settings)


def affordable_bytes(question: Question, seconds: float) -> float:
    """How much input the job's own code can get through. The compiled jobs are always quick."""
    job = question.job
    if job.is_built_in and job.job != "grep":
        return math.inf
    probe = [stretch.data for stretch in spread(question.files, _PROBE_BYTES, _PROBE_BYTES // 4)]
    # A run on nothing gives the cost of starting, which does not grow with the input.
    runs = (trace_job(job, [buffers], 1).cpu_seconds for buffers in ([], probe))
    idle, busy = (sum(t for phase, t in run.items() if phase.startswith("user_")) for run in runs)
    speed = sum(map(len, probe)) / max(busy - idle, 1e-6)
    return speed * seconds * _JOB_SHARE * default_threads()


def _most_like(history: JobHistory) -> tuple[str, dict[str, bool]]:
    size, records = history.shuffle_raw_bytes, history.shuffle_records
    if size and records and size / records < _SHORT_RECORD:
        return "wordcount", {"combiner": bool(history.counters.get("COMBINE_INPUT_RECORDS"))}
    return "sort", {}
