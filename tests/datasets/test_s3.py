import gc
import json
import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from codecbench.codecs import get_codec
from codecbench.datasets.generators import generate
from codecbench.errors import CodecbenchError
from codecbench.formats import storage
from codecbench.formats.transfers import create_remote
from tests.datasets.samples import store, text
from tests.s3 import KEY, SECRET, s3_server

pytestmark = pytest.mark.slow
DATA = text(900_000)


@pytest.fixture(scope="module")
def server(need, tool):
    need(find_spec("s3fs"), "the s3 extra")
    with s3_server(tool("weed")) as relay_and_client:
        yield relay_and_client


@pytest.fixture(autouse=True)
def relay(server):
    server[0].fetched = server[0].drops = 0
    return server[0]


@pytest.fixture
def put(server):
    return lambda name, content: server[1].pipe_file(f"data/{name}", content)


def test_commands_give_what_they_give_locally(run, put, tmp_path):
    for codec in ("none", "gzip", "bzip2", "lzo", "zstd"):
        path = store(tmp_path, codec, DATA, block=50_000)
        put(f"same/é x/{path.name}", path.read_bytes())
    put("same/é x/_SUCCESS", b"")
    url = "s3://data/same/é x"
    for words in (["index"], ["splits", "--split-size", "200kB", "--count"], ["inspect"]):
        remote, local = (run(*words, place, "--json").stdout for place in (url, tmp_path))
        assert json.loads(remote.replace(url, str(tmp_path))) == json.loads(local)
    assert run("cat", "s3a://data/same/*/*.{gz,lzo}").stdout_bytes == DATA * 2
    for missing in ("s3://data/same/nothing", "s3://no-such-bucket/x"):
        assert "does not exist" in run("splits", missing, status=2).stderr


@pytest.mark.parametrize("name", ["plain", "blocks.snappy"])
def test_a_dropped_connection_is_retried_or_reported(run, put, relay, monkeypatch, name):
    import s3fs

    # Neither format could show by itself that it was cut.
    put(name, get_codec("snappy" if "." in name else "none").compress(DATA))
    monkeypatch.setattr(s3fs.S3FileSystem, "retries", 1)  # which leaves the retrying to us
    monkeypatch.setattr(storage, "FIRST_PAUSE", 0)
    relay.drops = 2
    assert run("cat", f"s3://data/{name}").stdout_bytes == DATA
    assert relay.drops == 0
    relay.drops = 1000
    assert "4 reads failed" in run("cat", f"s3://data/{name}", status=2).stderr
    with pytest.raises(CodecbenchError), storage.open_stored(f"s3://data/{name}") as stream:
        stream.read()


def test_a_connection_that_drops_fails_every_command_that_reads(run, put, relay, monkeypatch):
    import s3fs

    put("dropped/part", DATA)
    monkeypatch.setattr(s3fs.S3FileSystem, "retries", 1)
    monkeypatch.setattr(storage, "FIRST_PAUSE", 0)
    relay.drops = 10**6
    for words in (
        ["tune"],
        ["bench"],
        ["splits", "--count"],
        ["compress", "-o", "a.gz", "--codec=gzip"],
    ):
        assert "reads failed" in run(*words, "s3://data/dropped/part", status=2).stderr
    assert (
        "reads failed" in run("shuffle", "wordcount", "s3://data/dropped", "out", status=2).stderr
    )
    assert "Could not be read" in run("inspect", "s3://data/dropped", status=1).stdout
    assert not os.listdir()


def test_a_later_call_sees_the_folder_as_it_is_then(run, put):
    for content in (b"old\n", b"new, and longer\n"):
        put("fresh/a", content)
        assert run("cat", "s3://data/fresh/a").stdout_bytes == content
        assert run("cat", "s3://data/fresh").stdout_bytes == content


def test_an_upload_that_fails_leaves_nothing(server):
    with pytest.raises(KeyboardInterrupt), create_remote("s3://data/failed/a") as sink:
        sink.write(bytes(60_000_000))  # more than one part of the upload
        raise KeyboardInterrupt
    del sink
    gc.collect()
    assert not server[1].find("data/failed") and not server[1].list_multipart_uploads("data")
    with create_remote("s3://data/failed/[empty]"):
        pass
    assert server[1].cat_file("data/failed/[empty]") == b""


def test_an_object_that_is_replaced_midway_is_an_error(put, monkeypatch):
    monkeypatch.setattr(storage, "FIRST_PAUSE", 0)
    put("changing", DATA)
    with storage.open_stored("s3://data/changing") as stream:
        stream.read(1000)
        put("changing", DATA[::-1])
        with pytest.raises(CodecbenchError, match="reads failed"):
            stream.read()


def test_wrong_keys_are_refused_and_not_printed(put):
    put("private/a", DATA)
    done = subprocess.run(
        [sys.executable, "-m", "codecbench", "inspect", "s3://data/private"],
        env=os.environ | {"AWS_SECRET_ACCESS_KEY": SECRET + "!"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 2 and "credentials" in done.stderr
    assert not any(word in done.stdout + done.stderr for word in (KEY, SECRET, "Traceback"))


def test_tune_fetches_under_a_tenth_of_two_gigabytes(run, server, relay):
    part = generate("logs", 5_000_000, 0) * 26
    for number in range(16):
        server[1].pipe_file(f"data/large/part-{number:05}", part, chunksize=2**30)
    printed = run("tune", "s3://data/large", "--json", "--out", "report").stdout
    assert 0 < relay.fetched < 16 * len(part) / 10
    sizes = {
        c["codec"]: c["stored_bytes"] for c in json.loads(printed)["stages"]["input"]["candidates"]
    }
    assert sizes["none"] == pytest.approx(16 * len(part), rel=0.01)
    written = [printed, *(path.read_text() for path in Path("report").iterdir())]
    assert not any(SECRET in text or KEY in text for text in written)
