"""Starting and stopping real Spark."""

from __future__ import annotations

import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from codecbench.errors import CodecbenchError, NotInstalled

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_MASTER = re.compile(
    r"local(\[(\d+|\*)(,\s*\d+)?])?|local-cluster\[\d+,\s*\d+,\s*\d+]|yarn|(spark|k8s)://[^@\s]+"
)
_LOG = "driver.log"
_QUICK_START = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
_EVERYWHERE = {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false"}
_ON_THIS_MACHINE = {
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.master.rest.enabled": "false",
}


def require_spark(master: str) -> None:
    """Raise unless Spark could be started on `master`."""
    if not _MASTER.fullmatch(master):
        raise CodecbenchError(
            "That is not a Spark master. Give yarn, spark://HOST:PORT, k8s://URL, local[CORES] "
            "or local-cluster[EXECUTORS,CORES,MIB]."
        )
    if find_spec("pyspark") is None:
        raise NotInstalled("Running on Spark", "spark")
    if not (os.environ.get("JAVA_HOME") or shutil.which("java")):
        raise CodecbenchError("Spark needs Java 17 or later. Install it, or set JAVA_HOME.")


class Spark:
    """One driver JVM, which starts with the first session and stays warm for the next.

    A master on this machine listens on loopback alone and reads none of the user's cluster
    configuration. Any other master is started as the user's own spark-submit would start it.
    With `quick_start`, JVMs on this machine do not optimise: for work that is not timed in them.
    """

    def __init__(self, master: str = "local[*]", *, quick_start: bool = False) -> None:
        require_spark(master)
        self.master = master
        self.is_local = master.startswith("local")
        self._java_options = _QUICK_START if quick_start else ""
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self._cleanup.close()

    @cached_property
    def scratch(self) -> Path:
        return Path(self._cleanup.enter_context(tempfile.TemporaryDirectory("-spark")))

    @cached_property
    def _gateway(self) -> Any:
        from pyspark import SparkConf, SparkContext
        from pyspark.java_gateway import launch_gateway

        if SparkContext._gateway is not None:
            raise CodecbenchError(
                "This Python process already runs Spark, and codecbench needs a session with "
                "settings of its own. Run it in another process."
            )
        log = self._cleanup.enter_context((self.scratch / _LOG).open("wb"))
        self._cleanup.enter_context(_environment(self._variables()))
        conf = SparkConf(loadDefaults=False).setMaster(self.master)
        if self.is_local:
            conf.set("spark.driver.memory", "3g")
            for side in ("driver", "executor"):
                conf.set(f"spark.{side}.extraJavaOptions", self._java_options)
        with self.explaining("start"):
            gateway = launch_gateway(conf, {"stdout": log, "stderr": log})  # type: ignore[no-untyped-call]
        self._cleanup.callback(_stop_jvm, gateway)
        SparkContext._ensure_initialized(gateway=gateway)
        return gateway

    @contextmanager
    def session(self, properties: Mapping[str, str] = {}) -> Iterator[SparkSession]:
        """A new application: Spark fixes the shuffle codec when one starts."""
        from pyspark.sql import SparkSession

        jvm = self._gateway.jvm
        settings: dict[str, Any] = dict(_EVERYWHERE)
        if self.is_local:
            settings |= _ON_THIS_MACHINE | {
                "spark.local.dir": str(self.scratch),
                "spark.sql.warehouse.dir": (self.scratch / "warehouse").as_uri(),
            }
        builder = SparkSession.Builder().master(self.master).appName("codecbench")
        with self.explaining("start"):
            session = builder.config(map=settings | dict(properties)).getOrCreate()
        try:
            _forget_compressors(jvm)
            yield session
        finally:
            with suppress(ConnectionError):  # A JVM that is gone must not hide why.
                session.stop()

    @contextmanager
    def explaining(self, doing: str) -> Iterator[None]:
        """Turn Spark's stack traces into their first cause."""
        from py4j.protocol import Py4JError
        from pyspark.errors import PySparkException

        try:
            yield
        except (Py4JError, PySparkException) as error:
            if isinstance(error.__context__, KeyboardInterrupt):
                raise error.__context__ from None
            text = f"{error}\n{(self.scratch / _LOG).read_text(errors='replace')[-20_000:]}"
            if absent := re.search(r"ModuleNotFoundError: No module named '(\w+)", text):
                raise CodecbenchError(
                    f"The executors' Python lacks {absent[1]}. Install codecbench's dependencies "
                    "there, or set PYSPARK_PYTHON to a Python that has them."
                ) from None
            cause = re.search(r"\w+(Error|Exception): .*", text)
            raise CodecbenchError(
                f"Spark could not {doing} on {self.master}: "
                f"{cause[0][:500] if cause else str(error).splitlines()[0]}"
            ) from None

    def _variables(self) -> dict[str, str]:
        if not self.is_local:
            return {}
        from pyspark.find_spark_home import _find_spark_home

        # Workers keep their folders under SPARK_HOME, which should not be the installed package.
        installed, home = Path(_find_spark_home()), self.scratch / "home"
        (home / "conf").mkdir(parents=True)
        (home / "RELEASE").touch()
        for part in ("bin", "jars", "python"):
            (home / part).symlink_to(installed / part)
        return {
            "SPARK_HOME": str(home),
            "SPARK_SCALA_VERSION": "2.13",
            "SPARK_LOCAL_IP": "127.0.0.1",
            "SPARK_LOCAL_HOSTNAME": "127.0.0.1",
            "PYSPARK_PYTHON": os.environ.get("PYSPARK_PYTHON", sys.executable),
        } | dict.fromkeys(["SPARK_CONF_DIR", "HADOOP_CONF_DIR", "YARN_CONF_DIR"], f"{home}/conf")


def _forget_compressors(jvm: Any) -> None:
    """Hadoop pools them for the JVM's life, and a pooled LZ4 one ignores new settings."""
    pools = jvm.java.lang.Class.forName("org.apache.hadoop.io.compress.CodecPool")
    pool = pools.getDeclaredField("compressorPool")
    pool.setAccessible(True)
    pool.get(None).clear()


def _stop_jvm(gateway: Any) -> None:
    from pyspark import SparkContext

    SparkContext._gateway = SparkContext._jvm = None
    gateway.shutdown()
    gateway.proc.stdin.close()  # its signal to exit
    gateway.proc.wait()


@contextmanager
def _environment(variables: Mapping[str, str]) -> Iterator[None]:
    # PySpark passes os.environ to the JVM, and takes no other.
    before = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            del os.environ[name]
        os.environ.update(before)
