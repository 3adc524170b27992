import bz2
import json
import os
import random
import re
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from codecbench import index, splits
from codecbench.codecs import bzip2_blocks, get_codec
from codecbench.datasets.lines import count_records, read_split
from codecbench.datasets.listing import DataFile, list_files
from codecbench.datasets.splits import Split, combine_splits, plan_splits
from codecbench.errors import CodecbenchError, CodecbenchWarning, DamagedData
from codecbench.formats import lines as line_rules
from codecbench.formats import sequencefile
from codecbench.formats.lines import BOM
from codecbench.runtimes.hadoop.installation import find_hadoop
from tests.datasets.samples import cut, in_blocks, listed, store, text

SPLITTABLE = ["none", "bzip2", "lzo", "snappy", "lz4", "lzo_deflate", "zstd"]
ENDS = [b"\n", b"\r", b"\r\n"]
texts = st.lists(st.sampled_from([*ENDS, b"a", b"bc" * 9, BOM]), max_size=40).map(b"".join)


def records(split):
    return [line for buffer in read_split(split) for line in buffer.splitlines()]


def ranges(plan):
    return [(split.start, split.length) for split in plan]


@pytest.mark.parametrize("codec", SPLITTABLE)
@settings(max_examples=25)
@given(data=texts, places=st.lists(st.integers(0, 120), max_size=12), size=st.integers(1, 90))
def test_each_line_comes_exactly_once(tmp_path_factory, codec, data, places, size):
    data = data or b"\n"
    path = tmp_path_factory.mktemp("lines") / f"data{get_codec(codec).extension}"
    path.write_bytes(data if codec == "none" else in_blocks(codec, cut(data, places)))
    index(path)
    plan = plan_splits([listed(path)], size * (4 if codec == "bzip2" else 1), "all")
    expected = data.removeprefix(BOM).splitlines()
    assert [line for split in plan for line in records(split)] == expected
    assert sum(map(count_records, plan)) == len(expected)


@pytest.mark.parametrize("end", ENDS)
@pytest.mark.parametrize("codec", ["none", "bzip2", "lzo"])
def test_a_boundary_at_every_byte_of_a_line(tmp_path, codec, end):
    data = end.join([b"one", b"", b"three", b""])
    for place in range(1, len(data)):
        head, tail = data[:place], data[place:]
        path = tmp_path / f"{place}{get_codec(codec).extension}"
        path.write_bytes(data if codec == "none" else in_blocks(codec, [head, tail]))
        index(path)
        file = listed(path)
        at = place if codec == "none" else len(in_blocks(codec, [head])) - 4 * (codec == "lzo")
        first, second = Split(file, 0, at), Split(file, at, file.size - at)
        owned = 1 + head.count(end)  # The line after each whole terminator, and the first.
        assert records(first) == data.splitlines()[:owned]
        assert records(second) == data.splitlines()[owned:]


@pytest.mark.parametrize(
    ("size", "expected"),
    [(0, [(0, 0)]), (110, [(0, 110)]), (111, [(0, 100), (100, 11)]), (210, [(0, 100), (100, 110)])],
)
def test_the_last_split_may_be_a_tenth_larger(tmp_path, size, expected):
    assert ranges(plan_splits([listed(store(tmp_path, "none", b"x" * size))], 100)) == expected


def test_only_what_hadoop_can_split_is_split(tmp_path):
    data = text(40_000)
    for codec in ("gzip", "snappy", "zstd", "lzo"):
        store(tmp_path, codec, data)
    assert len(splits(tmp_path, 2000)) == 4
    index(tmp_path)
    assert len(splits(tmp_path, 2000, indexes="none")) == 4
    assert {s.file[-4:] for s in splits(tmp_path, 2000) if s.start} == {".lzo"}
    assert {s.file[-4:] for s in splits(tmp_path, 2000, indexes="all") if s.start} == {
        ".lzo",
        ".zst",
        "appy",
    }
    with pytest.raises(CodecbenchError, match="cannot be split"):
        records(Split(listed(tmp_path / "data.gz"), 0, 100))


def test_a_plan_that_is_not_hadoops_says_so(tmp_path):
    (tmp_path / "disguised.txt").write_bytes(bz2.compress(text(40_000)))
    with pytest.warns(CodecbenchWarning, match="would split it as text"):
        assert len(splits(tmp_path, 2000)) == 1


def test_lzo_splits_move_forward_to_blocks_and_those_without_one_vanish(tmp_path):
    rng = random.Random(1)
    path = tmp_path / "a.lzo"  # Stored blocks: 12 bytes of header, then the data.
    path.write_bytes(in_blocks("lzo", [rng.randbytes(size) for size in (88, 388, 88, 188)]))
    index(path)
    assert ranges(splits(path, 100)) == [(0, 138), (138, 400), (538, 100), (638, 204)]


