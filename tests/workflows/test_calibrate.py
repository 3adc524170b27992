import json
import random
from pathlib import Path

import pytest
from msgspec.structs import astuple, replace

import codecbench
from codecbench.advice.profiles import load_calibration
from codecbench.config import load_toml, shipped
from codecbench.errors import CodecbenchError
from codecbench.results.calibration import Calibration, CodecCost, Cost, JobCost
from codecbench.workflows import calibrate_passes
from codecbench.workflows.calibrate import to_toml
from codecbench.workflows.calibrate_fit import JobSample, Pass, fit_job, fit_pass


def passes(cost, opening=0.0, noise=0.0):
    rng = random.Random(1)
    for _ in range(40):
        library, size, records = rng.uniform(0, 0.02), rng.randrange(10**7), rng.randrange(10**6)
        stored = rng.randrange(size)
        seconds = cost.library_factor * library + cost.overhead_ns(size, records, stored) / 1e9
        yield Pass(library, size, records, stored, (opening + seconds) * rng.gauss(1, noise))


def test_the_fit_recovers_a_pass_and_leaves_out_the_opening_of_its_file():
    assert fit_pass(list(passes(Cost(1.5, 1, 40, 3), opening=0.01))) == Cost(1.5, 1, 40, 3)


def test_noise_makes_no_term_of_a_pass_negative():
    cost = fit_pass(list(passes(Cost(2, 0, 100), noise=0.1)))
    assert min(astuple(cost)) == 0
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


def test_the_stored_calibration_still_opens_and_a_wrong_one_is_refused(tmp_path):
    stored = Path(__file__).parents[1] / "stored/calibration-1.toml"
    assert load_calibration(stored).codecs["map_output"]["snappy"].write.per_record_ns == 70.1
    for old, new, words in [
        ("schema_version = 1", "schema_version = 2", "(?i)upgrade"),
        ("70.1", "-70.1", "per_record_ns"),
        ("0.007425", "0", "reference_seconds"),
        ("per_task_ms", "per_task_s", "per_task_ms"),
    ]:
        (tmp_path / "mine.toml").write_text(stored.read_text().replace(old, new))
        with pytest.raises(CodecbenchError, match=words):
            load_calibration(tmp_path / "mine.toml")


def test_advice_takes_what_a_codec_adds_from_the_calibration(tmp_path):
    """A codec that spares all of the plain pass saves exactly that, and no more than the stage."""
    free, plain = Cost(0), Cost(0, per_record_ns=1000)
    codecs = {"none": CodecCost(plain, free), "snappy": CodecCost(free, free)}
    (tmp_path / "in").write_bytes(b"one two\n" * 5000)
    tuned = codecbench.tune(tmp_path / "in", codecs=["snappy"], budget=0.1)
    reference = tuned.measurements.reference_seconds
    mine = Calibration("mine", reference, JobCost(), {"map_output": codecs})
    for spills, passes in ((True, 2), (False, 1)):
        (tmp_path / "mine.toml").write_text(to_toml(replace(mine, reducers_spill=spills)))
        shuffle = codecbench.readvise(tuned, calibration=tmp_path / "mine.toml").stages[
            "map_output"
        ]
        assert shuffle.candidate("snappy").codec_cpu_seconds == pytest.approx(-0.01 * passes)
        assert shuffle.candidate("none").cpu_seconds == pytest.approx(0.01 * passes)
        assert shuffle.candidate("snappy").cpu_seconds == pytest.approx(0)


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
    for name in ("zstd", "lzo"):
        assert (name in costs) == (codecbench.get_codec(name).hadoop_class in hadoop.codecs)


@pytest.mark.slow
def test_calibrating_the_engine(run, briefly):
    assert "zstd" in run("calibrate", "--target", "engine", *briefly, "-o", "a/b.toml").stdout
    assert load_toml("a/b.toml", Calibration).runtime.startswith("codecbench engine")
