"""Suites: the TOML that people write, and the cases that it stands for."""

import glob
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import count, product
from pathlib import Path
from typing import Annotated, Any, TypeVar

from msgspec import Meta, Struct, field
from msgspec.structs import replace

from codecbench.codecs import Implementation, get_codec
from codecbench.config import Duration, Size, load_toml, locate
from codecbench.errors import CodecbenchError, NotInstalled, suggest
from codecbench.formats.storage import is_url, redact
from codecbench.results.bench import Case, Job, Selection, block_label
from codecbench.units import GiB, KiB, MiB, format_size

MOST_CASES = 5000
MOST_DATASETS = 100
MOST_BYTES = 2 * GiB  # of all datasets together, which are held in memory
SMALLEST_BLOCK = KiB
JOBS = ("wordcount", "sort")
IMPLEMENTATIONS: tuple[Implementation, ...] = ("cluster", "fastest")

_LEVELS = re.compile(r"(\d{1,9})(?:\s*(?:-|–|\.\.)\s*(\d{1,9}))?")
_PERCENT = re.compile(r"\s*(\d+\.?\d*|\.\d+)\s*(%?)\s*")

Name = TypeVar("Name", bound=str)
Percent = str | float
Strings = Annotated[list[str], Meta(min_length=1, max_length=MOST_CASES)]
Threads = Annotated[int, Meta(ge=1, le=1024)]


class DatasetEntry(Struct, forbid_unknown_fields=True):
    name: str = ""
    generate: str | None = None
    paths: str | list[str] = []
    size: Size = Size(4 * MiB)
    seed: Annotated[int, Meta(ge=0)] = 0


class Group(Struct, forbid_unknown_fields=True, kw_only=True):
    """What a [[cases]] and a [[shuffles]] table have in common."""

    codecs: Strings
    datasets: Strings | None = None
    optional: bool = False
    limit: Percent | None = None
    size_limit: Percent | None = None


class CaseGroup(Group, kw_only=True):
    block_sizes: list[Size] = field(default_factory=list)
    threads: Annotated[list[Threads], Meta(min_length=1)] | None = None
    implementations: Strings | None = None


class ShuffleGroup(Group, kw_only=True):
    job: str = "wordcount"
    name: str = ""
    combiner: bool = False
    settings: dict[str, Any] = field(default_factory=dict)


class SuiteFile(Struct, forbid_unknown_fields=True):
    budget: Duration = Duration(20)
    limit: Percent | None = None
    size_limit: Percent | None = None
    datasets: list[DatasetEntry] = []
    cases: list[CaseGroup] = []
    shuffles: list[ShuffleGroup] = []


class Suite(Struct, frozen=True):
    """A suite that has been checked, with each dataset named and its paths resolved."""

    source: str
    budget: float
    datasets: list[DatasetEntry]
    cases: list[Case]
    notes: list[str]


def load_suite(selection: Selection) -> Suite:
    """The chosen suite, with the chosen paths and codecs in place of its own."""
    path = locate(selection.suite, "benchmarks", "suite")
    file = load_toml(path, SuiteFile)
    datasets = [_resolved(entry, path, index) for index, entry in enumerate(file.datasets)]
    groups: dict[str, Group] = {f"{path}, key cases[{i}]": g for i, g in enumerate(file.cases)}
    groups |= {f"{path}, key shuffles[{i}]": g for i, g in enumerate(file.shuffles)}
    if selection.codecs:
        groups = {"": CaseGroup(codecs=selection.codecs)}
    if paths := {redact(path).rstrip("/") or "/": path for path in selection.paths}:
        datasets = [DatasetEntry(name, paths=[given]) for name, given in paths.items()]
        groups = {key: replace(group, datasets=None) for key, group in groups.items()}
    if selection.size:
        datasets = [replace(entry, size=Size(selection.size)) for entry in datasets]
    _check_datasets(datasets, "" if paths else f"{path}, key datasets")
    for key in ("limit", "size_limit"):
        with blame(f"{path}, key {key}"):
            _fraction(getattr(file, key))

    cases: dict[str, Case] = {}
    notes: list[str] = []
    listed = count(1)
    for where, group in groups.items():
        for case in _expand(group, where, [entry.name for entry in datasets], file, notes):
            if cases.get(case.name, case).job != case.job:
                raise CodecbenchError(f"{where}: {case.name} is another job already. Set its name.")
            cases[case.name] = case  # a later table may give a case another limit
            if next(listed) > MOST_CASES:
                raise CodecbenchError(f"{path} has over {MOST_CASES:,} cases. Split it up.")
    if not cases:
        raise CodecbenchError(f'{path} has no cases. Add [[cases]] with codecs = ["zstd:3"].')
    used = {case.dataset for case in cases.values()}
    datasets = [entry for entry in datasets if entry.name in used]
    return Suite(str(path), file.budget * max(1, len(paths)), datasets, [*cases.values()], notes)


def parse_percent(value: Percent) -> float:
    """A fraction, from `5%`. A bare 0.05 could mean either, so below 1 the sign is needed."""
    match = _PERCENT.fullmatch(str(value))
    if not match or (0 < float(match[1]) < 1 and not match[2]):
        raise CodecbenchError(f'{value!r} is not a percentage. Write it like "5%".')
    return float(match[1]) / 100


