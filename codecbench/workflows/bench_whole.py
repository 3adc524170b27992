"""Every byte of a dataset through each codec. A task reads its own part, and sends back sums."""

import time
from collections.abc import Iterator
from functools import partial
from operator import add

from msgspec.structs import astuple

from codecbench.benchmarking.inputs import streams_of
from codecbench.benchmarking.meter import describe_failure, record
from codecbench.benchmarking.subjects import Data, RoundTrip
from codecbench.benchmarking.timing import time_round_trip
from codecbench.datasets.listing import DataFile
from codecbench.datasets.splits import Split, combine_splits
from codecbench.progress import Progress
from codecbench.results.bench import Case, Measurement
from codecbench.results.timing import Timing
from codecbench.scale_out import Mapper
from codecbench.units import MiB
from codecbench.workflows.bench_plan import Plan

TASK_BYTES = 32 * MiB  # as stored

Outcome = Timing | str
"""A string says why a round trip failed."""
_NOTHING = Timing(0, 0, 0, 0)


def measure_whole(
    plan: Plan, measurements: list[Measurement], mapper: Mapper, progress: Progress
) -> None:
    """Fill in `whole` for the codec cases on files, a dataset at a time and only when it ends."""
    for name, files in plan.files.items():
        chosen = [
            each
            for each in measurements
            if each.case.dataset == name and not (each.case.job or each.facts.failure)
        ]
        if not chosen:
            continue
        cases = [each.case for each in chosen]
        if plan.data[name].parquet:
            tasks = [partial(_pages, file) for file in files if file.size]
        else:
            tasks = [partial(_text, splits) for splits in combine_splits(files, TASK_BYTES)]
        totals: list[Outcome] = [_NOTHING] * len(cases)
        progress(f"Measuring all of {name}", 0, len(tasks))
        for done, outcomes in enumerate(mapper(partial(_measure, cases), tasks), 1):
            progress(f"Measuring all of {name}", done, len(tasks))
            totals = list(map(_sum, totals, outcomes))
        for measurement, total in zip(chosen, totals, strict=True):
            if isinstance(total, Timing):
                measurement.whole = total
            else:
                record(measurement, total)


def _text(splits: list[Split]) -> Iterator[Data]:
    return (Data.of([stream]) for split in splits for stream in streams_of(split))


def _pages(file: DataFile) -> Iterator[Data]:
    from codecbench.formats.parquet import read_footer
    from codecbench.formats.parquet_pages import read_pages

    with file.open() as stream:
        for group in read_footer(stream, file.name).groups:
            for chunk in group.chunks:
                pages = read_pages(stream, file.name, chunk, 0, 1)
                yield Data.of([page.data for page in pages if page.data], parquet=True)


def _measure(cases: list[Case], read: "partial[Iterator[Data]]") -> list[Outcome]:
    totals: list[Outcome] = [_NOTHING] * len(cases)
    for data in read():
        totals = list(map(_sum, totals, (_round_trip(case, data) for case in cases)))
    return totals


def _round_trip(case: Case, data: Data) -> Outcome:
    subject = RoundTrip(case, data)
    try:
        return time_round_trip(subject.coder, subject.streams, time.process_time)
    except Exception as error:  # a plug-in may raise anything, and that is a finding
        return describe_failure(error)


def _sum(total: Outcome, more: Outcome) -> Outcome:
    if isinstance(total, Timing) and isinstance(more, Timing):
        return Timing(*map(add, astuple(total), astuple(more)))
    return total if isinstance(total, str) else more
