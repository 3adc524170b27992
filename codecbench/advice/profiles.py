"""Cluster profiles and calibrations, shipped or the user's own."""

from pathlib import Path
from typing import Any

from msgspec import structs

from codecbench.config import convert, load_toml, locate, read_toml
from codecbench.outputs import StrPath
from codecbench.results.calibration import Calibration
from codecbench.results.cluster import Cluster

DEFAULT_CLUSTER = "standard"


def load_cluster(cluster: Cluster | StrPath = DEFAULT_CLUSTER, /, **changes: Any) -> Cluster:
    """A profile by name or path, with any of its keys changed. None leaves a key as it is."""
    if not isinstance(cluster, Cluster):
        cluster = _read(locate(cluster, "clusters", "cluster profile"))
    changes = {key: value for key, value in changes.items() if value is not None}
    changed = convert(structs.asdict(cluster) | changes, Cluster, "cluster options")
    if changed == cluster or cluster.name.endswith(", adjusted"):
        return changed
    return structs.replace(changed, name=f"{cluster.name}, adjusted", description="")


def load_calibration(calibration: StrPath) -> Calibration:
    return load_toml(locate(calibration, "calibration", "calibration"), Calibration)


def _read(path: Path) -> Cluster:
    """Keys that a file leaves out come from the profile that it names as `base`."""
    table = read_toml(path)
    if "base" in table:
        base = read_toml(locate(str(table.pop("base")), "clusters", "cluster profile"))
        table = base | {"name": path.stem, "description": ""} | table
    return convert({"name": path.stem} | table, Cluster, str(path))
