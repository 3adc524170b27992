"""How often each kind of gate cries wolf, and how often it catches a real 10% slowdown.

    python -m benchmarks.false_alarms FOLDER [--runs 100] [--seconds N]

Every run is a whole command, beside a bursty neighbour. Outcomes are kept in FOLDER, so the study
can be stopped (or limited by --seconds) and taken up again. When no run is left, it prints tables.
"""

import argparse
import json
import multiprocessing
import os
import random
import subprocess
import time
from collections import Counter
from pathlib import Path
from statistics import median

from msgspec.structs import replace

from benchmarks.environments import make_environment
from benchmarks.harness import table
from codecbench.benchmarking.gate import judge
from codecbench.benchmarking.pytest_json import read_bench_result
from codecbench.datasets.generators import generate

SUITE = """
budget = "30s"  # a cap: a check stops when it is sure, or has all of its rounds

[[datasets]]
paths = ["logs"]

[[cases]]
codecs = ["padded", "zstd:3", "lz4"]
"""
TEST = """
from codecbench.pytest_suite import suite_benchmarks

test_codecs = suite_benchmarks("suite.toml")
"""
CONFTEST = """
import pytest_benchmark.plugin

pytest_benchmark.plugin.get_cpu_info = dict  # saves a second a run, before anything is timed
"""
VERDICTS = {0: "pass", 1: "regressed", 3: "inconclusive"}
CHANGES = ("same", "slower")


def neighbour():
    """Bursts of 10 to 300 ms that sweep 128 MB through the caches, a quarter of the time."""
    source, target = bytearray(os.urandom(2**20) * 64), bytearray(2**26)
    while True:
        end = time.monotonic() + random.uniform(0.01, 0.3)
        while time.monotonic() < end:
            target[:] = source
        time.sleep(random.uniform(0.03, 0.9))


