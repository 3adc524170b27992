"""All of the data, or an error that says where: the inputs on which other readers lose data."""

import bz2
import gzip
import io
import random
import struct
import tracemalloc
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codecbench import CodecbenchError, get_codec
from codecbench.codecs import Quirk, Source, bzip2, bzip2_fast
from codecbench.codecs.contract import Trickle, text, write
from codecbench.datasets.generators import generate
from codecbench.errors import DamagedData
from codecbench.units import MiB
from tests import foreign
from tests.fuzz.targets import outcome

BLOCK_CODECS = list(foreign.PACKERS)
NOISE = random.Random(0).randbytes(1_200_000)


def read(name, stored, threads=1, **options):
    """The data, and what Hadoop would not have read."""
    source = Source(io.BytesIO(stored), "f", **options)
    return b"".join(get_codec(name).decode(source, threads)), source.quirks


def failure(name, stored, threads=1):
    with pytest.raises(DamagedData) as caught:
        read(name, stored, threads)
    assert str(caught.value).startswith(f"f, byte {caught.value.offset}: ")
    return caught.value


def test_published_bytes():
    assert get_codec("snappy").compress(b"abc").hex() == "00000003000000050308616263"
    assert get_codec("lz4").compress(b"abc").hex() == "000000030000000430616263"
    sizes = [len(get_codec(name).compress(b"")) for name in ("deflate", "gzip", "bzip2", "lzo")]
    assert sizes == [8, 20, 14, 42]
    limits = [get_codec(name).chunk_limit for name in ("snappy", "lz4", "lzo")]
    assert limits == [218_422, 261_100, 61_373]


@pytest.mark.parametrize("level", range(1, 10))
def test_the_clusters_deflate_is_stock_zlib(level):
    codec = get_codec(f"deflate:{level}", "cluster")
    assert (
        codec.compress(text(9000)) == write(codec, text(9000)) == zlib.compress(text(9000), level)
    )


@pytest.mark.parametrize("level", range(1, 10))
def test_our_deflate_is_about_as_dense_as_the_zlib_that_advice_measures(level):
    data = generate("logs", 200_000, 1)
    stored = write(get_codec(f"deflate:{level}"), data)
    assert zlib.decompress(stored) == data
    assert len(stored) < 1.05 * len(zlib.compress(data, level))


@pytest.mark.parametrize("name", BLOCK_CODECS)
@given(
    blocks=st.lists(st.tuples(st.integers(0, 900), st.integers(50, 900)), max_size=5),
    step=st.integers(1, 50),
    threads=st.integers(1, 2),
)
def test_blocks_of_any_number_of_chunks_at_any_read_size(name, blocks, step, threads):
    parts = [text(900)[:size] for size, _ in blocks]
    stored = b"".join(foreign.hadoop_block(name, text(900)[:n], chunk) for n, chunk in blocks)
    assert get_codec(name).reader(Trickle(stored, step), threads).read() == b"".join(parts)


@pytest.mark.parametrize("name", BLOCK_CODECS)
def test_threads_recover_from_a_block_of_several_chunks_deep_in_a_file(name):
    simple = get_codec(name).compress(text(50_000)) * 70
    stored = simple + foreign.hadoop_block(name, text(9000), 2000) + simple
    assert read(name, stored, 2)[0] == text(50_000) * 70 + text(9000) + text(50_000) * 70
    assert failure(name, simple[:-1], 2).offset == len(simple) - 1


def test_an_lz4_chunk_that_states_its_own_size_is_not_hadoops():
    chunk = struct.pack("<I", 900) + foreign.PACKERS["lz4"](text(900))
    with pytest.raises(DamagedData):
        get_codec("lz4").decompress(struct.pack(">II", 900, len(chunk)) + chunk)


@pytest.mark.parametrize("name", BLOCK_CODECS)
def test_a_block_cut_between_its_chunks(name):
    first_chunk = foreign.hadoop_block(name, text(900)[:450])
    cut = foreign.hadoop_block(name, text(900), 450)[: len(first_chunk)]
    assert failure(name, cut).offset == len(cut)


@pytest.mark.parametrize("name", [*BLOCK_CODECS, "lzo"])
def test_data_after_an_end_marker_is_read_and_noted(name):
    codec = get_codec(name)
    data, quirks = read(name, codec.compress(b"a") + codec.compress(b"") + codec.compress(b"b"))
    assert (data, list(quirks)) == (b"ab", [Quirk.DATA_AFTER_END])