def test_combining(tmp_path):
    for name, size in {"a": 250, "b": 0, "c": 30, "d": 30}.items():
        (tmp_path / name).write_bytes(b"x" * size)
    store(tmp_path, "gzip", text(2000), name="e")
    plan = combine_splits(list_files(tmp_path), 100)
    assert [[(piece.file.relative, piece.start) for piece in split] for split in plan] == [
        [("a", 0)],
        [("a", 100), ("a", 175)],
        [("c", 0), ("d", 0), ("e.gz", 0)],
        [("b", 0)],
    ]


def test_planning_opens_no_small_file():
    files = [DataFile(f"/nowhere/{n}.gz", 1000) for n in range(20_000)]
    assert len(plan_splits(files, 2**20)) == 20_000
    assert len(combine_splits(files, 10**6)) == 20


def test_buffers_hold_whole_lines_of_about_a_megabyte(tmp_path):
    data = (b"x" * 1021 + b"\r\n") * 3500
    file = listed(store(tmp_path, "gzip", data))
    buffers = list(read_split(Split(file, 0, file.size)))
    assert b"".join(buffers) == data
    assert all(buffer.endswith(b"\r\n") and len(buffer) <= 2**21 for buffer in buffers)
    assert 2 <= len(buffers) <= 4


def test_limits(tmp_path, monkeypatch):
    path = store(tmp_path, "none", b"x" * 3_000_000)
    with pytest.raises(CodecbenchError, match="over 1,000,000 splits"):
        splits(path, 2)
    monkeypatch.setattr(line_rules, "LINE_LIMIT", 2**20)
    with pytest.raises(CodecbenchError, match="has a line of over 1 MiB"):
        splits(path, count=True)


@pytest.mark.slow
def test_limits_refuse_quickly_under_a_memory_cap(tmp_path):
    with open(tmp_path / "line", "wb") as line, open(tmp_path / "a.lzo.index", "wb") as side:
        line.truncate(2**32)
        side.truncate(2**32)
    store(tmp_path, "lzo", text(3000), name="a")
    for words, status, message in (
        ("splits line --split-size 1", 2, "over 1,000,000 splits"),
        ("splits line --split-size 1TB --count", 2, "line of over 256 MiB"),
        ("inspect a.lzo", 1, "limit of 64 MiB"),
    ):
        script = f'ulimit -v 1000000; exec "$0" -m codecbench {words} 2>&1'
        done = subprocess.run(
            ["sh", "-c", script, sys.executable], cwd=tmp_path, stdout=subprocess.PIPE, text=True
        )
        assert done.returncode == status and message in done.stdout, done.stdout


def test_a_file_that_shrank_is_not_a_short_file(tmp_path):
    file = listed(path := store(tmp_path, "none", text(1000)))
    path.write_bytes(b"short\n")
    with pytest.raises(DamagedData, match="shrunk"):
        records(Split(file, 0, file.size))


def test_a_bzip2_marker_inside_a_block_is_no_boundary(tmp_path):
    # A block lists the bytes that it uses, 16 to a word. These make three words spell the marker.
    bits = f"{bzip2_blocks.BLOCK_MARKER:048b}"
    alphabet = [64 + place for place, bit in enumerate(bits) if bit == "1"]
    rng = random.Random(0)
    pieces = [bytes(alphabet) * 2 + b"\n" + bytes(rng.sample(alphabet, 5)) for _ in range(3)]
    path = tmp_path / "a.bz2"
    path.write_bytes(in_blocks("bzip2", pieces))
    assert index(path)[0].blocks == 6, "the sample should fool a search"
    for size in (7, 20, 50):
        found = [line for split in plan_splits([listed(path)], size) for line in records(split)]
        assert found == b"".join(pieces).splitlines()


def test_damage_to_bzip2_fails_some_split(tmp_path):
    data = text(300)
    whole = in_blocks("bzip2", cut(data, [100, 200]))
    ends = [match.start() for match in re.finditer(b"BZh", whole)]
    variants = [whole[:size] for size in range(20, len(whole), 13) if size not in ends]
    variants += [whole + b"junk", whole[: ends[1]] + b"junk" + whole[ends[1] :]]
    for at in (ends[1], ends[1] + 5, ends[1] + 40, ends[2] - 8):
        variants.append(whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :])
    for variant in variants:
        (tmp_path / "a.bz2").write_bytes(variant)
        with pytest.raises(DamagedData, match=r"a\.bz2, byte \d+"):
            splits(tmp_path, 16, count=True)


