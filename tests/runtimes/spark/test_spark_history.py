import csv
import gzip
import tracemalloc
from collections import Counter

import pytest
import zstandard

from codecbench.codecs import spark_properties as keys
from codecbench.errors import CodecbenchError, CodecbenchWarning
from codecbench.runtimes.spark import events
from codecbench.runtimes.spark.history import is_spark_history, read_history
from codecbench.units import MiB
from tests.runtimes.spark.logs import event, log, task

LOG = log(task(0, 100), task(1, 100), task(0, fetched=200, stage=1))


def history_of(tmp_path, content, name="app"):
    (tmp_path / name).write_bytes(content)
    return read_history(tmp_path / name)


def test_outside_logs_give_their_manifests_totals(outside_data):
    expected = {}
    with open(outside_data / "formats/MANIFEST.tsv") as manifest:
        for row in csv.DictReader(manifest, delimiter="\t"):
            if row["format"].startswith("spark-events"):
                facts = dict(fact.split("=") for fact in row["expected"].split("; "))
                totals = expected.setdefault(row["file"].split("/")[1], Counter())
                totals.update({key: int(facts[key]) for key in facts.keys() - {"spark"}})
    assert len(expected) == 7
    for name, totals in expected.items():
        history = read_history(outside_data / "formats/spark-events" / name)
        assert history.counters["events"] == totals["events"]
        assert history.counters["task_end_events"] == totals["task_end_events"]
        assert history.shuffle_stored_bytes == totals["sum_shuffle_bytes_written"]


def test_outside_defaults_load(outside_data):
    paths = list(outside_data.glob("formats/conf/*/spark-defaults.conf"))
    assert [read_history(path).codecs for path in paths] == [{"map_output": "lz4"}] * 2
    assert all(map(is_spark_history, paths))
    assert not is_spark_history(outside_data / "formats/jhist")


def test_totals(tmp_path):
    history = history_of(tmp_path, LOG)
    assert (history.map_tasks, history.reduce_tasks) == (2, 1)
    assert (history.shuffle_stored_bytes, history.shuffle_raw_bytes) == (200, 2000)
    assert (history.cpu_seconds, history.task_seconds, history.wall_seconds) == (3, 6, 3)


def test_failed_and_repeated_attempts_do_not_count(tmp_path):
    content = log(task(0, 70, reason="ExecutorLostFailure"), task(0, 100), task(0, 100))
    assert history_of(tmp_path, content).shuffle_stored_bytes == 100


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("app.zstd", zstandard.compress(LOG)),
        ("app.gz", gzip.compress(LOG)),
        ("my résumé.json", b"\xef\xbb\xbf\r\n" + LOG.replace(b"\n", b"\r\n\r\n")),
        ("app", LOG.rstrip()),
    ],
    ids=range(4),
)
def test_a_log_as_people_save_it(tmp_path, name, content):
    assert history_of(tmp_path, content, name).counters == history_of(tmp_path, LOG).counters


def test_rolling_parts_are_read_in_order_and_must_all_be_there(tmp_path):
    lines = log(*(task(n, 10) for n in range(8))).splitlines(keepends=True)
    (tmp_path / "appstatus_app").touch()
    for number, line in enumerate(lines, start=1):
        (tmp_path / f"events_{number}_app.zstd").write_bytes(zstandard.compress(line))
    history = read_history(tmp_path)
    assert (history.shuffle_stored_bytes, history.wall_seconds) == (80, 3)
    (tmp_path / "events_5_app.zstd").unlink()
    with pytest.raises(CodecbenchError, match="lacks part 5"):
        read_history(tmp_path)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (LOG[:-20], "cut or damaged event"),
        (LOG + b"Exception in thread main\n", "not a Spark event"),
        (log(task(0, 10), result="JobFailed"), "every job failed"),
        (log(properties={keys.SHUFFLE_CODEC: "zsdt"}), "Did you mean zstd"),
        (b"year,month\n2013,1\n", "neither a Spark event log"),
    ],
    ids=range(5),
)
def test_a_bad_log_is_refused_with_its_cause(tmp_path, content, message):
    with pytest.raises(CodecbenchError, match=message):
        history_of(tmp_path, content)


