"""What `inspect` found, for reading."""

from collections import defaultdict
from collections.abc import Iterator

from codecbench.datasets.file_health import FileHealth
from codecbench.datasets.findings import Finding, Kind
from codecbench.datasets.health import Inspection
from codecbench.render import document as doc
from codecbench.render.cells import counted
from codecbench.units import format_size

MOST_OF_A_KIND = 10
TITLES: dict[Kind, str] = {
    "damaged": "Cut or corrupt",
    "unreadable": "Could not be read",
    "wrong_name": "Name and content disagree",
    "hadoop_misreads": "Hadoop would misread it, without an error",
    "hadoop_refuses": "Hadoop would refuse it",
    "stale_index": "Stale index",
    "missing_index": "Missing index",
    "unsplittable": "Too large for one task",
    "small_files": "Too many small files",
    "note": "Notes",
}


def summary(inspection: Inspection, *, quick: bool) -> doc.Document:
    blocks: list[doc.Block] = [_formats(inspection.files)]
    for kind, title in TITLES.items():
        if found := [finding for finding in inspection.findings if finding.kind == kind]:
            blocks += doc.Heading(title), *_findings(found)
    faults = sum(finding.is_fault for finding in inspection.findings)
    verdict = f"{counted(faults, 'fault') if faults else 'No faults'} in "
    verdict += f"{counted(len(inspection.files), 'file')}."
    if quick:
        verdict += " Only the start of each was read, so damage further on would not show."
    blocks.append(doc.Paragraph(verdict, tone="bad" if faults else "good"))
    return doc.Document("", blocks)


def _formats(files: list[FileHealth]) -> doc.Table:
    groups = defaultdict(list)
    for file in files:
        groups[file.format, file.codec or "none"].append(file)
    rows: list[list[doc.Value]] = []
    for (format, codec), group in sorted(groups.items()):
        raw = [file.raw_bytes for file in group if file.raw_bytes is not None]
        splittable = sum(file.hadoop_can_split for file in group)
        rows.append([
            format,
            codec,
            len(group),
            format_size(sum(file.stored_bytes for file in group)),
            format_size(sum(raw)) if len(raw) == len(group) else None,
            {0: "no", len(group): "yes"}.get(splittable, f"{splittable:,} of them"),
        ])  # fmt: skip
    figures = map(doc.number, ["Files", "Stored", "Raw"])
    return doc.Table(["Format", "Codec", *figures, "Hadoop can split"], rows)


def _findings(findings: list[Finding]) -> Iterator[doc.Block]:
    for finding in findings[:MOST_OF_A_KIND]:
        lead = f"{finding.file}:" if finding.file else ""
        yield doc.Paragraph(f"{finding.problem} {finding.fix}", lead)
        if finding.command:
            yield doc.Code(finding.command)
    if (more := len(findings) - MOST_OF_A_KIND) > 0:
        yield doc.Paragraph(f"There are {more:,} more, which --json lists.", tone="muted")
