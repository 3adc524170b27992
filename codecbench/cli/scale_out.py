"""The options that concern Spark: --spark, and its settings among those of a job."""

from collections.abc import Callable
from functools import partial, wraps
from typing import Any

import click

from codecbench.scale_out import Mapper


def _open_mapper(ctx: click.Context, param: click.Parameter, master: str | None) -> Mapper | None:
    if master is None:
        return None
    from codecbench.runtimes.spark.mapper import SparkMapper

    return ctx.with_resource(SparkMapper(master))


_option = partial(
    click.option,
    "--spark",
    metavar="MASTER",
    help="Run the heavy work as Spark tasks: yarn, spark://HOST:PORT or local[4]. "
    "The executors must see the data at the same paths.",
)
master_option = _option()
spark_option = _option("mapper", callback=_open_mapper)


def spark_settings(command: Callable[..., None]) -> Callable[..., None]:
    """Take Spark's own from -D and --conf before the job options see them, as `settings`."""

    @wraps(command)
    def split(defines: dict[str, str], conf: tuple[str, ...], **arguments: Any) -> None:
        from codecbench.runtimes.spark.history import is_spark_history
        from codecbench.runtimes.spark.settings import read_defaults

        files = [path for path in conf if is_spark_history(path)]
        given = {key: value for key, value in defines.items() if key.lower().startswith("spark.")}
        settings = {key: value for path in files for key, value in read_defaults(path).items()}
        if files or given:
            arguments["target"] = arguments["target"] or "spark"
        command(
            settings=settings | given,
            defines={key: value for key, value in defines.items() if key not in given},
            conf=[path for path in conf if path not in files],
            **arguments,
        )

    return split
