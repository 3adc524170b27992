import io
import json
import os
import random
import re
import subprocess
import sys
from pathlib import Path

import fastavro
import pytest

from codecbench.errors import CodecbenchError, CodecbenchWarning
from codecbench.results.store import to_json
from codecbench.runtimes.hadoop.history import read_history
from codecbench.runtimes.hadoop.installation import find_hadoop

COUNTERS = """\
\tFile System Counters
\t\tFILE: Number of bytes read=77
\t\tHDFS: Number of bytes read=9000500
\t\tHDFS: Number of bytes written=4000
\t\tHDFS: Number of bytes read erasure-coded=0
\tJob Counters
\t\tKilled map tasks=1
\t\tLaunched map tasks=5
\t\tLaunched reduce tasks=2
\t\tTotal time spent by all map tasks (ms)=30000
\t\tTotal time spent by all reduce tasks (ms)=12000
\tMap-Reduce Framework
\t\tMap input records=1000
\t\tMap output records=50000
\t\tMap output bytes=600000
\t\tMap output materialized bytes=700048
\t\tInput split bytes=500
\t\tCombine input records=0
\t\tCombine output records=0
\t\tReduce input records=50000
\t\tReduce output records=300
\t\tSpilled Records=100000
\t\tShuffled Maps =8
\t\tCPU time spent (ms)=21500
\tParser
\t\tbytes read=12
\tFile Input Format Counters
\t\tBytes Read=9000000
\tFile Output Format Counters
\t\tBytes Written=4000
"""
SNAPPY = {
    "mapred.compress.map.output": "true",
    "mapred.map.output.compression.codec": "org.apache.hadoop.io.compress.SnappyCodec",
}


def saved(folder, content, name="counters.txt"):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def conf(folder, properties, name="mapred-site.xml"):
    rows = (
        f"<property><name>{k}</name><value>{v}</value></property>" for k, v in properties.items()
    )
    return saved(folder, f"<configuration>{''.join(rows)}</configuration>", name)


def as_table(line):
    label, equals, value = line.strip().partition("=")
    return f"{label}\t0\t{int(value):,}\t{int(value):,}" if equals else label


PASTES = {
    "as printed": COUNTERS,
    "no indentation": COUNTERS.replace("\t", ""),
    "one line": " ".join(COUNTERS.split()),
    "run together": COUNTERS.replace("\t", "").replace("\n", ""),
    "wrapped": COUNTERS.replace(" output ", "\noutput "),
    "log prefixes": COUNTERS.replace("\n", "\n26/03/01 10:00:00 INFO mapred.JobClient: "),
    "from Windows": "\ufeffNightly run\r\n\r\n" + COUNTERS.replace("\n", "\r\n"),
    "from a web page": COUNTERS.replace(" ", "\xa0").upper(),
    "history server": "\n".join(map(as_table, COUNTERS.splitlines())),
    "printed twice": COUNTERS * 2,
}


@pytest.mark.parametrize("form", PASTES)
def test_every_pasted_form_gives_the_same_job(tmp_path, form):
    job = read_history(saved(tmp_path, PASTES[form]))
    assert (job.map_tasks, job.reduce_tasks) == (4, 2)
    assert (job.input_stored_bytes, job.input_records) == (9_000_000, 1000)
    assert (job.shuffle_records, job.shuffle_raw_bytes) == (50_000, 700_016)
    assert (job.shuffle_stored_bytes, job.spilled_records) == (700_048, 100_000)
    assert (job.output_records, job.output_stored_bytes) == (300, 4000)
    assert (job.cpu_seconds, job.task_seconds) == (21.5, 42)
    assert job.codecs == {"map_output": "none"}


def test_a_format_that_counts_no_bytes_falls_back_on_the_file_system(tmp_path):
    text = COUNTERS.replace("Bytes Read=9000000", "Bytes Read=0")
    assert read_history(saved(tmp_path, text)).input_stored_bytes == 9_000_000


