"""Work on two executors gives what a local run gives, also when one of them is killed."""

import os
import signal
import sys
import sysconfig
import warnings
from pathlib import Path

import pytest

import codecbench
from codecbench.datasets.generators import generate
from codecbench.datasets.health import inspect
from codecbench.datasets.indexing import index
from codecbench.errors import CodecbenchError, CodecbenchWarning, DamagedData
from codecbench.runtimes.spark.mapper import SparkMapper
from codecbench.scale_out import discard_scratch
from codecbench.workflows.files import compress

on_spark = pytest.mark.spark


@pytest.fixture(scope="module")
def mapper(has_spark, tmp_path_factory):
    """Its executors have our dependencies, but do not see an editable codecbench."""
    python = tmp_path_factory.mktemp("executor") / "python"
    libraries = sysconfig.get_path("purelib")
    python.write_text(
        f'#!/bin/sh\nPYTHONPATH="$PYTHONPATH:{libraries}" exec "{sys.executable}" -S "$@"\n'
    )
    python.chmod(0o755)
    with pytest.MonkeyPatch.context() as patch, SparkMapper("local-cluster[2,1,1024]") as mapper:
        patch.setenv("PYSPARK_PYTHON", str(python))
        yield mapper


@pytest.fixture
def deadly(mapper, tmp_path):
    """A mapper whose third call kills its own executor, just before a file would be renamed."""
    marker = tmp_path / "killed"

    def die(*_):
        executor = int(Path(f"/proc/{os.getppid()}/stat").read_text().split()[3])
        assert b"ExecutorBackend" in Path(f"/proc/{executor}/cmdline").read_bytes()
        marker.touch()
        os.kill(executor, signal.SIGKILL)
        os._exit(1)

    def run(function, items):
        def call(numbered):
            doomed = numbered[0] == 2 and not marker.exists()
            if doomed:
                os.replace = die
            outcome = function(numbered[1])
            return die() if doomed else outcome

        return mapper(call, enumerate(items))

    yield run
    assert marker.exists()


@pytest.fixture
def logs(tmp_path):
    (tmp_path / "logs").mkdir()
    for seed in range(6):
        (tmp_path / "logs" / f"part-{seed}").write_bytes(generate("logs", 300_000, seed))
    return tmp_path / "logs"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@on_spark
def test_results_come_in_order_from_the_code_that_was_shipped(mapper):
    results = list(mapper(lambda n: (n, codecbench.__file__), range(20)))
    assert [n for n, _ in results] == list(range(20))
    if not codecbench.__file__.startswith(sysconfig.get_path("purelib")):
        assert all("codecbench-code.zip" in origin for _, origin in results)
    assert list(mapper(abs, [])) == []


@on_spark
def test_errors_and_warnings_reach_the_driver(mapper):
    def fail(name):
        warnings.warn(f"{name} is odd", CodecbenchWarning, stacklevel=1)
        raise DamagedData("cut short", 7, name)

    with (
        pytest.warns(CodecbenchWarning, match="a.gz is odd"),
        pytest.raises(DamagedData, match=r"a\.gz, byte 7: cut short"),
    ):
        list(mapper(fail, ["a.gz"]))
    with pytest.raises(CodecbenchError, match=r"^[^\n]*ZeroDivisionError[^\n]*$"):
        list(mapper(lambda n: 1 / n, [0]))
    with pytest.raises(CodecbenchError, match="The executors' Python lacks no_such_library"):
        list(mapper(__import__, ["no_such_library"]))


@on_spark
def test_compress_leaves_no_partial_file(deadly, logs, monkeypatch):
    monkeypatch.chdir(logs.parent)
    here = compress("logs", "zstd", output="here")
    there = compress("logs", "zstd", output="there", mapper=deadly)
    assert [done[2:] for done in there] == [done[2:] for done in here]
    assert contents(Path("there")) == contents(Path("here"))


@on_spark
def test_index_leaves_no_partial_file(deadly, logs, tmp_path):
    for name in ("here", "there"):
        compress(logs, "lzo", output=tmp_path / name)
    here, there = index(tmp_path / "here"), index(tmp_path / "there", mapper=deadly)
    assert repr(there) == repr(here).replace("/here/", "/there/")
    assert contents(tmp_path / "there") == contents(tmp_path / "here")


@on_spark
def test_inspect_finds_each_fault_once(deadly, logs, tmp_path):
    compress(logs, "gzip", output=tmp_path / "data")
    for name in ("part-2.gz", "part-4.gz"):
        os.truncate(tmp_path / "data" / name, 5000)
    here = inspect(tmp_path / "data")
    assert sum(finding.is_fault for finding in here.findings) == 2
    assert inspect(tmp_path / "data", mapper=deadly) == here


@on_spark
def test_bench_gives_the_same_sizes(deadly, logs):
    def sizes(**options):
        paths, codecs = sorted(logs.iterdir())[:3], ["snappy", "gzip:1", "zstd"]
        result = codecbench.bench(paths, codecs=codecs, budget=0.3, whole=True, **options)
        return [(m.case.name, m.facts.stored_bytes, m.whole.stored_bytes) for m in result.cases]

    assert sizes(mapper=deadly) == sizes()


@on_spark
def test_tune_on_a_whole_dataset_gives_the_same_sizes(mapper, deadly, logs):
    def losing_one(function, items):
        return (deadly if function.__module__.endswith("census") else mapper)(function, items)

    def sizes(**options):
        result = codecbench.tune(
            logs, target="spark", job="clean", codecs=["zstd:1"], budget=1, whole=True, **options
        )
        return [advice.candidates for advice in result.stages.values()]

    for there, here in zip(sizes(spark=losing_one), sizes(), strict=True):
        assert {c.codec: c.stored_bytes for c in there} == {c.codec: c.stored_bytes for c in here}


def test_a_mistyped_master_is_refused_before_any_work(run, logs):
    assert "not a Spark master" in run("inspect", logs, "--spark", "locl[2]", status=2).stderr


def test_without_pyspark_the_extra_is_named(run, logs, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspark", None)
    assert '".[spark]"' in run("inspect", logs, "--spark", "local", status=2).stderr


def test_only_the_scratch_of_our_own_outputs_is_discarded(tmp_path):
    names = [".a.gz.0123abcd.tmp", ".b.gz.0123abcd.tmp", "a.gz"]
    for name in names:
        (tmp_path / name).touch()
    discard_scratch([tmp_path / "a.gz"])
    assert sorted(os.listdir(tmp_path)) == names[1:]
