"""What a case puts on the clock."""

import hashlib
import io
from collections.abc import Callable
from typing import NamedTuple, Protocol
from weakref import WeakValueDictionary

from codecbench.benchmarking.timing import Coder, require_round_trip
from codecbench.codecs import Codec, get_codec
from codecbench.results.bench import Case


class Data(NamedTuple):
    """A dataset in memory, as streams that are each compressed on their own."""

    streams: list[bytes]
    sha256: str
    parquet: bool = False  # whether the streams are the pages of Parquet files

    @classmethod
    def of(cls, streams: list[bytes], parquet: bool = False) -> "Data":
        digest = hashlib.sha256()
        for stream in streams:
            digest.update(len(stream).to_bytes(8))  # where the streams are cut decides sizes too
            digest.update(stream)
        return cls(streams, digest.hexdigest(), parquet)


class Subject(Protocol):
    """Work in named phases that run in order, any number of times each."""

    library: str
    splitting: str

    @property
    def phases(self) -> dict[str, Callable[[], None]]: ...

    def verify(self) -> tuple[int, int]:
        """Check and drop what the phases last made, and give its raw and stored bytes."""


class RoundTrip:
    """A codec compressing a dataset and decompressing it again."""

    def __init__(self, case: Case, data: Data) -> None:
        self.coder: Coder
        if data.parquet:
            from codecbench.formats.parquet_codecs import page_coder

            self.coder, self.splitting = page_coder(case.codec), "itself"
        else:
            codec = get_codec(case.codec, case.implementation)
            self.coder = _Threaded(codec, case.threads) if case.threads > 1 else codec
            self.splitting = codec.splitting
        self.library = self.coder.library
        self.streams = _blocks(data, case.block_bytes) if case.block_bytes else data.streams
        self._packed: list[bytes] = []
        self._unpacked: list[bytes] = []

    @property
    def phases(self) -> dict[str, Callable[[], None]]:
        return {"compress": self._compress, "decompress": self._decompress}

    def _compress(self) -> None:
        self._packed.clear()  # first, so that the memory is reused as in a bare loop
        self._packed.extend(map(self.coder.compress, self.streams))

    def _decompress(self) -> None:
        self._unpacked.clear()
        self._unpacked.extend(map(self.coder.decompress, self._packed))

    def verify(self) -> tuple[int, int]:
        packed, unpacked = self._packed, self._unpacked
        self._packed, self._unpacked = [], []
        require_round_trip(self.coder, self.streams, unpacked)
        return sum(map(len, self.streams)), sum(map(len, packed))


class _Threaded:
    """A codec through its streams, which is where threads come in."""

    def __init__(self, codec: Codec, threads: int) -> None:
        self.codec, self.threads = codec, threads
        self.spec, self.library = codec.spec, codec.library

    def compress(self, data: bytes) -> bytes:
        sink = io.BytesIO()
        with self.codec.writer(sink, self.threads) as writer:
            writer.write(data)
        return sink.getvalue()

    def decompress(self, data: bytes) -> bytes:
        with self.codec.reader(io.BytesIO(data), self.threads) as reader:
            return reader.read()


def _blocks(data: Data, size: int) -> list[bytes]:
    """Cut once for all the cases that are alive, or memory would grow with their number."""
    blocks = _Blocks(s[at : at + size] for s in data.streams for at in range(0, len(s), size))
    return _cut.setdefault((data.sha256, size), blocks)


class _Blocks(list[bytes]):
    """A list that can be weakly referred to."""


_cut: WeakValueDictionary[tuple[str, int], _Blocks] = WeakValueDictionary()
