"""Which compression codec to use at each stage of a Hadoop or Spark job."""

from importlib import import_module
from typing import TYPE_CHECKING

from codecbench.errors import CodecbenchError, CodecbenchWarning, DamagedData, NotInstalled
from codecbench.version import VERSION

if TYPE_CHECKING:
    from codecbench.advice.what_if import readvise
    from codecbench.codecs import codec_for, get_codec
    from codecbench.datasets.health import inspect
    from codecbench.datasets.indexing import index
    from codecbench.datasets.split_plan import splits
    from codecbench.formats.files import open
    from codecbench.pages.reports import write_report
    from codecbench.results.store import load_result
    from codecbench.workflows.bench import bench
    from codecbench.workflows.calibrate import calibrate
    from codecbench.workflows.check import check, update_baseline
    from codecbench.workflows.experiment import experiment
    from codecbench.workflows.files import cat, compress, decompress
    from codecbench.workflows.shuffle import shuffle
    from codecbench.workflows.tune import tune

__version__ = VERSION
__all__ = [
    "CodecbenchError",
    "CodecbenchWarning",
    "DamagedData",
    "NotInstalled",
    "bench",
    "calibrate",
    "cat",
    "check",
    "codec_for",
    "compress",
    "decompress",
    "experiment",
    "get_codec",
    "index",
    "inspect",
    "load_result",
    "open",
    "readvise",
    "shuffle",
    "splits",
    "tune",
    "update_baseline",
    "write_report",
]

# Imported on first use, so that reading a file does not wait for numba.
_HOMES = {
    "bench": "workflows.bench",
    "calibrate": "workflows.calibrate",
    "cat": "workflows.files",
    "check": "workflows.check",
    "codec_for": "codecs",
    "compress": "workflows.files",
    "decompress": "workflows.files",
    "experiment": "workflows.experiment",
    "get_codec": "codecs",
    "index": "datasets.indexing",
    "inspect": "datasets.health",
    "load_result": "results.store",
    "open": "formats.files",
    "readvise": "advice.what_if",
    "shuffle": "workflows.shuffle",
    "splits": "datasets.split_plan",
    "tune": "workflows.tune",
    "update_baseline": "workflows.check",
    "write_report": "pages.reports",
}

if not TYPE_CHECKING:  # A visible __getattr__ would hide users' typos from their type checker.

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'codecbench' has no attribute {name!r}")
        return getattr(import_module(f"codecbench.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
