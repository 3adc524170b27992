"""A whole job: every map task, then every reduce task."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from time import perf_counter
from typing import NamedTuple

from codecbench_engine.accounts import COUNTERS, MAP_ONLY_COUNTERS, Spent
from codecbench_engine.context import Context, Task
from codecbench_engine.crew import Crew
from codecbench_engine.errors import JobError
from codecbench_engine.job import Job, Settings, Sink, Split
from codecbench_engine.kernels import native
from codecbench_engine.lines import in_pieces
from codecbench_engine.records import BATCH_BYTES
from codecbench_engine.scratch import Scratch
from codecbench_engine.tasks import MapOutput, run_map, run_map_only, run_reduce

Progress = Callable[[str, float, float], None]

MOST_SEGMENTS = 5_000_000  # The place of each is kept in memory until the job ends.


class Outcome(NamedTuple):
    counters: dict[str | tuple[str, str], int]
    phases: dict[str, Spent]
    map_seconds: float
    reduce_seconds: float
    map_outputs: list[MapOutput]
    """Still in the scratch files, which are the caller's to remove."""


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_job(
    job: Job,
    splits: Sequence[Split],
    settings: Settings,
    sink: Sink,
    scratch: Scratch,
    *,
    cores: int,
    progress: Progress = lambda *_: None,
) -> Outcome:
    """Run `job`. When this returns or raises, no thread of the job is left."""
    if len(splits) * settings.reducers > MOST_SEGMENTS:
        raise JobError(
            f"{len(splits):,} map tasks and {settings.reducers:,} reducers make over "
            f"{MOST_SEGMENTS:,} map output segments. Use fewer reducers, or larger splits."
        )
    native.load()
    with Crew(cores) as crew:
        context = Context(job, settings, scratch, crew)
        outputs: dict[int, MapOutput] = {}

        def map_task(number: int) -> None:
            split = splits[number]
            task = Task(context, "m", number, split.path)
            with _named(f"Map task {number} ({split.name})"):
                lines = in_pieces(context.clock.timed("read", split.read(task)), 2 * BATCH_BYTES)
                if settings.reducers:
                    outputs[number] = run_map(task, lines)
                else:
                    run_map_only(task, lines, sink)

        def reduce_task(number: int) -> None:
            segments = [outputs[index].segments[number] for index in range(len(splits))]
            with _named(f"Reduce task {number}"):
                run_reduce(Task(context, "r", number), segments, sink)

        map_seconds = _run_stage(crew, map_task, len(splits), "Mapping", progress)
        reduce_seconds = _run_stage(crew, reduce_task, settings.reducers, "Reducing", progress)
    zeros: dict[str | tuple[str, str], int] = dict.fromkeys(
        COUNTERS if settings.reducers else MAP_ONLY_COUNTERS, 0
    )
    return Outcome(
        zeros | context.counters.values,
        context.clock.totals(),
        map_seconds,
        reduce_seconds,
        [outputs[number] for number in sorted(outputs)],
    )


def _run_stage(
    crew: Crew, task: Callable[[int], None], tasks: int, step: str, progress: Progress
) -> float:
    start, finished = perf_counter(), count(1)

    def run(number: int) -> None:
        task(number)
        progress(step, next(finished), tasks)

    # On another thread, so that Ctrl-C lands here and never amid a task's own cleaning up.
    crew.start(lambda: crew.each(run, range(tasks))).result()
    return perf_counter() - start


@contextmanager
def _named(task: str) -> Iterator[None]:
    try:
        yield
    except JobError as error:
        raise JobError(f"{task} failed: {error}") from error
