"""Reading LZF, which Spark offers for event logs and no maintained Python library decodes."""

import io
from typing import Any, BinaryIO

from codecbench.errors import DamagedData

MAGICS = _STORED, _PACKED = b"ZV\0", b"ZV\1"


def reader(source: BinaryIO, name: str) -> BinaryIO:
    """The decompressed stream, which closes `source` with it."""
    return io.BufferedReader(_Chunks(source, name), 1 << 16)


class _Chunks(io.RawIOBase):
    def __init__(self, source: BinaryIO, name: str) -> None:
        self._source, self._name = source, name

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        """One chunk, which is under 64 KiB and so fits the reader's buffer."""
        offset = self._source.tell()
        magic, size = self._source.read(3), int.from_bytes(self._source.read(2))
        if not magic:
            return 0
        raw_size = int.from_bytes(self._source.read(2)) if magic == _PACKED else size
        data = self._source.read(size)
        try:
            raw = _expand(data) if magic == _PACKED else data
        except IndexError:
            raw = b""
        if magic not in MAGICS or not 0 < len(raw) == raw_size:
            raise DamagedData("a cut or corrupt LZF chunk", offset, self._name)
        buffer[:raw_size] = raw
        return raw_size

    def close(self) -> None:
        self._source.close()
        super().close()


def _expand(data: bytes) -> bytes:
    out, at = bytearray(), 0
    while at < len(data):
        length, high = divmod(data[at], 32)
        if length == 0:
            out += data[at + 1 : at + high + 2]
            at += high + 2
            continue
        if length == 7:
            at += 1
            length += data[at]
        distance, length = (high << 8) + data[at + 1] + 1, length + 2
        if distance > len(out):
            raise IndexError
        start = len(out) - distance
        out += (out[start : start + length] * (length // distance + 1))[:length]
        at += 2
    return bytes(out)
