import json
import random
import shutil
import struct
import subprocess
import uuid
from pathlib import Path

import fsspec
import pytest

from codecbench.codecs.lzo import LzoDeflate
from codecbench.datasets.access import describe
from codecbench.datasets.indexing import index
from codecbench.datasets.split_plan import splits
from codecbench.errors import CodecbenchError, CodecbenchWarning, DamagedData
from tests.datasets.samples import in_blocks, listed, store, text

STORED = Path(__file__).parent.parent / "stored"
DATA = text(40_000)
LINES = DATA.count(b"\n")


def counted(path, **options):
    plan = splits(path, 3000, count=True, indexes="all", **options)
    return len(plan), sum(split.records for split in plan)


def test_the_lzo_index_lists_each_block_of_the_lzop_tool(tool, tmp_path, monkeypatch):
    path = tmp_path / "a.lzo"
    path.write_bytes(stored := subprocess.check_output([tool("lzop"), "-c"], input=text(600_000)))
    monkeypatch.delattr(LzoDeflate, "unpack_chunk")  # so nothing can be decompressed
    assert index(path)[0].hadoop_can_split
    offsets = struct.unpack(">3Q", Path(f"{path}.index").read_bytes())
    at = 38
    for offset in offsets:
        assert offset == at
        at += 12 + int.from_bytes(stored[at + 4 : at + 8])  # two lengths, a checksum, the payload
    assert stored[at:] == bytes(4)


def test_what_each_format_gets(run, tmp_path):
    for codec in ("none", "gzip", "bzip2", "lzo", "snappy", "zstd"):
        store(tmp_path, codec, DATA, block=10_001)
    store(tmp_path, "zstd", DATA, block=10**6, name="whole")
    files = json.loads(run("index", ".", "--json").stdout)["files"]
    assert {f["file"][2:]: (f["blocks"], f["outcome"], f["hadoop_can_split"]) for f in files} == {
        "data": (None, "not needed", True),
        "data.bz2": (4, "not needed", True),
        "data.gz": (None, "not possible", False),
        "data.lzo": (4, "written", True),
        "data.snappy": (4, "written", False),
        "data.zst": (4, "written", False),
        "whole.zst": (1, "not possible", False),
    }
    made = {path.name for path in tmp_path.iterdir() if "index" in path.name}
    assert made == {"data.lzo.index", ".data.snappy.cbindex", ".data.zst.cbindex"}
    again = run("index", ".").stdout
    assert (again.count("  up to date"), again.count("only codecbench")) == (3, 2)


@pytest.mark.parametrize("codec", ["lzo", "snappy", "zstd"])
@pytest.mark.parametrize(
    "new",
    [DATA + b"more\n" * 3000, DATA[:20_000], text(40_000, seed=1)],
    ids=["grown", "shrunk", "other"],
)
def test_a_stale_index_is_named_ignored_and_replaced(tmp_path, codec, new):
    index(path := store(tmp_path, codec, DATA))
    store(tmp_path, codec, new)
    with pytest.warns(CodecbenchWarning, match=r"index is stale"):
        assert counted(path) == (1, len(new.splitlines()))
    assert index(path)[0].outcome == "replaced"
    pieces, lines = counted(path)
    assert pieces > 1 and lines == len(new.splitlines())


def test_an_index_that_is_wrong_only_in_the_middle_loses_nothing(tmp_path):
    index(path := store(tmp_path, "lzo", DATA))
    side = Path(f"{path}.index")
    offsets = list(struct.unpack(f">{side.stat().st_size // 8}Q", side.read_bytes()))
    side.write_bytes(b"".join((at + (n == 2)).to_bytes(8) for n, at in enumerate(offsets)))
    with pytest.warns(CodecbenchWarning, match="no block starts at"):
        assert counted(path) == (1, LINES)
    side.write_bytes(b"".join(at.to_bytes(8) for n, at in enumerate(offsets) if n != 2))
    with pytest.raises(CodecbenchError, match="lacks the block"):
        counted(path)


@pytest.mark.parametrize(
    ("codec", "name"), [("lzo", "data.lzo.index"), ("lz4", ".data.lz4.cbindex")]
)
def test_a_damaged_index_is_ignored(tmp_path, codec, name):
    index(path := store(tmp_path, codec, DATA))
    good = (tmp_path / name).read_bytes()
    for bad in (b"", good[:-3], good[:-8], good[::-1], random.Random(0).randbytes(64)):
        (tmp_path / name).write_bytes(bad)
        with pytest.warns(CodecbenchWarning, match="stale"):
            assert counted(path) == (1, LINES)


def test_the_stored_version_opens_and_a_newer_one_asks_for_an_upgrade(tmp_path):
    path = shutil.copy(STORED / "index-v1.snappy", tmp_path / "a.snappy")
    side = shutil.copy(STORED / "index-v1.cbindex", tmp_path / ".a.snappy.cbindex")
    assert describe(listed(path)).blocks == (0, 14, 28)
    side.write_bytes(b"CBIX" + (2).to_bytes(4) + side.read_bytes()[8:])
    with pytest.raises(CodecbenchError, match="Upgrade codecbench"):
        index(path)
    assert index(path, force=True)[0].outcome == "replaced"


def test_small_files_get_no_index_of_ours(tmp_path):
    store(tmp_path, "snappy", DATA, block=10**6)
    assert index(tmp_path)[0].index is None and len(list(tmp_path.iterdir())) == 1


def test_no_index_is_written_for_a_file_that_hadoop_would_misread(tmp_path):
    whole = in_blocks("lzo", [DATA])
    for content, error in ((whole[:-9], DamagedData), (whole * 2, CodecbenchError)):
        (tmp_path / "a.lzo").write_bytes(content)
        with pytest.raises(error, match=r"a\.lzo"):
            index(tmp_path)
        assert [path.name for path in tmp_path.iterdir()] == ["a.lzo"]


def test_the_old_indexs_checksum_file_goes_with_it(tmp_path):
    path = store(tmp_path, "lzo", DATA)
    (checksums := tmp_path / ".data.lzo.index.crc").write_bytes(b"crc\0")
    index(path)
    assert not checksums.exists()


def test_remote_files_are_indexed_where_they_are(tmp_path):
    folder, memory = f"memory://{uuid.uuid4()}", fsspec.filesystem("memory")
    memory.put_file(store(tmp_path, "lzo", DATA), f"{folder}/data.lzo")
    index([folder, tmp_path], mapper=map)
    assert memory.cat(f"{folder}/data.lzo.index") == (tmp_path / "data.lzo.index").read_bytes()
    assert counted(folder) == counted(tmp_path)


@pytest.mark.hadoop
def test_hadoop_does_not_read_our_own_index_as_input(hadoop, tmp_path):
    index(store(tmp_path, "snappy", DATA))
    assert [(s.file, s.records) for s in hadoop.lines(tmp_path, 3000)] == [("data.snappy", LINES)]
