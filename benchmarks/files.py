"""Reading and writing files, whole process, against the native tools and Hadoop's own classes.

    python -m benchmarks.files {native,hadoop,memory,start} [FILE...] [--only WORDS] [--rounds N]

The input is the FILEs, repeated up to --size, or else generated logs. Every tool reads a file and
writes a file, and what it wrote is checked afterwards.
"""

import argparse
import hashlib
import os
import sys
import tempfile
from functools import partial
from glob import glob
from pathlib import Path

import codecbench
from benchmarks.harness import CODECBENCH, Command, machine, race, run, table
from codecbench.datasets.generators import generate
from codecbench.runtimes.hadoop.installation import build_jar, find_hadoop
from codecbench.units import parse_size

NATIVE = {
    "gzip": ["pigz"],
    "bzip2": ["lbzip2"],
    "lzo": ["lzop"],
    "zstd": ["zstd", "-T2"],
}
# Hadoop's own zstd and LZO need native libraries, so aircompressor's classes stand in.
AIRCOMPRESSOR = "io.airlift.compress"
HADOOP = {
    **{name: name for name in ("deflate", "gzip", "bzip2", "snappy", "lz4")},
    "lzo": f"{AIRCOMPRESSOR}.lzo.LzopCodec",
    "lzo_deflate": f"{AIRCOMPRESSOR}.lzo.LzoCodec",
    "zstd": f"{AIRCOMPRESSOR}.zstd.ZstdCodec",
}
SEQUENCEFILES = [("none", "none"), ("record", "snappy"), ("block", "snappy"), ("block", "deflate")]
# Only the jars that are needed, so that Java starts as fast as it can.
JARS = ("hadoop-client", "snappy-java", "lz4-java", "aircompressor", "slf4j-api", "commons-logging")
SLOW = 4  # seconds; a command that takes longer is run once


class Bench:
    def __init__(self, folder, options):
        self.folder, self.options, self.plain = folder, options, folder / "input"
        text = b"".join(Path(file).read_bytes() for file in options.files)
        # Hadoop's Text is UTF-8.
        text = text.decode(errors="replace").encode()
        text = text or generate("logs", min(options.size, 64_000_000), 1)
        with self.plain.open("wb") as file:
            while (missing := options.size - file.tell()) > 0:
                file.write(text[: text.find(b"\n", missing) + 1 or None])

    def wanted(self, row):
        return not self.options.only or any(row.startswith(words) for words in self.options.only)

    def ours(self, verb, source, target, *options):
        words = [*CODECBENCH, verb, source, *options]
        if verb == "cat":
            return Command(words, target, before=partial(remove, target))
        return Command([*words, "-o", target], before=partial(remove, target))

    def compare(self, row, peer, ours, theirs, outputs):
        """A table row. The two outputs must hold the same content."""
        commands = {"ours": ours, peer: theirs}
        timings = race(commands, 1)
        quick = {name: c for name, c in commands.items() if timings[name].seconds < SLOW}
        for name, more in race(quick, self.options.rounds - 1).items():
            timings[name].runs.extend(more.runs)
        assert digest(outputs[0]) == digest(outputs[1]), f"{row}: the outputs differ"
        mine, other = timings.values()
        sizes = [path.stat().st_size for path in outputs]
        larger = f"{sizes[0] / sizes[1] - 1:+.1%}" if "write" in row else ""
        ratio = other.seconds / mine.seconds
        return row, peer, other.seconds, mine.seconds, ratio, larger, mine.peak_bytes // 10**6

    def native(self):
        out, other = self.folder / "ours", self.folder / "theirs"
        for name, tool in NATIVE.items():
            extension = codecbench.get_codec(name).extension
            mine, theirs = out.with_suffix(extension), other.with_suffix(extension)
            peer = " ".join(tool)
            write = Command([*tool, "-c", self.plain], theirs, before=partial(remove, theirs))
            if self.wanted(row := f"{name} write"):
                ours = self.ours("compress", self.plain, mine)
                yield self.compare(row, peer, ours, write, (mine, theirs))
            if self.wanted(row := f"{name} read"):  # of the native tool's file
                if not theirs.exists():
                    run(write)
                read = Command([*tool, "-dc", theirs], other, before=partial(remove, other))
                yield self.compare(row, peer, self.ours("cat", theirs, out), read, (out, other))

    def hadoop(self):
        for name, java in HADOOP.items():
            extension = codecbench.get_codec(name).extension
            yield from self._both_ways(name, extension, [], ("compress", java), "decompress")
        for kind, name in SEQUENCEFILES:
            options = ["--sequencefile", kind, "--codec", name]
            write = ("seq_write", kind.upper(), name)
            row = f"SequenceFile {kind.upper()} {name}".removesuffix(" none")
            yield from self._both_ways(row, ".seq", options, write, "seq_read")

    def _both_ways(self, name, extension, options, write, read):
        out, other = self.folder / "ours", self.folder / "theirs"
        mine, theirs = out.with_suffix(extension), other.with_suffix(extension)
        ours = self.ours("compress", self.plain, mine, *options)
        remove(theirs)
        if self.wanted(row := f"{name} write"):
            hadoop = self._java(*write, self.plain, theirs)
            yield self.compare(row, "Hadoop", ours, hadoop, (mine, theirs))
        if self.wanted(row := f"{name} read"):  # of Hadoop's file, if its writing was timed
            if not theirs.exists():
                run(ours)
                mine.replace(theirs)
            hadoop = self._java(read, theirs, other)
            yield self.compare(row, "Hadoop", self.ours("cat", theirs, out), hadoop, (out, other))

    def _java(self, verb, *arguments):
        command = hadoop_command(self.folder, verb, *arguments)
        return command._replace(before=partial(remove, arguments[-1]))

    def memory(self):
        cases = [(name, ["--codec", name], "") for name in HADOOP]
        cases += [("SequenceFile", ["--codec", "snappy", "--sequencefile", "block"], ".seq")]
        for name, options, extension in cases:
            if self.wanted(name):
                stored = self.folder / f"ours{extension or codecbench.get_codec(name).extension}"
                write = run(self.ours("compress", self.plain, stored, *options))
                read = run([*CODECBENCH, "cat", stored])
                stored.unlink()
                yield name, write.peak_bytes // 10**6, read.peak_bytes // 10**6

    def start(self):
        files = {n: codecbench.compress(self.plain, n)[0].target for n in HADOOP}
        [records] = codecbench.compress(self.plain, "snappy", sequencefile="block")
        commands = {name: [*CODECBENCH, "cat", path] for name, path in files.items()}
        commands["SequenceFile"] = [*CODECBENCH, "cat", records.target]
        commands["Python doing nothing"] = [sys.executable, "-c", "pass"]
        program = "import codecbench, sys; codecbench.open(sys.argv[1], 'rb').read()"
        commands["gzip, from Python"] = [sys.executable, "-c", program, files["gzip"]]
        for name, timing in race(commands, self.options.rounds).items():
            yield name, timing.seconds


