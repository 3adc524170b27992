"""Spark SQL as a target."""

import json
import math
import shlex

from codecbench.advice.target import Target
from codecbench.advice.waves import count
from codecbench.codecs import get_codec
from codecbench.codecs import properties as hadoop
from codecbench.codecs import spark_properties as keys
from codecbench.results.base import Stage
from codecbench.results.calibration import PARQUET, Calibration, CodecCost, JobCost
from codecbench.results.cluster import Cluster
from codecbench.results.measurements import FileGroup, Measurements
from codecbench.results.tune import Plan, Snippet, Step
from codecbench.units import MiB

OPEN_COST = 4 * MiB  # spark.sql.files.openCostInBytes


class Spark(Target):
    title = "Spark"

    def __init__(self, measurements: Measurements) -> None:
        super().__init__(measurements)
        self._most_bytes = measurements.job.split_bytes or keys.DEFAULT_TASK_BYTES
        self._files = count(measurements.stages["input"].files)

    def properties(self, plan: Plan) -> dict[str, str]:
        write = (
            keys.parquet_properties if self._is_parquet("reduce_output") else keys.text_properties
        )
        read = hadoop.codec_properties("input", plan["input"])
        return (
            keys.shuffle_properties(plan["map_output"])
            | write(plan["reduce_output"])
            | {keys.HADOOP + key: value for key, value in read.items()}
        )

    def snippets(self, properties: dict[str, str]) -> list[Snippet]:
        pairs, width = properties.items(), max(map(len, properties))
        flags = (f"--conf {shlex.quote(f'{key}={value}')}" for key, value in pairs)
        python = [
            "# Before any session starts: a running one keeps its shuffle codec.",
            "spark = (",
            "    SparkSession.builder",
            *(f"    .config({json.dumps(key)}, {json.dumps(value)})" for key, value in pairs),
            "    .getOrCreate()",
            ")",
        ]
        defaults = "\n".join(f"{key:{width}}  {value}" for key, value in pairs)
        return [
            Snippet("spark-defaults.conf", "properties", defaults),
            Snippet("--conf flags", "sh", " \\\n".join(flags)),
            Snippet("PySpark", "python", "\n".join(python)),
        ]

    def requires(self, stage: Stage, codec: str) -> str | None:
        """Spark brings its own libraries for the shuffle and for Parquet."""
        is_bundled = stage == "map_output" or self._is_parquet(stage)
        return None if is_bundled else super().requires(stage, codec)

    def prerequisite(self, stage: Stage, codec: str) -> str | None:
        needed = super().prerequisite(stage, codec)
        if needed and get_codec(codec).name == "zstd":
            return f"To write text, {needed} Recent Spark, such as 4.3, can read it without."
        return needed

    def is_obscure(self, stage: Stage, codec: str) -> bool:
        """Older readers of Parquet do not know LZ4_RAW."""
        return codec == "lz4" if self._is_parquet(stage) else super().is_obscure(stage, codec)

    def splits(self, stage: Stage, codec: str) -> bool:
        """Spark's readers know no index."""
        return bool(self.containers[stage]) or get_codec(codec).splitting not in ("no", "index")

    def start_seconds(self, cluster: Cluster) -> float:
        """A task is a thread in an executor that is running already."""
        return 0

    def split_bytes(self, cluster: Cluster, stored_bytes: float) -> float:
        return split_bytes(stored_bytes, self._files, cluster.slots, self._most_bytes)

    def tasks(self, splits: list[FileGroup], raw_block: float, cluster: Cluster) -> list[FileGroup]:
        ratio = raw_block / cluster.block_size
        stored_bytes = sum(group.count * group.raw_bytes for group in splits) / ratio
        return packed(splits, self.split_bytes(cluster, stored_bytes), ratio)

    def job_cost(self, calibration: Calibration) -> JobCost:
        return (self._is_parquet("input") and calibration.parquet_job) or calibration.job

    def cost(self, calibration: Calibration, stage: Stage, codec: str) -> tuple[CodecCost, bool]:
        if not self._is_parquet(stage):
            return super().cost(calibration, stage, codec)
        cost = calibration.codecs.get(stage, {}).get(PARQUET + get_codec(codec).name)
        return cost or CodecCost(), bool(cost) or codec == "none"

    def steps(self, stage: Stage, codec: str) -> list[Step]:
        if stage != "input":
            return []
        if not self._is_parquet(stage):
            return super().steps(stage, codec)[:1]  # without an index, which Spark would not read
        options = keys.writer_options(codec, parquet=True).items()
        calls = "".join(f".option({json.dumps(k)}, {json.dumps(v)})" for k, v in options)
        return [Step("In the job that writes the input, use", f"rows.write{calls}")]

    def _is_parquet(self, stage: Stage) -> bool:
        return self.containers[stage] == "parquet"


def split_bytes(stored_bytes: float, files: int, slots: int, most: int) -> float:
    """The stored bytes that one task reads: less than `most` if that would leave cores idle."""
    return min(most, max(OPEN_COST, (stored_bytes + files * OPEN_COST) / slots))


def packed(splits: list[FileGroup], task_bytes: float, ratio: float) -> list[FileGroup]:
    """Small splits share a task. Their content is `ratio` times what is stored."""
    tasks = []
    for group in splits:
        room = task_bytes + OPEN_COST + 1  # The last file's cost is not counted.
        each = max(1, room // (group.raw_bytes / ratio + OPEN_COST))
        number = math.ceil(group.count / each)
        tasks.append(FileGroup(number, group.raw_bytes * group.count / number))
    return tasks
