"""tune --verify, on real Hadoop."""

import json
from contextlib import nullcontext
from functools import partial
from pathlib import Path

import pytest

import codecbench
from codecbench.datasets.generators import generate
from codecbench.runtimes.hadoop.installation import NoHadoop
from codecbench.workflows.tuning import hadoop as runtime

QUICK = ("--budget", "0.5s")
ZSTD = "org.apache.hadoop.io.compress.ZStandardCodec"


@pytest.fixture
def logs(tmp_path):
    (tmp_path / "app.log").write_bytes(generate("logs", 400_000, 6))
    return tmp_path / "app.log"


@pytest.fixture
def warm(hadoop, monkeypatch):
    """The properties of each job that the session's JVM is given."""
    given, job = [], hadoop.job
    monkeypatch.setattr(runtime, "Hadoop", lambda cluster: nullcontext(hadoop))
    monkeypatch.setattr(runtime, "run_trial", partial(runtime.run_trial, repeats=1))
    monkeypatch.setattr(hadoop, "job", lambda *a, **k: given.append(a[3]) or job(*a, **k))
    return given


def assert_sizes_agree(checks):
    for check in checks:
        assert check.predicted_bytes == pytest.approx(check.trial.stored_bytes, rel=0.03)


@pytest.mark.hadoop
@pytest.mark.filterwarnings("error")
def test_three_plans_run_with_the_config_that_the_report_gives(warm, run, logs):
    codecs = ("--codec", "gzip", "--codec", "deflate", "--codec", "snappy")
    options = ("--job", "sort", "--objective", "size", "--verify", "--out", "report")
    printed = run("tune", logs, *codecs, *options, *QUICK)
    result = codecbench.load_result("report/result.json")
    checks = {check.role: check for check in result.verification.checks}

    assert checks["recommended"].properties == result.config.properties
    assert any(result.config.properties.items() <= given.items() for given in warm)
    assert set(checks["runner-up"].plan.values()) == {"snappy"}  # not gzip's twin, deflate
    assert set(checks["current"].plan.values()) == {"none"}
    assert_sizes_agree(checks.values())
    assert "Predicted" in printed.stdout
    assert "Warning" not in printed.stderr


@pytest.mark.hadoop
def test_a_large_jobs_layout_is_cut_down_to_the_sample(warm, logs):
    settings = {
        "mapreduce.job.reduces": 500,
        "dfs.blocksize": "128k",
        "mapreduce.input.fileinputformat.split.maxsize": 100_000,
    }
    result = codecbench.tune(
        logs, codecs=["lz4"], combiner=True, settings=settings, budget=0.5, verify=True
    )
    assert {check.trial.counters["SHUFFLED_MAPS"] for check in result.verification.checks} == {4}
    assert_sizes_agree(result.verification.checks)


@pytest.mark.hadoop
def test_a_codec_that_cannot_run_is_never_called_verified(warm, hadoop, run, logs, monkeypatch):
    monkeypatch.setattr(hadoop, "can_run", lambda name: name != ZSTD)
    options = ("--codec", "zstd", "--job", "clean", "--objective", "size", "--verify", "--json")
    verified = json.loads(run("tune", logs, *options, *QUICK).stdout)["verification"]
    assert [check["role"] for check in verified["checks"]] == ["best without prerequisites"]
    assert "cannot run zstd:3" in verified["notes"][0]


def test_what_stands_in_the_way_is_said_before_any_measuring(run, logs, monkeypatch):
    monkeypatch.setattr("codecbench.workflows.tune.survey", None)
    Path("mine.py").write_text("def map(line):\n    yield line, 1\n")
    assert "built-in jobs" in run("tune", logs, "--job", "mine.py", "--verify", status=2).output

    monkeypatch.setattr("codecbench.runtimes.hadoop.installation.find_spec", lambda name: None)
    monkeypatch.delenv("HADOOP_HOME", raising=False)
    monkeypatch.setenv("PATH", "")
    with pytest.raises(NoHadoop, match="pip install"):
        codecbench.tune(logs, verify=True)
