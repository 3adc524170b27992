"""What the advice needs to know of a runtime. Each target is a small subclass."""

from abc import ABC, abstractmethod
from typing import ClassVar

from msgspec import structs

from codecbench.codecs import get_codec
from codecbench.results.base import Stage
from codecbench.results.calibration import Calibration, CodecCost, JobCost
from codecbench.results.cluster import Cluster
from codecbench.results.measurements import FileGroup, Measurements
from codecbench.results.tune import Plan, Snippet, Step

_PREREQUISITES = {
    "libhadoop": "libhadoop built with it on every node (hadoop checknative shows whether it is)",
    "its jar": "its jar on every node",
    "hadoop-lzo": "hadoop-lzo and liblzo2 on every node, which Hadoop does not ship",
}
# As files, these hold the same data as gzip and lzo, and few other tools can open them.
_OBSCURE_AS_FILES = ("deflate", "lzo_deflate")


class Target(ABC):
    """The defaults are those of Hadoop's codecs, which Spark uses for text too."""

    title: ClassVar[str]

    def __init__(self, measurements: Measurements) -> None:
        self.containers = {stage: each.container for stage, each in measurements.stages.items()}

    @abstractmethod
    def properties(self, plan: Plan) -> dict[str, str]:
        """The settings that make a job use this plan."""

    @abstractmethod
    def snippets(self, properties: dict[str, str]) -> list[Snippet]:
        """The settings in each form that users paste."""

    def clash(self, map_output: str, reduce_output: str) -> bool:
        """Whether no job can be set to both."""
        return False

    def requires(self, stage: Stage, codec: str) -> str | None:
        """What the cluster needs for this codec, beyond the runtime itself."""
        found = get_codec(codec)
        return found.requires or (None if found.ships_with_hadoop else "its jar")

    def prerequisite(self, stage: Stage, codec: str) -> str | None:
        needed = self.requires(stage, codec)
        return needed and f"{get_codec(codec).name} needs {_PREREQUISITES.get(needed, needed)}."

    def is_obscure(self, stage: Stage, codec: str) -> bool:
        """Whether to pass it over for another that is as good."""
        return stage != "map_output" and get_codec(codec).name in _OBSCURE_AS_FILES

    def splits(self, stage: Stage, codec: str) -> bool:
        """Whether several tasks can read one file."""
        return bool(self.containers[stage]) or get_codec(codec).splitting != "no"

    def start_seconds(self, cluster: Cluster) -> float:
        """What the cluster takes to start a task."""
        return cluster.task_start_seconds

    def split_bytes(self, cluster: Cluster, stored_bytes: float) -> float:
        """The stored bytes in one split of a dataset of this size."""
        return cluster.block_size

    def tasks(self, splits: list[FileGroup], raw_block: float, cluster: Cluster) -> list[FileGroup]:
        """The tasks that read these splits. One block holds `raw_block` bytes of content."""
        return splits

    def job_cost(self, calibration: Calibration) -> JobCost:
        return calibration.job

    def cost(self, calibration: Calibration, stage: Stage, codec: str) -> tuple[CodecCost, bool]:
        """The runtime's overhead for a codec, and whether it was measured for that very codec."""
        costs, name = calibration.codecs.get(stage, {}), get_codec(codec).name
        if name == "none" or name in costs:
            return costs.get(name, CodecCost()), True
        # The library's own time, and lz4's costs of going through a codec's stream at all.
        like = costs.get("lz4", CodecCost())
        sides = (structs.replace(side, library_factor=1) for side in (like.write, like.read))
        return CodecCost(*sides), False

    def steps(self, stage: Stage, codec: str) -> list[Step]:
        """What to do, besides setting the properties, to have a stage in this codec."""
        steps = []
        if stage == "input":
            how = "decompress INPUT" if codec == "none" else f"compress INPUT --codec {codec}"
            form = "uncompressed" if codec == "none" else f"as {codec}"
            steps.append(Step(f"Store the input {form}", f"codecbench {how} -o NEW"))
        has_index = get_codec(codec).splitting == "index" and not self.containers[stage]
        if stage != "map_output" and has_index:
            text = "Index the files and read them with LzoTextInputFormat, or each is one task"
            steps.append(Step(text, "codecbench index FOLDER"))
        return steps
