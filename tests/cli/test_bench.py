import csv
import json
import resource
import subprocess
import sys
from pathlib import Path

import pytest

from codecbench import load_result
from codecbench.codecs.lz4 import Lz4
from codecbench.datasets.generators import generate

BRIEFLY = "--codec", "snappy", "--codec", "lz4", "--budget", "30ms", "--out", "out"


@pytest.fixture
def logs(tmp_path):
    (tmp_path / "=logs <b>").write_bytes(generate("logs", 30_000))
    return "=logs <b>"


def test_every_output_is_written(run, logs):
    printed = json.loads(run("bench", logs, *BRIEFLY, "--json").stdout)
    assert printed == json.loads(Path("out/result.json").read_text())
    rows = list(csv.DictReader(Path("out/result.csv").read_text().splitlines()))
    assert [(row["dataset"], row["codec"]) for row in rows] == [
        ("'=logs <b>", codec) for codec in ("snappy", "lz4")
    ]
    assert int(rows[1]["stored_bytes"]) == printed["cases"][1]["facts"]["stored_bytes"]
    assert float(rows[1]["decompress_mb_per_s"]) > 0
    html = Path("out/report.html").read_text()
    assert "<svg" in html and "logs <b>" not in html
    assert "| snappy" in Path("out/report.md").read_text()


def test_whole_has_its_own_table_and_columns(run, logs):
    assert "All 30 kB" in run("bench", logs, *BRIEFLY, "--size", "8KB", "--whole").stdout
    rows = csv.DictReader(Path("out/result.csv").read_text().splitlines())
    assert [row["whole_raw_bytes"] for row in rows] == ["30000"] * 2


def test_an_earlier_report_is_kept(run, logs):
    run("bench", logs, *BRIEFLY)
    before = Path("out/result.json").read_bytes()
    assert "--force" in run("bench", logs, *BRIEFLY, status=2).stderr
    assert Path("out/result.json").read_bytes() == before


def test_ctrl_c_keeps_what_was_measured(run, logs, monkeypatch):
    def interrupt(self, data):
        assert load_result("out/result.json").cases  # so a kill would have kept it too
        raise KeyboardInterrupt

    monkeypatch.setattr(Lz4, "compress", interrupt)
    assert "snappy" in run("bench", logs, *BRIEFLY, status=130).stdout
    kept = load_result("out/result.json")
    assert not kept.complete and [len(m.rounds) for m in kept.cases] == [1]
    assert "Interrupted" in Path("out/report.html").read_text()


def test_a_failed_round_trip_exits_1(run, logs, monkeypatch):
    monkeypatch.setattr(Lz4, "decompress", lambda self, data: 1 / 0)
    assert "ZeroDivisionError" in run("bench", logs, *BRIEFLY, status=1).stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nowhere"], "nowhere does not exist"),
        (["--suite", "quik"], "Did you mean quick"),
        (["--whole", "--size", "1KB"], "Name a PATH"),
        (["--codec", "zstd:99"], "zstd has levels"),
        ([f"part-{n}" for n in range(101)], "A folder or a quoted glob is one dataset"),
    ],
)
def test_bad_input_leaves_nothing_behind(run, arguments, message):
    assert message in run("bench", *arguments, status=2).stderr
    assert not any(Path().iterdir())


@pytest.mark.parametrize(
    ("suite", "message"),
    [
        ('size = "50GB"\n[[cases]]\ncodecs = ["lz4"]', "limit of 2 GiB"),
        (
            f'[[cases]]\ncodecs = ["lz4"]\nthreads = {[1] * 9999}\nblock_sizes = {[1024] * 9999}',
            "5,000",
        ),
    ],
    ids=["bytes", "cases"],
)
def test_a_suite_over_a_limit_is_refused_before_it_is_allocated(tmp_path, suite, message):
    (tmp_path / "s.toml").write_text(f'[[datasets]]\ngenerate = "logs"\n{suite}')
    done = subprocess.run(
        [sys.executable, "-m", "codecbench", "bench", "--suite", "s.toml"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (2**29, 2**29)),
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 2 and message in done.stderr


def test_a_name_that_is_not_utf8_keeps_its_bytes_in_the_csv(run, tmp_path):
    (tmp_path / "caf\udce9").write_bytes(generate("logs", 30_000))
    run("bench", "caf\udce9", *BRIEFLY)
    assert b"caf\xe9," in Path("out/result.csv").read_bytes()
