"""The one place where a codec is timed."""

import random
import time
import zlib
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple, Protocol

from codecbench.errors import CodecbenchError
from codecbench.results.timing import Timing

Clock = Callable[[], float]

SHORT_REFERENCE = f"32 KiB through zlib {zlib.ZLIB_RUNTIME_VERSION}"


class Clocks(NamedTuple):
    """CPU time is the whole process's, so that it counts a codec's own threads."""

    cpu: Clock = time.process_time
    wall: Clock = time.perf_counter


class Coder(Protocol):
    """Anything that can be measured: a codec, a Spark shuffle framing, a Parquet rewrite."""

    @property
    def spec(self) -> str: ...
    @property
    def library(self) -> str: ...
    def compress(self, data: bytes, /) -> bytes: ...
    def decompress(self, data: bytes, /) -> bytes: ...


def time_round_trip(
    coder: Coder, streams: Sequence[bytes], clock: Clock = time.thread_time
) -> Timing:
    """Compress and decompress each stream on its own, and check the result off the clock."""
    start = clock()
    packed = [coder.compress(stream) for stream in streams]
    middle = clock()
    unpacked = [coder.decompress(stream) for stream in packed]
    end = clock()
    require_round_trip(coder, streams, unpacked)
    return Timing(sum(map(len, streams)), sum(map(len, packed)), middle - start, end - middle)


def require_round_trip(coder: Coder, streams: Sequence[bytes], unpacked: list[bytes]) -> None:
    if unpacked != list(streams):
        raise CodecbenchError(
            f"{coder.spec} ({coder.library}) did not give back what it was given."
        )


def time_calls(work: Callable[[], object], calls: int, clocks: Clocks) -> tuple[float, float]:
    """CPU and wall seconds a call. The wall clock is read inside, being far cheaper to read."""
    cpu_start, wall_start = clocks.cpu(), clocks.wall()
    for _ in range(calls):
        work()
    wall_end, cpu_end = clocks.wall(), clocks.cpu()
    return (cpu_end - cpu_start) / calls, (wall_end - wall_start) / calls


def time_reference(clocks: Clocks) -> float:
    """CPU time of a cut of the reference workload, brief enough to take beside every sample."""
    text = _reference_text()[: 32 * 1024]

    def work() -> None:
        zlib.decompress(zlib.compress(text, 6))

    return min(time_calls(work, 1, clocks)[0] for _ in range(2))


def reference_seconds(clock: Clock = time.thread_time) -> float:
    """CPU time of a fixed workload, by which timings carry from one machine to another."""
    text = _reference_text()
    times = []
    for _ in range(5):
        start = clock()
        zlib.decompress(zlib.compress(text, 6))
        times.append(clock() - start)
    return min(times)


@cache
def _reference_text() -> bytes:
    rng = random.Random(0)
    words = [rng.randbytes(rng.randint(1, 5)).hex() for _ in range(2000)]
    return " ".join(rng.choices(words, k=40_000)).encode()
