"""A map task's rows as Spark's exchange writes them: by partition, and within one as they came."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from codecbench.runtimes.spark import loops
from codecbench.runtimes.spark.loops import Array
from codecbench.runtimes.spark.rows import PREFIX, Column, Spans, pack_rows

_SAMPLES_PER_RANGE = 100  # spark.sql.execution.rangeExchange.sampleSizePerPartition
_MOST_SAMPLES = 50_000


def by_hash(key: Column, partitions: int) -> Array:
    """The partition of each row in a join, a groupBy or a repartition on `key`."""
    hashes = loops.murmur3(*_hashed_bytes(key))
    if key.nulls is not None:
        hashes[key.nulls] = loops.HASH_SEED
    return hashes % partitions


def by_range(key: Spans, partitions: int) -> Array:
    """The partition of each row in an orderBy, whose bounds come from a sample of the keys."""
    rows = len(key.sizes)
    size = min(rows, _SAMPLES_PER_RANGE * partitions, _MOST_SAMPLES)
    sample = sorted(np.random.default_rng(0).choice(rows, size, replace=False), key=key.item)
    bounds = np.array(sample, np.int64)[
        np.arange(1, partitions if rows else 0) * size // partitions
    ]
    return loops.ranks(*key, bounds)


def first_rows(key: Column) -> Array:
    """For each row, the first that has its key: the slot that a hash aggregate would add it to."""
    values = _hashed_bytes(key)
    return loops.first_equal(*values, loops.murmur3(*values))


def streams(columns: Sequence[Column], partition: Array, joining: int = 1) -> list[bytes]:
    """What the codec is given: the rows of each partition that has any.

    A sample of a task has shorter streams than the whole task, which would understate a codec
    with a long window. `joining` that many partitions in a stream restores their length.
    """
    order = np.argsort(partition, kind="stable")
    rows = pack_rows(columns, order)
    firsts = np.flatnonzero(np.diff(partition[order] // joining, prepend=-1))
    edges = [*(rows.starts[order[firsts]] - PREFIX), len(rows.data)]
    return [rows.data[start:end].tobytes() for start, end in pairwise(edges)]


def _hashed_bytes(key: Column) -> Spans:
    values = key.values
    if isinstance(values, Spans):
        return values
    return Spans.of_items(values.astype(np.int32) if values.itemsize < 4 else values)
