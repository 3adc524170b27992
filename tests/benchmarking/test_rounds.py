import itertools
import sys

import pytest

from codecbench.benchmarking.figures import figures
from codecbench.benchmarking.memory import peak_memory_of
from codecbench.benchmarking.meter import Meter
from codecbench.benchmarking.rounds import FEWEST_ROUNDS, MOST_ROUNDS, measure_in_rounds
from codecbench.progress import silent
from codecbench.results.bench import Round
from tests.benchmarking.fakes import FakeMachine, FakeSubject, case, measurement


def measure(machine, seconds, budget, **options):
    def meter(case):
        return machine.meter(case.codec, seconds[case.codec], **options)

    grown = measure_in_rounds([*map(case, seconds)], meter, budget, machine.clocks.wall, silent)
    return {m.case.codec: m for m in grown}


def test_a_sample_is_the_time_of_one_call_and_nothing_else():
    found = measure(FakeMachine(), {"a": 0.0004}, 10, threads=2)["a"]
    assert found.seconds("compress", "cpu") == pytest.approx([0.0004] * MOST_ROUNDS)
    assert found.seconds("decompress", "wall") == pytest.approx([0.00005] * MOST_ROUNDS)
    assert figures(found).phases["compress"].speed == pytest.approx(1000 / 0.0002)
    assert figures(found).ratio == 2.5


def test_rounds_are_interleaved_in_changing_order():
    machine = FakeMachine()
    measure(machine, dict.fromkeys("abcd", 0.05), 100)
    calls = [name for name in machine.calls if name != "verify"]
    turns = [name for name, _ in itertools.groupby(calls)]
    assert len(turns) > 3 * MOST_ROUNDS
    assert len(set(itertools.pairwise(turns))) == 12


def test_a_slow_case_neither_breaks_the_budget_nor_starves_the_others():
    machine = FakeMachine()
    found = measure(machine, {"slow": 0.8, "a": 0.002, "b": 0.002}, 10)
    assert machine.wall < 10 + 1.1  # and the first pass
    assert len(found["slow"].rounds) == FEWEST_ROUNDS
    assert len(found["a"].rounds) == len(found["b"].rounds) == MOST_ROUNDS


def test_a_case_longer_than_the_budget_gets_one_flagged_round():
    found = measure(FakeMachine(), {"slow": 30}, 1)["slow"]
    assert (len(found.rounds), figures(found).flag) == (1, "few rounds")


def test_no_budget_gives_sizes_alone():
    found = measure(FakeMachine(), {"a": 0.01}, 0)["a"]
    assert (found.facts.stored_bytes, found.rounds) == (400, [])


@pytest.mark.parametrize("breaks_at", [1, 2, 9])
def test_a_round_trip_that_fails_in_any_round_voids_the_case(breaks_at):
    found = measure(FakeMachine(), {"a": 0.01}, 10, breaks_at=breaks_at)["a"]
    assert (found.facts.failure, found.rounds) == ("it gave back other bytes", [])


def test_noise_is_flagged():
    assert figures(measurement("a", noise=0.02)).flag == ""
    assert figures(measurement("a", noise=0.5)).flag == "noisy"


def test_an_interrupted_call_does_not_reach_the_sample():
    machine, costs = FakeMachine(), itertools.cycle([0.0005, 0.0005, 0.003])
    subject = FakeSubject(machine, "a", 0)
    subject.phases = {"compress": lambda: machine.work("a", next(costs))}
    meter = Meter(subject, "data", machine.clocks, reference=False)
    meter.first_pass()
    assert [meter.sample().cpu_seconds["compress"] for _ in range(5)] == pytest.approx([0.0005] * 5)


def test_waiting_for_a_core_is_flagged_and_left_out_of_the_speed():
    waited = measurement("a", rounds=0)
    waited.rounds += [Round({"compress": 0.01}, {"compress": 0.02})] * 10
    assert figures(waited).flag == "noisy"
    assert figures(waited).phases["compress"].speed == 1_000_000 / 0.01


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells")
def test_peak_memory_is_each_piece_of_work_s_own():
    assert peak_memory_of(lambda: b"x" * 40_000_000) == pytest.approx(40_000_000, rel=0.1)
    assert peak_memory_of(lambda: None) < 2_000_000
