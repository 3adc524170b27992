"""The cluster, and the life of the data on it, that advice is priced for."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from codecbench.config import Rate, Size
from codecbench.units import MiB

Count = Annotated[int, Meta(ge=1, le=1_000_000)]
Amount = Annotated[float, Meta(ge=0, le=1e9)]


class Cluster(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A profile. Cores, disk, network and the hourly price are for one node."""

    name: str
    description: str = ""
    nodes: Count
    cores: Count
    cpu_speed: Annotated[float, Meta(ge=0.01, le=100)] = 1.0  # against the measuring machine
    disk: Rate
    network: Rate
    storage: Literal["local", "remote"] = "local"  # HDFS on the nodes, or an object store
    block_size: Size
    replication: Count
    task_start_seconds: Amount
    reads_per_write: Amount
    retention_days: Amount
    runs_per_month: Amount
    node_dollars_per_hour: Amount
    storage_dollars_per_gb_month: Amount  # for each replica

    def __post_init__(self) -> None:
        if self.block_size < MiB:
            raise ValueError('block_size is under 1 MiB. Give its unit, as in "128MiB"')

    @property
    def slots(self) -> int:
        return self.nodes * self.cores
