import pytest

from codecbench import CodecbenchError
from codecbench.outputs import staged, write_whole


def test_nothing_is_replaced_unasked(tmp_path):
    write_whole(tmp_path / "out", b"old")
    with pytest.raises(CodecbenchError, match="already exists"):
        write_whole(tmp_path / "out", b"new")
    assert (tmp_path / "out").read_bytes() == b"old"
    write_whole(tmp_path / "out", b"new", overwrite=True)
    assert (tmp_path / "out").read_bytes() == b"new"


def test_nor_is_what_appeared_meanwhile(tmp_path):
    with pytest.raises(CodecbenchError, match="already exists"), staged(tmp_path / "out") as path:
        path.write_bytes(b"ours")
        (tmp_path / "out").write_bytes(b"theirs")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"theirs"]


def test_an_interrupted_folder_leaves_nothing(tmp_path):
    with pytest.raises(KeyboardInterrupt), staged(tmp_path / "out") as folder:
        folder.mkdir()
        (folder / "part").write_bytes(b"half")
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == []


def test_a_failure_names_the_final_path(tmp_path):
    with pytest.raises(OSError) as caught, staged(tmp_path / "out"):
        raise OSError(28, "No space left on device")
    assert caught.value.filename == str(tmp_path / "out")
