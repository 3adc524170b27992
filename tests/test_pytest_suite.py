import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

TESTS = """
from codecbench.pytest_suite import suite_benchmarks

test_codecs = suite_benchmarks("suite.toml")


def test_other(benchmark):
    benchmark(sum, range(1000))
"""
SUITE = '[[datasets]]\ngenerate = "logs"\nsize = 20000\n[[cases]]\ncodecs = ["lz4"]'


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """What pytest-benchmark itself wrote."""
    folder = tmp_path_factory.mktemp("bridge")
    (folder / "test_codecs.py").write_text(TESTS)
    (folder / "suite.toml").write_text(SUITE)
    options = "-p pytest_benchmark.plugin --benchmark-json=out.json --benchmark-max-time=0.001"
    subprocess.run(
        [sys.executable, "-m", "pytest", *options.split(), "--benchmark-min-rounds=30"],
        cwd=folder,
        env={"PATH": os.environ["PATH"], "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        check=True,
    )
    return (folder / "out.json").read_text()


@pytest.fixture
def check(run, report):
    """Compare the report with a copy of it, after `change` to the copy's benchmarks."""

    def compare(change, status):
        changed = json.loads(report)
        change(changed["benchmarks"])
        Path("old.json").write_text(report)
        Path("new.json").write_text(json.dumps(changed))
        options = "--baseline", "old.json", "--current", "new.json", "--limit", "300%"
        return run("check", *options, status=status).stdout

    return compare


def test_extra_info_has_throughput_and_ratio(report):
    compress, decompress, _ = json.loads(report)["benchmarks"]
    assert decompress["name"] == "test_codecs[logs/lz4-decompress]"
    info = compress["extra_info"]
    assert info["mb_per_s"] == pytest.approx(0.02 / compress["stats"]["median"])
    assert info["ratio"] == 20000 / info["stored_bytes"] > 2
    assert len(info["codecbench"]["reference_seconds"]) == compress["stats"]["rounds"]


def test_no_change_passes(check):
    assert "3 passed" in check(lambda benchmarks: None, 0)


@pytest.mark.parametrize(("index", "name"), [(0, "logs/lz4-compress"), (2, "test_other")])
def test_a_slowdown_of_any_benchmark_regresses(check, index, name):
    def slow_down(benchmarks):
        stats = benchmarks[index]["stats"]
        stats["data"] = [seconds * 20 for seconds in stats["data"]]

    assert name in check(slow_down, 1)


def test_one_more_byte_regresses(check):
    def grow(benchmarks):
        benchmarks[0]["extra_info"]["codecbench"]["facts"]["stored_bytes"] += 1

    assert "size" in check(grow, 1)


def test_a_report_without_samples_says_how_to_save_them(check):
    said = check(lambda benchmarks: [b["stats"].pop("data") for b in benchmarks], 3)
    assert "--benchmark-save-data" in said
