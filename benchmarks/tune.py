"""How long `tune` and `report` take, as whole processes, and how much memory.

python benchmarks/tune.py WORK [PATH...]    # those paths, or with none, large generated ones
"""

import gzip
import shutil
import sys
from functools import partial
from pathlib import Path

from harness import CODECBENCH, machine, race, run, table

import codecbench
from codecbench.datasets.generators import generate
from codecbench.units import GB, MB, format_size


def one_large_file(path, size):
    """Its 200 MB repeat, which is far beyond the reach of any codec."""
    kinds = ("logs", "csv", "text", "logs")
    parts = [generate(kinds[seed % 4], 10 * MB, seed) for seed in range(20)]
    with path.open("wb") as file:
        for number in range(size // (10 * MB)):
            file.write(parts[number % len(parts)])


def many_files(folder, count, size, pack=bytes, suffix=""):
    folder.mkdir()
    parts = [
        pack(generate("logs", size, seed)) for seed in range(min(count, 200 * MB // size, 500))
    ]
    for number in range(count):
        (folder / f"part-{number:05}{suffix}").write_bytes(parts[number % len(parts)])


GENERATED = {
    "10 GB in one file": lambda path: one_large_file(path, 10 * GB),
    "20,000 small files": lambda path: many_files(path, 20_000, 20_000),
    "40 gzip files": lambda path: many_files(
        path, 40, 100 * MB, partial(gzip.compress, compresslevel=1), ".gz"
    ),
}


def made(work):
    """They are kept in `work`, for the next run."""
    for name, make in GENERATED.items():
        if not (path := work / name).exists():
            make(work / "partial")
            (work / "partial").rename(path)
        yield path


def main(work, *paths):
    work.mkdir(parents=True, exist_ok=True)
    out, rows = ["--out", work / "report", "--force"], []
    run([*CODECBENCH, "tune", __file__, *out])  # The engine is compiled once, off the clock.
    for path in paths or list(made(work)):
        ran = run([*CODECBENCH, "tune", path, *out])
        size = codecbench.load_result(work / "report").measurements.dataset.stored_bytes
        rows.append([path.name, format_size(size), ran.seconds, format_size(ran.peak_bytes)])
    again = [*CODECBENCH, "report", work / "report", "--cluster", "cloud", "--force", "--out"]
    commands = {
        "report, for another cluster": [*again, work / "again"],
        "--help": [*CODECBENCH, "--help"],
        "tune --help": [*CODECBENCH, "tune", "--help"],
    }
    for name, timing in race(commands).items():
        rows.append([name, None, timing.seconds, format_size(timing.peak_bytes)])
    for name in ("report", "again"):
        shutil.rmtree(work / name)
    print(table(["Input", "Size", "Seconds", "Peak memory"], rows), machine(), sep="\n\n")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:])) if sys.argv[1:] else sys.exit(__doc__)
