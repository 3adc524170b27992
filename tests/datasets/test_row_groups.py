import io

import pytest

from codecbench.datasets import row_groups
from codecbench.datasets.listing import DataFile, list_files
from codecbench.datasets.row_groups import sample_pages, sample_rows
from codecbench.errors import CodecbenchError
from codecbench.formats.parquet_codecs import page_coder
from codecbench.units import KiB, MiB
from tests.parquet import events


def projected(pieces, spec):
    compress = page_coder(spec).compress
    return sum(p.weight * (p.fixed_bytes + sum(map(len, map(compress, p.streams)))) for p in pieces)


def write_twice(arrow, folder, tables, **options):
    """The same files in snappy and in lz4."""
    for codec in ("snappy", "lz4"):
        (folder / codec).mkdir()
        for index, table in enumerate(tables):
            path = folder / codec / f"part-{index:03}.parquet"
            arrow.parquet.write_table(
                table, path, compression=codec, data_page_version="1.0", **options
            )
    return list_files(folder / "snappy"), sum(file.size for file in list_files(folder / "lz4"))


def test_a_small_dataset_is_taken_whole(arrow, tmp_path):
    tables = [events(arrow, rows) for rows in (10, 0, 9000)]
    files, _ = write_twice(arrow, tmp_path, tables, row_group_size=4000)
    pieces = sample_pages(files, 8 * MiB)
    assert [piece.weight for piece in pieces] == pytest.approx([1] * 4, rel=0.02)
    assert projected(pieces, "snappy") == pytest.approx(sum(f.size for f in files), rel=0.01)
    assert sum(len(rows.table) for rows in sample_rows(files, 8 * MiB)) == 9010


def test_unlike_files_count_by_their_size(arrow, tmp_path, monkeypatch):
    monkeypatch.setattr(row_groups, "PIECE_BYTES", 16 * KiB)
    small = [events(arrow, 40, seed) for seed in range(100)]
    large = arrow.table({"text": [f"order {n} was sent to its buyer" for n in range(50_000)]})
    files, in_lz4 = write_twice(arrow, tmp_path, [*small, large], row_group_size=5000)
    assert projected(sample_pages(files, MiB), "lz4") == pytest.approx(in_lz4, rel=0.05)
    rows = sum(len(sample.table) * sample.weight for sample in sample_rows(files, MiB))
    assert rows == pytest.approx(54_000, rel=0.05)


def test_a_large_row_group_is_sampled_by_ranges(arrow, tmp_path, monkeypatch):
    monkeypatch.setattr(row_groups, "PIECE_BYTES", 256 * KiB)
    monkeypatch.setattr(row_groups, "PAGE_ROWS", 1000)
    options = {"max_rows_per_page": 1000, "use_dictionary": ["kind"]}
    files, in_lz4 = write_twice(arrow, tmp_path, [events(arrow, 300_000)], **options)
    fetched = []

    class Counted(io.FileIO):
        def read(self, size):
            fetched.append(size)
            return super().read(size)

    monkeypatch.setattr(DataFile, "open", lambda file: Counted(file.path))
    assert projected(sample_pages(files, MiB), "lz4") == pytest.approx(in_lz4, rel=0.05)
    assert sum(fetched) < files[0].size / 10


def test_files_without_rows_are_named(arrow, tmp_path):
    arrow.parquet.write_table(events(arrow, 0), tmp_path / "empty.parquet")
    with pytest.raises(CodecbenchError, match=r"empty\.parquet: no rows"):
        sample_pages(list_files(tmp_path), MiB)
