"""The tune report: the three answers, what to do about them, and then the evidence."""

from collections.abc import Iterator

from codecbench.pages import tune_changes, tune_charts, tune_evidence, tune_settings
from codecbench.pages.publish import provenance
from codecbench.pages.tune_words import (
    UNCALIBRATED,
    Answer,
    all_answers,
    answers,
    codec_name,
    listed,
    percent,
    saving,
    size,
    with_interval,
)
from codecbench.render import document as doc
from codecbench.render.cells import counted, one_line
from codecbench.results.tune import Combiner, StageAdvice, TuneResult
from codecbench.units import format_bandwidth, format_dollars, format_duration, format_size

_GOALS = {"cost": "lowest cost", "time": "least time", "size": "smallest size"}
_LEGEND = "Sizes are projected from samples, with 90% intervals. Savings are modelled."
_MOST_NAMES = 2
_TRIFLING_DOLLARS = 1  # a month
_NEGLIGIBLE = 0.01  # of the shuffle


def page(result: TuneResult) -> doc.Document:
    blocks: list[doc.Block] = [
        doc.Cards([_card(result, answer) for answer in all_answers(result)], _LEGEND),
        doc.Note(_outlook(result), "plain", lead="Modelled:"),
        *tune_changes.verdict(result),
        doc.Bullets([*_notes(result)]),
        *tune_settings.in_full(result),
        *tune_changes.against_current(result),
        *tune_changes.verification(result),
        tune_charts.charts(result),
        *tune_evidence.candidates(result),
        *tune_evidence.basis(result),
    ]
    return doc.Document(_title(result), blocks, _subtitle(result), provenance(result))


def summary(result: TuneResult) -> doc.Document:
    """For a terminal: the answers, their reasons and the lines to paste."""
    columns: list[str | doc.Column] = [
        "Stage",
        "Use",
        doc.number("Size", "90% interval"),
        doc.number("Saving over none", "modelled"),
        doc.Column("Runner-up", optional=True),
    ]
    has_history = result.measurements.history
    blocks: list[doc.Block] = [
        doc.Table(columns, [_row(result, answer) for answer in all_answers(result)]),
        doc.Facts([(each.title, _reason_and_flips(each.advice)) for each in answers(result)]),
        doc.Paragraph(_outlook(result), lead="Modelled:"),
        doc.Bullets([*_notes(result), *_doubts(result)]),
        *(tune_changes.against_current(result) if has_history else ()),
        *tune_changes.verification(result),
        *tune_changes.verdict(result),
        *tune_settings.in_brief(result),
    ]
    return doc.Document(_title(result), blocks, _subtitle(result))


def _title(result: TuneResult) -> str:
    dataset = result.measurements.dataset
    names = ["generated logs"] if dataset.generated else dataset.names
    if names[_MOST_NAMES:]:
        names = [names[0], f"{len(names) - 1:,} more"]
    job = "your job" if result.measurements.history else result.measurements.job.name
    return f"Codecs for {job} on {listed(names)}"


def _subtitle(result: TuneResult) -> str:
    dataset, cluster = result.measurements.dataset, result.cluster
    data = f"{format_size(dataset.stored_bytes)} in {counted(dataset.files, 'file')}"
    if dataset.projected_bytes != dataset.stored_bytes:
        data = f"{format_size(dataset.projected_bytes)}, projected from {data}"
    return (
        f"For the {_GOALS[result.objective]} on {result.measurements.target.title()}. "
        f"Data: {data}. Cluster: {cluster.name} ({counted(cluster.nodes, 'node')} of "
        f"{counted(cluster.cores, 'core')}, {format_bandwidth(cluster.network)})."
    )


