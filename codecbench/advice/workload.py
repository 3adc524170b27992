"""The whole job in bytes and core seconds: projected, calibrated, and fitted to its history."""

import math
from dataclasses import dataclass, replace
from typing import Self

from codecbench.advice.projection import Projection, project, sampling_error
from codecbench.advice.target import Target
from codecbench.results.base import Stage
from codecbench.results.calibration import Cost
from codecbench.results.history import JobHistory
from codecbench.results.measurements import FileGroup, Measurements, StageSamples

NANO = 1e-9
# Standard errors, as shares. docs/method.md states them, beside the measured errors.
CALIBRATED_ERROR, UNCALIBRATED_ERROR = 0.15, 0.35
MODELLED_JOB_ERROR, KNOWN_JOB_ERROR = 0.25, 0.05


@dataclass(frozen=True)
class Option:
    """One candidate at one stage. Seconds are of the cluster's cores, for one pass."""

    codec: str
    projection: Projection
    stored_bytes: float
    write_seconds: float
    read_seconds: float
    calibrated: bool

    @property
    def cpu_error(self) -> float:
        model = CALIBRATED_ERROR if self.calibrated else UNCALIBRATED_ERROR
        return math.hypot(model, self.projection.time_error)


@dataclass(frozen=True)
class Load:
    """One stage."""

    raw_bytes: float
    records: float
    files: list[FileGroup]
    options: dict[str, Option]
    raw_error: float = 0
    ratio_error: float = 0

    def scaled(self, factor: float) -> Self:
        """The same data, `factor` times as much of it."""
        options = {
            codec: replace(
                option,
                stored_bytes=option.stored_bytes * factor,
                write_seconds=option.write_seconds * factor,
                read_seconds=option.read_seconds * factor,
            )
            for codec, option in self.options.items()
        }
        return replace(
            self,
            raw_bytes=self.raw_bytes * factor,
            records=self.records * factor,
            files=[FileGroup(group.count, group.raw_bytes * factor) for group in self.files],
            options=options,
        )


@dataclass(frozen=True)
class Workload:
    """The stages, and the core seconds that the job takes with no codec."""

    stages: dict[Stage, Load]
    reducers: int
    passes: float
    store_seconds: float  # for an earlier job to write the input
    map_seconds: float
    shuffle_seconds: float
    pass_shares: tuple[float, float]  # of that, one write with no codec, and one read
    reduce_seconds: float
    scan_seconds_per_byte: float  # for a later job that reads the output
    task_seconds: float
    job_error: float = MODELLED_JOB_ERROR

    def codec_seconds(self, stage: Stage, option: Option) -> float:
        """What a codec adds to one run of this job."""
        if stage == "map_output":
            return self.passes * (option.write_seconds + option.read_seconds)
        return option.read_seconds if stage == "input" else option.write_seconds

    def total_seconds(self, plan: dict[Stage, str]) -> float:
        """All of one run, less the starting of tasks."""
        added = (self.codec_seconds(s, self.stages[s].options[c]) for s, c in plan.items())
        return self.map_seconds + self.shuffle_seconds + self.reduce_seconds + sum(added)


def workload(measurements: Measurements, target: Target, cpu_speed: float) -> Workload:
    calibration, job, history = measurements.calibration, measurements.job, measurements.history
    # The calibration's nanoseconds, as seconds here and then on the cluster.
    unit = NANO * measurements.reference_seconds / calibration.reference_seconds / cpu_speed
    stages = {
        stage: _load(stage, samples, measurements, target, unit, cpu_speed)
        for stage, samples in measurements.stages.items()
    }
    if history:
        stages = _fit_sizes(stages, measurements, history)
    raw = {stage: load.raw_bytes for stage, load in stages.items()}
    cost = target.job_cost(calibration)
    emitted = (history and history.map_output_records) or job.emitted_records
    mapping = cost.per_input_byte_ns * raw["input"] + cost.per_shuffle_record_ns * emitted
    passes = max(1, job.shuffle_passes - (not calibration.reducers_spill))
    write, read = {}, {}  # one pass with no codec
    for stage, load in stages.items():
        plain, _ = target.cost(calibration, stage, "none")
        amounts = load.raw_bytes, load.records, load.raw_bytes
        write[stage], read[stage] = (way.overhead_ns(*amounts) for way in (plain.write, plain.read))
    spill = write["map_output"], read["map_output"]
    shuffling = cost.per_shuffle_byte_ns * raw["map_output"] + passes * sum(spill)
    reducing = cost.per_output_byte_ns * raw["reduce_output"] + write["reduce_output"]
    scanning = max(read[stage] / max(raw[stage], 1) for stage in ("input", "reduce_output"))
    work = Workload(
        stages,
        job.reducers,
        passes,
        store_seconds=unit * write["input"],
        map_seconds=unit * (mapping + read["input"]) + job.user_map_seconds / cpu_speed,
        shuffle_seconds=unit * shuffling,
        pass_shares=(spill[0] / (shuffling or 1), spill[1] / (shuffling or 1)),
        reduce_seconds=unit * reducing + job.user_reduce_seconds / cpu_speed,
        scan_seconds_per_byte=unit * (cost.per_input_byte_ns + scanning),
        task_seconds=unit * cost.per_task_ms * 1e6,
    )
    if history and history.cpu_seconds:
        return _fit_cpu(work, current_plan(measurements), history.cpu_seconds)
    return work


