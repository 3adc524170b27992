"""Which job to run on the sample, and how much of the sample it can afford."""

import os
from collections.abc import Mapping
from typing import Any

from codecbench.codecs.parallel import default_threads
from codecbench.datasets.sampling import spread
from codecbench.outputs import StrPath
from codecbench.results.history import JobHistory
from codecbench.runtimes.local.jobs import JobSpec, job_spec
from codecbench.runtimes.local.properties import HONOURED
from codecbench.runtimes.local.trace import Trace, trace_job
from codecbench.units import MB, KiB
from codecbench.workflows.tuning.question import Question

_SHORT_RECORD = 30  # bytes: a shuffle of shorter ones is like a word count, of longer like a sort
_PROBE_BYTES = 256 * KiB
_MOST_OUTPUT = 180 * MB  # of one run, which holds its spills and their merge besides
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
    """How much input the job can get through in time, and keep the output of in memory."""
    probe = [stretch.data for stretch in spread(question.files, _PROBE_BYTES, _PROBE_BYTES // 4)]
    busy = trace_job(question.job, [probe], 1)
    made = max(busy.counters.get("MAP_OUTPUT_BYTES", 0), sum(map(len, busy.outputs)), 1)
    times = _MOST_OUTPUT / made
    if not question.job.is_built_in or question.job.job == "grep":  # The rest are compiled.
        # A run on nothing gives the cost of starting, which does not grow with the input.
        idle = trace_job(question.job, [[]], 1)
        spent = max(_user_seconds(busy) - _user_seconds(idle), 1e-6)
        times = min(times, seconds * _JOB_SHARE * default_threads() / spent)
    return max(times * sum(map(len, probe)), 2 * _PROBE_BYTES)


def _user_seconds(trace: Trace) -> float:
    return sum(spent for phase, spent in trace.cpu_seconds.items() if phase.startswith("user_"))


def _most_like(history: JobHistory) -> tuple[str, dict[str, bool]]:
    size, records = history.shuffle_raw_bytes, history.shuffle_records
    if size and records and size / records < _SHORT_RECORD:
        return "wordcount", {"combiner": bool(history.counters.get("COMBINE_INPUT_RECORDS"))}
    return "sort", {}