def expand_levels(spec: str) -> list[str]:
    """The SPECs that `zstd:1-3,9` stands for."""
    name, colon, levels = (part.strip() for part in spec.partition(":"))
    if not colon:
        return [name]
    specs = []
    for part in levels.split(","):
        if not (match := _LEVELS.fullmatch(part.strip())):
            raise CodecbenchError(f"{spec!r} has no level or range. Write it like zstd:1-3,9.")
        first, last = sorted((int(match[1]), int(match[2] or match[1])))
        if last - first > MOST_CASES:
            raise CodecbenchError(f"{spec!r} spans more levels than any codec has.")
        specs += [f"{name}:{level}" for level in range(first, last + 1)]
    return specs


@contextmanager
def blame(where: str) -> Iterator[None]:
    """Name the file and key, if there are any, in an error from the block."""
    try:
        yield
    except CodecbenchError as error:
        if not where:
            raise
        raise CodecbenchError(f"{where}: {error}") from None


def _resolved(entry: DatasetEntry, suite: Path, index: int) -> DatasetEntry:
    paths = [entry.paths] if isinstance(entry.paths, str) else entry.paths
    if bool(paths) == bool(entry.generate):
        raise CodecbenchError(f"{suite}, key datasets[{index}]: give either paths or generate.")
    kind = entry.generate and entry.generate.strip().lower()
    name = entry.name.strip() or kind or redact(paths[0]).rstrip("/")
    return replace(entry, name=name, generate=kind, paths=[_beside(suite, p) for p in paths])


def _beside(suite: Path, path: str) -> str:
    """A suite means the same from any working directory."""
    if is_url(path):
        return path
    literal = os.path.join(suite.parent, path := os.path.expanduser(path))
    if os.path.exists(literal):
        return literal
    return os.path.join(glob.escape(str(suite.parent)), path)


def _check_datasets(datasets: Sequence[DatasetEntry], where: str) -> None:
    names = [entry.name for entry in datasets]
    with blame(where):
        if not names:
            raise CodecbenchError('there are none. Add [[datasets]] with generate = "logs".')
        if len(names) > MOST_DATASETS:
            raise CodecbenchError(
                f"{len(names):,} datasets are over the limit of {MOST_DATASETS}. A folder or a "
                "quoted glob is one dataset, however many files it has."
            )
        if twice := [name for name in names if names.count(name) > 1]:
            raise CodecbenchError(f"two datasets are called {twice[0]}. Give each a name.")
        if (total := sum(entry.size for entry in datasets)) > MOST_BYTES:
            raise CodecbenchError(
                f"Sizes of {format_size(total)} in all are over the limit of 2 GiB. Lower them: "
                "a sample of a few MiB stands for a dataset of any size."
            )


def _expand(
    group: Group, where: str, known: list[str], file: SuiteFile, notes: list[str]
) -> Iterator[Case]:
    def key(name: str) -> str:
        return where and f"{where}.{name}"

    with blame(key("datasets")):
        datasets = [_choose(name, known, "dataset") for name in group.datasets or known]
    with blame(key("limit")):
        limit = _fraction(file.limit if group.limit is None else group.limit)
    with blame(key("size_limit")):
        size_limit = _fraction(file.size_limit if group.size_limit is None else group.size_limit)
    with blame(key("job")):
        job, job_name = _job(group) if isinstance(group, ShuffleGroup) else (None, "")
    axes = group if isinstance(group, CaseGroup) else CaseGroup(codecs=group.codecs)
    if any(size < SMALLEST_BLOCK for size in axes.block_sizes):
        raise CodecbenchError(f'{key("block_sizes")}: the least is 1KiB. Write it like "64KiB".')
    with blame(key("implementations")):
        chosen = [_choose(n, IMPLEMENTATIONS, "implementation") for n in axes.implementations or ()]
    coders: list[tuple[str, Implementation]] = []
    with blame(key("codecs")):
        specs = dict.fromkeys(spec for levels in group.codecs for spec in expand_levels(levels))
        for spec, implementation in product(specs, chosen or IMPLEMENTATIONS[:1]):
            try:
                coders.append((get_codec(spec, implementation).spec, implementation))
            except NotInstalled as error:
                if not group.optional:
                    raise
                notes.append(f"{spec} is left out. {error}")
    blocks: Sequence[int | None] = axes.block_sizes or [None]
    for dataset, (spec, implementation), block, threads in product(
        datasets, coders, blocks, axes.threads or [1]
    ):
        parts = [dataset, job_name, spec, block_label(block) if block else ""]
        parts += [f"{threads}-threads" * (threads > 1), "fastest" * (implementation == "fastest")]
        name = "/".join(filter(None, parts))
        size = block and int(block)
        yield Case(name, dataset, spec, size, threads, implementation, job, limit, size_limit)


def _job(group: ShuffleGroup) -> tuple[Job, str]:
    job = Job(_choose(group.job, JOBS, "job"), group.combiner, dict(_properties(group.settings)))
    return job, group.name.strip() or job.name + "+combiner" * job.combiner


def _properties(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    """TOML reads an unquoted `mapreduce.job.reduces` as tables within tables."""
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _properties(value, f"{prefix}{key}.")
        else:
            yield prefix + key, str(value).lower() if isinstance(value, bool) else str(value)


def _choose(given: str, known: Sequence[Name], what: str) -> Name:
    for name in sorted(known, key=lambda name: name != given):  # the exact spelling first
        if name.lower() == given.strip().lower():
            return name
    raise CodecbenchError(f"there is no {what} called {given}. {suggest(given, known)}")


def _fraction(value: Percent | None) -> float | None:
    return None if value is None else parse_percent(value)
