import csv
import ctypes
import hashlib
import io
import mmap
import random
import struct
import subprocess
import sys
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from codecbench.codecs import Source, get_codec
from codecbench.errors import CodecbenchError, DamagedData
from codecbench.formats import sequencefile
from codecbench.formats.sequencefile import Batch, Column, Reader, Writer, values
from codecbench.formats.sequencefile.batch import new_bytes, new_offsets
from codecbench.formats.sequencefile.loops import kernel, layout, printing, snappy
from codecbench.formats.sequencefile.writables import decode_vint, encode_text, encode_vint
from tests.datasets.samples import text

CODECS = ["deflate", "gzip", "bzip2", "snappy", "lz4", "lzo_deflate", "zstd"]
KINDS = [("none", "NONE"), ("snappy", "RECORD"), ("deflate", "BLOCK")]
EVERY_KIND = [("none", "NONE")] + [(c, kind) for c in CODECS for kind in ("RECORD", "BLOCK")]
with_fixtures = settings(
    max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture]
)


@pytest.fixture(params=["interpreted", pytest.param("compiled", marks=pytest.mark.slow)])
def either_way(request, monkeypatch):
    monkeypatch.setattr(kernel, "bytes_to_interpret", -1 if request.param == "compiled" else 2**60)
    if request.param == "compiled":
        monkeypatch.setattr(values, "_WORTH_COMPILING", 0)


def written(records, *arguments, **options):
    sink = io.BytesIO()
    with Writer(sink, *arguments, **options) as writer:
        for key, value in records:
            writer.append(key, value)
    return sink.getvalue()


def printed(stored, *split, **options):
    return b"".join(Reader(Source(io.BytesIO(stored), "a.seq"), **options).lines(*split))


def numbered(data):
    return b"".join(b"%d\t%b\n" % pair for pair in enumerate(data.splitlines()))


def test_files_from_other_tools(outside_data, either_way):
    with open(outside_data / "formats/MANIFEST.tsv") as manifest:
        rows = [
            r for r in csv.DictReader(manifest, delimiter="\t") if r["format"] == "sequencefile"
        ]
    assert len(rows) == 12
    for row in rows:
        with sequencefile.read(outside_data / "formats" / row["file"]) as reader:
            pairs = [k + v for b in reader.batches() for k, v in zip(b.keys, b.values, strict=True)]
        assert hashlib.sha256(b"".join(pairs)).hexdigest() == row["decompressed_sha256"]
        key, value, compression, codec = reader.header[:4]
        found = f"records={len(pairs)}; key={key}; value={value}; compression={compression}; "
        assert row["expected"].startswith(f"{found}codec={codec or 'none'}")


@pytest.mark.parametrize(
    ("number", "stored"), [(127, "7f"), (128, "8f80"), (256, "8e0100"), (-1, "ff"), (-113, "8770")]
)
def test_vints(number, stored):
    assert encode_vint(number).hex() == stored
    assert decode_vint(bytes.fromhex(stored)) == number


@pytest.mark.parametrize(
    ("class_name", "shown"),
    [
        ("Text", {"": "", "é\t日本": "é\t日本", "a\r\nb\n": r"a\r\nb\n", "x" * 300: "x" * 300}),
        ("BytesWritable", {b"": "", b"\0\xffA": "00 ff 41"}),
        ("NullWritable", {None: "(null)"}),
        ("BooleanWritable", {True: "true", False: "false"}),
        ("ByteWritable", {-128: "-128", 0: "0"}),
        ("ShortWritable", {-10: "-10", 32767: "32767"}),
        ("IntWritable", {n: str(n) for n in (-(2**31), -9, 10, 2**31 - 1)}),
        ("LongWritable", {n: str(n) for n in (-(2**63), -100, 10**18, 2**63 - 1)}),
        ("VLongWritable", {n: str(n) for n in (-(2**63), -113, -112, 127, 128, 2**63 - 1)}),
        ("DoubleWritable", {0.1: "0.1", -1e7: "-1.0E7", 1.25e-4: "1.25E-4", 1e999: "Infinity"}),
        ("FloatWritable", {0.5: "0.5", float(np.float32(0.1)): "0.1", 2.0**40: "1.0995116E12"}),
        ("com.example.Point", {b"\x01\xab": "01 ab", b"": ""}),
    ],
)
def test_writables_print_as_java_does_but_on_one_line(either_way, class_name, shown):
    stored = written([(value, value) for value in shown], class_name, class_name)
    assert printed(stored).decode() == "".join(f"{text}\t{text}\n" for text in shown.values())
    assert list(Reader(Source(stored))) == [(value, value) for value in shown]


