"""`tune` for Spark, without Spark. tests/runtimes/spark holds the same against the real thing."""

import ast
import json
import shlex
import sys

import pytest

import codecbench
from codecbench.advice.spark import packed, split_bytes
from codecbench.codecs import spark_properties as keys
from codecbench.datasets.generators import generate
from codecbench.errors import CodecbenchError, CodecbenchWarning
from codecbench.results.measurements import FileGroup
from codecbench.runtimes.spark.settings import read_defaults
from codecbench.units import GiB, MiB
from tests.parquet import events
from tests.runtimes.spark.logs import event, log, task

QUICK = {"budget": 0.2, "codecs": ["snappy", "zstd:3"]}
QUICKLY = ("--budget", "0.2s", "--codec", "zstd:3", "--json")


@pytest.fixture
def logs(tmp_path):
    (tmp_path / "logs").write_bytes(generate("logs", 200_000))
    return tmp_path / "logs"


@pytest.fixture
def table(arrow, tmp_path):
    (tmp_path / "table").mkdir()
    arrow.parquet.write_table(events(arrow, 5000), tmp_path / "table/part-0.snappy.parquet")
    return tmp_path / "table"


def sizes(result, stage):
    return {each.codec: each.stored_bytes for each in result.stages[stage].candidates}


def test_each_stage_lists_what_spark_can_do_there(table):
    result = codecbench.tune(table, budget=0.2)
    assert result.measurements.target == "spark"
    names = {
        stage: {spec.split(":")[0] for spec in sizes(result, stage)} for stage in result.stages
    }
    assert names["map_output"] == {"none", "lz4", "snappy", "zstd"}
    assert names["input"] == names["reduce_output"] == {"none", "lz4", "snappy", "gzip", "zstd"}
    assert [advice.current for advice in result.stages.values()] == ["snappy", "lz4", "snappy"]
    candidates = [each for advice in result.stages.values() for each in advice.candidates]
    assert all(each.calibrated and not each.requires for each in candidates)


def test_the_three_forms_of_the_config_agree(table, tmp_path):
    config = codecbench.tune(table, objective="size", codecs=["zstd:9"], budget=0.2).config
    assert config.properties == {
        "spark.shuffle.compress": "true",
        "spark.io.compression.codec": "zstd",
        "spark.io.compression.zstd.level": "9",
        "spark.sql.parquet.compression.codec": "zstd",
        "spark.hadoop.parquet.compression.codec.zstd.level": "9",
    }
    defaults, flags, python = (snippet.text for snippet in config.snippets)
    (tmp_path / "spark-defaults.conf").write_text(defaults)
    assert read_defaults(tmp_path / "spark-defaults.conf") == config.properties
    words = shlex.split(flags.replace("\\\n", ""))
    assert dict(word.split("=") for word in words[1::2]) == config.properties
    calls = (node for node in ast.walk(ast.parse(python)) if isinstance(node, ast.Call))
    assert {c.args[0].value: c.args[1].value for c in calls if c.args} == config.properties


def test_a_slow_network_calls_for_a_denser_shuffle(table):
    result = codecbench.tune(table, objective="time", dataset_size="1TB", **QUICK)
    fast, slow = (
        codecbench.readvise(result, network=rate, disk="100GB/s").stages["map_output"].recommended
        for rate in ("1000Gbit", "10Mbit")
    )
    assert (fast, slow) in (("none", "zstd:3"), ("lz4", "zstd:3"), ("snappy", "zstd:3"))


def test_partition_folders_add_their_columns_to_each_row(table, tmp_path):
    flat = sizes(codecbench.tune(table, **QUICK), "map_output")["none"]
    (tmp_path / "by/day=2024-01-31").mkdir(parents=True)
    table.rename(tmp_path / "by/day=2024-01-31/country=fr")
    nested = sizes(codecbench.tune(tmp_path / "by", **QUICK), "map_output")["none"]
    assert nested - flat == pytest.approx(5000 * (8 + 16), abs=2)


@pytest.mark.parametrize("target", ["hadoop", "spark"])
def test_whole_measures_every_byte_of_text(tmp_path, target):
    texts = [generate(kind, 1_500_000) for kind in ("logs", "csv", "text")]
    for number, text in enumerate(texts):
        (tmp_path / f"part-{number}").write_bytes(text)
    options = {"job": "sort", "codecs": ["zstd:1"], "budget": 0.1, "target": target}
    result = codecbench.tune(tmp_path, whole=True, **options)
    compress = codecbench.get_codec("zstd:1", "cluster").compress
    assert sizes(result, "input")["zstd:1"] == sum(len(compress(text)) for text in texts)
    shuffle = result.measurements.stages["map_output"]
    assert shuffle.records == sum(len(text.splitlines()) for text in texts)


def test_whole_agrees_with_a_sample_that_holds_all_of_the_parquet(table):
    sampled, whole = (codecbench.tune(table, whole=each, **QUICK) for each in (False, True))
    for stage in whole.stages:
        assert sizes(whole, stage) == pytest.approx(sizes(sampled, stage), rel=0.02)


