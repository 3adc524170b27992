"""How commands show a document and leave a report."""

import os
import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from codecbench.render.document import Document
    from codecbench.results.base import Result

WIDEST = 100

out_option = click.option(
    "--out",
    type=click.Path(file_okay=False),
    metavar="DIR",
    help="Folder for report.html, report.md and result.json.  [default: a new codecbench-report]",
)


def show(document: "Document") -> None:
    """Print a document on stdout."""
    from codecbench.render.terminal import render

    on_terminal = sys.stdout.isatty()
    width = min(shutil.get_terminal_size().columns, WIDEST) if on_terminal else WIDEST
    colour = on_terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    click.echo(render(document, width=width, colour=colour))


def deliver(folder: Path, result: "Result", page: "Document") -> None:
    """Write the report into a folder from `report_folder`, and say on stderr where it is."""
    from codecbench.formats.transfers import real_names
    from codecbench.pages.publish import publish
    from codecbench.render.cells import visible

    click.echo(f"\nReport: {visible(real_names(str(publish(folder, result, page))))}", err=True)
