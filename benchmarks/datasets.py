"""Listing, sampling, splitting, indexing and inspecting, on many files, huge files and S3.

python -m benchmarks.datasets {commands,sampling,s3} [--size SIZE] [--files N] [--only WORD]...

`commands` times whole processes against the nearest other tool. `sampling` gives CPU time and the
bytes read. `s3` gives the share that tune fetches from SeaweedFS on loopback, and needs `weed`.
"""

import argparse
import gzip
import io
import re
import shutil
import tempfile
import time
from functools import cache
from pathlib import Path

import codecbench
from benchmarks.files import hadoop_command
from benchmarks.harness import CODECBENCH, machine, race, run, table
from codecbench.datasets.generators import generate
from codecbench.datasets.listing import list_files
from codecbench.datasets.sampling import sample
from codecbench.formats import sequencefile
from codecbench.units import parse_size

SAMPLE = 32_000_000
FORMATS = ["none", "gzip", "bzip2", "snappy", "lzo", "zstd", "SequenceFile"]


@cache
def logs():
    text = generate("logs", 16_000_000, 7)
    return text[: text.rfind(b"\n") + 1]


def stored(format, raw_bytes):
    """A name, and the pieces of one file that holds logs() again and again."""
    if format == "SequenceFile":
        sequencefile.pack([logs()], sink := io.BytesIO(), codecbench.get_codec("snappy"), "BLOCK")
        name, once = "part.seq", sink.getvalue()
        head, tail = once.index(b"\xff" * 4), len(once)
    else:
        codec = codecbench.get_codec(format)
        with codec.writer(sink := io.BytesIO(), 2) as writer:
            writer.write(logs())
        name, once = f"part{codec.extension}", sink.getvalue()
        head, tail = (38, len(once) - 4) if format == "lzo" else (0, len(once))
    repeats = max(round(raw_bytes / len(logs())), 1)
    return name, [once[:head], *[once[head:tail]] * repeats, once[tail:]]


def large_file(folder, format, raw_bytes):
    name, pieces = stored(format, raw_bytes)
    with open(folder / name, "wb") as file:
        file.writelines(pieces)
    return folder / name


def small_files(folder, count):
    (folder := folder / "small").mkdir()
    lines = logs().splitlines(keepends=True)
    for number in range(count):
        at = number * 15 % (len(lines) - 15)
        content = gzip.compress(b"".join(lines[at : at + 15]), 1)
        (folder / f"part-{number:06}.gz").write_bytes(content)
    return folder


def commands(folder, options):
    def compare(row, path, words, peer, theirs):
        # inspect exits 1 on finding, as here, that files are too many or too large.
        ours = ["sh", "-c", '"$@" || [ $? = 1 ]', "-", *CODECBENCH, *words, path]
        mine, other = race({"ours": ours, peer: theirs}, options.rounds).values()
        return row, peer, other.seconds, mine.seconds, other.seconds / mine.seconds

    def count(row, path):
        theirs = hadoop_command(folder, "lines", path, 2**25)
        words = ["splits", "--count", "--split-size", "32MiB"]
        return compare(f"splits --count, {row}", path, words, "Hadoop", theirs)

    if "small" in options.only:
        path, row = small_files(folder, options.files), f"{options.files:,} small .gz"
        yield compare(f"inspect, {row}", path, ["inspect"], "pigz -t", ["pigz", "-rt", path])
    for format, tool in {"none": "", "gzip": "pigz", "bzip2": "lbzip2", "lzo": "lzop"}.items():
        if format in options.only:
            path = large_file(folder, format, options.size // (8 if format == "bzip2" else 1))
            if format in ("none", "bzip2"):
                yield count(format, path)
            check = f"{tool} -t", [tool, "-t", path]
            if tool:
                yield compare(f"inspect, {format}", path, ["inspect"], *check)
            if format == "lzo":
                yield compare("index, lzo", path, ["index", "--force"], *check)
            path.unlink()


def sampling(folder, options):
    def measure(row, path):
        sample(list_files(path), SAMPLE // 10)  # so that imports are left out
        before, start = bytes_read(), time.process_time()
        files = list_files(path)
        listed = time.process_time()
        size = sum(len(stretch.data) for stretch in sample(files, SAMPLE))
        seconds, read = time.process_time() - listed, bytes_read() - before
        return (
            row,
            sum(f.size for f in files) / 1e6,
            listed - start,
            seconds,
            size / 1e6,
            read / 1e6,
        )

    if "small" in options.only:
        yield measure(f"{options.files:,} small .gz", small_files(folder, options.files))
    for format in (format for format in FORMATS if format in options.only):
        yield measure(format, path := large_file(folder, format, options.size))
        path.unlink()


def bytes_read():
    return int(re.findall(r"rchar: (\d+)", Path("/proc/self/io").read_text())[0])


def s3(folder, options):
    from tests.s3 import s3_server

    with s3_server(shutil.which("weed")) as (relay, direct):
        for format in (format for format in FORMATS if format in options.only):
            name, pieces = stored(format, 128_000_000)
            direct.pipe_file(first := f"data/{format}/0-{name}", part := b"".join(pieces))
            count = -(-options.size // len(part))
            for number in range(1, count):
                direct.cp_file(first, f"data/{format}/{number}-{name}")
            relay.fetched = 0
            run([*CODECBENCH, "tune", f"s3://data/{format}", "--out", folder / format])
            size = count * len(part)
            yield format, count, size / 1e6, relay.fetched / 1e6, f"{relay.fetched / size:.1%}"
            direct.rm(f"data/{format}", recursive=True)


TABLES = {
    commands: ("1GB", ["Work", "Peer", "Peer (s)", "Ours (s)", "Times as fast"]),
    sampling: (
        "10GB",
        ["Input", "Stored (MB)", "List (CPU s)", "Sample (CPU s)", "Sample (MB)", "Read (MB)"],
    ),
    s3: ("2GB", ["Format", "Objects", "Stored (MB)", "Fetched (MB)", "Share"]),
}


def main():
    tables = {rows.__name__: rows for rows in TABLES}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("table", choices=tables)
    parser.add_argument("--size", type=parse_size, help="of a file's content; for s3, all stored")
    parser.add_argument("--files", type=int, default=20_000, help="how many small files")
    parser.add_argument("--only", action="append", choices=["small", *FORMATS])
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    size, headers = TABLES[rows := tables[options.table]]
    options.size, options.only = (
        options.size or parse_size(size),
        options.only or ["small", *FORMATS],
    )
    with tempfile.TemporaryDirectory() as folder:
        print(table(headers, list(rows(Path(folder), options))), machine(), sep="\n\n")


if __name__ == "__main__":
    main()
