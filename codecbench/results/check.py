"""The outcome of a regression check, with the samples that it rests on."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from codecbench.results.base import Result
from codecbench.results.bench import BenchResult

Mode = Literal["paired", "stored", "exact"]
Verdict = Literal["regressed", "not comparable", "inconclusive", "pass"]
VERDICTS: tuple[Verdict, ...] = ("regressed", "not comparable", "inconclusive", "pass")


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    """The verdict on a whole. Having compared nothing is not a pass."""
    return min(verdicts, key=VERDICTS.index, default="not comparable")


class Finding(Struct, frozen=True):
    """One comparison. Changes are fractions: 0.1 is 10% more time or bytes than the baseline."""

    case: str
    measure: str
    verdict: Verdict
    reason: str = ""
    change: float | None = None
    low: float | None = None
    high: float | None = None
    limit: float | None = None


class CheckResult(Result, tag="check"):
    verdict: Verdict
    mode: Mode
    findings: list[Finding]
    baseline: BenchResult
    current: BenchResult
