"""codecbench index."""

from typing import TYPE_CHECKING

import click

from codecbench.cli.console import json_option, print_json, progress_bar
from codecbench.cli.reporting import show
from codecbench.cli.scale_out import spark_option
from codecbench.scale_out import Mapper

if TYPE_CHECKING:
    from codecbench.datasets.indexing import Indexed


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
        return
    from codecbench.render import document as doc

    columns = "File", "Format", doc.number("Blocks"), "Index", "Hadoop can split it"
    rows = [(f.file, f.format, f.blocks, f.outcome, _splitting(f)) for f in files]
    blocks: list[doc.Block] = [doc.Table(columns, rows)]
    if any(file.outcome == "not possible" for file in files):
        text = "A single stream has no blocks to index. For Hadoop to split it, recompress it as "
        blocks.append(
            doc.Paragraph(text + "bzip2, lzo or a SequenceFile with codecbench compress.")
        )
    show(doc.Document("", blocks))


def _splitting(file: "Indexed") -> str:
    if file.hadoop_can_split:
        return "with hadoop-lzo" if file.format == "lzop" else "yes"
    return "no, only codecbench" if file.index and file.blocks else "no"
