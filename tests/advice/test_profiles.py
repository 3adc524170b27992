from pathlib import Path

import pytest

from codecbench import CodecbenchError
from codecbench.advice.profiles import load_calibration, load_cluster
from codecbench.config import shipped

STORED = Path(__file__).parent.parent / "stored/profile-1.toml"


def load(tmp_path, content):
    (tmp_path / "mine.toml").write_bytes(content)
    return load_cluster(tmp_path / "mine.toml")


def test_all_that_ships_loads():
    assert [load_cluster(name).name for name in shipped("clusters")] == list(shipped("clusters"))
    assert all(load_calibration(name).codecs for name in shipped("calibration"))


def test_a_stored_profile_opens():
    cluster = load_cluster(STORED)
    assert (cluster.nodes, cluster.network, cluster.block_size) == (12, 25e9 / 8, 256 * 2**20)


def test_a_profile_builds_on_a_base(tmp_path):
    cluster = load(tmp_path, b'base = "Cloud"\nnodes = 3')
    assert (cluster.name, cluster.nodes, cluster.storage) == ("mine", 3, "remote")


def test_options_change_a_profile_and_its_name():
    cluster = load_cluster("fast", network="1Gbit", nodes=None)
    assert (cluster.name, cluster.network, cluster.nodes) == ("fast, adjusted", 125e6, 20)


@pytest.mark.parametrize(
    "save",
    [
        lambda text: b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"),
        lambda text: text.replace(b"\nnodes", b"\n\n  NODES ").replace(b"Gbit", b" gbit "),
        lambda text: text.replace(b'"local"', b'"Local"'),
    ],
)
def test_as_people_save_it(save, tmp_path):
    assert load(tmp_path, save(STORED.read_bytes())) == load_cluster(STORED)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'base = "fast"\nnetwrok = "1Gbit"', "unknown key netwrok. Did you mean network?"),
        (b'base = "fast"\nnodes = 0', "key nodes"),
        (b'base = "fast"\nnetwork = "quick"', "key network: 'quick' is not a rate"),
        (b'base = "fast"\nnetwork = 10', "key network: .*10Gbit"),
        (b'base = "fast"\nblock_size = 128', "block_size is under 1 MiB"),
        (b'base = "fats"', "Did you mean fast?"),
        (b"nodes = 4", 'cores.*base = "standard"'),
        (b"nodes: 4", "not valid TOML"),
        ("nodes = 4".encode("utf-16"), "Save it as UTF-8"),
        (b"schema_version = 2", "Upgrade codecbench"),
        (b" " * 17_000_000, "is over 16.8 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_mistake_names_the_file_and_the_cause(content, message, tmp_path):
    with pytest.raises(CodecbenchError, match=message) as caught:
        load(tmp_path, content)
    assert "mine.toml" in str(caught.value)
