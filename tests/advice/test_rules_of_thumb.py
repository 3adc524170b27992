"""What the field knows comes out of the model, in which none of it is written."""

import pytest

from codecbench.units import GB, MiB
from tests.advice.fixed import RANDOM, TEXT, ZSTD, advice, measurements


def test_gzip_suits_files_within_a_block():
    stage = advice(measurements(files=800, file_bytes=140 * MiB), "cloud").stages["input"]
    assert stage.recommended.startswith("gzip")
    assert stage.candidate("gzip:6").tasks == stage.candidate("none").tasks == 800


def test_one_huge_file_needs_a_splittable_codec():
    stage = advice(measurements(files=1, file_bytes=100 * GB), "cloud").stages["input"]
    assert stage.candidate(stage.recommended).splittable
    assert stage.candidate("gzip:6").tasks == 1
    assert stage.candidate("gzip:6").seconds > 20 * stage.candidate("none").seconds


def test_or_else_cutting_it_into_files_of_a_block():
    stage = advice(measurements(1, 100 * GB, text=TEXT | ZSTD), "cloud").stages["input"]
    assert any("cut the input into files" in step.text for step in stage.steps)


def test_a_swarm_of_small_files_is_worth_merging_and_files_of_a_block_are_not():
    for files, size, merge in ((100_000, GB // 1000, True), (800, GB // 8, False)):
        steps = advice(measurements(files, size)).stages["input"].steps
        assert any("merge the input" in step.text for step in steps) == merge


def test_a_cold_archive_wants_the_densest():
    cold, hot = (advice(cluster=name).config.plan for name in ("archive", "fast"))
    assert cold["input"] == cold["reduce_output"] == "bzip2"
    assert "bzip2" not in hot.values()


def test_a_slow_network_wants_a_compressed_shuffle():
    stage = advice(cluster="slow-network", objective="time").stages["map_output"]
    assert stage.recommended != "none"
    assert stage.gain.share > 0.5
    slower = advice(objective="time", network="10Mbit").stages["map_output"]
    assert slower.recommended == "deflate:6"


def test_a_cpu_bound_job_on_fast_links_wants_little_or_none():
    result = advice(measurements(shuffle=TEXT, user_map_seconds=1e5), "fast", "time")
    assert result.outlook.bound == "CPU"
    assert set(result.config.plan.values()) <= {"none", "snappy", "lz4"}
    assert result.outlook.seconds > 0.97 * result.outlook.uncompressed_seconds


@pytest.mark.parametrize("cluster", ["standard", "slow-network", "fast", "cloud", "archive"])
def test_bzip2_is_a_bad_shuffle_codec(cluster):
    stage = advice(cluster=cluster).stages["map_output"]
    assert stage.candidates[-1].codec == "bzip2"


def test_data_that_does_not_compress_is_left_alone():
    result = advice(measurements(text=RANDOM, shuffle=RANDOM))
    assert set(result.config.plan.values()) == {"none"}
    assert result.config.properties["mapreduce.map.output.compress"] == "false"
