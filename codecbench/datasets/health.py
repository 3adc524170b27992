"""The health of a data folder."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from codecbench.codecs.parallel import default_threads
from codecbench.datasets.file_health import FileHealth, check_file
from codecbench.datasets.findings import Finding
from codecbench.datasets.listing import SWARM, DataFile, Paths, list_with_companions
from codecbench.datasets.per_file import for_each_file
from codecbench.progress import Progress, silent
from codecbench.scale_out import Mapper
from codecbench.units import format_size, parse_size

_NOTES_BY_FORMAT = {
    "hadoop-snappy": (
        "The snappy files are in Hadoop's layout. Readers of the framed or xerial layout, such as "
        "python-snappy's stream functions and snappy-java, fail on them.",
        "Outside Hadoop, read them with codecbench cat.",
    ),
    "hadoop-lz4": (
        "The LZ4 files are in Hadoop's layout. The lz4 tool and other frame readers fail on them.",
        "Outside Hadoop, read them with codecbench cat.",
    ),
    "orc": ("ORC files are recognised, and their content is not checked.", "Use orc-tools scan."),
    "avro": ("Avro files are recognised, and their content is not checked.", "Use avro-tools."),
}


@dataclass(frozen=True)
class Inspection:
    healthy: bool
    """Whether every finding is only a note."""
    findings: list[Finding]
    """Those of the files and those of the whole input, faults first."""
    files: list[FileHealth]


def inspect(
    paths: Paths,
    *,
    block_size: int | str = "128MiB",
    quick: bool = False,
    mapper: Mapper | None = None,
    progress: Progress = silent,
) -> Inspection:
    """Read every file through, or with `quick` only its head, and say what is wrong."""
    (files, companions), block = list_with_companions(paths), parse_size(block_size)
    share = None if mapper else max(sum(file.size for file in files) // default_threads(), 1)
    work = partial(check_file, block_size=block, quick=quick, bytes_per_thread=share)
    checked = for_each_file(work, files, mapper, progress, "Inspecting")
    findings = [
        *(finding for health in checked for finding in health.findings),
        *_orphans(files, companions),
        *_swarm(files, block),
        *_notes(files, checked),
    ]
    findings.sort(key=lambda finding: not finding.is_fault)
    return Inspection(not any(finding.is_fault for finding in findings), findings, checked)


def _orphans(files: list[DataFile], companions: list[DataFile]) -> Iterator[Finding]:
    paths = {file.path for file in files}
    for index in companions:
        visible = not os.path.basename(index.path).startswith(("_", "."))
        if visible and index.path.removesuffix(".index") not in paths:
            problem = "It indexes no file here, and TextInputFormat reads it as data."
            yield Finding("stale_index", index.name, problem, "Delete it.")


def _swarm(files: list[DataFile], block_size: int) -> Iterator[Finding]:
    small = [file.size for file in files if file.size < block_size / 16]
    if len(small) >= SWARM:
        needed = max(-(-sum(small) // block_size), 1)
        yield Finding(
            "small_files",
            None,
            f"{len(small):,} files average {format_size(sum(small) / len(small))}. Each costs a "
            f"task and a NameNode entry, where {needed:,} would hold them all.",
            "Merge them into files of about a block, or read them with CombineTextInputFormat and "
            f"mapreduce.input.fileinputformat.split.maxsize={block_size}.",
        )


def _notes(files: list[DataFile], checked: list[FileHealth]) -> Iterator[Finding]:
    def note(problem: str, fix: str) -> Finding:
        return Finding("note", None, problem, fix)

    formats = {health.format for health in checked}
    codecs = {health.codec for health in checked if health.format != "parquet"}
    yield from (note(*text) for format, text in _NOTES_BY_FORMAT.items() if format in formats)
    if "zstd" in codecs:
        problem = (
            "Hadoop 3.5 and earlier read zstd only through a libhadoop that was built with it."
        )
        yield note(problem, "Run hadoop checknative on the nodes.")
    if codecs & {"lzo", "lzo_deflate"}:
        fix = "Install hadoop-lzo, and list its codecs in io.compression.codecs."
        yield note("Hadoop does not ship LZO, and without it reads these files as text.", fix)
    lzo = [health for health in checked if health.format == "lzop"]
    if any(health.hadoop_can_split for health in lzo):
        problem = "TextInputFormat does not split .lzo files, and reads .lzo.index files as data."
        yield note(problem, "Read this input with LzoTextInputFormat.")
    if any(not health.hadoop_can_split and not health.findings for health in lzo):
        problem = "Some .lzo files have no index. At their size that costs nothing."
        yield note(problem, "To split them all the same, run codecbench index.")
    if any("/" in file.relative and "=" not in file.relative for file in files):
        fix = (
            "Set mapreduce.input.fileinputformat.input.dir.recursive=true, or name the subfolders."
        )
        yield note("Some files are in subfolders, on which MapReduce fails by default.", fix)
