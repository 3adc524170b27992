"""The sizes that `tune --target spark` predicts, against what Spark then writes. Nothing is timed.

    python benchmarks/spark_sizes.py parquet PATH...
    python benchmarks/spark_sizes.py shuffle PATH[:JOB]...

A PATH is Parquet or text. For `parquet`, CSV and JSON lines are first made into Parquet by pyarrow.
"""

import shutil
import sys
from functools import partial
from pathlib import Path

import pyarrow.csv
import pyarrow.json
import pyarrow.parquet
from harness import table

import codecbench
from codecbench.codecs.spark_properties import shuffle_properties, writer_options
from codecbench.datasets.listing import list_files
from codecbench.runtimes.local.jobs import JobSpec
from codecbench.runtimes.spark.queries import text_query
from codecbench.runtimes.spark.session import Spark
from codecbench.runtimes.spark.trial import discard, literal, measure
from codecbench.units import MB

PARQUET_SPECS = ("none", "snappy", "lz4", "gzip:6", "zstd:1", "zstd:3", "zstd:9")
SHUFFLE_SPECS = ("none", "lz4", "zstd:1")
JOBS = {
    "wordcount": JobSpec("wordcount"),
    "sort": JobSpec("sort"),
    "rows": JobSpec("group", aggregate="rows"),
}


def predicted(path, stage, specs, job=None):
    result = codecbench.tune(
        path, target="spark", job=job, cluster="local", codecs=specs, budget=10
    )
    return [result.stages[stage].candidate(spec).stored_bytes for spec in specs]


def errors(ours, theirs):
    return [f"{a / b - 1:+z.1%}" for a, b in zip(ours, theirs, strict=True)]


def size(path):
    return sum(file.size for file in list_files(path))


def parquet(spark, paths):
    rows = []
    for path in map(Path, paths):
        source, written = path, []
        if reader := {".csv": pyarrow.csv.read_csv, ".jsonl": pyarrow.json.read_json}.get(
            path.suffix
        ):
            source = spark.scratch / "pyarrow.parquet"
            pyarrow.parquet.write_table(reader(path), source)
        folder = spark.scratch / "written"
        with spark.session() as session:
            for spec in PARQUET_SPECS:
                written.append(folder / spec.replace(":", "-"))
                writer = session.read.parquet(literal(source)).write
                writer.options(**writer_options(spec, parquet=True)).parquet(str(written[-1]))
        for each, by in ((source, "another"), (folder / "snappy", "Spark")):
            ours = predicted(each, "reduce_output", PARQUET_SPECS)
            rows.append([path.name, by, size(each) / MB, *errors(ours, map(size, written))])
        shutil.rmtree(folder)
    return table(["Table", "Writer", "MB", *PARQUET_SPECS], rows, decimals=0)


def shuffled(session, path, job):
    if job in JOBS:
        return text_query(JOBS[job], session.read.text(literal(Path(path))))
    rows = session.read.parquet(literal(Path(path)))
    return rows.repartition(rows[int(job) - 1])


def shuffle(spark, cases):
    """The job on Parquet is the number of the column to shuffle by."""
    cases = [case.rpartition(":")[::2] for case in cases]
    measured = {case: [] for case in cases}
    for spec in SHUFFLE_SPECS:
        with spark.session(shuffle_properties(spec)) as session:
            for case in cases:
                run = measure(session, partial(discard, shuffled(session, *case)))
                measured[case].append(run.counters["shuffle_bytes_written"])
    rows = []
    for (path, name), theirs in measured.items():
        job = JOBS.get(name) or JobSpec("group", aggregate="rows", field=int(name))
        ours = predicted(path, "map_output", SHUFFLE_SPECS, job)
        rows.append([Path(path).name, name, size(path) / MB, theirs[0] / MB, *errors(ours, theirs)])
    return table(["Data", "Job", "MB", "Shuffle, MB", *SHUFFLE_SPECS], rows, decimals=0)


if __name__ == "__main__":
    with Spark("local[2]", quick_start=True) as jvm:
        print({"parquet": parquet, "shuffle": shuffle}[sys.argv[1]](jvm, sys.argv[2:]))
