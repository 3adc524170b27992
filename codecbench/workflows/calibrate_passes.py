"""The samples and jobs that MapReduce runtimes are calibrated on, and the rounds of timing."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from codecbench.benchmarking.timing import reference_seconds, time_round_trip
from codecbench.codecs import Codec, get_codec
from codecbench.datasets.generators import generate
from codecbench.errors import NotInstalled
from codecbench.progress import Progress
from codecbench.results.base import STAGES, Stage
from codecbench.results.calibration import Calibration, CodecCost, JobCost
from codecbench.runtimes.local.jobs import JobSpec
from codecbench.runtimes.local.trace import trace_job
from codecbench.workflows.calibrate_fit import JobSample, Pass, fit_job, fit_pass

# Two levels of a codec tell the library's share of the time from the runtime's.
SPECS = (
    *("none", "deflate:1", "deflate:6", "gzip:1", "gzip:6", "bzip2", "snappy"),
    *("lz4", "lz4:9", "lzo", "lzo_deflate", "zstd:1", "zstd:3", "zstd:9"),
)
SEED = 1
_STEPS_A_REFERENCE = 25
# Records from a few bytes to a few hundred, so that bytes and records can be told apart.
WORKLOADS = (
    ("text", JobSpec("wordcount")),
    ("logs", JobSpec("wordcount", combiner=True)),
    ("csv", JobSpec("wordcount", delimiter=",")),
    ("logs", JobSpec("sort")),
    ("text", JobSpec("sort")),
    ("jsonl", JobSpec("sort")),
    ("csv", JobSpec("group", delimiter=",", field=3, aggregate="rows")),
    ("logs", JobSpec("clean")),
)
COPY = JobSpec("clean", delimiter="\0", min_fields=1)  # keeps every line
# Much input and little else, which tells the cost of reading from that of writing.
SCANS = (
    ("csv", JobSpec("clean", min_fields=100)),
    ("logs", JobSpec("group", combiner=True)),
)
JOB_SCALE = 8  # whole jobs read this many samples, so that starting them is not most of the time


class Sample(NamedTuple):
    stage: Stage
    raw: bytes  # lines, or for map output one IFile segment
    records: int
    job: JobSpec  # which makes `raw` from `source`
    source: bytes


TimePass = Callable[[Sample, Codec], tuple[float, float]]
"""The runtime's CPU seconds to write a sample, and to read it."""
RunJob = Callable[[JobSpec, Path, Path], tuple[float, dict[str, int]]]
"""Given a job, its input and its output: the CPU seconds and the counters."""


def cluster_codecs() -> Iterator[Codec]:
    """Those whose library is here to compare the runtime with."""
    for spec in SPECS:
        try:
            codec = get_codec(spec, "cluster")
            codec.compress(b"probe")
        except NotInstalled:
            continue
        yield codec


