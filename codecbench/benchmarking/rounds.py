"""Measuring many cases in interleaved rounds, within a time budget."""

import random
from collections.abc import Callable, Iterator, Sequence

from codecbench.benchmarking.meter import Probe, record
from codecbench.benchmarking.timing import Clock
from codecbench.progress import Progress
from codecbench.results.bench import Case, Measurement

FEWEST_ROUNDS = 6  # that give a median a 95% interval
MOST_ROUNDS = 30


def measure_in_rounds(
    cases: Sequence[Case],
    probe_for: Callable[[Case], Probe],
    budget: float,
    clock: Clock,
    progress: Progress,
) -> Iterator[Measurement]:
    """Yield a case's measurement each time that it grows. A budget of 0 times nothing.

    Each round takes the cases in a new order, so that a slow spell of the machine touches a
    sample or two of every case and not all the samples of one.
    """
    probes: list[tuple[Probe, Measurement]] = []
    spent = [0.0] * len(cases)

    def take_sample(index: int) -> Measurement:
        probe, measurement = probes[index]
        start = clock()
        record(measurement, probe.sample())
        spent[index] += clock() - start
        return measurement

    for index, case in enumerate(cases):
        progress(f"Verifying {case.name}", index, len(cases))
        probe = probe_for(case)
        measurement = Measurement(case, probe.first_pass())
        probes.append((probe, measurement))
        yield take_sample(index) if budget and not measurement.facts.failure else measurement

    for done in range(1, MOST_ROUNDS if budget else 0):
        for index in random.sample(range(len(cases)), len(cases)):
            taken = len(probes[index][1].rounds)
            if taken < done or sum(spent) + spent[index] / taken > budget:
                continue
            # A slow case stops at its share, once it has enough rounds for an interval.
            if taken < FEWEST_ROUNDS or spent[index] < budget / len(cases):
                progress(f"Round {done + 1}", sum(spent), budget)
                yield take_sample(index)
