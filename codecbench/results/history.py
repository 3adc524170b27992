"""What a past run of the user's own job tells us."""

from msgspec import Struct

from codecbench.results.base import Stage


class JobHistory(Struct, frozen=True, kw_only=True):
    """Totals for the whole job. None means that the source does not say."""

    source: str
    target: str  # "hadoop" or "spark"
    map_tasks: int | None = None
    reduce_tasks: int | None = None
    input_files: int | None = None
    input_stored_bytes: int | None = None
    input_records: int | None = None
    map_output_records: int | None = None  # as emitted, before any combiner
    shuffle_records: int | None = None  # after the combiner
    shuffle_raw_bytes: int | None = None  # after the combiner, framed, before the codec
    shuffle_stored_bytes: int | None = None
    spilled_records: int | None = None
    output_records: int | None = None
    output_stored_bytes: int | None = None
    cpu_seconds: float | None = None
    task_seconds: float | None = None  # wall time, summed over the tasks
    wall_seconds: float | None = None
    codecs: dict[Stage, str] = {}  # the SPEC in use, for the stages where it is known
    formats: dict[Stage, str] = {}  # such as "parquet" or "csv", where the source names them
    settings: dict[str, str] = {}  # only those that codecbench uses
    counters: dict[str, int] = {}
