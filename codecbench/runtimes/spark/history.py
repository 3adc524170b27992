"""What a Spark application's event log and spark-defaults.conf say about it."""

import re
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping
from os import PathLike

from msgspec.structs import replace

from codecbench.codecs import spark_properties as keys
from codecbench.datasets.listing import DataFile, Paths, list_files
from codecbench.errors import CodecbenchError, CodecbenchWarning
from codecbench.results.base import Stage
from codecbench.results.history import JobHistory
from codecbench.runtimes.spark import events, settings
from codecbench.units import MiB

_SETTING = re.compile(rb"(?im)(?:^|\r|\xef\xbb\xbf)[ \t]*spark\.\w")


def is_spark_history(paths: Paths) -> bool:
    """Whether the paths hold an event log or Spark's settings, rather than a Hadoop job's."""
    try:
        return any(_is_log(file) or _is_defaults(file) for file in list_files(paths))
    except CodecbenchError:  # such as a pipe, which only Hadoop's readers take
        return False


def read_history(paths: Paths) -> JobHistory:
    """Totals over all of an application's stages. The log's own settings outrank a conf file's."""
    logs, confs = list[DataFile](), list[DataFile]()
    for path in [paths] if isinstance(paths, str | PathLike) else paths:
        found, before = list_files(path), len(logs) + len(confs)
        for file in found:
            if _is_log(file):
                logs.append(file)
            elif _is_defaults(file):
                confs.append(file)
        if len(logs) + len(confs) == before and "appstatus_" not in found[0].relative:
            raise CodecbenchError(
                f"{found[0].name} is neither a Spark event log nor a spark-defaults.conf. "
                "Is it the right file?"
            )
    totals, source = _Totals(), (logs or confs or found)[0].name
    for file in confs:
        totals.settings |= settings.read_defaults(file.path)
    if len(logs) > 1:
        source = source.rpartition("/")[0] or source
    for event in events.read_events(events.in_order(logs)):
        totals.add(event)
    if totals.jobs["JobFailed"] and not totals.jobs["JobSucceeded"]:
        raise CodecbenchError(f"{source}: every job failed. Give the log of a run that finished.")
    if totals.jobs["started"] > totals.jobs["JobFailed"] + totals.jobs["JobSucceeded"]:
        warnings.warn(
            f"{source} ends before its last job does, so its totals are too low.",
            CodecbenchWarning,
            stacklevel=2,
        )
    totals.settings |= totals.written
    settings.flag_misplaced_level(settings.checked(totals.settings, source), source)
    return totals.history(source)


def _is_defaults(file: DataFile) -> bool:
    """A folder such as Spark's conf holds templates and other programs' files too."""
    if file.name.lower().endswith((".template", ".xml", ".sh")):
        return False
    with file.open() as stream:
        return "spark-defaults" in file.relative.lower() or bool(_SETTING.search(stream.read(MiB)))


def _is_log(file: DataFile) -> bool:
    if events.ROLLING_PART.search(file.name):
        return True
    with events.open_log(file) as stream:
        return bool(events.EVENT_START.match(stream.read(1024)))


