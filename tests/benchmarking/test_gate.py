import pytest

from codecbench.benchmarking.gate import LIMITS, judge, require_matches
from codecbench.errors import CodecbenchError
from tests.benchmarking.fakes import measurement, result


def stored(before, after, limits=(), **machine):
    return judge(result(before), result(after, **machine), "stored", dict(limits))


def unpassed(outcome):
    return [(f.measure, f.verdict) for f in outcome.findings if f.verdict != "pass"]


@pytest.mark.parametrize(
    ("slowdown", "verdict"),
    [(-0.5, "pass"), (0, "pass"), (LIMITS["stored"] / 2, "pass"), (0.7, "regressed")],
)
def test_a_regression_is_significant_and_over_the_limit(slowdown, verdict):
    assert stored(measurement("a"), measurement("a", 0.01 * (1 + slowdown))).verdict == verdict


def test_a_large_change_that_may_be_noise_is_inconclusive():
    before, after = (
        measurement("a", noise=1, rounds=12),
        measurement("a", 0.016, noise=1, rounds=12),
    )
    assert stored(before, after).verdict == "inconclusive"


@pytest.mark.parametrize("seconds", [0.01, 0.05])
def test_too_few_samples_decide_nothing(seconds):
    outcome = stored(measurement("a", rounds=3), measurement("a", seconds, rounds=3))
    assert outcome.verdict == "inconclusive"


def test_more_cases_need_more_evidence():
    def verdict(others):
        rest = [measurement(str(n), rounds=6) for n in range(others)]
        before, after = measurement("a", rounds=6), measurement("a", 0.02, rounds=6)
        return judge(result(before, *rest), result(after, *rest), "stored").verdict

    assert (verdict(0), verdict(50)) == ("regressed", "inconclusive")


def test_a_slower_machine_is_no_regression_and_a_faster_one_hides_none():
    before = measurement("a")
    assert stored(before, measurement("a", 0.02, reference=0.002)).verdict == "pass"
    assert stored(before, measurement("a", 0.01, reference=0.0005)).verdict == "regressed"


@pytest.mark.parametrize("machine", [{"cpu": "Chip B"}, {"reference": "zlib 2"}])
def test_timings_from_another_machine_are_not_comparable(machine):
    outcome = stored(measurement("a"), measurement("a", 0.05), **machine)
    assert unpassed(outcome) == [("time", "not comparable")]


def test_other_cores_matter_only_to_parallel_cases():
    assert stored(measurement("a"), measurement("a"), cores=8).verdict == "pass"
    threaded = measurement("a", threads=2)
    assert stored(threaded, threaded, cores=8).verdict == "not comparable"


def test_sizes_are_gated_on_any_machine():
    larger = measurement("a", facts={"stored_bytes": 100_001})
    assert stored(measurement("a"), larger, cpu="Chip B").verdict == "regressed"


@pytest.mark.parametrize(
    ("size", "library", "size_limit", "verdict"),
    [
        (100_001, "lib 1", 0.5, "regressed"),
        (99_000, "lib 1", None, "pass"),
        (103_000, "lib 2", None, "pass"),
        (103_001, "lib 2", None, "regressed"),
        (110_000, "lib 2", 0.1, "pass"),
        (100_001, "lib 2", 0, "regressed"),
    ],
)
def test_size_is_exact_unless_the_library_changed(size, library, size_limit, verdict):
    facts = {"stored_bytes": size, "library": library}
    after = measurement("a", 1, facts=facts, size_limit=size_limit)
    assert judge(result(measurement("a")), result(after), "exact").verdict == verdict


def test_only_the_fastest_libraries_may_write_other_bytes_on_another_processor():
    def verdict(size, cpu):
        before = measurement("a", implementation="fastest")
        after = measurement("a", implementation="fastest", facts={"stored_bytes": size})
        return judge(result(before), result(after, cpu=cpu), "exact").verdict

    assert verdict(100_001, "Chip B") == "pass"
    assert verdict(100_001, "Chip A") == verdict(104_000, "Chip B") == "regressed"


def test_a_failed_round_trip_regresses_even_without_a_baseline():
    broken = measurement("a", rounds=0, facts={"failure": "wrong bytes"})
    assert unpassed(judge(result(), result(broken), "exact")) == [("round trip", "regressed")]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ([], []),
        ([measurement("a")], [measurement("a"), measurement("b")]),
        ([measurement("a"), measurement("b")], [measurement("a")]),
        ([measurement("a", rounds=0)], [measurement("a")]),
        ([measurement("a")], [measurement("a", rounds=0)]),
        ([measurement("a", facts={"failure": "no such codec"})], [measurement("a")]),
        ([measurement("a", facts={"data_sha256": "other"})], [measurement("a", 0.05)]),
    ],
)
def test_what_is_missing_never_passes(before, after):
    assert judge(result(*before), result(*after), "stored").verdict == "not comparable"


def test_limits_come_from_the_case_and_then_from_patterns():
    before, after = measurement("a[1]"), measurement("a[1]", 0.017, limit=0.9)
    assert stored(before, after).verdict == "pass"
    assert stored(before, after, {"*": 0.2}).verdict == "regressed"
    assert stored(before, after, {"*": 0.2, "*/A[1]": 0.8}).verdict == "pass"


def test_a_limit_for_no_case_is_refused():
    with pytest.raises(CodecbenchError, match="Did you mean logs/zstd:3"):
        require_matches({"logs/zsdt:3": 0.1}, ["logs/zstd:3"])
