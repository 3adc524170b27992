"""Work that is done file by file, on local threads or wherever a mapper sends it."""

import threading
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Protocol, TypeVar

from codecbench.codecs.parallel import default_threads, in_batches
from codecbench.datasets.listing import DataFile
from codecbench.formats.storage import is_url
from codecbench.progress import Progress
from codecbench.scale_out import Mapper
from codecbench.units import MiB

T = TypeVar("T")
Outcome = TypeVar("Outcome", covariant=True)
Advance = Callable[[int], None]
"""Hears the offset that the work on one file has reached."""

REMOTE_THREADS = 8  # which mostly wait for the store


class Work(Protocol[Outcome]):
    def __call__(self, file: DataFile, *, advance: Advance = ...) -> Outcome: ...


def unheard(offset: int) -> None:
    """The Advance of work that nobody watches."""


def for_each_file(
    work: Work[T], files: Sequence[DataFile], mapper: Mapper | None, progress: Progress, step: str
) -> list[T]:
    done, total, lock = 0, sum(file.size for file in files), threading.Lock()
    reached = [0] * len(files)

    def advance(number: int, offset: int) -> None:
        nonlocal done
        with lock:
            done, reached[number] = done + offset - reached[number], offset
            progress(step, done, total)

    progress(step, done, total)
    jobs = [(partial(work, f, advance=partial(advance, n)), f.size) for n, f in enumerate(files)]
    results = []
    for number, result in enumerate(mapper(work, files) if mapper else on_threads(jobs, files)):
        results.append(result)
        advance(number, files[number].size)
    return results


def on_threads(
    jobs: Sequence[tuple[Callable[[], T], int]], files: Sequence[DataFile]
) -> Iterator[T]:
    """The results, in order, of jobs that each stream through so many bytes of these files."""
    remote = any(is_url(file.path) for file in files)
    least = MiB if remote else 0  # A request takes so long that no remote job is small.
    weighed = ((work, min(max(size, least), 4 * MiB)) for work, size in jobs)
    return in_batches(weighed, REMOTE_THREADS if remote else default_threads())
