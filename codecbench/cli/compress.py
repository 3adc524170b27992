"""codecbench compress."""

import sys
from typing import Any

import click

from codecbench.cli import file_options as shared
from codecbench.cli.console import force_option, json_option
from codecbench.cli.scale_out import spark_option


@click.command("compress")
@shared.paths_argument
@click.option(
    "--codec",
    metavar="SPEC",
    help="A name or Hadoop class, with a level if you like: zstd, gzip:9, SnappyCodec.  "
    "[default: by the extension of OUT]",
)
@shared.output_option
@click.option(
    "--sequencefile",
    type=click.Choice(["none", "record", "block"], case_sensitive=False),
    help="Write a SequenceFile with this compression type. Text gives (line number, line).",
)
@click.option(
    "--from",
    "source_codec",
    metavar="NAME",
    help="The codec that the input is in now.  [default: by its extension]",
)
@force_option
@shared.threads_option
@shared.max_window_option
@spark_option
@json_option
def command(paths: tuple[str, ...], output: str | None, as_json: bool, **options: Any) -> None:
    """Compress files and folders so that Hadoop can read them, or recompress them.

    With --codec zstd, both a.txt and a.txt.gz become a.txt.zst, and the folder logs becomes
    logs.zst. A PATH of - reads standard input. Sources are never changed or deleted, and an
    output appears whole or not at all.
    """
    from codecbench.workflows.files import compress

    target = shared.destination(paths, output, as_json)
    if target is sys.stdout.buffer and sys.stdout.isatty():
        raise click.UsageError("Compressed data would garble the terminal. Name a file with -o.")
    with shared.progress_unless_piped(target) as progress:
        files = compress(shared.inputs(paths), output=target, progress=progress, **options)
    shared.summarise(files, target, as_json)
