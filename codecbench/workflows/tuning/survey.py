"""From a question to its measurements."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from statistics import median
from typing import NamedTuple

from codecbench.benchmarking.timing import Coder, reference_seconds
from codecbench.codecs import get_codec
from codecbench.codecs.parallel import default_threads
from codecbench.errors import NotInstalled
from codecbench.progress import Progress
from codecbench.results.base import Stage
from codecbench.results.calibration import Calibration
from codecbench.results.measurements import DatasetFacts, Measurements, StageSamples
from codecbench.scale_out import Mapper
from codecbench.workflows.tuning.census import take_census
from codecbench.workflows.tuning.measuring import Budget, measure
from codecbench.workflows.tuning.question import Question
from codecbench.workflows.tuning.runtime import Runtime

_MOST_THREADS = 4  # more would share caches and memory, and slow each other's timings
_CANDIDATE_SHARE = 1 / 8  # of the budget: the most for one candidate at one stage
_LEAST_MEASURING = 1 / 3  # of the budget, however long sampling and the job took


class Method(NamedTuple):
    """How to measure."""

    runtime: Runtime
    calibration: Calibration
    specs: Sequence[str]  # none means each stage's usual candidates
    seconds: float
    mapper: Mapper | None
    progress: Progress


def survey(question: Question, method: Method, *, whole: bool = False) -> Measurements:
    start, runtime = time.monotonic(), method.runtime
    stages, job, head_only_share, remarks = runtime.sample(question, method.progress)
    for stage, codec in runtime.current(question).items():
        # The files themselves show their codec, unless they only stand in for the real ones.
        if stage != "input" or stages[stage].samples.current in (None, "none"):
            stages[stage].samples.current = codec
    notes = list(remarks)
    coders = {stage: _coders(method, stage, data.samples, notes) for stage, data in stages.items()}
    deadline = max(start + method.seconds, time.monotonic() + method.seconds * _LEAST_MEASURING)
    # A cluster's start-up and queues are no reason to measure less.
    budget = Budget(float("inf") if method.mapper else deadline, method.seconds * _CANDIDATE_SHARE)
    with _workers(method.mapper) as mapper:
        measure(stages, coders, budget, mapper, method.progress)
        if whole:
            samples = {stage: data.samples for stage, data in stages.items()}
            portions = runtime.portions(question, samples["input"].raw_bytes)
            take_census(samples, coders, portions, question.scale, mapper, method.progress)
            head_only_share = 0
        reference = median(mapper(_reference, range(3)))
    return Measurements(
        target=runtime.name,
        dataset=DatasetFacts(
            names=[],
            files=len(question.files),
            stored_bytes=question.stored_bytes,
            projected_bytes=question.projected_bytes,
            head_only_share=head_only_share,
        ),
        job=job,
        stages={stage: data.samples for stage, data in stages.items()},
        reference_seconds=reference,
        calibration=method.calibration,
        history=question.history,
        notes=list(dict.fromkeys(notes)),
    )


def _coders(method: Method, stage: Stage, samples: StageSamples, notes: list[str]) -> list[Coder]:
    """No compression and the codec in use are always candidates."""
    specs = method.specs or method.runtime.specs(stage, samples.container)
    coders = []
    for spec in dict.fromkeys(["none", *specs, samples.current or "none"]):
        try:
            coder = method.runtime.coder(stage, samples.container, spec)
        except NotInstalled as error:
            if spec in method.specs:
                raise
            notes.append(f"{get_codec(spec).algorithm} was not measured. {error}")
            continue
        if coder:
            coders.append(coder)
        elif spec in method.specs:
            notes.append(
                f"{spec} cannot be set for the {stage.replace('_', ' ')}, so it is left out there."
            )
    return coders


@contextmanager
def _workers(mapper: Mapper | None) -> Iterator[Mapper]:
    pool = ThreadPoolExecutor(min(default_threads(), _MOST_THREADS))
    try:
        yield mapper or pool.map
    finally:
        pool.shutdown(cancel_futures=True)


def _reference(_: int) -> float:
    return reference_seconds()
