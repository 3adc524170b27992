"""What the advice rests on: every candidate, the assumptions and the counters."""

from collections.abc import Iterator

from codecbench.pages.tune_words import UNCALIBRATED, answers, size, with_interval
from codecbench.render import document as doc
from codecbench.render.cells import counted
from codecbench.results.base import Stage
from codecbench.results.cluster import Cluster
from codecbench.results.tune import Candidate, StageAdvice, TuneResult
from codecbench.units import (
    MB,
    MiB,
    format_bandwidth,
    format_dollars,
    format_duration,
    format_rate,
    format_size,
)

_LEADERS = 4
_GLOSSARY = {
    "a tie": "The measurements cannot tell it from the recommended codec.",
    "does not split": "Each file is read whole by one task, however large it is.",
    "uncalibrated": f"It {UNCALIBRATED}",
    "dropped early": "Another was both smaller and faster, so it was measured on less data.",
}


def candidates(result: TuneResult) -> Iterator[doc.Block]:
    yield doc.Heading("Every candidate")
    yield doc.Paragraph(
        "Best first, for the whole dataset, with 90% intervals. Ratios and speeds are measured on "
        "samples, sizes are projected from them, and time and cost are modelled."
    )
    columns: list[str | doc.Column] = [
        "Codec",
        doc.number("Size", "projected"),
        doc.number("Time", "modelled"),
        doc.number("Cost a month", "modelled"),
        doc.number("Ratio", format=",.2f"),
        doc.number("Compress", "MB/s", ",.0f"),
        doc.number("Decompress", "MB/s", ",.0f"),
        doc.number("Tasks"),
        "Notes",
    ]
    marks = set[str]()
    for stage, title, advice in answers(result):
        samples = result.measurements.stages[stage]
        runs = result.cluster.runs_per_month
        notes = {each.codec: _marks(stage, advice, each) for each in advice.candidates}
        rows = {each.codec: _row(each, runs, notes[each.codec]) for each in advice.candidates}
        marks.update(*notes.values())
        wanted = {*list(rows)[:_LEADERS], "none", advice.current, advice.without_prerequisite}
        yield doc.Heading(title, 3)
        yield doc.Table(
            columns,
            [row for codec, row in rows.items() if codec in wanted],
            f"{format_size(advice.raw_bytes)} before compression, measured on "
            f"{format_size(samples.sampled_bytes)} in {counted(len(samples.pieces), 'piece')}"
            f"{' of proxy data' if samples.proxy else ''}.",
            highlight=[0],
        )
        if rest := [row for codec, row in rows.items() if codec not in wanted]:
            yield doc.Details(counted(len(rest), "more candidate"), [doc.Table(columns, rest)])
    yield doc.Facts([(mark, meaning) for mark, meaning in _GLOSSARY.items() if mark in marks])


def _marks(stage: Stage, advice: StageAdvice, each: Candidate) -> list[str]:
    marks = {
        "in use now": each.codec == advice.current,
        "a tie": each.codec in advice.ties,
        "does not split": stage != "map_output" and not each.splittable,
        f"needs {each.requires}": bool(each.requires),
        "uncalibrated": not each.calibrated,
        "dropped early": each.dropped,
    }
    return [mark for mark, applies in marks.items() if applies]


def _row(each: Candidate, runs: float, marks: list[str]) -> list[doc.Value]:
    speeds = each.compress_bytes_per_second, each.decompress_bytes_per_second
    return [
        each.codec,
        size(each),
        with_interval(each.seconds, each.seconds_interval, format_duration),
        with_interval(each.dollars, each.dollars_interval, lambda run: format_dollars(run * runs)),
        each.ratio,
        *(speed and speed / MB for speed in speeds),
        each.tasks,
        doc.Cell(", ".join(marks), "muted"),
    ]


def basis(result: TuneResult) -> Iterator[doc.Block]:
    measurements = result.measurements
    history = measurements.history
    sources = {"On the sample": measurements.job.counters}
    sources |= {"Your job": history.counters} if history else {}
    sources = {title: counters for title, counters in sources.items() if counters}
    yield doc.Heading("Assumptions")
    yield doc.Bullets(result.assumptions)
    yield doc.Heading(f"Cluster profile: {result.cluster.name}", 3)
    if result.cluster.description:
        yield doc.Paragraph(result.cluster.description)
    yield _profile(result.cluster)
    yield doc.Paragraph(
        "For another cluster, price or objective, give result.json to codecbench report. "
        "Nothing is measured again.",
        tone="muted",
    )
    yield doc.Heading("Counters and sources", 3)
    if names := dict.fromkeys(name for counters in sources.values() for name in counters):
        rows: list[list[doc.Value]] = [
            [name, *(counters.get(name) for counters in sources.values())] for name in names
        ]
        yield doc.Details("Counters", [doc.Table(["Counter", *map(doc.number, sources)], rows)])
    inputs = [("Data", name) for name in measurements.dataset.names]
    inputs += [("History", history.source), *history.settings.items()] if history else []
    if inputs:
        yield doc.Details("Inputs", [doc.Facts(inputs)])
    libraries = {
        (each.codec.partition(":")[0], each.library)
        for advice in result.stages.values()
        for each in advice.candidates
        if each.codec != "none"
    }
    yield doc.Details("Libraries that were timed", [doc.Facts(sorted(libraries))])


def _profile(cluster: Cluster) -> doc.Facts:
    place = "on the nodes" if cluster.storage == "local" else "in an object store"
    return doc.Facts(
        [
            (
                "Nodes",
                f"{cluster.nodes:,}, each with {counted(cluster.cores, 'core')}, "
                f"{format_rate(cluster.disk)} of disk and {format_bandwidth(cluster.network)} of "
                f"network, at {format_dollars(cluster.node_dollars_per_hour)} an hour",
            ),
            (
                "Storage",
                f"{counted(cluster.replication, 'replica')} {place}, in blocks of "
                f"{cluster.block_size / MiB:,.4g} MiB, at "
                f"{format_dollars(cluster.storage_dollars_per_gb_month)} a GB a month for each",
            ),
            ("Starting a task", format_duration(cluster.task_start_seconds)),
        ]
    )
