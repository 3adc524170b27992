import os
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from codecbench.cli.main import cli

pytest_plugins = ["tests.hadoop", "tests.parquet"]

os.environ["AWS_EC2_METADATA_DISABLED"] = "true"  # No test may ask a cloud for credentials.

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def need():
    """need(present, what): skip the test without it, or in CI, fail."""

    def check(present, what):
        if not present:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")
        return present

    return check


@pytest.fixture(scope="session")
def tool(need):
    """tool("lzop"): the path of an independent program."""
    return lambda name: need(shutil.which(name), name)


@pytest.fixture(scope="session")
def outside_data():
    """The folder of files that other tools wrote, which are not ours to ship."""
    folder = os.environ.get("CODECBENCH_TEST_DATA")
    if not folder:
        pytest.skip("set CODECBENCH_TEST_DATA to a folder with corpus/ and formats/")
    return Path(folder)


@pytest.fixture
def run(tmp_path, monkeypatch):
    """run("cat", path, status=0): the command, in a scratch folder."""
    monkeypatch.chdir(tmp_path)

    def invoke(*arguments, status=0, stdin=None):
        result = CliRunner().invoke(cli, list(map(str, arguments)), stdin, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return invoke
