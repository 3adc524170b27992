"""compress, decompress and cat."""

import bz2
import gzip
import io
import json
import os
import pickle
import re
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
        ("compress a.txt --codec zstd --threads 0", "from 1 to 256"),
        ("compress t.parquet.snappy --codec zstd", "is Parquet"),
        ("decompress a.txt", "No codec found for a.txt"),
        ("decompress a.txt.gz", "a.txt already exists"),
        ("decompress a.txt.gz -o b.gz", "Hadoop would read b.gz as gzip"),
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


def test_force_leaves_no_old_part_among_the_new(run, folder):
    for _ in range(2):
        run("compress", "logs", "--codec", "gzip", "--force")
    os.remove("logs/c")
    result = run("compress", "logs", "--codec", "gzip", "--force", status=2)
    assert "logs.gz/c.gz would stay among the new files" in result.stderr


@pytest.mark.parametrize("output", ["logs", "./logs/new/"])
def test_an_output_inside_its_input_is_refused(run, folder, output):
    assert "twice" in run("compress", "logs", "--codec", "lz4", "-o", output, status=2).stderr
    run("compress", "logs", "--codec", "lz4", "-o", "logs/_hidden")
    assert run("cat", "logs").stdout == "two\nthree\none\n"


def test_decompress_takes_off_one_codec_of_two(run):
    Path("a.gz.bz2").write_bytes(bz2.compress(inner := gzip.compress(DATA)))
    run("decompress", "a.gz.bz2")
    assert Path("a.gz").read_bytes() == inner


def test_dev_stdout_keeps_what_the_shell_is_appending_to(run):
    Path("a.gz").write_bytes(gzip.compress(b"new"))
    Path("log").write_bytes(b"old ")
    with open("log", "ab") as log:
        subprocess.run([*COMMAND, "decompress", "a.gz", "-o", "/dev/stdout"], stdout=log)
    assert Path("log").read_bytes() == b"old new"


@pytest.mark.parametrize(
    "arguments", ["compress in/a.gz -o a.lz4", "decompress in/a.gz -o old --force", "decompress in"]
)
def test_a_full_disk_changes_nothing(run, arguments):
    os.mkdir("in")
    Path("in/0.gz").write_bytes(gzip.compress(b"this one fits"))
    Path("in/a.gz").write_bytes(gzip.compress(os.urandom(3_000_000), 0))
    Path("old").write_bytes(b"old")
    result = subprocess.run(
        [*COMMAND, *arguments.split()],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1_500_000,) * 2),
        capture_output=True,
    )
    assert result.returncode == 2
    assert re.fullmatch(rb"Error: (a\.lz4|.*/old|.*/a): File too large\.\n", result.stderr)
    assert (sorted(os.listdir()), Path("old").read_bytes()) == (["in", "old"], b"old")


@pytest.mark.parametrize("output", ["a.gz", "folder"])
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_leaves_nothing_under_the_final_name(run, stop, output):
    os.mkdir("in")
    Path("in/a").write_bytes(DATA)
    with open("in/b", "wb") as endless:
        endless.truncate(2**40)  # all a hole
    source, scratch = ("in", ".*/.b*") if output == "folder" else ("in/b", ".a*")
    with subprocess.Popen(
        [*COMMAND, "compress", source, "--codec", "gzip", "-o", output],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            while process.poll() is None and not any(map(os.path.getsize, Path().glob(scratch))):
                time.sleep(0.01)
            process.send_signal(stop)
            ending = process.wait(60), process.stderr.read()
        finally:
            process.kill()
    left = [name[0] for name in os.listdir() if name != "in"]
    killed = stop == signal.SIGKILL
    assert (left, ending) == ((["."], (-9, b"")) if killed else ([], (130, b"Interrupted.\n")))


def test_a_reader_that_stops_early_gets_no_complaint(run):
    Path("a.gz").write_bytes(gzip.compress(bytes(9_000_000), 1))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "cat", "a.gz"], **pipes) as process:
        process.stdout.read(3_000_000)
        process.stdout.close()
        assert process.stderr.read() == b""
