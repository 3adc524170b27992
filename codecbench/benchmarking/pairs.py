"""Measuring two environments against each other, in randomly ordered pairs."""

import random
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager

from codecbench.benchmarking.gate import LOOKS, judge
from codecbench.benchmarking.meter import Probe, record
from codecbench.benchmarking.timing import Clock
from codecbench.progress import Progress
from codecbench.results.bench import BenchResult, Case, Measurement
from codecbench.results.check import CheckResult, Finding

Pair = tuple[Probe, Probe]
Processes = Callable[[], AbstractContextManager[Callable[[Case], Pair]]]
"""Starts a baseline and a current process, and gives the probes of a case in both."""


def measure_in_pairs(
    cases: Sequence[Case],
    processes: Processes,
    results: tuple[BenchResult, BenchResult],
    limits: Mapping[str, float],
    budget: float,
    clock: Clock,
    progress: Progress,
) -> CheckResult:
    """Fill in the baseline and current results, and judge them. A budget of 0 times nothing.

    After each look, only the cases still in doubt go on, and in new processes: where a process
    happens to lie in memory can slow all of its samples alike, which no pairing cancels.
    """
    measured: dict[str, list[Measurement]] = {}
    spent = 0.0
    for look, pairs in enumerate(LOOKS, 1):
        with ThreadPoolExecutor(2) as both, processes() as probes_for:
            running = []
            for done, case in enumerate(cases):
                progress(f"Verifying {case.name}", done, len(cases))
                probes = probes_for(case)
                facts = both.map(lambda probe: probe.first_pass(), probes)  # each may compile
                sides = [Measurement(case, side) for side in facts]
                for kept, side in zip(measured.setdefault(case.name, sides), sides, strict=True):
                    if side.facts.failure:
                        record(kept, side.facts.failure)
                running.append(list(zip(probes, measured[case.name], strict=True)))
            for done in range(pairs):
                if spent >= (budget / 2 if look == 1 else budget):  # leave time to confirm
                    break
                progress(f"Timing pairs, look {look}", done, pairs)
                start = clock()
                for pair in random.sample(running, len(running)):
                    if not any(measurement.facts.failure for _, measurement in pair):
                        for probe, measurement in random.sample(pair, 2):
                            record(measurement, probe.sample())
                spent += clock() - start
        for index, result in enumerate(results):
            result.cases, result.complete = [sides[index] for sides in measured.values()], True
        outcome = judge(*results, "paired" if budget else "exact", limits)
        doubted = {finding.case for finding in outcome.findings if _in_doubt(finding, look)}
        cases = [case for case in cases if case.name in doubted]
        if not cases or spent >= budget:
            break
    return outcome


def _in_doubt(finding: Finding, look: int) -> bool:
    """A slowdown is settled once it is surely over the limit, in two pairs of processes."""
    if finding.verdict == "regressed" and finding.low is not None and finding.limit is not None:
        return look == 1 or finding.low <= finding.limit
    return finding.verdict == "inconclusive"
