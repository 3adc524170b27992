"""Real Hadoop, under its default settings, reads what we write, and we read what it writes."""

import random

import indexed_bzip2
import pytest

import codecbench
from codecbench.codecs.contract import text, write
from codecbench.codecs.registry import BUILT_IN

pytestmark = pytest.mark.hadoop

# Hadoop's own zstd needs libhadoop, so aircompressor's stands in. The contract uses the zstd tool.
ZSTD = "io.airlift.compress.zstd.ZstdCodec"
NAMES = [kind.name for kind in BUILT_IN if kind.extension]
INPUTS = {
    "empty": b"",
    "one byte": b"x",
    "mixed": text(300_000) + random.Random(0).randbytes(300_000) + bytes(4_000_000),
}


@pytest.mark.parametrize("kind", INPUTS)
@pytest.mark.parametrize("spec", [*NAMES, "gzip:1", "lz4:9", "bzip2:1"])
def test_hadoop_reads_ours(hadoop, tmp_path, spec, kind):
    codec = codecbench.get_codec(spec)
    stored = tmp_path / f"a{codec.extension}"
    stored.write_bytes(write(codec, INPUTS[kind], threads=2))
    hadoop.decompress(
        stored, tmp_path / "a", {"io.compression.codecs": ZSTD} if spec == "zstd" else {}
    )
    assert (tmp_path / "a").read_bytes() == INPUTS[kind]


@pytest.mark.parametrize("write_size", [4096, 600_000])
@pytest.mark.parametrize("kind", INPUTS)
@pytest.mark.parametrize("name", NAMES)
def test_we_read_hadoops(hadoop, tmp_path, name, kind, write_size):
    codec = codecbench.get_codec(name)
    stored, plain = tmp_path / f"a{codec.extension}", tmp_path / "a"
    plain.write_bytes(INPUTS[kind])
    java_class = ZSTD if name == "zstd" else codec.hadoop_class
    hadoop.compress(java_class, plain, stored, {"io.file.buffer.size": write_size})
    assert codec.decompress(stored.read_bytes()) == INPUTS[kind]
    if stored.stat().st_size:
        with codecbench.open(stored, "rb", threads=2) as file:
            assert file.read() == INPUTS[kind]


def test_hadoop_randomises_repetitive_bzip2_blocks_and_we_read_them(hadoop, tmp_path):
    noise = random.Random(0).randbytes(1_800_000)
    (tmp_path / "a").write_bytes(data := noise + b"the same line\n" * 140_000 + noise[:9000])
    hadoop.compress("bzip2", tmp_path / "a", tmp_path / "a.bz2")
    with (
        pytest.raises(ValueError, match="isRandomized"),
        indexed_bzip2.open(tmp_path / "a.bz2") as file,
    ):
        file.read()
    for threads in (1, 2):
        with codecbench.open(tmp_path / "a.bz2", "rb", threads=threads) as file:
            assert file.read() == data


@pytest.mark.parametrize("name", ["deflate", "gzip", "snappy", "lz4"])
def test_the_cluster_implementation_gives_hadoops_size(hadoop, tmp_path, name):
    codec = codecbench.get_codec(name, "cluster")
    (tmp_path / "a").write_bytes(text(200_000))
    hadoop.compress(codec.hadoop_class, tmp_path / "a", tmp_path / "b")
    ours, theirs = codec.compress(text(200_000)), (tmp_path / "b").read_bytes()
    assert len(ours) == pytest.approx(len(theirs), rel=0.001)
    assert ours == theirs or name == "snappy"
