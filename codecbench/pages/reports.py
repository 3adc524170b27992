"""The report for a result of any kind."""

from importlib import import_module
from types import ModuleType

from codecbench.formats.transfers import real_names
from codecbench.outputs import StrPath
from codecbench.pages.publish import publish, report_folder
from codecbench.results.base import Result


def pages_of(result: Result) -> ModuleType:
    """The module named after the result's kind, which has its `page` and its `summary`."""
    return import_module(f"codecbench.pages.{result.__struct_config__.tag}")


def write_report(result: Result, out: StrPath | None = None, *, force: bool = False) -> str:
    """Write report.html, report.md and result.json into `out`, and give the path of the HTML.

    With no `out`, they go into a new folder, codecbench-report. A report that is already there is
    refused unless `force` is set.
    """
    with report_folder(out, force=force) as folder:
        return real_names(str(publish(folder, result, pages_of(result).page(result))))
