"""What `tune` was asked, once its options are resolved."""

from dataclasses import dataclass
from functools import cached_property

from codecbench.datasets.listing import DataFile
from codecbench.results.cluster import Cluster
from codecbench.results.history import JobHistory
from codecbench.runtimes.local.jobs import JobSpec


@dataclass(frozen=True)
class Question:
    files: list[DataFile]
    job: JobSpec
    cluster: Cluster
    history: JobHistory | None
    sample_bytes: int
    dataset_size: int | None = None  # as stored, if the files are only a part or a stand-in
    file_size: int | None = None  # likewise, for each file

    @cached_property
    def stored_bytes(self) -> int:
        return sum(file.size for file in self.files)

    @property
    def projected_bytes(self) -> int:
        return self.dataset_size or self.stored_bytes

    @property
    def scale(self) -> float:
        return self.projected_bytes / self.stored_bytes
