"""codecbench splits."""

from typing import Any

import click

from codecbench.cli.console import SIZE, json_option, print_json, progress_bar
from codecbench.cli.reporting import show


@click.command("splits")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option(
    "--split-size",
    type=SIZE,
    default="128MiB",
    show_default=True,
    help="The size of a split: in Hadoop, the block size unless a job sets another.",
)
@click.option("--count", is_flag=True, help="Read each split on its own, and count its records.")
@click.option("--combine", is_flag=True, help="Pack small files, as CombineTextInputFormat does.")
@click.option(
    "--indexes",
    type=click.Choice(["none", "lzo", "all"], case_sensitive=False),
    default="lzo",
    show_default=True,
    help="The indexes to split by: none, as TextInputFormat; .lzo.index, as LzoTextInputFormat; "
    "or codecbench's own too, which Hadoop cannot use.",
)
@json_option
def command(paths: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Show how Hadoop would divide the input among map tasks.

    Plain text, bzip2, SequenceFiles and indexed .lzo files are split. Any other file is one task,
    however large.
    """
    from codecbench.datasets.split_plan import splits

    with progress_bar() as progress:
        plan = splits(paths, progress=progress, **options)
    if as_json:
        print_json({"splits": plan})
    else:
        from codecbench.pages import datasets

        show(datasets.plan(plan))
