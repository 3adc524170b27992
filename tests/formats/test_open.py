import gzip
import io
import os
import subprocess
import sys

import pytest

import codecbench
from codecbench.codecs.contract import text
from codecbench.codecs.registry import BUILT_IN


@pytest.mark.parametrize("extension", [kind.extension for kind in BUILT_IN])
def test_text_and_binary_modes(tmp_path, extension):
    path = tmp_path / f"données 1.txt{extension}"
    with codecbench.open(path, "w") as file:
        print("日本", file=file)
        file.writelines(["b\r\n", "c"])
    with codecbench.open(path) as file:
        assert (list(file), file.name) == (["日本\n", "b\n", "c"], str(path))
    with codecbench.open(path, "rt", encoding="latin-1", newline="") as file:
        assert file.read().encode("latin-1") == "日本\nb\r\nc".encode()
    with codecbench.open(str(path), "rb") as file:
        assert (file.readline(), file.tell(), file.read()) == ("日本\n".encode(), 7, b"b\r\nc")
    assert os.listdir(tmp_path) == [path.name]


def test_a_file_object_is_left_open():
    stored = io.BytesIO()
    with codecbench.open(stored, "wb", codec="gzip:1") as file:
        file.write(b"data")
    assert gzip.decompress(stored.getvalue()) == b"data"


@pytest.mark.parametrize(
    ("mode", "data"), [("w", "new"), ("wb", text(3_000_000)), ("a", "new")], ids=len
)
def test_an_exception_leaves_the_old_file(tmp_path, mode, data):
    path = tmp_path / "a.gz"
    path.write_bytes(old := gzip.compress(b"old"))
    with pytest.raises(KeyboardInterrupt), codecbench.open(path, mode, threads=2) as file:
        file.write(data)
        raise KeyboardInterrupt
    assert (os.listdir(tmp_path), path.read_bytes()) == (["a.gz"], old)


@pytest.mark.parametrize("name", ["a.lzo", "a.snappy", "a"])
def test_appending_gives_one_stream(tmp_path, name):
    for part in (b"", b"one ", b"two"):
        with codecbench.open(tmp_path / name, "ab") as file:
            file.write(part)
    codec = codecbench.codec_for(name) or codecbench.get_codec("none")
    assert (tmp_path / name).read_bytes() == codec.compress(b"one two")


def test_replacing_a_file_keeps_its_link_and_its_permissions(tmp_path):
    (tmp_path / "real.gz").touch(0o600)
    (tmp_path / "link.gz").symlink_to("real.gz")
    with codecbench.open(tmp_path / "link.gz", "wb") as file:
        file.write(b"data")
    assert gzip.decompress((tmp_path / "real.gz").read_bytes()) == b"data"
    assert (tmp_path / "real.gz").stat().st_mode & 0o777 == 0o600


def test_an_earlier_files_checksums_and_index_go_with_it(tmp_path):
    for name in ("a.lzo", ".a.lzo.crc", "a.lzo.index", ".a.lzo.index.crc", ".b.lzo.crc"):
        (tmp_path / name).touch()
    with pytest.raises(KeyError), codecbench.open(tmp_path / "a.lzo", "wb"):
        raise KeyError
    assert len(os.listdir(tmp_path)) == 5
    codecbench.open(tmp_path / "a.lzo", "wb").close()
    assert sorted(os.listdir(tmp_path)) == [".b.lzo.crc", "a.lzo"]


def test_mistakes_fail_as_they_do_for_open(tmp_path):
    (tmp_path / "a.gz").touch()
    for path, mode, options, error in [
        ("a.gz", "x", {}, FileExistsError),
        ("missing.gz", "r", {}, FileNotFoundError),
        ("a.gz", "r+", {}, ValueError),
        ("a.gz", "rb", {"encoding": "utf-8"}, ValueError),
        ("b.gz", "w", {"encoding": "no such"}, LookupError),
    ]:
        with pytest.raises(error):
            codecbench.open(tmp_path / path, mode, **options)
    assert os.listdir(tmp_path) == ["a.gz"]


@pytest.mark.parametrize("mode", ["w", "wb"])
@pytest.mark.parametrize(("ending", "left"), [("", ["a.gz"]), ("raise KeyboardInterrupt", [])])
def test_a_file_that_is_never_closed_is_kept_unless_the_program_fails(tmp_path, mode, ending, left):
    program = (
        f"import codecbench; f = codecbench.open('a.gz', {mode!r}, threads=2); "
        f"f.write({'b' * (mode == 'wb')}'x' * 2_500_000); {ending}"
    )
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, timeout=60)
    assert os.listdir(tmp_path) == left
    for name in left:
        assert gzip.decompress((tmp_path / name).read_bytes()) == b"x" * 2_500_000
