"""What the fuzzer runs. Each target takes any bytes, and may raise only CodecbenchError.

The first byte chooses among a target's parsers. Its seeds are valid inputs to start from.
"""

import io
import random
import struct
import warnings
import zlib
from contextlib import suppress
from pathlib import Path

from codecbench.codecs import Seekable, Source, get_codec
from codecbench.datasets import access, lines, splits
from codecbench.datasets.indexes import index_path
from codecbench.datasets.indexing import index_file
from codecbench.datasets.listing import DataFile
from codecbench.errors import CodecbenchError
from codecbench.formats import parquet, parquet_pages, sequencefile
from codecbench.formats.reading import format_to_read
from codecbench.formats.recognise import FORMATS, recognise
from codecbench.formats.sequencefile.loops import kernel
from codecbench.runtimes.spark import lzf
from tests import foreign
from tests.fuzz import job_targets

CODECS = ["deflate", "gzip", "bzip2", "snappy", "lz4", "lzo_deflate", "lzo", "zstd"]
INDEXED = ["lzo", "snappy", "lz4", "zstd", "bzip2"]
TEXT = b"".join(b"%d the quick brown fox\r\n" % (n * n) for n in range(30))
ENOUGH = 4_000_000  # A few bytes may hold gigabytes, which is no fault.


def outcome(pieces):
    """The data's length and checksum, or None for an error, or ... if there is too much."""
    size = checksum = 0
    try:
        for piece in pieces():
            size, checksum = size + len(piece), zlib.crc32(piece, checksum)
            if size > ENOUGH:
                return ...
    except CodecbenchError:
        return None
    return size, checksum


def framings(choice, data):
    """Hadoop's formats. Every way of reading one must give the same data."""
    codec = get_codec(CODECS[choice % len(CODECS)])
    ways = [
        lambda: codec.decode(Source(data)),
        lambda: codec.decode(Source(io.BytesIO(data)), 2),
    ]
    if codec.name == "bzip2":
        ways.append(lambda: get_codec("bzip2", "cluster").decode(Source(data)))
    results = {outcome(way) for way in ways}
    if ... not in results:
        results.add(outcome(lambda: [codec.decompress(data)]))
    results -= {...}
    assert len(results) <= 1, results
    if isinstance(codec, Seekable) and data:
        from_start = outcome(lambda: (raw for _, raw in codec.read_from(Source(data), 0)))
        assert len((results | {from_start}) - {..., None}) <= 1
        with suppress(CodecbenchError):
            assert all(b.offset < b.end <= len(data) for b in codec.blocks(Source(data)))


def lookalikes(choice, data):
    """Recognition under each suffix, the look-alikes' readers, and Spark's LZF."""
    name, (suffix, _) = list(foreign.LOOKALIKES.items())[choice % len(foreign.LOOKALIKES)]
    outcome(lambda: FORMATS[name].decode(Source(data), 2))
    outcome(lambda: iter(lzf.reader(io.BytesIO(data), "a").read1, b""))
    source = Source(io.BytesIO(data), f"a{suffix}" if choice < 128 else "")
    recognise(source)
    assert source.offset == 0
    outcome(lambda: format_to_read(source).decode(source))


def sequencefiles(choice, data):
    """Whole and as splits. The loops are interpreted, so a wrong index raises."""
    kernel.bytes_to_interpret = 2**62
    outcome(lambda: sequencefile.text_pieces(Source(data)))
    outcome(lambda: sequencefile.Reader(Source(io.BytesIO(data))).lines(2 * choice, 4 * choice))
    outcome(lambda: (repr(pair).encode() for pair in sequencefile.Reader(Source(data))))


