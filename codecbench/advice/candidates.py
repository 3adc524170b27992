"""Priced candidates as a result lists them, with their intervals."""

import math

from codecbench.advice.choice import Z90
from codecbench.advice.model import Model, Priced
from codecbench.advice.waves import Time
from codecbench.results.base import Stage
from codecbench.results.measurements import StageSamples
from codecbench.results.tune import Candidate, Interval


def describe(
    model: Model, stage: Stage, priced: Priced, none: Priced, samples: StageSamples
) -> Candidate:
    """`none` is the same stage with no codec."""
    option, load = priced.option, model.work.stages[stage]
    projection, is_none = option.projection, priced.codec == "none"
    measured = next((each for each in samples.candidates if each.codec == priced.codec), None)
    ratio_error = 0 if is_none else math.hypot(load.ratio_error, projection.size_error)
    starting = priced.starting_seconds / (sum(priced.time) or 1)

    def bounds(time: Time, baseline: Time, storage: float = 0) -> Interval:
        computing, own = time.cpu + time.waiting, baseline.cpu + baseline.waiting
        total = sum(time) + storage
        error = math.hypot(
            min(own, computing) * model.work.job_error,
            max(0, computing - own) * option.cpu_error,
            (total - computing) * ratio_error,
            (total - sum(time) * starting) * load.raw_error,
        )
        return _interval(total, error / total if total else 0)

    def speed(seconds: float) -> float | None:
        return samples.raw_bytes / seconds if seconds else None

    dollars = priced.score("cost")
    return Candidate(
        codec=priced.codec,
        stored_bytes=round(option.stored_bytes),
        seconds=sum(priced.time),
        cpu_seconds=priced.time.cpu,
        waiting_seconds=priced.time.waiting,
        disk_seconds=priced.time.disk,
        network_seconds=priced.time.network,
        job_seconds=sum(priced.in_job),
        codec_cpu_seconds=model.work.codec_seconds(stage, option),
        dollars=dollars,
        storage_dollars=priced.storage_dollars,
        dollars_a_month=dollars * model.cluster.runs_per_month,
        stored_bytes_interval=_interval(
            round(option.stored_bytes), math.hypot(ratio_error, load.raw_error)
        ),
        seconds_interval=bounds(priced.time, none.time),
        dollars_interval=bounds(priced.rent, none.rent, priced.storage_dollars),
        tasks=priced.tasks,
        ratio=load.raw_bytes / option.stored_bytes if option.stored_bytes else 1,
        compress_bytes_per_second=speed(projection.compress_seconds),
        decompress_bytes_per_second=speed(projection.decompress_seconds),
        splittable=model.target.splits(stage, priced.codec),
        requires=model.target.requires(stage, priced.codec),
        calibrated=option.calibrated,
        dropped=bool(measured and measured.dropped),
        library=measured.library if measured else "",
    )


def _interval(value: float, error: float) -> Interval:
    """Errors multiply, so that a wide interval still stays above zero."""
    factor = math.exp(Z90 * min(error, 5))
    return value / factor, value * factor
