from typing import TYPE_CHECKING, Any

import click

from codecbench.cli.console import force_option, json_option, print_json, progress_bar
from codecbench.cli.job_options import job_details, run_options
from codecbench.cli.reporting import deliver, out_option, show

if TYPE_CHECKING:
    from codecbench.runtimes.local.jobs import JobSpec


@click.command("experiment")
@click.argument("job")
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@click.option(
    "--map-codec",
    "map_codecs",
    multiple=True,
    metavar="SPEC",
    help="A codec to try for the map output. Repeatable.",
)
@click.option(
    "--output-codec",
    "output_codecs",
    multiple=True,
    metavar="SPEC",
    help="A codec to try for the part files. Repeatable.",
)
@click.option(
    "--repeats", type=click.IntRange(1), default=3, metavar="N", help="Runs of each.  [default: 3]"
)
@click.option("--no-combiner", is_flag=True, help="Never run the job's combiner.")
@job_details
@run_options
@out_option
@force_option
@json_option
def command(
    job: "JobSpec",
    inputs: list[str],
    no_combiner: bool,
    out: str | None,
    force: bool,
    as_json: bool,
    **how: Any,
) -> None:
    """Run a job under several codecs and lay the runs side by side.

    JOB and INPUT are as for shuffle. Every map-output codec is run with every output codec, with
    the combiner off and on unless --combiner or --no-combiner picks one. With no codec named, it
    tries none, snappy, lz4, zstd:3 and gzip:6 on the map output.

    \b
    codecbench experiment wordcount logs/ --network 100Mbit
    codecbench experiment sort logs/ --output-codec gzip --output-codec zstd --disk 50MB/s
    """
    from codecbench.pages.experiment import page, summary
    from codecbench.pages.publish import report_folder
    from codecbench.workflows.experiment import experiment

    # A combiner command turns the combiner on by itself, so it does not count as a choice.
    always = job.combiner and not job.combiner_command
    if always and no_combiner:
        raise click.UsageError("Give --combiner or --no-combiner, or neither to try both.")
    combiner = True if always else False if no_combiner else None
    with report_folder(out, force=force) as folder:
        with progress_bar() as progress:
            result = experiment(job, inputs, combiner=combiner, progress=progress, **how)
        try:
            print_json(result) if as_json else show(summary(result))
        finally:  # also when stdout is a pipe that has closed
            deliver(folder, result, page(result))
