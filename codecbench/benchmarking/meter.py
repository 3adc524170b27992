"""Taking samples of one case."""

import math
from typing import Protocol

from msgspec.structs import replace

from codecbench.benchmarking.memory import peak_memory_of, settle_allocator
from codecbench.benchmarking.subjects import Subject
from codecbench.benchmarking.timing import Clocks, time_calls, time_reference
from codecbench.errors import CodecbenchError
from codecbench.results.bench import Facts, Measurement, Round

SAMPLE_SECONDS = 0.002  # of a phase: short, so that neighbouring samples meet the same machine
WARM_UP_BELOW = 0.02  # seconds; a longer call hardly notices that the caches were cold
MOST_BATCHES = 8
SHORTEST_CALL = 1e-7  # seconds, should a coarse clock read 0


class Probe(Protocol):
    """A case that can be measured, in this process or another."""

    def first_pass(self) -> Facts:
        """Run it once, for its sizes and memory."""

    def sample(self) -> Round | str:
        """Time each phase. A string says why the round trip failed."""


class Meter:
    """A Probe in this process."""

    def __init__(
        self, subject: Subject, data_sha256: str, clocks: Clocks, reference: bool = True
    ) -> None:
        self._subject, self._clocks, self._reference = subject, clocks, reference
        self._facts = Facts(subject.library, subject.splitting, data_sha256)
        self._call_seconds = dict.fromkeys(subject.phases, math.inf)

    def first_pass(self) -> Facts:
        settle_allocator()
        try:
            peak = peak_memory_of(self._time_phases)
            raw, stored = self._subject.verify()
        except Exception as error:  # a plug-in may raise anything, and that is a finding
            return replace(self._facts, failure=describe_failure(error))
        return replace(self._facts, raw_bytes=raw, stored_bytes=stored, peak_memory_bytes=peak)

    def sample(self) -> Round | str:
        try:
            cpu, wall = self._time_phases()
            self._subject.verify()
        except Exception as error:
            return describe_failure(error)
        return Round(cpu, wall, time_reference(self._clocks) if self._reference else None)

    def _time_phases(self) -> tuple[dict[str, float], dict[str, float]]:
        """Each phase's quickest batch of calls: cold caches and interruptions only add time."""
        cpu, wall = {}, {}
        for phase, work in self._subject.phases.items():
            call = max(self._call_seconds[phase], SHORTEST_CALL)
            calls = max(1, round(SAMPLE_SECONDS / call)) + (call < WARM_UP_BELOW)
            batches = min(calls, MOST_BATCHES)
            times = [time_calls(work, calls // batches, self._clocks) for _ in range(batches)]
            cpu[phase], wall[phase] = map(min, zip(*times, strict=True))
            # Waiting for a core stretches only the wall time, and threads only the CPU time.
            self._call_seconds[phase] = min(cpu[phase], wall[phase])
        return cpu, wall


def record(measurement: Measurement, sample: Round | str) -> None:
    """Add a sample. Timings of work that went wrong mean nothing, so a failure drops them."""
    if isinstance(sample, Round):
        measurement.rounds.append(sample)
    else:
        measurement.facts = replace(measurement.facts, failure=sample)
        measurement.rounds.clear()


def describe_failure(error: Exception) -> str:
    return str(error) if isinstance(error, CodecbenchError) else f"{type(error).__name__}: {error}"
