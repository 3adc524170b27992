"""The full runs that accuracy.py compares `tune` with."""

import json
import math
import shutil
import time
from collections import defaultdict
from functools import cache
from itertools import product

import click

import codecbench
from codecbench.benchmarking.timing import reference_seconds
from codecbench.codecs import get_codec
from codecbench.codecs.properties import codec_properties
from codecbench.results.base import STAGES
from codecbench.results.store import to_json
from codecbench.runtimes.hadoop.driver import Hadoop
from codecbench.runtimes.hadoop.trial import run_job
from codecbench.runtimes.local.jobs import JobSpec
from codecbench.units import MB, TB
from codecbench.workflows.calibrate_passes import COPY


def job(name, reducers, **options):
    return JobSpec(name, settings={"mapreduce.job.reduces": str(reducers)}, **options)


# Calibration uses the first three jobs on the same kinds of data, at another size and seed.
PAIRS = {
    "logs sort": job("sort", 1),
    "text wordcount": job("wordcount", 1),
    "logs clean": job("clean", 0),
    "dictionary wordcount": job("wordcount", 2, combiner=True),
    "flights group": job("group", 4, delimiter=",", field=14, aggregate="rows"),
    "corpus sort": job("sort", 2),
}
ON_HADOOP = ("none", "snappy", "lz4", "deflate:1", "gzip:6", "bzip2")  # the rest are native
ON_ENGINE = (*ON_HADOOP, "lzo_deflate", "zstd:1", "zstd:3")
SIZED = (*ON_ENGINE, "zstd:9")
DISKS = ("40MB/s", "200MB/s", "2GB/s")
ONE_CORE = {"cluster": "local", "cores": 1, "objective": "time"}
ONE_FILE = COPY.changed({"mapreduce.input.fileinputformat.split.minsize": str(TB)})


class Runs:
    """One pair's measurements by name, saved as they come."""

    def __init__(self, work, pair, deadline=math.inf):
        self.path, self.deadline = work / f"{pair}.json", deadline
        saved = json.loads(self.path.read_text()) if self.path.exists() else {}
        self.all = defaultdict(list, saved)

    def __getitem__(self, key):
        return self.all["|".join(key)]

    def wants(self, key, turn, enough_seconds):
        """A long run is repeated less: its noise is a smaller share of what the codec adds."""
        done = self[key]
        return len(done) <= turn and sum(run["seconds"] for run in done) < enough_seconds

    def add(self, key, **figures):
        self[key].append(figures)
        self.path.write_text(json.dumps(self.all))
        if time.monotonic() > self.deadline:
            raise click.ClickException("Out of time. Run it again to carry on.")


def source(work, pair):
    return work / f"{pair.split()[0]}.txt"


def stages(pair):
    return [stage for stage in STAGES if stage != "map_output" or not PAIRS[pair].map_only]


def emptied(folder):
    shutil.rmtree(folder, ignore_errors=True)
    return folder


def measure_sizes(work, runs, pair, turn):
    """On the engine, which can write zstd too. `compare` checks its bytes against Hadoop's."""
    for spec in (spec for spec in SIZED if not runs["size", spec]):
        path, output = source(work, pair), emptied(work / pair)
        shuffled = None if PAIRS[pair].map_only else spec
        ran = codecbench.shuffle(PAIRS[pair], path, output, map_codec=shuffled, output_codec=spec)
        emptied(output)
        runs.add(
            ("size", spec),
            input=len(get_codec(spec, "cluster").compress(path.read_bytes())),
            map_output=ran.counters.get("MAP_OUTPUT_MATERIALIZED_BYTES"),
            reduce_output=ran.counters["BYTES_WRITTEN"],
        )


def on_hadoop(hadoop, spec_of_job, path, stage, spec):
    """The job with one codec at one stage, or at the stage "store", the writing of its input."""
    output = emptied(hadoop.scratch / "output")
    if stage == "store":
        return run_job(hadoop, ONE_FILE, path, output, codec_properties("reduce_output", spec))
    if stage == "input" and spec != "none":
        codec = get_codec(spec, "cluster")
        path, plain = path.with_name(path.name + codec.extension), path
        if not path.exists():
            codecbench.compress(plain, codec, path)
    return run_job(hadoop, spec_of_job, path, output, codec_properties(stage, spec))


@cache
def warm_hadoop(work):
    """One JVM for all of the pairs, which has compiled every codec's code."""
    hadoop = click.get_current_context().with_resource(Hadoop())
    head = hadoop.scratch / "head"
    head.write_bytes((work / "text.txt").read_bytes()[:MB])
    for stage, spec in product(STAGES, ON_HADOOP):
        on_hadoop(hadoop, JobSpec("sort"), head, stage, spec)
    return hadoop


def advice(work, pair, codecs, calibration):
    """From measurements that are kept, so that they can be taken beside the full runs."""
    path = work / f"{pair}, tuned for {calibration}.json"
    if not path.exists():
        result = codecbench.tune(source(work, pair), job=PAIRS[pair], codecs=codecs, **ONE_CORE)
        path.write_bytes(to_json(result))
    return codecbench.readvise(codecbench.load_result(path), calibration=calibration)


def measure_hadoop(work, runs, pair, turn):
    """CPU time, which is the job's time on one core, less the JVM's compiling and polling.

    The machine's speed drifts, so the reference workload is timed on both sides of each run.
    """
    path, cases = source(work, pair), list(product(["store", *stages(pair)], ON_HADOOP))
    enough = {spec: 1 if spec == "bzip2" else 12 for spec in ON_HADOOP}
    cases = [case for case in cases if runs.wants(("hadoop", *case), turn, enough[case[1]])]
    if cases:
        on_hadoop(warm_hadoop(work), PAIRS[pair], path, "reduce_output", "none")
        advice(work, pair, ON_HADOOP, "hadoop")
    for case in cases[:: -1 if turn % 2 else 1]:
        before = reference_seconds()
        ran = on_hadoop(warm_hadoop(work), PAIRS[pair], path, *case)
        reference = (before + reference_seconds()) / 2
        shuffled = ran.counters.get("MAP_OUTPUT_MATERIALIZED_BYTES")
        runs.add(("hadoop", *case), seconds=ran.cpu_seconds, shuffled=shuffled, reference=reference)


def measure_engine(work, runs, pair, turn):
    """Wall time by the map output's codec, or for a job that has none, the output's."""
    option = "output_codec" if PAIRS[pair].map_only else "map_codec"
    for disk, spec in product(DISKS, ON_ENGINE):
        if runs.wants(key := ("engine", disk, spec), turn, 0.6):
            paths, chosen = (source(work, pair), emptied(work / pair)), {option: spec}
            ran = codecbench.shuffle(PAIRS[pair], *paths, disk=disk, threads=1, **chosen)
            runs.add(key, seconds=ran.wall_seconds)


MEASURES = {"sizes": measure_sizes, "hadoop": measure_hadoop, "engine": measure_engine}
