"""Every command, with its paths behind fsspec and a password in each URL."""

import json
import uuid
from pathlib import Path

import fsspec
import pytest
from fsspec.implementations.memory import MemoryFileSystem

import codecbench
from codecbench.formats import sequencefile
from tests.datasets.samples import text

DATA = text(3000)
PASSWORD = "hunter2"


class Guarded(MemoryFileSystem):
    """Takes a user and a password in its URLs, as sftp:// does."""

    protocol = "guarded"

    @classmethod
    def _strip_protocol(cls, path):
        return "/" + str(path).rpartition("@host")[2].strip("/")


@pytest.fixture
def root():
    fsspec.register_implementation("guarded", Guarded, clobber=True)
    url = f"guarded://me:{PASSWORD}@host/{uuid.uuid4()}"
    for part in range(2):
        with codecbench.open(f"{url}/in/part-{part}.gz", "wb") as file:
            file.write(DATA)
    return url


@pytest.fixture
def discreetly(run, root, tmp_path):
    """As `run`, and the password shows in no output and in no file."""

    def invoke(*words, status=0):
        result = run(*words, status=status)
        files = [*map(Guarded().cat_file, Guarded().find(root))]
        files += (path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
        assert not any(PASSWORD.encode() in each for each in (result.output_bytes, *files))
        assert not list(tmp_path.glob("guarded*"))
        return result

    return invoke


def names(url):
    return [path.rpartition("/")[2] for path in Guarded().find(url)]


def test_the_file_commands(discreetly, root):
    discreetly("compress", f"{root}/in", "--codec", "lzo", "-o", f"{root}/lzo", "--json")
    for words in (["index"], ["inspect"], ["splits", "--count"]):
        discreetly(*words, f"{root}/lzo")
        discreetly(*words, f"{root}/lzo", "--json")
        discreetly(*words, f"{root}/missing", status=2)
    assert names(f"{root}/lzo")[:2] == ["part-0.lzo", "part-0.lzo.index"]
    discreetly("decompress", f"{root}/lzo/part-1.lzo", "-o", f"{root}/plain")
    assert discreetly("cat", f"{root}/plain", f"{root}/lzo").stdout_bytes == DATA * 3
    with sequencefile.create(f"{root}/a.seq", codec="gzip") as writer:
        writer.append("k", "v")
    with sequencefile.read(f"{root}/a.seq") as reader:
        assert list(reader) == [("k", "v")]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("in/part-0.gz -o in/part-1.gz", "already exists"),
        ("in/part-0.gz -o in/part-0.gz --force", "both input and output"),
        ("in -o in --force", "already exists"),
        ("in -o in/again", "every record twice"),
    ],
)
def test_no_remote_file_is_lost(discreetly, root, words, message):
    source, _, target, *force = words.split()
    paths = f"{root}/{source}", "-o", f"{root}/{target}"
    assert message in discreetly("compress", "--codec=gzip:1", *paths, *force, status=2).stderr
    with pytest.raises(codecbench.CodecbenchError, match="added to"):
        codecbench.open(f"{root}/in/part-0.gz", "a")
    assert discreetly("cat", root).stdout_bytes == DATA * 2


def test_a_remote_folder_that_fails_midway_is_removed(discreetly, root):
    Guarded().pipe_file(f"{root}/in/part-2.gz", codecbench.get_codec("gzip").compress(DATA)[:-9])
    assert "cut" in discreetly("decompress", f"{root}/in", "-o", f"{root}/out", status=2).stderr
    assert not names(f"{root}/out")


@pytest.mark.slow
def test_jobs(discreetly, root):
    discreetly("shuffle", "wordcount", f"{root}/in", f"{root}/out")
    discreetly("shuffle", "wordcount", f"{root}/in", "out")
    assert names(f"{root}/out") == ["_SUCCESS", "part-r-00000"]
    assert discreetly("cat", f"{root}/out").stdout == Path("out/part-r-00000").read_text()
    again = discreetly("shuffle", "wordcount", f"{root}/in", f"{root}/out", status=2)
    assert "already exists" in again.stderr
    discreetly("experiment", "wordcount", f"{root}/in", "--out", f"{root}/report")


@pytest.mark.slow
def test_tune_and_report(discreetly, root):
    codec = "org.apache.hadoop.io.compress.Lz4Codec"
    settings = {"": "true", ".codec": codec}
    xml = "".join(
        f"<property><name>mapreduce.map.output.compress{key}</name><value>{value}</value></property>"
        for key, value in settings.items()
    )
    Guarded().pipe_file(
        f"{root}/conf/mapred-site.xml", f"<configuration>{xml}</configuration>".encode()
    )
    Guarded().pipe_file(f"{root}/spark-defaults.conf", b"spark.io.compression.codec snappy\n")
    for history, current in (("conf", "lz4"), ("spark-defaults.conf", "snappy")):
        words = "tune", f"{root}/in", "--budget=1s", "--history", f"{root}/{history}", "--json"
        done = discreetly(*words, "--out", out := f"{root}/{current}")
        assert json.loads(done.stdout)["stages"]["map_output"]["current"] == current
        assert f"guarded://***@host/{out.partition('@host/')[2]}/report.html" in done.stderr
    assert names(out) == ["report.html", "report.md", "result.json"]
    assert "already exists" in discreetly("report", out, "--out", out, status=2).stderr
    discreetly("report", out, "--nodes=3", "--out", "local")
    assert "***@host" in discreetly("report", f"{root}/in/part-0.gz", status=2).stderr
    assert "Download it" in discreetly("report", out, "--cluster", f"{root}/a", status=2).stderr


@pytest.mark.slow
def test_bench_and_check(discreetly, root):
    discreetly("bench", f"{root}/in", "--codec=lz4", "--budget=0.2s", "--out", f"{root}/bench")
    baseline = "--baseline", f"{root}/baseline.json", "--exact"
    discreetly("check", *baseline, "--suite=quick", "--update")
    discreetly("check", *baseline, "--current", baseline[1], "--out", f"{root}/check")
    assert "junit.xml" in names(f"{root}/check")