@pytest.mark.parametrize(("codec", "compression"), KINDS)
@with_fixtures
@given(
    sizes=st.lists(st.integers(0, 200), max_size=25),
    split_size=st.integers(7, 900),
    batch_size=st.integers(1, 500),
)
def test_splits_give_each_record_once(
    monkeypatch, codec, compression, sizes, split_size, batch_size
):
    monkeypatch.setattr(kernel, "bytes_to_interpret", 2**60)
    monkeypatch.setattr(sequencefile.writer, "SYNC_INTERVAL", 150)
    records = [(n, "\r\n"[n % 3 :] + "v" * size) for n, size in enumerate(sizes)]
    stored = written(records, "IntWritable", "Text", codec, compression, block_size=150)
    parts = [
        printed(stored, start, start + split_size, batch_size=batch_size)
        for start in range(0, len(stored), split_size)
    ]
    assert b"".join(parts) == printed(stored)
    assert [int(line.split(b"\t")[0]) for line in b"".join(parts).splitlines()] == list(
        range(len(sizes))
    )


@pytest.mark.parametrize(("codec", "compression"), EVERY_KIND)
def test_values_of_every_size_survive(either_way, monkeypatch, codec, compression):
    monkeypatch.setattr(values, "ROOM", 1000)
    rng = random.Random(0)
    records = [
        (None, value)
        for value in (b"a", rng.randbytes(900), b"bc" * 400, b"", bytes(300_000), b"z")
    ]
    for some in (records, records[:4]):
        reader = Reader(Source(written(some, "NullWritable", "my.Own", codec, compression)))
        found = [value for batch in reader.batches() for value in batch.values]
        assert found == [value for _, value in some]


chunks = st.lists(st.tuples(st.binary(max_size=300), st.integers(1, 30)), max_size=4).map(
    lambda parts: b"".join(part * times for part, times in parts)
)


@with_fixtures
@given(st.lists(chunks, min_size=1, max_size=4))
@example([random.Random(0).randbytes(size) * 2 for size in (3, 60, 61, 256, 257, 2047, 2048)])
def test_our_snappy_and_the_librarys_read_each_other(either_way, fields):
    codec = get_codec("snappy")
    ours = values.pack_values(codec, Column.of(fields))
    assert list(map(codec.decompress, ours)) == fields
    theirs = Column.of(codec.compress(field) for field in fields if 0 < len(field) < 16_384)
    room, ends = new_bytes(70_000), new_offsets(len(theirs))
    assert snappy.unpack_each(len(theirs), *theirs.buffers, room, len(room), ends) == len(theirs)
    assert list(Column(room, ends)) == list(map(codec.decompress, theirs))


def test_our_snappy_accepts_only_what_the_library_accepts(either_way):
    codec, rng, accepted = get_codec("snappy"), random.Random(0), 0
    whole = codec.compress(b"abcabcabcabc" + rng.randbytes(62) + b"abcabc" * 20)
    for _ in range(1500):
        changed = bytearray(whole)
        changed[rng.choice([*range(20), *range(-10, 0)])] = rng.randrange(256)
        packed, room, ends = Column.of([changed]), new_bytes(194), new_offsets(1)
        if snappy.unpack_each(1, *packed.buffers, room, len(room), ends):
            assert codec.decompress(changed) == room[: ends[1]]
            accepted += 1
    assert 100 < accepted < 1000


@pytest.mark.slow
def test_compiled_loops_touch_nothing_beyond_their_buffers(monkeypatch):
    """Each buffer ends where its page does, and the next page may not be touched."""
    monkeypatch.setattr(kernel, "bytes_to_interpret", -1)

    def fenced(content):
        pages = mmap.mmap(-1, 2 * mmap.PAGESIZE)
        fence = ctypes.c_void_p(ctypes.addressof(ctypes.c_char.from_buffer(pages)) + mmap.PAGESIZE)
        assert ctypes.CDLL(None).mprotect(fence, mmap.PAGESIZE, 0) == 0
        view = memoryview(pages)[mmap.PAGESIZE - len(content) : mmap.PAGESIZE]
        view[:] = content
        return view

    for size in range(1, 100):
        line, keys = b"x" * size, (new_bytes(8), new_offsets(1))
        fields = fenced(bytes(size + 1)), new_offsets(1)
        assert layout.number_lines(fenced(line), size, 7, 1, *keys, *fields, new_offsets(0)) == 1
        out = fenced(bytes(size + 3))
        printing.print_records(1, *keys, 8, *fields, printing.TEXT, out)
        assert out == b"7\t%b\n" % line


