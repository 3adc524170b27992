"""The cache of machine code."""

import os
import subprocess
import sys

import pytest
from codecbench_engine.kernels import native

PROBE = """
import sys
from codecbench_engine.lines import lines_of
print(len(lines_of(b"a\\nb").cells), "numba" in sys.modules)
"""


def probe(**variables):
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    return subprocess.check_output(
        [sys.executable, "-c", PROBE], env=environment, text=True
    ).split()


def test_a_warm_start_does_not_import_numba():
    native.load()
    assert probe() == ["2", "False"]


@pytest.mark.slow
def test_without_a_home_the_cache_is_elsewhere_and_a_damaged_one_is_replaced(tmp_path):
    (tmp_path / "file").touch()
    where = {"XDG_CACHE_HOME": tmp_path / "file" / "not a folder", "TMPDIR": tmp_path}
    assert probe(**where) == ["2", "True"]
    assert probe(**where) == ["2", "False"]
    (cached,) = tmp_path.glob("codecbench-*/*")
    whole = cached.read_bytes()
    cached.write_bytes(whole[: len(whole) // 2])
    assert probe(**where) == ["2", "True"]
    assert cached.stat().st_size > 0.9 * len(whole)
