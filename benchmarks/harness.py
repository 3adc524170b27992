"""Whole-process timing for the scripts in this folder.

timings = race({"ours": [*CODECBENCH, "cat", path], "pigz": ["pigz", "-dc", path]})
print(table(["Tool", "Seconds"], [(name, t.seconds) for name, t in timings.items()]))
"""

import os
import platform
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from functools import cache
from pathlib import Path
from typing import NamedTuple

from tabulate import tabulate

CODECBENCH = [str(Path(sys.executable).with_name("codecbench"))]

Words = Sequence[str | os.PathLike[str]]


class Command(NamedTuple):
    """A process to time. Plain lists of words serve where the defaults do."""

    words: Words
    stdout: str | os.PathLike[str] = os.devnull
    stdin: str | os.PathLike[str] | None = None
    before: Callable[[], object] | None = None
    """Runs off the clock before each run, to remove the last output, say."""
    rounds: int | None = None
    """Fewer runs than the others get, for a very slow peer."""


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_bytes: int


class Timing(NamedTuple):
    runs: list[Run]

    @property
    def seconds(self) -> float:
        """The median wall time."""
        return statistics.median(run.seconds for run in self.runs)

    @property
    def cpu_seconds(self) -> float:
        return statistics.median(run.cpu_seconds for run in self.runs)

    @property
    def peak_bytes(self) -> int:
        return max(run.peak_bytes for run in self.runs)


def race(commands: Mapping[str, Command | Words], rounds: int = 3) -> dict[str, Timing]:
    """Run each command `rounds` times, taking turns so that drift falls on all alike."""
    timings = {name: Timing([]) for name in commands}
    for turn in range(rounds):
        for name in reversed(list(commands)) if turn % 2 else commands:
            command = commands[name]
            if turn < (getattr(command, "rounds", None) or rounds):
                timings[name].runs.append(run(command))
    return timings


def run(command: Command | Words) -> Run:
    """One run, which must succeed."""
    if not isinstance(command, Command):
        command = Command(command)
    if command.before:
        command.before()
    environment = _environment()
    with (
        open(command.stdout, "wb") as stdout,
        open(command.stdin, "rb") if command.stdin else nullcontext(subprocess.DEVNULL) as stdin,
        tempfile.TemporaryFile() as stderr,
        tempfile.NamedTemporaryFile("r") as usage,
    ):
        # A child's peak memory starts from its parent's, so a small program stands between.
        words = [_gnu_time(), "-f", "%U %S %M", "-o", usage.name, *command.words]
        start = time.perf_counter()
        status = subprocess.call(words, stdin=stdin, stdout=stdout, stderr=stderr, env=environment)
        seconds = time.perf_counter() - start
        if status:
            stderr.seek(0)
            sys.exit(f"{command.words} failed:\n{stderr.read()[-2000:].decode(errors='replace')}")
        user, system, peak_kib = usage.read().split()
    return Run(seconds, float(user) + float(system), int(peak_kib) * 1024)


def table(headers: Sequence[str], rows: Iterable[Sequence[object]], decimals: int = 2) -> str:
    """A Markdown table."""
    return tabulate(rows, headers, tablefmt="pipe", floatfmt=f".{decimals}f", missingval="")


def machine() -> str:
    """The hardware, for the line under a table."""
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    model = next((line.split(": ")[1] for line in lines if line.startswith("model name")), "CPU")
    cores = len(os.sched_getaffinity(0))
    return f"{model}, {cores} cores, {platform.system()}, Python {platform.python_version()}"


@cache
def _gnu_time() -> str:
    return shutil.which("time") or sys.exit("The benchmarks need GNU time: apt install time")


@cache
def _environment() -> dict[str, str]:
    """Bytecode is cached before anything is timed, as it is in an installed package."""
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    root = Path(__file__).parent.parent
    compile_all = [sys.executable, "-m", "compileall", "-qq", root / "codecbench", root / "engine"]
    subprocess.call(compile_all, env=environment)
    return environment