def test_raw_bytes_of_a_compressed_shuffle_come_from_the_mean_record(tmp_path):
    saved(tmp_path, COUNTERS.replace("700048", "90000"))
    conf(tmp_path, SNAPPY)
    job = read_history(tmp_path)
    assert (job.codecs, job.shuffle_raw_bytes) == ({"map_output": "snappy"}, 700_016)


def test_counters_that_contradict_the_site_settings_leave_the_codec_unknown(tmp_path):
    saved(tmp_path, COUNTERS.replace("700048", "90000"))
    conf(tmp_path, {"mapreduce.map.output.compress": "false"})
    with pytest.warns(CodecbenchWarning, match="was compressed"):
        assert read_history(tmp_path).codecs == {}


def test_the_jobs_conf_wins_over_the_site_in_any_order(tmp_path):
    own = conf(tmp_path, {"mapreduce.map.output.compress": "false"}, "job_1_0001_conf.xml")
    job = read_history([own, conf(tmp_path, SNAPPY)])
    assert job.codecs == {"map_output": "none"}
    assert job.input_records is None


def test_no_secret_is_copied_or_quoted(tmp_path):
    secrets = {"fs.s3a.secret.key": "hunter2", "io.sort.mb": "hunter2", "io.sort.factor": "64"}
    path = conf(tmp_path, SNAPPY | secrets | {"mapred.map.output.compression.codec": "${hunter2}"})
    with pytest.warns(CodecbenchWarning) as warned:
        job = read_history(path)
    assert job.settings["mapreduce.task.io.sort.factor"] == "64"
    assert job.codecs == {}  # not Hadoop's default, which the variable overrides
    assert "hunter2" not in to_json(job).decode() + str([str(w.message) for w in warned])


def test_a_codec_of_the_users_own_is_unknown(tmp_path):
    path = conf(tmp_path, SNAPPY | {"mapred.map.output.compression.codec": "com.acme.TinyCodec"})
    with pytest.warns(CodecbenchWarning, match="codec is unknown"):
        assert read_history(path).codecs == {}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (COUNTERS + COUNTERS.replace("=1000\n", "=7\n"), "several jobs"),
        ("Job job_1_0002 failed with state KILLED due to: x\n" + COUNTERS, "ended as KILLED"),
        ("", "no Hadoop counters"),
        ("spark.master yarn\n", "--target spark"),
        (COUNTERS.encode("utf-16"), "not UTF-8"),
        (b" " * (17 << 20), "Is it the right file"),
    ],
    ids=range(6),
)
def test_refusals_name_the_cause(tmp_path, text, cause):
    with pytest.raises(CodecbenchError, match=cause):
        read_history(saved(tmp_path, text))


@pytest.mark.slow
@pytest.mark.parametrize("head", ["Counters: 54\n", "<configuration>", "Avro-Json\n{}\n{"])
def test_a_huge_file_is_refused_under_a_memory_cap(tmp_path, head):
    os.truncate(saved(tmp_path, head), 4 << 30)
    script = 'ulimit -d 600000; exec "$0" -m codecbench tune --history "$1"'
    ran = subprocess.run(["sh", "-c", script, sys.executable, tmp_path], capture_output=True)
    assert ran.returncode == 2
    assert re.search(rb"counters.txt.*(is over|damaged)", ran.stderr)


def test_a_folder_of_many_jobs_is_refused(tmp_path):
    for job in (1, 2):
        saved(tmp_path, "Avro-Json\n", f"job_1_000{job}-x.jhist")
    with pytest.raises(CodecbenchError, match="2 different jobs"):
        read_history(tmp_path)


def record(name, /, **fields):
    return {
        "type": "record",
        "name": name,
        "fields": [{"name": k, "type": v} for k, v in fields.items()],
    }


