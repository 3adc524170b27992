"""A job's map tasks: Hadoop's splits of the input, each with a way to read it."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, BinaryIO, cast

from codecbench_engine import job as engine
from codecbench_engine.context import Task

from codecbench.datasets.lines import read_split
from codecbench.datasets.listing import DataFile
from codecbench.datasets.splits import Split, combine_splits, plan_splits
from codecbench.runtimes.local.properties import Properties


def map_inputs(
    files: Sequence[DataFile], properties: Properties, *, streaming: bool
) -> list[engine.Split]:
    total = sum(file.size for file in files)
    if properties.input_format == "CombineTextInputFormat":
        groups = combine_splits(files, properties.max_split or total + 1)
    else:
        # Streaming is built on the old API, which aims at a number of maps.
        goal = total // properties.maps if streaming else total
        most = min(goal, properties.max_split or total, properties.block_size)
        groups = [[split] for split in plan_splits(files, max(properties.min_split, most))]
    groups.sort(key=_stored_bytes, reverse=True)  # As Hadoop does. It also keeps the cores busy.
    return [
        engine.Split(_name(group), group[0].file.name, partial(_read, group)) for group in groups
    ]


def _stored_bytes(group: list[Split]) -> int:
    return sum(split.length for split in group)


def _name(group: list[Split]) -> str:
    first, others = group[0], f" and {len(group) - 1:,} more" if len(group) > 1 else ""
    return f"{first.file.name}, bytes {first.start:,} to {first.end:,}{others}"


def _read(group: list[Split], task: Task) -> Iterator[bytes]:
    context = task.context
    threads = context.crew.cores if context.crew.has_idle_core else 1
    # Probing a file's head and finishing a last line are ours, so only the split's bytes count.
    unpaid = _stored_bytes(group)
    context.counters.add("BYTES_READ", unpaid)

    def pay(size: int) -> None:
        nonlocal unpaid
        size = min(size, unpaid)
        unpaid -= size
        context.move("FILE_BYTES_READ", size)

    for split in group:
        if context.settings.disk_rate:
            split = split._replace(file=_MeteredFile.of(split.file, pay))
        yield from read_split(split, threads)
    pay(unpaid)


class _MeteredFile(DataFile):
    pay: Callable[[int], None]

    @classmethod
    def of(cls, file: DataFile, pay: Callable[[int], None]) -> DataFile:
        metered = cls(*file)
        metered.pay = pay
        return metered

    def open(self) -> BinaryIO:
        return cast(BinaryIO, _MeteredStream(super().open(), self.pay))


class _MeteredStream:
    def __init__(self, stream: BinaryIO, pay: Callable[[int], None]) -> None:
        self._stream, self._pay = stream, pay

    def read(self, size: int = -1) -> bytes:
        data = self._stream.read(size)
        self._pay(len(data))
        return data

    read1 = read

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def __enter__(self) -> "_MeteredStream":
        return self

    def __exit__(self, *_: object) -> None:
        self._stream.close()
