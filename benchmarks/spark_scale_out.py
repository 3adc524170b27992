"""The speed-up from one executor to two, each with one core.

python benchmarks/spark_scale_out.py
"""

import os
import shutil
import tempfile
import time
from pathlib import Path

from harness import machine, table

import codecbench
from codecbench.datasets.generators import generate
from codecbench.runtimes.spark.mapper import SparkMapper
from codecbench.units import MB

FILES, FILE_BYTES = 16, 12 * MB
CODEC = "bzip2"


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def measure(executors, folder):
    def visit(_):
        time.sleep(0.2)
        return os.getppid()

    def wait_for_executors():
        while len(set(mapper(visit, range(executors)))) < executors:
            pass

    packed = folder / "packed"
    with SparkMapper(f"local-cluster[{executors},1,1024]") as mapper:
        start = seconds(wait_for_executors)
        compress = seconds(
            lambda: codecbench.compress(folder / "logs", CODEC, packed, threads=1, mapper=mapper)
        )
        inspect = seconds(lambda: codecbench.inspect(packed, mapper=mapper))
    shutil.rmtree(packed)
    return start, compress, inspect


def main():
    with tempfile.TemporaryDirectory() as scratch:
        folder, content = Path(scratch), generate("logs", FILE_BYTES, 0)
        (folder / "logs").mkdir()
        for number in range(FILES):
            (folder / "logs" / f"part-{number:05}").write_bytes(content)
        one, two = measure(1, folder), measure(2, folder)
    steps = ("starting Spark", f"compress --codec {CODEC}", "inspect")
    rows = [(step, a, b, a / b) for step, a, b in zip(steps, one, two, strict=True)]
    print(table(["Step", "One executor, s", "Two, s", "Speed-up"], rows))
    print(f"\n{FILES} files of {FILE_BYTES // MB} MB. {machine()}")


if __name__ == "__main__":
    main()
