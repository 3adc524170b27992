"""Spark's event log as a stream: plain, compressed or rolling. Only what we use is decoded."""

import re
import warnings
from collections.abc import Iterator, Sequence
from typing import BinaryIO

import msgspec
from msgspec import Raw, Struct, field

from codecbench.datasets.listing import DataFile
from codecbench.errors import CodecbenchError, CodecbenchWarning, DamagedData
from codecbench.formats import files
from codecbench.runtimes.spark import lzf
from codecbench.units import MiB, format_size

EVENT_LIMIT = 64 * MiB
EVENT_START = re.compile(rb'(?:\xef\xbb\xbf)?\s*(\{\s*"Event"\s*:\s*"([^"]*)")')
ROLLING_PART = re.compile(r"(?:^|/)events_(\d+)_[^/]*$")


def _spark_name(name: str) -> str:
    return " ".join(
        word.upper() if word in ("cpu", "id") else word.title() for word in name.split("_")
    )


class _Fields(Struct, rename=_spark_name, gc=False):
    pass


class Accumulable(_Fields):
    name: str | None = None
    update: Raw = Raw()


class TaskInfo(_Fields):
    index: int
    partition_id: int = -1
    accumulables: list[Accumulable] = []


class Transfer(_Fields):
    """Any one of a task's groups of metrics."""

    bytes_read: int = 0
    records_read: int = 0
    bytes_written: int = 0
    records_written: int = 0
    shuffle_bytes_written: int = 0
    shuffle_records_written: int = 0
    local_bytes_read: int = 0
    remote_bytes_read: int = 0
    fetch_wait_time: int = 0


class TaskMetrics(_Fields):
    executor_run_time: int = 0  # ms
    executor_cpu_time: int = 0  # ns
    disk_bytes_spilled: int = 0
    input_metrics: Transfer = field(default_factory=Transfer)
    output_metrics: Transfer = field(default_factory=Transfer)
    shuffle_read_metrics: Transfer = field(default_factory=Transfer)
    shuffle_write_metrics: Transfer = field(default_factory=Transfer)


class Outcome(_Fields):
    reason: str = ""
    result: str = ""


class TaskEnd(_Fields):
    stage_id: int
    task_end_reason: Outcome
    task_info: TaskInfo
    task_metrics: TaskMetrics | None = None


class JobStart(_Fields):
    submission_time: int = 0
    properties: dict[str, str | None] | None = None


class JobEnd(_Fields):
    job_result: Outcome
    completion_time: int = 0


class EnvironmentUpdate(_Fields):
    spark_properties: dict[str, str | None] = {}
    hadoop_properties: dict[str, str | None] = {}


class Query(Struct):
    """The formats in a SQL query's plan, in lower case, and the options of its writer."""

    reads: str | None
    writes: str | None
    options: dict[str, str]


_FORMAT = rb"(parquet|orc|avro|csv|json|text)\b"
_SCAN = re.compile(rb"(?:FileScan|\) Scan) " + _FORMAT)
# The path, a flag, any partition columns, the format, and its options as [k=v] or Map(k -> v).
_WRITE = re.compile(
    rb'InsertIntoHadoopFsRelationCommand [^"]{1,2000}?, false, (?:\[[^]"]*], )?(?i:%b)'
    rb'(?:, (?:\[|Map\()([^])"]*))?' % _FORMAT
)
_DECODERS = {
    f"SparkListener{kind.__name__}".encode(): msgspec.json.Decoder(kind)
    for kind in (TaskEnd, JobStart, JobEnd, EnvironmentUpdate)
}


def open_log(file: DataFile) -> BinaryIO:
    """The log's text, in whichever of Spark's codecs it is."""
    stored = file.open()
    is_lzf = stored.read(3) in lzf.MAGICS
    stored.seek(0)
    if is_lzf:
        return lzf.reader(stored, file.name)
    stored.close()
    return files.open(file.path, "rb")


def read_events(parts: Sequence[DataFile]) -> Iterator[Struct | None]:
    """Each event of one application in order: None for one that we do not use."""
    for file in parts:
        try:
            with open_log(file) as stream:
                yield from _events(stream, file.name)
        except DamagedData as error:
            if not file.name.endswith(".inprogress"):
                raise
            warnings.warn(
                f"{file.name} is still being written. It was read as far as byte {error.offset:,}.",
                CodecbenchWarning,
                stacklevel=2,
            )


def in_order(parts: Sequence[DataFile]) -> list[DataFile]:
    """The files of one application: a single log, or every part of a rolling one."""
    numbered = {int(m[1]): file for file in parts if (m := ROLLING_PART.search(file.name))}
    if len(parts) <= 1:
        return list(parts)
    if len(numbered) < len(parts):
        raise CodecbenchError(
            f"{parts[0].name} and {len(parts) - 1} more are not the parts of one application's "
            "event log. Give one log, or one eventlog_v2_ folder."
        )
    if any(file.name.endswith(".compact") for file in parts):
        raise CodecbenchError(
            f"{numbered[min(numbered)].name} has been compacted, which drops finished tasks. "
            "Give the log of a run that the history server has not compacted."
        )
    if missing := set(range(1, len(parts) + 1)) - numbered.keys():
        raise CodecbenchError(
            f"The rolling event log that holds {parts[0].name} lacks part {min(missing)}. "
            "Copy the whole folder."
        )
    return [numbered[number] for number in sorted(numbered)]


def _events(stream: BinaryIO, name: str) -> Iterator[Struct | None]:
    offset = 0
    while line := stream.readline(EVENT_LIMIT):
        start, offset = offset, offset + len(line)
        event = EVENT_START.match(line)
        if not event:
            if line.strip(b"\xef\xbb\xbf \t\r\n"):
                raise DamagedData("this line is not a Spark event", start, name)
        elif decoder := _DECODERS.get(event[2]):
            if len(line) == EVENT_LIMIT:
                raise CodecbenchError(
                    f"{name}, byte {start}: an event is over {format_size(EVENT_LIMIT)}. "
                    "Is it the right file?"
                )
            try:
                yield decoder.decode(line[event.start(1) :])
            except (msgspec.DecodeError, RecursionError, UnicodeDecodeError) as error:
                raise DamagedData(f"a cut or damaged event ({error})", start, name) from None
        else:  # A query plan can be any size: pass over it in pieces.
            query = _query(line) if event[2].endswith(b"SQLExecutionStart") else None
            while not line.endswith(b"\n") and (rest := stream.readline(MiB)):
                line, offset = rest, offset + len(rest)
            if not line.endswith((b"\n", b"}")):
                raise DamagedData("the last event is cut", start, name)
            yield query


def _query(plan: bytes) -> Query:
    scan, write = _SCAN.search(plan), _WRITE.search(plan)
    options = (write[2] or b"").decode(errors="replace") if write else ""
    return Query(
        scan[1].decode() if scan else None,
        write[1].decode().lower() if write else None,
        dict(re.findall(r"([\w.]+)(?:=| -> )([\w.]+)", options)),
    )
