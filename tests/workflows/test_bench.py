import bz2
import gzip
import pickle
import subprocess
import tempfile

import fsspec
import pytest

import codecbench
from codecbench.codecs.snappy import Snappy
from codecbench.datasets.generators import generate
from codecbench.errors import CodecbenchError
from codecbench.results.store import to_json
from tests.parquet import events

LOGS = generate("logs", 60_000)


def bench(*paths, **options):
    return codecbench.bench(paths, **{"codecs": "snappy", "budget": "1ms"} | options)


@pytest.fixture
def logs(tmp_path):
    (tmp_path / "logs").write_bytes(LOGS)
    return tmp_path / "logs"


@pytest.fixture
def suite(tmp_path, logs):
    def write(text):
        (tmp_path / "suite.toml").write_text(f'[[datasets]]\npaths = "logs"\n{text}')
        return tmp_path / "suite.toml"

    return write


def test_sizes_are_those_of_independent_tools(logs, tool):
    sizes = [m.facts.stored_bytes for m in bench(logs, codecs=["bzip2", "gzip:9"]).cases]
    by_gzip = subprocess.check_output([tool("gzip"), "-9nc", logs])
    assert sizes == [len(bz2.compress(LOGS)), pytest.approx(len(by_gzip), rel=0.02)]


def test_a_compressed_file_is_measured_on_its_content(logs, tmp_path):
    (tmp_path / "é 1.gz").write_bytes(gzip.compress(LOGS))
    plain, packed = (m.facts for m in bench(logs, tmp_path / "é 1.gz").cases)
    assert (packed.raw_bytes, packed.data_sha256) == (len(LOGS), plain.data_sha256)


def test_large_data_is_sampled_from_end_to_end(tmp_path):
    (tmp_path / "mixed").write_bytes(b"a\n" * 500_000 + generate("random", 1_000_000))
    first, again = (bench(tmp_path / "mixed", size="200KB").cases[0].facts for _ in range(2))
    assert first.raw_bytes <= 200_000
    assert first.stored_bytes / first.raw_bytes == pytest.approx(0.5, abs=0.1)
    assert first.data_sha256 == again.data_sha256


def test_blocks_are_compressed_on_their_own(suite):
    path = suite('[[cases]]\ncodecs = ["deflate"]\nblock_sizes = ["4KiB"]\nthreads = [1, 2]')
    blocks = [LOGS[at : at + 4096] for at in range(0, len(LOGS), 4096)]
    expected = sum(len(gzip.compress(block, 6)) - 12 for block in blocks)
    assert [m.facts.stored_bytes for m in bench(suite=path, codecs=()).cases] == [expected] * 2


def test_a_suite_finds_its_files_from_anywhere(tmp_path):
    folder = tmp_path / "run [1]"
    folder.mkdir()
    (folder / "a.log").write_bytes(LOGS)
    (folder / "s.toml").write_text('[[datasets]]\npaths = ["*.log"]')
    assert bench(suite=folder / "s.toml").datasets[0].raw_bytes == len(LOGS)


def test_parquet_is_measured_on_its_pages(arrow, tmp_path):
    table = events(arrow, 5000)
    for codec in ("zstd", "snappy"):
        arrow.parquet.write_table(table, tmp_path / f"{codec}.parquet", compression=codec)
    result = bench(tmp_path / "zstd.parquet", codecs=["snappy", "bzip2"])
    [snappy] = result.cases
    assert snappy.facts.stored_bytes == pytest.approx(
        (tmp_path / "snappy.parquet").stat().st_size, rel=0.05
    )
    assert "Spark cannot write Parquet with bzip2" in result.notes[0]


def test_a_parquet_folder_is_sampled_or_measured_whole(arrow, tmp_path, monkeypatch):
    monkeypatch.setattr("codecbench.benchmarking.inputs.FEWEST_PAGES", 50)
    for codec in ("none", "zstd"):
        (tmp_path / codec / "day=1").mkdir(parents=True)
        (tmp_path / codec / "_SUCCESS").touch()
        for part in range(6):
            path = tmp_path / codec / "day=1" / f"{part}.parquet"
            options = {"compression": codec, "max_rows_per_page": 1000, "write_statistics": False}
            arrow.parquet.write_table(events(arrow, 10_000), path, **options)
    [zstd] = bench(tmp_path / "none", codecs="zstd:1", size="100KB", whole=True).cases
    written = sum(path.stat().st_size for path in tmp_path.glob("zstd/*/*"))
    assert zstd.whole.stored_bytes == pytest.approx(written, rel=0.05)
    assert zstd.facts.raw_bytes < zstd.whole.raw_bytes / 3
    ratios = [each.raw_bytes / each.stored_bytes for each in (zstd.facts, zstd.whole)]
    assert ratios[0] == pytest.approx(ratios[1], rel=0.1)


