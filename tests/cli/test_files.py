"""compress, decompress and cat."""

import bz2
import gzip
import io
import json
import os
import pickle
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import codecbench
from codecbench.codecs.contract import text
from tests import foreign

DATA = text(5000)
COMMAND = [sys.executable, "-m", "codecbench"]


def tree(folder="."):
    return sorted(str(p.relative_to(folder)) for p in Path(folder).rglob("*") if p.is_file())


@pytest.fixture
def plain(run):
    Path("a.txt").write_bytes(DATA)


@pytest.fixture
def folder(run):
    Path("logs/day=1").mkdir(parents=True)
    Path("logs/day=1/a.gz").write_bytes(gzip.compress(b"one\n"))
    Path("logs/b.snappy").write_bytes(foreign.xerial(b"two\n"))
    Path("logs/c").write_bytes(b"three\n")
    for name in ("_SUCCESS", ".c.crc", "x.lzo.index"):
        Path("logs", name).write_bytes(b"" if name == "_SUCCESS" else b"not data")


def test_compress_appends_the_extension_and_decompress_removes_it(run, plain):
    os.chmod("a.txt", 0o600)
    run("compress", "a.txt", "--codec", "org.apache.hadoop.io.compress.GzipCodec")
    assert gzip.decompress(Path("a.txt.gz").read_bytes()) == DATA
    assert os.stat("a.txt.gz").st_mode & 0o777 == 0o600
    os.rename("a.txt.gz", "b c.txt.GZ")
    run("decompress", "b c.txt.GZ")
    assert Path("b c.txt").read_bytes() == DATA
    assert tree() == ["a.txt", "b c.txt", "b c.txt.GZ"]


def test_recompressing_replaces_the_extension(run):
    Path("a.txt.gzip").write_bytes(gzip.compress(DATA))
    [file] = json.loads(run("compress", "a.txt.gzip", "--codec", "bzip2", "--json").stdout)["files"]
    assert bz2.decompress(Path("a.txt.bz2").read_bytes()) == DATA
    sizes = [os.path.getsize(file[end]) for end in ("source", "target")]
    assert [file["bytes_read"], file["bytes_written"]] == sizes


def test_compress_keeps_the_bytes_of_a_file_with_no_codecs_extension(run):
    Path("a.tgz").write_bytes(stored := gzip.compress(DATA))
    run("compress", "a.tgz", "-o", "a.tgz.bz2")
    assert bz2.decompress(Path("a.tgz.bz2").read_bytes()) == stored


def test_a_folder_gets_a_sibling_so_that_no_job_reads_records_twice(run, folder):
    before = tree("logs")
    run("compress", "logs/", "--codec", "zstd")
    assert tree("logs.zst") == ["_SUCCESS", "b.zst", "c.zst", "day=1/a.zst"]
    run("decompress", "logs")
    assert tree("logs.plain") == ["_SUCCESS", "b", "c", "day=1/a"]
    assert tree("logs") == before
    for name in ("logs", "logs.zst", "logs.plain"):
        assert run("cat", name).stdout == "two\nthree\none\n"


def test_a_folder_appears_whole_or_not_at_all(run, folder):
    Path("logs/z.gz").write_bytes(gzip.compress(DATA)[:-5])
    assert "logs/z.gz, byte" in run("compress", "logs", "--codec", "lz4", status=2).stderr
    assert os.listdir() == ["logs"]


def test_a_shells_wildcard_and_an_output_folder(run, folder):
    run("decompress", "logs/_SUCCESS", "logs/b.snappy", "logs/day=1/a.gz", "-o", "out")
    assert tree("out") == ["a", "b"]


def test_the_work_can_be_pickled_and_tried_twice(folder):
    def twice(function, items):
        function = pickle.loads(pickle.dumps(function))
        return [[function(item), function(item)][1] for item in items]

    files = codecbench.compress("logs", "gzip", "out", mapper=twice)
    assert [file.target for file in files] == ["out/b.gz", "out/c.gz", "out/day=1/a.gz"]
    codecbench.cat(Path("out"), sink := io.BytesIO())
    assert sink.getvalue() == b"two\nthree\none\n"


@pytest.mark.parametrize("data", [DATA, b""], ids=["text", "empty"])
@pytest.mark.parametrize("codec", ["gzip", "deflate", "snappy", "lz4", "lzo_deflate", "zstd"])
def test_pipes(run, codec, data):
    stored = run("compress", "-", "--codec", codec, stdin=data).stdout_bytes
    assert run("decompress", "-", stdin=stored).stdout_bytes == data
    again = run("compress", "-", "--from", codec, "--codec", "bzip2", stdin=stored).stdout_bytes
    assert bz2.decompress(again) == data