class _Totals:
    """Sums that take no more room as a log grows, but for a mark for each task that finished."""

    def __init__(self) -> None:
        self.settings: dict[str, str] = {}
        self.counters: Counter[str] = Counter()
        self.jobs: Counter[str] = Counter()
        self.formats: dict[Stage, str] = {}
        self.written: dict[str, str] = {}  # the options of the last write, as settings
        self._finished: set[int] = set()
        self._running = self._busy_since = self._busy_ms = 0

    def add(self, event: object) -> None:
        self.counters["events"] += 1
        match event:
            case events.TaskEnd():
                self._add_task(event)
            case events.EnvironmentUpdate():
                for key in keys.HADOOP_KEYS:
                    self._note({keys.HADOOP + key: event.hadoop_properties.get(key)})
                self._note(event.spark_properties)
            case events.JobStart():
                self._note(event.properties or {})  # which include those set on the session
                self.jobs["started"] += 1
                self._busy_since = self._busy_since if self._running else event.submission_time
                self._running += 1
            case events.Query(reads, writes, options):
                if reads:
                    self.formats["input"] = reads
                if writes:
                    self.formats["reduce_output"] = writes
                    known = {} if writes in ("orc", "avro") else options
                    written = keys.writer_settings(known, parquet=writes == "parquet")
                    self.written = settings.used_settings(written)
            case events.JobEnd():
                self.jobs[event.job_result.result] += 1
                if self._running == 1:
                    self._busy_ms += event.completion_time - self._busy_since
                self._running = max(0, self._running - 1)

    def _note(self, properties: Mapping[str, str | None]) -> None:
        self.settings |= settings.used_settings({k: v or "" for k, v in properties.items()})

    def _add_task(self, task: events.TaskEnd) -> None:
        """A failed or repeated attempt is no part of the job's size."""
        add, info, metrics = self.counters, task.task_info, task.task_metrics
        add["task_end_events"] += 1
        mark = task.stage_id << 32 | (info.index if info.partition_id < 0 else info.partition_id)
        if task.task_end_reason.reason != "Success" or not metrics or mark in self._finished:
            add["wasted_tasks"] += 1
            return
        self._finished.add(mark)
        read, written = metrics.shuffle_read_metrics, metrics.shuffle_write_metrics
        fetched = read.local_bytes_read + read.remote_bytes_read
        add["reduce_tasks" if fetched else "map_tasks"] += 1
        add["executor_run_ms"] += metrics.executor_run_time
        add["executor_cpu_ns"] += metrics.executor_cpu_time
        add["fetch_wait_ms"] += read.fetch_wait_time
        add["input_bytes"] += metrics.input_metrics.bytes_read
        add["input_records"] += metrics.input_metrics.records_read
        add["output_bytes"] += metrics.output_metrics.bytes_written
        add["output_records"] += metrics.output_metrics.records_written
        add["shuffle_bytes_read"] += fetched
        add["shuffle_bytes_written"] += written.shuffle_bytes_written
        add["shuffle_records_written"] += written.shuffle_records_written
        add["disk_bytes_spilled"] += metrics.disk_bytes_spilled
        if written.shuffle_records_written and (rows := _row_bytes(info.accumulables)):
            add["sql_shuffle_bytes_written"] += written.shuffle_bytes_written
            add["sql_shuffle_raw_bytes"] += rows + 4 * written.shuffle_records_written

    def history(self, source: str) -> JobHistory:
        count, shuffle = self.counters, keys.shuffle_codec(self.settings)
        history = JobHistory(
            source=source,
            target="spark",
            codecs={"map_output": shuffle},
            formats=self.formats,
            settings=self.settings,
        )
        if not self._finished:
            return replace(history, counters=dict(count))
        stored = count["shuffle_bytes_written"]
        # Only SQL's exchanges report their size before the codec.
        known = count["sql_shuffle_bytes_written"]
        raw = count["sql_shuffle_raw_bytes"] * stored // known if known > stored / 2 else None
        return replace(
            history,
            map_tasks=count["map_tasks"],
            reduce_tasks=count["reduce_tasks"],
            input_stored_bytes=count["input_bytes"] or None,
            input_records=count["input_records"] or None,
            map_output_records=count["shuffle_records_written"],
            shuffle_records=count["shuffle_records_written"],
            shuffle_raw_bytes=stored if shuffle == "none" or not stored else raw,
            shuffle_stored_bytes=stored,
            output_records=count["output_records"],
            output_stored_bytes=count["output_bytes"],
            cpu_seconds=count["executor_cpu_ns"] / 1e9 or None,
            task_seconds=count["executor_run_ms"] / 1e3,
            wall_seconds=self._busy_ms / 1e3 or None,
            counters=dict(count),
        )


def _row_bytes(accumulables: Iterable[events.Accumulable]) -> int:
    updates = (
        bytes(each.update).strip(b'"')
        for each in accumulables
        if each.name and each.name.startswith("data size")
    )
    return sum(int(update) for update in updates if update.isdigit())