def test_whole_counts_every_byte_once(tmp_path, monkeypatch):
    monkeypatch.setattr("codecbench.workflows.bench_whole.TASK_BYTES", 25_000)
    (tmp_path / "a").write_bytes(LOGS)
    (tmp_path / "b.gz").write_bytes(gzip.compress(LOGS))
    (tmp_path / "c").touch()
    none, packed = bench(tmp_path, codecs=["none", "gzip"], size="10KB", whole=True).cases
    assert none.whole.raw_bytes == none.whole.stored_bytes == 2 * len(LOGS)
    uncut = 2 * len(gzip.compress(LOGS, 6))
    assert uncut < packed.whole.stored_bytes < uncut * 1.2


def test_whole_finds_a_failure_that_the_sample_missed(logs, monkeypatch):
    decompress = Snappy.decompress
    monkeypatch.setattr(Snappy, "decompress", lambda self, data: decompress(self, data)[:20_000])
    assert not bench(logs, size="10KB").cases[0].facts.failure
    [broken] = bench(logs, size="10KB", whole=True).cases
    assert "did not give back" in broken.facts.failure and not broken.whole


def test_a_url_gives_what_the_local_folder_gives(logs, tmp_path):
    url = f"memory://{tmp_path.name}"
    fsspec.filesystem("memory").pipe_file(f"{url}/part-0", LOGS)
    here, there = (bench(path, size="20KB", whole=True).cases[0] for path in (logs, url))
    assert there.facts.data_sha256 == here.facts.data_sha256
    assert there.whole.stored_bytes == here.whole.stored_bytes


def test_the_same_bytes_in_other_files_are_other_data(logs, tmp_path):
    (tmp_path / "cut").mkdir()
    at = LOGS.index(b"\n") + 1
    for name, part in (("a", LOGS[:at]), ("b", LOGS[at:])):
        (tmp_path / "cut" / name).write_bytes(part)
    one, two = (m.facts for m in bench(logs, tmp_path / "cut").cases)
    assert one.raw_bytes == two.raw_bytes and one.data_sha256 != two.data_sha256


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"Obj\x01\x04\x14avro.codec", "is Avro, a container"),
        (b"ORC\x11\x00\x00\n\x06\x12\x04\x08\x01P\x00", "is ORC, a container"),
        (b"", "no data to measure"),
    ],
)
def test_what_is_not_text_is_named(tmp_path, content, message):
    (tmp_path / "part-0").write_bytes(content)
    with pytest.raises(CodecbenchError, match=message):
        bench(tmp_path)


def test_a_codec_that_loses_data_is_a_finding(logs, monkeypatch):
    monkeypatch.setattr(Snappy, "decompress", lambda self, data: b"")
    broken, sound = bench(logs, codecs=["snappy", "lz4"]).cases
    assert "did not give back" in broken.facts.failure
    assert sound.rounds and not broken.rounds


def test_a_mapper_gives_the_same_facts(logs):
    def far_away(function, items):
        for task in [pickle.dumps((function, item)) for item in items]:
            function, item = pickle.loads(task)
            yield pickle.loads(pickle.dumps(function(item)))

    def sizes(result):
        return [(m.case, m.facts.stored_bytes, m.whole.stored_bytes) for m in result.cases]

    options = {"codecs": "zstd:1-3", "size": "20KB", "whole": True}
    here, there = (bench(logs, logs.parent, mapper=m, **options) for m in (None, far_away))
    assert sizes(there) == sizes(here) and len(here.cases) == 6
    assert there.complete and all(m.rounds for m in there.cases)


SHUFFLE = '[[shuffles]]\ncodecs = ["none", "gzip"]\nsettings = { mapred.reduce.tasks = 2, %s }'


def test_a_shuffle_case_has_the_job_s_counters(suite, logs, tmp_path, monkeypatch):
    path = suite(SHUFFLE % 'fs.s3a.secret.key = "hunter2"')
    (tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "scratch"))
    with pytest.warns(match="fs.s3a.secret.key"):
        result = bench(suite=path, codecs=())
    assert not any((tmp_path / "scratch").iterdir())
    run = codecbench.shuffle(
        "wordcount", logs, tmp_path / "out", map_codec="gzip", settings={"mapred.reduce.tasks": 2}
    )
    plain, packed = result.cases
    assert packed.facts.stored_bytes == run.counters["MAP_OUTPUT_MATERIALIZED_BYTES"]
    assert packed.facts.raw_bytes == plain.facts.stored_bytes
    assert packed.phases == ["job"]
    assert b"hunter2" not in to_json(result)


def test_a_shuffle_needs_reducers(suite):
    path = suite('[[shuffles]]\ncodecs = ["lz4"]\nsettings = { mapreduce.job.reduces = 0 }')
    with pytest.raises(CodecbenchError, match=r"suite\.toml, .* has no shuffle"):
        bench(suite=path, codecs=())
