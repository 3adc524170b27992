"""The fuzzer's seeds and its past findings, as ordinary tests."""

from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.fuzz import targets

FINDINGS = sorted(Path(__file__).parent.glob("findings/*/*"))


@pytest.mark.parametrize("target", targets.TARGETS)
def test_seeds_survive_whole_and_cut(target, need):
    need(target != "parquet" or find_spec("pyarrow"), "the parquet extra")
    seeds = targets.seeds(target)
    assert len(seeds) >= 5
    for seed in seeds:
        targets.run(target, seed)
        targets.run(target, seed[:-9])


@pytest.mark.parametrize("finding", FINDINGS, ids=lambda path: path.name)
def test_past_finding(finding):
    targets.run(finding.parent.name, finding.read_bytes())
