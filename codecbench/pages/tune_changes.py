"""The advice beside the job as it runs today, and beside real runs."""

from collections.abc import Iterator
from statistics import median

from codecbench.pages.tune_words import TITLES, difference, stages_with_data
from codecbench.render import document as doc
from codecbench.render.cells import counted
from codecbench.results.base import STAGES
from codecbench.results.tune import Check, Rewrite, TuneResult
from codecbench.units import format_dollars, format_duration, format_size


def against_current(result: TuneResult) -> Iterator[doc.Block]:
    rows: list[list[doc.Value]] = []
    for stage, advice in stages_with_data(result):
        if change := advice.change:
            figures = [
                difference(change.stored_bytes, format_size),
                difference(change.seconds, format_duration),
                difference(change.dollars_a_month, format_dollars),
            ]
            rows.append([TITLES[stage], advice.current, advice.recommended, *figures])
        elif advice.current == advice.recommended:
            keep = doc.Cell("keep what you have", "good")
            rows.append([TITLES[stage], advice.current, keep, None, None, None])
    yield doc.Heading("Against today")
    if rows:
        numbers = map(doc.number, ("Size", "Time a run", "Cost a month"))
        yield doc.Table(
            ["Stage", "Now", "Recommended", *numbers], rows, "The changes are modelled."
        )
    if rewrite := result.stages["input"].rewrite:
        yield doc.Paragraph(_payback(rewrite), lead="Rewriting the input")
    yield doc.Paragraph(result.outlook.evidence, lead=f"The job is {result.outlook.bound}-bound.")


def _payback(rewrite: Rewrite) -> str:
    cost = f"takes {format_duration(rewrite.seconds)} and costs {format_dollars(rewrite.dollars)}"
    months = rewrite.payback_months
    if months is None:
        return f"{cost}, which it never earns back."
    wait = f"{months:,.1f} months" if months >= 2 else format_duration(months * 30 * 86400)
    return f"{cost}, and pays for itself in {wait}."


def verification(result: TuneResult) -> Iterator[doc.Block]:
    if not (verified := result.verification):
        return
    checks = verified.checks
    yield doc.Heading("Predicted and measured")
    if checks:
        yield doc.Paragraph(
            f"Each plan ran on {checks[0].trial.runtime}, on {format_size(verified.sample_bytes)} "
            "of the data, with the settings that this report gives for it."
        )
        numbers = map(doc.number, ("Predicted", "Measured", "Error"))
        rows: list[list[doc.Value]] = []
        for check in checks:
            rows += [[check.role if n == 0 else "", *row] for n, row in enumerate(_figures(check))]
        runs = counted(len(checks[0].trial.wall_seconds), "run")
        yield doc.Table(
            ["Plan", "Figure", "Codec", *numbers], rows, f"Times are medians of {runs}."
        )
    if verified.notes:
        yield doc.Bullets(verified.notes)


def _figures(check: Check) -> Iterator[list[doc.Value]]:
    trial = check.trial
    for stage in STAGES:
        predicted, measured = check.predicted_bytes.get(stage), trial.stored_bytes.get(stage)
        if predicted is not None and measured:
            sizes = map(format_size, (predicted, measured))
            yield [TITLES[stage], check.plan[stage], *sizes, _error(predicted, measured)]
    cpu = median(trial.cpu_seconds)
    times = map(format_duration, (check.predicted_cpu_seconds, cpu))
    yield ["CPU time", "", *times, _error(check.predicted_cpu_seconds, cpu)]
    yield ["Wall time", "", None, format_duration(median(trial.wall_seconds)), None]


def _error(predicted: float, measured: float) -> str | None:
    return f"{predicted / measured - 1:+z.1%}" if measured else None
