import shutil
from importlib.util import find_spec

import pytest

from codecbench.runtimes.spark.session import Spark


@pytest.fixture(scope="session")
def has_spark(need):
    need(find_spec("pyspark") and shutil.which("java"), "the spark extra and Java")


@pytest.fixture(scope="module")
def spark(has_spark):
    """One JVM for the module. A process can drive only one at a time."""
    with Spark("local[2]", quick_start=True) as jvm:
        yield jvm