def random_access(choice, data):
    """Indexes, and the search for blocks in the middle of a file."""
    index_size = data[0] if data else 0
    file, index = _indexed_paths(INDEXED[choice % len(INDEXED)], data[1 + index_size :])
    index.write_bytes(_sealed(index, data[1 : 1 + index_size]))
    size = max(file.size // 3, 1)
    outcome(lambda: (b for s in splits.plan_splits([file], size) for b in lines.read_split(s)))
    outcome(lambda: [access.read_at(file, file.size * choice // 256, 100).data])
    with suppress(CodecbenchError):
        index_file(file, force=True)


def parquet_files(choice, data):
    """Thrift, and Parquet's footer and pages."""
    outcome(lambda: _parquet_pages(io.BytesIO(data)))


def _parquet_pages(stream):
    for group in parquet.read_footer(stream, "a").groups:
        for chunk in group.chunks:
            for part in (0, 1):
                yield from (p.data for p in parquet_pages.read_pages(stream, "a", chunk, part, 2))


def _indexed_paths(spec, stored):
    path = job_targets.saved(f"a{get_codec(spec).extension}", stored)
    file = DataFile(str(path), len(stored), path.name)
    return file, Path(index_path(file, FORMATS["lzop" if spec == "lzo" else "zstd"]))


def _sealed(index, content):
    """With a right checksum, which would otherwise keep the fuzzer out."""
    if index.suffix == ".index":
        return content
    return content[:-4] + struct.pack(">I", zlib.crc32(content[:-4]))


def _framing_seeds():
    for choice, (name, (_, make)) in enumerate(zip(CODECS, foreign.HADOOPS.values(), strict=True)):
        for stored in (make(TEXT), get_codec(name).compress(TEXT), get_codec(name).compress(b"")):
            yield choice, stored + get_codec(name).compress(b"more")
        if name in foreign.PACKERS:
            yield choice, foreign.hadoop_block(name, TEXT, 300)
    yield CODECS.index("bzip2"), get_codec("bzip2").compress(random.Random(0).randbytes(8000)) * 2
    yield CODECS.index("lzo"), foreign.lzop(TEXT, 0x1303, 300)
    yield CODECS.index("zstd"), foreign.skippable(b"ab") + foreign.streamed_zstd(bytes(200_000))


def _lookalike_seeds():
    for choice, (_, make) in enumerate(foreign.LOOKALIKES.values()):
        yield choice, make(TEXT)
        yield choice + 133, make(b"ab") + make(TEXT)
    yield 0, b"ZV\0\0\2ab" + b"ZV\1\0\5\0\5\1ab\x20\1"  # LZF, stored and packed
    yield from ((200, make(TEXT)) for _, make in foreign.HADOOPS.values())


def _sequencefile_seeds():
    records = [
        ("Text", "IntWritable", "key", 7),
        ("LongWritable", "BytesWritable", -5, b"value"),
        ("VLongWritable", "DoubleWritable", 300, 1.5),
        ("BooleanWritable", "com.example.Mine", True, b"\x01\x02"),
    ]
    layouts = [("none", "NONE"), ("snappy", "RECORD"), ("deflate", "RECORD")]
    layouts += [(name, "BLOCK") for name in ("snappy", "lz4", "gzip", "zstd")]
    for key_class, value_class, *record in records:
        for layout in layouts:
            sink = io.BytesIO()
            with sequencefile.Writer(
                sink, key_class, value_class, *layout, block_size=30
            ) as writer:
                for _ in range(5):
                    writer.append(*record)
            yield 60, sink.getvalue()


def _random_access_seeds():
    for choice, name in enumerate(INDEXED):
        parts = foreign.cut(TEXT * 6, 1500)
        stored = b"".join(map(get_codec(name).compress, parts))
        file, index = _indexed_paths(name, foreign.lzop(TEXT, 0, 200) if name == "lzo" else stored)
        index.write_bytes(b"")
        index_file(file, force=True)
        content = index.read_bytes()
        yield choice + 120, bytes([len(content)]) + content + Path(file.path).read_bytes()


def _parquet_seeds():
    import pyarrow.parquet

    table = pyarrow.table({"n": range(20), "s": ["ab", "cd"] * 10})
    for codec in ("snappy", "zstd", "gzip", "lz4", "none"):
        for version in ("1.0", "2.0"):
            sink = io.BytesIO()
            options = {"compression": codec, "data_page_version": version, "store_schema": False}
            pyarrow.parquet.write_table(table, sink, **options)
            yield 0, sink.getvalue()


TARGETS = {
    "framings": (framings, _framing_seeds),
    "lookalikes": (lookalikes, _lookalike_seeds),
    "sequencefiles": (sequencefiles, _sequencefile_seeds),
    "random_access": (random_access, _random_access_seeds),
    "parquet": (parquet_files, _parquet_seeds),
    "histories": (job_targets.histories, job_targets.history_seeds),
    "spills": (job_targets.spills, job_targets.spill_seeds),
}


def seeds(target):
    return [bytes([choice]) + data for choice, data in TARGETS[target][1]()]


def run(target, data):
    allowance = kernel.bytes_to_interpret
    with warnings.catch_warnings(action="ignore"):
        try:
            TARGETS[target][0](data[0] if data else 0, data[1:])
        finally:
            kernel.bytes_to_interpret = allowance