def test_an_event_log_gives_the_target_the_sizes_and_the_codecs(logs, tmp_path):
    settings = {keys.SHUFFLE_CODEC: "snappy"}
    (tmp_path / "app").write_bytes(
        log(task(0, 100), task(0, fetched=100, stage=1), properties=settings)
    )
    result = codecbench.tune(logs, history=tmp_path / "app", **QUICK)
    assert (result.measurements.target, result.stages["map_output"].current) == ("spark", "snappy")
    assert sizes(result, "map_output")["none"] == 1000
    assert sizes(result, "map_output")["snappy"] == 100


@pytest.mark.parametrize(
    ("written", "current", "note"),
    [
        ("Parquet, [compression=gzip]", "gzip:6", ""),
        ("ORC, [compression=zlib]", "snappy", "tune orc"),
    ],
)
def test_a_writers_format_and_options_are_read_from_the_plan(
    table, tmp_path, written, current, note
):
    plan = (
        f"Execute InsertIntoHadoopFsRelationCommand s3a://b/out, false, [day#1], {written}, Append"
    )
    query = {"Event": "org.apache.spark.sql.execution.ui.SparkListenerSQLExecutionStart", "p": plan}
    (tmp_path / "app").write_bytes(log(event("LogStart"), query, task(0, 100)))
    result = codecbench.tune(table, history=tmp_path / "app", **QUICK)
    assert result.stages["reduce_output"].current == current
    assert note in " ".join(result.notes)


def test_lzf_is_named_and_not_taken_for_no_compression(logs, tmp_path):
    content = log(task(0, 100), task(0, fetched=9, stage=1), properties={keys.SHUFFLE_CODEC: "lzf"})
    (tmp_path / "app").write_bytes(content)
    result = codecbench.tune(logs, history=tmp_path / "app", **QUICK)
    assert sizes(result, "map_output")["none"] == 1000
    assert "lzf" in " ".join(result.notes)


def test_settings_come_from_a_file_and_from_flags(run, logs, tmp_path):
    (tmp_path / "spark-defaults.conf").write_text(
        "spark.io.compression.codec zstd\nspark.io.compression.zstd.level 2\nspark.secret hunter2"
    )
    flags = "--conf", "spark-defaults.conf", "-D", "spark.io.compression.zstd.level=5"
    done = run("tune", logs, *flags, *QUICKLY)
    assert json.loads(done.stdout)["stages"]["map_output"]["current"] == "zstd:5"
    assert "hunter2" not in done.output


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "hadoop"}, "is Parquet, and the target is Hadoop. Use --target spark"),
        ({"job": "wordcount"}, "shuffles whole rows"),
        ({"job": "group", "aggregate": "rows", "field": 7}, "has 6 columns"),
        ({"settings": {"spark.sql.shufle.partitions": 9}}, "mean spark.sql.shuffle.partitions"),
        ({"settings": {keys.PARTITIONS: 0}}, "whole number"),
        ({"settings": {keys.PARQUET_CODEC: "zsdt"}}, "Did you mean zstd"),
        ({"whole": True, "dataset_size": "1TB"}, "all the data"),
        ({"submit": True}, "is for Hadoop"),
    ],
)
def test_what_cannot_be_done_is_refused_with_the_way_out(table, options, message):
    with pytest.raises(CodecbenchError, match=message):
        codecbench.tune(table, **QUICK, **options)


@pytest.mark.parametrize(("head", "name"), [(b"ORC\x00\x01", "ORC"), (b"Obj\x01\x04", "Avro")])
@pytest.mark.parametrize("target", ["hadoop", "spark"])
def test_other_containers_are_named(tmp_path, head, name, target):
    (tmp_path / "part-0").write_bytes(head + bytes(100))
    with pytest.raises(CodecbenchError, match=f"is {name}, a container that codecbench cannot"):
        codecbench.tune(tmp_path, target=target)


def test_parquet_among_text_is_refused(table, logs):
    with pytest.raises(CodecbenchError, match=r"is Parquet, and .*logs is not"):
        codecbench.tune([table, logs])


def test_without_pyarrow_the_extra_is_named(table, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(CodecbenchError, match=r'pip install "\.\[parquet]"'):
        codecbench.tune(table)


def test_a_setting_without_bearing_is_named_but_not_its_value(logs):
    with pytest.warns(CodecbenchWarning, match=r"depend on spark\.ssl\.keyPassword\.$"):
        codecbench.tune(logs, settings={"spark.ssl.keyPassword": "hunter2"}, **QUICK)


def test_files_are_split_and_packed_by_sparks_rule():
    assert split_bytes(100 * GiB, 100, 320, 128 * MiB) == 128 * MiB
    assert split_bytes(60 * MiB, 1, 4, 128 * MiB) == 16 * MiB
    assert packed([FileGroup(260, MiB)], 128 * MiB, 1) == [FileGroup(10, 26 * MiB)]
    assert packed([FileGroup(3, GiB)], 128 * MiB, 4) == [FileGroup(3, GiB)]
