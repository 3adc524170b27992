"""Tables for the tests that need Parquet, and the `arrow` fixture that they ask for first."""

from importlib.util import find_spec

import numpy as np
import pytest


@pytest.fixture(scope="session")
def arrow(need):
    need(find_spec("pyarrow"), "the parquet extra")
    import pyarrow.compute
    import pyarrow.parquet

    return pyarrow


def events(arrow, rows, seed=0):
    """Columns that are unique, skewed, noisy, repetitive and partly null."""
    rng = np.random.default_rng(seed)
    items = arrow.array(rng.integers(0, 10**7, rows)).cast(arrow.string())
    moments = np.cumsum(rng.integers(0, 5000, rows)) + 17 * 10**14
    return arrow.table(
        {
            "id": np.arange(rows),
            "time": arrow.array(moments, arrow.timestamp("us", "UTC")),
            "user": arrow.array(rng.zipf(1.2, rows) % 200_000).cast(arrow.string()),
            "price": arrow.array(rng.normal(size=rows).round(2), mask=rng.random(rows) < 0.1),
            "kind": arrow.array(["view", "click", "purchase"]).take(rng.integers(0, 3, rows)),
            "page": arrow.compute.binary_join_element_wise("/catalogue/item/", items, ""),
        }
    )
