import gzip
from pathlib import Path

import pytest

import codecbench
from codecbench.datasets.generators import generate
from codecbench.errors import CodecbenchError, CodecbenchWarning
from codecbench.runtimes.local.jobs import job_spec
from codecbench.runtimes.local.trace import trace_job

EXAMPLE = (
    b"hadoop,hdfs,mapreduce,spark,hadoop,hdfs,mapreduce,spark\r\n"
    b"hive,impala,sparkSQL,kylin,hive,impala,sparkSQL,kylin\r\n"
    b"flume,kafka,flume,kafka\r\n"
)
COMMAS = {"delimiter": ",", "values": "long"}
SALES = b"north,3\nsouth,-4\nnorth,10\n"


@pytest.mark.parametrize(
    ("options", "materialized", "spilled", "combined"),
    [
        ({}, 340, 40, (0, 0)),
        ({"combiner": True}, 173, 20, (20, 10)),
        ({"settings": {"mapreduce.job.reduces": 12}}, 406, 40, (0, 0)),
    ],
)
def test_the_published_example(shuffle, options, materialized, spilled, combined):
    run, output = shuffle("wordcount", EXAMPLE, **COMMAS, **options)
    counters = run.counters
    assert (counters["MAP_OUTPUT_RECORDS"], counters["MAP_OUTPUT_BYTES"]) == (20, 294)
    assert counters["MAP_OUTPUT_MATERIALIZED_BYTES"] == materialized
    assert counters["SPILLED_RECORDS"] == spilled
    assert (counters["COMBINE_INPUT_RECORDS"], counters["COMBINE_OUTPUT_RECORDS"]) == combined
    assert (counters["BYTES_READ"], counters["BYTES_WRITTEN"], len(output)) == (137, 87, 87)


@pytest.mark.parametrize(
    ("codec", "materialized", "written"),
    [("deflate", 108, 72), ("gzip", 120, 84), ("snappy", 159, 91), ("lz4", 164, 86)],
)
def test_the_published_example_with_codecs(shuffle, codec, materialized, written):
    run, output = shuffle("wordcount", EXAMPLE, **COMMAS, map_codec=codec, output_codec=codec)
    assert (run.counters["MAP_OUTPUT_MATERIALIZED_BYTES"], len(output)) == (materialized, written)


@pytest.mark.parametrize(
    ("job", "options", "expected"),
    [
        ("sort", {}, b"north,10\nnorth,3\nsouth,-4\n"),
        ("grep", {"pattern": r"(o)[ru]|\d$"}, b"0\t1\n3\t1\n4\t1\nor\t2\nou\t1\n"),
        ("grep", {"pattern": r"[^,]*h", "combiner": True}, b"north\t2\nsouth\t1\n"),
        ("group", {"delimiter": ","}, b"north\t2\nsouth\t1\n"),
        ("group", {"delimiter": ",", "aggregate": "sum"}, b"north\t13\nsouth\t-4\n"),
        (
            "group",
            {"delimiter": ",", "aggregate": "rows"},
            b"north\tnorth,10\nnorth\tnorth,3\nsouth\tsouth,-4\n",
        ),
    ],
)
def test_each_job_whatever_the_line_ends(shuffle, job, options, expected):
    assert shuffle(job, SALES, **options)[1] == expected
    assert (
        shuffle(job, b"\xef\xbb\xbf" + SALES.replace(b"\n", b"\r\n")[:-2], **options)[1] == expected
    )


def test_group_says_what_it_skipped(shuffle):
    with pytest.warns(CodecbenchWarning, match="Skipped 3 of 6 lines"):
        run, output = shuffle(
            "group", b"region,n\n\nwest,1.5\n" + SALES, delimiter=",", aggregate="sum"
        )
    assert (output, run.job_counters) == (b"north\t13\nsouth\t-4\n", {"Group": {"SKIPPED": 3}})


def test_clean_is_map_only(shuffle):
    good = b"1 2 3 4 5 6 7 8 9 10 11\n"
    run, output = shuffle("clean", good + b"1 2 3 4 5 6 7 8 9  10 \n\n" + good)
    assert output == 2 * good
    assert run.job_counters == {"Clean": {"DROPPED": 2, "KEPT": 2}}
    assert run.reduce_tasks == 0
    assert "MAP_OUTPUT_BYTES" not in run.counters


def test_no_reducers_leaves_the_map_output_unsorted(shuffle):
    assert (
        shuffle("wordcount", b"b a b", settings={"mapred.reduce.tasks": 0})[1]
        == b"b\t1\na\t1\nb\t1\n"
    )


