import gzip
import random

import pytest

from codecbench import CodecbenchError, get_codec
from codecbench.datasets.listing import list_files
from codecbench.datasets.sampling import sample, spread


def numbered(count, start=0):
    return b"".join(b"%09d\n" % n for n in range(start, start + count))


def total(stretches):
    return sum(each.weight * len(each.data) for each in stretches)


def test_data_within_the_budget_is_taken_whole(tmp_path):
    (tmp_path / "a").write_bytes(numbered(100))
    (tmp_path / "b.gz").write_bytes(gzip.compress(numbered(100, 100)))
    (tmp_path / "empty").touch()
    stretches = sample(list_files(tmp_path), 2000)
    assert b"".join(each.data for each in stretches) == numbered(200)
    assert {each.weight for each in stretches} == {1}


@pytest.mark.parametrize("codec", ["none", "bzip2:1", "snappy", "gzip:1"])
def test_stretches_are_whole_lines_from_end_to_end(codec, tmp_path):
    content, codec = numbered(300_000), get_codec(codec)
    (tmp_path / f"data{codec.extension}").write_bytes(codec.compress(content))
    stretches = spread(list_files(tmp_path), 500_000, 50_000)
    assert all(b"\n" + each.data in b"\n" + content for each in stretches)
    assert int(stretches[0].data[:9]) < 60_000 and int(stretches[-1].data[:9]) > 240_000
    assert total(stretches) == pytest.approx(len(content), rel=0.05)
    assert not any(each.head_only for each in stretches)


def test_a_file_counts_by_its_bytes(tmp_path):
    (tmp_path / "large").write_bytes(b"L\n" * 450_000)
    for number in range(100):
        (tmp_path / f"small-{number}").write_bytes(b"s\n" * 500)
    stretches = spread(list_files(tmp_path), 200_000, 4000)
    small = [each for each in stretches if each.data.startswith(b"s")]
    assert total(small) / total(stretches) == pytest.approx(0.1, abs=0.02)


def test_of_a_large_gzip_file_only_the_head_can_be_had(tmp_path):
    content = random.Random(0).randbytes(2_000_000).hex("\n", 30).encode()
    (tmp_path / "data.gz").write_bytes(gzip.compress(content, 1))
    [stretch] = sample(list_files(tmp_path), 200_000)
    assert stretch.head_only and content.startswith(stretch.data)
    assert stretch.file_bytes == pytest.approx(len(content), rel=0.05)


def test_files_with_nothing_in_them_are_refused(tmp_path):
    (tmp_path / "nothing.gz").write_bytes(gzip.compress(b""))
    with pytest.raises(CodecbenchError, match=r"nothing\.gz: there is no data"):
        sample(list_files(tmp_path), 1000)
