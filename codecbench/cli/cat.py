"""codecbench cat."""

import click

from codecbench.cli import file_options as shared


@click.command("cat")
@shared.paths_argument
@shared.reading_codec_option
@shared.threads_option
@shared.max_window_option
def command(
    paths: tuple[str, ...], codec: str | None, threads: int | None, max_window: int
) -> None:
    """Print files, decompressed, as `hadoop fs -text` does.

    A PATH is a file, a folder, a glob, a URL, or - for standard input. The extension chooses the
    codec, and look-alikes such as framed snappy are told by their content. A SequenceFile prints
    as key, tab, value, one record a line.
    """
    from codecbench.workflows.files import cat

    cat(shared.inputs(paths), codec=codec, threads=threads, max_window=max_window)
