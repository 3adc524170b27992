"""`bench` beside the same work in a bare loop, and beside `zstd -b` and `lz4 -b`.

python -m benchmarks.bare_loop FILE [--seconds 5]
"""

import argparse
import bz2
import random
import re
import subprocess
import tempfile
import time
import zlib
from pathlib import Path
from statistics import median

import cramjam
import lz4.block
import lzo
import snappy
import zstandard

from benchmarks.harness import machine, table
from codecbench.benchmarking.meter import Meter
from codecbench.benchmarking.subjects import Data, RoundTrip
from codecbench.benchmarking.timing import Clocks
from codecbench.codecs import get_codec
from codecbench.results.bench import Case

SIZE = 2**20
SECONDS = 0.02  # of a bare loop's turn


def libraries():
    """For each SPEC, its library's own two calls. A block codec gets the chunks Hadoop cuts."""
    packer, unpacker = zstandard.ZstdCompressor(3), zstandard.ZstdDecompressor()
    return {
        "snappy": (snappy.compress, snappy.decompress),
        "lz4": (
            lambda raw: cramjam.lz4.compress_block(raw, store_size=False),
            lambda packed: lz4.block.decompress(packed, 2**18),
        ),
        "lzo_deflate": (
            lambda raw: lzo.compress(raw, 1, False),
            lambda packed: lzo.decompress(packed, False, 2**16),
        ),
        "zstd:3": (packer.compress, unpacker.decompress),
        "gzip:6": (lambda raw: zlib.compress(raw, 6, 31), lambda raw: zlib.decompress(raw, 31)),
        "bzip2": (bz2.compress, bz2.decompress),
    }


def bare_loops(compress, decompress, chunks):
    """A function that gives the MB/s of each call over all of the chunks."""
    packed = [bytes(compress(chunk)) for chunk in chunks]

    def speed(call, inputs):
        ends = [time.process_time()]
        while ends[-1] - ends[0] < SECONDS:
            list(map(call, inputs))  # the output is kept, as it must be to be of use
            ends.append(time.process_time())
        warm = ends[1:] if len(ends) > 2 else ends
        return sum(map(len, chunks)) * (len(warm) - 1) / (warm[-1] - warm[0]) / 1e6

    return lambda: [speed(compress, chunks), speed(decompress, packed)]


def compare(spec, calls, data, seconds):
    """Speeds in many short turns, and gaps turn by turn, so that the machine's drift cancels."""
    codec = get_codec(spec, "cluster")
    step = codec.chunk_limit or len(data)
    chunks = [data[at : at + step] for at in range(0, len(data), step)]
    meter = Meter(RoundTrip(Case(spec, "data", spec), Data.of([data])), "", Clocks(), False)
    meter.first_pass()
    runners = {
        "bench": lambda: [len(data) / s / 1e6 for s in meter.sample().cpu_seconds.values()],
        "codec": bare_loops(codec.compress, codec.decompress, [data]),
        "library": bare_loops(*calls, chunks),
    }
    turns, end = [], time.process_time() + seconds
    while time.process_time() < end:
        turns.append({name: runners[name]() for name in random.sample([*runners], 3)})
    for index, phase in enumerate(("compress", "decompress")):
        row = [spec, phase, median(turn["bench"][index] for turn in turns)]
        for other in ("codec", "library"):
            gap = median(turn["bench"][index] / turn[other][index] for turn in turns) - 1
            row += [median(turn[other][index] for turn in turns), f"{gap:+.1%}"]
        yield row


def tool(*words):
    """The tool's version, and the speeds of its fastest pass."""
    said = subprocess.check_output(words, stderr=subprocess.STDOUT, text=True)
    speeds = re.findall(r"([\d.]+) MB/s", said)
    return [" ".join(words[:-2]), re.search(r"bench (\S+)", said)[1], *map(float, speeds)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", help="its first MiB is used")
    parser.add_argument("--seconds", type=float, default=5, help="for each codec")
    options = parser.parse_args()
    with open(options.file, "rb") as file:
        data = file.read(SIZE)
    rows = [
        row
        for spec, calls in libraries().items()
        for row in compare(spec, calls, data, options.seconds)
    ]
    headers = ["Codec", "Phase", "bench", "Codec in a loop", "Gap", "Library in a loop", "Gap"]
    print(table(headers, rows, 0), end="\n\n")
    with tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_bytes(data)
        tools = [("zstd", "-b3", "-i1"), ("lz4", "-b1", "-i1"), ("lz4", "-b1", "-i1", "-B5")]
        rows = [tool(*words, "-q", file.name) for words in tools]
    print(table(["Tool", "Version", "Compress", "Decompress"], rows, 0))
    print(f"\nMB/s on {machine()}")


if __name__ == "__main__":
    main()
