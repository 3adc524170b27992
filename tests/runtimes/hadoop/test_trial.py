import gzip

import pytest

from codecbench.codecs.properties import codec_properties
from codecbench.datasets.generators import generate
from codecbench.errors import CodecbenchError
from codecbench.runtimes.hadoop.trial import Setup, run_job, run_trial
from codecbench.runtimes.local.jobs import JobSpec


def test_a_job_of_the_users_own_has_no_twin(tmp_path):
    with pytest.raises(CodecbenchError, match=r"built-in jobs.*mine\.py"):
        run_job(None, JobSpec("jobs/mine.py"), tmp_path, tmp_path / "out", {})


@pytest.mark.hadoop
def test_each_setup_is_measured_under_its_own_properties(hadoop, tmp_path, monkeypatch):
    lines = b"".join(generate("logs", 100_000, 2).splitlines(keepends=True)[:-1])
    (tmp_path / "plain").write_bytes(lines)
    (tmp_path / "packed.gz").write_bytes(gzip.compress(lines))
    setups = [
        Setup(tmp_path / "plain", codec_properties("map_output", "snappy")),
        Setup(tmp_path / "packed.gz", codec_properties("reduce_output", "gzip")),
    ]
    order, job = [], hadoop.job
    monkeypatch.setattr(hadoop, "job", lambda *a, **k: order.append(a[1].name) or job(*a, **k))
    two_reducers = JobSpec("sort", settings={"mapreduce.job.reduces": "2"})
    first, second = run_trial(hadoop, two_reducers, setups, repeats=2)

    assert order == ["plain", "packed.gz", "packed.gz", "plain", "plain", "packed.gz"]
    assert (
        len(first.wall_seconds) == len(second.cpu_seconds) == first.counters["SHUFFLED_MAPS"] == 2
    )
    assert first.stored_bytes["input"] == first.stored_bytes["reduce_output"] == len(lines)
    assert second.stored_bytes["input"] == (tmp_path / "packed.gz").stat().st_size
    assert first.stored_bytes["map_output"] < len(lines) < second.stored_bytes["map_output"]
    assert second.stored_bytes["reduce_output"] < len(lines) / 4
    assert not list(hadoop.scratch.glob("*/output"))
