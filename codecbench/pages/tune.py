"""The tune report: the three answers, what to do about them, and then the evidence."""

from collections.abc import Iterator

from codecbench.pages import tune_changes, tune_evidence
from codecbench.pages.publish import provenance
from codecbench.pages.tune_words import (
    GOALS,
    TITLES,
    codec_name,
    percent,
    saving,
    size,
    stages_with_data,
)
from codecbench.render import document as doc
from codecbench.render.cells import counted
from codecbench.results.base import STAGES, Stage
from codecbench.results.tune import Config, StageAdvice, TuneResult
from codecbench.units import (
    format_bandwidth,
    format_dollars,
    format_duration,
    format_size,
)

_MOST_NAMES = 2


def page(result: TuneResult) -> doc.Document:
    blocks: list[doc.Block] = [
        doc.Cards([_card(result, stage) for stage in STAGES]),
        doc.Note(" ".join(_outlook(result)), "plain", lead="Modelled:"),
        *([doc.Bullets(result.notes)] if result.notes else []),
        *_settings(result),
        *tune_changes.against_current(result),
        *tune_changes.verification(result),
        *tune_evidence.charts(result),
        *tune_evidence.candidates(result),
        *tune_evidence.basis(result),
    ]
    return doc.Document(_title(result), blocks, _subtitle(result), provenance(result))


def summary(result: TuneResult) -> doc.Document:
    """One screen: the answers, their reasons and the lines to paste."""
    staged = list(stages_with_data(result))
    rows: list[list[doc.Value]] = [
        [
            TITLES[stage],
            doc.Cell(advice.recommended, "good"),
            advice.current and ("the same" if _is_kept(advice) else advice.current),
            size(advice.candidate(advice.recommended)),
            advice.gain and saving(advice.gain, result.objective),
            _runner_up(advice),
        ]
        for stage, advice in staged
    ]
    columns: list[str | doc.Column] = [
        "Stage",
        "Use",
        "Now",
        doc.number("Size", "90% interval"),
        doc.number("Saving over none", "modelled"),
        doc.Column("Runner-up", optional=True),
    ]
    flags = result.config.snippets[0]
    blocks: list[doc.Block] = [
        doc.Table(columns, rows),
        doc.Facts([(TITLES[stage], advice.reason) for stage, advice in staged]),
        doc.Paragraph(" ".join(_outlook(result)), lead="Modelled:"),
        doc.Code(flags.text, f"To paste ({flags.title}):"),
        doc.Bullets([*_steps(result), *_prerequisites(result), *_doubts(result), *result.notes]),
        *(tune_changes.against_current(result) if result.measurements.history else ()),
        *tune_changes.verification(result),
    ]
    return doc.Document(_title(result), blocks, _subtitle(result))


def _title(result: TuneResult) -> str:
    dataset = result.measurements.dataset
    names = ["generated logs"] if dataset.generated else dataset.names
    more = f" and {len(names) - _MOST_NAMES:,} more" if names[_MOST_NAMES:] else ""
    return f"Codecs for {result.measurements.job.name} on {', '.join(names[:_MOST_NAMES])}{more}"


def _subtitle(result: TuneResult) -> str:
    dataset, cluster = result.measurements.dataset, result.cluster
    size = format_size(dataset.projected_bytes)
    if dataset.projected_bytes == dataset.stored_bytes:
        data = f"{size} in {counted(dataset.files, 'file')}"
    else:
        data = f"{format_size(dataset.stored_bytes)} projected to {size}"
    return (
        f"{data}, for the {GOALS[result.objective]} on {result.measurements.target.title()}. "
        f"Cluster: {cluster.name} ({counted(cluster.nodes, 'node')} of "
        f"{counted(cluster.cores, 'core')}, {format_bandwidth(cluster.network)})."
    )


def _card(result: TuneResult, stage: Stage) -> doc.Card:
    advice = result.stages[stage]
    if not advice.raw_bytes:
        return doc.Card(TITLES[stage], "no data", advice.reason, tone="muted")
    best = advice.candidate(advice.recommended)
    facts: list[tuple[str, doc.Value]] = [
        ("Uncompressed", format_size(advice.raw_bytes)),
        ("Size", size(best)),
        ("Saving over none", advice.gain and saving(advice.gain, result.objective)),
        ("Runner-up", _runner_up(advice)),
    ]
    flips = [
        (f"{side} {format_bandwidth(flip.network)}", codec_name(flip.codec))
        for side, flip in (("Below", advice.flip_below), ("Above", advice.flip_above))
        if flip
    ]
    facts += flips or [("At any bandwidth", "the same choice")]
    return doc.Card(
        TITLES[stage],
        codec_name(advice.recommended),
        advice.reason,
        facts,
        list(filter(None, [" ".join(_caveats(result, stage))])),
        badge="keep what you have" if _is_kept(advice) else _now(advice),
        tone="good" if _is_kept(advice) else "plain",
    )


