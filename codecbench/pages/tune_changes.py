"""The advice beside the job as it runs today, and beside real runs."""

from collections.abc import Callable, Iterator
from statistics import median
from typing import NamedTuple

from codecbench.pages.tune_words import answers, difference
from codecbench.render import document as doc
from codecbench.render.cells import counted
from codecbench.results.tune import Change, Check, Rewrite, TuneResult
from codecbench.units import format_dollars, format_duration, format_size


def headline(result: TuneResult) -> str:
    """What following the advice is worth to a job whose history is known."""
    if not result.measurements.history:
        return ""
    if all(answer.is_kept for answer in answers(result)):
        return "These are the codecs that the job has today."
    if not (changes := _changes(result)):
        return ""
    saved = sum(change.dollars_a_month for change in changes)
    verb = "saves" if saved >= 0 else "adds"
    return f"Against today, the advice {verb} {format_dollars(abs(saved))} a month."


def against_current(result: TuneResult) -> Iterator[doc.Block]:
    rows: list[list[doc.Value]] = []
    for answer in answers(result):
        advice = answer.advice
        if answer.is_kept:
            keep = doc.Cell("keep what you have", "good")
            rows.append([answer.title, advice.current, keep, None, None, None])
        elif advice.change or result.measurements.history:
            now = advice.current or doc.Cell("not known", "muted")
            figures = _differences([advice.change]) if advice.change else [None] * 3
            rows.append([answer.title, now, advice.recommended, *figures])
    changes = _changes(result)
    total = [["Together", "", "", *_differences(changes)]] if changes[1:] else []
    yield doc.Heading("Against today")
    if rows:
        yield doc.Table(
            ["Stage", "Now", "Recommended", *map(doc.number, ("Size", "Time", "Cost a month"))],
            [*rows, *total],
            "Modelled. Size and time are for one run's data, written once and read as often as "
            "the profile says.",
            highlight=[len(rows)] * len(total),
        )
    if rewrite := result.stages["input"].rewrite:
        yield doc.Paragraph(_payback(rewrite), lead="Rewriting the input")
    yield doc.Paragraph(result.outlook.evidence, lead=f"The job is {result.outlook.bound}-bound.")


def _changes(result: TuneResult) -> list[Change]:
    return [each.advice.change for each in answers(result) if each.advice.change]


def _differences(changes: list[Change]) -> list[doc.Value]:
    return [
        difference(sum(change.stored_bytes for change in changes), format_size),
        difference(sum(change.seconds for change in changes), format_duration),
        difference(sum(change.dollars_a_month for change in changes), format_dollars),
    ]


def _payback(rewrite: Rewrite) -> str:
    cost = f"takes {format_duration(rewrite.seconds)} and costs {format_dollars(rewrite.dollars)}"
    months = rewrite.payback_months
    if months is None:
        return f"{cost}, which it never earns back."
    wait = f"{months:,.1f} months" if months >= 2 else format_duration(months * 30 * 86400)
    return f"{cost}, and pays for itself in {wait}."


class _Figure(NamedTuple):
    name: str
    codec: str
    predicted: float
    measured: float
    spell: Callable[[float], str]

    @property
    def error(self) -> float:
        return self.predicted / self.measured - 1

    def cells(self) -> list[doc.Value]:
        figures = map(self.spell, (self.predicted, self.measured))
        return [self.name, self.codec, *figures, f"{self.error:+z.1%}"]


def verdict(result: TuneResult) -> Iterator[doc.Block]:
    """The worst errors of a verification, and what it left out."""
    if not (verified := result.verification):
        return
    sentences = list(verified.notes)
    checks = verified.checks
    worst = {
        "sizes": [abs(size.error) for check in checks for size in _sizes(result, check)],
        "CPU time": [abs(cpu.error) for check in checks for cpu in _cpu(check)],
    }
    if errors := [f"{max(each):.1%} for {what}" for what, each in worst.items() if each]:
        runtime = checks[0].trial.runtime
        sentences.insert(0, f"on {runtime}, the largest error was {' and '.join(errors)}.")
    lead = "Measured:" if errors else ""
    yield doc.Note(" ".join(sentences), "warn" if verified.notes else "plain", lead)


def verification(result: TuneResult) -> Iterator[doc.Block]:
    if not (result.verification and (checks := result.verification.checks)):
        return
    trial = checks[0].trial
    yield doc.Heading("Predicted and measured")
    yield doc.Paragraph(
        f"Each plan ran on {trial.runtime}, on {format_size(result.verification.sample_bytes)} of "
        "the data, with the settings that this report gives for it. That tests the sizes and the "
        "CPU time that the advice rests on; wall time on a sample says little of a cluster. Times "
        f"are medians of {counted(len(trial.wall_seconds), 'run')}."
    )
    numbers = [doc.number(title) for title in ("Predicted", "Measured", "Error")]
    for check in checks:
        rows = [figure.cells() for figure in (*_sizes(result, check), *_cpu(check))]
        rows += [_over(each, check) for each in checks if each.role == "current" != check.role]
        wall = format_duration(median(check.trial.wall_seconds))
        yield doc.Heading(check.role.capitalize(), 3)
        yield doc.Table(["Figure", "Codec", *numbers], [*rows, ["Wall time", "", None, wall, None]])


def _over(current: Check, check: Check) -> list[doc.Value]:
    """What the codecs change, free of the set-up that every small job has."""
    predicted = current.predicted_cpu_seconds - check.predicted_cpu_seconds
    measured = median(current.trial.cpu_seconds) - median(check.trial.cpu_seconds)
    changes = (difference(seconds, format_duration) for seconds in (predicted, measured))
    return ["CPU over current", "", *changes, None]


def _sizes(result: TuneResult, check: Check) -> Iterator[_Figure]:
    for stage, title, _ in answers(result):
        predicted, measured = check.predicted_bytes.get(stage), check.trial.stored_bytes.get(stage)
        if predicted is not None and measured:
            yield _Figure(title, check.plan[stage], predicted, measured, format_size)


def _cpu(check: Check) -> Iterator[_Figure]:
    if measured := median(check.trial.cpu_seconds):
        yield _Figure("CPU time", "", check.predicted_cpu_seconds, measured, format_duration)
