"""The whole of `tune --verify`: what it predicts of a sample is what Spark then does."""

import pytest

import codecbench
from codecbench.datasets.generators import generate
from tests.parquet import events

pytestmark = [pytest.mark.spark, pytest.mark.usefixtures("has_spark")]


def check_sizes(result):
    checks = result.verification.checks
    assert len({tuple(check.plan.values()) for check in checks}) >= 2
    for check in checks:
        assert check.predicted_bytes == pytest.approx(check.trial.stored_bytes, rel=0.05)


def test_on_parquet(arrow, tmp_path):
    table = events(arrow, 30_000).rename_columns(["id", "time", "a.b`c", "price", "kind", "page"])
    arrow.parquet.write_table(table, tmp_path / "a.parquet")
    job = {"job": "group", "aggregate": "rows", "field": 3}
    options = {"codecs": ["zstd:9"], "objective": "size", "budget": 1}
    check_sizes(codecbench.tune(tmp_path, verify=True, **job, **options))


def test_on_text_with_the_users_own_settings(tmp_path):
    (tmp_path / "text").write_bytes(generate("text", 1_000_000))
    settings = {"spark.sql.shuffle.partitions": 8, "spark.io.compression.lz4.blockSize": "4k"}
    options = {"codecs": ["gzip:1"], "objective": "size", "budget": 1}
    check_sizes(codecbench.tune(tmp_path, settings=settings, verify=True, **options))
