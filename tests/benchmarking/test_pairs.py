"""Paired mode from end to end, on a clock that the test moves."""

import random
from collections import Counter
from contextlib import contextmanager

import pytest

from codecbench.benchmarking.gate import LOOKS
from codecbench.benchmarking.pairs import measure_in_pairs
from codecbench.progress import silent
from tests.benchmarking.fakes import FakeMachine, case, result


@pytest.fixture(autouse=True)
def quick_and_seeded(monkeypatch):
    monkeypatch.setattr("codecbench.benchmarking.meter.peak_memory_of", lambda work: work() and 0)
    random.seed(0)


def check(machine, cases, current, budget=100, baseline=lambda case, look: {}):
    """`current` and `baseline` give a case's FakeSubject options in each new process."""
    looks = []

    @contextmanager
    def processes():
        looks.append(len(looks) + 1)
        yield lambda case: [
            machine.meter(name, **{"seconds": 0.1} | side(case, looks[-1]))
            for name, side in (("old", baseline), ("new", current))
        ]

    results = result(), result()
    return measure_in_pairs(cases, processes, results, {}, budget, machine.clocks.wall, silent)


def rounds(outcome):
    return [len(measurement.rounds) for measurement in outcome.current.cases]


def test_slow_spells_raise_no_alarm_and_hide_no_slowdown():
    def verdicts(slowdown):
        def current(case, look):
            return {"seconds": 0.1 * (1 + slowdown * (case.codec == "a"))}

        machines = (FakeMachine(seed, noise=0.02, spells=0.02) for seed in range(30))
        return Counter(check(m, [*map(case, "abc")], current).verdict for m in machines)

    assert verdicts(0) == {"pass": 30}
    assert verdicts(0.1) == {"regressed": 30}


def test_either_side_may_go_first():
    machine = FakeMachine()
    check(machine, [case("a")], lambda *_: {})
    calls = [name for name in machine.calls if name != "verify"][4:]
    assert set(calls[::4]) == {"old", "new"}


def test_only_a_case_in_doubt_is_measured_again():
    def current(case, look):
        return {"seconds": 0.2 if case.codec == "b" else 0.1}

    outcome = check(FakeMachine(), [case("a"), case("b")], current)
    assert (outcome.verdict, rounds(outcome)) == ("regressed", [LOOKS[0], sum(LOOKS[:2])])


def test_one_unlucky_process_is_no_regression():
    def current(case, look):
        return {"seconds": 0.12 if look == 1 else 0.1}

    assert check(FakeMachine(noise=0.005), [case("a")], current).verdict == "pass"


def test_a_short_budget_still_reaches_a_second_pair_of_processes():
    def current(case, look):
        return {"seconds": 0.12 if look == 1 else 0.1}

    one_look = LOOKS[0] * (0.1 + 0.12) * 1.25
    assert check(FakeMachine(), [case("a")], current, budget=one_look).verdict != "regressed"


def test_lost_parallelism_shows_in_wall_time():
    threaded = [case("a", threads=2)]
    outcome = check(FakeMachine(), threaded, lambda *_: {}, baseline=lambda *_: {"threads": 2})
    regressed = {f.measure for f in outcome.findings if f.verdict == "regressed"}
    assert regressed == {"compress wall time", "decompress wall time"}


def test_a_single_thread_is_not_blamed_for_waiting():
    assert check(FakeMachine(), [case("a")], lambda *_: {"threads": 0.5}).verdict == "pass"


def test_a_spent_budget_is_inconclusive():
    machine = FakeMachine()
    assert check(machine, [case("a")], lambda *_: {}, budget=1).verdict == "inconclusive"
    assert machine.wall < 1.6


def test_no_budget_checks_what_is_exact():
    outcome = check(FakeMachine(), [case("a")], lambda *_: {"stored": 401}, budget=0)
    assert (outcome.mode, outcome.verdict, rounds(outcome)) == ("exact", "regressed", [0])


def test_a_round_trip_that_fails_midway_is_blamed_on_its_own_side():
    def breaks(*_):
        return {"breaks_at": 5}

    assert check(FakeMachine(), [case("a")], breaks).verdict == "regressed"
    outcome = check(FakeMachine(), [case("a")], lambda *_: {}, baseline=breaks)
    assert outcome.verdict == "not comparable"