@pytest.mark.parametrize("name", [*BLOCK_CODECS, "lzo"])
def test_we_never_write_a_chunk_too_large_for_hadoop(name):
    for data in (NOISE[:300_000], text(300_000)):
        assert read(name, write(get_codec(name), data)) == (data, {})
    large = foreign.hadoop_block(name, bytes(262_145), 10**6) if name != "lzo" else None
    assert list(read(name, large or foreign.lzop(bytes(65_537)), 2)[1]) == [Quirk.LARGE_CHUNK]


@pytest.mark.parametrize(
    ("name", "stored"),
    [
        *((name, struct.pack(">II", 2**31, 2**31)) for name in BLOCK_CODECS),
        ("snappy", struct.pack(">II", 2**31, 6) + b"\xff\xff\xff\xff\x07\x00"),
        ("lzo", foreign.lzop(b"")[:-4] + struct.pack(">II", 2**31, 2**30)),
        ("zstd", foreign.skippable(b"")[:4] + b"\xff" * 4),
    ],
)
def test_a_huge_length_is_refused_before_anything_is_allocated(name, stored):
    get_codec(name)
    tracemalloc.start()
    try:
        failure(name, stored, 2)
        assert tracemalloc.get_traced_memory()[1] < MiB
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("format", ["gzip", "zlib", "zstd"])
def test_data_that_expands_greatly_comes_in_small_pieces(format):
    suffix, make = foreign.HADOOPS[format]
    sizes = list(map(len, get_codec(suffix[1:]).decode(Source(make(bytes(9 * MiB))))))
    assert sum(sizes) == 9 * MiB
    assert max(sizes) <= MiB


def test_gzip_padding_is_read_and_other_bytes_are_an_error():
    member = gzip.compress(b"one\n")
    data, quirks = read("gzip", member + bytes(9000) + member + bytes(1))
    assert (data, quirks) == (b"one\n" * 2, {Quirk.ZERO_PADDING: len(member)})
    assert failure("gzip", member + b"junk").offset == len(member)
    assert failure("gzip", member + bytes(5) + b"junk").offset == len(member) + 5


def test_a_gzip_header_with_every_field_a_byte_at_a_time():
    header = b"\x1f\x8b\x08\x1e" + bytes(6) + b"\x03\x00abc" + b"name\0" + b"comment\0"
    header += struct.pack("<H", zlib.crc32(header) & 0xFFFF)
    stored = header + gzip.compress(b"data")[10:]
    for step in range(1, 40):
        assert get_codec("gzip").reader(Trickle(stored * 2, step)).read() == b"datadata"


@pytest.mark.parametrize(
    ("spec", "new"), [("gzip", lambda: zlib.decompressobj(31)), ("bzip2:1", bz2.BZ2Decompressor)]
)
def test_threads_write_one_member(spec, new):
    # Runs of four grow in bzip2's first step, so that a piece becomes two blocks.
    data = text(1_100_000 if spec == "gzip" else 99_000) + b"aaaabbbb" * 30_000
    decompressor = new()
    assert decompressor.decompress(write(get_codec(spec), data, threads=2)) == data
    assert (decompressor.eof, decompressor.unused_data) == (True, b"")


@pytest.fixture(
    scope="module", params=[500, 150_000, 1_200_000], ids=["small", "serial", "threads"]
)
def bzip2_stream(request):
    return NOISE[: request.param], bz2.compress(NOISE[: request.param], 1)


@pytest.fixture
def read_bzip2(tmp_path):
    def read_file(stored):
        (tmp_path / "a.bz2").write_bytes(stored)
        with open(tmp_path / "a.bz2", "rb") as file:
            return get_codec("bzip2").reader(file, 3).read()

    return read_file


def test_a_randomised_bzip2_block_in_a_file_or_a_pipe(bzip2_stream, read_bzip2):
    data, stored = bzip2_stream
    randomised = bytearray(bz2.compress(b"short"))  # too short for the flag to change a byte
    randomised[14] |= 0x80
    joined = stored + randomised + bz2.compress(b"end")
    assert read_bzip2(joined) == data + b"shortend"
    assert get_codec("bzip2").reader(Trickle(joined, 9999)).read() == data + b"shortend"
    assert get_codec("bzip2").decompress(randomised + stored) == b"short" + data
    with pytest.raises(DamagedData):
        read_bzip2(joined + b"junk")


def test_joined_bzip2(bzip2_stream, read_bzip2):
    data, stored = bzip2_stream
    empty = bz2.compress(b"")
    assert read_bzip2(empty + stored + empty + bz2.compress(b"end") + empty) == data + b"end"


