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
    values = key.values
    if not isinstance(values, Spans):
        values = Spans.of_items(values.astype(np.int32) if values.itemsize < 4 else values)
    hashes = loops.murmur3(*values)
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


def aggregate(keys: Spans, numbers: Array) -> tuple[Spans, Array]:
    """Partial aggregation: each key once, in order of first appearance, with its sum."""
    firsts = loops.first_equal(*keys, loops.murmur3(*keys))
    sums = np.zeros(len(firsts), np.int64)
    np.add.at(sums, firsts, numbers)
    rows = np.flatnonzero(firsts == np.arange(len(firsts)))
    return keys.take(rows), sums[rows]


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
