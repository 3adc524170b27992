"""Work that is done file by file, on local threads or wherever a mapper sends it."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from codecbench.codecs.parallel import default_threads, in_batches
from codecbench.datasets.listing import DataFile
from codecbench.progress import Progress
from codecbench.scale_out import Mapper

T = TypeVar("T")


def for_each_file(
    work: Callable[[DataFile], T],
    files: Sequence[DataFile],
    mapper: Mapper | None,
    progress: Progress,
    step: str,
) -> list[T]:
    if mapper:
        results = mapper(work, files)
    else:
        results = in_batches(
            ((partial(work, file), weight(file.size)) for file in files), default_threads()
        )
    done, total, gathered = 0, sum(file.size for file in files), []
    progress(step, done, total)
    for file, result in zip(files, results, strict=True):
        gathered.append(result)
        done += file.size
        progress(step, done, total)
    return gathered


def weight(size: int) -> int:
    """What streaming through that many bytes holds in memory, as thread pools count it."""
    return min(size, 2**22)
