"""Our bytes and our settings, against what real Spark writes."""

import datetime
import random
import zlib
from decimal import Decimal
from functools import partial

import pytest

import codecbench
from codecbench.codecs import spark_properties as keys
from codecbench.datasets.generators import generate
from codecbench.datasets.listing import list_files
from codecbench.datasets.row_groups import sample_pages
from codecbench.formats.parquet import read_footer
from codecbench.formats.parquet_codecs import page_coder
from codecbench.runtimes.local.jobs import job_spec
from codecbench.runtimes.spark import exchange
from codecbench.runtimes.spark.framing import shuffle_coder
from codecbench.runtimes.spark.history import read_history
from codecbench.runtimes.spark.trace import trace_spark
from codecbench.runtimes.spark.trial import literal, measure, run_text
from tests.parquet import events

pytestmark = pytest.mark.spark

UNCOMPRESSED = keys.shuffle_properties("none")


def shuffled(spark, session, rows):
    """The file that the one map task of the query writes."""
    pattern = "blockmgr-*/*/shuffle_*.data"
    before = set(spark.scratch.glob(pattern))
    rows.write.format("noop").mode("append").save()
    [file] = set(spark.scratch.glob(pattern)) - before
    return file.read_bytes()


def streams_of(table, key, partitions):
    from codecbench.runtimes.spark.columns import spark_column

    columns = [spark_column(column) for column in table.columns]
    return exchange.streams(columns, exchange.by_hash(columns[key], partitions))


def every_type(arrow):
    rng = random.Random(0)

    def maybe(make):
        return lambda: None if rng.random() < 0.2 else make()

    def number(bits):
        return maybe(
            lambda: rng.randrange(-(2 ** (bits - 1)), 2 ** (bits - 1)) >> rng.randrange(bits)
        )

    def several(make):
        return maybe(lambda: [make() for _ in range(rng.choice([0, 1, 3, 70]))])

    word = maybe(lambda: "".join(rng.choices("abé日", k=rng.randrange(12))))
    wide = maybe(lambda: Decimal(rng.randrange(-(10**24), 10**24) >> rng.randrange(80)) / 100)
    pair = maybe(lambda: {"a": number(32)(), "b": word()})
    pairs = arrow.struct({"a": arrow.int32(), "b": arrow.string()})
    columns = [
        (arrow.string(), word),
        (arrow.int8(), number(8)),
        (arrow.int32(), number(32)),
        (arrow.int64(), number(64)),
        (arrow.int16(), number(16)),
        (arrow.uint8(), maybe(lambda: rng.randrange(256))),
        (arrow.uint64(), maybe(lambda: rng.randrange(2**64))),
        (arrow.bool_(), maybe(lambda: rng.random() < 0.5)),
        (arrow.float32(), maybe(rng.random)),
        (arrow.float64(), maybe(rng.random)),
        (arrow.binary(3), maybe(lambda: rng.randbytes(3))),
        (arrow.date32(), maybe(lambda: datetime.date(rng.randrange(1950, 2050), 1, 1))),
        (arrow.timestamp("ms", "UTC"), maybe(lambda: rng.randrange(2**40))),
        (arrow.decimal128(9, 2), maybe(lambda: Decimal(rng.randrange(-9999, 9999)) / 100)),
        (arrow.decimal128(30, 2), wide),
        (arrow.dictionary(arrow.int32(), arrow.string()), word),
        (pairs, pair),
        (arrow.list_(arrow.int16()), several(number(16))),
        (arrow.list_(arrow.list_(arrow.string())), several(several(word))),
        (arrow.list_(pairs), several(pair)),
        (
            arrow.map_(arrow.string(), arrow.int64()),
            maybe(lambda: [(f"k{n}", number(64)()) for n in range(rng.randrange(4))]),
        ),
        *[(arrow.int8(), number(8))] * 50,  # past one word of null bits
    ]
    return arrow.table(
        {
            f"c{index}": arrow.array([make() for _ in range(200)], kind)
            for index, (kind, make) in enumerate(columns)
        }
    )


