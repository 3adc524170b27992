"""Benchmarking codecs on datasets, here or on other machines."""

import os
import time
from collections.abc import Callable, Iterable, Iterator

from codecbench.benchmarking.meter import Meter
from codecbench.benchmarking.rounds import measure_in_rounds
from codecbench.benchmarking.timing import SHORT_REFERENCE, Clocks
from codecbench.errors import CodecbenchError
from codecbench.outputs import StrPath
from codecbench.progress import Progress, silent
from codecbench.results.bench import BenchResult, Case, Measurement, Selection
from codecbench.scale_out import Mapper
from codecbench.units import parse_duration, parse_size
from codecbench.workflows.bench_cases import subject_for
from codecbench.workflows.bench_plan import Plan, plan_for
from codecbench.workflows.bench_whole import measure_whole

DEFAULT_SUITE = "quick"
UPDATE_SECONDS = 1

Update = Callable[[BenchResult], object]


def bench(
    paths: StrPath | Iterable[StrPath] = (),
    *,
    suite: StrPath | None = None,
    codecs: str | Iterable[str] = (),
    size: int | str | None = None,
    budget: float | str | None = None,
    whole: bool = False,
    progress: Progress = silent,
    on_update: Update | None = None,
    mapper: Mapper | None = None,
) -> BenchResult:
    """Measure a suite, by default `quick`.

    `paths` take the place of the suite's datasets, one dataset each, and `codecs` of its cases.
    `size` is the most to take of each dataset, and `budget` the seconds to spend on timing.
    With `whole`, every byte of the files then goes through each codec once.
    `on_update` gets the result so far about once a second, and once more however the run ends.
    With a `mapper`, the measuring is done wherever the mapper runs it.
    """
    selection = Selection(
        os.fspath(suite or DEFAULT_SUITE),
        [os.fspath(p) for p in ([paths] if isinstance(paths, str | os.PathLike) else paths)],
        [codecs] if isinstance(codecs, str) else list(codecs),
        None if size is None else parse_size(size),
    )
    plan = plan_for(selection, None if budget is None else parse_duration(budget))
    if whole and not plan.files:
        raise CodecbenchError("--whole is for data in files, not generated data. Name a PATH.")
    return measure_plan(plan, whole=whole, progress=progress, on_update=on_update, mapper=mapper)


def measure_plan(
    plan: Plan,
    *,
    whole: bool = False,
    progress: Progress = silent,
    on_update: Update | None = None,
    mapper: Mapper | None = None,
) -> BenchResult:
    """Measure every case. As a plain function of a plain value, it is also a mapper's task."""
    result = plan.new_result()
    result.reference = SHORT_REFERENCE
    measured = _apart(plan, mapper, result, progress) if mapper else _together(plan, progress)
    seen = set()
    due = 0.0
    try:
        for measurement in measured:
            if measurement.case.name not in seen:
                seen.add(measurement.case.name)
                result.cases.append(measurement)
            if on_update and time.monotonic() >= due:
                on_update(result)
                due = time.monotonic() + UPDATE_SECONDS
        if whole:
            if on_update:
                on_update(result)
            measure_whole(plan, result.cases, mapper or map, progress)
        result.complete = True
    finally:
        if on_update and result.cases:
            on_update(result)
    return result


def _together(plan: Plan, progress: Progress) -> Iterator[Measurement]:
    clocks = Clocks()

    def meter_for(case: Case) -> Meter:
        data = plan.data[case.dataset]
        return Meter(subject_for(case, data), data.sha256, clocks)

    return measure_in_rounds(plan.cases, meter_for, plan.budget, clocks.wall, progress)


def _apart(
    plan: Plan, mapper: Mapper, result: BenchResult, progress: Progress
) -> Iterator[Measurement]:
    """One task a dataset, so that the codecs that are compared take turns on one machine."""
    progress("Measuring", 0, len(plan.datasets))
    for done, part in enumerate(mapper(measure_plan, plan.by_dataset())):
        if not done:  # the machine that did the measuring, not the one that asked for it
            result.machine, result.reference = part.machine, part.reference
        elif part.machine.cpu != result.machine.cpu:
            result.notes.append(f"{part.cases[0].case.dataset} was timed on {part.machine.cpu}.")
            result.reference = "several processors"
        progress("Measuring", done + 1, len(plan.datasets))
        yield from part.cases
