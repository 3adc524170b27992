"""codecbench tune"""

from typing import TYPE_CHECKING, Any

import click

from codecbench.cli.console import (
    DURATION,
    SIZE,
    force_option,
    json_option,
    print_json,
    progress_bar,
)
from codecbench.cli.job_options import job_options
from codecbench.cli.profile_options import profile_options
from codecbench.cli.reporting import deliver, out_option, show
from codecbench.cli.scale_out import master_option, spark_settings

if TYPE_CHECKING:
    from codecbench.runtimes.local.jobs import JobSpec


@click.command()
@click.argument("paths", metavar="[PATH]...", nargs=-1)
@click.option(
    "--target",
    type=click.Choice(["hadoop", "spark"], case_sensitive=False),
    help="What runs the job. By default Hadoop, unless the data, history or settings are Spark's.",
)
@click.option(
    "--codec",
    "codecs",
    multiple=True,
    metavar="SPEC",
    help="Try only these, such as zstd:3, beside no compression and those in use. Repeatable.",
)
@profile_options
@click.option("--dataset-size", type=SIZE, help="The whole dataset as stored, if PATH is a part.")
@click.option("--file-size", type=SIZE, help="Each of its files, if unlike those in PATH.")
@click.option(
    "--history",
    multiple=True,
    metavar="PATH",
    help="A past run: pasted counters, a .jhist or a Spark event log, or its settings. Repeatable.",
)
@click.option(
    "--verify", is_flag=True, help="Try the advice on a sample, on the real runtime here."
)
@click.option(
    "--submit", is_flag=True, help="Verify on the cluster that your Hadoop is set up for."
)
@click.option(
    "--budget", type=DURATION, default="10s", show_default=True, help="About how long to measure."
)
@click.option("--whole", is_flag=True, help="Then measure every byte, however long that takes.")
@spark_settings
@job_options
@master_option
@out_option
@force_option
@json_option
def command(
    job: "JobSpec",
    settings: dict[str, str],
    profile: dict[str, Any],
    out: str | None,
    force: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Recommend a codec for a job's input, map output and reduce output.

    PATH is a file, folder, glob or URL, plain or compressed. With none, generated logs stand for
    a dataset of 1 TB.

    \b
      codecbench tune logs/ --dataset-size 2TB --nodes 40
      codecbench tune logs/ --job sort --objective time --network 1Gbit
      codecbench tune logs/ --history counters.txt --verify
    """
    from codecbench.pages import tune as pages
    from codecbench.pages.publish import report_folder
    from codecbench.runtimes.local.jobs import JobSpec
    from codecbench.workflows.tune import tune

    # If no job was described, a history chooses the one that stands in for it.
    described = click.get_current_context().params["job"] or job != JobSpec(settings=job.settings)
    with report_folder(out, force=force) as folder:
        with progress_bar() as progress:
            result = tune(
                job=job if described else None,
                settings=job.settings | settings,
                progress=progress,
                **profile,
                **options,
            )
        if as_json:
            print_json(result)
        else:
            show(pages.summary(result))
        deliver(folder, result, pages.page(result))