class Study:
    def __init__(self, folder):
        self.folder = folder
        self.python = {
            name: make_environment(folder / name, extra=0.1 * (name == "slower"))
            for name in ("baseline", *CHANGES)
        }
        (folder / "suite.toml").write_text(SUITE)
        (folder / "test_codecs.py").write_text(TEST)
        (folder / "conftest.py").write_text(CONFTEST)
        (folder / "logs").write_bytes(generate("logs", 250 * 1024))
        (folder / "pytest.ini").write_text("[pytest]\n")
        (folder / "runs").mkdir(exist_ok=True)

    def path(self, gate, change, run):
        return self.folder / "runs" / f"{gate}-{change}-{run}.json"

    def command(self, change, *arguments):
        environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        command = [self.python[change], "-m", *map(str, arguments)]
        return subprocess.run(command, cwd=self.folder, env=environment, capture_output=True)

    def check(self, change, *arguments):
        done = self.command(change, "codecbench", "check", "--json", *arguments)
        assert done.returncode in VERDICTS and done.stdout, done.stderr.decode()
        return VERDICTS[done.returncode], json.loads(done.stdout)

    def paired(self, change, run):
        against = self.python["baseline"]
        verdict, result = self.check(change, "--against", against, "--suite", "suite.toml")
        return verdict, result["findings"]

    def stored(self, change, run):
        """The baseline is the previous unchanged run, so there are as many baselines as runs."""
        if not run:
            return self.check(change, "--baseline", "0.json", "--update", "--suite", "suite.toml")
        verdict, result = self.check(change, "--baseline", self.path("stored", "same", run - 1))
        return verdict, result["current"]

    def pytest(self, change, run):
        output = self.folder / "pytest.json"
        arguments = ["-p", "pytest_benchmark.plugin", "test_codecs.py", "--benchmark-json", output]
        arguments += ["--benchmark-max-time=0.1", "--benchmark-min-rounds=30"]
        if run:
            arguments += [f"--benchmark-compare={self.path('pytest', 'same', run - 1)}"]
            arguments += ["--benchmark-compare-fail=median:5%"]
        done = self.command(change, "pytest", *arguments)
        said = (done.stdout + done.stderr).decode()
        regressed = "Performance has regressed" in said
        assert regressed or done.returncode == 0, said
        assert "Comparing against benchmarks" in said or not run, said
        return "regressed" if regressed else "pass", json.loads(output.read_bytes())

    def outcomes(self):
        log = self.folder / "outcomes.jsonl"
        return [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []

    def remaining(self, gates, runs):
        """The gates take turns, so that all of them meet the same noise."""
        finished = {(o["gate"], o["change"], o["run"]) for o in self.outcomes()}
        steps = [(gate, "same", 0) for gate in gates if gate != "paired"]  # the first baselines
        steps += [(g, c, run) for run in range(1, runs + 1) for g in gates for c in CHANGES]
        return [step for step in steps if step not in finished]

    def advance(self, steps, deadline):
        for gate, change, run in steps:
            if (start := time.monotonic()) > deadline:
                return
            verdict, result = getattr(self, gate)(change, run)
            outcome = {"gate": gate, "change": change, "run": run, "verdict": verdict}
            outcome |= {"seconds": time.monotonic() - start, "load": os.getloadavg()[0]}
            self.path(gate, change, run).write_text(json.dumps(result))
            with open(self.folder / "outcomes.jsonl", "a") as log:
                print(json.dumps(outcome), file=log)

    def rejudged(self, gate, change, runs, limit, reference):
        """The verdicts that our stored mode gives on these runs' samples, at another limit."""
        for run in runs:
            before = read_bench_result(self.path(gate, "same", run - 1))
            after = read_bench_result(self.path(gate, change, run))
            for case in () if reference else before.cases + after.cases:
                case.rounds = [replace(sample, reference_seconds=None) for sample in case.rounds]
            yield judge(before, after, "stored", {"*": limit}).verdict

    def by_minimum(self, change, runs):
        """What --benchmark-compare-fail=min:5% makes of the same runs."""
        for run in runs:
            before, after = (
                [b["stats"]["min"] for b in json.loads(path.read_bytes())["benchmarks"]]
                for path in (self.path("pytest", "same", run - 1), self.path("pytest", change, run))
            )
            slower = any(new > old * 1.05 for old, new in zip(before, after, strict=True))
            yield "regressed" if slower else "pass"

    def report(self):
        outcomes = [outcome for outcome in self.outcomes() if outcome["run"]]

        def column(gate, change, key):
            return [o[key] for o in outcomes if (o["gate"], o["change"]) == (gate, change)]

        def row(name, verdicts):
            same, slower = (Counter(verdicts(change)) for change in CHANGES)
            caught = [slower[verdict] for verdict in ("regressed", "inconclusive", "pass")]
            return [name, same.total(), same["regressed"], same["inconclusive"], *caught]

        rows = [
            row(f"{gate}, as run", lambda change, gate=gate: column(gate, change, "verdict"))
            for gate in ("paired", "stored", "pytest")
        ]
        rows.append(row("pytest, min:5%", lambda c: self.by_minimum(c, column("pytest", c, "run"))))
        rows += [
            row(
                f"{gate}'s samples{'' if reference else ', no reference'}, limit {limit:.0%}",
                lambda change, gate=gate, how=(limit, reference): self.rejudged(
                    gate, change, column(gate, change, "run"), *how
                ),
            )
            for gate, reference in (("stored", True), ("pytest", True), ("pytest", False))
            for limit in (0.05, 0.1, 0.2, 0.3, 0.5)
        ]
        headers = ["Gate", "Runs", "False alarms", "Undecided", "Caught", "Undecided", "Missed"]
        print(table(headers, rows), end="\n\n")
        for gate in dict.fromkeys(outcome["gate"] for outcome in outcomes):
            seconds = column(gate, "same", "seconds") + column(gate, "slower", "seconds")
            print(f"{gate}: median run {median(seconds):.1f} s, {sum(seconds):.0f} s in all")
        print(f"Median load average: {median(outcome['load'] for outcome in outcomes):.1f}")
        slowdowns = [
            finding["change"]
            for run in column("paired", "slower", "run")
            for finding in json.loads(self.path("paired", "slower", run).read_bytes())
            if (finding["case"], finding["measure"]) == ("logs/padded", "compress CPU time")
        ]
        if slowdowns:
            print(f"The slowdown, as paired mode measured it: {median(slowdowns):.1%}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--runs", type=int, default=100, help="for each gate and change")
    parser.add_argument("--seconds", type=float, default=float("inf"), help="stop after this long")
    parser.add_argument("--gates", nargs="+", default=["paired", "stored", "pytest"])
    options = parser.parse_args()
    study = Study(options.folder.absolute())
    steps = study.remaining(options.gates, options.runs)
    noise = multiprocessing.Process(target=neighbour, daemon=True)
    noise.start()
    try:
        study.advance(steps, time.monotonic() + options.seconds)
    finally:
        noise.kill()
    left = len(study.remaining(options.gates, options.runs))
    print(f"{left} runs are left.") if left else study.report()


if __name__ == "__main__":
    main()
