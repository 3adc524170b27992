"""The command. Where real time is measured, the slowdown is far beyond any noise."""

import json
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

import codecbench
from benchmarks.environments import make_environment
from codecbench import load_result
from codecbench.codecs.lz4 import Lz4
from codecbench.results.store import save_result
from tests.benchmarking.fakes import measurement, result

ROOT = Path(__file__).parents[2]
STORED = "--baseline", "old.json", "--current", "new.json"


@pytest.fixture
def suite(tmp_path):
    def write(*codecs):
        (tmp_path / "suite.toml").write_text(
            f'[[datasets]]\ngenerate = "logs"\nsize = "20KB"\n[[cases]]\ncodecs = {list(codecs)}'
        )
        return "--suite", "suite.toml"

    return write


def store(*new, **machine):
    save_result(result(measurement("a"), measurement("b")), "old.json")
    save_result(result(measurement("a"), *new, **machine), "new.json")


@pytest.mark.parametrize(
    ("new", "status", "said"),
    [
        ([measurement("b")], 0, "Pass. Cases: 2 passed"),
        ([measurement("b", 0.02)], 1, "Regressed. Cases: 1 regressed, 1 passed"),
        ([measurement("b", 0.02, rounds=1)], 3, "Too few samples"),
        ([], 3, "logs/b: Only the baseline has this case"),
    ],
)
def test_each_verdict_has_its_status(run, new, status, said):
    store(*new)
    assert said in run("check", *STORED, status=status).stdout


def test_a_limit_for_some_cases_wins_over_the_one_for_all(run):
    store(measurement("b", 0.02))
    run("check", *STORED, "--limit", "*/b=150%", "--limit", "20%")
    run("check", *STORED, "--limit", "*/a=150%", status=1)
    assert "matches no case" in run("check", *STORED, "--limit", "c=5%", status=2).stderr


def test_the_summary_and_junit_xml(run):
    store(measurement("b", 0.02), measurement("<c>|\x1b"))
    run("check", *STORED, "--out", "out", status=1)
    [suite] = ElementTree.parse("out/junit.xml").getroot()
    assert [suite.get(count) for count in ("tests", "failures", "errors")] == ["7", "2", "1"]
    failed = suite.find("testcase[failure]")
    assert (failed.get("classname"), failed.get("name")) == ("logs/b", "compress CPU time")
    unfolded = Path("out/report.md").read_text().partition("<details>")[0]
    assert "logs/b" in unfolded and "logs/a" not in unfolded
    assert load_result("out/result.json").verdict == "regressed"


def test_a_baseline_is_made_and_changed_only_on_request(run, suite, monkeypatch):
    exact = "check", "--baseline", "base.json", "--exact"
    assert "--update" in run(*exact, *suite("lz4"), status=2).stderr
    run(*exact, *suite("lz4"), "--update")
    run(*exact)  # with the suite that the baseline names
    compress = Lz4.compress
    monkeypatch.setattr(Lz4, "compress", lambda self, data: compress(self, data) + bytes(4))
    assert re.search(r"lz4 +size .* regressed", run(*exact, status=1).stdout)
    run(*exact, status=1)
    run(*exact, "--update")
    run(*exact)
    assert "holds no timings" in run(*exact[:3], "--budget", "1ms", status=3).stdout


def test_a_broken_codec_never_becomes_the_baseline(run, suite, monkeypatch):
    monkeypatch.setattr(Lz4, "decompress", lambda self, data: b"")
    run("check", "--baseline", "base.json", *suite("lz4"), "--exact", "--update", status=2)
    assert not Path("base.json").exists()


def test_update_replaces_nothing_but_a_baseline(run, suite):
    run("check", "--baseline", "suite.toml", *suite("lz4"), "--update", status=2)
    assert "codecs" in Path("suite.toml").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "either --against"),
        (["--against", "a", "--update"], "--against has no meaning with --update"),
        (["--against", "nowhere/python"], "no Python at nowhere/python"),
        (
            ["--against", "false", "--suite", ROOT / "tests/stored/suite-1.toml"],
            "did not start codecbench",
        ),
        (["--baseline", ROOT / "LICENSE"], "is not a result file"),
        (["--baseline", ROOT / "tests/stored/check-1.json"], "is the result of check"),
        ([*STORED, "--limit", "0.05"], '"5%"'),
    ],
)
def test_bad_usage(run, arguments, message):
    assert message in run("check", *arguments, status=2).stderr


