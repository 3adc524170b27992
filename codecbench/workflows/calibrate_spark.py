"""Calibrating the Spark at hand, from the CPU time of its tasks under each codec."""

from __future__ import annotations

import shutil
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from codecbench.benchmarking.timing import Coder, reference_seconds, time_round_trip
from codecbench.codecs import get_codec
from codecbench.codecs import spark_properties as keys
from codecbench.datasets.generators import generate
from codecbench.datasets.listing import list_files
from codecbench.datasets.row_groups import sample_pages
from codecbench.formats.parquet_codecs import page_coder
from codecbench.progress import Progress
from codecbench.results.base import STAGES
from codecbench.results.calibration import PARQUET, Calibration, CodecCost, Cost, JobCost
from codecbench.runtimes.local.jobs import JobSpec
from codecbench.runtimes.spark import exchange
from codecbench.runtimes.spark.framing import shuffle_coder
from codecbench.runtimes.spark.rows import Column, Spans
from codecbench.runtimes.spark.session import Spark
from codecbench.runtimes.spark.trace import trace_spark
from codecbench.runtimes.spark.trial import (
    Run,
    Work,
    discard,
    literal,
    measure,
    run_parquet,
    run_text,
)
from codecbench.units import GiB
from codecbench.workflows.calibrate_fit import JobSample, Pass, fit_job

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

SCALE = 10  # Whole tasks are timed, so starting one must not be most of the time.
KINDS = ("logs", "text", "csv")
SHUFFLE_SPECS = ("none", "lz4", "snappy", "zstd:1", "zstd:6")
TEXT_SPECS = ("none", "lz4", "snappy", "gzip:1", "gzip:6", "deflate:1", "bzip2")
PARQUET_SPECS = ("none", "lz4", "snappy", "gzip:1", "zstd:1", "zstd:6")
PARTITIONS = 20  # so that streams are as long as a 128 MiB task's are in 200 partitions
_DOUBT = (0.15 / 0.5) ** 2  # the noise of a task's time, over the spread of such factors
JOBS = (
    ("text", JobSpec("wordcount")),
    ("csv", JobSpec("group", delimiter=",", field=3)),
    ("logs", JobSpec("sort")),
    ("text", JobSpec("sort")),
    ("csv", JobSpec("group", delimiter=",", field=3, aggregate="rows")),
    ("logs", JobSpec("group", aggregate="rows")),
    ("logs", JobSpec("clean")),
)


class _Case(NamedTuple):
    use: str  # shuffle, text or parquet
    spec: str
    kind: str


class _Timed(NamedTuple):
    write: Pass
    read: Pass


def calibrate_spark(size: int, rounds: int, progress: Progress) -> Calibration:
    times: dict[_Case, list[_Timed]] = defaultdict(list)
    # Only the shuffle's codec needs an application of its own, so the others share those.
    others = [("text", spec) for spec in TEXT_SPECS] + [("parquet", spec) for spec in PARQUET_SPECS]
    visits = [
        [("shuffle", spec), *others[index :: len(SHUFFLE_SPECS)]]
        for index, spec in enumerate(SHUFFLE_SPECS)
    ] * (rounds + 1)
    references = []
    with Spark("local[1]") as spark:
        for kind in KINDS:
            (spark.scratch / kind).write_bytes(generate(kind, size * SCALE, 1))
        for step, visit in enumerate(visits):
            progress("Timing codecs", step, len(visits) + 1)
            properties = keys.shuffle_properties(visit[0][1])
            with spark.session(properties) as session, spark.explaining("calibrate"):
                for use, spec in visit:
                    for kind in _kinds(use, spec):
                        timed = _TIMERS[use](session, spark.scratch / kind, spec)
                        times[_Case(use, spec, kind)].append(timed)
            references.append(reference_seconds())
        progress("Timing whole jobs", len(visits), len(visits) + 1)
        plain = keys.shuffle_properties("none") | keys.parquet_properties("none")
        with spark.session(plain) as session, spark.explaining("calibrate"):
            job = fit_job(list(_job_samples(session, spark.scratch, rounds)))
            parquet_job = _parquet_job(session, spark.scratch, rounds, job)
            runtime = f"Spark {session.version}"
    files = _costs(times, "text") | {
        PARQUET + name: cost for name, cost in _costs(times, "parquet").items()
    }
    codecs = {
        stage: _costs(times, "shuffle") if stage == "map_output" else files for stage in STAGES
    }
    return Calibration(runtime, round(median(references), 6), job, codecs, parquet_job=parquet_job)


def _kinds(use: str, spec: str) -> Sequence[str]:
    if spec == "bzip2":  # Its cost is far above the noise, and slow to measure.
        return ["text"]
    return ["logs", "text"] if use == "parquet" else KINDS


def _time_shuffle(session: SparkSession, source: Path, spec: str) -> _Timed:
    rows = session.read.text(literal(source)).repartition(PARTITIONS, "value")
    write, read = measure(session, partial(discard, rows)).stages
    return _passes(shuffle_coder(spec), _rows(source), 0, Run(0, [write]), Run(0, [read]))


def _rows(source: Path) -> list[bytes]:
    data = np.fromfile(source, np.uint8)
    ends = np.flatnonzero(data == ord("\n"))
    starts = np.append(0, ends[:-1] + 1)
    lines = Column(Spans.of(data, starts, ends - starts))
    return exchange.streams([lines], exchange.by_hash(lines, PARTITIONS))


def _time_text(session: SparkSession, source: Path, spec: str) -> _Timed:
    text, output = source.read_bytes(), source.with_name("output")
    runs = _write_and_read(session.read.text(literal(source)), "text", spec, output)
    shutil.rmtree(output)
    return _passes(get_codec(spec, "cluster"), [text], text.count(b"\n"), *runs)


