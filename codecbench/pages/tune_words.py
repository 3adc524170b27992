"""How the parts of the tune report spell stages, codecs and figures."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from codecbench.render.document import Cell
from codecbench.results.base import STAGES, Stage
from codecbench.results.tune import Candidate, Change, Interval, Objective, StageAdvice, TuneResult
from codecbench.units import format_dollars, format_duration, format_size

UNCALIBRATED = (
    "could not be run during calibration, so the runtime's overhead is an estimate. To measure "
    "it, run codecbench calibrate where the codec is installed."
)


class Answer(NamedTuple):
    """The advice for one stage, under the name that the job's owner has for that stage."""

    stage: Stage
    title: str
    advice: StageAdvice

    @property
    def best(self) -> Candidate:
        return self.advice.candidate(self.advice.recommended)

    @property
    def is_kept(self) -> bool:
        return self.advice.current == self.advice.recommended


def all_answers(result: TuneResult) -> list[Answer]:
    titles = ["Input", "Map output", "Reduce output"]
    if result.measurements.target == "spark":
        titles = ["Input", "Shuffle", "Output"]
    elif not result.measurements.job.reducers:
        titles = ["Input", "Shuffle", "Job output"]
    return [Answer(s, title, result.stages[s]) for s, title in zip(STAGES, titles, strict=True)]


def answers(result: TuneResult) -> list[Answer]:
    """Those for the stages that have data. A map-only job, for one, has no shuffle."""
    return [answer for answer in all_answers(result) if answer.advice.raw_bytes]


def codec_name(codec: str) -> str:
    return "no compression" if codec == "none" else codec


def listed(words: Iterable[str]) -> str:
    """`a`, `a and b` or `a, b and c`."""
    *first, last = words
    return f"{', '.join(first)} and {last}" if first else last


def score(candidate: Candidate, objective: Objective) -> tuple[float, str]:
    """What the objective ranks by, as a number and as text."""
    if objective == "cost":
        return candidate.dollars_a_month, format_dollars(candidate.dollars_a_month)
    if objective == "time":
        return candidate.seconds, format_duration(candidate.seconds)
    return candidate.stored_bytes, format_size(candidate.stored_bytes)


def saving(change: Change | None, objective: Objective) -> Cell | None:
    if not change:
        return None
    amount = {
        "cost": f"{format_dollars(change.dollars_a_month)} a month",
        "time": format_duration(change.seconds),
        "size": format_size(change.stored_bytes),
    }[objective]
    return Cell(percent(change.share), "good" if change.share > 0 else "plain", amount)


def percent(share: float) -> str:
    """Neither a small share nor a large one is rounded to all or nothing."""
    return f"{share:.0%}" if 0.02 <= abs(share) <= 0.99 else f"{min(share, 0.999):z.1%}"


def difference(saved: float, spell: Callable[[float], str]) -> Cell:
    """A saving as the change that it makes: less is good."""
    if not saved:
        return Cell("same", "muted")
    return Cell(f"-{spell(saved)}", "good") if saved > 0 else Cell(f"+{spell(-saved)}", "bad")


def with_interval(value: float, interval: Interval, spell: Callable[[float], str]) -> Cell:
    low, high = map(spell, interval)
    if low == high:
        return Cell(spell(value))
    figure, _, unit = low.partition(" ")
    return Cell(spell(value), detail=f"{figure if high.endswith(f' {unit}') else low} to {high}")


def size(candidate: Candidate) -> Cell:
    return with_interval(candidate.stored_bytes, candidate.stored_bytes_interval, format_size)