@pytest.mark.parametrize(
    "tail", [b"junk", b"B", b"BZh9", b"\0\0", b"BZx9" + bz2.compress(b"x")[4:]]
)
def test_anything_else_after_bzip2_is_an_error(bzip2_stream, read_bzip2, tail):
    _, stored = bzip2_stream
    with pytest.raises(DamagedData) as caught:
        read_bzip2(stored + tail)
    assert len(stored) - 11 <= caught.value.offset <= len(stored) + len(tail)


@pytest.mark.parametrize("position", [4, 10, 100, -11, -8, -3])
def test_damage_to_any_part_of_a_later_bzip2_stream(bzip2_stream, read_bzip2, position):
    _, stored = bzip2_stream
    second = bytearray(bz2.compress(text(999)))
    second[position] ^= 0x10
    for damaged in (stored + second + bz2.compress(b"x"), stored + second[:position]):
        with pytest.raises(DamagedData):
            read_bzip2(damaged)


@given(
    sizes=st.lists(st.sampled_from([0, 9, 300]), min_size=1, max_size=4),
    start=st.integers(0, 999),
    damage=st.one_of(st.binary(max_size=3), st.integers(1, 600).map(bytes)),
)
def test_bzip2_on_threads_agrees_with_libbz2(tmp_path_factory, sizes, start, damage):
    stored = bytearray(b"".join(bz2.compress(text(size)) for size in sizes))
    start %= len(stored)
    stored[start : start + len(damage)] = damage
    path = tmp_path_factory.getbasetemp() / "threads.bz2"
    path.write_bytes(stored)
    with pytest.MonkeyPatch.context() as patch, path.open("rb") as file:
        patch.setattr(bzip2, "_WORTH_AN_IMPORT", 4)
        patch.setattr(bzip2_fast, "_WORTH_THREADS", 4)
        threaded = outcome(lambda: get_codec("bzip2").decode(Source(file), 2))
    assert threaded == outcome(lambda: get_codec("bzip2", "cluster").decode(Source(stored)))


def test_a_failed_read_is_not_taken_for_damage_or_for_the_end():
    class Failing(Trickle):
        def readinto(self, buffer):
            return super().readinto(buffer) or open("/no/such/disk")

    with pytest.raises(FileNotFoundError):
        get_codec("bzip2").reader(Failing(bz2.compress(NOISE[:20_000]), 999)).read()


def test_zstd_frames_of_every_kind():
    ours, skip = get_codec("zstd").compress(b"a"), foreign.skippable(bytes(9000))
    stored = skip + ours + foreign.streamed_zstd(b"b") + skip + foreign.streamed_zstd(b"") + ours
    assert read("zstd", stored + skip, 2) == (b"aba", {})
    assert failure("zstd", stored + b"junk").offset == len(stored)
    assert failure("zstd", stored + skip[:-1]).offset == len(stored + skip) - 1


def test_a_huge_zstd_window_names_the_window_and_the_option():
    stored = bytearray(foreign.streamed_zstd(b"data"))
    stored[5] = (28 - 10) << 3
    with pytest.raises(CodecbenchError, match=r"window of 256 MiB.*--max-window 256MiB"):
        read("zstd", stored)
    assert read("zstd", stored, max_window=256 * MiB) == (b"data", {Quirk.LARGE_WINDOW: 0})


@pytest.mark.parametrize("flags", [0x1, 0x2, 0x100, 0x200, 0x1303])
def test_each_lzop_checksum_is_checked_even_in_the_last_block(flags):
    stored = bytearray(foreign.lzop(text(900), flags))
    assert read("lzo", stored)[0] == text(900)
    block = len(foreign.lzop(b"")) - 4
    stored[block + 8] ^= 1
    assert failure("lzo", stored).offset == block


def test_a_reader_keeps_failing_after_an_error():
    reader = get_codec("gzip").reader(io.BytesIO(gzip.compress(text(900))[:-1]))
    for _ in range(2):
        with pytest.raises(DamagedData):
            reader.read()


@pytest.mark.parametrize("name", ["gzip", "lzo", "zstd", *BLOCK_CODECS])
def test_an_exception_leaves_a_stream_that_cannot_pass_for_whole(name):
    sink = io.BytesIO()
    with pytest.raises(KeyError), get_codec(name).writer(sink) as writer:
        writer.write(bytes(writer.piece_size))
        raise KeyError
    assert "cut short" in failure(name, sink.getvalue()).problem


def test_a_writer_copies_a_buffer_that_the_caller_reuses():
    sink, buffer = io.BytesIO(), bytearray(text(1_100_000))
    with get_codec("lz4").writer(sink, 2) as writer:
        writer.write(buffer)
        buffer[:] = bytes(5)
    assert read("lz4", sink.getvalue())[0] == text(1_100_000)
