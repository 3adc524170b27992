"""codecbench bench"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from codecbench.cli.console import DURATION, SIZE, force_option, json_option
from codecbench.cli.reporting import out_option
from codecbench.cli.scale_out import spark_option
from codecbench.scale_out import Mapper

if TYPE_CHECKING:
    from codecbench.results.bench import BenchResult


@click.command("bench")
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option(
    "--suite",
    metavar="NAME|FILE",
    help="quick, standard, ci, or a TOML file of your own.  [default: quick]",
)
@click.option(
    "--codec",
    "codecs",
    multiple=True,
    metavar="SPEC",
    help="Measure this in place of the suite's cases: snappy, gzip:6, zstd:1-9. Repeatable.",
)
@click.option(
    "--size", type=SIZE, help="The most to take of each dataset.  [default: 4MiB for a PATH]"
)
@click.option("--budget", type=DURATION, help="Time to spend on timing.  [default: the suite's]")
@click.option("--whole", is_flag=True, help="Then measure every byte, however long that takes.")
@spark_option
@out_option
@force_option
@json_option
def command(
    paths: tuple[str, ...],
    suite: str | None,
    codecs: tuple[str, ...],
    size: int | None,
    budget: float | None,
    whole: bool,
    mapper: Mapper | None,
    out: str | None,
    force: bool,
    as_json: bool,
) -> None:
    """Benchmark codecs on datasets, in the framing that Hadoop writes.

    Each PATH (a file, folder, quoted glob or URL) is one dataset, in place of the suite's own.
    Compressed files are measured on their content, Parquet on its pages, and large data on a
    sample. Ctrl-C keeps what was measured. Exits 1 if a codec fails its round trip.
    """
    from codecbench.cli.console import progress_bar
    from codecbench.pages.bench import CSV
    from codecbench.pages.publish import RESULT, report_folder
    from codecbench.results.store import save_result
    from codecbench.workflows.bench import bench

    with report_folder(out, force=force, also=(CSV,)) as folder:
        so_far = None

        def keep(result: "BenchResult") -> None:
            nonlocal so_far
            so_far = result
            save_result(result, folder / RESULT, overwrite=True)

        try:
            with progress_bar() as progress:
                result = bench(
                    paths,
                    suite=suite,
                    codecs=codecs,
                    size=size,
                    budget=budget,
                    whole=whole,
                    progress=progress,
                    on_update=keep,
                    mapper=mapper,
                )
        except KeyboardInterrupt:
            if so_far:
                _report(so_far, folder, as_json)
            raise
        _report(result, folder, as_json)
    if any(measurement.facts.failure for measurement in result.cases):
        click.get_current_context().exit(1)


def _report(result: "BenchResult", folder: Path, as_json: bool) -> None:
    from codecbench.cli.console import print_json
    from codecbench.cli.reporting import deliver, show
    from codecbench.outputs import write_whole
    from codecbench.pages.bench import CSV, page, summary, to_csv

    write_whole(folder / CSV, to_csv(result).encode(errors="surrogateescape"), overwrite=True)
    try:
        print_json(result) if as_json else show(summary(result))
    finally:  # also when stdout is a pipe that has closed
        deliver(folder, result, page(result))
