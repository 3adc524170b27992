import io
import random
from functools import cache

import pytest

from codecbench.codecs import get_codec
from codecbench.datasets.access import describe, read_at
from codecbench.datasets.indexing import index
from codecbench.datasets.listing import DataFile
from codecbench.errors import CodecbenchError, CodecbenchWarning, DamagedData
from codecbench.formats import sequencefile
from tests.datasets.samples import cut, in_blocks, listed, store, text

DATA = text(1_200_000)
SEEKABLE = ["none", "bzip2", "lzo", "snappy", "lz4", "lzo_deflate", "zstd"]


@cache
def stored(codec):
    if codec in ("none", "gzip", "deflate"):
        return get_codec(codec).compress(DATA)
    return in_blocks(codec, cut(DATA, range(0, len(DATA), 30_000)))


def saved(folder, codec, content=None):
    path = folder / f"data{get_codec(codec).extension}"
    path.write_bytes(content or stored(codec))
    return listed(path)


def metered(file, reads):
    class Stream(io.FileIO):
        def read(self, size=-1):
            reads.append(len(data := super().read(size)))
            return data

    class Metered(DataFile):
        def open(self):
            return Stream(self.path)

    return Metered(*file)


@pytest.mark.parametrize("indexed", [False, True])
@pytest.mark.parametrize("codec", SEEKABLE)
def test_a_piece_is_whole_lines_from_near_the_offset(tmp_path, codec, indexed):
    file, reads = saved(tmp_path, codec), []
    if indexed:
        index(file.path)
    layout = describe(file)
    assert layout.seekable
    piece = read_at(metered(file, reads), file.size * 2 // 3, 50_000, layout)
    at = DATA.index(b"\n" + piece.data)
    assert piece.data.endswith(b"\n") and 49_900 < len(piece.data) <= 50_000
    assert at / len(DATA) == pytest.approx(2 / 3, abs=0.03)
    assert len(piece.data) / piece.stored_bytes == pytest.approx(len(DATA) / file.size, rel=0.02)
    assert sum(reads) < 250_000


@pytest.mark.parametrize("codec", ["gzip", "deflate"])
def test_one_stream_gives_its_head_and_the_ratio_of_that(tmp_path, codec):
    file = saved(tmp_path, codec)
    assert not describe(file).seekable
    piece = read_at(file, file.size // 2, 100_000)
    assert DATA.startswith(piece.data) and piece.start == 0 and not piece.at_end
    assert len(piece.data) / piece.stored_bytes == pytest.approx(len(DATA) / file.size, rel=0.03)


def test_the_ratio_is_right_when_little_input_gives_much_output(tmp_path):
    data = (b"the same line " * 7 + b"\n") * 200_000
    file = listed(store(tmp_path, "gzip", data))
    piece = read_at(file, 0, 100_000)
    assert len(piece.data) / piece.stored_bytes == pytest.approx(len(data) / file.size, rel=0.05)


@pytest.mark.parametrize("compression", ["RECORD", "BLOCK"])
def test_a_sequencefile_is_sampled_from_a_sync(tmp_path, compression):
    lines = [
        b"%d " % n + line
        for n, line in enumerate(cut(DATA.replace(b"\n", b" "), range(0, len(DATA), 900)))
    ]
    path = tmp_path / "a.seq"
    with sequencefile.create(path, codec="lz4", compression=compression, block_size=40_000) as out:
        for line in lines:
            out.append("k", line)
    file, printed = listed(path), b"".join(b"k\t%b\n" % line for line in lines)
    assert describe(file)[1:4] == ("lz4", True, True)
    piece = read_at(file, file.size // 2, 50_000)
    assert 0.5 <= printed.index(b"\n" + piece.data) / len(printed) < 0.7
    assert len(piece.data) / piece.stored_bytes == pytest.approx(len(printed) / file.size, rel=0.03)


@pytest.mark.parametrize("codec", [*SEEKABLE, "gzip"])
def test_a_small_file_comes_whole_and_its_last_byte_gives_something(tmp_path, codec):
    file = listed(store(tmp_path, codec, data := text(9000) + b"no end"))
    assert read_at(file, 0, 10**6) == (data, 0, file.size, file.size, True)
    last = read_at(file, file.size - 1, 10**6)
    assert last.data and data.endswith(last.data)


@pytest.mark.parametrize("codec", [*SEEKABLE[1:], "gzip"])
def test_damage_within_reach_is_an_error(tmp_path, codec):
    file = saved(tmp_path, codec, stored(codec)[: len(stored(codec)) // 4 + 1])
    with pytest.raises(DamagedData, match="cut"):
        read_at(file, file.size * 3 // 4, 10**6)


def test_blocks_of_a_file_inside_the_file_are_not_taken_for_its_own(tmp_path):
    rng = random.Random(0)
    inner = in_blocks("lzo", [rng.randbytes(2000) for _ in range(200)])
    file = listed(store(tmp_path, "lzo", inner, block=50_000))
    piece = read_at(file, file.size // 2, 100_000)
    assert len(piece.data) > 90_000 and piece.data in inner


def test_an_empty_gzip_part_is_no_records_and_a_warning(tmp_path):
    (tmp_path / "a.gz").touch()
    with pytest.warns(CodecbenchWarning, match="0 bytes"):
        assert read_at(listed(tmp_path), 0, 100).data == b""


def test_containers_are_named_and_never_read_as_text(tmp_path):
    (tmp_path / "a").write_bytes(b"Obj\x01" + bytes(50))
    assert describe(listed(tmp_path)).container
    with pytest.raises(CodecbenchError, match="holds Avro"):
        read_at(listed(tmp_path), 0, 100)
