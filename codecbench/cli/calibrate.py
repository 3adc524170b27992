"""codecbench calibrate"""

from pathlib import Path

import click

from codecbench.cli.console import SIZE, force_option, json_option, print_json, progress_bar


@click.command("calibrate")
@click.option(
    "--target",
    type=click.Choice(["hadoop", "spark", "engine"], case_sensitive=False),
    default="hadoop",
    show_default=True,
    help="The runtime to measure. `engine` is codecbench's own, which runs `shuffle`.",
)
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The file to write.  [default: calibration-TARGET.toml]",
)
@click.option(
    "--sample-size",
    type=SIZE,
    default="1MB",
    show_default=True,
    help="The bytes in each generated sample, from 100kB to 32MB.",
)
@click.option(
    "--rounds",
    type=click.IntRange(1, 100),
    metavar="N",
    default=3,
    show_default=True,
    help="How often each sample is timed.",
)
@force_option
@json_option
def command(
    target: str, output: Path | None, sample_size: int, rounds: int, force: bool, as_json: bool
) -> None:
    """Measure what each codec costs on the Hadoop or Spark at hand.

    A runtime can spend ten times what a codec's library does, so advice rests on these costs.
    codecbench ships a set. Measure your own if your cluster has native libraries or another
    version: run this on an idle machine that has the same installation, then pass the file to
    `tune --calibration`. It takes a few minutes, and nothing is submitted to a cluster.
    """
    from codecbench.cli.reporting import show
    from codecbench.outputs import staged
    from codecbench.pages.calibration import summary
    from codecbench.workflows.calibrate import calibrate, to_toml

    output = output or Path(f"calibration-{target}.toml")
    with staged(output, overwrite=force) as scratch, progress_bar() as progress:
        scratch.touch()  # an unwritable place shows now, not after the measuring
        calibration = calibrate(target, sample_size=sample_size, rounds=rounds, progress=progress)
        scratch.write_text(to_toml(calibration), encoding="utf-8")
    if as_json:
        print_json(calibration)
    else:
        show(summary(calibration))
    click.echo(f"Wrote {output}. Use it with: codecbench tune --calibration FILE", err=True)
