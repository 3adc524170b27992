"""The `hadoop` fixture: one warm JVM for the whole session."""

import pytest

from codecbench.runtimes.hadoop.driver import Hadoop
from codecbench.runtimes.hadoop.installation import NoHadoop, find_hadoop


@pytest.fixture(scope="session")
def hadoop(need):
    try:
        find_hadoop()
    except NoHadoop as missing:
        need(False, f"Hadoop: {missing}")
    with Hadoop() as jvm:
        yield jvm
