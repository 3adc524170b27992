"""The engine beside warm Hadoop, warm Spark SQL, DuckDB and GNU sort.

    zcat /usr/share/dictd/gcide.dict.dz > gcide.txt
    python benchmarks/engine.py peers gcide.txt      # word count and sort, against all four
    python benchmarks/engine.py shapes gcide.txt     # awkward keys and 200 reducers
    python benchmarks/engine.py shapes_with_hadoop gcide.txt
    python benchmarks/engine.py user gcide.txt       # what the engine adds to a user's own code
    python benchmarks/engine.py scale gcide.txt      # memory and time from 500 MB to 5 GB
    python benchmarks/engine.py sizes gcide.txt      # first run, start-up, and ten times the text

It needs the spark extra, Java 17 and `pip install duckdb`, and for `scale` 16 GB of disk.
ROUNDS in the environment sets how many runs each median is of (3).
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

import numpy as np
from harness import CODECBENCH, Command, machine, race, table

import codecbench
from codecbench.runtimes.hadoop.driver import Hadoop
from codecbench.runtimes.spark.session import Spark

CORES = len(os.sched_getaffinity(0))
# Left to itself, LocalJobRunner runs one task at a time.
ON_ALL_CORES = {f"mapreduce.local.{stage}.tasks.maximum": CORES for stage in ("map", "reduce")}
ROUNDS = int(os.environ.get("ROUNDS", 3))
JOBS = Path(__file__).with_name("jobs")


def take_turns(runs: Mapping[str, Callable[[], object]], out: Path, rounds: int) -> list[float]:
    """The median seconds of each, after a round to warm up. All of them write to `out`."""
    seconds: dict[str, list[float]] = {name: [] for name in runs}
    for _ in range(1 + rounds):
        for name, run in runs.items():
            out.unlink() if out.is_file() else shutil.rmtree(out, ignore_errors=True)
            start = time.perf_counter()
            run()
            seconds[name].append(time.perf_counter() - start)
    return [statistics.median(times[1:]) for times in seconds.values()]


def contenders(hadoop, job, source, out, reducers=1, **options):
    settings = {"mapreduce.job.reduces": reducers}
    runs = {"Engine": partial(codecbench.shuffle, job, source, out, settings=settings, **options)}
    if hadoop:
        runs["Hadoop"] = partial(hadoop.job, job, source, out, settings | ON_ALL_CORES, **options)
    return runs


def peers(text: Path, scratch: Path) -> None:
    import duckdb

    out, rows = scratch / "out", []
    # DuckDB refuses bytes that are not UTF-8, and dict-gcide has three. All get the same copy.
    source = scratch / "input.txt"
    source.write_bytes(text.read_bytes().decode(errors="ignore").encode())
    lines = f"read_csv('{source}', columns={{'line': 'text'}}, delim='\x01', quote='', header=false, auto_detect=false)"  # noqa: E501
    words = f"SELECT unnest(string_split(line, ' ')) AS word FROM {lines}"
    counts = f"SELECT word, count(*) FROM ({words}) WHERE word <> '' GROUP BY word ORDER BY word"

    def in_duckdb(query):
        duckdb.sql(f"COPY ({query}) TO '{out}' (HEADER false, DELIMITER '\t', QUOTE '')")

    def in_shell(script):
        subprocess.run(["sh", "-c", script, "-", source, out], check=True, env={"LC_ALL": "C"})

    gnu_sort = f"sort -S 1G --parallel={CORES}"
    partitions = {"spark.sql.shuffle.partitions": str(CORES)}
    with Hadoop() as hadoop, Spark(f"local[{CORES}]") as jvm, jvm.session(partitions) as spark:

        def in_spark(query):
            spark.read.text(str(source)).createOrReplaceTempView("lines")
            spark.sql(query).write.text(str(out))

        counting = {
            "Spark SQL": partial(
                in_spark,
                "SELECT concat(word, '\t', count(*)) FROM (SELECT explode(split(value, ' '))"
                " AS word FROM lines) WHERE word <> '' GROUP BY word SORT BY word",
            ),
            "DuckDB": partial(in_duckdb, counts),
            "GNU sort": partial(in_shell, f'tr -s " " "\\n" < "$1" | {gnu_sort} | uniq -c > "$2"'),
        }
        sorting = {
            "Spark SQL": partial(in_spark, "SELECT value FROM lines ORDER BY value"),
            "DuckDB": partial(in_duckdb, f"SELECT line FROM {lines} ORDER BY line"),
            "GNU sort": partial(in_shell, f'{gnu_sort} "$1" -o "$2"'),
        }
        take_turns({"count": counting["Spark SQL"], "sort": sorting["Spark SQL"]}, out, rounds=2)
        for title, job, flags, others in (
            ("Word count", "wordcount", [], counting),
            ("Word count, combiner", "wordcount", ["--combiner"], {}),
            ("Sort", "sort", [], sorting),
        ):
            runs = contenders(hadoop, job, source, out, combiner=bool(flags))
            engine = runs.pop("Engine")
            command = [*CODECBENCH, "shuffle", job, source, out, *flags]
            whole = partial(race, {"": command}, rounds=1)
            # Ours go first, after GNU sort or a pause, when the JVMs' compilers have gone quiet.
            runs = (
                {"": partial(time.sleep, 0.5), "engine": engine, "command": whole} | runs | others
            )
            _, ours, command_seconds, *theirs = take_turns(runs, out, rounds=ROUNDS)
            rows.append(
                [title, ours, command_seconds, *(f"{t:.2f} ({t / ours:.1f}×)" for t in theirs)]
            )
    print(table(["Seconds", "Engine", "As a command", "Hadoop", *sorting], rows, decimals=3))


def shapes(text: Path, scratch: Path, hadoop: Hadoop | None = None) -> None:
    size, out, rng = text.stat().st_size, scratch / "out", np.random.default_rng(0)

    def words(name, form, numbers, a_line):
        tokens = [form % number for number in numbers.tolist()]
        lines = (" ".join(tokens[i : i + a_line]) for i in range(0, len(tokens), a_line))
        (scratch / name).write_text("\n".join(lines))
        return scratch / name

    distinct = words("distinct", "%07x", rng.permutation(size // 8) * 53, 10)
    prefix = "/warehouse/events/region=eu/year=2024/" * 5
    shared = words("shared", prefix + "%09d", rng.permutation(size // 200), 1)
    mostly_zero = rng.integers(10**5, size=size // 8) * (rng.random(size // 8) < 0.1)
    hot = words("hot", "k%06d", mostly_zero, 10)
    rows = []
    for title, job, source, options in (
        ("Word count: dictionary", "wordcount", text, {}),
        ("Word count: all keys distinct", "wordcount", distinct, {}),
        ("Word count: one key is 90%", "wordcount", hot, {}),
        ("Word count: 200 reducers", "wordcount", text, {"reducers": 200}),
        ("Sort: dictionary", "sort", text, {}),
        ("Sort: 190-byte shared prefix", "sort", shared, {}),
        ("Group rows: one key is 90%", "group", hot, {"aggregate": "rows"}),
    ):
        runs = contenders(hadoop, job, source, out, **options)
        runs = {"": partial(time.sleep, 0.3 if hadoop else 0)} | runs
        _, ours, *theirs = take_turns(runs, out, rounds=ROUNDS)
        rows.append([title, ours, *(f"{t:.2f} ({t / ours:.1f}×)" for t in theirs)])
    print(table(["Seconds, on inputs of one size", *list(runs)[1:]], rows))


def shapes_with_hadoop(text: Path, scratch: Path) -> None:
    with Hadoop() as hadoop:
        shapes(text, scratch, hadoop)


def user(text: Path, scratch: Path) -> None:
    """Alone, the code gets the same input and its output is thrown away: no sort and no reducer."""
    os.environ.pop("PYTHONUNBUFFERED", None)  # It would flatter us, by slowing the script down.
    out, rows = scratch / "out", []
    halves = [scratch / f"x0{number}" for number in range(CORES)]
    subprocess.run(["split", "-d", "-n", f"l/{CORES}", text, scratch / "x"], check=True)

    def alone(command, inputs):
        shell = 'input=$1; shift; exec "$@" < "$input" > /dev/null'
        running = [subprocess.Popen(["sh", "-c", shell, "-", path, *command]) for path in inputs]
        assert not any(process.wait() for process in running)

    for name in ("split_words", "match_words", "stream_words"):
        script = JOBS / f"{name}.py"
        job, options, command = script, {}, [sys.executable, JOBS / "alone.py", script]
        if name.startswith("stream"):
            command = [sys.executable, script]
            job, options = "streaming", {"mapper": f"{sys.executable} {script}"}
        runs = {
            "one": partial(alone, command, [text]),
            "all": partial(alone, command, halves),
            "engine": partial(codecbench.shuffle, job, text, out, **options),
        }
        one, every, ours = take_turns(runs, out, rounds=ROUNDS)
        rows.append([name, one, every, ours, f"{ours / one - 1:+.0%}", f"{ours / every - 1:+.0%}"])
    headers = [
        "Seconds",
        "Alone",
        f"Alone, {CORES} copies",
        "Whole job",
        "Over alone",
        "Over copies",
    ]
    print(table(headers, rows))


def grow(source: Path, text: Path, size: int) -> None:
    """Each copy of the text has its letters permuted, so that the copies do not repeat."""
    content, rng = text.read_bytes(), np.random.default_rng(size)
    letters = b"abcdefghijklmnopqrstuvwxyz"
    with open(source, "ab") as file:
        while (room := size - file.tell()) > 0:
            shuffled = bytes(rng.permutation(list(letters)).tolist())
            file.write(content.translate(bytes.maketrans(letters, shuffled))[:room])
        os.fsync(file.fileno())


def sizes(text: Path, scratch: Path) -> None:
    out, source, rows = scratch / "out", scratch / "input.txt", []
    clear = partial(shutil.rmtree, out, ignore_errors=True)
    words = [*CODECBENCH, "shuffle", "wordcount", source, out]
    for size in (1000, 40 * 10**6, 400 * 10**6):
        grow(source, text, size)
        if not rows:
            uncached = ["env", f"XDG_CACHE_HOME={scratch}", f"TMPDIR={scratch}", *words]
            first = race({"": uncached}, rounds=1)[""]
            rows.append([f"{size:,}, first run", None, first.seconds, first.peak_bytes // 10**6])
        command = race({"": Command(words, before=clear)}, ROUNDS)[""]
        call = partial(codecbench.shuffle, "wordcount", source, out)
        (called,) = take_turns({"": call}, out, ROUNDS)
        rows.append([f"{size:,}", called, command.seconds, command.peak_bytes // 10**6])
    print(table(["Input (bytes)", "Python (s)", "Command (s)", "Peak (MB)"], rows, decimals=3))


def scale(text: Path, scratch: Path) -> None:
    out, source, rows = scratch / "out", scratch / "input.txt", []
    for size, rounds in ((500 * 10**6, 3), (5 * 10**9, 1)):
        grow(source, text, size)
        clear = partial(shutil.rmtree, out, ignore_errors=True)
        sort = Command([*CODECBENCH, "shuffle", "sort", source, out], before=clear)
        timing = race({"sort": sort}, rounds)["sort"]
        rows.append([size // 10**6, timing.seconds, timing.cpu_seconds, timing.peak_bytes // 10**6])
    print(table(["Input (MB)", "Seconds", "CPU seconds", "Peak memory (MB)"], rows))


if __name__ == "__main__":
    benchmark = {f.__name__: f for f in (peers, shapes, shapes_with_hadoop, user, scale, sizes)}
    if len(sys.argv) != 3 or sys.argv[1] not in benchmark:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        benchmark[sys.argv[1]](Path(sys.argv[2]).absolute(), Path(folder))
    print(f"\n{machine()}")
