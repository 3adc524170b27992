"""Measuring a runtime's own costs, and the file that keeps them."""

from importlib import import_module

import msgspec

from codecbench.config import SCHEMA_VERSION
from codecbench.errors import CodecbenchError, suggest
from codecbench.progress import Progress, silent
from codecbench.results.base import this_machine
from codecbench.results.calibration import Calibration
from codecbench.units import MB, format_size, parse_size

TARGETS = ("hadoop", "spark", "engine")
SMALLEST_SAMPLE, LARGEST_SAMPLE = MB // 10, 32 * MB


def calibrate(
    target: str = "hadoop",
    *,
    sample_size: int | str = "1MB",
    rounds: int = 3,
    progress: Progress = silent,
) -> Calibration:
    """Measure `target` on generated samples, on this machine alone."""
    size = parse_size(sample_size)
    if target not in TARGETS:
        raise CodecbenchError(f"There is no target called {target}. {suggest(target, TARGETS)}")
    if not SMALLEST_SAMPLE <= size <= LARGEST_SAMPLE or rounds < 1:
        raise CodecbenchError(
            f"Calibration takes samples of {format_size(SMALLEST_SAMPLE)} to "
            f"{format_size(LARGEST_SAMPLE)}, and at least one round."
        )
    name = f"calibrate_{target}"
    measure = getattr(import_module(f"codecbench.workflows.{name}"), name)
    calibration: Calibration = measure(size, rounds, progress)
    return calibration


def to_toml(calibration: Calibration) -> str:
    table = msgspec.to_builtins(calibration)
    jobs = {name: costs for name in ("job", "parquet_job") if (costs := table.pop(name))}
    sections = jobs | {
        f"codecs.{stage}.{name}": costs
        for stage, codecs in table.pop("codecs").items()
        for name, costs in codecs.items()
    }
    lines = [f"# Written by `codecbench calibrate` on {this_machine().cpu}."]
    lines += _pairs({"schema_version": SCHEMA_VERSION} | table)
    for name, section in sections.items():
        lines += ["", f"[{name}]", *_pairs(section)]
    return "\n".join(lines) + "\n"


def _pairs(table: dict[str, object]) -> list[str]:
    """JSON's strings and numbers are TOML's too."""
    return [
        f"{key} = {{ {', '.join(_pairs(value))} }}"
        if isinstance(value, dict)
        else f"{key} = {msgspec.json.encode(value).decode()}"
        for key, value in table.items()
    ]