def samples(size: int) -> list[Sample]:
    """About `size` bytes each, unless a reducer leaves less."""
    inputs = [_lines(kind, size) for kind in ("logs", "text", "csv", "jsonl", "random")]
    inputs.append(b"\n".join(_lines("text", size // 2).split()) + b"\n")
    found = [Sample("input", lines, lines.count(b"\n"), COPY, lines) for lines in inputs]
    for kind, job in (*WORKLOADS, ("random", JobSpec("sort"))):
        lines = _lines(kind, size)
        trace = trace_job(job, [[lines]], reducers=1)
        for task in trace.maps:
            found.append(Sample("map_output", task.segments[0], task.records[0], job, lines))
        if len(output := trace.outputs[0]) > size // 10:
            found.append(Sample("reduce_output", output, trace.output_records[0], job, lines))
    return found


def measure(
    runtime: str,
    codecs: Sequence[Codec],
    time_pass: TimePass,
    run_job: RunJob,
    *,
    scratch: Path,
    size: int,
    rounds: int,
    progress: Progress,
) -> Calibration:
    references = []

    def noting(message: str, done: float, total: float) -> None:
        """The machine's speed drifts, so it is taken all along the way."""
        if done % _STEPS_A_REFERENCE == 0 and total > 1:
            references.append(reference_seconds())
        progress(message, done, total)

    costs = _codec_costs(codecs, time_pass, size, rounds, noting)
    plain = {stage: costs[stage]["none"] for stage in STAGES}
    job = _job_cost(run_job, plain, scratch, size, rounds, progress)
    # As low among the references as the least of the rounds is among the timings.
    reference = sorted(references)[len(references) // (rounds + 1)]
    return Calibration(runtime, round(reference, 6), job, costs)


def _codec_costs(
    codecs: Sequence[Codec], time_pass: TimePass, size: int, rounds: int, progress: Progress
) -> dict[Stage, dict[str, CodecCost]]:
    # Two sizes tell what a file costs from what its bytes do.
    small, large = samples(size // 8), samples(size)
    for sample, codec in product(small, codecs):
        progress("Warming up", 0, 1)
        time_pass(sample, codec)
    cases = list(product([*large, *small], codecs))
    times: list[list[tuple[float, ...]]] = [[] for _ in cases]
    for step in range(rounds * len(cases)):
        sample, codec = cases[step % len(cases)]
        progress(f"Timing {codec.spec}", step, rounds * len(cases))
        library = time_round_trip(codec, [sample.raw])
        alone = (library.compress_seconds, library.decompress_seconds, library.stored_bytes)
        times[step % len(cases)].append((*time_pass(sample, codec), *alone))

    writes, reads = (defaultdict[tuple[Stage, str], list[Pass]](list) for _ in range(2))
    for (sample, codec), rows in zip(cases, times, strict=True):
        # The least of each, since other work and a JVM that is still compiling only add.
        write, read, compress, decompress, stored = map(min, zip(*rows, strict=True))
        for passes, library_seconds, seconds in (
            (writes, compress, write),
            (reads, decompress, read),
        ):
            library_seconds *= codec.name != "none"
            entry = Pass(library_seconds, len(sample.raw), sample.records, int(stored), seconds)
            passes[sample.stage, codec.name].append(entry)
    return {
        stage: {
            codec.name: CodecCost(*(fit_pass(way[stage, codec.name]) for way in (writes, reads)))
            for codec in codecs
        }
        for stage in STAGES
    }


def _job_cost(
    run_job: RunJob,
    plain: dict[Stage, CodecCost],
    scratch: Path,
    size: int,
    rounds: int,
    progress: Progress,
) -> JobCost:
    many_tasks = JobSpec("sort", settings={"mapreduce.job.reduces": "16"})
    jobs = [(kind, job, size * JOB_SCALE) for kind, job in (*WORKLOADS, *SCANS)]
    jobs += [("logs", JobSpec("sort"), size // 8), ("logs", many_tasks, size // 8)]
    found = []
    for number, (kind, job, length) in enumerate(jobs):
        progress(f"Timing whole jobs: {job.name}", number, len(jobs))
        with TemporaryDirectory(dir=scratch) as folder:
            source = Path(folder, "input")
            source.write_bytes(_lines(kind, length))
            runs = [run_job(job, source, Path(folder, str(run))) for run in range(rounds + 1)]
            counters, parts = Counter(runs[0][1]), list(Path(folder, "0").glob("part-*"))
            whole = JobSample(
                input_bytes=source.stat().st_size,
                shuffle_bytes=counters["MAP_OUTPUT_MATERIALIZED_BYTES"],
                shuffle_records=0 if job.map_only else counters["MAP_OUTPUT_RECORDS"],
                output_bytes=sum(part.stat().st_size for part in parts),
                tasks=len(parts) + counters["SHUFFLED_MAPS"] // len(parts),
                seconds=min(seconds for seconds, _ in runs),
            )
        own = whole.seconds - _seconds_in_passes(whole, counters, plain)
        found.append(whole._replace(seconds=max(own, whole.seconds / 10)))
    return fit_job(found)


def _seconds_in_passes(
    job: JobSample, counters: Counter[str], plain: dict[Stage, CodecCost]
) -> float:
    spilled, shuffled = counters["SPILLED_RECORDS"], counters["REDUCE_INPUT_RECORDS"]
    spilled_bytes = job.shuffle_bytes * spilled / max(shuffled, 1)
    written = counters["REDUCE_OUTPUT_RECORDS" if shuffled else "MAP_OUTPUT_RECORDS"]
    passes = (
        (plain["input"].read, job.input_bytes, counters["MAP_INPUT_RECORDS"]),
        (plain["map_output"].write, spilled_bytes, spilled),
        (plain["map_output"].read, spilled_bytes, spilled),
        (plain["reduce_output"].write, job.output_bytes, written),
    )
    return sum(cost.overhead_ns(size, records, size) for cost, size, records in passes) / 1e9


def _lines(kind: str, size: int) -> bytes:
    data = generate(kind, size, SEED).replace(b"\r", b" ")  # which would end a line too
    return data[: data.rindex(b"\n") + 1]