def _card(result: TuneResult, answer: Answer) -> doc.Card:
    advice = answer.advice
    if not advice.raw_bytes:
        return doc.Card(answer.title, "no data", advice.reason, tone="muted")
    facts: list[tuple[str, doc.Value]] = [
        ("Uncompressed", size(advice.candidate("none"))),
        ("Compressed", size(answer.best) if advice.gain else None),
        ("Saving over none", saving(advice.gain, result.objective)),
        ("Runner-up", _runner_up(advice)),
        *(_flips(advice) or [("At any bandwidth", "the same choice")]),
    ]
    now = f"now {codec_name(advice.current)}" if advice.current else ""
    return doc.Card(
        answer.title,
        codec_name(advice.recommended),
        advice.reason,
        [(name, value) for name, value in facts if value],
        list(filter(None, [" ".join(_caveats(result, answer))])),
        badge="keep what you have" if answer.is_kept else now,
        tone="good" if answer.is_kept else "plain",
    )


def _row(result: TuneResult, answer: Answer) -> list[doc.Value]:
    advice = answer.advice
    if not advice.raw_bytes:
        return [answer.title, doc.Cell("no data", "muted"), None, None, None]
    return [
        answer.title,
        doc.Cell(advice.recommended, "good", "keep" if answer.is_kept else ""),
        size(answer.best),
        saving(advice.gain, result.objective),
        _runner_up(advice),
    ]


def _runner_up(advice: StageAdvice) -> doc.Cell | None:
    if not advice.runner_up:
        return None
    return doc.Cell(advice.runner_up, detail="a tie" if advice.runner_up in advice.ties else "")


def _flips(advice: StageAdvice) -> list[tuple[str, str]]:
    return [
        (f"{side} {format_bandwidth(flip.network)}", f"{codec_name(flip.codec)} wins")
        for side, flip in (("Below", advice.flip_below), ("Above", advice.flip_above))
        if flip
    ]


def _reason_and_flips(advice: StageAdvice) -> str:
    return " ".join([advice.reason, *(f"{where}, {what}." for where, what in _flips(advice))])


def _caveats(result: TuneResult, answer: Answer) -> Iterator[str]:
    if stock := answer.advice.without_prerequisite:
        yield f"Needs {answer.best.requires}; without it, use {codec_name(stock)}."
    if not answer.best.calibrated:
        yield "Its CPU cost is uncalibrated."
    if result.measurements.stages[answer.stage].proxy:
        yield "Measured on a proxy for your job's data."


def _outlook(result: TuneResult) -> str:
    outlook = result.outlook
    cost = with_interval(outlook.dollars_a_month, outlook.dollars_a_month_interval, format_dollars)
    time = with_interval(outlook.seconds, outlook.seconds_interval, format_duration)
    return (
        f"with these codecs, a month's processing and storage cost {one_line(cost)} and a run "
        f"takes {one_line(time)}. With none: "
        f"{format_dollars(outlook.uncompressed_dollars_a_month)} and "
        f"{format_duration(outlook.uncompressed_seconds)}. {tune_changes.headline(result)}"
    ).rstrip()


def _notes(result: TuneResult) -> Iterator[str]:
    yield from result.notes
    dataset, outlook = result.measurements.dataset, result.outlook
    is_sized = dataset.projected_bytes != dataset.stored_bytes or result.measurements.history
    if outlook.uncompressed_dollars_a_month < _TRIFLING_DOLLARS and not is_sized:
        yield (
            "With so little data, the choice hardly matters. If this is part of a larger dataset, "
            "give the size of the whole with --dataset-size."
        )
    if outlook.combiner:
        yield _combiner(outlook.combiner)


def _combiner(combiner: Combiner) -> str:
    subject = "The combiner saves" if combiner.in_use else "A combiner would save"
    size = f"{percent(combiner.share)} of the shuffle ({format_size(combiner.stored_bytes)})"
    time = f"{format_duration(combiner.seconds)} a run"
    if combiner.share >= _NEGLIGIBLE:
        return f"{subject} {size} and {time}." if combiner.seconds > 0 else f"{subject} {size}."
    if combiner.seconds > 0:
        return f"{subject} {time}, but next to none of the shuffle's stored bytes."
    return f"{subject} nothing here."


def _doubts(result: TuneResult) -> Iterator[str]:
    picks = (answer.best for answer in answers(result))
    if codecs := dict.fromkeys(pick.codec for pick in picks if not pick.calibrated):
        yield f"Uncalibrated: {listed(codecs)} {UNCALIBRATED}"
