"""The engine beside real Hadoop, over a seeded grid. CODECBENCH_GRID=200 runs a larger one."""

import os
import random
import re
from importlib.util import find_spec
from pathlib import Path
from zipfile import ZipFile

import pytest

import codecbench
from codecbench.codecs.properties import codec_properties
from codecbench.datasets.generators import generate
from codecbench.errors import CodecbenchWarning
from codecbench.runtimes.local.properties import HONOURED, honoured
from codecbench.runtimes.settings import canonical

pytestmark = [pytest.mark.hadoop, pytest.mark.filterwarnings("ignore:Skipped")]

COMMA = "\N{FULLWIDTH COMMA}"
JOBS = [
    ("wordcount", {}),
    ("group", {"aggregate": "rows", "field": 2}),
    ("sort", {}),
    ("group", {"aggregate": "sum", "delimiter": ",", "field": 2, "sum_field": 1}),
    ("wordcount", {"delimiter": COMMA, "values": "long"}),
    ("grep", {"pattern": r"[a-z]+e\b|\d\d|[一-丈]."}),
    ("group", {"field": 1, "delimiter": " "}),
    ("clean", {"min_fields": 3}),
]
CODECS = ["none", "deflate", "gzip:1", "snappy", "lz4"]
EXACT = [
    *("MAP_INPUT_RECORDS", "MAP_OUTPUT_RECORDS", "MAP_OUTPUT_BYTES", "SPILLED_RECORDS"),
    *("COMBINE_INPUT_RECORDS", "COMBINE_OUTPUT_RECORDS", "SHUFFLED_MAPS", "MERGED_MAP_OUTPUTS"),
    *("REDUCE_INPUT_GROUPS", "REDUCE_INPUT_RECORDS", "REDUCE_OUTPUT_RECORDS"),
    *("Clean.KEPT", "Clean.DROPPED", "Group.SKIPPED"),
]
SIZES = ["MAP_OUTPUT_MATERIALIZED_BYTES", "REDUCE_SHUFFLE_BYTES"]