def hadoop_command(folder, verb, *arguments):
    """A fresh JVM that serves one request of the project's Hadoop driver, and exits."""
    hadoop = find_hadoop()
    jars = [jar for entry in hadoop.without_site_settings() for jar in glob(entry)]
    needed = [jar for jar in jars if Path(jar).name.startswith(JARS)]
    bundled = any("hadoop-client-runtime" in jar for jar in needed)
    driver = str(build_jar(hadoop, folder))
    path = os.pathsep.join([driver, *(needed if bundled else jars)])
    stand_ins = ",".join(name for name in HADOOP.values() if "." in name)
    settings = ["io.compression.codecs", stand_ins, "io.file.buffer.size", 65536]
    words = [verb, len(arguments), *arguments, *settings]
    request = folder / "request"
    request.write_text(" ".join(os.fsencode(str(word)).hex() for word in words) + "\n")
    java = [hadoop.java, "-XX:+UseSerialGC", "-cp", path, "codecbench.Driver", "local"]
    return Command(java, stdin=request)


def remove(path):
    path.unlink(missing_ok=True)


def digest(path):
    with codecbench.open(path, "rb") as file:
        return hashlib.file_digest(file, "sha1").digest()


def main():
    races = ["Work", "Peer", "Peer (s)", "Ours (s)", "Times as fast", "Our size", "Our peak (MB)"]
    headers = {
        "native": races,
        "hadoop": races,
        "memory": ["Codec", "Write (MB)", "Read (MB)"],
        "start": ["cat of a small file", "Seconds"],
    }
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("table", choices=headers)
    parser.add_argument("files", nargs="*")
    parser.add_argument("--only", action="append", help="rows that start so, such as 'gzip read'")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--size", type=parse_size, help="250MB; for memory 5GB; for start 100kB")
    options = parser.parse_args()
    usual = {"memory": "5GB", "start": "100kB"}.get(options.table, "250MB")
    options.size = options.size or parse_size(usual)
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), options)
        rows = []
        for row in getattr(bench, options.table)():
            print(*row, file=sys.stderr)  # A whole table takes minutes.
            rows.append(row)
        print(table(headers[options.table], rows))
        print(f"\n{bench.plain.stat().st_size:,} bytes. {machine()}")


if __name__ == "__main__":
    main()
