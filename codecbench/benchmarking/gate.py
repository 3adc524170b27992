"""The verdicts of a check: a pure function of two results."""

import math
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from typing import Literal

from codecbench.benchmarking.estimates import Estimate, median_estimate, shift_estimate
from codecbench.errors import CodecbenchError, suggest
from codecbench.results.bench import BenchResult, Case, Facts, Measurement
from codecbench.results.check import CheckResult, Finding, Mode, Verdict, worst

# Two whole runs on a shared machine can differ by this much: see docs/performance/bench.md.
LIMITS: dict[Mode, float] = {"paired": 0.05, "stored": 0.50, "exact": 0}
SIZE_LIMIT = 0.03
FALSE_ALARM_RISK = 0.01  # of a whole check
FALSE_PASS_RISK = 0.01  # of each comparison: a pass needs all of them, so it needs no correction
LOOKS = (16, 16, 24, 32, 48, 64)  # the pairs that paired mode adds before each judgement

ClockName = Literal["cpu", "wall"]


def judge(
    baseline: BenchResult, current: BenchResult, mode: Mode, limits: Mapping[str, float] = {}
) -> CheckResult:
    """Compare every case of either result. `limits` are by name pattern, and the last one wins."""
    before = {measurement.case.name: measurement for measurement in baseline.cases}
    after = {measurement.case.name: measurement for measurement in current.cases}
    comparisons = sum(len(_measures(measurement)) for measurement in current.cases)
    risk = FALSE_ALARM_RISK / max(1, comparisons) / (len(LOOKS) if mode == "paired" else 1)
    findings = []
    for name in after | before:
        old, new = before.get(name), after.get(name)
        if obstacle := _obstacle(name, old, new):
            findings.append(obstacle)
            continue
        assert old and new
        if new.facts.stored_bytes:
            processors = baseline.machine.cpu, current.machine.cpu
            findings.append(_size(new.case, old.facts, new.facts, processors))
        if mode == "exact":
            continue
        if mode == "stored" and (unlike := _unlike(baseline, current, new.case)):
            findings.append(Finding(name, "time", "not comparable", unlike))
        else:
            findings.extend(_times(old, new, mode, risk, _limit(new.case, mode, limits)))
    verdict = worst(finding.verdict for finding in findings)
    return CheckResult(
        verdict=verdict, mode=mode, findings=findings, baseline=baseline, current=current
    )


def require_matches(limits: Mapping[str, float], names: list[str]) -> None:
    """Refuse a limit that applies to nothing, which is most likely misspelt."""
    for pattern in limits:
        if not any(_matches(name, pattern) for name in names):
            raise CodecbenchError(
                f"The limit for {pattern} matches no case. {suggest(pattern, names[:50])}"
            )


def _matches(name: str, pattern: str) -> bool:
    return fnmatchcase(name.lower(), pattern.lower().replace("[", "[[]"))  # as in pytest's names


def _limit(case: Case, mode: Mode, limits: Mapping[str, float]) -> float:
    given = [limit for pattern, limit in limits.items() if _matches(case.name, pattern)]
    return given[-1] if given else LIMITS[mode] if case.limit is None else case.limit


def _obstacle(name: str, old: Measurement | None, new: Measurement | None) -> Finding | None:
    """What decides a case before any figure is compared."""
    if new is None:
        reason = "Only the baseline has this case."
    elif new.facts.failure:
        return Finding(name, "round trip", "regressed", new.facts.failure)
    elif old is None:
        reason = "The baseline lacks this case."
    elif old.facts.failure:
        reason = f"The baseline could not run it: {old.facts.failure}"
    elif old.facts.data_sha256 != new.facts.data_sha256:
        reason = "The baseline was measured on other data."
    elif old.case.job != new.case.job:
        reason = "The baseline ran the job with other settings."
    else:
        return None
    return Finding(name, "case", "not comparable", reason)


def _size(case: Case, old: Facts, new: Facts, processors: tuple[str, str]) -> Finding:
    before, after = old.library, new.library
    if before == after and case.implementation == "fastest":
        before, after = processors  # such libraries choose their code by the processor
    limit, cause, reason = 0.0, "", ""
    if before != after:
        limit = SIZE_LIMIT if case.size_limit is None else case.size_limit
        cause = f", as {before} became {after}"
    if old.stored_bytes != new.stored_bytes:
        reason = f"{old.stored_bytes:,} bytes became {new.stored_bytes:,}{cause}."
    change = (new.stored_bytes - old.stored_bytes) / max(1, old.stored_bytes)
    verdict: Verdict = "regressed" if change > limit else "pass"
    return Finding(case.name, "size", verdict, reason, change, limit=limit)


def _unlike(baseline: BenchResult, current: BenchResult, case: Case) -> str | None:
    """Why stored timings cannot be compared. No reference workload spans processor models."""
    old, new = baseline.machine, current.machine
    for what, before, after in (
        ("processor", old.cpu, new.cpu),
        ("system", old.system, new.system),
        ("number of cores", old.cores if case.parallel else 0, new.cores if case.parallel else 0),
        ("reference workload", baseline.reference, current.reference),
    ):
        if before != after:
            return f"The {what} was {before or 'none'}, and is now {after or 'none'}."
    return None


def _measures(measurement: Measurement) -> list[tuple[str, ClockName]]:
    """Lost parallelism costs no CPU time, so parallel cases answer for their wall time too."""
    if not measurement.rounds:
        return []
    on_cpu = measurement.rounds[0].cpu_seconds  # pytest-benchmark records none
    return [(phase, "cpu") for phase in on_cpu] + [
        (phase, "wall") for phase in measurement.phases if measurement.case.parallel or not on_cpu
    ]


def _times(
    old: Measurement, new: Measurement, mode: Mode, risk: float, limit: float
) -> Iterator[Finding]:
    name, measures = new.case.name, _measures(new)
    if not old.rounds or not new.rounds:
        side = "This run" if old.rounds else "The baseline"
        yield Finding(name, "time", "not comparable", f"{side} holds no timings.")
        return
    if set(measures) != set(_measures(old)):
        yield Finding(name, "time", "not comparable", "The baseline timed other phases.")
        return
    for phase, clock in measures:
        before, after = _log_seconds(old, phase, clock), _log_seconds(new, phase, clock)
        if mode == "paired":
            pairs = [b - a for a, b in zip(before, after, strict=True)]
            shift = median_estimate(pairs, risk, FALSE_PASS_RISK)
        else:
            shift = shift_estimate(before, after, risk, FALSE_PASS_RISK)
        yield _time(name, f"{phase} {'CPU' if clock == 'cpu' else clock} time", shift, limit)


def _log_seconds(measurement: Measurement, phase: str, clock: ClockName) -> list[float]:
    """Relative to the reference beside each sample, where there is one."""
    return [
        math.log(max(seconds, 1e-12) / (sample.reference_seconds or 1))
        for seconds, sample in zip(
            measurement.seconds(phase, clock), measurement.rounds, strict=True
        )
    ]


def _time(name: str, measure: str, shift: Estimate, limit: float) -> Finding:
    change = math.expm1(shift.value)
    low, high = (math.expm1(bound) if math.isfinite(bound) else None for bound in shift[1:])
    verdict: Verdict
    if low is not None and low > 0 and change > limit:
        verdict, reason = "regressed", ""
    elif high is not None and high <= limit:
        verdict, reason = "pass", ""
    elif low is None or high is None:
        verdict, reason = "inconclusive", "Too few samples."
    else:
        verdict, reason = "inconclusive", "The noise leaves room for a change over the limit."
    return Finding(name, measure, verdict, reason, change, low, high, limit)