def _is_kept(advice: StageAdvice) -> bool:
    return advice.current == advice.recommended


def _now(advice: StageAdvice) -> str:
    return f"now {codec_name(advice.current)}" if advice.current else ""


def _runner_up(advice: StageAdvice) -> doc.Cell | None:
    if not advice.runner_up:
        return None
    return doc.Cell(advice.runner_up, detail="a tie" if advice.runner_up in advice.ties else "")


def _caveats(result: TuneResult, stage: Stage) -> Iterator[str]:
    advice = result.stages[stage]
    best = advice.candidate(advice.recommended)
    if advice.without_prerequisite:
        yield f"Needs {best.requires}; without it, use {codec_name(advice.without_prerequisite)}."
    if not best.calibrated:
        yield "Its CPU cost is uncalibrated."
    if result.measurements.stages[stage].proxy:
        yield "Measured on a proxy for your job's data."


def _outlook(result: TuneResult) -> Iterator[str]:
    outlook = result.outlook
    yield (
        f"a run takes {format_duration(outlook.seconds)} and the data costs "
        f"{format_dollars(outlook.dollars_a_month)} a month to process and keep, against "
        f"{format_duration(outlook.uncompressed_seconds)} and "
        f"{format_dollars(outlook.uncompressed_dollars_a_month)} with no compression."
    )
    if not result.measurements.history:  # with one, the comparison says it, with the evidence
        yield f"As it runs today, the job is {outlook.bound}-bound."
    if (combiner := outlook.combiner) and combiner.share <= 0:
        yield "Once the shuffle is compressed, a combiner makes it no smaller."
    elif combiner:
        yield (
            f"{'The combiner takes' if combiner.in_use else 'A combiner would take'} "
            f"{percent(combiner.share)} off the shuffle ({format_size(combiner.stored_bytes)}, "
            f"{format_duration(combiner.seconds)})."
        )


def _settings(result: TuneResult) -> Iterator[doc.Block]:
    yield doc.Heading("What to set")
    yield _tabs(result.config)
    for step in _steps(result):
        purpose, is_command, arguments = step.partition(": codecbench ")
        yield (
            doc.Code(f"codecbench {arguments}", purpose, "sh")
            if is_command
            else doc.Paragraph(step)
        )
    if stock := result.stock_config:
        yield from map(doc.Note, _prerequisites(result))
        plan = (f"{TITLES[stage].lower()} {stock.plan[stage]}" for stage in STAGES)
        yield doc.Details(f"The settings with no prerequisite: {', '.join(plan)}", [_tabs(stock)])


def _tabs(config: Config) -> doc.Tabs:
    return doc.Tabs([doc.Code(each.text, each.title, each.language) for each in config.snippets])


def _steps(result: TuneResult) -> list[str]:
    steps = (step for _, advice in stages_with_data(result) for step in advice.steps)
    return list(dict.fromkeys(steps))


def _prerequisites(result: TuneResult) -> list[str]:
    """Each one once, with what to use in its absence."""
    fallbacks: dict[str, list[str]] = {}
    for stage, advice in stages_with_data(result):
        if advice.prerequisite and advice.without_prerequisite:
            fallback = f"{codec_name(advice.without_prerequisite)} for the {TITLES[stage].lower()}"
            fallbacks.setdefault(advice.prerequisite, []).append(fallback)
    return [f"{needs} Without it, use {', '.join(uses)}." for needs, uses in fallbacks.items()]


def _doubts(result: TuneResult) -> Iterator[str]:
    picks = (advice.candidate(advice.recommended) for _, advice in stages_with_data(result))
    if codecs := dict.fromkeys(pick.codec for pick in picks if not pick.calibrated):
        yield f"Uncalibrated: {', '.join(codecs)}. {tune_evidence.UNCALIBRATED}"
