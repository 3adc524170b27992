"""codecbench index."""

import click

from codecbench.cli.console import json_option, print_json, progress_bar
from codecbench.cli.reporting import show
from codecbench.cli.scale_out import spark_option
from codecbench.scale_out import Mapper


@click.command("index")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option("--force", is_flag=True, help="Write indexes again even if they are up to date.")
@spark_option
@json_option
def command(paths: tuple[str, ...], force: bool, mapper: Mapper | None, as_json: bool) -> None:
    """Index compressed files, and say which of them Hadoop can split.

    An .lzo file gets hadoop-lzo's NAME.lzo.index, with which LzoTextInputFormat splits it. bzip2
    splits without one, so its blocks are only counted. zstd, snappy, LZ4 and lzo_deflate files get
    a hidden .NAME.cbindex, which only codecbench uses: Hadoop still cannot split them.

    A stale index is replaced. Data files are never changed.
    """
    from codecbench.datasets.indexing import index

    with progress_bar() as progress:
        files = index(paths, force=force, mapper=mapper, progress=progress)
    if as_json:
        print_json({"files": files})
    else:
        from codecbench.pages.datasets import indexes

        show(indexes(files))
