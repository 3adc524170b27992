"""What the commands share: quantities as options, JSON, and the progress bar."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import click

from codecbench.errors import CodecbenchError
from codecbench.progress import Progress, silent
from codecbench.units import parse_duration, parse_rate, parse_size


class Quantity(click.ParamType):  # type: ignore[type-arg]
    """An option with a unit."""

    def __init__(self, name: str, parse: Callable[[str], float]) -> None:
        self.name, self.parse = name, parse

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        try:
            return self.parse(value)
        except CodecbenchError as error:
            self.fail(str(error), param, ctx)


SIZE = Quantity("size", parse_size)
RATE = Quantity("rate", parse_rate)
DURATION = Quantity("duration", parse_duration)

json_option = click.option("--json", "as_json", is_flag=True, help="Print only JSON on stdout.")
force_option = click.option("--force", is_flag=True, help="Replace outputs that already exist.")


def print_json(value: object) -> None:
    from codecbench.results.store import to_json

    click.echo(to_json(value))


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on stderr if that is a terminal, and silence in a pipe."""
    if not sys.stderr.isatty():
        yield silent
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress as Bar

    with Bar(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("Starting", total=None)
        yield lambda step, done, total: bar.update(
            task, description=escape(step), completed=done, total=total
        )
