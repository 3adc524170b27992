"""Fuzz targets for what jobs leave behind: their histories and their spills."""

import io
import json
import tempfile
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path

import fastavro
from codecbench_engine import records
from codecbench_engine.context import Context
from codecbench_engine.crew import Crew
from codecbench_engine.errors import JobError
from codecbench_engine.ifile import Segment
from codecbench_engine.job import Job, Settings
from codecbench_engine.merge import Input, Merge
from codecbench_engine.records import Types, Writable
from codecbench_engine.scratch import Memory

from codecbench.codecs import get_codec
from codecbench.errors import CodecbenchError
from codecbench.results.store import to_json
from codecbench.runtimes.hadoop import history as hadoop
from codecbench.runtimes.hadoop.console import LABELS
from codecbench.runtimes.spark import history as spark


def saved(name, data):
    path = Path(_scratch().name, name)
    path.write_bytes(data)
    return path


@cache
def _scratch():
    return tempfile.TemporaryDirectory()


def histories(choice, data):
    """Pasted counters, .jhist files and settings; Spark's event logs and settings."""
    name = ("a.txt", "events_1_a", "a.conf")[choice % 3]
    with suppress(CodecbenchError):
        to_json((spark if choice % 3 else hadoop).read_history(saved(name, data)))


def spills(choice, data):
    """IFile segments through the merge. A sound checksum vouches for records of the right types,
    so the merge must only keep each record inside its segment.
    """
    codec = get_codec("snappy") if choice & 1 else None
    types = Types(list(Writable)[choice >> 1 & 3], Writable.TEXT)
    scratch, inputs = Memory(), []
    for raw in data.split(b"|")[:4]:
        raw += b"\xff\xff"
        stored = codec.compress(raw) if codec else raw
        with scratch.create() as (file, sink):
            sink.write(stored + zlib.crc32(stored, choice >> 7).to_bytes(4))
        inputs.append(Input(Segment(file, 0, len(stored) + 4, len(raw), 1)))
    context = Context(Job(iter), Settings(codec=codec), scratch, _crew())
    with suppress(JobError):
        batches = list(Merge(context, inputs, types))
        assert choice < 128, "a wrong checksum passed"
        assert sum(len(batch.data) for batch in batches) == sum(
            source.segment.raw_size - 2 for source in inputs
        )
        assert all(len(records.locate(batch)) == batch.number for batch in batches)


@cache
def _crew():
    return Crew(1)


def spill_seeds():
    for kind, key in enumerate([b"", b"\x02ab", bytes(4), bytes(8)]):
        record = bytes([len(key)]) + b"\x8f\x82" + key + b"\x8f\x80" + b"v" * 128
        short = bytes([len(key), 1]) + key + b"\0"
        for packed in (0, 1):
            yield kind << 1 | packed, record + short * 3 + b"|" + short + b"|"


def history_seeds():
    counters = "".join(f"\t\t{label}=1200\n" for label in LABELS)
    started = "26/03/01 10:00:00 INFO Job: Running job: job_1_1\nnumber of splits:3\n"
    ended = "26/03/01 10:00:09 INFO Job: Job job_1_1 completed successfully\n"
    yield 0, f"{started}{ended}HDFS: Number of bytes read=9,000\n{counters}".encode()
    yield from ((0, _jhist(encoding)) for encoding in ("Json", "Binary"))
    setting = b"<property><name>mapred.compress.map.output</name><value>true</value></property>"
    yield 0, b"<configuration>%b</configuration>" % setting
    yield 1, _event_log()
    yield 2, b"# Spark\nspark.io.compression.codec zstd\nspark.io.compression.zstd.level=3\n"


def _jhist(encoding):
    def record(name, /, **fields):
        listed = [{"name": key, "type": kind} for key, kind in fields.items()]
        return {"type": "record", "name": name, "fields": listed}

    counts = {"type": "array", "items": record("Count", name="string", value="long")}
    groups = {"type": "array", "items": record("Group", name="string", counts=counts)}
    kinds = [
        record("Inited", launchTime="long", totalMaps="int", totalReduces="int"),
        record("Attempt", attemptId="string", startTime="long", finishTime="long"),
        record("Finished", finishTime="long", totalCounters=record("Counters", groups=groups)),
    ]
    schema = record("Event", type="string", event=kinds)
    values = [{"name": name, "value": 90} for name in LABELS.values() if name.startswith("MAP")]
    totals = {"groups": [{"name": "org.apache.hadoop.mapreduce.TaskCounter", "counts": values}]}
    attempt = {"attemptId": "a", "startTime": 2000, "finishTime": 3000}
    file = io.BytesIO()
    file.write(f"Avro-{encoding}\n{json.dumps(schema)}\n".encode())
    for kind, fields in [
        ("JOB_INITED", {"launchTime": 1000, "totalMaps": 3, "totalReduces": 1}),
        ("MAP_ATTEMPT_STARTED", attempt),
        ("MAP_ATTEMPT_FINISHED", attempt),
        ("JOB_FINISHED", {"finishTime": 6000, "totalCounters": totals}),
    ]:
        if encoding == "Binary":
            fastavro.schemaless_writer(file, schema, {"type": kind, "event": fields})
        else:
            file.write(json.dumps({"type": kind, "event": {"x": fields}}).encode() + b"\n")
    return file.getvalue()


def _event_log():
    written = {"Shuffle Bytes Written": 100, "Shuffle Records Written": 10}
    events = {
        "LogStart": {},
        "EnvironmentUpdate": {"Spark Properties": {"spark.io.compression.codec": "zstd"}},
        "JobStart": {"Submission Time": 1000},
        "TaskEnd": {
            "Stage ID": 0,
            "Task End Reason": {"Reason": "Success"},
            "Task Info": {"Index": 0, "Accumulables": [{"Name": "data size", "Update": "960"}]},
            "Task Metrics": {"Executor Run Time": 2000, "Shuffle Write Metrics": written},
        },
        "JobEnd": {"Completion Time": 4000, "Job Result": {"Result": "JobSucceeded"}},
    }
    lines = (json.dumps({"Event": f"SparkListener{kind}"} | rest) for kind, rest in events.items())
    return "\n".join(lines).encode()
