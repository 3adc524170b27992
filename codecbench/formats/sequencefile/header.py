"""A SequenceFile's header."""

from typing import Literal, NamedTuple

from codecbench.codecs import Source
from codecbench.formats.sequencefile.loops.spans import vint_size
from codecbench.formats.sequencefile.writables import decode_vint, encode_text
from codecbench.units import MiB

Compression = Literal["NONE", "RECORD", "BLOCK"]

MAGIC = b"SEQ"
SYNC_ESCAPE = b"\xff\xff\xff\xff"
LENGTH_LIMIT = 256 * MiB
"""For a record, and for each of a block's four parts, packed or unpacked."""
RECORD_LIMIT = 2**23  # in a block, where Hadoop's default allows at most a million
HEADER_LIMIT = 16 * MiB
METADATA_LIMIT = 65_536  # entries


class Header(NamedTuple):
    key_class: str
    value_class: str
    compression: Compression
    codec_class: str | None
    metadata: dict[str, str]
    marker: bytes

    @property
    def sync(self) -> bytes:
        return SYNC_ESCAPE + self.marker

    def encode(self) -> bytes:
        return b"".join([
            MAGIC + b"\x06",
            encode_text(self.key_class),
            encode_text(self.value_class),
            bytes([self.compression != "NONE", self.compression == "BLOCK"]),
            encode_text(self.codec_class) if self.codec_class else b"",
            len(self.metadata).to_bytes(4),
            *(encode_text(text) for pair in sorted(self.metadata.items()) for text in pair),
            self.marker,
        ])  # fmt: skip


def read_header(source: Source) -> Header:
    what = "a SequenceFile's header"

    def text() -> str:
        size = read_length(source, what, HEADER_LIMIT - source.offset)
        return str(source.take(size, what), errors="surrogateescape")

    if source.peek(3) != MAGIC:
        raise source.damaged("this is not a SequenceFile, which would start with SEQ.")
    version = source.take(4, what)[3]
    if version not in (5, 6):
        raise source.damaged(
            f"this is a SequenceFile of version {version}, and only 5 and 6 can be read. "
            "Write it again with a current Hadoop.",
            3,
        )
    key_class, value_class = text(), text()
    compressed, in_blocks = source.take(2, what)
    if not in_blocks <= compressed <= 1:
        raise source.corrupt(what, "its compression flags are not valid", source.offset - 2)
    codec_class = text() if compressed else None
    pairs = source.number(4, what) if version == 6 else 0
    check_length(source, pairs, "the metadata", source.offset - 4, METADATA_LIMIT)
    metadata = {text(): text() for _ in range(pairs)}
    compression: Compression = "BLOCK" if in_blocks else "RECORD" if compressed else "NONE"
    marker = bytes(source.take(16, what))
    return Header(key_class, value_class, compression, codec_class, metadata, marker)


def read_length(source: Source, what: str, limit: int = LENGTH_LIMIT) -> int:
    """A vint that counts something."""
    start, first = source.offset, source.number(1, what)
    length = decode_vint(bytes([first, *source.take(vint_size(first) - 1, what)]))
    check_length(source, length, what, start, limit)
    return length


def check_length(
    source: Source, length: int, what: str, at: int, limit: int = LENGTH_LIMIT
) -> None:
    if not 0 <= length <= limit:
        raise source.damaged(
            f"{what} claims a length of {length:,}, and the limit is {max(limit, 0):,}. "
            "The file is probably corrupt: restore it from a good copy.",
            at,
        )
