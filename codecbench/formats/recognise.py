"""What a file holds, judged by its content."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from codecbench.codecs import Codec, Source, codec_for, get_codec, lzop, zstd_frames
from codecbench.codecs.blocks import END, LENGTHS, BadChunk, BlockCodec
from codecbench.codecs.deflate import Deflate
from codecbench.codecs.snappy import Snappy
from codecbench.codecs.source import MAX_BLOCK
from codecbench.errors import CodecbenchError, DamagedData
from codecbench.formats import lookalikes
from codecbench.units import KiB

Decode = Callable[[Source, int], Iterator[bytes]]

_HEAD = 4 * KiB
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1a\x1c-\x1f]")


class Format(NamedTuple):
    name: str
    title: str
    """For sentences: "the file holds ..."."""
    codec: str | None = None
    """The codec whose suffix such a file bears."""
    lookalike: Decode | None = None
    """Its reader, if it bears that suffix though Hadoop's codec cannot read it."""
    container: bool = False
    """Whether it compresses inside itself, so that no codec should wrap it."""

    def decode(self, source: Source, threads: int = 1) -> Iterator[bytes]:
        """The data inside the compression. Other formats pass through."""
        return (self.lookalike or get_codec(self.codec or "none").decode)(source, threads)


FORMATS = {
    format.name: format
    for format in (
        Format("empty", "nothing"),
        Format("plain", "uncompressed data"),
        Format("zlib", "a zlib stream", "deflate"),
        Format("gzip", "gzip", "gzip"),
        Format("bzip2", "bzip2", "bzip2"),
        Format("hadoop-snappy", "snappy in Hadoop's blocks", "snappy"),
        Format("hadoop-lz4", "LZ4 in Hadoop's blocks", "lz4"),
        Format("hadoop-lzo", "LZO in Hadoop's blocks", "lzo_deflate"),
        Format("lzop", "lzop", "lzo"),
        Format("zstd", "zstd", "zstd"),
        Format("deflate-raw", "raw deflate", "deflate", lookalikes.deflate_raw),
        Format("snappy-framed", "framed snappy", "snappy", lookalikes.snappy_framed),
        Format("snappy-xerial", "a xerial snappy stream", "snappy", lookalikes.snappy_xerial),
        Format("snappy-raw", "raw snappy", "snappy", lookalikes.snappy_raw),
        Format("lz4-frame", "LZ4 frames", "lz4", lookalikes.lz4_frames),
        Format("lz4-legacy", "legacy LZ4 frames", "lz4", lookalikes.lz4_legacy),
        Format("lz4-spark", "Spark's LZ4 blocks", "lz4", lookalikes.lz4_blocks),
        Format("sequencefile", "a SequenceFile", container=True),
        Format("parquet", "Parquet", container=True),
        Format("orc", "ORC", container=True),
        Format("avro", "Avro", container=True),
    )
}

# Where a magic is printable, text could start with it too, so what follows must be binary.
_MAGICS = {
    "gzip": rb"\x1f\x8b\x08",
    "bzip2": rb"BZh[1-9](?:1AY&SY|\x17rE8P\x90)",
    "lzop": re.escape(lzop.MAGIC),
    "zstd": re.escape(zstd_frames.MAGIC),
    "snappy-framed": re.escape(lookalikes.SNAPPY_FRAMED),
    "snappy-xerial": re.escape(lookalikes.XERIAL),
    "lz4-frame": re.escape(lookalikes.LZ4_FRAME),
    "lz4-legacy": re.escape(lookalikes.LZ4_LEGACY),
    "lz4-spark": lookalikes.LZ4_BLOCK + rb"[\x10-\x2f]...[\x00-\x04]",
    "sequencefile": rb"SEQ[\x01-\x08]",
    "parquet": rb"PAR[1E].{0,28}?[\x00-\x08\x15]",
    "orc": rb"ORC.{0,28}?[\x00-\x08]",
    "avro": rb"Obj\x01",
}
_MAGIC = re.compile(b"|".join(b"(%b)" % magic for magic in _MAGICS.values()), re.DOTALL)


def recognise(source: Source, expected: Codec | None = None) -> Format:
    """The format at the start of `source`, which is left unread.

    `expected` is by default the codec that the source's name implies. It settles ties, and only
    it admits raw snappy and raw deflate, which any bytes might resemble. A file whose start is
    too damaged to tell is "plain".
    """
    expected = expected or codec_named_by(source)
    hint = expected.name if expected else ""
    head = bytes(source.peek(_HEAD))
    if not head:
        return FORMATS["empty"]
    if magic := _MAGIC.match(head):
        return FORMATS[list(_MAGICS)[(magic.lastindex or 0) - 1]]
    if zstd_frames.is_skippable(head):
        return FORMATS["lz4-frame" if hint == "lz4" else "zstd"]
    if len(head) > 1 and Deflate.begins(head) and _starts_well("zlib", head, hint == "deflate"):
        return FORMATS["zlib"]
    if blocks := _hadoop_blocks(source, head, hint):
        return blocks
    if hint == "deflate" and _starts_well("deflate-raw", head, True):
        return FORMATS["deflate-raw"]
    if hint == "snappy" and _is_raw_snappy(source):
        return FORMATS["snappy-raw"]
    return FORMATS["plain"]


def codec_named_by(source: Source) -> Codec | None:
    """The codec that the source's name implies. A URL's query is no part of the name."""
    return codec_for(source.name.removesuffix("?***"))


def is_text(head: bytes | memoryview) -> bool:
    """Whether the start of a file is long enough to judge, and free of control characters."""
    return len(head) > 3 and not _CONTROL.search(head)


def _starts_well(format: str, head: bytes, expected: bool) -> bool:
    """Whether `head` decodes without a fault, but for running out."""
    trial, size = Source(head), 0
    try:
        for piece in FORMATS[format].decode(trial):
            size += len(piece)
    except DamagedData as error:
        ran_out = error.offset == len(head) and (expected or len(head) == _HEAD)
        return ran_out and size > 0 and not is_text(head)
    return True


def _hadoop_blocks(source: Source, head: bytes, hint: str) -> Format | None:
    """These have no magic, so each algorithm in turn tries the first chunk."""
    candidates = [FORMATS[name] for name in ("hadoop-snappy", "hadoop-lz4", "hadoop-lzo")]
    candidates.sort(key=lambda format: format.codec != hint)
    start = 0
    while head.startswith(END, start):  # empty parts that were joined to the front
        start += len(END)
    if start == len(head):
        piped = head == END and source.name in ("", "<stdin>")
        return candidates[0] if piped or candidates[0].codec == hint else None
    if len(head) < start + LENGTHS.size:
        return None
    size, length = LENGTHS.unpack_from(head, start)
    if not 0 < length <= min(size + size // 6 + 67, MAX_BLOCK):
        return None
    start += LENGTHS.size
    packed = source.peek(start + length)[start:]
    if len(packed) < length:
        return None
    for format in candidates:
        codec = get_codec(format.codec or "")
        assert isinstance(codec, BlockCodec)
        with suppress(BadChunk, CodecbenchError):
            found = len(codec.unpack_chunk(packed, min(size, MAX_BLOCK)))
            if found == size or found >= KiB:  # A block of several chunks has a full first one.
                return format
    return None


def _is_raw_snappy(source: Source) -> bool:
    with suppress(BadChunk):
        size = Snappy().chunk_size(source.peek(5), MAX_BLOCK)
        Snappy().unpack_chunk(source.peek(size + size // 6 + 33), size)
        return size > 0
    return False