def current_plan(measurements: Measurements) -> dict[Stage, str]:
    """The codecs in use. Where one is unknown or was not measured, no compression."""
    return {
        stage: next((m.codec for m in samples.candidates if m.codec == samples.current), "none")
        for stage, samples in measurements.stages.items()
    }


def _load(
    stage: Stage,
    samples: StageSamples,
    measurements: Measurements,
    target: Target,
    unit: float,
    cpu_speed: float,
) -> Load:
    if not samples.pieces:
        return Load(0, 0, [], {"none": Option("none", Projection(0, 0, 0, 0, 0), 0, 0, 0, True)})
    raw, records, history = samples.raw_bytes, samples.records, measurements.history
    if stage == "map_output" and history and history.shuffle_records and history.shuffle_raw_bytes:
        records = raw * history.shuffle_records / history.shuffle_raw_bytes  # of the real length
    plain, _ = target.cost(measurements.calibration, stage, "none")

    def added(cost: Cost, bare: Cost, library: float, stored: float) -> float:
        overhead = cost.overhead_ns(raw, records, stored)
        overhead -= bare.overhead_ns(raw, records, raw)
        return cost.library_factor * library / cpu_speed + overhead * unit

    options = {}
    for codec, projection in project(samples).items():
        cost, calibrated = target.cost(measurements.calibration, stage, codec)
        stored = projection.stored_bytes
        write = added(cost.write, plain.write, projection.compress_seconds, stored)
        read = added(cost.read, plain.read, projection.decompress_seconds, stored)
        options[codec] = Option(codec, projection, stored, write, read, calibrated)
    ratio_error = sampling_error(samples)
    return Load(raw, records, samples.files, options, samples.raw_error, ratio_error)


def _fit_sizes(
    stages: dict[Stage, Load], measurements: Measurements, history: JobHistory
) -> dict[Stage, Load]:
    """Bring the shuffle and the output to the counters. The input was sampled to them."""
    current = current_plan(measurements)
    shuffle, output = stages["map_output"], stages["reduce_output"]
    if shuffle.raw_bytes:
        in_use, stored = current["map_output"], history.shuffle_stored_bytes
        if history.shuffle_raw_bytes:
            shuffle = shuffle.scaled(history.shuffle_raw_bytes / shuffle.raw_bytes)
            if stored and in_use != "none":
                shuffle = _with_ratio(shuffle, stored / shuffle.options[in_use].stored_bytes)
        elif stored:
            shuffle = shuffle.scaled(stored / shuffle.options[in_use].stored_bytes)
    if output.raw_bytes and history.output_stored_bytes:
        in_use = current["reduce_output"]
        output = output.scaled(history.output_stored_bytes / output.options[in_use].stored_bytes)
    return stages | {"map_output": shuffle, "reduce_output": output}


def _with_ratio(load: Load, factor: float) -> Load:
    """The counters show how one codec does on the real bytes: the others are off by as much."""
    options = {
        codec: replace(
            option,
            stored_bytes=min(
                option.stored_bytes * factor, max(option.stored_bytes, load.raw_bytes)
            ),
        )
        for codec, option in load.options.items()
    }
    return replace(load, options=options | {"none": load.options["none"]})


def _fit_cpu(work: Workload, current: dict[Stage, str], cpu_seconds: float) -> Workload:
    """Scale the job's own work until, with today's codecs, it takes what it really took."""
    own = work.total_seconds({})
    if not own:
        return work
    factor = max(cpu_seconds - (work.total_seconds(current) - own), cpu_seconds / 10) / own
    return replace(
        work,
        map_seconds=work.map_seconds * factor,
        shuffle_seconds=work.shuffle_seconds * factor,
        reduce_seconds=work.reduce_seconds * factor,
        job_error=KNOWN_JOB_ERROR,
    )
