"""What `index` did and what `splits` planned, for reading."""

from collections import Counter
from collections.abc import Sequence

from codecbench.datasets.indexing import Indexed
from codecbench.datasets.split_plan import InputSplit
from codecbench.render import document as doc
from codecbench.render.cells import counted
from codecbench.units import format_size

MOST_ROWS = 2000


def indexes(files: list[Indexed]) -> doc.Document:
    columns = "File", "Format", doc.number("Blocks"), "Index", "Hadoop can split it"
    rows = [[f.file, f.format, f.blocks, f.outcome, _splitting(f)] for f in files]
    outcomes = Counter(file.outcome for file in files)
    tally = ", ".join(f"{count:,} {outcome}" for outcome, count in outcomes.items())
    summary = f"{counted(len(files), 'file')}: {tally}."
    if outcomes["not possible"]:
        summary += (
            " A single stream or block has nothing to index. For Hadoop to split a large one, "
            "write it as bzip2, lzo or a SequenceFile with codecbench compress."
        )
    return _page(columns, rows, summary)


def plan(splits: list[InputSplit]) -> doc.Document:
    with_records = splits[0].records is not None
    titles = ["Split", "Start", "Length", *["Records"] * with_records]
    rows = [
        [*(None if place else number, s.start, s.length, s.records)[: len(titles)], s.file]
        for number, split in enumerate(splits)
        for place, s in enumerate(split.pieces or [split])
    ]
    summary = counted(len(splits), "split")
    if with_records:
        summary += f" with {counted(sum(split.records or 0 for split in splits), 'record')}"
    summary += f". The largest is {format_size(max(split.length for split in splits))}."
    return _page([*map(doc.number, titles), "File"], rows, summary)


def _page(
    columns: Sequence[doc.Column | str], rows: Sequence[Sequence[doc.Value]], summary: str
) -> doc.Document:
    if len(rows) > MOST_ROWS:
        summary += f" The table stops at {MOST_ROWS:,} rows, and --json gives them all."
    return doc.Document("", [doc.Table(columns, rows[:MOST_ROWS]), doc.Paragraph(summary)])


def _splitting(file: Indexed) -> str:
    if file.hadoop_can_split:
        return "with hadoop-lzo" if file.format == "lzop" else "yes"
    return "no, only codecbench" if file.index and file.blocks else "no"
