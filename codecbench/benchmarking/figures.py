"""The figures that people read, worked out from a case's raw samples."""

import math
from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

from codecbench.benchmarking.estimates import median_estimate
from codecbench.results.bench import Measurement

RISK = 0.025  # on each side of a 95% interval
NOISY = 0.10  # an interval that reaches this far from the median, or as much time off the core


class PhaseFigures(NamedTuple):
    """Medians. `low` and `high` bound the speed, if there were enough rounds to."""

    wall_seconds: float
    cpu_seconds: float | None
    speed: float  # raw bytes a second
    low: float | None
    high: float | None
    noisy: bool


class Figures(NamedTuple):
    measurement: Measurement
    ratio: float | None
    phases: dict[str, PhaseFigures]

    @property
    def flag(self) -> str:
        """Why not to rely on the timings, if there is a reason."""
        if self.measurement.facts.failure:
            return "failed"
        if any(phase.low is None for phase in self.phases.values()):
            return "few rounds"
        return "noisy" if any(phase.noisy for phase in self.phases.values()) else ""


def figures(measurement: Measurement) -> Figures:
    facts = measurement.facts
    ratio = facts.raw_bytes / facts.stored_bytes if facts.stored_bytes else None
    phases = {phase: _phase(measurement, phase) for phase in measurement.phases}
    return Figures(measurement, ratio, phases)


def pareto_front(points: Sequence[tuple[float, float]]) -> list[bool]:
    """For each point, whether no other is as high on both axes and higher on one."""
    front, best = set(), -math.inf
    for x, y in sorted(points, reverse=True):
        if y > best:
            front.add((x, y))
            best = y
    return [point in front for point in points]


def _phase(measurement: Measurement, phase: str) -> PhaseFigures:
    times = walls = measurement.seconds(phase, "wall")
    cpus = measurement.seconds(phase, "cpu") if measurement.rounds[0].cpu_seconds else []
    if cpus and not measurement.case.parallel:
        times = list(map(min, cpus, walls))  # waiting for a core is not the codec's doing
    seconds, shortest, longest = median_estimate([max(t, 1e-12) for t in times], RISK, RISK)
    wall, cpu, size = median(walls), median(cpus) if cpus else None, measurement.facts.raw_bytes
    if math.isinf(longest):
        return PhaseFigures(wall, cpu, size / seconds, None, None, True)
    noisy = max(longest - seconds, seconds - shortest, wall - seconds) > seconds * NOISY
    return PhaseFigures(wall, cpu, size / seconds, size / longest, size / shortest, noisy)
