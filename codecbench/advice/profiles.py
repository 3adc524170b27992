"""Cluster profiles and calibrations, shipped or the user's own."""

from pathlib import Path
from typing import Any

from msgspec import structs

from codecbench.config import convert, load_toml, locate, read_toml, shipped
from codecbench.errors import CodecbenchError, suggest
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
    table = {"name": path.stem, "description": ""} | read_toml(path)
    if "base" in table:
        bases, base = shipped("clusters"), str(table.pop("base")).strip().lower()
        if base not in bases:
            raise CodecbenchError(f"{path}, key base: {base} is unknown. {suggest(base, bases)}")
        table = read_toml(bases[base]) | table
    fields = structs.fields(Cluster)
    missing = [field.name for field in fields if field.required and field.name not in table]
    if missing and table.keys() <= {field.name for field in fields}:
        raise CodecbenchError(
            f'{path} lacks {", ".join(missing)}. Add them, or take them with base = "standard".'
        )
    # As text, a rate must have its unit: a bare 10 is far more likely gigabits than bytes.
    table |= {key: str(table[key]) for key in table.keys() & {"disk", "network"}}
    table |= {key: str(table[key]).strip().lower() for key in table.keys() & {"storage"}}
    return convert(table, Cluster, str(path))
