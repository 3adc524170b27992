"""codecbench inspect."""

from typing import Any

import click

from codecbench.cli.console import SIZE, json_option, print_json, progress_bar
from codecbench.cli.reporting import show
from codecbench.cli.scale_out import spark_option


@click.command("inspect")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option(
    "--block-size",
    type=SIZE,
    default="128MiB",
    show_default=True,
    help="The cluster's block size, which decides what is too large or too small.",
)
@click.option("--quick", is_flag=True, help="Read only the start of each file.")
@spark_option
@json_option
@click.pass_context
def command(ctx: click.Context, /, paths: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Check the health of a data folder, and give the fix for each finding.

    It finds cut and corrupt files, names that disagree with the content, missing and stale
    indexes, files too large for one task, swarms of small files, and files that stock Hadoop would
    refuse or silently misread. It changes nothing, and exits 1 if it finds a fault.
    """
    from codecbench.datasets.health import inspect

    with progress_bar() as progress:
        inspection = inspect(paths, progress=progress, **options)
    if as_json:
        print_json(inspection)
    else:
        from codecbench.pages.inspection import summary

        show(summary(inspection, quick=options["quick"]))
    ctx.exit(0 if inspection.healthy else 1)
