"""A machine whose clocks move only when pretend work is done, and results made to order."""

import random

from codecbench.benchmarking.meter import Meter
from codecbench.benchmarking.timing import Clocks
from codecbench.errors import CodecbenchError
from codecbench.results.base import Machine
from codecbench.results.bench import (
    BenchResult,
    Case,
    Dataset,
    Facts,
    Measurement,
    Round,
    Selection,
)


class FakeMachine:
    """`noise` is the spread of a call; `spells`, the chance that a slow spell starts or ends."""

    def __init__(self, seed=0, noise=0.0, spells=0.0):
        self.cpu = self.wall = 0.0
        self.rng, self.noise, self.spells, self.slow = random.Random(seed), noise, spells, False
        self.clocks = Clocks(lambda: self.cpu, lambda: self.wall)
        self.calls = []

    def work(self, name, seconds, threads=1):
        self.slow ^= self.rng.random() < self.spells
        seconds *= self.rng.lognormvariate(0, self.noise) * (1.6 if self.slow else 1)
        self.cpu += seconds
        self.wall += seconds / threads
        self.calls.append(name)

    def meter(self, name, seconds, **options):
        return Meter(FakeSubject(self, name, seconds, **options), "data", self.clocks, False)


class FakeSubject:
    library, splitting = "lib 1", "no"

    def __init__(self, machine, name, seconds, threads=1, stored=400, breaks_at=None):
        self.machine, self.stored, self.breaks_at, self.verified = machine, stored, breaks_at, 0
        self.phases = {
            "compress": lambda: machine.work(name, seconds, threads),
            "decompress": lambda: machine.work(name, seconds / 4, threads),
        }

    def verify(self):
        self.machine.work("verify", 0.001)
        self.verified += 1
        if self.verified == self.breaks_at:
            raise CodecbenchError("it gave back other bytes")
        return 1000, self.stored


def case(name, **options):
    return Case(f"logs/{name}", "logs", name, **options)


def measurement(name, seconds=0.01, *, reference=0.001, rounds=30, noise=0.01, facts=(), **options):
    rng = random.Random(f"{name}{seconds}")
    samples = []
    for _ in range(rounds):
        times = {
            phase: seconds * share * rng.lognormvariate(0, noise)
            for phase, share in (("compress", 1), ("decompress", 0.25))
        }
        samples.append(Round(times, times, reference))
    known = {"library": "lib 1", "splitting": "no", "data_sha256": "data"}
    known |= {"raw_bytes": 1_000_000, "stored_bytes": 100_000}
    return Measurement(case(name, **options), Facts(**known | dict(facts)), samples)


def result(*measurements, cpu="Chip A", cores=2, reference="zlib 1", **options):
    return BenchResult(
        machine=Machine(cpu, cores, "Linux x86_64", "3.11.0"),
        selection=Selection("ci"),
        reference=reference,
        complete=True,
        datasets=[Dataset("logs", "generated logs with seed 0", 1_000_000)],
        cases=list(measurements),
        **options,
    )
