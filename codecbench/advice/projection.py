"""From samples of a stage to figures for all of it, each with a standard error.

One fast codec, the pilot, is measured on every piece. A candidate may be measured on only some,
and its figures for the rest are read off the pieces that the pilot found most alike.
"""

import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from codecbench.results.measurements import Measured, StageSamples
from codecbench.units import MiB

Vector = NDArray[np.float64]

_UNKNOWN_SPREAD = 0.06  # between pieces, when too few were measured to tell
_CUT_ERROR = 0.002  # from blocks that fall elsewhere in a piece than in its stream
_DEEP_WINDOW = 8 * MiB  # zstd's levels with such a window search all of it


class Projection(NamedTuple):
    """One candidate on the whole stage. Errors are shares, and are this candidate's alone."""

    stored_bytes: float
    compress_seconds: float
    decompress_seconds: float
    size_error: float
    time_error: float


def project(stage: StageSamples) -> dict[str, Projection]:
    """Every candidate, by SPEC."""
    weights, raw, pilot = _columns(stage)
    fixed = sum(piece.weight * piece.fixed_bytes for piece in stage.pieces)
    likeness = np.log(pilot / raw)
    cut_error = _CUT_ERROR * any(piece.stream_bytes for piece in stage.pieces)
    projections = {"none": Projection(stage.raw_bytes, 0, 0, 0, 0)}
    for measured in (each for each in stage.candidates if each.codec != "none"):
        stored, packing, unpacking = _by_piece(measured)
        warm = _warm_share(measured.window, stage)
        shares, mass = stored / pilot[: len(stored)], weights * pilot * warm
        # Codecs gain unequally from easier data. The measured pieces show by how much.
        now, then = (_read_off(shares, likeness, by) for by in (0, math.log(stage.ratio_shift)))
        size, size_error = _extend(shares, mass * stage.ratio_shift * then / now, likeness)
        compress, time_error = _extend(packing / raw[: len(stored)], weights * raw, likeness)
        decompress, _ = _extend(unpacking / raw[: len(stored)], weights * raw, likeness)
        warm_error = float(np.average(1 - warm, weights=weights * raw)) / 3
        size_error = math.hypot(size_error, warm_error, cut_error)
        projections[measured.codec] = Projection(
            size + fixed, compress, decompress, size_error, time_error
        )
    return projections


def unmeasured_error(stage: StageSamples, measured: Measured) -> float:
    """The part of a candidate's error in size that measuring more pieces would remove."""
    weights, raw, pilot = _columns(stage)
    stored = _by_piece(measured)[0]
    return _extend(stored / pilot[: len(stored)], weights * pilot, np.log(pilot / raw))[1]


def sampling_error(stage: StageSamples) -> float:
    """How far the sample's compressibility may be from the whole stage's, for any codec."""
    weights, raw, pilot = _columns(stage)
    total = float(weights @ pilot)
    residuals: dict[int, float] = defaultdict(float)
    for piece, residual in zip(
        stage.pieces, weights * (pilot - raw * total / (weights @ raw)), strict=True
    ):
        residuals[piece.origin] += residual
    unseen = max(0, 1 - stage.sampled_bytes / stage.raw_bytes)
    between = systematic_error([residuals[origin] for origin in sorted(residuals)]) / total
    return math.hypot(between * math.sqrt(unseen), stage.ratio_error)


def systematic_error(values: list[float] | Vector) -> float:
    """The standard error of the sum of evenly spread samples, from the steps between them."""
    steps = len(values) - 1
    if steps < 1:
        return 0
    few = 1 + 1 / steps + 1.5 / steps**2  # Student's t over the normal, at 90%
    return few * math.sqrt(float(np.sum(np.diff(values) ** 2)) * len(values) / (2 * steps))


def _columns(stage: StageSamples) -> tuple[Vector, Vector, Vector]:
    """For each piece: its weight, its raw bytes, and its bytes under the pilot."""
    table = np.array([(p.weight, p.raw_bytes, p.pilot_bytes) for p in stage.pieces], float)
    return table[:, 0], table[:, 1], table[:, 2]


def _by_piece(measured: Measured) -> tuple[Vector, Vector, Vector]:
    """Stored bytes and seconds each way, for the first pieces. Noise only adds: take the least."""
    table = np.full((1 + max(piece for piece, _ in measured.timings), 3), np.inf)
    for piece, timing in measured.timings:
        row = timing.stored_bytes, timing.compress_seconds, timing.decompress_seconds
        table[piece] = np.minimum(table[piece], row)
    return table[:, 0], table[:, 1], table[:, 2]


def _read_off(known: Vector, likeness: Vector, shift: float = 0) -> Vector:
    """A value for every piece, from those of the first pieces that are most like it."""
    order = np.argsort(likeness[: len(known)])
    return np.interp(likeness + shift, likeness[order], known[order])


def _extend(known: Vector, mass: Vector, likeness: Vector) -> tuple[float, float]:
    """The sum of value times mass over all pieces, given the first values; and its error."""
    count = len(known)
    order = np.argsort(likeness[:count])
    x, y = likeness[order], known[order]
    rest = mass[count:] * _read_off(known, likeness)[count:]
    total = float(mass[:count] @ known + rest.sum())
    if not len(rest) or not total:
        return total, 0
    spread = _UNKNOWN_SPREAD
    if count > 2:  # Leave each out in turn, and see how well the others predict it.
        guesses = [np.interp(x[n], np.delete(x, n), np.delete(y, n)) for n in range(count)]
        spread = math.sqrt(np.average((guesses - y) ** 2, weights=mass[order])) / y.mean()
    return total, spread * math.sqrt(rest @ rest + rest.sum() ** 2 / count) / total


def _warm_share(window: int, stage: StageSamples) -> Vector:
    """What is left of each piece's stored size when it follows the rest of its stream.

    A piece starts with an empty window. Halving it shows what one such start costs. A long stream
    gains as much again, and up to as much for each doubling of the length as far as the window.
    """
    pieces, shares = stage.pieces, np.ones(len(stage.pieces))
    halved = [each for each in stage.candidates if each.halved]
    if window and halved:
        measured = min(halved, key=lambda each: abs(math.log(each.window / window)))
        stored = _by_piece(measured)[0]
        whole = sum(stored[piece] for piece, _ in measured.halved)
        gain = min(1, whole / sum(size for _, size in measured.halved))
        length = max(pieces[piece].raw_bytes for piece, _ in measured.halved)
        for number, piece in enumerate(pieces):
            if piece.stream_bytes > length:
                reach = max(length, min(window, piece.stream_bytes))
                doublings = math.log2(reach / length) * (1 if window >= _DEEP_WINDOW else 0.5)
                shares[number] = gain ** (doublings + 1 - reach / piece.stream_bytes)
    return shares
