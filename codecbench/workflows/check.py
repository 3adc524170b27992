"""The regression gate: against another environment, a stored baseline, or between two results."""

import os
import random
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import msgspec

from codecbench.benchmarking.gate import judge, require_matches
from codecbench.benchmarking.pairs import Pair, measure_in_pairs
from codecbench.benchmarking.pytest_json import read_bench_result
from codecbench.benchmarking.suite import Percent, blame, parse_percent
from codecbench.errors import CodecbenchError
from codecbench.formats.storage import exists
from codecbench.outputs import StrPath
from codecbench.progress import Progress, silent
from codecbench.results.bench import BenchResult, Case, Selection
from codecbench.results.check import CheckResult
from codecbench.results.store import save_result
from codecbench.units import parse_duration
from codecbench.workflows.bench import measure_plan
from codecbench.workflows.bench_plan import Plan, plan_for
from codecbench.workflows.check_worker import RemoteProbe, start_worker

DEFAULT_SUITE = "ci"


def check(
    baseline: StrPath | None = None,
    *,
    against: StrPath | None = None,
    current: StrPath | None = None,
    suite: StrPath | None = None,
    exact: bool = False,
    limits: Percent | Mapping[str, Percent] | None = None,
    budget: float | str | None = None,
    progress: Progress = silent,
) -> CheckResult:
    """Compare this environment with a stored `baseline`, or in pairs with the python `against`.

    With `current`, that stored result is compared with `baseline`, and nothing is measured.
    `suite` is by default the baseline's, or `ci`. `exact` leaves out the timing. `limits` is a
    slowdown such as "8%", or a table of them by case pattern, in which the last match wins.
    A regression raises nothing: read the result's `verdict`.
    """
    if bool(baseline) == bool(against):
        raise CodecbenchError("Give either --against PYTHON or --baseline RESULT.")
    refuse_with("against", against, current=current)
    refuse_with("current", current, suite=suite, budget=budget)
    refuse_with("exact", exact, limit=limits, budget=budget)
    given = {"*": limits} if isinstance(limits, str | int | float) else limits or {}
    by_case = {pattern: parse_percent(limit) for pattern, limit in given.items()}
    if against:
        python = _interpreter(os.fspath(against))
        return _in_pairs(python, _plan(suite, None, exact, budget, by_case), by_case, progress)
    assert baseline
    before = _read_baseline(baseline)
    if current:
        after = read_bench_result(current)
        require_matches(by_case, [measurement.case.name for measurement in after.cases])
    elif before.selection.suite:
        after = measure_plan(_plan(suite, before, exact, budget, by_case), progress=progress)
    else:
        raise CodecbenchError(
            f"{baseline} comes from pytest-benchmark. Run pytest again with "
            "--benchmark-json NEW.json, and add --current NEW.json."
        )
    return judge(before, after, "exact" if exact else "stored", by_case)


def update_baseline(
    baseline: StrPath,
    *,
    suite: StrPath | None = None,
    exact: bool = False,
    budget: float | str | None = None,
    progress: Progress = silent,
) -> BenchResult:
    """Measure now, and make that the baseline. Only an earlier baseline is ever replaced."""
    refuse_with("exact", exact, budget=budget)
    if os.path.isdir(baseline):
        raise CodecbenchError(f"{baseline} is a folder. Name a file, such as baseline.json.")
    stored = read_bench_result(baseline) if exists(baseline) else None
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


def refuse_with(option: str, given: object, **others: object) -> None:
    """An option that would be ignored is a mistake."""
    for name, value in others.items():
        if given and value:
            raise CodecbenchError(f"--{name} has no meaning with --{option}. Leave one out.")


def _in_pairs(
    python: str, plan: Plan, limits: Mapping[str, float], progress: Progress
) -> CheckResult:
    results = plan.new_result(), plan.new_result()
    if python == os.path.abspath(sys.executable):
        results[0].notes.append("Both sides ran in this environment, so only noise was compared.")
    with tempfile.TemporaryDirectory(prefix="codecbench-") as scratch:
        # Both sides get the same bytes, whatever their own generators and samplers would give.
        paths = {name: os.path.join(scratch, str(i)) for i, name in enumerate(plan.data)}
        for name, data in plan.data.items():
            Path(paths[name]).write_bytes(msgspec.msgpack.encode(data))

        @contextmanager
        def processes() -> Iterator[Callable[[Case], Pair]]:
            with start_worker(python, scratch) as old, start_worker(None, scratch) as new:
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


def _plan(
    suite: StrPath | None,
    stored: BenchResult | None,
    exact: bool,
    budget: float | str | None,
    limits: Mapping[str, float],
) -> Plan:
    seconds = 0 if exact else None if budget is None else parse_duration(budget)
    if stored and not suite:
        with blame("The baseline's suite, which --suite replaces"):
            plan = plan_for(stored.selection, seconds)
    else:
        plan = plan_for(Selection(os.fspath(suite or DEFAULT_SUITE)), seconds)
    require_matches(limits, [case.name for case in plan.cases])
    return plan


def _read_baseline(path: StrPath) -> BenchResult:
    if not exists(path):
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
