"""A check as a summary fit for a pull request, and as JUnit XML."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from codecbench.pages.publish import provenance
from codecbench.render import document as doc
from codecbench.render.cells import visible
from codecbench.results.check import VERDICTS, CheckResult, Finding, Verdict, worst

TONES: dict[Verdict, doc.Tone] = {
    "regressed": "bad",
    "not comparable": "warn",
    "inconclusive": "warn",
    "pass": "good",
}
MODES = {
    "paired": "Both environments ran on this machine, in randomly ordered pairs.",
    "stored": "Compared with a stored result.",
    "exact": "Round trips and sizes only: nothing was timed.",
}
MOST_ROWS = 100  # a pull request's comment holds 65,536 characters
MOST_TERMINAL_ROWS = 25


def page(result: CheckResult) -> doc.Document:
    """The verdict and what did not pass, with all the rest folded away."""
    blocks = list(_verdict(result, MOST_ROWS))
    passed = [finding for finding in result.findings if finding.verdict == "pass"]
    if passed:
        blocks.append(doc.Details(f"Passed: {len(passed)}", [_table(passed)]))
    return doc.Document("Compression check", blocks, footer=provenance(result.current))


def summary(result: CheckResult) -> doc.Document:
    return doc.Document("", list(_verdict(result, MOST_TERMINAL_ROWS)))


def _table(findings: Sequence[Finding], most: int = MOST_ROWS) -> doc.Table:
    columns: list[str | doc.Column] = [
        "Case",
        "Measure",
        doc.number("Change"),
        doc.number("Limit", optional=True),
        "Verdict",
    ]
    ordered = sorted(findings, key=lambda f: (VERDICTS.index(f.verdict), -abs(f.change or 0)))
    rows: list[list[doc.Value]] = [
        [
            finding.case,
            finding.measure,
            change_cell(finding),
            None if finding.limit is None else f"{finding.limit * 100:g}%",
            doc.Cell(finding.verdict, TONES[finding.verdict]),
        ]
        for finding in ordered[:most]
    ]
    more = len(findings) - len(rows)
    return doc.Table(columns, rows, f"And {more:,} more, which --json lists." if more else "")


def change_cell(finding: Finding) -> doc.Cell | None:
    """A change that may be noise gets its interval and no figure."""
    if finding.change is None:
        return None
    if finding.measure == "size":
        return doc.Cell(f"{finding.change:+.2%}" if finding.change else "same")
    if finding.low is None or finding.high is None:
        return doc.Cell("~", "muted")
    interval = f"{finding.low:+.1%} to {finding.high:+.1%}"
    if finding.low <= 0 <= finding.high:
        return doc.Cell("~", "muted", interval)
    return doc.Cell(f"{finding.change:+.1%}", detail=interval)


def to_junit(result: CheckResult) -> bytes:
    """One test a comparison. One that could not be decided is an error: a skip would show green."""
    counts = Counter(finding.verdict for finding in result.findings)
    totals = {
        "name": "codecbench check",
        "tests": str(len(result.findings)),
        "failures": str(counts["regressed"]),
        "errors": str(counts["inconclusive"] + counts["not comparable"]),
    }
    root = Element("testsuites", totals)
    suite = SubElement(root, "testsuite", totals, timestamp=f"{result.created:%Y-%m-%dT%H:%M:%S}")
    for finding in result.findings:
        test = SubElement(suite, "testcase", classname=visible(finding.case), name=finding.measure)
        if finding.verdict != "pass":
            tag = "failure" if finding.verdict == "regressed" else "error"
            SubElement(test, tag, type=finding.verdict, message=visible(_sentence(finding)))
    indent(root)
    return bytes(tostring(root, "utf-8", xml_declaration=True)) + b"\n"


def _sentence(finding: Finding) -> str:
    if finding.change is None or finding.limit is None:
        return finding.reason
    return f"{finding.change:+.2%} against a limit of {finding.limit:.1%}. {finding.reason}".strip()


def _verdict(result: CheckResult, most: int) -> Iterator[doc.Block]:
    by_case = defaultdict(list)
    for finding in result.findings:
        by_case[finding.case].append(finding.verdict)
    counts = Counter(map(worst, by_case.values()))
    tally = ", ".join(
        f"{counts[verdict]} {'passed' if verdict == 'pass' else verdict}"
        for verdict in VERDICTS
        if counts[verdict]
    )
    lead = f"{result.verdict.capitalize()}."
    yield doc.Note(f"Cases: {tally or 'none'}. {MODES[result.mode]}", TONES[result.verdict], lead)
    if unpassed := [finding for finding in result.findings if finding.verdict != "pass"]:
        yield _table(unpassed, most)
    if remarks := [*_reasons(result.findings), *_advice(result)]:
        yield doc.Bullets(remarks)


def _reasons(findings: list[Finding]) -> list[str]:
    cases: dict[str, dict[str, None]] = defaultdict(dict)
    for finding in sorted(findings, key=lambda finding: VERDICTS.index(finding.verdict)):
        if finding.reason:
            cases[finding.reason][finding.case] = None
    return [
        f"{next(iter(names))}{f' and {len(names) - 1} more' * (len(names) > 1)}: {reason}"
        for reason, names in list(cases.items())[:MOST_TERMINAL_ROWS]
    ]


def _advice(result: CheckResult) -> Iterator[str]:
    yield from dict.fromkeys(result.baseline.notes + result.current.notes)
    verdicts = {finding.verdict for finding in result.findings}
    if "inconclusive" in verdicts:
        yield "To decide, take more samples: raise --budget, or use smaller datasets."
    if "not comparable" in verdicts and result.mode != "paired":
        yield (
            "If the suite or the machine changed on purpose, run the check with --update. "
            "--exact and --against work on any machine."
        )
