"""What cat, compress and decompress share."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, TYPE_CHECKING

import click

from codecbench.cli.console import SIZE, print_json, progress_bar
from codecbench.progress import Progress, silent
from codecbench.units import format_size

if TYPE_CHECKING:
    from codecbench.workflows.file_convert import Converted

paths_argument = click.argument("paths", nargs=-1, required=True, metavar="PATH...")
output_option = click.option(
    "-o", "--output", metavar="OUT", help="The file or folder to write, or - for standard output."
)
threads_option = click.option(
    "--threads", type=int, metavar="N", help="Threads to use.  [default: one a core, up to 8]"
)
max_window_option = click.option(
    "--max-window",
    type=SIZE,
    default="128MiB",
    show_default=True,
    help="The largest zstd window to find memory for when reading.",
)
reading_codec_option = click.option(
    "--codec",
    metavar="NAME",
    help="Read with this codec, whatever the extension. A look-alike, such as snappy-raw, "
    "can be named too.",
)


def inputs(paths: tuple[str, ...]) -> list[str | IO[bytes]]:
    return [sys.stdin.buffer if path == "-" else path for path in paths]


def destination(
    paths: tuple[str, ...], output: str | None, as_json: bool
) -> str | IO[bytes] | None:
    """Standard input goes to standard output, unless told otherwise."""
    if output != "-" and (output is not None or paths != ("-",)):
        return output
    if as_json:
        raise click.UsageError("--json needs standard output to itself. Name a file with -o.")
    return sys.stdout.buffer


@contextmanager
def progress_unless_piped(output: object) -> Iterator[Progress]:
    if output is sys.stdout.buffer:
        yield silent
        return
    with progress_bar() as progress:
        yield progress


def summarise(files: "list[Converted]", output: object, as_json: bool) -> None:
    """Say what was written, on stderr unless it is asked for as JSON."""
    if as_json:
        print_json({"files": [file._asdict() for file in files]})
    elif output is not sys.stdout.buffer:
        targets = [file.target for file in files]
        where = os.path.relpath(os.path.commonpath(map(os.path.abspath, targets)))
        what = targets[0] if len(files) == 1 else f"{len(files):,} files in {where}"
        read = format_size(sum(file.bytes_read for file in files))
        written = format_size(sum(file.bytes_written for file in files))
        click.echo(f"Wrote {what}: {written}, from {read}.", err=True)
