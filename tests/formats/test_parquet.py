import io
import random
import sys

import pytest

from codecbench.errors import CodecbenchError, NotInstalled
from codecbench.formats.parquet import Footer, read_footer, read_tables
from codecbench.formats.parquet_codecs import SPECS, page_coder
from codecbench.formats.parquet_pages import read_pages
from codecbench.formats.parquet_rewrite import rewrite
from tests.parquet import events


def written(arrow, table, **options):
    sink = io.BytesIO()
    arrow.parquet.write_table(table, sink, **options)
    return sink


def pages_of(file, parts=1):
    return [
        page
        for group in read_footer(file, "f").groups
        for chunk in group.chunks
        for part in range(parts)
        for page in read_pages(file, "f", chunk, part, parts)
    ]


def test_the_footer_gives_groups_sizes_and_codecs(arrow):
    codecs = dict.fromkeys(["id", "time", "user"], "zstd") | {"price": "lz4", "kind": "none"}
    file = written(arrow, events(arrow, 2500), row_group_size=1000, compression=codecs)
    footer = read_footer(file, "f")
    assert [group.rows for group in footer.groups] == [1000, 1000, 500]
    assert footer.codecs == ["lz4", "none", "zstd"]
    assert (
        footer.stored_bytes
        == len(file.getvalue()) - arrow.parquet.read_metadata(file).serialized_size - 12
    )
    assert footer.raw_bytes > footer.stored_bytes


@pytest.mark.parametrize("version", ["1.0", "2.0"])
@pytest.mark.parametrize("checksum", [False, True])
@pytest.mark.parametrize("codec", ["none", "snappy", "gzip", "brotli", "lz4", "zstd"])
def test_the_parts_of_a_chunk_hold_each_page_once(arrow, codec, version, checksum):
    table = events(arrow, 3000)
    layout = {"data_page_version": version, "max_rows_per_page": 200}
    plain = pages_of(written(arrow, table, compression="none", **layout))
    file = written(arrow, table, compression=codec, write_page_checksum=checksum, **layout)
    for parts in (1, 2, 7, 61):
        pages = pages_of(file, parts)
        assert [page.data for page in pages] == [page.data for page in plain]
        assert sum(page.stored_bytes for page in pages) == read_footer(file, "f").stored_bytes


@pytest.mark.parametrize("spec", SPECS)
def test_page_codecs_give_the_size_that_arrow_writes(arrow, spec):
    table, coder = events(arrow, 20_000), page_coder(spec)
    name, _, level = spec.partition(":")
    options = {"compression_level": int(level) if level else None, "data_page_version": "1.0"}
    theirs = read_footer(written(arrow, table, compression=name, **options), "f").stored_bytes
    pages = pages_of(written(arrow, table, data_page_version="1.0"))
    packed = [coder.compress(page.data) for page in pages]
    assert list(map(coder.decompress, packed)) == [page.data for page in pages]
    ours = sum(map(len, packed)) + sum(page.fixed_bytes for page in pages)
    assert ours == pytest.approx(theirs, rel=0.05)


@pytest.mark.parametrize("spec", ["bzip2", "lzo", "lz4:9", "deflate"])
def test_a_codec_that_parquet_lacks_is_refused(spec):
    with pytest.raises(CodecbenchError, match="cannot write Parquet with"):
        page_coder(spec)


def test_a_rewrite_keeps_chosen_encodings_and_drops_a_useless_dictionary(arrow):
    table = events(arrow, 5000)
    choices = {"use_dictionary": ["kind", "page"], "column_encoding": {"id": "DELTA_BINARY_PACKED"}}
    [group] = read_footer(written(arrow, table, **choices), "f").groups
    [again] = read_footer(io.BytesIO(rewrite(table, group)), "f").groups
    encodings = {chunk.column: chunk.encoding for chunk in again.chunks}
    assert encodings["id"] == "DELTA_BINARY_PACKED"
    assert encodings["kind"] == "RLE_DICTIONARY"
    assert encodings["page"] == encodings["user"] == "PLAIN"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "cut or still being written"),
        (b"PAR1 and no end", "cut or still being written"),
        (b"PAR1\xff\xff\xff\x7fPAR1", "cut or still being written"),
        (b"PAR1junk\4\0\0\0PAR1", "unreadable Parquet"),
        (b"PAREjunk\4\0\0\0PARE", "encrypted"),
    ],
)
def test_a_bad_footer_is_named(content, message):
    with pytest.raises(CodecbenchError, match=f"part-7.*{message}"):
        read_footer(io.BytesIO(content), "part-7")


def test_damage_anywhere_is_an_error_of_ours(arrow):
    sound = written(arrow, events(arrow, 50), store_schema=False).getvalue()
    rng, noticed = random.Random(0), 0
    for _ in range(500):
        content = bytearray(sound)
        content[rng.randrange(len(content))] ^= 1 << rng.randrange(8)
        try:
            file = io.BytesIO(content)
            if pages_of(file):
                list(read_tables(file, "f", read_footer(file, "f"), range(1), 50, 2**20))
        except CodecbenchError:
            noticed += 1
    assert noticed > 50


def test_a_changed_value_fails_its_pages_checksum(arrow):
    options = {"compression": "none", "write_page_checksum": True, "write_statistics": False}
    content = written(arrow, events(arrow, 50), **options).getvalue()
    with pytest.raises(CodecbenchError, match="does not match its checksum"):
        pages_of(io.BytesIO(content.replace(b"purchase", b"purchaso")))


def test_without_pyarrow_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(NotInstalled, match=r"\[parquet\]"):
        next(read_tables(io.BytesIO(), "f", Footer("", []), range(1), 1, 1))


def test_int96_timestamps_are_rewritten_as_int96(arrow):
    file = written(arrow, events(arrow, 100), use_deprecated_int96_timestamps=True)
    [table] = read_tables(file, "f", read_footer(file, "f"), range(1), 100, 10**6)
    schema = arrow.parquet.read_metadata(io.BytesIO(rewrite(table))).schema
    assert schema.column(1).physical_type == "INT96"
