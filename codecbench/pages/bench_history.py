"""Several benchmark results: two as a comparison, more as a trend."""

from collections.abc import Iterator, Sequence

from codecbench.benchmarking.figures import Figures, figures
from codecbench.benchmarking.gate import judge
from codecbench.pages.check import TONES, change_cell
from codecbench.pages.publish import provenance
from codecbench.render import document as doc
from codecbench.results.bench import BenchResult
from codecbench.results.check import Finding, worst
from codecbench.units import MB


def comparison(results: Sequence[BenchResult]) -> doc.Document:
    """The last result against the first, and with three or more, the way between them."""
    results = sorted(results, key=lambda result: result.created) if results[2:] else results
    blocks = [_runs(results), *_changes(results)]
    if results[2:]:
        blocks += _trends(results)
    title = "Benchmark trend" if results[2:] else "Benchmark comparison"
    return doc.Document(title, blocks, f"{len(results)} runs", provenance(results[-1]))


def _runs(results: Sequence[BenchResult]) -> doc.Block:
    rows: list[list[doc.Value]] = [
        [number, f"{run.created:%Y-%m-%d %H:%M}", run.machine.cpu, len(run.cases)]
        for number, run in enumerate(results, 1)
    ]
    return doc.Table([doc.number("Run"), "Measured (UTC)", "Processor", doc.number("Cases")], rows)


def _changes(results: Sequence[BenchResult]) -> Iterator[doc.Block]:
    by_case: dict[str, list[Finding]] = {}
    for finding in judge(results[0], results[-1], "stored").findings:
        by_case.setdefault(finding.case, []).append(finding)
    found = [finding for findings in by_case.values() for finding in findings]
    measures = list(dict.fromkeys(f.measure for f in found if f.change is not None))
    rows: list[list[doc.Value]] = []
    for case, findings in by_case.items():
        cells = {finding.measure: change_cell(finding) for finding in findings}
        verdict = worst(finding.verdict for finding in findings)
        rows.append([case, *map(cells.get, measures), doc.Cell(verdict, TONES[verdict])])
    yield doc.Heading(f"Run {len(results)} against run 1")
    yield doc.Table(
        ["Case", *(doc.number(name[0].upper() + name[1:]) for name in measures), "Verdict"],
        rows,
        "More is worse. ~ is a change that may be noise. Times are relative to the reference "
        "workload of each run.",
    )
    if reasons := dict.fromkeys(f.reason for f in found if f.verdict == "not comparable"):
        yield doc.Bullets(list(reasons))


def _trends(results: Sequence[BenchResult]) -> Iterator[doc.Block]:
    """A case is followed only through the runs that had the same data as its latest."""
    history: dict[str, dict[int, Figures]] = {}
    for number, result in enumerate(results, 1):
        for measurement in result.cases:
            if (row := figures(measurement)).ratio:
                history.setdefault(measurement.case.name, {})[number] = row
    datasets: dict[str, list[dict[int, Figures]]] = {}
    for runs in history.values():
        latest = runs[max(runs)].measurement
        data = latest.facts.data_sha256
        alike = {n: row for n, row in runs.items() if row.measurement.facts.data_sha256 == data}
        datasets.setdefault(latest.case.dataset, []).append(alike)
    if len({result.machine.cpu for result in results}) > 1:
        yield doc.Note("The runs are from different processors, which alone moves the speeds.")
    for name, cases in datasets.items():
        yield doc.Heading(name)
        yield from _trend(cases, len(results))


def _trend(cases: list[dict[int, Figures]], count: int) -> Iterator[doc.Block]:
    series: dict[str, dict[str, dict[int, float]]] = {}
    for runs in cases:
        for number, row in runs.items():
            speeds = {f"{name.title()} speed": phase.speed for name, phase in row.phases.items()}
            for title, value in (speeds | {"Ratio": row.ratio or 0}).items():
                label = row.measurement.case.label
                series.setdefault(title, {}).setdefault(label, {})[number] = value
    ticks = [(number, str(number)) for number in range(1, count + 1, count // 12 + 1)]
    yield doc.Charts(
        [
            doc.Lines(
                title,
                doc.Axis("Run"),
                doc.Axis(title, "ratio") if title == "Ratio" else doc.Axis(title, "rate", True),
                [doc.Line(label, [*run], [*run.values()]) for label, run in lines.items()],
                ticks=ticks,
            )
            for title, lines in series.items()
        ]
    )
    shown = range(max(1, count - 7), count + 1)
    for title, lines in series.items():
        unit, scale, style = ("", 1, ".2f") if title == "Ratio" else (", MB/s", MB, ",.0f")
        rows: list[list[doc.Value]] = [
            [label, *(run[n] / scale if n in run else None for n in shown)]
            for label, run in lines.items()
        ]
        yield doc.Table([title + unit, *(doc.number(f"Run {n}", "", style) for n in shown)], rows)
