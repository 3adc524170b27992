"""Taking samples of one case."""

import math
from typing import Protocol

from msgspec.structs import replace

from codecbench.benchmarking.memory import peak_memory_of, settle_allocator
from codecbench.benchmarking.subjects import Subject
from codecbench.benchmarking.timing import Clocks, time_calls, time_reference
from codecbench.errors import CodecbenchError
from codecbench.results.bench import Facts, Measurement, Round

WARM_UP_BELOW = 0.02  # seconds; a longer call hardly notices that the caches were cold
MOST_CALLS = 100_000


class Probe(Protocol):
    """A case that can be measured, in this process or another."""

    def first_pass(self) -> Facts:
        """Run it once, for its sizes and memory."""

    def sample(self, seconds: float) -> Round | str:
        """Time each phase for about that long. A string says why the round trip failed."""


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
            peak = peak_memory_of(lambda: self._time_phases(0))
            raw, stored = self._subject.verify()
        except Exception as error:  # a plug-in may raise anything, and that is a finding
            return replace(self._facts, failure=_describe(error))
        return replace(self._facts, raw_bytes=raw, stored_bytes=stored, peak_memory_bytes=peak)

    def sample(self, seconds: float) -> Round | str:
        try:
            cpu, wall = self._time_phases(seconds)
            self._subject.verify()
        except Exception as error:
            return _describe(error)
        return Round(cpu, wall, time_reference(self._clocks) if self._reference else None)

    def _time_phases(self, seconds: float) -> tuple[dict[str, float], dict[str, float]]:
        cpu, wall = {}, {}
        for phase, work in self._subject.phases.items():
            call = self._call_seconds[phase]
            if call < WARM_UP_BELOW:
                work()
            calls = max(1, round(seconds / max(call, seconds / MOST_CALLS))) if seconds else 1
            cpu[phase], wall[phase] = time_calls(work, calls, self._clocks)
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


def _describe(error: Exception) -> str:
    return str(error) if isinstance(error, CodecbenchError) else f"{type(error).__name__}: {error}"
