"""Projected sizes beside full runs. No test here depends on how long a codec took."""

import gzip
import random

import pytest

import codecbench
from codecbench.datasets.generators import generate
from codecbench.units import GB, MB

QUICK = {"codecs": ["lz4"], "budget": 0.01, "cluster": "local"}
REDUCERS = {"mapreduce.job.reduces": 2}


def full_run(job, source, output, codec, **options):
    options["map_codec"] = None if job == "clean" else codec
    counters = codecbench.shuffle(job, source, output, output_codec=codec, **options).counters
    return {
        "map_output": counters.get("MAP_OUTPUT_MATERIALIZED_BYTES", 0),
        "reduce_output": counters["BYTES_WRITTEN"],
    }


@pytest.mark.parametrize(
    ("job", "options"), [("wordcount", {"combiner": True}), ("sort", {}), ("clean", {})]
)
def test_data_that_is_read_whole_gives_a_full_runs_sizes(job, options, tmp_path):
    content = generate("logs", 400_000)
    (tmp_path / "data").write_bytes(content)
    options = {**options, "settings": REDUCERS}
    result = codecbench.tune(tmp_path / "data", job=job, **QUICK | {"codecs": ["gzip"]}, **options)
    stored = result.stages["input"].candidate("gzip:6").stored_bytes
    assert stored == len(gzip.compress(content, 6))
    true = full_run(job, tmp_path / "data", tmp_path / "out", "gzip", **options)
    for stage, size in true.items():
        codec = "gzip:6" if size else "none"
        assert result.stages[stage].candidate(codec).stored_bytes == pytest.approx(size, rel=1e-3)


def test_what_a_combiner_would_save_is_what_it_does_save(tmp_path):
    (tmp_path / "data").write_bytes(generate("text", 300_000))
    options = QUICK | {"codecs": ["snappy"], "objective": "size"}
    saving = codecbench.tune(tmp_path / "data", **options).outlook.combiner.stored_bytes
    without, combined = (
        full_run("wordcount", tmp_path / "data", tmp_path / str(on), "snappy", combiner=on)
        for on in (False, True)
    )
    assert saving == pytest.approx(without["map_output"] - combined["map_output"], rel=0.01)


def test_a_sample_of_unlike_parts_is_corrected_for_its_mix(tmp_path):
    """Its one long stretch is all of one kind, and the two kinds compress very differently."""
    content = generate("text", 6 * MB) + generate("logs", 6 * MB)
    (tmp_path / "data").write_bytes(content)
    result = codecbench.tune(tmp_path / "data", job="clean", **QUICK | {"codecs": ["zstd:1"]})
    assert result.measurements.stages["input"].sampled_bytes < 2 * MB
    true = len(codecbench.get_codec("zstd:1").compress(content))
    stored = result.stages["input"].candidate("zstd:1").stored_bytes
    assert stored == pytest.approx(true, rel=0.06)


def test_output_that_stops_growing_is_not_scaled_up(tmp_path):
    words = random.Random(0).choices([f"word{n}" for n in range(300)], k=100_000)
    (tmp_path / "data").write_text("\n".join(words))
    result = codecbench.tune(tmp_path / "data", dataset_size="10GB", **QUICK)
    assert result.stages["input"].raw_bytes == pytest.approx(10 * GB)
    assert result.stages["map_output"].raw_bytes > 10 * GB
    assert result.stages["reduce_output"].raw_bytes < 100_000


def test_output_that_keeps_growing_is(tmp_path):
    (tmp_path / "data").write_text("".join(f"{n:07}\n" for n in range(100_000)))
    result = codecbench.tune(tmp_path / "data", dataset_size="8GB", **QUICK)
    assert result.stages["reduce_output"].raw_bytes == pytest.approx(10 * GB, rel=0.01)


def test_mixed_part_files_measure_as_their_content(tmp_path):
    parts = [generate("logs", 50_000, seed) for seed in range(4)]
    for name, codec, part in zip("abcd", ["none", "gzip", "bzip2", "snappy"], parts, strict=True):
        codec = codecbench.get_codec(codec)
        (tmp_path / f"part-{name}{codec.extension}").write_bytes(codec.compress(part))
    (tmp_path / "_SUCCESS").write_text("not data")
    stage = codecbench.tune(tmp_path, **QUICK).stages["input"]
    assert (stage.raw_bytes, stage.current) == (sum(map(len, parts)), None)


def test_sampling_only_the_head_is_said(tmp_path):
    (tmp_path / "data.gz").write_bytes(gzip.compress(generate("logs", 5 * MB), 1) * 8)
    result = codecbench.tune(tmp_path, job="clean", **QUICK)
    assert any("only their heads were sampled" in note for note in result.notes)
    assert result.stages["input"].current == "gzip:6"
    assert result.stages["input"].raw_bytes == pytest.approx(40 * MB, rel=0.03)


@pytest.mark.parametrize("content", [b"a", b"\n\n\n", b"\xff\xfe\x00 \x80" * 1000, b"x" * 300_000])
@pytest.mark.parametrize("job", ["wordcount", "clean"])
def test_odd_content_is_ordinary_data(content, job, tmp_path):
    (tmp_path / "data").write_bytes(content)
    result = codecbench.tune(tmp_path / "data", job=job, **QUICK)
    assert result.stages["input"].raw_bytes == len(content)


def test_line_ends_and_a_bom_do_not_change_the_job(tmp_path):
    content = generate("text", 50_000)
    (tmp_path / "clean").write_bytes(content)
    (tmp_path / "Saved on Windows é").write_bytes(b"\xef\xbb\xbf" + content.replace(b"\n", b"\r\n"))
    clean, saved = (codecbench.tune(path, job="sort", **QUICK) for path in tmp_path.iterdir())
    assert saved.measurements.job.counters == clean.measurements.job.counters


def test_a_mapper_that_multiplies_its_input_gets_less_of_it(tmp_path, monkeypatch):
    monkeypatch.setattr("codecbench.workflows.tuning.job._MOST_OUTPUT", 3 * MB)
    (tmp_path / "data").write_bytes(b"a b c d e f g h\n" * 200_000)
    result = codecbench.tune(tmp_path / "data", **QUICK)
    assert result.measurements.stages["map_output"].sampled_bytes < 4.1 * MB
    assert result.stages["map_output"].raw_bytes == pytest.approx(1_600_000 * 8, rel=0.01)


def test_a_users_job_is_run_and_its_time_counted(tmp_path):
    (tmp_path / "data").write_text("alpha beta\n" * 1000)
    result = codecbench.tune(tmp_path / "data", mapper="cut -c1-2", reducer="uniq", **QUICK)
    assert result.stages["reduce_output"].raw_bytes == len("al\t\n")
    assert result.measurements.job.name == "streaming"
