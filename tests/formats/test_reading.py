"""Recognition, look-alikes, and names that disagree with content."""

import csv
import gzip
import hashlib
import io
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

import codecbench
from codecbench.codecs import Source
from codecbench.codecs.contract import Trickle, text
from codecbench.errors import CodecbenchWarning, DamagedData
from codecbench.formats import sequencefile
from codecbench.formats.recognise import FORMATS, recognise
from tests import foreign

EVERY = foreign.HADOOPS | foreign.LOOKALIKES
NEED_A_NAME = ("deflate-raw", "snappy-raw")


def read(stored, name="", **options):
    file = io.BytesIO(stored)
    file.name = name
    return codecbench.open(file, "rb", **options).read()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("size", [1, 300, 300_000])
@pytest.mark.parametrize("format", EVERY)
def test_each_format_is_recognised_and_read(format, size):
    suffix, make = EVERY[format]
    stored = make(text(size))
    assert recognise(Source(stored, f"a{suffix}")).name == format
    assert read(stored, f"a{suffix.upper()}") == text(size)


@pytest.mark.parametrize("format", [name for name in EVERY if name not in NEED_A_NAME])
def test_joined_streams_from_a_slow_pipe_with_no_name(format):
    stored = EVERY[format][1](text(900))
    assert codecbench.open(Trickle(stored * 2), "rb").read() == text(900) * 2


@pytest.mark.parametrize("format", EVERY)
def test_a_cut_file_is_an_error_that_names_it(format):
    suffix, make = EVERY[format]
    stored = make(text(900))
    for end in (1, 7, len(stored) // 2, len(stored) - 1):
        with pytest.raises(DamagedData, match=rf"^a\{suffix}, byte \d+: "):
            read(stored[:end], f"a{suffix}")


@pytest.mark.parametrize("format", ["snappy-framed", "lz4-frame", "lz4-spark"])
def test_checksums_of_lookalikes(format):
    stored = bytearray(EVERY[format][1](b"too short and odd to compress"))
    stored[stored.index(b"odd")] ^= 1
    with pytest.raises(DamagedData, match="corrupt"):
        read(stored)


def test_sparks_lz4_must_have_its_last_block():
    with pytest.raises(DamagedData, match="cut short"):
        read(foreign.spark_lz4(text(900))[:-21])


@pytest.mark.parametrize("options", [[], ["-l"], ["-BD", "-BX", "-B4", "--content-size"]])
def test_the_lz4_tool(tool, options):
    data = text(300_000) + bytes(9_000_000)
    stored = subprocess.run([tool("lz4"), "-c", *options], input=data, capture_output=True).stdout
    assert read(stored, "a.lz4") == data


def test_skippable_frames_go_by_the_name():
    for suffix, make in (EVERY["lz4-frame"], EVERY["zstd"]):
        assert read(foreign.skippable(b"ab") + make(b"data"), f"a{suffix}") == b"data"


@pytest.mark.parametrize("codec", ["snappy", "snappy-raw"])
def test_raw_snappy_by_name(codec):
    assert read(foreign.PACKERS["snappy"](text(900)), "a.raw", codec=codec) == text(900)


@pytest.mark.parametrize(
    "start", ["x^", "x^2", "HK", "8O", "BZh9", "SEQ", "PAR1,", "ORC", "ORCHID", "LZ4Block ", "Obj"]
)
@given(
    rest=st.text(st.characters(min_codepoint=32, codec="utf-8")), times=st.sampled_from([1, 999])
)
def test_text_is_never_taken_for_anything_else(start, rest, times):
    assert recognise(Source(f"{start}{rest}\n".encode() * times)).name == "plain"


def test_content_wins_over_a_wrong_name():
    with pytest.warns(CodecbenchWarning, match="a.bz2 is named as bzip2 but holds gzip"):
        assert read(gzip.compress(b"data"), "a.bz2") == b"data"


@pytest.mark.parametrize("suffix", [suffix for suffix, _ in foreign.HADOOPS.values()])
def test_plain_text_under_a_codecs_name(suffix):
    with pytest.raises(DamagedData, match="looks like plain text"):
        read(b"just some words\n", f"a{suffix}")
    assert read(b"just some words\n", f"a{suffix}", codec="none") == b"just some words\n"


def test_a_file_of_no_bytes_gives_no_records_and_a_warning():
    with pytest.warns(CodecbenchWarning, match="part-0.gz .* 0 bytes"):
        assert read(b"", "part-0.gz") == b""


def test_a_file_that_a_crash_left_as_zeros_does_not_pass_in_silence():
    with pytest.warns(CodecbenchWarning, match="a.snappy starts with zeros"):
        assert read(bytes(9000), "a.snappy") == b""


def test_parquet_named_as_snappy():
    assert recognise(Source(b"PAR1\x15\x04\x15", "x.parquet.snappy")) is FORMATS["parquet"]


def test_files_from_other_tools_give_their_manifests_result(outside_data):
    folder = outside_data / "formats"
    with open(folder / "MANIFEST.tsv", encoding="utf-8") as manifest:
        rows = [
            row for row in csv.DictReader(manifest, delimiter="\t") if row["decompressed_sha256"]
        ]
    for row in rows:
        path = folder / row["file"]
        if row["format"] == "sequencefile":
            with sequencefile.read(path) as reader:
                pairs = (zip(b.keys, b.values, strict=True) for b in reader.batches())
                data = b"".join(bytes(part) for batch in pairs for pair in batch for part in pair)
        else:
            codec = "snappy-raw" if row["format"] == "snappy-raw" else None
            with codecbench.open(path, "rb", codec=codec) as file:
                data = file.read()
        assert len(data) == int(row["decompressed_bytes"]), path
        assert hashlib.sha256(data).hexdigest() == row["decompressed_sha256"], path
    assert len(rows) >= 55
