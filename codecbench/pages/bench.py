"""A benchmark result as a report, as a terminal summary and as CSV."""

import csv
import io
from collections.abc import Iterator

from msgspec.structs import asdict, astuple

from codecbench.benchmarking.figures import NOISY, Figures, PhaseFigures, figures, pareto_front
from codecbench.pages.publish import provenance
from codecbench.render import document as doc
from codecbench.results.bench import BenchResult, Dataset
from codecbench.units import MB, format_duration, format_rate, format_size

CSV = "result.csv"
PHASES = ("compress", "decompress")
MOST_POINTS = 60  # that can be told apart; with more, a chart shows the front alone
SPLITTING = {"itself": "yes", "index": "with index", "no": "no"}
METHOD = (
    "Speeds are uncompressed bytes a second: the median of the rounds, and how far its 95% "
    "interval reaches. On one thread, time spent waiting for a core is left out. CPU time is for "
    "one round trip. Memory is the peak above the input, output included."
)


def page(result: BenchResult) -> doc.Document:
    """The whole report."""
    blocks = [*_cautions(result), *_sections(result, full=True), *_closing(result)]
    libraries = {m.facts.library for m in result.cases} - {""}
    method = [
        METHOD,
        "Sizes include Hadoop's framing. Every round trip was verified, off the clock.",
        "Rounds took the cases in a new random order each time.",
        f"Libraries: {', '.join(sorted(libraries))}.",
    ]
    blocks.append(doc.Details("Method", [doc.Bullets(method)]))
    return doc.Document("Codec benchmark", blocks, _subtitle(result), provenance(result))


def summary(result: BenchResult) -> doc.Document:
    """The tables alone."""
    blocks = [*_sections(result, full=False), *_cautions(result), *_closing(result)]
    return doc.Document("", blocks)


def to_csv(result: BenchResult) -> str:
    """One row a case, with units in the header and nothing rounded for the eye."""
    rows = [_csv_row(figures(measurement)) for measurement in result.cases]
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(key for row in rows for key in row)))
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def _subtitle(result: BenchResult) -> str:
    cases, datasets = len(result.cases), len(result.datasets)
    return f"{cases} case{'s' * (cases != 1)} on {datasets} dataset{'s' * (datasets != 1)}"


def _cautions(result: BenchResult) -> Iterator[doc.Block]:
    if not result.complete:
        yield doc.Note("These are the cases and rounds measured until then.", lead="Interrupted.")
    for measurement in result.cases:
        if failure := measurement.facts.failure:
            yield doc.Note(failure, "bad", f"{measurement.case.name} failed.")


def _closing(result: BenchResult) -> Iterator[doc.Block]:
    flags = {figures(measurement).flag for measurement in result.cases}
    notes = list(result.notes)
    if "noisy" in flags:
        notes.append(
            f"noisy: the speed is uncertain by over {NOISY:.0%}, or the case waited for a core. "
            "Stop other work, or raise --budget."
        )
    if "few rounds" in flags:
        notes.append("few rounds: too few for an interval. Raise --budget, or lower --size.")
    if notes:
        yield doc.Bullets(notes)


def _sections(result: BenchResult, full: bool) -> Iterator[doc.Block]:
    for dataset in result.datasets:
        rows = [figures(m) for m in result.cases if m.case.dataset == dataset.name]
        rows = [row for row in rows if row.ratio]
        if not rows:
            continue
        yield doc.Heading(dataset.name)
        yield doc.Paragraph(f"{format_size(dataset.raw_bytes)}, {dataset.source}.", tone="muted")
        if codecs := [row for row in rows if not row.measurement.case.job]:
            codecs.sort(key=lambda row: row.ratio or 0)
            if full and (timed := [row for row in codecs if row.phases]):
                yield _cards(timed)
                yield doc.Charts([_scatter(dataset, timed, phase) for phase in PHASES])
            yield _codec_table(codecs)
            yield from _whole(codecs)
        if shuffles := [row for row in rows if row.measurement.case.job]:
            yield _shuffle_table(shuffles)


def _cards(rows: list[Figures]) -> doc.Cards:
    rows = [row for row in rows if row.measurement.case.codec != "none"] or rows
    winners = {
        "Smallest": max(rows, key=lambda row: row.ratio or 0),
        "Fastest to compress": max(rows, key=lambda row: row.phases["compress"].speed),
        "Fastest to decompress": max(rows, key=lambda row: row.phases["decompress"].speed),
    }
    return doc.Cards(
        [
            doc.Card(
                label,
                row.measurement.case.label,
                facts=[
                    ("Ratio", f"{row.ratio:.2f}"),
                    *((name.title(), format_rate(row.phases[name].speed)) for name in PHASES),
                ],
            )
            for label, row in winners.items()
        ]
    )


def _scatter(dataset: Dataset, rows: list[Figures], phase: str) -> doc.Scatter:
    places = [(row.phases[phase].speed, row.ratio or 0) for row in rows]
    points = [
        doc.Point(row.measurement.case.label, x, y, front)
        for row, (x, y), front in zip(rows, places, pareto_front(places), strict=True)
        if front or len(rows) <= MOST_POINTS
    ]
    speed = doc.Axis(f"{phase.title()} speed", "rate", log=True)
    return doc.Scatter(f"{dataset.name}: {phase}", speed, doc.Axis("Ratio", "ratio"), points)


