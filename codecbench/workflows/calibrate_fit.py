"""From measured passes and jobs to a runtime's costs, whichever runtime it is."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from codecbench.results.calibration import Cost, JobCost


class Pass(NamedTuple):
    """Some records written once, or read once."""

    library_seconds: float  # the codec's library alone, on the same bytes; 0 with no codec
    raw_bytes: int
    records: int
    stored_bytes: int
    seconds: float  # the runtime's CPU time, all told


class JobSample(NamedTuple):
    """A whole job with no codec. The fields follow JobCost's."""

    input_bytes: int
    shuffle_bytes: int  # framed, after any combiner
    shuffle_records: int  # as emitted, since all of them are sorted
    output_bytes: int
    tasks: int
    seconds: float


def fit_pass(passes: Sequence[Pass]) -> Cost:
    """No term can be negative. The cost of opening a file is fitted too, and left out."""
    rows = [(1, *each) for each in passes]
    return Cost(*map(_round, _fit(rows)[1:] * [1, 1e9, 1e9, 1e9]))


def fit_job(samples: Sequence[JobSample]) -> JobCost:
    return JobCost(*map(_round, _fit(samples) * [1e9, 1e9, 1e9, 1e9, 1e3]))


def _fit(rows: Sequence[Sequence[float]]) -> np.ndarray:
    """Non-negative weights of the other columns that give the last with least relative error.

    With so few columns, trying every subset of them is exact and instant.
    """
    table = np.array(rows, dtype=float)
    terms = table[:, :-1] / np.maximum(table[:, -1:], 1e-6)
    scale = np.maximum(terms.max(axis=0), 1e-12)
    columns = range(terms.shape[1])
    candidates = [np.zeros(len(columns))]
    for subset in (list(c) for size in columns for c in combinations(columns, size + 1)):
        weights = np.zeros(len(columns))
        weights[subset] = np.linalg.lstsq((terms / scale)[:, subset], np.ones(len(terms)))[0]
        if (weights >= 0).all():
            candidates.append(weights / scale)
    return min(candidates, key=lambda weights: float(np.square(terms @ weights - 1).sum()))


def _round(value: float) -> float:
    """Three figures are more than the measuring gives."""
    return round(float(f"{value:.3g}"), 3)
