"""New advice from a stored result."""

from typing import Any, get_args

from msgspec import structs

from codecbench.advice.advise import advise
from codecbench.advice.profiles import load_calibration, load_cluster
from codecbench.errors import CodecbenchError, suggest
from codecbench.outputs import StrPath
from codecbench.results.cluster import Cluster
from codecbench.results.tune import Objective, TuneResult


def readvise(
    result: TuneResult,
    *,
    cluster: Cluster | StrPath | None = None,
    objective: Objective | None = None,
    calibration: StrPath | None = None,
    **profile: Any,
) -> TuneResult:
    """New advice from old measurements. `profile` changes keys of the cluster, such as `nodes`."""
    require_objective(objective or result.objective)
    measurements = result.measurements
    if calibration:
        measurements = structs.replace(measurements, calibration=load_calibration(calibration))
    changed = load_cluster(cluster or result.cluster, **profile)
    advice = advise(measurements, changed, objective or result.objective)
    # A verification speaks only for the plans that it ran.
    verification = result.verification if advice.config.plan == result.config.plan else None
    return structs.replace(
        advice, created=result.created, machine=result.machine, verification=verification
    )


def require_objective(given: str) -> None:
    if given not in (known := get_args(Objective)):
        raise CodecbenchError(f"There is no objective called {given}. {suggest(given, known)}")