def test_a_block_closes_even_if_its_records_are_empty(monkeypatch):
    monkeypatch.setattr(sequencefile.writer, "RECORD_LIMIT", 4)
    stored = written([(None, None)] * 9, "NullWritable", "NullWritable", "gzip")
    assert [len(batch.keys) for batch in Reader(Source(stored)).batches()] == [4, 4, 1]


def test_records_too_many_for_one_batch(monkeypatch):
    monkeypatch.setattr(sequencefile.reader, "_RECORDS_AT_ONCE", 2)
    for count in range(6):
        assert printed(written([("", "")] * count)) == b"\t\n" * count


@pytest.mark.slow
@pytest.mark.parametrize(("codec", "compression"), [*KINDS, ("gzip", "RECORD"), ("lz4", "RECORD")])
def test_output_depends_on_neither_threads_nor_write_sizes(codec, compression):
    data, files = text(1_500_000) + b"long" * 70_000 + b"\nend\n", set()
    for threads, step in ((1, len(data)), (3, 70_001)):
        pieces = [data[at : at + step] for at in range(0, len(data), step)]
        sequencefile.pack(pieces, sink := io.BytesIO(), get_codec(codec), compression, threads)
        files.add(sink.getvalue())
    lines = enumerate(data.splitlines())
    files.add(written(lines, "LongWritable", "Text", codec, compression))
    (stored,) = files
    assert printed(stored, threads=2) == numbered(data)


@with_fixtures
@given(st.lists(st.sampled_from([b"\n", b"\r", b"\r\n", b"\xff", b"word" * 70])).map(b"".join))
def test_lines_become_numbered_records(either_way, data):
    sequencefile.pack([data[:3], data[3:]], sink := io.BytesIO(), get_codec("none"), None)
    assert printed(sink.getvalue()) == numbered(data)


@pytest.mark.parametrize(
    ("codec", "compression"), [*KINDS, ("deflate", "RECORD"), ("zstd", "RECORD")]
)
def test_a_cut_is_an_error_unless_it_falls_between_records(either_way, codec, compression):
    records = [("key", "value" * 3), ("k", "")]
    whole, *shorter = (
        written(records[:n], codec=codec, compression=compression, block_size=9) for n in (2, 1, 0)
    )
    for size in set(range(len(whole))) - set(map(len, shorter)):
        with pytest.raises(DamagedData, match=r"a\.seq, byte"):
            printed(whole[:size])


@pytest.mark.parametrize(("codec", "compression"), EVERY_KIND)
def test_changed_bytes_give_our_error_or_what_the_codec_cannot_notice(
    either_way, codec, compression
):
    whole = written([("key", "value" * 9)] * 3, codec=codec, compression=compression)
    good, rng = printed(whole), random.Random(0)
    for _ in range(60):
        changed = bytearray(whole)
        changed[
            rng.randrange(len(written([], codec=codec, compression=compression)), len(whole))
        ] ^= 1 << rng.randrange(8)
        with suppress(DamagedData):
            lines = printed(changed)
            assert lines.count(b"\n") == 3
            if codec in ("deflate", "gzip", "bzip2", "zstd"):
                assert lines == good or compression == "RECORD"  # whose keys are not compressed
                assert lines.count(b"value" * 9) == 3


@pytest.mark.slow
def test_huge_lengths_are_refused_under_a_memory_cap(tmp_path):
    plain, blocks = written([]), written([], codec="gzip")
    sync = b"\xff" * 4 + blocks[-16:]
    for number, content in enumerate([
        plain + struct.pack(">ii", 2**31 - 1, 5),
        blocks + sync + encode_vint(1) + encode_vint(2**40),
        blocks + sync + encode_vint(2**28),
        b"SEQ\x06" + encode_vint(2**30),
        plain[:-20] + b"\x7f\xff\xff\xff",
    ]):  # fmt: skip
        (path := tmp_path / f"{number}.seq").write_bytes(content)
        script = 'ulimit -v 600000; exec "$0" -m codecbench cat "$1"'
        done = subprocess.run(["sh", "-c", script, sys.executable, path], capture_output=True)
        assert done.returncode == 2 and b"the limit is" in done.stderr, done.stderr