def small_jhist(encoding):
    counts = {"type": "array", "items": record("Count", name="string", value="long")}
    groups = {"type": "array", "items": record("Group", name="string", counts=counts)}
    kinds = [
        record("Inited", launchTime="long", totalMaps="int", totalReduces="int"),
        record("Finished", finishTime="long", totalCounters=record("Counters", groups=groups)),
    ]
    schema = record("Event", type="string", event=kinds)
    totals = [
        {"name": group, "counts": [{"name": "MAP_INPUT_RECORDS", "value": value}]}
        for group, value in (("org.apache.hadoop.mapreduce.TaskCounter", 9), ("Mine", 1))
    ]
    events = [
        ("JOB_INITED", {"launchTime": 1000, "totalMaps": 3, "totalReduces": 0}),
        ("JOB_FINISHED", {"finishTime": 6000, "totalCounters": {"groups": totals}}),
    ]
    file = io.BytesIO()
    file.write(f"Avro-{encoding}\n{json.dumps(schema)}\n".encode())
    for kind, fields in events:
        if encoding == "Binary":
            fastavro.schemaless_writer(file, schema, {"type": kind, "event": fields})
        else:
            file.write(json.dumps({"type": kind, "event": {"x": fields}}).encode() + b"\r\n \r\n")
    return file.getvalue()


@pytest.mark.parametrize("encoding", ["Json", "Binary"])
def test_a_history_file_finds_its_conf(tmp_path, encoding):
    conf(tmp_path, SNAPPY, "job_1_0001_conf.xml")
    job = read_history(saved(tmp_path, small_jhist(encoding), "job_1_0001-1-me.jhist"))
    assert (job.map_tasks, job.reduce_tasks, job.wall_seconds, job.input_records) == (3, 0, 5, 9)
    assert job.codecs == {"map_output": "snappy"}


@pytest.mark.parametrize("encoding", ["Json", "Binary"])
def test_a_cut_history_file_is_refused_and_a_damaged_one_never_crashes(tmp_path, encoding):
    whole, rng = small_jhist(encoding).rstrip(), random.Random(0)
    for length in range(0, len(whole), 7):
        with pytest.raises(CodecbenchError):
            read_history(saved(tmp_path, whole[:length]))
    refused = 0
    for _ in range(150):
        damaged = bytearray(whole)
        damaged[rng.randrange(len(whole))] = rng.randrange(256)
        try:
            read_history(saved(tmp_path, bytes(damaged)))
        except CodecbenchError:
            refused += 1
    assert refused > 25  # the rest fell in a value, or in the schema that JSON does without


def test_files_from_real_clusters(outside_data):
    formats = outside_data / "formats"
    rows = [line.split("\t") for line in (formats / "MANIFEST.tsv").read_text().splitlines()]
    rows = [row for row in rows if {"jhist", "console", "conf-xml"} & set(row)]
    assert len(rows) >= 15
    for row in rows:
        facts = dict(f.split("=", 1) for cell in row for f in cell.split("; ") if "=" in f)
        if facts.get("last") == "JOB_FAILED":
            with pytest.raises(CodecbenchError, match="the job failed after 0 maps"):
                read_history(formats / row[0])
            continue
        job = read_history(formats / row[0])
        assert all(job.counters[name] == int(facts[name]) for name in facts if name.isupper())
        if "Bytes Written" in facts:
            assert job.output_stored_bytes == int(facts["Bytes Written"])
        if "mapreduce.map.output.compress" in facts:
            assert job.codecs == {"map_output": "none", "reduce_output": "none"}
    teragen = read_history(formats / "console/hadoop2-teragen.txt")
    assert (teragen.map_tasks, teragen.reduce_tasks, teragen.wall_seconds) == (40, 0, 94)
    assert (teragen.output_records, teragen.shuffle_records) == (65_536_000, None)


@pytest.mark.hadoop
def test_binary_history_as_hadoop_writes_it(hadoop, outside_data, tmp_path):
    [original] = (outside_data / "formats/jhist").glob("job_1526555215992_0001-*.jhist")
    found, binary = find_hadoop(), tmp_path / "binary.jhist"
    rewrite = Path(__file__).with_name("ToBinary.java")
    subprocess.run(
        [found.java, "-cp", ":".join(found.class_path), rewrite, original, binary], check=True
    )
    assert binary.read_bytes().startswith(b"Avro-Binary")
    ours, theirs = read_history(binary), read_history(original)
    assert ours.counters == theirs.counters
    assert (ours.wall_seconds, ours.map_tasks) == (theirs.wall_seconds, 1)
