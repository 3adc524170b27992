"""Correcting a sample for its mix.

Codecs need long stretches, so a sample has few, and may hold too much of one kind of data. Short
probes are cheap and can go everywhere. The sample is off by as much as its own probes differ from
those of the whole dataset.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from codecbench.advice.projection import systematic_error
from codecbench.datasets.listing import DataFile
from codecbench.datasets.sampling import Stretch, spread
from codecbench.units import KiB
from codecbench.workflows.tuning.growth import Growth
from codecbench.workflows.tuning.pieces import pilot_bytes
from codecbench.workflows.tuning.text_tasks import Task

_PROBES, _PROBE_BYTES = 400, 32 * KiB


class Mix(NamedTuple):
    """What is left of the dataset's probes once compressed, as a share, and its error."""

    density: float
    error: float
    raw_bytes: float

    def correction(self, tasks: Sequence[Task], streams: Sequence[list[bytes]]) -> Growth:
        """For a stage that has these streams from each of the tasks."""
        weights, sizes = np.array([(task.weight, task.size) for task in tasks]).T
        raw = weights * [sum(map(len, each)) for each in streams]
        unseen = 1 - sizes.sum() / self.raw_bytes
        if unseen < 0.01 or not raw.any():
            return Growth()
        stored = weights * [pilot_bytes(each) for each in streams]
        densities = np.array([_density(task.buffers, _PROBES // len(tasks)) for task in tasks])
        factor = self.density / np.average(densities, weights=weights * sizes)
        plain, corrected = (
            systematic_error(stored - guess * stored.sum() / guess.sum()) / stored.sum()
            for guess in (raw, raw * densities)
        )
        # A job that filters may keep nothing like its input. Then the probes only add doubt.
        if len(tasks) > 4 and plain < corrected:
            return Growth(ratio_error=math.hypot(plain * unseen**0.5, math.log(factor) / 2))
        error = math.hypot(corrected * unseen**0.5, self.error, math.log(factor) / 4)
        return Growth(ratio=float(factor), ratio_error=error)


def mix_of(files: Sequence[DataFile], stretches: list[Stretch]) -> Mix:
    """A probe of a compressed file would cost a whole block, so its stretches must do."""
    raw_bytes = sum(each.weight * len(each.data) for each in stretches)
    is_thin = len(stretches) < _PROBES / 2 and any(each.weight > 1 for each in stretches)
    if is_thin and not any(each.layout.codec for each in stretches):
        stretches = spread(files, _PROBES * _PROBE_BYTES, _PROBE_BYTES)
    amounts = np.array([each.weight * len(each.data) for each in stretches])
    densities = np.array([_density([each.data], _PROBES // len(stretches)) for each in stretches])
    density = float(np.average(densities, weights=amounts))
    error = systematic_error(amounts * (densities - density)) / (density * amounts.sum())
    return Mix(density, error if is_thin else 0, raw_bytes)


def _density(buffers: list[bytes], count: int) -> float:
    """Of at least a few probes, evenly spread."""
    places = [(each, at) for each in buffers for at in range(0, len(each), _PROBE_BYTES)]
    chosen = places[:: max(1, len(places) // max(count, 32))]
    probes = [each[at : at + _PROBE_BYTES] for each, at in chosen]
    return pilot_bytes(probes) / sum(map(len, probes))
