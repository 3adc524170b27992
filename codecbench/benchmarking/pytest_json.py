"""Reading pytest-benchmark's JSON as a benchmark result of ours."""

import os
from contextlib import suppress
from datetime import UTC, datetime

import msgspec
from msgspec import Struct

from codecbench.benchmarking.estimates import thinned
from codecbench.config import convert, read_text
from codecbench.errors import CodecbenchError
from codecbench.formats.storage import is_url
from codecbench.formats.transfers import fetched
from codecbench.outputs import StrPath
from codecbench.results.base import Machine
from codecbench.results.bench import BenchResult, Case, Facts, Measurement, Round
from codecbench.results.store import RESULT_LIMIT, load_result

KEY = "codecbench"


class Described(Struct):
    """What a suite's test leaves under KEY in `extra_info`."""

    case: Case
    phase: str
    facts: Facts
    reference: str
    reference_seconds: list[float]  # one for each round


class _Extra(Struct):
    codecbench: Described | None = None


class _Stats(Struct):
    median: float
    data: list[float] = []  # --benchmark-save leaves it out, unless with --benchmark-save-data


class _Benchmark(Struct):
    fullname: str
    stats: _Stats
    extra_info: _Extra = msgspec.field(default_factory=_Extra)


class _Processor(Struct):
    brand_raw: str = ""
    count: int = 1


class _Machine(Struct):
    system: str
    machine: str
    python_version: str
    cpu: _Processor = msgspec.field(default_factory=_Processor)


class _Report(Struct):
    machine_info: _Machine
    benchmarks: list[_Benchmark]
    created: datetime = msgspec.field(name="datetime")


def read_bench_result(path: StrPath) -> BenchResult:
    """What `bench`, `check --update` or pytest-benchmark wrote."""
    if is_url(path):
        with fetched(path) as copy:
            return read_bench_result(copy)
    if os.path.isfile(path):
        with suppress(msgspec.DecodeError, RecursionError):  # load_result says what is wrong
            table = msgspec.json.decode(read_text(path, RESULT_LIMIT))
            if isinstance(table, dict) and "machine_info" in table:
                return _from_pytest(convert(table, _Report, str(path)))
    result = load_result(path)
    if not isinstance(result, BenchResult):
        raise CodecbenchError(
            f"{path} is the result of {result.__struct_config__.tag}. "
            "Name one of bench, check --update or pytest-benchmark."
        )
    return result


def _from_pytest(report: _Report) -> BenchResult:
    info = report.machine_info
    system = f"{info.system} {info.machine}"
    result = BenchResult(
        created=report.created.replace(tzinfo=report.created.tzinfo or UTC),
        machine=Machine(
            info.cpu.brand_raw or info.machine, info.cpu.count, system, info.python_version
        ),
        reference="pytest-benchmark",
        complete=True,
    )
    for benchmark in report.benchmarks:
        name, seconds = benchmark.fullname, benchmark.stats.data or [benchmark.stats.median]
        if ours := benchmark.extra_info.codecbench:
            case = msgspec.structs.replace(ours.case, name=name)
            samples = zip(seconds, ours.reference_seconds, strict=False)
            rounds = [Round({}, {ours.phase: wall}, reference) for wall, reference in samples]
            result.cases.append(Measurement(case, ours.facts, rounds))
            result.reference = f"pytest-benchmark and {ours.reference}"
        else:
            rounds = [Round({}, {"run": wall}) for wall in thinned(seconds)]
            result.cases.append(Measurement(Case(name, "", ""), Facts(), rounds))
    if not all(benchmark.stats.data for benchmark in report.benchmarks):
        result.notes.append("pytest-benchmark saved no samples. Run it with --benchmark-save-data.")
    return result
