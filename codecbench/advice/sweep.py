"""The same advice across network speeds, for charts and the slider."""

from typing import NamedTuple

from codecbench.advice.advise import chooser_for
from codecbench.advice.candidates import describe
from codecbench.advice.choice import Chooser
from codecbench.advice.model import Model
from codecbench.advice.profiles import load_cluster
from codecbench.results.base import Stage
from codecbench.results.tune import Candidate, TuneResult

# From 10 Mbit/s to 100 Gbit/s, in bytes a second.
NETWORKS = [step * 10**power / 8 for power in range(7, 11) for step in (1, 2.5, 5)] + [1e11 / 8]


class StageStop(NamedTuple):
    recommended: str
    candidates: list[Candidate]  # best first


class Stop(NamedTuple):
    network: float
    stages: dict[Stage, StageStop]


def sweep(result: TuneResult) -> list[Stop]:
    """From slow to fast. The profile's own network is one of the stops."""
    chooser = chooser_for(result.measurements, result.cluster, result.objective)
    speeds = sorted({*NETWORKS, float(result.cluster.network)})
    return [_stop(result, chooser, speed) for speed in speeds]


def _stop(result: TuneResult, own: Chooser, network: float) -> Stop:
    model = Model(own.model.work, load_cluster(result.cluster, network=network), own.model.target)
    chooser = Chooser(model, own.objective, own.current)
    stages = {}
    for stage, codec in chooser.plan().items():
        none, samples = chooser.priced[stage]["none"], result.measurements.stages[stage]
        ranked = sorted(chooser.ranked(stage), key=lambda each: each.codec != codec)
        stages[stage] = StageStop(
            codec, [describe(chooser.model, stage, each, none, samples) for each in ranked]
        )
    return Stop(network, stages)