def test_sequencefiles(run):
    Path("a.txt").write_bytes(b"one\r\ntwo")
    run("compress", "a.txt", "--codec", "snappy", "--sequencefile", "block")
    run("compress", "a.txt.seq", "--codec", "gzip", "-o", "b.seq")
    assert b"GzipCodec" in Path("b.seq").read_bytes()
    assert run("cat", "a.txt.seq", "b.seq").stdout == "0\tone\n1\ttwo\n" * 2
    assert "Print it with cat" in run("decompress", "b.seq", status=2).stderr


def test_a_file_of_no_bytes_among_the_parts(run, folder):
    Path("logs/empty.gz").touch()
    result = run("cat", "logs")
    assert (result.stdout, "0 bytes" in result.stderr) == ("two\nthree\none\n", True)


def test_cat_prints_what_it_can_before_it_fails(run):
    Path("a.gz").write_bytes((member := gzip.compress(b"one\n")) + b"junk")
    result = run("cat", "a.gz", status=2)
    assert (result.stdout, f"a.gz, byte {len(member)}" in result.stderr) == ("one\n", True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("compress a.txt", "Choose a codec"),
        ("compress a.txt --codec zip", "Did you mean gzip"),
        ("compress missing --codec gzip", "missing does not exist"),
        ("compress a.txt --codec gzip", "a.txt.gz already exists"),
        ("compress a.txt.gz --codec gzip:9 --force", "both input and output"),
        ("compress a.txt --codec gzip -o link --force", "both input and output"),
        ("compress a.txt a.txt.gz --codec zstd", "would both become a.txt.zst"),
        ("compress a.txt --codec gzip -o b.zst", "Hadoop would read b.zst as zstd"),
        ("compress a.txt a.txt.gz --codec zstd -o -", "A pipe takes one file"),
        ("compress a.txt --codec zstd -o s3://bucket/a.zst", "only local paths"),
        ("compress a.txt --codec zstd --threads 0", "from 1 to 256"),
        ("compress t.parquet.snappy --codec zstd", "is Parquet"),
        ("decompress a.txt", "No codec found for a.txt"),
        ("decompress a.txt.gz", "a.txt already exists"),
        ("decompress misnamed", "--codec gzip -o OUT"),
        ("decompress -", "Name it with --codec"),
        ("cat t.parquet.snappy", "is Parquet"),
    ],
)
def test_mistakes_are_named_and_change_nothing(run, plain, arguments, message):
    for name in ("a.txt.gz", "misnamed"):
        Path(name).write_bytes(gzip.compress(b"other"))
    Path("t.parquet.snappy").write_bytes(b"PAR1\x15\x04")
    os.symlink("a.txt", "link")
    before = {name: Path(name).read_bytes() for name in tree()}
    assert message in run(*arguments.split(), status=2, stdin=b"text").stderr
    assert {name: Path(name).read_bytes() for name in tree()} == before


def test_force_replaces_an_output(run, plain):
    Path("a.txt.gz").write_bytes(b"old")
    run("compress", "a.txt", "--codec", "gzip", "--force")
    assert gzip.decompress(Path("a.txt.gz").read_bytes()) == DATA


def test_max_window(run):
    stored = bytearray(foreign.streamed_zstd(b"data"))
    stored[5] = (28 - 10) << 3
    assert "--max-window 256MiB" in run("cat", "-", stdin=bytes(stored), status=2).stderr
    assert run("cat", "-", "--max-window", "256MiB", stdin=bytes(stored)).stdout == "data"


def test_a_full_disk_leaves_nothing(run):
    Path("a").write_bytes(os.urandom(3_000_000))
    result = subprocess.run(
        [*COMMAND, "compress", "a", "--codec", "lz4"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1_500_000,) * 2),
        capture_output=True,
    )
    assert (result.returncode, result.stderr) == (2, b"Error: a.lz4: File too large.\n")
    assert tree() == ["a"]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_leaves_nothing_under_the_final_name(run, stop):
    with subprocess.Popen(
        [*COMMAND, "compress", "-", "-o", "a.gz"],
        stdin=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        process.stdin.write(DATA * 500)
        process.stdin.flush()
        while not tree():
            time.sleep(0.01)
        process.send_signal(stop)
        assert process.wait(60) != 0
    assert [name[0] for name in tree()] == ["."] * (stop == signal.SIGKILL)


def test_a_reader_that_stops_early_gets_no_complaint(run):
    Path("a.gz").write_bytes(gzip.compress(bytes(9_000_000), 1))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "cat", "a.gz"], **pipes) as process:
        process.stdout.read(3_000_000)
        process.stdout.close()
        assert process.stderr.read() == b""
