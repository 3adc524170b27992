"""A stage's bytes, cut into the pieces that candidates are measured on."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from codecbench.codecs import get_codec
from codecbench.datasets.sampling import STRETCH_BYTES
from codecbench.results.measurements import StageSamples

PILOT = "zstd:1"  # fast enough for every piece, and sees both repeats and skewed bytes
_MOST_STREAMS = 400  # in a piece, since each costs a codec its start-up


class Piece(NamedTuple):
    """Streams that are each compressed on their own. See PieceFacts for the rest."""

    streams: list[bytes]
    weight: float
    origin: int = 0
    stream_bytes: float = 0
    fixed_bytes: int = 0

    @property
    def raw_bytes(self) -> int:
        return sum(map(len, self.streams))


class StageData(NamedTuple):
    """What to measure, and the record that measuring adds its pieces and candidates to."""

    pieces: list[Piece]
    samples: StageSamples


def cut(data: bytes, weight: float, stream_bytes: float = 0, origin: int = 0) -> Iterator[Piece]:
    """One stream, or a stretch of one that is `stream_bytes` long in all."""
    for start in range(0, len(data), STRETCH_BYTES):
        part = data[start : start + STRETCH_BYTES]
        whole = max(stream_bytes, len(data))
        yield Piece([part], weight, origin, whole if whole > len(part) else 0)


def bundled(pieces: Iterable[Piece]) -> list[Piece]:
    """Short whole streams joined, where they are neighbours of about the same weight."""
    bundles: list[Piece] = []
    size = 0
    for piece in pieces:
        last, more = bundles[-1] if bundles else None, piece.raw_bytes
        if (
            last
            and not (last.stream_bytes or piece.stream_bytes)
            and size + more <= STRETCH_BYTES
            and len(last.streams) < _MOST_STREAMS
            and 0.7 < piece.weight / last.weight < 1.4
        ):
            last.streams.extend(piece.streams)
            weight = last.weight + (piece.weight - last.weight) * more / (size + more)
            fixed = last.fixed_bytes + piece.fixed_bytes
            bundles[-1], size = last._replace(weight=weight, fixed_bytes=fixed), size + more
        else:
            bundles.append(piece)
            size = more
    return bundles


def pilot_bytes(streams: Iterable[bytes], pilot: str = PILOT) -> int:
    return sum(map(len, map(get_codec(pilot).compress, streams)))