def test_bytes_that_are_not_utf8_are_data(shuffle):
    assert shuffle("wordcount", b"\xff\xfe a \xff\xfe")[1] == b"a\t1\n\xff\xfe\t2\n"
    assert shuffle("grep", b"a\xffb", pattern="a.b")[1] == b"a\xffb\t1\n"


def test_empty_input_gives_empty_parts(shuffle):
    run, output = shuffle("sort", b"", output_codec="gzip")
    assert (gzip.decompress(output), run.map_tasks) == (b"", 1)


SEQUENCE = {"mapreduce.job.outputformat.class": "SequenceFileOutputFormat"}
BLOCKS = SEQUENCE | {"mapred.output.compression.type": "BLOCK"}


@pytest.mark.parametrize(
    ("codec", "settings", "name"),
    [
        ("gzip", {}, "part-r-00001.gz"),
        ("bzip2", {}, "part-r-00001.bz2"),
        ("zstd", {}, "part-r-00001.zst"),
        ("snappy", {}, "part-r-00001.snappy"),
        ("none", SEQUENCE, "part-r-00001"),
        ("lz4", SEQUENCE, "part-r-00001"),
        ("deflate", BLOCKS, "part-r-00001"),
    ],
)
def test_one_jobs_output_is_the_next_ones_input(tmp_path, codec, settings, name):
    text, first = generate("text", 30_000, 0), tmp_path / "first"
    (tmp_path / "in").write_bytes(text)
    settings = settings | {"mapreduce.job.reduces": 2}
    codecbench.shuffle(
        "wordcount", tmp_path / "in", first, map_codec=codec, output_codec=codec, settings=settings
    )
    assert sorted(p.name for p in first.iterdir()) == ["_SUCCESS", name.replace("01", "00"), name]
    codecbench.shuffle("group", first, tmp_path / "second", aggregate="sum", disk="1GB/s")
    codecbench.shuffle("wordcount", tmp_path / "in", tmp_path / "plain")
    second, plain = (
        Path(tmp_path, job, "part-r-00000").read_bytes() for job in ("second", "plain")
    )
    assert second == plain


@pytest.mark.parametrize(
    ("settings", "maps"),
    [
        ({}, 5),
        ({"mapred.max.split.size": "50"}, 10),
        ({"dfs.blocksize": "50", "mapred.min.split.size": "1k"}, 5),
        ({"mapreduce.job.inputformat.class": "CombineTextInputFormat"}, 1),
        (
            {
                "mapreduce.inputformat.class": "a.CombineTextInputFormat",
                "mapred.max.split.size": 200,
            },
            3,
        ),
    ],
)
def test_splits(tmp_path, settings, maps):
    for number in range(5):
        (tmp_path / f"in{number}").write_bytes(b"x\n" * 49 + b"yy")
    run = codecbench.shuffle("wordcount", tmp_path / "in*", tmp_path / "out", settings=settings)
    assert run.map_tasks == maps
    assert (tmp_path / "out/part-r-00000").read_bytes() == b"x\t245\nyy\t5\n"


def test_a_cut_input_fails_and_leaves_nothing(shuffle):
    with pytest.raises(CodecbenchError, match=r"input, byte \d+"):
        shuffle("sort", gzip.compress(generate("logs", 100_000, 0))[:-500])


def test_a_trace_holds_the_bytes_that_a_run_writes(shuffle):
    data = generate("logs", 100_000, 0)
    run, output = shuffle("wordcount", data, settings={"mapreduce.job.reduces": 3})
    trace = trace_job(job_spec("wordcount"), [[data]], reducers=3)
    (task,) = trace.maps
    assert b"".join(trace.outputs) == output
    assert sum(len(s) + 4 for s in task.segments) == run.counters["MAP_OUTPUT_MATERIALIZED_BYTES"]
    assert all(segment.endswith(b"\xff\xff") for segment in task.segments)
    assert sum(task.records) == task.emitted == len(data.split())
    assert trace.output_records == [part.count(b"\n") for part in trace.outputs]
    assert (trace.has_combiner, trace.map_only) == (True, False)


def test_a_trace_of_a_map_only_job():
    trace = trace_job(job_spec("clean", min_fields=2), [[b"a b\n", b"c\n"], []], reducers=9)
    assert (trace.maps, trace.outputs) == ([], [b"a b\n", b""])
    assert (trace.has_combiner, trace.map_only) == (False, True)