def test_rows_of_every_type_are_sparks_to_the_byte(spark, arrow, tmp_path):
    table = every_type(arrow)
    arrow.parquet.write_table(table, tmp_path / "a.parquet")
    with spark.session(UNCOMPRESSED) as session:
        rows = session.read.parquet(literal(tmp_path))
        for key in range(4):
            theirs = shuffled(spark, session, rows.repartition(7, rows[key]))
            assert b"".join(streams_of(table, key, 7)) == theirs


@pytest.mark.parametrize(
    ("spec", "extra"),
    [
        ("lz4", {}),
        ("lz4", {keys.LZ4_BLOCK_SIZE: "128k"}),
        ("snappy", {}),
        ("zstd:1", {}),
        ("zstd:9", {}),
    ],
)
def test_each_shuffle_setting_takes_effect(spark, arrow, tmp_path, spec, extra):
    table = events(arrow, 40_000)
    arrow.parquet.write_table(table, tmp_path / "a.parquet")
    properties = keys.shuffle_properties(spec) | extra
    with spark.session(properties) as session:
        theirs = shuffled(
            spark, session, session.read.parquet(literal(tmp_path)).repartition(5, "id")
        )
    coder, streams = shuffle_coder(spec, properties), streams_of(table, 0, 5)
    ours = b"".join(map(coder.compress, streams))
    assert ours[:5] == theirs[:5]
    assert len(ours) == pytest.approx(len(theirs), rel=0.005)


@pytest.mark.parametrize(
    ("kind", "job"),
    [
        ("text", job_spec("wordcount")),
        ("csv", job_spec("wordcount", delimiter=",")),
        ("logs", job_spec("grep", pattern="[0-9]+[.][0-9]+")),
        ("logs", job_spec("group", field=7)),
        ("logs", job_spec("group", field=1, aggregate="sum", sum_field=10)),
        ("csv", job_spec("group", field=3, aggregate="rows", delimiter=",")),
        ("logs", job_spec("sort")),
        ("logs", job_spec("clean")),
    ],
    ids=lambda value: getattr(value, "job", value),
)
def test_each_job_shuffles_and_writes_what_we_trace(spark, tmp_path, kind, job):
    text = generate(kind, 2_000_000, 3)
    (tmp_path / "in [1]").write_bytes(text)
    properties = keys.shuffle_properties("lz4") | {keys.PARTITIONS: "8"}
    with spark.session(properties) as session:
        run = measure(
            session, partial(run_text, job, session, tmp_path / "in [1]", tmp_path / "out")
        )
    trace = trace_spark(job, [[text]], 8)
    streams = [segment for task in trace.maps for segment in task.segments]
    ours = sum(map(len, map(shuffle_coder("lz4").compress, streams)))
    assert ours == pytest.approx(run.counters["shuffle_bytes_written"], rel=0.01)
    assert sum(sum(task.records) for task in trace.maps) == run.counters["shuffle_records_written"]
    traced = b"".join(trace.outputs)
    written = b"".join(part.read_bytes() for part in sorted(tmp_path.glob("out/part-*")))
    assert sorted(traced.splitlines()) == sorted(written.splitlines())
    assert len(zlib.compress(traced)) == pytest.approx(len(zlib.compress(written)), rel=0.01)


def predicted(folder, spec, budget):
    coder = page_coder(spec)
    return sum(
        piece.weight * (piece.fixed_bytes + sum(map(len, map(coder.compress, piece.streams))))
        for piece in sample_pages(list_files(folder), budget, as_spark=True)
    )


def test_each_parquet_setting_takes_effect_at_the_predicted_size(spark, arrow, tmp_path):
    lines = generate("logs", 3_000_000, 1).decode().splitlines()
    table = events(arrow, len(lines)).append_column("line", arrow.array(lines))
    arrow.parquet.write_table(table, tmp_path / "in.parquet")
    sizes = {}
    for spec in ("none", "snappy", "lz4", "gzip:1", "gzip:6", "zstd:1", "zstd:9"):
        with spark.session(keys.parquet_properties(spec)) as session:
            output = tmp_path / spec.replace(":", "-")
            session.read.parquet(literal(tmp_path / "in.parquet")).write.parquet(str(output))
        [file] = list_files(output)
        with file.open() as stream:
            assert read_footer(stream, file.name).codecs == [spec.partition(":")[0]]
        sizes[spec] = file.size
        assert predicted(tmp_path / "in.parquet", spec, 2**25) == pytest.approx(file.size, rel=0.02)
    assert sizes["gzip:6"] < 0.95 * sizes["gzip:1"]
    assert sizes["zstd:9"] < 0.95 * sizes["zstd:1"]

    misplaced = {keys.PARQUET_CODEC: "zstd", keys.SHUFFLE_ZSTD_LEVEL: "9"}
    with spark.session(misplaced) as session:
        session.read.parquet(literal(tmp_path / "in.parquet")).write.parquet(str(tmp_path / "m"))
    at_default_level = predicted(tmp_path / "in.parquet", "zstd:3", 2**25)
    assert list_files(tmp_path / "m")[0].size == pytest.approx(at_default_level, rel=0.02)


