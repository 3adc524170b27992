"""The report folder: report.html, report.md and result.json."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from codecbench.errors import CodecbenchError
from codecbench.formats.storage import exists, is_url, local_path, redact
from codecbench.formats.transfers import uploaded
from codecbench.outputs import StrPath, write_whole
from codecbench.render.document import Document
from codecbench.results.base import Result
from codecbench.results.store import save_result

HTML, MARKDOWN, RESULT = "report.html", "report.md", "result.json"
DEFAULT_FOLDER = "codecbench-report"


@contextmanager
def report_folder(
    out: StrPath | None = None, *, force: bool = False, also: tuple[str, ...] = ()
) -> Iterator[Path]:
    """Claim a folder before measuring, so that a refusal costs nothing.

    Inside the block, the report's files and those named in `also` may be written and replaced.
    A new folder that is still empty at the end is removed. A URL gets its files at the end.
    """
    for name in (HTML, MARKDOWN, RESULT, *also):
        if out is not None and not force and exists(path := os.path.join(out, name)):
            raise CodecbenchError(
                f"{redact(path)} already exists. Choose another --out, or add --force."
            )
    if out is not None and is_url(out):
        with uploaded(out, overwrite=True) as folder:
            yield folder
        return
    folder = _fresh_folder() if out is None else Path(local_path(out))
    is_new = out is None or not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    if not os.access(folder, os.W_OK):
        raise CodecbenchError(f"{folder} is not writable. Choose another --out.")
    try:
        yield folder
    finally:
        if is_new:
            with suppress(OSError):
                folder.rmdir()


def publish(folder: Path, result: Result, page: Document) -> Path:
    """Fill a folder from `report_folder`, and give the path of the HTML."""
    save_result(result, folder / RESULT, overwrite=True)  # first: it is what took the time

    from codecbench.render import html, markdown

    write_whole(folder / MARKDOWN, markdown.render(page).encode(), overwrite=True)
    write_whole(folder / HTML, html.render(page).encode(), overwrite=True)
    return folder / HTML


def provenance(result: Result) -> str:
    """When, where and by what a result was measured: a page's footer."""
    machine = result.machine
    return (
        f"Measured by codecbench {result.codecbench_version} on {result.created:%Y-%m-%d %H:%M %Z}"
        f", on {machine.cpu} ({machine.cores} cores, {machine.system}, Python {machine.python})."
    )


def _fresh_folder() -> Path:
    numbers = count(2)
    folder = Path(DEFAULT_FOLDER)
    while True:
        try:
            folder.mkdir()  # atomic, so that two runs at once get a folder each
        except FileExistsError:
            folder = Path(f"{DEFAULT_FOLDER}-{next(numbers)}")
        else:
            return folder
