"""A suite as pytest-benchmark tests.

from codecbench.pytest_suite import suite_benchmarks

test_codecs = suite_benchmarks("ci")
"""

from collections.abc import Callable, Iterable
from typing import Any

import msgspec
import pytest

from codecbench.benchmarking.meter import WARM_UP_BELOW, Meter
from codecbench.benchmarking.pytest_json import KEY, Described
from codecbench.benchmarking.timing import SHORT_REFERENCE, Clocks, time_calls, time_reference
from codecbench.outputs import StrPath
from codecbench.results.bench import Case, Selection
from codecbench.units import MB
from codecbench.workflows.bench_cases import subject_for
from codecbench.workflows.bench_plan import plan_for

MOST_ROUNDS = 200


def suite_benchmarks(suite: StrPath = "quick", codecs: Iterable[str] = ()) -> Callable[..., None]:
    """A test with one benchmark for each phase of each case. Give it a name that starts `test_`.

    `extra_info` gets `mb_per_s`, `ratio`, the sizes, and what `codecbench check` needs.
    """
    plan = plan_for(Selection(str(suite), codecs=list(codecs)))
    parameters = [
        pytest.param(case, phase, id=f"{case.name}-{phase}")
        for case in plan.cases
        for phase in (["job"] if case.job else ["compress", "decompress"])
    ]

    def test(benchmark: Any, pytestconfig: pytest.Config, case: Case, phase: str) -> None:
        data = plan.data[case.dataset]
        subject = subject_for(case, data)
        facts = Meter(subject, data.sha256, Clocks()).first_pass()
        if facts.failure:
            pytest.fail(facts.failure, pytrace=False)
        benchmark.group = f"{case.dataset}: {phase}"
        references: list[float] = []
        for name, work in subject.phases.items():
            if name == phase:
                references = _time(benchmark, pytestconfig, work)
            else:
                work()
        subject.verify()
        if benchmark.disabled:
            return
        described = Described(case, phase, facts, SHORT_REFERENCE, references)
        benchmark.extra_info.update(
            mb_per_s=facts.raw_bytes / benchmark.stats.stats.median / MB,
            ratio=facts.raw_bytes / facts.stored_bytes,
            raw_bytes=facts.raw_bytes,
            stored_bytes=facts.stored_bytes,
            **{KEY: msgspec.to_builtins(described)},
        )

    marked: Callable[..., None] = pytest.mark.parametrize(("case", "phase"), parameters)(test)
    return marked


def _time(benchmark: Any, config: pytest.Config, work: Callable[[], None]) -> list[float]:
    """Benchmark `work`, and give the time of the reference workload before each round."""
    references = []
    call_seconds = time_calls(work, 1, Clocks())[1]

    def before_round() -> None:
        references.append(time_reference(Clocks()))
        if call_seconds < WARM_UP_BELOW:
            work()

    round_seconds = call_seconds + time_calls(before_round, 1, Clocks())[1]
    rounds = min(int(float(config.getoption("benchmark_max_time")) / round_seconds), MOST_ROUNDS)
    rounds = max(rounds, config.getoption("benchmark_min_rounds"))
    benchmark.pedantic(work, setup=before_round, rounds=rounds)
    return references[1 : rounds + 1]
