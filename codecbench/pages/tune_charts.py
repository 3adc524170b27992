"""The tune report's charts, and its slider."""

from codecbench.advice.sweep import StageStop, Stop, sweep
from codecbench.benchmarking.figures import pareto_front
from codecbench.pages.tune_words import Answer, answers, codec_name, score
from codecbench.render import document as doc
from codecbench.results.tune import Objective, TuneResult
from codecbench.units import format_bandwidth

_MEASURES = {"cost": "cost a month", "time": "time", "size": "size"}
_NETWORK = "Network for each node"
_MOST_LINES = 6
_LEADERS = 4


def charts(result: TuneResult) -> doc.HtmlOnly:
    staged, stops = answers(result), sweep(result)
    start = [stop.network for stop in stops].index(result.cluster.network)
    money: list[doc.Block] = [
        doc.Heading("Where the money goes"),
        doc.Paragraph("Modelled for a month of runs. The choice is in bold."),
        doc.Charts([_cost_bars(answer, result.cluster.runs_per_month) for answer in staged]),
    ]
    blocks: list[doc.Block] = [
        doc.Heading("Ratio against speed"),
        doc.Paragraph(
            "Measured on each stage's own bytes, with the library alone on one core. Nothing "
            "is both denser and faster than a codec on the front."
        ),
        doc.Charts([_scatter(answer) for answer in staged]),
        *(money if result.objective == "cost" else ()),
        doc.Heading("Where the time goes"),
        doc.Paragraph(
            "Modelled for one run's data on the whole cluster: its shuffle, and for input and "
            "output, one write and every read. The choice is in bold."
        ),
        doc.Charts([_time_bars(answer) for answer in staged]),
        doc.Heading("If the network changes"),
        doc.Paragraph(
            "Move the slider to see each stage's winner and its nearest rivals, by modelled "
            f"{_MEASURES[result.objective]}. A tie goes to the codec that is easiest to adopt."
        ),
        doc.Slider(_NETWORK, [_stop(result, stop) for stop in stops], start),
        doc.Charts([_lines(answer, stops, result.cluster.network) for answer in staged]),
    ]
    return doc.HtmlOnly(blocks)


def _scatter(answer: Answer) -> doc.Scatter:
    timed = [each for each in answer.advice.candidates if each.compress_bytes_per_second]
    places = [(each.compress_bytes_per_second or 0, each.ratio) for each in timed]
    points = [
        doc.Point(each.codec, *place, front, chosen=each is answer.best)
        for each, place, front in zip(timed, places, pareto_front(places), strict=True)
    ]
    speed = doc.Axis("Compression speed", "rate", log=True)
    return doc.Scatter(answer.title, speed, doc.Axis("Ratio", "ratio"), points)


def _cost_bars(answer: Answer, runs: float) -> doc.Bars:
    bars = [
        doc.Bar(
            each.codec,
            [(each.dollars - each.storage_dollars) * runs, each.storage_dollars * runs],
            chosen=each is answer.best,
        )
        for each in sorted(answer.advice.candidates, key=lambda each: each.dollars)
    ]
    axis = doc.Axis("Cost a month, modelled", "dollars")
    return doc.Bars(answer.title, axis, ["Nodes", "Storage"], bars)


def _time_bars(answer: Answer) -> doc.Bars:
    bars = [
        doc.Bar(
            each.codec,
            [each.cpu_seconds, each.disk_seconds, each.network_seconds, each.waiting_seconds],
            chosen=each is answer.best,
        )
        for each in sorted(answer.advice.candidates, key=lambda each: each.seconds)
    ]
    parts = ["CPU", "Disk", "Network", "Idle cores"]
    return doc.Bars(answer.title, doc.Axis("Time, modelled", "duration"), parts, bars)


def _lines(answer: Answer, stops: list[Stop], own_network: float) -> doc.Lines:
    """The codecs that win somewhere, and those that the reader would look for."""
    stage, title, advice = answer
    winners = (stop.stages[stage].recommended for stop in stops)
    wanted = [advice.recommended, "none", advice.current, *winners, advice.runner_up]
    wanted.append(advice.without_prerequisite)
    times = [{each.codec: each.seconds for each in stop.stages[stage].candidates} for stop in stops]
    codecs = [codec for codec in dict.fromkeys(wanted) if codec and codec in times[0]]
    networks = [stop.network for stop in stops]
    return doc.Lines(
        title,
        doc.Axis(_NETWORK, "bandwidth", log=True),
        doc.Axis("Time, modelled", "duration", log=True),
        [
            doc.Line(codec, networks, [at[codec] for at in times], codec == advice.recommended)
            for codec in codecs[:_MOST_LINES]
        ],
        marks=[(own_network, "this cluster")],
    )


def _stop(result: TuneResult, stop: Stop) -> doc.Stop:
    cards = [
        _standings(each, stop.stages[each.stage], result.objective) for each in answers(result)
    ]
    own = " (this cluster)" if stop.network == result.cluster.network else ""
    return doc.Stop(format_bandwidth(stop.network) + own, [doc.Cards(cards)])


def _standings(answer: Answer, at: StageStop, objective: Objective) -> doc.Card:
    scores = {each.codec: score(each, objective) for each in at.candidates[:_LEADERS]}
    worst = max(value for value, _ in scores.values()) or 1
    changed = at.recommended != answer.advice.recommended
    return doc.Card(
        answer.title,
        codec_name(at.recommended),
        facts=[(codec, doc.Cell(text, bar=n / worst)) for codec, (n, text) in scores.items()],
        badge=f"in place of {codec_name(answer.advice.recommended)}" if changed else "",
        tone="warn" if changed else "plain",
    )
