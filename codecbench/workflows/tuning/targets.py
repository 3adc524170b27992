"""Which runtime to measure for: the one that is named, or that the data and the history imply."""

import os
from collections.abc import Mapping

from codecbench.datasets.access import describe
from codecbench.datasets.listing import DataFile, Paths
from codecbench.errors import CodecbenchError, suggest
from codecbench.runtimes.spark.history import is_spark_history
from codecbench.workflows.tuning.runtime import Runtime

TARGETS = ("hadoop", "spark")


def runtime_for(
    target: str | None, files: list[DataFile], history: Paths | None, settings: Mapping[str, object]
) -> Runtime:
    if target not in (None, *TARGETS):
        raise CodecbenchError(f"There is no target called {target}. {suggest(target, TARGETS)}")
    parquet = _parquet_among(files)
    signs = [
        *([f"{parquet.name} is Parquet"] if parquet else []),
        *(f"{key} is a setting of Spark" for key in settings if key.lower().startswith("spark.")),
    ]
    if signs and target == "hadoop":
        raise CodecbenchError(f"{signs[0]}, and the target is Hadoop. Use --target spark.")
    if parquet:
        from codecbench.workflows.tuning.parquet import ParquetRuntime

        return ParquetRuntime(settings, parquet)
    if signs or target == "spark" or (not target and history and is_spark_history(history)):
        from codecbench.workflows.tuning.spark import SparkRuntime

        return SparkRuntime(settings)
    from codecbench.workflows.tuning.hadoop import HadoopRuntime

    return HadoopRuntime()


def _parquet_among(files: list[DataFile]) -> DataFile | None:
    """The largest file, if the data is Parquet. Of each suffix, only the largest is opened."""
    by_size = sorted((file for file in files if file.size), key=lambda file: file.size)
    by_suffix = {os.path.splitext(file.relative)[1]: file for file in by_size}
    largest = sorted(by_suffix.values(), key=lambda file: -file.size)[:8]
    formats = {file: describe(file).content for file in largest}
    parquet = [file for file, format in formats.items() if format.name == "parquet"]
    if parquet and (other := next((file for file in formats if file not in parquet), None)):
        raise CodecbenchError(
            f"{parquet[0].name} is Parquet, and {other.name} is not. "
            "Give each kind on its own, with a pattern such as 'FOLDER/**/*.parquet'."
        )
    for file, format in formats.items():
        if format.name in ("orc", "avro"):
            raise CodecbenchError(
                f"{file.name} is {format.title}, a container that codecbench cannot tune. "
                "Export some rows as Parquet or text."
            )
    return parquet[0] if parquet else None
