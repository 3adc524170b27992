"""Work on several threads, with results in order and a bound on the memory in flight."""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Generic, TypeVar

from codecbench.codecs.source import Source
from codecbench.errors import CodecbenchError
from codecbench.units import MiB

if TYPE_CHECKING:
    from concurrent.futures import Future, ThreadPoolExecutor

T = TypeVar("T")
Job = tuple[Callable[[], T], int]
"""Work, and about how many bytes it holds."""

MOST_THREADS = 256
_JOBS_A_THREAD = 6  # so that none runs dry while the thread that feeds them waits for a core
_BYTES_IN_FLIGHT = 80 * MiB


def default_threads() -> int:
    """One for each core that this process may use, up to the eight that a disk can feed."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, 8)


def thread_count(threads: int | None) -> int:
    if threads is not None and not 1 <= threads <= MOST_THREADS:
        raise CodecbenchError(f"The number of threads is from 1 to {MOST_THREADS}, not {threads}.")
    return threads or default_threads()


class Pipeline(Generic[T]):
    """Runs jobs on `threads` threads, and hands back their results in the order given."""

    def __init__(self, threads: int) -> None:
        self._threads, self._most_jobs = threads, _JOBS_A_THREAD * threads
        self._pool: ThreadPoolExecutor | None = None
        self._pending: deque[tuple[Future[T], int]] = deque()
        self._weight = 0

    def submit(self, work: Callable[[], T], weight: int) -> Iterator[T]:
        """Start `work`, and yield the results that must be taken before more can start."""
        if not threading.main_thread().is_alive():  # Python is ending, and starts no more jobs.
            yield from self.drain()
            yield work()
            return
        if self._pool is None:
            from concurrent.futures import ThreadPoolExecutor  # small files never need it

            self._pool = ThreadPoolExecutor(self._threads)
            # Once glibc has freed a block this large, it reuses smaller ones, where before it
            # would map and fault in each anew. The pages are never touched.
            bytes(12 * MiB)
        self._pending.append((self._pool.submit(work), weight))
        self._weight += weight
        while len(self._pending) > self._most_jobs or self._weight > _BYTES_IN_FLIGHT:
            yield self._next()

    def drain(self) -> Iterator[T]:
        while self._pending:
            yield self._next()

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)
        self._pending.clear()

    def _next(self) -> T:
        future, weight = self._pending.popleft()
        self._weight -= weight
        return future.result()


def in_order(jobs: Iterable[Job[T]], threads: int) -> Generator[T, None, None]:
    """The result of each job. If listing the jobs fails, the earlier results still come first."""
    jobs = iter(jobs)
    pipeline = Pipeline[T](threads)
    try:
        for work, _ in jobs:
            yield work()  # The first job is the only one of a small file, and needs no thread.
            if threads > 1:
                break
        while True:
            try:
                job = next(jobs, None)
            except Exception:
                yield from pipeline.drain()
                raise
            if job is None:
                break
            yield from pipeline.submit(*job)
        yield from pipeline.drain()
    finally:
        pipeline.close()


def ahead(pieces: Iterator[bytes], source: Source, threads: int) -> Iterator[bytes]:
    """For a format that only one thread can decode: does so while the caller uses the last piece.

    A thread that waits on a pipe cannot be stopped, so only files are read ahead.
    """
    size, allowed = 0, threads > 1 and source.seekable()
    for piece in pieces:
        yield piece
        size += len(piece)
        if allowed and size > MiB:
            break
    else:
        return
    pipeline = Pipeline[bytes | None](1)
    try:
        while True:
            for made in pipeline.submit(lambda: next(pieces, None), 0):
                if made is None:
                    return
                yield made
    finally:
        pipeline.close()


def in_batches(jobs: Iterable[Job[T]], threads: int) -> Iterator[T]:
    """As `in_order`, for jobs so small that only a megabyte of them is worth handing over."""
    if threads == 1:
        yield from (work() for work, _ in jobs)
        return
    for results in in_order(batched(jobs), threads):
        yield from results


def batched(jobs: Iterable[Job[T]]) -> Iterator[Job[list[T]]]:
    batch, total = list[Callable[[], T]](), 0
    try:
        for work, weight in jobs:
            batch.append(work)
            total += weight
            if total >= MiB or len(batch) == 256:
                yield partial(_run_all, batch), 2 * total
                batch, total = [], 0
    except Exception:
        yield partial(_run_all, batch), 2 * total
        raise
    if batch:
        yield partial(_run_all, batch), 2 * total


def _run_all(batch: list[Callable[[], T]]) -> list[T]:
    return [work() for work in batch]
