"""tune --history: advice for the job that the counters describe."""

import json
from pathlib import Path

import pytest

import codecbench
from codecbench.advice.advise import chooser_for
from codecbench.datasets.generators import generate
from codecbench.errors import CodecbenchWarning
from codecbench.units import GB
from tests.runtimes.hadoop.test_history import SNAPPY, conf, saved

QUICK = {"budget": 0.1, "codecs": ["snappy", "gzip:1"]}


def counters(maps=5000, shuffled=402 * GB, cpu_ms=50_000_000, log=""):
    return f"""{log}
        Launched map tasks={maps}  Launched reduce tasks=50
        Total time spent by all map tasks (ms)=60000000
        Map output records=1000000000  Map output bytes={399 * GB}
        Map output materialized bytes={shuffled}  Combine input records=0
        Spilled Records=3000000000  CPU time spent (ms)={cpu_ms}
        File Input Format Counters  Bytes Read={500 * GB}
        File Output Format Counters  Bytes Written={20 * GB}"""


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("logs")
    for seed in range(2):
        (folder / f"{seed}.log").write_bytes(generate("logs", 150_000, seed))
    return folder


def test_the_advice_is_for_the_job_in_the_counters(logs, tmp_path):
    result = codecbench.tune(logs, history=saved(tmp_path, counters()), **QUICK)
    sizes = [stage.raw_bytes for stage in result.stages.values()]
    assert sizes == pytest.approx([500 * GB, 402 * GB, 20 * GB], rel=0.01)
    work = chooser_for(result.measurements, result.cluster, "cost").model.work
    assert (work.reducers, work.passes) == (50, 3)
    assert work.stages["map_output"].records == pytest.approx(1e9)
    assert work.total_seconds({}) == pytest.approx(50_000)
    assert result.outlook.bound == "CPU"
    assert result.stages["map_output"].change.stored_bytes > 200 * GB
    assert result.stages["input"].rewrite.payback_months > 0
    assert all(words in " ".join(result.notes) for words in ("a proxy", "taken to be uncompressed"))


@pytest.mark.parametrize(
    ("text", "files"),
    [
        (counters(log="INFO input.FileInputFormat: Total input files to process : 12"), 12),
        (counters(maps=20_000), 20_000),
        (counters(maps=3726), 1),  # full blocks, so gzip would not split as these files do
    ],
    ids=["logged", "small tasks", "full blocks"],
)
def test_the_files_are_as_many_as_the_history_shows(logs, tmp_path, text, files):
    result = codecbench.tune(logs, history=saved(tmp_path, text), **QUICK)
    assert [group.count for group in result.measurements.stages["input"].files] == [files]


def test_a_codec_in_use_has_the_size_in_the_counters_and_may_be_kept(logs, tmp_path):
    saved(tmp_path, counters(shuffled=150 * GB, cpu_ms=9_000_000))
    conf(tmp_path, SNAPPY)
    result = codecbench.tune(logs, history=tmp_path, budget=0.1, codecs=["snappy"])
    shuffle = result.stages["map_output"]
    assert (shuffle.current, shuffle.recommended, shuffle.change) == ("snappy", "snappy", None)
    assert shuffle.candidate("snappy").stored_bytes == pytest.approx(150 * GB)
    assert result.outlook.bound == "I/O"


@pytest.mark.parametrize(
    "settings",
    [
        {"mapreduce.map.output.compress": "false"},
        SNAPPY | {"mapred.map.output.compression.codec": "com.acme.TinyCodec"},
    ],
    ids=["belied by the counters", "the user's own"],
)
def test_a_doubtful_codec_is_unknown_rather_than_wrong(logs, tmp_path, settings):
    saved(tmp_path, counters(shuffled=150 * GB))
    conf(tmp_path, settings)
    with pytest.warns(CodecbenchWarning):
        result = codecbench.tune(logs, history=tmp_path, **QUICK)
    assert result.stages["map_output"].current is None
    assert result.stages["map_output"].raw_bytes == pytest.approx(402 * GB, rel=0.01)


def test_a_job_that_reads_nothing_still_has_its_output_priced(logs, tmp_path):
    text = f"""Launched map tasks=40  Map output records=9  Spilled Records=0
        Bytes Read=0  Bytes Written={7 * GB}"""
    result = codecbench.tune(logs, history=saved(tmp_path, text), **QUICK)
    assert result.stages["reduce_output"].candidate("gzip:1").stored_bytes < 2 * GB


def test_no_secret_reaches_any_report(run, logs, tmp_path):
    own = {"fs.s3a.secret.key": "hunter2", "mapreduce.job.name": "hunter2", "io.sort.mb": "256"}
    conf(tmp_path, own, "job_1_0001_conf.xml")
    saved(tmp_path, counters(log="INFO jdbc://me:hunter2@db/x") + "\nhunter2=3")
    options = ("--budget", "0.1s", "--codec", "lz4", "--out", "report")
    printed = run("tune", logs, "--history", tmp_path, *options).output
    files = {path.name: path.read_text() for path in Path("report").iterdir()}
    assert "hunter2" not in printed + "".join(files.values())
    history = json.loads(files["result.json"])["measurements"]["history"]
    assert history["settings"] == {"mapreduce.task.io.sort.mb": "256"}
