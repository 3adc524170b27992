import os
import subprocess
import sys
import uuid

import fsspec
import pytest

from codecbench.datasets.listing import list_files
from codecbench.errors import CodecbenchError, CodecbenchWarning

NAMES = [
    "part-1.lzo",
    "part-1.lzo.index",
    "part-0",
    "_SUCCESS",
    ".part-0.crc",
    "_temporary/0/part-9",
    ".hive-staging/part-9",
    "day=2/né e [1].txt",
    "_hour=3/part-0",
]
DATA = ["_hour=3/part-0", "day=2/né e [1].txt", "part-0", "part-1.lzo"]


@pytest.fixture(params=["file", "memory"])
def root(request, tmp_path):
    """The same folder, whose own name starts with _, on disk and behind fsspec."""
    folder = f"{tmp_path}/_out" if request.param == "file" else f"memory://{uuid.uuid4()}/_out"
    for name in NAMES:
        with fsspec.open(f"{folder}/{name}", "wb", expand=False) as file:
            file.write(b"" if name == "_SUCCESS" else name.encode())
    return folder


def relative(paths):
    return [file.relative for file in list_files(paths)]


@pytest.mark.parametrize("tail", ["", "/", "/*"])
def test_markers_checksums_and_indexes_are_not_data(root, tail):
    files = list_files(root + tail)
    assert [file.relative for file in files] == DATA
    for file in files:
        with file.open() as stored:
            assert stored.read() == file.relative.encode()
        assert file.size == len(file.relative.encode())


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("part-?", ["part-0"]),
        ("{part-0,day=*}", ["day=2/né e [1].txt", "part-0"]),
        ("**/part-*", ["_hour=3/part-0", "part-0", "part-1.lzo"]),
        ("day=2/né e [1].txt", ["né e [1].txt"]),
    ],
)
def test_globs_and_names_that_look_like_them(root, pattern, expected):
    assert relative(f"{root}/{pattern}") == expected


def test_what_the_shell_expands_is_filtered_too(root):
    assert relative([f"{root}/{name}" for name in NAMES[:5]]) == ["part-1.lzo", "part-0"]


def test_a_hidden_file_is_read_alone_and_never_dropped_in_silence(tmp_path):
    for name in ("_mine", "other"):
        (tmp_path / name).write_text("data")
    assert relative(tmp_path / "_mine") == ["_mine"]
    with pytest.warns(CodecbenchWarning, match="_mine is left out"):
        assert relative([tmp_path / "_mine", tmp_path / "other"]) == ["other"]


@pytest.mark.parametrize(
    ("tail", "message"),
    [("/nothing", "nothing does not exist"), ("/x*", "No files match"), ("/_S*", "no data files")],
)
def test_nothing_to_read_is_an_error(root, tail, message):
    with pytest.raises(CodecbenchError, match=message):
        list_files(root + tail)


def test_links_pipes_and_file_urls(tmp_path):
    (tmp_path / "a").write_text("x")
    (tmp_path / "up").symlink_to(tmp_path)
    os.mkfifo(tmp_path / "pipe")
    assert relative(f"file://{tmp_path}") == relative(f"file:{tmp_path}") == ["a"]
    with pytest.raises(CodecbenchError, match="is a pipe"):
        list_files(tmp_path / "pipe")
    (tmp_path / "lost").symlink_to(tmp_path / "gone")
    with pytest.raises(FileNotFoundError, match="lost"):
        list_files(tmp_path)


def test_small_local_work_imports_nothing_heavy(tmp_path):
    script = """
import sys, codecbench
from codecbench.formats import sequencefile
with sequencefile.create(sys.argv[1] + "/a.seq", codec="snappy") as writer:
    writer.append("k", "v")
codecbench.cat(sys.argv[1])
print(*{"fsspec", "numba", "numpy"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path]) == b"k\tv\n\n"
