import gzip
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import codecbench
from codecbench.datasets.generators import generate

QUICK = ("--codec", "lz4", "--budget", "10ms")
STORED = Path(__file__).parent.parent / "stored/tune-1.json"


@pytest.fixture
def logs(tmp_path):
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs/part-00000").write_bytes(generate("logs", 60_000))
    return "logs"


def test_every_codec_is_listed_at_every_stage_with_the_fixed_fields(run, logs):
    printed = json.loads(run("tune", logs, "--json", "--budget", "10ms", "--out", "out").stdout)
    assert list(printed["stages"]) == ["input", "map_output", "reduce_output"]
    for stage in printed["stages"].values():
        listed = {each["codec"]: each for each in stage["candidates"]}
        assert {"none", "deflate:6", "gzip:6", "bzip2", "snappy", "lz4", "zstd:3"} <= listed.keys()
        assert stage["recommended"] in listed
        assert all(each["stored_bytes"] > 0 and each["seconds"] > 0 for each in listed.values())
    assert sorted(os.listdir("out")) == ["report.html", "report.md", "result.json"]
    assert json.loads(Path("out/result.json").read_text()) == printed


def test_with_no_path_it_says_that_the_data_is_generated(run):
    ran = run("tune", *QUICK)
    assert "generated log dataset, projected to 1 TB" in " ".join(ran.stdout.split())
    assert "-D mapreduce.map.output.compress=" in ran.stdout
    assert codecbench.load_result("codecbench-report").stages["input"].raw_bytes == 10**12


def test_a_name_that_is_not_utf8(run, tmp_path):
    name = os.fsdecode(b"caf\xe9.log")
    (tmp_path / name).write_text("some words\n")
    assert json.loads(run("tune", name, "--json", *QUICK).stdout)["stages"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["lgos"], "lgos"),
        (["empty"], "empty"),
        (["cut.gz"], "cut.gz, byte"),
        (["logs", "--codec", "zstandrd"], "zstandrd"),
        (["logs", "--codec", "gzip:12"], "12"),
        (["logs", "--cluster", "stndard"], "Did you mean standard?"),
        (["logs", "--cluster", "bad.toml"], "bad.toml: unknown key node. Did you mean nodes?"),
        (["logs", "--network", "10"], "10Gbit"),
        (["logs", "--job", "srot"], "Did you mean sort?"),
    ],
)
def test_bad_input_is_named_and_leaves_nothing(arguments, message, run, logs, tmp_path):
    (tmp_path / "empty").mkdir()
    (tmp_path / "cut.gz").write_bytes(gzip.compress(generate("logs", 60_000))[:-500])
    (tmp_path / "bad.toml").write_text('base = "fast"\nnode = 3')
    before = sorted(tmp_path.rglob("*"))
    assert message in run("tune", *arguments, status=2).stderr
    assert sorted(tmp_path.rglob("*")) == before


def test_a_stored_result_opens_whole_and_gives_new_advice(run):
    from codecbench.results.store import to_json

    assert json.loads(to_json(codecbench.load_result(STORED))) == json.loads(STORED.read_text())
    printed = json.loads(run("report", STORED, "--objective", "size", "--json").stdout)
    stage = printed["stages"]["input"]
    smallest = min(stage["candidates"], key=lambda each: each["stored_bytes"])
    assert stage["recommended"] == smallest["codec"]


@pytest.mark.parametrize("words", ["tune --cluster", "tune --calibration", "report"])
def test_an_endless_file_is_refused_under_a_memory_cap(words, tmp_path):
    script = f'ulimit -v 1000000; exec "$0" -m codecbench {words} /dev/zero'
    command = ["sh", "-c", script, sys.executable]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert (done.returncode, "/dev/zero is over" in done.stderr) == (2, True), done.stderr
