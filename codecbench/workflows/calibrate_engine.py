"""Calibrating our own engine, from the CPU time that it charges to each phase."""

from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec import structs

from codecbench.codecs import Codec
from codecbench.datasets.listing import list_files
from codecbench.progress import Progress
from codecbench.results.calibration import Calibration
from codecbench.results.experiment import JobRun
from codecbench.runtimes.local.jobs import JobSpec
from codecbench.runtimes.local.runner import Conditions, run_locally
from codecbench.version import VERSION
from codecbench.workflows.calibrate_passes import COPY, Sample, cluster_codecs, measure


def calibrate_engine(size: int, rounds: int, progress: Progress) -> Calibration:
    with TemporaryDirectory(prefix="codecbench-calibrate-") as scratch:
        calibration = measure(
            f"codecbench engine {VERSION}",
            list(cluster_codecs()),
            _time_pass,
            _time_job,
            scratch=Path(scratch),
            size=size,
            rounds=rounds,
            progress=progress,
        )
    return structs.replace(calibration, reducers_spill=False)


def _time_pass(sample: Sample, codec: Codec) -> tuple[float, float]:
    with TemporaryDirectory(prefix="codecbench-calibrate-") as scratch:
        source, output = Path(scratch, "input"), Path(scratch, "output")
        source.write_bytes(sample.source)
        if sample.stage == "map_output":
            run = _run(sample.job, source, output, Conditions(map_codec=codec.spec, cores=1))
            return _cpu(run, "compress", "spill"), _cpu(run, "fetch", "decompress")
        writing = _run(sample.job, source, output, Conditions(output_codec=codec.spec, cores=1))
        reading = _run(COPY, output, Path(scratch, "copy"), Conditions(cores=1))
        return _cpu(writing, "output_compress", "write"), _cpu(reading, "read")


def _time_job(job: JobSpec, source: Path, output: Path) -> tuple[float, dict[str, int]]:
    run = _run(job, source, output, Conditions())
    return run.cpu_seconds, run.counters


def _run(job: JobSpec, source: Path, output: Path, conditions: Conditions) -> JobRun:
    return run_locally(job, list_files([source]), output, conditions)


def _cpu(run: JobRun, *phases: str) -> float:
    return sum(run.phases[phase].cpu_seconds for phase in phases if phase in run.phases)