def test_a_part_of_a_large_row_group_predicts_the_whole(spark, arrow, tmp_path):
    arrow.parquet.write_table(events(arrow, 1_000_000), tmp_path / "arrow.parquet")
    with spark.session() as session:
        rows = session.read.parquet(literal(tmp_path / "arrow.parquet")).coalesce(1)
        for name in ("lz4", "zstd"):
            rows.write.parquet(str(tmp_path / name), compression=name)
    for source in ("arrow.parquet", "lz4"):
        assert predicted(tmp_path / source, "zstd:3", 2**24) == pytest.approx(
            list_files(tmp_path / "zstd")[0].size, rel=0.05
        )


@pytest.mark.parametrize("spec", ["none", "gzip:1", "gzip:9", "bzip2", "snappy", "lz4", "lz4:9"])
def test_each_text_setting_takes_effect(spark, tmp_path, spec):
    text = generate("logs", 500_000, 1).rpartition(b"\n")[0] + b"\n"
    (tmp_path / "in").write_bytes(text)
    with spark.session(keys.text_properties(spec)) as session:
        session.read.text(literal(tmp_path / "in")).write.text(str(tmp_path / "out"))
    [file] = list_files(tmp_path / "out")
    codec = codecbench.get_codec(spec, "cluster")
    with file.open() as stream:
        assert codec.decompress(stream.read()) == text
    assert file.size == pytest.approx(len(codec.compress(text)), rel=0.02)


@pytest.mark.parametrize("codec", ["lz4", "lzf", "snappy", "zstd"])
@pytest.mark.parametrize("rolling", ["true", "false"])
def test_event_logs_in_each_codec_give_sparks_totals(spark, tmp_path, codec, rolling):
    properties = UNCOMPRESSED | {
        "spark.eventLog.enabled": "true",
        "spark.eventLog.dir": tmp_path.as_uri(),
        "spark.eventLog.compression.codec": codec,
        "spark.eventLog.rolling.enabled": rolling,
        "spark.hadoop.fs.s3a.access.key": "hunter2",
    }
    with spark.session(properties) as session:
        session.conf.set(keys.PARQUET_CODEC, "gzip")
        writer = session.range(1000).repartition(3, "id").write.format("noop").mode("append")
        counters = measure(session, writer.save).counters
    history = read_history(tmp_path)
    assert history.shuffle_stored_bytes == counters["shuffle_bytes_written"] == 1000 * 20
    assert history.counters["sql_shuffle_raw_bytes"] == 1000 * 20
    assert (history.map_tasks, history.reduce_tasks) == (2, 3)
    assert history.settings[keys.PARQUET_CODEC] == "gzip"
    assert history.codecs == {"map_output": "none"}
    assert "hunter2" not in repr(history)


def test_an_event_log_gives_the_formats_and_the_writers_own_codec(spark, tmp_path):
    (tmp_path / "in").write_text("a,1\n")
    (tmp_path / "log").mkdir()
    logging = {"spark.eventLog.enabled": "true", "spark.eventLog.dir": f"file://{tmp_path}/log"}
    with spark.session(logging) as session:
        writer = session.read.csv(literal(tmp_path / "in")).write.partitionBy("_c0")
        writer.options(**keys.writer_options("zstd:7", parquet=True)).parquet(f"{tmp_path}/out")
    history = read_history(tmp_path / "log")
    assert history.formats == {"input": "csv", "reduce_output": "parquet"}
    assert keys.parquet_codec(history.settings) == "zstd:7"
