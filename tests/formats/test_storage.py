import io
import random
import threading
import uuid
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.util import find_spec

import fsspec
import pytest
from fsspec.implementations.memory import MemoryFileSystem

from codecbench.datasets.listing import list_files
from codecbench.errors import CodecbenchError, NotInstalled
from codecbench.formats import storage
from codecbench.formats.storage import is_url, open_stored, redact
from codecbench.formats.transfers import create_remote, fetched, uploaded

DATA = random.Random(0).randbytes(3_000_000)


@pytest.fixture
def remote(monkeypatch):
    """A URL, the sizes of the reads that reach its store, and a list of mishaps to deal out."""
    url, reads, mishaps = f"memory://{uuid.uuid4()}", [], []
    fsspec.filesystem("memory").pipe_file(url, DATA)

    class Unreliable(io.BytesIO):
        def read(self, size):
            reads.append(size)
            mishap = mishaps.pop() if mishaps else None
            if isinstance(mishap, Exception):
                raise mishap
            return super().read(size // 2 if mishap else size)

    monkeypatch.setattr(MemoryFileSystem, "open", lambda *_, **__: Unreliable(DATA))
    monkeypatch.setattr(storage, "FIRST_PAUSE", 0)
    return url, reads, mishaps


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("s3a://KEY:se/cr+et@bucket/a", "s3a://***@bucket/a"),
        ("S3N://KEY:12/34@bucket/a", "S3N://***@bucket/a"),
        ("sftp://me:p@ss@host:22/a@b", "sftp://***@host:22/a@b"),
        ("https://token@host/a.gz?X-Amz-Signature=abc&b=c", "https://***@host/a.gz?***"),
        ("webhdfs://host:9870/a?delegation=abc", "webhdfs://host:9870/a?***"),
        ("hdfs://host:8020/user/me@example.org/part-?", None),
        ("abfs://container@account.dfs.core.windows.net/a", None),
        ("day=1/what?x=y:z@w", None),
    ],
)
def test_redaction(url, shown):
    assert redact(url) == (shown or url)


def test_what_is_remote():
    assert all(map(is_url, ["s3://b/k", "hdfs:///a", "simplecache::gs://b"]))
    assert not any(map(is_url, ["a/b", "file:///a", "a:b", "./s3://b"]))


def test_any_reads_and_seeks_give_the_files_bytes(remote):
    rng = random.Random(1)
    with open_stored(remote[0]) as stream:
        for _ in range(300):
            at = stream.seek(max(0, stream.tell() + rng.choice([0, 0, -5, 40_000, -90_000])))
            size = rng.choice([0, 1, 999, 70_000])
            assert stream.read(size) == DATA[at : at + size]


def test_a_range_costs_that_range_and_a_scan_few_requests(remote):
    url, reads, _ = remote
    with open_stored(url) as stream:
        stream.seek(1_000_000)
        stream.read(100_000)
        assert reads == [100_000]
        stream.seek(0)
        for _ in range(500):
            stream.read(4000)
    assert len(reads) < 25 and sum(reads[1:]) <= 1.25 * 2_000_000


def test_a_short_or_failed_read_is_retried_and_never_the_end(remote):
    url, _, mishaps = remote
    with open_stored(url) as stream:
        mishaps += ["short", ConnectionResetError(), "short"]
        assert stream.read(500_000) == DATA[:500_000]
        mishaps += ["short"] * 4
        with pytest.raises(CodecbenchError, match="byte 500000: 4 reads failed"):
            stream.read()


def test_a_clients_error_does_not_carry_a_password_out():
    url = "sftp://me:hunter2@host/a"
    with pytest.raises(CodecbenchError) as caught, storage.remote_errors(url):
        raise RuntimeError(f"password hunter2 is wrong for {url}")
    assert "hunter2" not in str(caught.value) and caught.value.__suppress_context__