def test_batches_take_numpy_buffers_and_refuse_bad_offsets():
    numbers = Column(np.arange(3, dtype=">i4").view(np.uint8), np.arange(0, 16, 4))
    with Writer(sink := io.BytesIO(), "IntWritable", "IntWritable") as writer:
        writer.write(Batch(numbers.slice(1, 3), numbers.slice(0, 2)))
        for offsets in ([0, 4, 8, 13], [0, 8, 4, 12], [-4, 0, 4, 8]):
            with pytest.raises(ValueError, match="offsets"):
                writer.write(Batch(numbers, Column(numbers.data, np.array(offsets))))
    assert printed(sink.getvalue()) == b"1\t0\n2\t1\n"


def test_refusals_leave_no_file(tmp_path):
    for arguments, message in (
        (("Text", "Text", "lzo"), "Use lzo_deflate"),
        (("Text", "Text", "gzip", "none"), "choose RECORD or BLOCK"),
        (("IntWritable", "Text"), "does not fit"),
    ):
        with (
            pytest.raises(CodecbenchError, match=message),
            sequencefile.create(tmp_path / "a", *arguments) as writer,
        ):
            writer.append("k", "v")
    assert not list(tmp_path.iterdir())
    with pytest.raises(CodecbenchError, match="GzapCodec"):
        printed(written([], codec="gzip").replace(b"Gzip", b"Gzap"))


def test_the_commands_pack_repack_and_print(run, tmp_path):
    (tmp_path / "a").write_bytes(data := text(3000))
    run("compress", "a", "--sequencefile", "record", "--codec", "lz4")
    assert run("cat", "-", stdin=(tmp_path / "a.seq").read_bytes()).stdout_bytes == numbered(data)
    with sequencefile.create("b.seq", "my.Key", metadata={"owner": "é"}) as writer:
        writer.append(b"\x07", "v")
    run("compress", "b.seq", "--codec", "zstd", "-o", "c.seq")
    with sequencefile.read("c.seq") as reader:
        assert (reader.codec.name, reader.header.metadata) == ("zstd", {"owner": "é"})
        assert list(reader) == [(b"\x07", "v")]


@pytest.mark.hadoop
@pytest.mark.parametrize(("codec", "compression"), EVERY_KIND[:-2])  # zstd needs libhadoop
def test_hadoop_reads_ours_and_we_read_hadoops(hadoop, tmp_path, codec, compression):
    small = (codec, compression) == ("bzip2", "RECORD")  # which is slow for every value
    data = text(900 if small else 400_000) + b"\n\n" + b"long " * (1 if small else 120_000) + b"\n"
    (source := tmp_path / "text").write_bytes(data)
    with open(ours := tmp_path / "ours.seq", "wb") as sink:
        sequencefile.pack([data], sink, get_codec(codec), compression)
    if codec == "lzo_deflate":  # aircompressor's class stands in for hadoop-lzo's.
        names = get_codec(codec).hadoop_class, "io.airlift.compress.lzo.LzoCodec"
        ours.write_bytes(ours.read_bytes().replace(*map(encode_text, names), 1))
    assert hadoop.seq_read(ours) == numbered(data)
    theirs = tmp_path / "theirs.seq"
    hadoop.seq_write(compression, get_codec(codec).hadoop_class, source, theirs)
    assert printed(theirs.read_bytes()) == numbered(data)
    if codec == "none":  # Then only the marker is left to differ.
        markers = [Reader(Source(path.read_bytes())).header.marker for path in (theirs, ours)]
        assert theirs.read_bytes().replace(*markers) == ours.read_bytes()


@pytest.mark.hadoop
@pytest.mark.parametrize(("codec", "compression"), [*KINDS, ("lz4", "BLOCK"), ("gzip", "RECORD")])
def test_hadoop_prints_what_we_print(hadoop, tmp_path, codec, compression):
    for number, (class_name, fields) in enumerate({
        "NullWritable": [None, None],
        "BytesWritable": [b"", b"\0\xfe"],
        "BooleanWritable": [True, False],
        "VLongWritable": [-(2**63), -113, 0, 300],
        "FloatWritable": [0.1, -1.5e7, 1e-3, 9.99e-4, 1234567.0, float("nan"), 3.4028235e38],
        "DoubleWritable": [0.1, -0.0, 1e7, 9999999.5, 1 / 3, 1e-300],
        "Text": [],
    }.items()):  # fmt: skip
        stored = written(
            zip(fields, fields, strict=True), class_name, class_name, codec, compression
        )
        (path := tmp_path / f"{number}.seq").write_bytes(stored)
        assert hadoop.seq_read(path) == printed(stored)
