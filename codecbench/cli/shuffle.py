from typing import TYPE_CHECKING, Any

import click

from codecbench.cli.console import json_option, print_json, progress_bar
from codecbench.cli.job_options import job_details, run_options

if TYPE_CHECKING:
    from codecbench.runtimes.local.jobs import JobSpec


@click.command("shuffle")
@click.argument("job")
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@click.argument("output")
@click.option("--map-codec", metavar="SPEC", help="Compress map output, whatever -D says.")
@click.option("--output-codec", metavar="SPEC", help="Compress the part files, whatever -D says.")
@job_details
@run_options
@json_option
def command(job: "JobSpec", inputs: list[str], output: str, as_json: bool, **how: Any) -> None:
    """Run a MapReduce job locally and print Hadoop's counters.

    JOB is wordcount, sort, grep, group, clean, streaming, or a Python file. INPUT is files, folders
    or globs. OUTPUT is a new folder for the part files.

    \b
    codecbench shuffle wordcount logs/ out --combiner --map-codec snappy
    codecbench shuffle sort logs/ out -D mapreduce.job.reduces=4
    codecbench shuffle streaming logs/ out --mapper "cut -f1" --reducer "uniq -c"
    """
    from codecbench.workflows.shuffle import shuffle

    with progress_bar() as progress:
        run = shuffle(job, inputs, output, progress=progress, **how)
    if as_json:
        print_json(run)
        return

    from codecbench.cli.reporting import show
    from codecbench.pages.counters import hadoop_layout, phases

    click.echo(hadoop_layout(run) + "\n")
    show(phases(run))
