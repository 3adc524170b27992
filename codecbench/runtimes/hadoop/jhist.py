"""Job history files: a line that names the encoding, an Avro schema, then events."""

from collections.abc import Iterator
from io import BufferedReader
from pathlib import Path
from typing import Any

import msgspec

from codecbench.config import TEXT_LIMIT
from codecbench.errors import CodecbenchError
from codecbench.runtimes.hadoop.console import LABELS
from codecbench.runtimes.hadoop.past_run import PastRun

Event = tuple[str, dict[str, Any]]

_FAILURES = {"JOB_FAILED": "failed", "JOB_KILLED": "was killed", "JOB_ERROR": "ended in an error"}


def read_jhist(path: Path) -> PastRun:
    """The totals of a job that succeeded. Events are read one at a time, so size is no limit."""
    from fastavro.schema import SchemaParseException

    with path.open("rb") as file:
        try:
            return _follow(_events(file), path)
        except (
            ValueError, LookupError, TypeError, AttributeError, EOFError, MemoryError,
            OverflowError, SchemaParseException,
        ):  # fmt: skip
            # The decoders' own messages quote the file, which may hold secrets.
            raise CodecbenchError(
                f"{path}, near byte {file.tell()}: the history file is cut short or damaged. "
                "Copy it again, unchanged, from the history server's done folder."
            ) from None


def _events(file: BufferedReader) -> Iterator[Event]:
    encoding, schema = file.readline(TEXT_LIMIT), file.readline(TEXT_LIMIT)
    if b"Avro-Binary" in encoding:
        import fastavro

        # Some releases give fields a default that is not of the field's type.
        parsed = fastavro.parse_schema(msgspec.json.decode(schema), _ignore_default_error=True)
        while file.peek(1):
            event: Any = fastavro.schemaless_reader(file, parsed, None)
            yield event["type"], event["event"]
        return
    while line := file.readline(TEXT_LIMIT):
        if line.strip():
            event = msgspec.json.decode(line)
            [fields] = event["event"].values()
            yield event["type"], fields


def _follow(events: Iterator[Event], path: Path) -> PastRun:
    launch: dict[str, Any] = {}
    running: dict[str, int] = {}
    task_millis = 0
    for kind, fields in events:
        if kind == "JOB_INITED":
            launch = fields
        elif kind.endswith("_ATTEMPT_STARTED"):
            running[fields["attemptId"]] = fields["startTime"]
        elif kind.endswith("_ATTEMPT_FINISHED") and fields["attemptId"] in running:
            task_millis += fields["finishTime"] - running.pop(fields["attemptId"])
        elif kind in _FAILURES:
            raise CodecbenchError(
                f"{path}: the job {_FAILURES[kind]} after {fields['finishedMaps']} maps and "
                f"{fields['finishedReduces']} reduces, so it has no totals. "
                "Use a run that succeeded."
            )
        elif kind == "JOB_FINISHED":
            return PastRun(
                _counters(fields["totalCounters"]),
                map_tasks=launch["totalMaps"],
                reduce_tasks=launch["totalReduces"],
                wall_seconds=(fields["finishTime"] - launch["launchTime"]) / 1000,
                task_seconds=task_millis / 1000 or None,
            )
    raise CodecbenchError(
        f"{path} ends before the job does. Copy it again once the job has finished."
    )


def _counters(totals: dict[str, Any]) -> dict[str, int]:
    """Those that we use. A job's own counters are left out: their names are its data."""
    return {
        counter["name"]: int(counter["value"])
        for group in totals["groups"]
        if group["name"].startswith(("org.apache.hadoop.mapred", "FileSystemCounters"))
        for counter in group["counts"]
        if counter["name"] in LABELS.values()
        or counter["name"].endswith(("_BYTES_READ", "_BYTES_WRITTEN"))
    }