def _time_parquet(session: SparkSession, source: Path, spec: str) -> _Timed:
    table, output = source.with_suffix(".parquet"), source.with_name("output")
    if not table.exists():
        session.read.text(literal(source)).write.parquet(f"file://{table}", compression="none")
    runs = _write_and_read(session.read.parquet(literal(table)), "parquet", spec, output)
    pages = [page for piece in sample_pages(list_files(output), GiB) for page in piece.streams]
    shutil.rmtree(output)
    return _passes(page_coder(spec), pages, 0, *runs)


_TIMERS = {"shuffle": _time_shuffle, "text": _time_text, "parquet": _time_parquet}


def _write_and_read(rows: DataFrame, form: str, spec: str, output: Path) -> tuple[Run, Run]:
    session, options = rows.sparkSession, keys.writer_options(spec, parquet=form == "parquet")
    write = measure(session, partial(rows.write.options(**options).save, f"file://{output}", form))
    written = session.read.load(literal(output), form, rows.schema)
    return write, measure(session, partial(discard, written))


def _passes(coder: Coder, streams: Sequence[bytes], records: int, write: Run, read: Run) -> _Timed:
    library = time_round_trip(coder, streams)
    counts = coder.spec != "none"
    raw, stored = library.raw_bytes, library.stored_bytes
    return _Timed(
        Pass(counts * library.compress_seconds, raw, records, stored, write.cpu_seconds),
        Pass(counts * library.decompress_seconds, raw, records, stored, read.cpu_seconds),
    )


def _costs(times: dict[_Case, list[_Timed]], use: str) -> dict[str, CodecCost]:
    # The least time of each, since the JVM goes on compiling for several rounds.
    best = {
        case: [Pass(*map(min, zip(*way, strict=True))) for way in zip(*timed, strict=True)]
        for case, timed in times.items()
        if case.use == use
    }

    def cost(name: str, way: int) -> Cost:
        cases = [case for case in best if case.spec.partition(":")[0] == name]
        return _added(
            [best[case][way] for case in cases],
            [best[case._replace(spec="none")][way] for case in cases],
        )

    names = dict.fromkeys(case.spec.partition(":")[0] for case in best if case.spec != "none")
    return {name: CodecCost(cost(name, 0), cost(name, 1)) for name in names}


def _added(with_codec: Sequence[Pass], without: Sequence[Pass]) -> Cost:
    """As a multiple of the library's time. Whole tasks are too noisy to support more terms.

    The noise grows with the task, so each difference is weighed against that. Where the library's
    time is lost in it, the factor stays near 1: Spark calls the same libraries.
    """
    library = np.array([each.library_seconds / each.seconds for each in with_codec])
    added = [
        1 - bare.seconds / full.seconds for full, bare in zip(with_codec, without, strict=True)
    ]
    factor = float(library @ added + _DOUBT) / float(library @ library + _DOUBT)
    return Cost(round(max(0, factor), 2))


def _job_samples(session: SparkSession, scratch: Path, rounds: int) -> Iterator[JobSample]:
    (scratch / "line").write_bytes(b"one line\n")  # which costs only its tasks
    for kind, job in (*JOBS, ("line", JobSpec("wordcount"))):
        source = scratch / kind
        emitted = sum(each.emitted for each in trace_spark(job, [[source.read_bytes()]], 1).maps)
        sample = _sample(session, partial(run_text, job), source, rounds)
        yield sample._replace(shuffle_records=emitted)


def _parquet_job(session: SparkSession, scratch: Path, rounds: int, text: JobCost) -> JobCost:
    """From a table of typed columns, whose bytes cost far more to decode than text's do."""

    def scan(session: SparkSession, source: Path, _: Path) -> None:
        discard(session.read.parquet(literal(source)))

    def shuffle(session: SparkSession, source: Path, _: Path) -> None:
        rows = session.read.parquet(literal(source))
        discard(rows.repartition(PARTITIONS, rows[0]))

    rows = session.read.csv(literal(scratch / "csv"), header=True, inferSchema=True)
    # Typed columns are far smaller than their text.
    rows.union(rows).union(rows).coalesce(1).write.parquet(f"file://{scratch}/table")
    works = scan, shuffle, partial(run_parquet, None)
    return _by_difference(text, *(_sample(session, w, scratch / "table", rounds) for w in works))


def _by_difference(text: JobCost, read: JobSample, moved: JobSample, copied: JobSample) -> JobCost:
    def nanoseconds(seconds: float, size: int) -> float:
        return round(max(0, seconds) / size * 1e9, 2)

    return JobCost(
        per_input_byte_ns=nanoseconds(read.seconds, read.input_bytes),
        per_shuffle_byte_ns=nanoseconds(moved.seconds - read.seconds, moved.shuffle_bytes),
        per_output_byte_ns=nanoseconds(copied.seconds - read.seconds, copied.output_bytes),
        per_task_ms=text.per_task_ms,
    )


def _sample(session: SparkSession, work: Work, source: Path, rounds: int) -> JobSample:
    runs, output = [], source.with_name("output")
    for _ in range(rounds + 1):
        runs.append(measure(session, partial(work, session, source, output)))
        written = sum(part.stat().st_size for part in output.glob("part-*"))
        shutil.rmtree(output, ignore_errors=True)
    return JobSample(
        input_bytes=sum(file.size for file in list_files(source)),
        shuffle_bytes=runs[0].counters["shuffle_bytes_written"],
        shuffle_records=runs[0].counters["shuffle_records_written"],
        output_bytes=written,
        tasks=runs[0].counters["tasks"],
        seconds=min(run.cpu_seconds for run in runs),
    )
