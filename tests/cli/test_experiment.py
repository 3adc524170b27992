import json
import os
from pathlib import Path

import pytest

import codecbench
from codecbench.datasets.generators import generate


@pytest.fixture(autouse=True)
def logs(tmp_path):
    (tmp_path / "in").write_bytes(generate("logs", 60_000, 0))


def variants(result):
    found = json.loads(result.stdout)["variants"]
    return {
        (v["runs"][0]["map_codec"], v["runs"][0]["output_codec"], v["combiner"]): v["runs"]
        for v in found
    }


def test_every_combination_is_run_and_reported(run):
    codecs = [
        "--map-codec=none",
        "--map-codec=Snappy",
        "--output-codec=gzip",
        "--output-codec=none",
    ]
    runs = variants(
        run("experiment", "wordcount", "in", *codecs, "--repeats=2", "--out=r", "--json")
    )
    assert len(runs) == 8
    assert {len(repeats) for repeats in runs.values()} == {2}
    alone = codecbench.shuffle(
        "wordcount", "in", "out", map_codec="snappy", output_codec="gzip", combiner=True
    )
    assert runs["snappy", "gzip:6", True][0]["counters"] == alone.counters
    assert f"{alone.counters['REDUCE_SHUFFLE_BYTES']:,}" in Path("r/report.html").read_text()
    assert "snappy / gzip:6 + combiner" in Path("r/report.md").read_text()
    assert sorted(os.listdir()) == ["in", "out", "r"]


def test_on_a_slow_network_the_uncompressed_run_waits_for_its_bytes(run):
    flags = [
        "--map-codec=none",
        "--map-codec=zstd",
        "--no-combiner",
        "--network=500kB/s",
        "--repeats=1",
    ]
    runs = variants(run("experiment", "wordcount", "in", *flags, "--json"))
    (plain,), (packed,) = runs.values()
    assert plain["wall_seconds"] > 0.9 * plain["counters"]["REDUCE_SHUFFLE_BYTES"] / 500e3
    assert (
        packed["counters"]["REDUCE_SHUFFLE_BYTES"] < plain["counters"]["REDUCE_SHUFFLE_BYTES"] / 3
    )


def test_a_map_only_job_varies_its_output_codec(run):
    runs = variants(run("experiment", "clean", "in", "--repeats=1", "--json"))
    assert [key[:2] for key in runs][:2] == [("none", "none"), ("none", "snappy")]
    assert "no shuffle" in run("experiment", "clean", "in", "--map-codec=lz4", status=2).stderr


def test_nothing_that_may_be_secret_is_stored(run):
    job = ["streaming", "in", "--mapper", "sh -c cat hunter2", "-Dmy.key=hunter2", "-Dio.sort.mb=9"]
    result = run("experiment", *job, "--map-codec=lz4", "--repeats=1", "--out=r")
    stored = "".join(path.read_text() for path in Path("r").iterdir())
    assert "mapreduce.task.io.sort.mb" in stored
    assert "hunter2" not in stored + result.output


def test_a_stored_result_of_version_1_is_drawn_again(run):
    stored = Path(__file__).parents[1] / "stored" / "experiment-v1.json"
    assert "Experiment: wordcount" in run("report", stored, "--out=r").stdout
    assert "Map output materialized bytes" in Path("r/report.html").read_text()


def test_from_python_one_codec_may_be_a_string_and_the_combiner_fixed(tmp_path):
    how = {"map_codecs": "lz4", "combiner": True, "repeats": 1}
    result = codecbench.experiment("wordcount", tmp_path / "in", **how)
    assert [(v.combiner, v.typical.map_codec) for v in result.variants] == [(True, "lz4")]
    codecbench.write_report(result, tmp_path / "r")
    assert codecbench.load_result(tmp_path / "r") == result
    with pytest.raises(codecbench.CodecbenchError, match="Did you mean delimiter"):
        codecbench.experiment("wordcount", tmp_path / "in", delimeter=",")
