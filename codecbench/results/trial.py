"""A job as it ran on real Hadoop or Spark."""

from msgspec import Struct

from codecbench.results.base import Stage


class Trial(Struct, frozen=True, kw_only=True):
    """Repeated runs of one job under one set of properties."""

    runtime: str  # name and version
    wall_seconds: list[float]
    cpu_seconds: list[float]
    stored_bytes: dict[Stage, int]
    counters: dict[str, int]
