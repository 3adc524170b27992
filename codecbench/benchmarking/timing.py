"""The one place where a codec is timed."""

import random
import time
import zlib
from collections.abc import Callable, Sequence
from functools import cache
from typing import Protocol

from codecbench.errors import CodecbenchError
from codecbench.results.timing import Timing

Clock = Callable[[], float]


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
    if unpacked != list(streams):
        raise CodecbenchError(
            f"{coder.spec} ({coder.library}) did not give back what it was given."
        )
    return Timing(sum(map(len, streams)), sum(map(len, packed)), middle - start, end - middle)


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
