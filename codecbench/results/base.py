"""What every result file holds, whatever was measured."""

import os
import platform
import re
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from msgspec import Struct, field

from codecbench.config import SCHEMA_VERSION
from codecbench.version import VERSION

Stage = Literal["input", "map_output", "reduce_output"]
STAGES: tuple[Stage, ...] = ("input", "map_output", "reduce_output")


class Machine(Struct, frozen=True):
    """Where the measuring was done."""

    cpu: str
    cores: int
    system: str
    python: str


def this_machine() -> Machine:
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    return Machine(
        cpu=model[1] if model else platform.machine(),
        cores=os.cpu_count() or 1,
        system=f"{platform.system()} {platform.machine()}",
        python=platform.python_version(),
    )


class Result(Struct, kw_only=True, tag_field="kind"):
    """The envelope. Each kind of result adds its raw samples."""

    schema_version: int = SCHEMA_VERSION
    codecbench_version: str = VERSION
    created: datetime = field(default_factory=lambda: datetime.now(UTC).replace(microsecond=0))
    machine: Machine = field(default_factory=this_machine)
