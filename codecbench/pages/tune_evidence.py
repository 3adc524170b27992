"""What the advice rests on: charts, every candidate, counters and assumptions."""

from collections.abc import Iterator

from codecbench.advice.sweep import StageStop, Stop, sweep
from codecbench.benchmarking.figures import pareto_front
from codecbench.pages.tune_words import (
    TITLES,
    codec_name,
    score,
    size,
    stages_with_data,
    with_interval,
)
from codecbench.render import document as doc
from codecbench.render.cells import counted
from codecbench.results.base import Stage
from codecbench.results.cluster import Cluster
from codecbench.results.tune import Candidate, Objective, StageAdvice, TuneResult
from codecbench.units import (
    MB,
    MiB,
    format_bandwidth,
    format_dollars,
    format_duration,
    format_rate,
    format_size,
)

UNCALIBRATED = (
    "Such a codec could not be run during calibration, so the runtime's overhead for it is an "
    "estimate. To measure it, run codecbench calibrate where the codec is installed."
)
_MEASURES = {"cost": "cost a month", "time": "time", "size": "size"}
_MOST_LINES = 6
_LEADERS = 4


def charts(result: TuneResult) -> Iterator[doc.Block]:
    staged, stops = list(stages_with_data(result)), sweep(result)
    start = [stop.network for stop in stops].index(result.cluster.network)
    yield doc.HtmlOnly(
        [
            doc.Heading("Ratio against speed"),
            doc.Paragraph(
                "Measured on each stage's own bytes, with the library alone on one core. Nothing "
                "is both denser and faster than a codec on the front."
            ),
            doc.Charts([_scatter(stage, advice) for stage, advice in staged]),
            doc.Heading("Where the time goes"),
            doc.Paragraph(
                "Modelled for one run's data on the whole cluster: its shuffle, and for input and "
                "output, one write and every read. The choice is in bold."
            ),
            doc.Charts([_bars(stage, advice) for stage, advice in staged]),
            doc.Heading("If the network changes"),
            doc.Paragraph(
                f"Move the slider to see each stage's winner and its nearest rivals, by modelled "
                f"{_MEASURES[result.objective]}. A tie goes to the codec that is easiest to adopt."
            ),
            doc.Slider("Network for each node", [_stop(result, stop) for stop in stops], start),
            doc.Charts([_lines(result, stage, stops) for stage, _ in staged]),
        ]
    )


def _scatter(stage: Stage, advice: StageAdvice) -> doc.Scatter:
    timed = [each for each in advice.candidates if each.compress_bytes_per_second]
    places = [(each.compress_bytes_per_second or 0, each.ratio) for each in timed]
    points = [
        doc.Point(each.codec, *place, front, chosen=each.codec == advice.recommended)
        for each, place, front in zip(timed, places, pareto_front(places), strict=True)
    ]
    speed = doc.Axis("Compression speed", "rate", log=True)
    return doc.Scatter(TITLES[stage], speed, doc.Axis("Ratio", "ratio"), points)


def _bars(stage: Stage, advice: StageAdvice) -> doc.Bars:
    bars = [
        doc.Bar(
            each.codec,
            [each.cpu_seconds, each.disk_seconds, each.network_seconds, each.waiting_seconds],
            chosen=each.codec == advice.recommended,
        )
        for each in sorted(advice.candidates, key=lambda each: each.seconds)
    ]
    parts = ["CPU", "Disk", "Network", "Idle cores"]
    return doc.Bars(TITLES[stage], doc.Axis("Time, modelled", "duration"), parts, bars)


def _lines(result: TuneResult, stage: Stage, stops: list[Stop]) -> doc.Lines:
    """The codecs that win somewhere, and those that the reader would look for."""
    advice = result.stages[stage]
    winners = (stop.stages[stage].recommended for stop in stops)
    wanted = [advice.recommended, "none", advice.current, *winners, advice.runner_up]
    wanted.append(advice.without_prerequisite)
    times = [{each.codec: each.seconds for each in stop.stages[stage].candidates} for stop in stops]
    codecs = [codec for codec in dict.fromkeys(wanted) if codec and codec in times[0]]
    networks = [stop.network for stop in stops]
    return doc.Lines(
        TITLES[stage],
        doc.Axis("Network for each node", "bandwidth", log=True),
        doc.Axis("Time, modelled", "duration", log=True),
        [
            doc.Line(codec, networks, [at[codec] for at in times], codec == advice.recommended)
            for codec in codecs[:_MOST_LINES]
        ],
        marks=[(result.cluster.network, "this cluster")],
    )


def _stop(result: TuneResult, stop: Stop) -> doc.Stop:
    cards = [
        _standings(stage, stop.stages[stage], advice, result.objective)
        for stage, advice in stages_with_data(result)
    ]
    own = " (this cluster)" if stop.network == result.cluster.network else ""
    return doc.Stop(format_bandwidth(stop.network) + own, [doc.Cards(cards)])


def _standings(stage: Stage, at: StageStop, advice: StageAdvice, objective: Objective) -> doc.Card:
    scores = {each.codec: score(each, objective) for each in at.candidates[:_LEADERS]}
    worst = max(value for value, _ in scores.values()) or 1
    changed = at.recommended != advice.recommended
    return doc.Card(
        TITLES[stage],
        codec_name(at.recommended),
        facts=[(codec, doc.Cell(text, bar=n / worst)) for codec, (n, text) in scores.items()],
        badge=f"in place of {codec_name(advice.recommended)}" if changed else "",
        tone="warn" if changed else "plain",
    )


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
    for stage, advice in stages_with_data(result):
        samples = result.measurements.stages[stage]
        runs = result.cluster.runs_per_month
        rows = {each.codec: _row(stage, advice, each, runs) for each in advice.candidates}
        wanted = {*list(rows)[:_LEADERS], "none", advice.current, advice.without_prerequisite}
        yield doc.Heading(TITLES[stage], 3)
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
    yield doc.Facts(
        [
            ("a tie", "Within the noise of the recommended codec."),
            ("dropped early", "Another was both smaller and faster, so it was measured on less."),
            ("uncalibrated", UNCALIBRATED),
        ]
    )


def _row(stage: Stage, advice: StageAdvice, each: Candidate, runs: float) -> list[doc.Value]:
    marks = {
        "in use now": each.codec == advice.current,
        "a tie": each.codec in advice.ties,
        "one task a file": stage != "map_output" and not each.splittable,
        f"needs {each.requires}": bool(each.requires),
        "uncalibrated": not each.calibrated,
        "dropped early": each.dropped,
    }
    speeds = each.compress_bytes_per_second, each.decompress_bytes_per_second
    return [
        each.codec,
        size(each),
        with_interval(each.seconds, each.seconds_interval, format_duration),
        with_interval(each.dollars, each.dollars_interval, lambda run: format_dollars(run * runs)),
        each.ratio,
        *(speed and speed / MB for speed in speeds),
        each.tasks,
        doc.Cell(", ".join(mark for mark, applies in marks.items() if applies), "muted"),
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
    yield _profile(result.cluster)
    yield doc.Paragraph(
        "For another cluster, price or objective, give result.json to codecbench report. "
        "Nothing is measured again.",
        tone="muted",
    )
    yield doc.Heading("Counters and sources")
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