def test_the_command(run, tmp_path):
    (tmp_path / "a").write_bytes(b"123456789\n" * 25)
    printed = json.loads(run("splits", "a", "--split-size", 100, "--count", "--json").stdout)
    found = [(s["start"], s["length"], s["records"]) for s in printed["splits"]]
    assert found == [(0, 100, 11), (100, 100, 10), (200, 50, 4)]
    table = run("splits", "a", "--split-size", 100, "--count", "--combine").stdout
    assert "2 splits with 25 records" in table
    assert "not a size" in run("splits", "a", "--split-size", "0", status=2).stderr


def assert_counts_equal(hadoop, path, size):
    ours = [(s.start, s.length, s.records) for s in splits(path, size, count=True)]
    assert ours == [split[:3] for split in hadoop.lines(path, size)], (path.name, size)


@pytest.mark.hadoop
@pytest.mark.parametrize("end", ENDS)
def test_text_counts_equal_hadoops(hadoop, tmp_path, end):
    rng = random.Random(2)
    data = BOM + b"".join(b"x" * rng.randrange(6) + rng.choice([end, *ENDS]) for _ in range(40))
    for size in (1, 2, 3, 7, 50):
        assert_counts_equal(hadoop, store(tmp_path, "none", data), size)
    large = text(450_000, end=end)
    (tmp_path / "blocks.bz2").write_bytes(bz2.compress(large, 1))
    joined = store(tmp_path, "bzip2", large[:9000], block=1001)
    for size in (9000, 33_333):
        assert_counts_equal(hadoop, tmp_path / "blocks.bz2", size)
    for size in (97, 700):
        assert_counts_equal(hadoop, joined, size)


@pytest.fixture(scope="module")
def hadoops_splits(hadoop):
    """hadoops_splits(verb, size, *files): the answer of Splits.java."""
    installation = find_hadoop()
    jars = os.pathsep.join(installation.without_site_settings())
    java = [
        installation.java,
        "-XX:TieredStopAtLevel=1",
        "-cp",
        jars,
        Path(__file__).with_name("Splits.java"),
    ]
    with subprocess.Popen(java, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as jvm:

        def ask(*words):
            print(*words, sep="\t", file=jvm.stdin, flush=True)
            return jvm.stdout.readline().split()

        yield ask


@pytest.mark.hadoop
@pytest.mark.parametrize("size", [64, 100, 333, 10_000])
def test_combined_splits_equal_hadoops(hadoops_splits, tmp_path, size):
    rng = random.Random(size)
    for number in range(30):
        data = rng.randbytes(rng.choice([0, 100, 200, rng.randrange(700)]))
        store(tmp_path, rng.choice(["none", "none", "gzip", "bzip2"]), data, name=f"{number:02}")
    assert hadoops_splits("combine", size, *sorted(tmp_path.iterdir())) == [
        "".join(f"{Path(s.file).name}:{s.start}+{s.length}," for s in split.pieces)
        for split in splits(tmp_path, size, combine=True)
    ]


@pytest.mark.hadoop
def test_counts_equal_hadoops_on_its_own_hard_cases(hadoop, outside_data):
    folder = outside_data / "formats"
    for path in [*folder.glob("bzip2/*.bz2"), *folder.glob("text/*")]:
        if path.stat().st_size < 10**6:
            assert_counts_equal(hadoop, path, path.stat().st_size // 3)
    for size in (136_494, 136_498, 136_499):  # around the marker that follows a CR
        for name in ("blockEndingInCR", "blockEndingInCRThenLF"):
            file = listed(path := folder / f"bzip2/{name}.txt.bz2")
            theirs = hadoop.lines(path, size // 2)
            assert [count_records(Split(file, *s[:2])) for s in theirs] == [s[2] for s in theirs]


@pytest.mark.hadoop
@pytest.mark.parametrize("compression", ["NONE", "RECORD", "BLOCK"])
def test_sequencefile_counts_equal_hadoops(hadoop, hadoops_splits, tmp_path, compression):
    source, path = store(tmp_path, "none", text(900_000)), tmp_path / "a.seq"
    hadoop.seq_write(compression, "snappy", source, path, {"io.seqfile.compress.blocksize": 30_000})
    with sequencefile.read(path) as reader:
        syncs = [m.start() for m in re.finditer(re.escape(reader.header.sync), path.read_bytes())]
    sync = next(at for at in syncs if at > 110_000)
    for size in (50, 102_401, 150_000, sync - 1, sync, sync + 1, sync + 19, 10**7):
        ours = [f"{s.start}+{s.length}={s.records}" for s in splits(path, size, count=True)]
        assert ours == hadoops_splits("records", size, path)
