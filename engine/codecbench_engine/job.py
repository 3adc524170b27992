"""What the engine is handed: a job, its settings, its input, a codec and somewhere to write."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol

from codecbench_engine.records import Records

if TYPE_CHECKING:
    from codecbench_engine.context import Task

Mapper = Callable[[Iterator[bytes], "Task"], Iterator[Records]]
"""From buffers of whole lines to records. It counts MAP_INPUT_RECORDS."""

Reducer = Callable[[Iterator[Records], "Task"], Iterator[Records]]
"""From one partition's sorted records to records. A key may span batches."""

Sink = Callable[[Iterator[Records], "Task"], None]
"""Consumes a task's output, and writes its part file."""


@dataclass(frozen=True)
class Job:
    mapper: Mapper
    reducer: Reducer | None = None
    """None passes the sorted records through."""
    combiner: Reducer | None = None
    values: Literal["any", "alike", "added", "ones"] = "any"
    """A promise that the values are all alike, that the combiner adds them, or both."""

    @property
    def order_shows(self) -> bool:
        """Whether the order of a key's values can show in the map output, so must be kept."""
        return self.values == "any" or (self.values == "added" and not self.combiner)

    @property
    def tallies(self) -> bool:
        """Whether the combiner can be handed one record that holds a count, for that many ones."""
        return self.values == "ones" and self.combiner is not None


class Split(NamedTuple):
    """One map task's input."""

    name: str
    path: str
    read: Callable[["Task"], Iterable[bytes]]
    """Buffers of whole lines, of about 1 MiB."""


class Encoder(Protocol):
    """One compressed stream in the making."""

    piece_size: int
    parallel: bool

    def start(self) -> bytes: ...
    def pack(self, piece: memoryview, before: memoryview) -> Any: ...
    def join(self, packed: Any) -> bytes: ...
    def finish(self, size: int) -> bytes: ...


class Codec(Protocol):
    @property
    def chunk_limit(self) -> int | None: ...
    def encoder(self) -> Encoder: ...
    def decompress(self, data: bytes, /) -> bytes: ...
    def reader(self, source: Any, /) -> Any: ...


@dataclass(frozen=True)
class Settings:
    """The defaults are Hadoop's."""

    reducers: int = 1
    sort_mb: int = 100
    spill_percent: float = 0.8
    sort_factor: int = 10
    combine_min_spills: int = 3
    codec: Codec | None = None
    """For map output."""
    disk_rate: float | None = None
    network_rate: float | None = None
    """Bytes a second, shared by all tasks."""
