"""A job on real Spark, under the very properties that a report gives."""

from __future__ import annotations

import re
import shutil
import time
import uuid
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from codecbench.datasets.listing import list_files
from codecbench.progress import Progress, silent
from codecbench.results.trial import Trial
from codecbench.runtimes.spark.queries import text_query
from codecbench.runtimes.spark.session import Spark

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

    from codecbench.runtimes.local.jobs import JobSpec

Work = Callable[["SparkSession", Path, Path], None]
"""Runs a job in the session, from its input to a new output folder."""

_METRICS = {
    "tasks": "numCompleteTasks",
    "executor_cpu_ns": "executorCpuTime",
    "input_bytes": "inputBytes",
    "input_records": "inputRecords",
    "shuffle_bytes_written": "shuffleWriteBytes",
    "shuffle_records_written": "shuffleWriteRecords",
    "output_records": "outputRecords",
}


class Run(NamedTuple):
    wall_seconds: float
    stages: list[dict[str, int]]  # Spark's own metrics for each stage that ran, in order

    @property
    def counters(self) -> dict[str, int]:
        return {name: sum(stage[name] for stage in self.stages) for name in _METRICS}

    @property
    def cpu_seconds(self) -> float:
        """Of the tasks' threads, and so without the JVM's compiler and collector."""
        return self.counters["executor_cpu_ns"] / 1e9


def run_text(job: JobSpec, session: SparkSession, source: Path, output: Path) -> None:
    """A built-in job over text files."""
    text_query(job, session.read.text(literal(source))).write.text(f"file://{output}")


def run_parquet(key: int | None, session: SparkSession, source: Path, output: Path) -> None:
    """Shuffle every row by the column at index `key`, and write the rows in their own order."""
    rows = session.read.parquet(literal(source))
    if key is not None:
        discard(rows.repartition(rows["`{}`".format(rows.columns[key].replace("`", "``"))]))
    rows.write.parquet(f"file://{output}")


def discard(rows: DataFrame) -> None:
    """Compute every row, and write none."""
    rows.write.format("noop").mode("append").save()


def literal(path: Path) -> str:
    """A local path that Spark will not take for a pattern."""
    return "file://" + re.sub(r"[\\{}\[\]*?]", r"\\\g<0>", str(path.absolute()))


def measure(session: SparkSession, action: Callable[[], object]) -> Run:
    """Time the action, and gather the metrics of the jobs that it started."""
    context, group = session.sparkContext, uuid.uuid4().hex
    context.setJobGroup(group, "codecbench")
    start = time.perf_counter()
    action()
    wall_seconds = time.perf_counter() - start
    scala, tracker = context._jsc.sc(), context.statusTracker()
    scala.listenerBus().waitUntilEmpty()
    jobs = filter(None, map(tracker.getJobInfo, tracker.getJobIdsForGroup(group)))
    numbers = sorted({number for job in jobs for number in job.stageIds})
    stages = [
        {name: getattr(stage, getter)() for name, getter in _METRICS.items()}
        for stage in map(scala.statusStore().lastStageAttempt, numbers)
    ]
    return Run(wall_seconds, [stage for stage in stages if stage["tasks"]])


def run_trial(
    spark: Spark,
    work: Work,
    setups: Sequence[tuple[Path, Mapping[str, str]]],
    *,
    repeats: int = 3,
    progress: Progress = silent,
) -> list[Trial]:
    """One Trial for each input and its properties, which take turns after a round of warming."""
    runs: list[list[Run]] = [[] for _ in setups]
    written = [0] * len(setups)
    output, total = spark.scratch / "output", (repeats + 1) * len(setups)
    for step in range(total):
        progress("Running on Spark", step, total)
        index = sum(divmod(step, len(setups))) % len(setups)
        source, properties = setups[index]
        with spark.session(properties) as session, spark.explaining("run the job"):
            runs[index].append(measure(session, partial(work, session, source, output)))
            version = session.version
        written[index] = sum(part.stat().st_size for part in output.glob("part-*"))
        shutil.rmtree(output)
    return [
        Trial(
            runtime=f"Spark {version}",
            wall_seconds=[run.wall_seconds for run in counted],
            cpu_seconds=[run.cpu_seconds for run in counted],
            stored_bytes={
                "input": sum(file.size for file in list_files(source)),
                "map_output": warm_up.counters["shuffle_bytes_written"],
                "reduce_output": output_bytes,
            },
            counters=warm_up.counters,
        )
        for (source, _), (warm_up, *counted), output_bytes in zip(
            setups, runs, written, strict=True
        )
    ]
