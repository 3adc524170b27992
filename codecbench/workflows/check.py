"""The regression gate: against another environment, a stored baseline, or between two results."""

import os
import random
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import msgspec

from codecbench.benchmarking.gate import judge, require_matches
from codecbench.benchmarking.pairs import Pair, measure_in_pairs
from codecbench.benchmarking.pytest_json import read_bench_result
from codecbench.errors import CodecbenchError
from codecbench.outputs import StrPath
from codecbench.progress import Progress, silent
from codecbench.results.bench import BenchResult, Case, Selection
from codecbench.results.check import CheckResult
from codecbench.results.store import save_result
from codecbench.workflows.bench import measure_plan
from codecbench.workflows.bench_plan import Plan, plan_for
from codecbench.workflows.check_worker import RemoteProbe, start_worker

DEFAULT_SUITE = "ci"


def check_against(
    python: StrPath,
    suite: StrPath | None = None,
    *,
    exact: bool = False,
    limits: Mapping[str, float] = {},
    budget: float | None = None,
    progress: Progress = silent,
) -> CheckResult:
    """Measure this environment against the one that `python` runs, in pairs."""
    baseline_python = _interpreter(os.fspath(python))
    plan = _plan(suite, None, exact, budget, limits)
    results = plan.new_result(), plan.new_result()
    with tempfile.TemporaryDirectory(prefix="codecbench-") as scratch:
        # Both sides get the same bytes, whatever their own generators and samplers would give.
        paths = {name: os.path.join(scratch, str(i)) for i, name in enumerate(plan.data)}
        for name, data in plan.data.items():
            Path(paths[name]).write_bytes(msgspec.msgpack.encode(data))

        @contextmanager
        def processes() -> Iterator[Callable[[Case], Pair]]:
            with start_worker(baseline_python, scratch) as old, start_worker(None, scratch) as new:
                greeting = old.greeting()
                new.greeting()
                results[0].machine = greeting.machine
                results[0].codecbench_version = greeting.codecbench_version
                core = _any_core()

                def probes_for(case: Case) -> Pair:
                    where = case, paths[case.dataset], None if case.parallel else core
                    return RemoteProbe(old, *where), RemoteProbe(new, *where)

                yield probes_for

        return measure_in_pairs(
            plan.cases, processes, results, limits, plan.budget, time.perf_counter, progress
        )


def check_baseline(
    baseline: StrPath,
    suite: StrPath | None = None,
    *,
    exact: bool = False,
    limits: Mapping[str, float] = {},
    budget: float | None = None,
    progress: Progress = silent,
) -> CheckResult:
    """Measure now, and compare with a stored result. The suite is by default the baseline's."""
    stored = _read_baseline(baseline)
    if not stored.selection.suite:
        raise CodecbenchError(
            f"{baseline} comes from pytest-benchmark. Run pytest again with "
            "--benchmark-json NEW.json, and add --current NEW.json."
        )
    current = measure_plan(_plan(suite, stored, exact, budget, limits), progress=progress)
    return judge(stored, current, "exact" if exact else "stored", limits)


def check_results(
    baseline: StrPath, current: StrPath, *, exact: bool = False, limits: Mapping[str, float] = {}
) -> CheckResult:
    """Compare two stored results: ours, or pytest-benchmark's."""
    before, after = _read_baseline(baseline), read_bench_result(current)
    require_matches(limits, [measurement.case.name for measurement in after.cases])
    return judge(before, after, "exact" if exact else "stored", limits)


def update_baseline(
    baseline: StrPath,
    suite: StrPath | None = None,
    *,
    exact: bool = False,
    budget: float | None = None,
    progress: Progress = silent,
) -> BenchResult:
    """Measure now, and make that the baseline. Only an earlier baseline is ever replaced."""
    if os.path.isdir(baseline):
        raise CodecbenchError(f"{baseline} is a folder. Name a file, such as baseline.json.")
    stored = read_bench_result(baseline) if os.path.exists(baseline) else None
    if stored and not stored.selection.suite:
        raise CodecbenchError(f"{baseline} is pytest-benchmark's. Write it with --benchmark-json.")
    result = measure_plan(_plan(suite, stored, exact, budget, {}), progress=progress)
    for measurement in result.cases:
        if failure := measurement.facts.failure:
            raise CodecbenchError(
                f"{measurement.case.name} failed, so {baseline} is left as it was: {failure}"
            )
    save_result(result, baseline, overwrite=True)
    return result


def _plan(
    suite: StrPath | None,
    stored: BenchResult | None,
    exact: bool,
    budget: float | None,
    limits: Mapping[str, float],
) -> Plan:
    selection = Selection(os.fspath(suite or DEFAULT_SUITE))
    if stored and not suite:
        selection = stored.selection
    plan = plan_for(selection, 0 if exact else budget)
    require_matches(limits, [case.name for case in plan.cases])
    return plan


def _read_baseline(path: StrPath) -> BenchResult:
    if not os.path.exists(path):
        raise CodecbenchError(
            f"There is no baseline at {path}. To make one, run the same command with --update."
        )
    return read_bench_result(path)


def _interpreter(python: str) -> str:
    """The program itself, or the one in a virtual environment's folder."""
    found = shutil.which(os.path.join(python, "bin", "python") if os.path.isdir(python) else python)
    if not found:
        raise CodecbenchError(
            f"There is no Python at {python}. Name the baseline environment's, such as "
            "old-venv/bin/python."
        )
    return os.path.abspath(found)  # not resolved: the link is what puts it in its environment


def _any_core() -> int | None:
    can_pin = hasattr(os, "sched_getaffinity")
    return random.choice(list(os.sched_getaffinity(0))) if can_pin else None