def test_python_offers_the_same(run, suite):
    store(measurement("b", 0.02))
    verdicts = [
        codecbench.check("old.json", current="new.json", limits=limits).verdict
        for limits in (None, "150%", {"*": "150%", "*/b": 5})
    ]
    assert verdicts == ["regressed", "pass", "regressed"]
    codecbench.update_baseline("base.json", suite=suite("lz4")[1], exact=True)
    assert codecbench.check("base.json", exact=True).verdict == "pass"


def test_a_baseline_whose_suite_has_moved_says_so(run, suite):
    run("check", "--baseline", "base.json", *suite("lz4"), "--exact", "--update")
    Path("suite.toml").rename("moved.toml")
    assert "baseline's suite" in run("check", "--baseline", "base.json", status=2).stderr
    run("check", "--baseline", "base.json", "--suite", "moved.toml", "--exact")


@pytest.mark.slow
def test_the_project_s_gate_passes_elsewhere_and_fails_on_larger_output(run, monkeypatch, tmp_path):
    stored = json.loads((ROOT / "benchmarks/gate/baseline.json").read_text())
    stored["machine"] |= {"cpu": "Another chip", "cores": 64}
    for case in stored["cases"]:
        case["facts"]["library"] += " of long ago"
        case["facts"]["stored_bytes"] -= 100
    (tmp_path / "elsewhere.json").write_text(json.dumps(stored))
    monkeypatch.chdir(ROOT)
    gate = "check", "--exact", "--baseline", tmp_path / "elsewhere.json"
    run(*gate)
    compress = Lz4.compress
    monkeypatch.setattr(Lz4, "compress", lambda self, data: compress(self, data) + bytes(8000))
    assert re.search(r"logs/lz4 +size .* regressed", run(*gate, status=1).stdout)


class TestAgainstAnotherEnvironment:
    @pytest.fixture
    def check(self, tmp_path, suite):
        def between(baseline, current, *arguments):
            old = baseline and make_environment(tmp_path / "old env", **baseline)
            new = make_environment(tmp_path / "new", **current)
            command = [new, "-m", "codecbench", "check", "--against", old or sys.executable]
            command += [*suite("padded"), "--json", *arguments]
            return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

        return between

    def unpassed(self, done):
        findings = json.loads(done.stdout)["findings"]
        return [(f["measure"], f["verdict"]) for f in findings if f["verdict"] != "pass"]

    @pytest.mark.slow
    def test_a_slower_plug_in_regresses(self, check):
        done = check({"extra": 0}, {"extra": 4}, "--limit", "100%", "--budget", "4s")
        assert (done.returncode, self.unpassed(done)) == (1, [("compress CPU time", "regressed")])

    def test_larger_output_regresses_though_the_codec_prints(self, check):
        done = check({"level": 9, "more": "print('hello')"}, {"level": 1}, "--exact")
        assert (done.returncode, self.unpassed(done)) == (1, [("size", "regressed")])

    @pytest.mark.slow
    def test_the_baseline_cannot_borrow_the_current_code(self, check, tmp_path, monkeypatch):
        make_environment(tmp_path / "new")
        monkeypatch.setenv("PYTHONPATH", str(next(tmp_path.glob("new/lib/*/site-packages"))))
        done = check(None, {}, "--exact")
        assert (done.returncode, self.unpassed(done)) == (3, [("case", "not comparable")])

    @pytest.mark.slow
    def test_an_environment_against_itself_is_named(self, run, suite):
        said = run("check", "--against", sys.executable, *suite("lz4"), "--exact").stdout
        assert "Both sides ran in this environment" in said

    def test_a_reply_of_another_release_is_refused(self, run, suite):
        Path("python").write_text("#!/bin/sh\necho Welcome; echo '{\"protocol\": 2}'; exec cat")
        Path("python").chmod(0o755)
        said = run("check", "--against", "./python", *suite("lz4"), status=2).stderr
        assert "Install the same release in both" in said

    @pytest.mark.slow
    def test_a_crash_names_the_case(self, check):
        crash = "    def decompress(self, data): import os; os._exit(9)"
        done = check({"level": 1}, {"more": crash})
        assert done.returncode == 2 and "died while measuring logs/padded" in done.stderr


@pytest.mark.slow
def test_the_documented_workflow_passes_actionlint(tool, tmp_path):
    [workflow] = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/gate.md").read_text(), re.DOTALL)
    (tmp_path / "compression.yml").write_text(workflow)
    subprocess.run([tool("actionlint"), tmp_path / "compression.yml"], check=True)