def test_sparks_conf_folder_gives_its_defaults_and_hadoops_is_not_sparks(tmp_path):
    (tmp_path / "krb5.conf").write_text("[libdefaults]")
    (tmp_path / "spark-defaults.conf.template").write_text(f"{keys.SHUFFLE_CODEC} lzf")
    assert not is_spark_history(tmp_path)
    (tmp_path / "job.properties").write_text(f"{keys.SHUFFLE_CODEC}=snappy")
    assert read_history(tmp_path).codecs == {"map_output": "snappy"}


def test_a_misspelt_key_is_flagged_and_a_real_one_is_not(tmp_path):
    real = "spark.sql.orc.compression.codec", "spark.shuffle.spill.compress", "spark.rdd.compress"
    lines = "".join(f"{key} x\n" for key in (*real, "spark.io.compresion.codec"))
    with pytest.warns(CodecbenchWarning, match=f"Write it as {keys.SHUFFLE_CODEC}") as caught:
        history_of(tmp_path, lines.encode())
    assert len(caught) == 1


def test_two_applications_are_not_added_up(tmp_path):
    for name in ("a", "b"):
        (tmp_path / name).write_bytes(LOG)
    with pytest.raises(CodecbenchError, match="Give one log"):
        read_history(tmp_path)


def test_a_running_application_is_read_with_a_warning(tmp_path):
    with pytest.warns(CodecbenchWarning, match="still being written|totals are too low"):
        assert history_of(tmp_path, LOG[:-20], "app.inprogress").shuffle_stored_bytes == 200


def test_a_huge_event_is_passed_over_or_refused_in_bounded_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(events, "EVENT_LIMIT", MiB)
    padding = "x" * 20 * MiB
    (tmp_path / "plan").write_bytes(log(event("SQLExecutionStart", plan=padding), task(0, 10)))
    (tmp_path / "task").write_bytes(log(task(0, 10) | {"padding": padding}))
    tracemalloc.start()
    assert read_history(tmp_path / "plan").shuffle_stored_bytes == 10
    with pytest.raises(CodecbenchError, match="an event is over"):
        read_history(tmp_path / "task")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 15 * MiB


def test_the_log_outranks_the_defaults_and_secrets_stay_behind(tmp_path):
    (tmp_path / "app").write_bytes(
        log(task(0), properties={keys.SHUFFLE_CODEC: "zstd", "spark.ssl.keyPassword": "hunter2"})
    )
    (tmp_path / "spark-defaults.conf").write_bytes(
        b"\xef\xbb\xbf# a comment \\\r\n  spark.io.compression.codec\tsnappy \r\n\r\n"
        b"spark.io.compression.zstd.level = \\\r\n   5\r\nspark.hadoop.fs.s3a.secret.key:hunter2"
    )
    assert read_history(tmp_path).codecs == {"map_output": "zstd:5"}
    assert "hunter2" not in repr(read_history(tmp_path))


@pytest.mark.parametrize(
    "lines",
    [
        "spark.sql.parquet.compression.codec ZSTD\nspark.io.compression.zstd.level 9",
        "spark.master yarn\nparquet.compression.codec.zstd.level 9",
        "spark.sql.parquet.compression.codec.zstd.level 9",
    ],
)
def test_a_misplaced_parquet_level_is_flagged(tmp_path, lines):
    with pytest.warns(CodecbenchWarning, match="spark.hadoop.parquet.compression.codec.zstd.level"):
        history_of(tmp_path, lines.encode(), "spark-defaults.conf")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("shuffle", ["none", "lz4", "snappy", "zstd:1", "zstd:7"])
@pytest.mark.parametrize("parquet", ["none", "lz4", "snappy", "gzip:2", "zstd:9"])
def test_what_we_emit_reads_back(tmp_path, shuffle, parquet):
    properties = keys.shuffle_properties(shuffle) | keys.parquet_properties(parquet)
    lines = "".join(f"{key} {value}\n" for key, value in properties.items())
    history = history_of(tmp_path, lines.encode(), "spark-defaults.conf")
    assert history.codecs["map_output"] == shuffle
    assert keys.parquet_codec(history.settings) == parquet
