"""codecbench decompress."""

from typing import Any

import click

from codecbench.cli import file_options as shared
from codecbench.cli.console import force_option, json_option
from codecbench.cli.scale_out import spark_option


@click.command("decompress")
@shared.paths_argument
@shared.output_option
@shared.reading_codec_option
@force_option
@shared.threads_option
@shared.max_window_option
@spark_option
@json_option
def command(paths: tuple[str, ...], output: str | None, as_json: bool, **options: Any) -> None:
    """Decompress files and folders, choosing each codec by extension.

    a.txt.gz becomes a.txt, the folder logs.gz becomes logs, and the folder logs becomes
    logs.plain. A PATH of - reads standard input. Sources are never changed or deleted, and an
    output appears whole or not at all.
    """
    from codecbench.workflows.files import decompress

    target = shared.destination(paths, output, as_json)
    with shared.progress_unless_piped(target) as progress:
        files = decompress(shared.inputs(paths), target, progress=progress, **options)
    shared.summarise(files, target, as_json)
