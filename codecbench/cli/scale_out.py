"""The --spark option, for the commands that can spread their work over a cluster."""

import click

from codecbench.scale_out import Mapper


def _open_mapper(ctx: click.Context, param: click.Parameter, master: str | None) -> Mapper | None:
    if master is None:
        return None
    from codecbench.runtimes.spark.mapper import SparkMapper

    return ctx.with_resource(SparkMapper(master))


spark_option = click.option(
    "--spark",
    "mapper",
    metavar="MASTER",
    callback=_open_mapper,
    help="Run the heavy work as Spark tasks: yarn, spark://HOST:PORT or local[4]. "
    "The executors must see the data at the same paths.",
)
