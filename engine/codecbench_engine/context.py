"""What the tasks of a running job share."""

import threading
import time
from dataclasses import dataclass
from typing import Literal

from codecbench_engine.accounts import Clock, Counters
from codecbench_engine.crew import Crew
from codecbench_engine.errors import JobError
from codecbench_engine.job import Job, Settings
from codecbench_engine.records import Types
from codecbench_engine.scratch import Scratch


class Link:
    """A disk or a network that carries one transfer at a time, at `rate` bytes a second."""

    # A sleep this short would overshoot, so it is owed instead. Oversleeping is credited likewise.
    GRAIN = 0.002

    def __init__(self, rate: float | None, phase: str, crew: Crew, clock: Clock) -> None:
        self._rate, self._phase, self._crew, self._clock = rate, phase, crew, clock
        self._lock = threading.Lock()
        self._free_at = time.perf_counter()

    def carry(self, size: int) -> None:
        """Wait until `size` bytes have passed."""
        if self._rate is None:
            return
        with self._lock:
            now = time.perf_counter()
            self._free_at = max(self._free_at, now - self.GRAIN) + size / self._rate
            delay = self._free_at - now
        if delay > self.GRAIN:
            with self._clock(self._phase):
                self._crew.sleep(delay)


class Context:
    def __init__(self, job: Job, settings: Settings, scratch: Scratch, crew: Crew) -> None:
        self.job, self.settings, self.scratch, self.crew = job, settings, scratch, crew
        self.counters, self.clock = Counters(), Clock()
        self.disk = Link(settings.disk_rate, "disk_wait", crew, self.clock)
        self.network = Link(settings.network_rate, "network_wait", crew, self.clock)
        self._types: dict[str, Types] = {}

    def move(self, counter: Literal["FILE_BYTES_READ", "FILE_BYTES_WRITTEN"], size: int) -> None:
        """Count bytes that go to or from the disk, and wait for its throttle."""
        self.counters.add(counter, size)
        self.disk.carry(size)

    def agree(self, stage: str, types: Types) -> None:
        """A stage's first records set the types for all of its others."""
        expected = self._types.setdefault(stage, types)
        if types != expected:
            raise JobError(
                f"the {stage} has both {expected} and {types} records. "
                "Keep to one type of key and one type of value."
            )

    def types_of(self, stage: str) -> Types | None:
        return self._types.get(stage)


@dataclass(frozen=True)
class Task:
    context: Context
    kind: Literal["m", "r"]
    number: int
    path: str = ""
    """A map task's input file."""

    @property
    def part(self) -> str:
        return f"part-{self.kind}-{self.number:05}"
