import pytest
from hypothesis import given
from hypothesis import strategies as st

from codecbench.advice.sweep import sweep
from codecbench.codecs.properties import codecs_in
from codecbench.results.history import JobHistory
from codecbench.units import GB, MiB
from tests.advice.fixed import SHUFFLE, TEXT, ZSTD, advice, measurements

SIZE = 800 * 128 * MiB


def test_storage_is_priced_by_replica_and_month():
    none = advice(retention_days=60).stages["input"].candidate("none")
    assert none.storage_dollars == pytest.approx(SIZE / GB * 3 * 0.015 * 2)
    assert none.dollars_a_month == pytest.approx(30 * none.dollars)


def test_the_shuffle_crosses_the_network_once_except_for_each_nodes_own_share():
    lz4 = advice(nodes=10, network="100MB/s").stages["map_output"].candidate("lz4")
    assert lz4.network_seconds == pytest.approx(SIZE / 11.7 * 0.9 / 10 / 100e6, rel=1e-3)


def test_the_size_objective_picks_the_smallest():
    plan = advice(objective="size").config.plan
    assert plan == {"input": "bzip2", "map_output": "deflate:6", "reduce_output": "bzip2"}


def test_the_choice_flips_where_it_says():
    stage = advice(objective="time").stages["map_output"]
    flip = stage.flip_below
    below, above = (advice(objective="time", network=flip.network * by) for by in (0.97, 1.03))
    assert below.config.plan["map_output"] == flip.codec != stage.recommended
    assert above.config.plan["map_output"] == stage.recommended


def test_the_sweep_is_the_advice_at_each_speed():
    for stop in sweep(advice(objective="time"))[::4]:
        fresh = advice(objective="time", network=stop.network)
        assert {s: each.recommended for s, each in stop.stages.items()} == fresh.config.plan


def test_a_tie_keeps_what_is_in_use():
    text = {"gzip:6": (3.07, 30, 280), "gzip:5": (3.069, 30, 280)}
    assert advice(measurements(text=text)).config.plan["input"] == "gzip:6"
    stage = advice(measurements(text=text, current={"input": "gzip:5"})).stages["input"]
    assert (stage.recommended, stage.ties, stage.change) == ("gzip:5", ["gzip:6"], None)
    assert "within the noise" in stage.reason


def test_a_codec_with_a_prerequisite_comes_with_the_best_without():
    result = advice(measurements(text=TEXT | ZSTD), "cloud")
    stage = result.stages["input"]
    assert stage.recommended == "zstd:3"
    assert "libhadoop" in stage.prerequisite
    assert stage.without_prerequisite == result.stock_config.plan["input"] == "gzip:6"
    assert not stage.candidate("zstd:3").calibrated


def test_two_stages_never_need_two_values_of_one_level_key():
    shuffle, text = {"deflate:1": SHUFFLE["deflate:1"]}, {"gzip:6": TEXT["gzip:6"]}
    result = advice(measurements(text=text, shuffle=shuffle), network="100Mbit")
    assert "none" in (result.config.plan["map_output"], result.config.plan["reduce_output"])
    assert any("One setting holds the level for both" in note for note in result.notes)


def test_rewriting_the_input_has_a_cost_and_a_payback_time():
    stage = advice(measurements(current={"input": "none"})).stages["input"]
    assert stage.change.dollars_a_month > 0 and stage.rewrite.dollars > 0
    storage_saved = stage.change.stored_bytes / GB * 3 * 0.015
    assert stage.rewrite.payback_months == pytest.approx(
        stage.rewrite.dollars / storage_saved, rel=0.1
    )


def test_the_output_is_priced_for_those_who_read_it_too():
    unread, read = (advice(reads_per_write=n).stages["reduce_output"] for n in (0, 100))
    assert read.candidate("bzip2").job_seconds == unread.candidate("bzip2").job_seconds
    assert read.candidate("bzip2").seconds > 20 * unread.candidate("bzip2").seconds


@pytest.mark.parametrize(("cpu_seconds", "bound"), [(9000, "CPU"), (2000, "I/O")])
def test_a_history_sets_the_sizes_and_the_bottleneck(cpu_seconds, bound):
    history = JobHistory(
        source="counters",
        target="hadoop",
        shuffle_raw_bytes=50 * GB,
        shuffle_stored_bytes=10 * GB,
        output_stored_bytes=2 * GB,
        cpu_seconds=cpu_seconds,
        task_seconds=10_000,
    )
    current = {"map_output": "snappy", "reduce_output": "gzip:6"}
    result = advice(measurements(history=history, current=current))
    shuffle, output = result.stages["map_output"], result.stages["reduce_output"]
    assert shuffle.candidate("none").stored_bytes == 50 * GB
    assert shuffle.candidate("snappy").stored_bytes == 10 * GB
    assert output.candidate("gzip:6").stored_bytes == 2 * GB
    assert output.raw_bytes == pytest.approx(2 * GB * 3.07, rel=1e-3)
    assert result.outlook.bound == bound
    assert f"{cpu_seconds / 10_000:.0%}" in result.outlook.evidence


@given(
    objective=st.sampled_from(["cost", "time", "size"]),
    files=st.sampled_from([1, 7, 5000]),
    nodes=st.integers(1, 500),
    network=st.floats(1e6, 1e11),
    retention_days=st.floats(0, 4000),
)
def test_on_any_cluster_the_advice_holds_together(objective, files, **cluster):
    measured = measurements(files, 200 * GB // files, text=TEXT | ZSTD)
    result = advice(measured, objective=objective, **cluster)
    emitted = codecs_in(result.config.properties)
    assert emitted == {s: result.config.plan[s] for s in ("map_output", "reduce_output")}
    figure = {"cost": "dollars", "time": "seconds", "size": "stored_bytes"}[objective]
    for name, stage in result.stages.items():
        scores = [getattr(each, figure) for each in stage.candidates]
        assert scores[0] <= 1.0301 * min(scores) or (name != "input" and result.notes)
        for each in stage.candidates:
            parts = each.cpu_seconds, each.waiting_seconds, each.disk_seconds, each.network_seconds
            assert min(parts) >= 0 and sum(parts) == pytest.approx(each.seconds)
            assert each.seconds_interval[0] <= each.seconds <= each.seconds_interval[1]
