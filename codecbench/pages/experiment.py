"""An experiment's runs, side by side."""

from codecbench.pages.counters import PHASE_TITLES, counter_groups
from codecbench.pages.publish import provenance
from codecbench.render import document as doc
from codecbench.results.experiment import ExperimentResult, Variant
from codecbench.units import format_bandwidth, format_duration, format_rate, format_size

_PARTS = {
    "Codecs": ("compress", "decompress", "output_compress"),
    "Waiting for the disk": ("disk_wait",),
    "Waiting for the network": ("network_wait",),
}


def summary(result: ExperimentResult) -> doc.Document:
    return doc.Document(_title(result), [_runs(result), _verdict(result)], _conditions(result))


def page(result: ExperimentResult) -> doc.Document:
    libraries = {k: v for variant in result.variants for k, v in variant.typical.libraries.items()}
    facts = [
        ("Input", ", ".join(result.inputs)),
        *((f"--{name.replace('_', '-')}", str(value)) for name, value in result.options.items()),
        *result.settings.items(),
        *libraries.items(),
    ]
    blocks: list[doc.Block] = [
        _verdict(result),
        _runs(result),
        _charts(result),
        doc.Heading("Counters"),
        _counters(result),
        doc.Heading("Time by phase"),
        _phases(result),
        doc.Heading("What was run"),
        doc.Facts(facts),
        doc.Paragraph(
            "These are the local engine's times. Its sizes are Hadoop's, but it spends far less "
            "CPU on each record, so a codec's share of the time is larger here than on a cluster. "
            "For advice on a cluster, use codecbench tune."
        ),
    ]
    return doc.Document(_title(result), blocks, _conditions(result), provenance(result))


def _title(result: ExperimentResult) -> str:
    return f"Experiment: {result.job}"


def _conditions(result: ExperimentResult) -> str:
    network, disk = result.network_bytes_per_second, result.disk_bytes_per_second
    run = result.variants[0].typical
    return (
        f"{format_size(run.counters['BYTES_READ'])} of input; map tasks: {run.map_tasks:,}; "
        f"reducers: {run.reduce_tasks:,}; "
        f"network: {format_bandwidth(network) if network else 'not throttled'}; "
        f"disk: {format_rate(disk) if disk else 'not throttled'}."
    )


def _label(result: ExperimentResult, variant: Variant) -> str:
    """Names only what the experiment varies."""
    runs, run = [other.typical for other in result.variants], variant.typical
    outputs_vary = len({other.output_codec for other in runs}) > 1
    maps_vary = len({other.map_codec for other in runs}) > 1 or not outputs_vary
    codecs = [run.map_codec] * maps_vary + [run.output_codec] * outputs_vary
    return " / ".join(codecs) + " + combiner" * variant.combiner


def _fastest(result: ExperimentResult) -> Variant:
    return min(result.variants, key=lambda variant: variant.seconds)


def _span(variant: Variant) -> tuple[float, float]:
    seconds = [run.wall_seconds for run in variant.runs]
    return min(seconds), max(seconds)


def _verdict(result: ExperimentResult) -> doc.Note:
    best, first = _fastest(result), result.variants[0]
    text = f"{_label(result, best)}, at {format_duration(best.seconds)}"
    if best is not first:
        text += f", against {format_duration(first.seconds)} for {_label(result, first)}"
    close = [v for v in result.variants if v is not best and _span(v)[0] <= _span(best)[1]]
    if close:
        text += f". Its runs overlap those of {', '.join(_label(result, v) for v in close)}"
    elif len(best.runs) == 1:
        text += ". With one run of each, a small difference may be noise"
    return doc.Note(f"{text}.", "good", "Fastest:")


def _runs(result: ExperimentResult) -> doc.Table:
    best = _fastest(result)
    columns: list[str | doc.Column] = [
        *("Map output", "Output", "Combiner"),
        doc.number("Time", "s", ",.3f"),
        doc.number("Spread", "s", ",.3f", optional=True),
        doc.number("CPU", "s", ",.2f", optional=True),
        doc.number("Shuffled", "bytes"),
        doc.number("Spilled", "records", optional=True),
        doc.number("Written", "bytes"),
    ]
    rows: list[list[doc.Value]] = []
    for variant in result.variants:
        run, (least, most) = variant.typical, _span(variant)
        rows.append(
            [
                *(run.map_codec, run.output_codec, "on" if variant.combiner else "off"),
                *(variant.seconds, most - least if len(variant.runs) > 1 else None),
                run.cpu_seconds,
                run.counters.get("REDUCE_SHUFFLE_BYTES"),
                run.counters["SPILLED_RECORDS"],
                run.counters["BYTES_WRITTEN"],
            ]
        )
    caption = f"Time is the median of {len(best.runs)}, and spread is slowest less fastest."
    highlight = [result.variants.index(best)]
    return doc.Table(columns, rows, caption if len(best.runs) > 1 else "", highlight)


def _charts(result: ExperimentResult) -> doc.Charts:
    best = _fastest(result)

    def bars(title: str, axis: doc.Axis, parts: list[str], values: list[list[float]]) -> doc.Bars:
        pairs = zip(result.variants, values, strict=True)
        return doc.Bars(
            title, axis, parts, [doc.Bar(_label(result, v), x, v is best) for v, x in pairs]
        )

    times, sizes = [], list[list[float]]()
    for run in (variant.typical for variant in result.variants):
        spent = {name: phase.seconds for name, phase in run.phases.items()}
        named = [sum(spent.get(name, 0) for name in names) for names in _PARTS.values()]
        # Threads overlap, so their times are scaled to share out the wall time.
        scale = run.wall_seconds / sum(spent.values())
        times.append([part * scale for part in (sum(spent.values()) - sum(named), *named)])
        sizes.append([run.counters.get("REDUCE_SHUFFLE_BYTES", 0), run.counters["BYTES_WRITTEN"]])
    return doc.Charts(
        [
            bars("Time", doc.Axis("Wall time", "duration"), ["The job", *_PARTS], times),
            bars("Bytes", doc.Axis("Stored", "size"), ["Shuffled", "Written"], sizes),
        ],
        "Wall time is divided in proportion to the time that the threads spent on each part.",
    )


def _side_by_side(
    result: ExperimentResult, title: str, values: list[dict[str, float]], caption: str = ""
) -> doc.Table:
    columns = [doc.number(_label(result, variant), format=",.0f") for variant in result.variants]
    names = dict.fromkeys(name for column in values for name in column)
    rows = [[name, *(column.get(name) for column in values)] for name in names]
    return doc.Table([title, *columns], rows, caption)


def _counters(result: ExperimentResult) -> doc.Table:
    values: list[dict[str, float]] = [
        {
            f"{group}: {name}" if group in variant.typical.job_counters else name.strip(): value
            for group, counters in counter_groups(variant.typical)
            for name, value in counters.items()
        }
        for variant in result.variants
    ]
    return _side_by_side(result, "Counter", values)


def _phases(result: ExperimentResult) -> doc.Table:
    runs = [variant.typical for variant in result.variants]
    used = [name for name in PHASE_TITLES if any(name in run.phases for run in runs)]
    values = [
        {PHASE_TITLES[n]: run.phases[n].seconds * 1e3 if n in run.phases else 0 for n in used}
        for run in runs
    ]
    return _side_by_side(result, "Phase", values, "Milliseconds, summed over the threads.")
