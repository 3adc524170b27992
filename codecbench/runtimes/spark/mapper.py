"""`map`, run as Spark tasks."""

from __future__ import annotations

import os
import pickle
import sys
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, chdir, nullcontext
from functools import cached_property, partial
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from codecbench.errors import CodecbenchError, CodecbenchWarning
from codecbench.runtimes.spark.session import Spark
from codecbench.scale_out import Item, Outcome

if TYPE_CHECKING:
    from pyspark import SparkContext

_PACKAGES = ("codecbench", "codecbench.reports", "codecbench.suites", "codecbench_engine")
_ARCHIVE = "codecbench-code.zip"
_TASKS_PER_CORE = 8
_ONE_ATTEMPT_AT_A_TIME = {"spark.speculation": "false"}  # A loser could write after we have tidied.


class SparkMapper:
    """A Mapper whose calls run on Spark's executors. Spark starts at the first call.

    Results are the return values of the one attempt of each task that Spark keeps, so a retry
    cannot count twice.
    """

    def __init__(self, master: str) -> None:
        self._cleanup = ExitStack()
        self._spark = self._cleanup.enter_context(Spark(master, quick_start=True))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self._cleanup.close()

    def __call__(
        self, function: Callable[[Item], Outcome], items: Iterable[Item], /
    ) -> Iterator[Outcome]:
        from pyspark import cloudpickle

        dumps: Callable[[object], bytes] = cloudpickle.dumps
        # Pickled here, so that Spark need not import codecbench before the task has found it.
        calls = [dumps(item) for item in items]
        if not calls:
            return iter(())
        task = _bootstrap(dumps(partial(_attempt, function, os.getcwd())))
        context = self._context
        # A cluster may add executors, but only for tasks that are waiting.
        cores = max(context.defaultParallelism, 2 if self._spark.is_local else 16)
        slices = min(len(calls), _TASKS_PER_CORE * cores)
        with self._spark.explaining("finish the work"):
            attempts = context.parallelize(calls, slices).mapPartitions(task).collect()
        return map(_replay, attempts)

    @cached_property
    def _context(self) -> SparkContext:
        spark = self._spark
        context = self._cleanup.enter_context(spark.session(_ONE_ATTEMPT_AT_A_TIME)).sparkContext
        _zip_code(spark.scratch / _ARCHIVE)
        context.addArchive(str(spark.scratch / _ARCHIVE))
        return context


class _Attempt(NamedTuple):
    value: Any
    error: Exception | None
    warned: list[str]


def _attempt(function: Callable[[Any], Any], folder: str, item: Any) -> _Attempt:
    """Bad input is sent back as a value: Spark would retry it and bury it in a stack trace."""
    value = error = None
    with (
        warnings.catch_warnings(record=True, action="always") as caught,
        chdir(folder) if os.path.isdir(folder) else nullcontext(),
    ):
        try:
            value = function(item)
        except (CodecbenchError, FileNotFoundError, PermissionError) as failure:
            error = failure
    ours = [str(each.message) for each in caught if each.category is CodecbenchWarning]
    return _Attempt(value, error, ours)


def _replay(attempt: _Attempt) -> Any:
    for message in attempt.warned:
        warnings.warn(message, CodecbenchWarning, stacklevel=2)
    if attempt.error:
        raise attempt.error
    return attempt.value


def _bootstrap(pickled_function: bytes) -> Callable[[Iterable[bytes]], Iterator[_Attempt]]:
    """A task that Spark pickles whole, and that so runs where codecbench is not installed."""
    origin, archive = sys.modules["codecbench"].__file__, _ARCHIVE

    def task(calls: Iterable[bytes]) -> Iterator[_Attempt]:
        from pyspark import SparkFiles

        # The driver's own installation is preferred, for its cache of compiled code.
        installed = find_spec("codecbench")
        if "codecbench" not in sys.modules and (installed is None or installed.origin != origin):
            sys.path.insert(0, SparkFiles.get(archive))
        function = pickle.loads(pickled_function)
        return (function(pickle.loads(call)) for call in calls)

    return task


def _zip_code(path: Path) -> None:
    contents = {}
    for package in _PACKAGES:
        root = Path(str(files(package)))
        for file in root.rglob("*"):
            if file.is_file() and "__pycache__" not in file.parts:
                contents[Path(*package.split("."), file.relative_to(root))] = file
    with zipfile.ZipFile(path, "w", strict_timestamps=False) as archive:
        for name, file in contents.items():
            archive.write(file, name)
