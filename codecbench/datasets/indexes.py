"""Lists of block offsets: hadoop-lzo's for .lzo, and our own for the other block formats.

NAME.lzo.index = u64 offset*
.NAME.cbindex  = "CBIX", u32 version, u64 size of the data file, u64 offset*, u32 CRC-32 of all that

Ours starts with a dot, so Hadoop, Hive and Spark do not take it for input.
"""

import struct
import zlib
from collections.abc import Sequence
from operator import lt

from codecbench.datasets.blocks import OpenFile
from codecbench.datasets.listing import DataFile
from codecbench.errors import CodecbenchError, DamagedData
from codecbench.formats.recognise import Format
from codecbench.formats.storage import open_stored, redact
from codecbench.units import MiB

VERSION = 1
OWN_SUFFIX = ".cbindex"
SIZE_LIMIT = 64 * MiB  # 8 million blocks: a 500 GB file of the smallest blocks in use

_MAGIC = b"CBIX"
_HEADER = struct.Struct(">4sIQ")


class UnusableIndex(CodecbenchError):
    """An index that must not be trusted."""


class StaleIndex(UnusableIndex):
    """One that is damaged, or was made for other data."""

    def __init__(self, path: str, cause: str) -> None:
        super().__init__(path, cause)
        self.path, self.cause = path, cause

    def __str__(self) -> str:
        return f"{redact(self.path)} is stale: {self.cause}. Run codecbench index on its file."


def index_path(file: DataFile, format: Format) -> str:
    folder, slash, name = file.path.rpartition("/")
    return f"{file.path}.index" if format.name == "lzop" else f"{folder}{slash}.{name}{OWN_SUFFIX}"


def encode_index(file: DataFile, format: Format, offsets: Sequence[int]) -> bytes:
    content = struct.pack(f">{len(offsets)}Q", *offsets)
    if format.name == "lzop":
        return content
    content = _HEADER.pack(_MAGIC, VERSION, file.size) + content
    return content + zlib.crc32(content).to_bytes(4)


def read_index(file: DataFile, format: Format) -> tuple[int, ...] | None:
    """The offsets that the index claims, or None if there is no index."""
    path = index_path(file, format)
    if "?***" in file.name:  # A signed URL opens one file and no other.
        return None
    try:
        with open_stored(path) as stream:
            size = stream.seek(0, 2)
            if size > SIZE_LIMIT:
                raise StaleIndex(path, f"it is above the limit of {SIZE_LIMIT // MiB} MiB")
            stream.seek(0)
            content = stream.read(size)
    except FileNotFoundError:
        return None
    if format.name != "lzop":
        content = _unwrap(content, path, file.size)
    if len(content) % 8:
        raise StaleIndex(path, "it is cut short")
    return struct.unpack(f">{len(content) // 8}Q", content)


def trusted_index(stored: OpenFile, format: Format) -> Sequence[int] | None:
    """The offsets, once they have passed the checks that cost the same for any size of file.

    Planning also tries each block that it cuts at, and reading, each block that it meets.
    """
    offsets = read_index(stored.file, format)
    if offsets is not None and not _fits(stored, format, offsets):
        raise StaleIndex(index_path(stored.file, format), "its offsets are not the file's blocks")
    return offsets


def _fits(stored: OpenFile, format: Format, offsets: Sequence[int]) -> bool:
    if not all(map(lt, offsets, [*offsets[1:], stored.file.size])):
        return False
    if format.name != "lzop":  # Ours has recorded the file's size.
        return not offsets or stored.starts_block(format, offsets[len(offsets) // 2])
    try:
        first = next(stored.block_offsets(format), None)
        if not offsets or first != offsets[0]:
            return not offsets and first is None
        tail = stored.blocks_from(format, offsets[-1])
        ends_file = next(tail, None) is not None and next(tail, None) is None
    except DamagedData:
        return False
    return ends_file and stored.starts_block(format, offsets[len(offsets) // 2])


def _unwrap(content: bytes, path: str, file_size: int) -> bytes:
    if len(content) < _HEADER.size + 4 or not content.startswith(_MAGIC):
        raise StaleIndex(path, "it is not an index")
    _, version, size = _HEADER.unpack_from(content)
    if version > VERSION:
        raise UnusableIndex(
            f"{redact(path)} has version {version}, and this codecbench knows up to {VERSION}. "
            "Upgrade codecbench, or replace it with codecbench index --force."
        )
    if zlib.crc32(content[:-4]).to_bytes(4) != content[-4:]:
        raise StaleIndex(path, "it fails its checksum")
    if size != file_size:
        raise StaleIndex(path, f"it is for a file of {size:,} bytes, not {file_size:,}")
    return content[_HEADER.size : -4]
