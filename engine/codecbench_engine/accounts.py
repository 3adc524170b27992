"""What a job counts, and where its time goes."""

import threading
from collections import Counter
from collections.abc import Iterable, Iterator
from time import perf_counter, thread_time
from typing import NamedTuple, TypeVar

Item = TypeVar("Item")

# As Hadoop prints them, in its order.
COUNTERS = {
    "MAP_INPUT_RECORDS": "Map input records",
    "MAP_OUTPUT_RECORDS": "Map output records",
    "MAP_OUTPUT_BYTES": "Map output bytes",
    "MAP_OUTPUT_MATERIALIZED_BYTES": "Map output materialized bytes",
    "COMBINE_INPUT_RECORDS": "Combine input records",
    "COMBINE_OUTPUT_RECORDS": "Combine output records",
    "REDUCE_INPUT_GROUPS": "Reduce input groups",
    "REDUCE_SHUFFLE_BYTES": "Reduce shuffle bytes",
    "REDUCE_INPUT_RECORDS": "Reduce input records",
    "REDUCE_OUTPUT_RECORDS": "Reduce output records",
    "SPILLED_RECORDS": "Spilled Records",
    "SHUFFLED_MAPS": "Shuffled Maps ",
    "FAILED_SHUFFLE": "Failed Shuffles",
    "MERGED_MAP_OUTPUTS": "Merged Map outputs",
}
MAP_ONLY_COUNTERS = (
    "MAP_INPUT_RECORDS",
    "MAP_OUTPUT_RECORDS",
    "SPILLED_RECORDS",
    "FAILED_SHUFFLE",
    "MERGED_MAP_OUTPUTS",
)

PHASES = (
    "read",
    "map",
    "sort",
    "combine",
    "spill",
    "compress",
    "fetch",
    "decompress",
    "merge",
    "reduce",
    "write",
    "output_compress",
    "user_map",
    "user_combine",
    "user_reduce",
    "disk_wait",
    "network_wait",
)


class Counters:
    """Hadoop's counters by name, and a job's own by (group, name). Safe across threads."""

    def __init__(self) -> None:
        self.values: Counter[str | tuple[str, str]] = Counter()
        self._lock = threading.Lock()

    def add(self, counter: str | tuple[str, str], amount: int = 1) -> None:
        with self._lock:
            self.values[counter] += amount


class Spent(NamedTuple):
    """Summed over threads, so the phases can add up to more than the job's wall time."""

    seconds: float
    cpu_seconds: float


class Clock:
    """`with clock("sort"):` charges the block to that phase, less any phases inside it."""

    def __init__(self) -> None:
        self._timers: dict[int, _Timer] = {}

    def __call__(self, phase: str) -> "_Timer":
        timer = self._timer()
        timer.entering = phase
        return timer

    def timed(self, phase: str, items: Iterable[Item]) -> Iterator[Item]:
        """The same items, with the time taken to make each charged to `phase`."""
        source = iter(items)
        while True:
            with self(phase):
                item = next(source, None)
            if item is None:
                return
            yield item

    def add_cpu(self, phase: str, seconds: float) -> None:
        """Charge CPU time that another process spent."""
        self._timer().cpu[phase] += seconds

    def totals(self) -> dict[str, Spent]:
        timers = self._timers.values()
        spent = {
            phase: Spent(sum(t.wall[phase] for t in timers), sum(t.cpu[phase] for t in timers))
            for phase in PHASES
        }
        return {phase: total for phase, total in spent.items() if any(total)}

    def _timer(self) -> "_Timer":
        thread = threading.get_ident()
        return self._timers.get(thread) or self._timers.setdefault(thread, _Timer())


class _Timer:
    """One thread's stack of phases."""

    def __init__(self) -> None:
        self.wall, self.cpu = dict.fromkeys(PHASES, 0.0), dict.fromkeys(PHASES, 0.0)
        self.entering = ""
        self._stack: list[str] = []
        self._wall_mark = self._cpu_mark = 0.0

    def __enter__(self) -> None:
        self._charge()
        self._stack.append(self.entering)

    def __exit__(self, *_: object) -> None:
        self._charge()
        self._stack.pop()

    def _charge(self) -> None:
        wall, cpu = perf_counter(), thread_time()
        if self._stack:
            self.wall[self._stack[-1]] += wall - self._wall_mark
            self.cpu[self._stack[-1]] += cpu - self._cpu_mark
        self._wall_mark, self._cpu_mark = wall, cpu
