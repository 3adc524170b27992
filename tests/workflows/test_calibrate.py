import json
import random
from pathlib import Path

import pytest

from codecbench.config import load_toml, shipped
from codecbench.results.calibration import Calibration, Cost, JobCost
from codecbench.workflows import calibrate_passes
from codecbench.workflows.calibrate import to_toml
from codecbench.workflows.calibrate_fit import JobSample, Pass, fit_cost, fit_job


def passes(factor, per_byte, per_record, noise=0.0):
    rng = random.Random(factor)
    for _ in range(30):
        library, size, records = rng.uniform(0, 0.02), rng.randrange(10**7), rng.randrange(10**6)
        seconds = factor * library + (per_byte * size + per_record * records) / 1e9
        yield Pass(library * bool(factor), size, records, seconds * rng.gauss(1, noise))


def test_the_fit_recovers_what_a_codec_adds_and_what_it_spares():
    assert fit_cost(list(passes(1.5, 1, 40)), list(passes(0, 2, 10))) == Cost(1.5, -1, 30)


def test_noise_makes_no_term_of_a_pass_negative():
    cost = fit_cost(list(passes(2, 0, 100, noise=0.1)), [Pass(0, 0, 0, 0)])
    assert cost.per_byte_ns >= 0
    assert (cost.library_factor, cost.per_record_ns) == pytest.approx((2, 100), rel=0.15)


def test_the_fit_recovers_a_jobs_costs():
    rng, true = random.Random(0), (3, 5, 400, 2, 20)
    jobs = [[*(rng.randrange(10**7) for _ in range(4)), rng.randrange(50)] for _ in range(9)]
    seconds = [sum(n * ns for n, ns in zip(job[:4], true, strict=False)) / 1e9 for job in jobs]
    samples = [JobSample(*job, s + job[4] * 0.02) for job, s in zip(jobs, seconds, strict=True)]
    assert fit_job(samples) == JobCost(*true)


@pytest.mark.parametrize("name", ["hadoop", "engine"])
def test_a_shipped_calibration_is_written_as_it_is_read(name, tmp_path):
    calibration = load_toml(shipped("calibration")[name], Calibration)
    assert {"deflate", "gzip", "bzip2", "snappy", "lz4"} <= calibration.codecs["map_output"].keys()
    (tmp_path / "copy.toml").write_text(to_toml(calibration))
    assert load_toml(tmp_path / "copy.toml", Calibration) == calibration


def test_refusals_come_before_any_measuring(run):
    Path("mine.toml").write_text("kept")
    assert "already exists" in run("calibrate", "-o", "mine.toml", status=2).output
    assert "100 kB to 32 MB" in run("calibrate", "--sample-size", "1TB", status=2).output
    assert [path.read_text() for path in Path().iterdir()] == ["kept"]


@pytest.fixture
def briefly(monkeypatch):
    monkeypatch.setattr(calibrate_passes, "SPECS", ("none", "deflate:1", "lzo", "zstd:3"))
    monkeypatch.setattr(calibrate_passes, "JOB_SCALE", 1)
    monkeypatch.setattr(calibrate_passes, "WORKLOADS", calibrate_passes.WORKLOADS[::7])
    return ("--sample-size", "100kB", "--rounds", 1)


@pytest.mark.hadoop
def test_calibrating_hadoop_leaves_out_what_it_cannot_run(hadoop, run, briefly):
    printed = json.loads(run("calibrate", *briefly, "--json").stdout)
    costs = load_toml("calibration-hadoop.toml", Calibration).codecs["map_output"]
    assert costs.keys() == printed["codecs"]["input"].keys()
    assert "deflate" in costs
    assert ("zstd" in costs) == hadoop.can_run("org.apache.hadoop.io.compress.ZStandardCodec")


@pytest.mark.slow
def test_calibrating_the_engine(run, briefly):
    assert "zstd" in run("calibrate", "--target", "engine", *briefly, "-o", "a/b.toml").stdout
    assert load_toml("a/b.toml", Calibration).runtime.startswith("codecbench engine")