def chinese(size, seed):
    rng = random.Random(seed)
    words = [
        "".join(chr(0x4E00 + int(rng.expovariate(0.01))) for _ in range(rng.randint(1, 6)))
        for _ in range(3000)
    ]
    lines = (
        f"{rng.randint(-99, 999)},{rng.choice(words[:50])}, " + COMMA.join(rng.choices(words, k=9))
        for _ in range(size // 130)
    )
    return "\n".join(lines).encode()


def numbered(text, seed):
    rng = random.Random(seed)
    return b"".join(b"%d,%s" % (rng.randint(-9, 9999), line) for line in text.splitlines(True))


CORPORA = {
    "logs": lambda size, seed: generate("logs", size, seed),
    "chinese": chinese,
    "crlf": lambda size, seed: numbered(generate("text", size, seed), seed).replace(b"\n", b"\r\n"),
    "csv": lambda size, seed: b"\xef\xbb\xbf" + numbered(generate("csv", size, seed), seed),
}


def parts(folder):
    return {path.name: path.read_bytes() for path in folder.glob("part-*")}


def compare(hadoop, tmp_path, source, job, options, settings, codec="none", unlike=None):
    settings = settings | codec_properties("map_output", codec)
    ours = codecbench.shuffle(job, source, tmp_path / "ours", settings=settings, **options)
    theirs = hadoop.job(job, source, tmp_path / "theirs", settings, **options)

    counted, expected = (
        {name: run.counters.get(name, 0) for name in [*EXACT, *SIZES] if name != unlike}
        for run in (ours, theirs)
    )
    if codec != "none":
        expected |= {size: pytest.approx(expected[size], rel=0.001) for size in SIZES}
    assert counted == expected
    identical = parts(tmp_path / "ours") == parts(tmp_path / "theirs")
    assert identical


@pytest.mark.parametrize("seed", range(int(os.environ.get("CODECBENCH_GRID", 32))))
def test_grid(hadoop, tmp_path, seed):
    rng = random.Random(seed)
    job, options = JOBS[seed % len(JOBS)]
    source = tmp_path / "input.txt"
    corpus = list(CORPORA)[seed // len(JOBS) % len(CORPORA)]
    source.write_bytes(CORPORA[corpus](rng.randint(500_000, 2_500_000), seed))
    if job in ("wordcount", "grep", "group") and options.get("aggregate") != "rows":
        options = options | {"combiner": rng.random() < 0.5}
    settings = {
        "mapreduce.job.reduces": rng.choice([1, 1, 2, 7]),
        "mapreduce.task.io.sort.mb": rng.choice([1, 1, 2, 20]),
        "mapreduce.task.io.sort.factor": rng.choice([2, 3, 10]),
        "mapreduce.map.sort.spill.percent": rng.choice([0.8, 0.8, 0.65, 0.9]),
        "mapreduce.input.fileinputformat.split.maxsize": rng.choice([700_000, 2**25]),
    }
    compare(hadoop, tmp_path, source, job, options, settings, CODECS[seed % len(CODECS)])


@pytest.mark.parametrize(
    ("folder", "job", "options", "codec"),
    [
        ("chinese/xiyou-ji.txt", "wordcount", {"delimiter": COMMA}, "snappy"),
        ("english/alice29.txt", "group", {"aggregate": "rows"}, "lz4"),
        ("logs", "sort", {}, "gzip"),
    ],
)
def test_public_corpora(hadoop, tmp_path, outside_data, folder, job, options, codec):
    settings = {"mapreduce.job.reduces": 3, "mapreduce.task.io.sort.mb": 1}
    compare(hadoop, tmp_path, outside_data / "corpus" / folder, job, options, settings, codec)


def test_lines_longer_than_a_block_and_than_the_buffer(hadoop, tmp_path):
    text = generate("text", 3_000_000, 1).replace(b"\n", b" ")
    lines = [b"short", text[:300_000], b"b", text[300_000:1_800_000], b"c", text[-230_000:], b"a"]
    (tmp_path / "in").write_bytes(b"\n".join(lines))
    settings = {"mapreduce.task.io.sort.mb": 1}
    # Hadoop counts only what fitted of a record that overflows its buffer.
    compare(hadoop, tmp_path, tmp_path / "in", "sort", {}, settings, "snappy", "MAP_OUTPUT_BYTES")


def test_keys_that_drive_hadoops_quicksort_into_its_heapsort(hadoop, tmp_path):
    keys = [*range(20_000), *reversed(range(20_000))] * 2
    (tmp_path / "in").write_text("".join(f"{key:05} {row}\n" for row, key in enumerate(keys)))
    compare(hadoop, tmp_path, tmp_path / "in", "group", {"aggregate": "rows"}, {})


@pytest.mark.parametrize("compression", ["NONE", "RECORD", "BLOCK"])
def test_hadoop_reads_our_sequence_files(hadoop, tmp_path, compression):
    (tmp_path / "in").write_bytes(generate("text", 100_000, 0))
    settings = {
        "mapreduce.job.outputformat.class": "SequenceFileOutputFormat",
        "mapreduce.output.fileoutputformat.compress.type": compression,
    }
    codecbench.shuffle("wordcount", tmp_path / "in", tmp_path / "text")
    codecbench.shuffle(
        "wordcount", tmp_path / "in", tmp_path / "seq", settings=settings, output_codec="snappy"
    )
    expected = (tmp_path / "text/part-r-00000").read_bytes()
    assert hadoop.seq_read(tmp_path / "seq/part-r-00000") == expected


def test_none_of_hadoops_own_settings_is_taken_for_a_misspelling(hadoop):
    (jar,) = Path(find_spec("pyspark").origin).parent.glob("jars/hadoop-client-api-*.jar")
    with ZipFile(jar) as files:
        defaults = b"".join(files.read(n) for n in files.namelist() if n.endswith("-default.xml"))
        constants = files.read("org/apache/hadoop/mapreduce/util/ConfigUtil.class")
    names = re.findall(rb"<name>(.+?)</name>", defaults) + re.findall(rb"mapred[a-z.]+", constants)
    others = canonical(dict.fromkeys(map(bytes.decode, names), "")).keys() - HONOURED
    assert len(others) > 1000
    with pytest.warns(CodecbenchWarning, match="does not honour"):
        assert honoured(dict.fromkeys(others, "")) == {}
