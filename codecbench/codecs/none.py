"""No compression, as a codec like the others."""

from collections.abc import Iterator

from codecbench.codecs.base import Codec, Encoder
from codecbench.codecs.source import Bytes, Source
from codecbench.units import MiB


class NoCodec(Codec):
    name = "none"
    algorithm = "none"
    extension = ""
    hadoop_class = ""
    aliases = ("uncompressed",)
    splitting = "itself"
    job_change = "Nothing"

    @property
    def library(self) -> str:
        return "none"

    def encoder(self) -> Encoder[bytes]:
        return _Copier()

    def decode(self, source: Source, threads: int = 1) -> Iterator[bytes]:
        while piece := source.take_some(MiB):
            whole = piece.obj
            yield whole if isinstance(whole, bytes) and len(whole) == len(piece) else bytes(piece)

    def compress(self, data: Bytes) -> bytes:
        return bytes(data)

    def decompress(self, data: Bytes) -> bytes:
        return bytes(data)


class _Copier(Encoder[bytes]):
    parallel = False

    def pack(self, piece: memoryview, before: memoryview) -> bytes:
        return bytes(piece)