def test_what_cannot_be_opened_says_why(run, monkeypatch):
    refusal = run("cat", "s3a://KEY:hunter2@bucket/a", status=2).stderr
    assert "AWS_SECRET_ACCESS_KEY" in refusal and "hunter2" not in refusal
    assert "nonsense" in run("cat", "nonsense://a/b", status=2).stderr

    def without_clients(url):
        raise ImportError(url)

    monkeypatch.setattr("fsspec.core.url_to_fs", without_clients)
    with pytest.raises(NotInstalled, match=r"\[s3\]"):
        open_stored("s3://bucket/a")
    with pytest.raises(CodecbenchError, match="pip install gcsfs"):
        open_stored("gs://bucket/a")


def test_a_file_that_changed_since_it_was_listed(remote):
    with pytest.raises(CodecbenchError, match="has changed"):
        open_stored(remote[0], len(DATA) - 1)


@pytest.fixture(params=["memory", "arrow"])
def folder(request, tmp_path):
    """An empty remote folder. Arrow's local file system goes through the client of hdfs://."""
    if request.param == "memory":
        return f"memory://{uuid.uuid4()}"
    request.getfixturevalue("arrow")
    from fsspec.implementations.arrow import ArrowFSWrapper
    from pyarrow.fs import LocalFileSystem

    class Arrow(ArrowFSWrapper):
        def __init__(self):
            super().__init__(LocalFileSystem())

    fsspec.register_implementation("arrow", Arrow, clobber=True)
    return f"arrow://{tmp_path}/remote"


def test_a_remote_file_appears_whole_or_not_at_all(folder):
    with pytest.raises(KeyboardInterrupt), create_remote(url := f"{folder}/a") as sink:
        sink.write(b"half")
        raise KeyboardInterrupt
    system, root = storage.file_system(folder)
    assert not system.find(root)
    for content in (b"old", DATA):
        with create_remote(url, overwrite=True) as sink:
            sink.write(content)
            assert storage.exists(url) == (content == DATA)
    with pytest.raises(CodecbenchError, match="already exists"), create_remote(url):
        pass
    with list_files(folder)[0].open() as stream:
        assert stream.seek(5) and stream.read() == DATA[5:]
    assert len(system.find(root)) == 1


def test_folders_travel_through_a_local_stand_in(folder):
    with uploaded(url := f"{folder}/é out") as local:
        (local / "day=1").mkdir(parents=True)
        (local / "day=1/part-0").write_bytes(DATA)
        (local / "_SUCCESS").touch()
    assert not local.exists()
    with fetched(url) as copy, fetched(f"{url}/day=1/part-0") as part:
        assert (copy / "day=1/part-0").read_bytes() == part.read_bytes() == DATA
        assert (copy / "_SUCCESS").exists()
    with pytest.raises(CodecbenchError, match=f"^{url} is wrong"), fetched(url) as copy:
        raise CodecbenchError(f"{copy} is wrong")
    with pytest.raises(CodecbenchError, match="already exists"), uploaded(url):
        pass


class Ranges(BaseHTTPRequestHandler):
    def __init__(self, content, *arguments):
        self.content = content
        super().__init__(*arguments)

    def do_HEAD(self):
        first, last = self.headers.get("Range", f"=0-{len(self.content)}").split("=")[1].split("-")
        body = self.content[int(first) : int(last) + 1]
        self.send_response(206 if "Range" in self.headers else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return body

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


@pytest.mark.slow
def test_a_signed_http_url(need, run):
    need(find_spec("aiohttp"), "the s3 extra, which brings aiohttp")
    from codecbench.codecs import get_codec

    handler = partial(Ranges, get_codec("snappy").compress(b"line\n" * 100_000))
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/a.snappy?signature=hunter2"
        try:
            printed = [run(*words, url).output for words in (["splits", "--count"], ["inspect"])]
            printed.append(run("index", url, status=2).output)
        finally:
            server.shutdown()
    assert "100,000 records" in printed[0] and "hunter2" not in "".join(printed)
