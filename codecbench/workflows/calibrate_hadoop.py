"""Calibrating the Hadoop at hand, in one warm JVM."""

from pathlib import Path

from codecbench.codecs import Codec
from codecbench.codecs.properties import codec_properties
from codecbench.progress import Progress
from codecbench.results.calibration import Calibration
from codecbench.runtimes.hadoop.driver import Hadoop, HadoopError
from codecbench.runtimes.hadoop.trial import run_job
from codecbench.runtimes.local.jobs import JobSpec
from codecbench.workflows.calibrate_passes import Sample, cluster_codecs, measure


def calibrate_hadoop(size: int, rounds: int, progress: Progress) -> Calibration:
    with Hadoop() as hadoop:

        def time_pass(sample: Sample, codec: Codec) -> tuple[float, float]:
            path = hadoop.scratch / "sample"
            path.write_bytes(sample.raw)
            properties = codec_properties("map_output", codec)
            layout = "ifile" if sample.stage == "map_output" else "text"
            write, read, records = hadoop.ask(
                "time_pass", layout, codec.hadoop_class or "", path, properties=properties
            )
            if records != sample.records:
                raise HadoopError(
                    f"Hadoop wrote {sample.records} records as {codec.spec} and read {records}."
                )
            return write, read

        def time_job(job: JobSpec, source: Path, output: Path) -> tuple[float, dict[str, int]]:
            run = run_job(hadoop, job, source, output, {})
            return run.cpu_seconds, run.counters

        # A stand-in has another stream than the class that users would run, so other costs.
        codecs = [c for c in cluster_codecs() if c.hadoop_class in ("", *hadoop.codecs)]
        return measure(
            hadoop.label(),
            codecs,
            time_pass,
            time_job,
            scratch=hadoop.scratch,
            size=size,
            rounds=rounds,
            progress=progress,
        )
