"""Whether `tune` picks the fastest shuffle codec, with two executors behind a rate-limited link.

    python benchmarks/spark_link.py FOLDER [CODEC...]

The job shuffles every row of a generated Parquet table. FOLDER keeps the table and each codec's
times, so the codecs can be measured a few at a time. The script puts itself in a new network
namespace, so the limit touches no other traffic. It needs Linux, `unshare`, `ip` and `tc`.
"""

import json
import os
import subprocess
import sys
from functools import partial
from pathlib import Path
from statistics import median

import pyarrow.csv
import pyarrow.parquet
from harness import machine, table

import codecbench
from codecbench.advice.profiles import load_cluster
from codecbench.codecs.spark_properties import shuffle_properties
from codecbench.datasets.generators import generate
from codecbench.runtimes.spark.session import Spark
from codecbench.runtimes.spark.trial import discard, literal, measure
from codecbench.units import MB, parse_rate

SPECS = ("none", "lz4", "snappy", "zstd:1", "zstd:3")
CSV_BYTES, COLUMN = 150 * MB, 3
RATES = ("10Gbit", "500Mbit", "100Mbit")
EXECUTORS, WARM_UPS, ROUNDS = 2, 2, 3
# A longer run is limited by the link, and steady.
LONG_SECONDS = 7


def make_table(folder):
    folder.mkdir(parents=True)
    for seed in range(EXECUTORS):
        text = generate("csv", CSV_BYTES, seed).rpartition(b"\n")[0] + b"\n"
        rows = pyarrow.csv.read_csv(pyarrow.BufferReader(text))
        pyarrow.parquet.write_table(rows, folder / f"{seed}.parquet")


def limit(rate):
    shaper = f"tc qdisc replace dev lo root tbf rate {rate.lower()} burst 512kb latency 200ms"
    subprocess.run(shaper.split(), check=True)


def run(spark, path, spec):
    settings = shuffle_properties(spec) | {
        "spark.shuffle.readHostLocalDisk": "false",
        "spark.scheduler.minRegisteredResourcesRatio": "1",
        "spark.cores.max": str(EXECUTORS),
        "spark.executor.memory": "1500m",
    }
    seconds = {rate: [] for rate in RATES}
    limit(RATES[0])
    with spark.session(settings) as session:
        rows = session.read.parquet(literal(path))
        job = partial(measure, session, partial(discard, rows.repartition(rows[COLUMN - 1])))
        warm = [job() for _ in range(WARM_UPS)]
        for rate in RATES * ROUNDS:
            if not seconds[rate] or seconds[rate][0] < LONG_SECONDS:
                limit(rate)
                seconds[rate].append(job().wall_seconds)
    return {"bytes": warm[0].counters["shuffle_bytes_written"], "seconds": seconds}


def report(path, measured):
    job = {"job": "group", "aggregate": "rows", "field": COLUMN}
    cluster = load_cluster("local", nodes=EXECUTORS, cores=1)
    result = codecbench.tune(path, cluster=cluster, objective="time", **job)
    shuffle = result.stages["map_output"]
    rows = [
        ["Shuffled, MB", *(measured[spec]["bytes"] / MB for spec in SPECS)],
        ["Predicted, MB", *(shuffle.candidate(spec).stored_bytes / MB for spec in SPECS)],
    ]
    for rate in RATES:
        # Both executors send over the one link.
        advice = codecbench.readvise(result, network=parse_rate(rate) / EXECUTORS)
        pick = advice.stages["map_output"].recommended
        seconds = {spec: median(measured[spec]["seconds"][rate]) for spec in SPECS}
        behind = seconds[pick] / min(seconds.values()) - 1
        rows.append([f"{rate}/s, seconds", *seconds.values(), pick, f"{behind:.1%}"])
    print(table(["", *SPECS, "Pick", "Behind the best"], rows), machine(), sep="\n\n")


def main(folder, *specs):
    if os.environ.get("OWN_NAMESPACE") != str(os.getpid()):
        command = ["unshare", "--map-root-user", "--net", sys.executable, *sys.argv]
        os.execvpe(command[0], command, os.environ | {"OWN_NAMESPACE": str(os.getpid())})
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    path, results = Path(folder, "table"), Path(folder, "times.json")
    if not path.exists():
        make_table(path)
    measured = json.loads(results.read_text()) if results.exists() else {}
    with Spark(f"local-cluster[{EXECUTORS},1,1500]") as spark:
        for spec in specs or [spec for spec in SPECS if spec not in measured]:
            measured[spec] = run(spark, path, spec)
            results.write_text(json.dumps(measured))
    if measured.keys() >= set(SPECS):
        report(path, measured)


if __name__ == "__main__":
    main(*sys.argv[1:])