def _codec_table(rows: list[Figures]) -> doc.Table:
    columns: list[str | doc.Column] = [
        "Codec",
        doc.number("Bytes"),
        doc.number("Ratio", format=".2f"),
        doc.number("Compress", "MB/s"),
        doc.number("Decompress", "MB/s"),
        doc.number("CPU", "ms", ",.1f", optional=True),
        doc.number("Memory", "MB", ",.1f", optional=True),
        doc.Column("Splits", optional=True),
        doc.Column("Library", optional=True),
    ]
    cells: list[list[doc.Value]] = []
    for row in rows:
        facts = row.measurement.facts
        cpu = sum(phase.cpu_seconds or 0 for phase in row.phases.values())
        cells.append(
            [
                _label(row),
                facts.stored_bytes,
                row.ratio,
                *(_speed(row.phases.get(phase)) for phase in PHASES),
                cpu * 1000 or None,
                facts.peak_memory_bytes and facts.peak_memory_bytes / MB,
                SPLITTING.get(facts.splitting),
                facts.library,
            ]
        )
    return doc.Table(columns, cells)


def _whole(rows: list[Figures]) -> Iterator[doc.Block]:
    passes = {m.case.label: m.whole for m, _, _ in rows if m.whole}
    if not passes:
        return
    size = format_size(next(iter(passes.values())).raw_bytes)
    yield doc.Paragraph(f"All {size} of the content, in one pass, on CPU time.", tone="muted")
    columns: list[str | doc.Column] = [
        "Codec",
        doc.number("Bytes"),
        doc.number("Ratio", format=".2f"),
        *(doc.number(phase.title(), "MB/s", ",.0f") for phase in PHASES),
    ]
    cells: list[list[doc.Value]] = []
    for label, (raw, stored, *seconds) in zip(passes, map(astuple, passes.values()), strict=True):
        cells.append([label, stored, raw / stored, *(raw / s / MB if s else None for s in seconds)])
    yield doc.Table(columns, cells)


def _shuffle_table(rows: list[Figures]) -> doc.Table:
    columns: list[str | doc.Column] = [
        "Job and map-output codec",
        doc.number("Shuffled", "bytes"),
        doc.number("Ratio", format=".2f"),
        doc.number("Job time"),
        doc.number("CPU", optional=True),
        doc.number("Memory", "MB", ",.1f", optional=True),
    ]
    cells: list[list[doc.Value]] = []
    for row in rows:
        facts, job = row.measurement.facts, row.phases.get("job")
        cells.append(
            [
                _label(row),
                facts.stored_bytes,
                row.ratio,
                job and _with_reach(format_duration(job.wall_seconds), job),
                job and format_duration(job.cpu_seconds or 0),
                facts.peak_memory_bytes and facts.peak_memory_bytes / MB,
            ]
        )
    return doc.Table(columns, cells)


def _label(row: Figures) -> doc.Cell:
    return doc.Cell(row.measurement.case.label, "warn" if row.flag else "plain", row.flag)


def _speed(phase: PhaseFigures | None) -> doc.Cell | None:
    if phase is None:
        return None
    speed = phase.speed / MB
    return _with_reach(f"{speed:,.0f}" if speed >= 100 else f"{speed:.1f}", phase)


def _with_reach(text: str, phase: PhaseFigures) -> doc.Cell:
    if not phase.low or not phase.high:
        return doc.Cell(text)
    reach = max(phase.high / phase.speed - 1, 1 - phase.low / phase.speed)
    return doc.Cell(text, "warn" if phase.noisy else "plain", f"±{max(reach, 0.01):.0%}")


def _csv_row(row: Figures) -> dict[str, object]:
    case, facts = row.measurement.case, row.measurement.facts
    cells: dict[str, object] = {
        "case": case.name,
        "dataset": case.dataset,
        "codec": case.codec,
        "block_bytes": case.block_bytes,
        "threads": case.threads,
        "implementation": case.implementation,
        "job": case.job and case.job.name,
        "library": facts.library,
        "splitting": facts.splitting,
        "raw_bytes": facts.raw_bytes,
        "stored_bytes": facts.stored_bytes,
        "ratio": row.ratio,
        "peak_memory_bytes": facts.peak_memory_bytes,
        "rounds": len(row.measurement.rounds),
        "flag": row.flag,
    }
    for name, phase in row.phases.items():
        for suffix, speed in (("", phase.speed), ("_low", phase.low), ("_high", phase.high)):
            cells[f"{name}_mb_per_s{suffix}"] = speed and speed / MB
        cells[f"{name}_wall_seconds"] = phase.wall_seconds
        cells[f"{name}_cpu_seconds"] = phase.cpu_seconds
    if whole := row.measurement.whole:
        cells |= {f"whole_{key}": value for key, value in asdict(whole).items()}
    # A spreadsheet would run a file name such as =cmd() as a formula.
    return {
        key: f"'{cell}" if isinstance(cell, str) and cell.startswith((*"=+-@\t\r",)) else cell
        for key, cell in cells.items()
    }
