"""The options that describe a job, shared by shuffle, experiment and tune."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from codecbench.cli.console import RATE

Command = Callable[..., None]

_JOB_HELP = "wordcount, sort, grep, group, clean, streaming or a .py file.  [default: wordcount]"
_OPTIONS: dict[str, dict[str, Any]] = {
    "combiner": {"is_flag": True, "default": None, "help": "Run the job's combiner."},
    "delimiter": {
        "metavar": "TEXT",
        "help": r"What separates words or fields; \t is a tab.  [default: white space]",
    },
    "values": {
        "type": click.Choice(["int", "long"], case_sensitive=False),
        "help": "Counts are IntWritable or LongWritable.  [default: int]",
    },
    "pattern": {"metavar": "REGEX", "help": "grep: the matches to count."},
    "field": {"type": int, "metavar": "N", "help": "group: the key's field, from 1.  [default: 1]"},
    "aggregate": {
        "type": click.Choice(["count", "sum", "rows"], case_sensitive=False),
        "help": "group: count rows, add up a field, or pass rows through.  [default: count]",
    },
    "sum_field": {"type": int, "metavar": "N", "help": "group: the field to add up.  [default: 2]"},
    "min_fields": {
        "type": int,
        "metavar": "N",
        "help": "clean: drop lines with fewer fields.  [default: 11]",
    },
    "mapper": {"metavar": "COMMAND", "help": "streaming: the map command."},
    "reducer": {"metavar": "COMMAND", "help": "streaming: the reduce command, or NONE."},
    "combiner_command": {"metavar": "COMMAND", "help": "streaming: the combine command."},
}


def job_options(command: Command) -> Command:
    """Add --job and the job options. The command gets a JobSpec called `job`."""
    return click.option("--job", metavar="JOB", help=_JOB_HELP)(job_details(command))


def job_details(command: Command) -> Command:
    """The same, for a command that takes the job's name as an argument called `job`."""

    @wraps(command)
    def with_spec(job: str | None, **arguments: Any) -> None:
        from codecbench.runtimes.local.jobs import job_spec
        from codecbench.runtimes.settings import canonical, read_site_xml

        given = {name: value for name in _OPTIONS if (value := arguments.pop(name)) is not None}
        if "delimiter" in given:
            given["delimiter"] = given["delimiter"].replace(r"\t", "\t")
        settings = read_site_xml(*arguments.pop("conf")) | canonical(arguments.pop("defines"))
        name = job or ("streaming" if "mapper" in given else "wordcount")
        command(job=job_spec(name, settings=settings, **given), **arguments)

    options = [
        *(click.option(f"--{name.replace('_', '-')}", **how) for name, how in _OPTIONS.items()),
        click.option(
            "-D",
            "defines",
            multiple=True,
            metavar="KEY=VALUE",
            callback=_read_defines,
            help="A Hadoop setting, such as mapreduce.job.reduces=4. Repeatable.",
        ),
        click.option(
            "--conf",
            multiple=True,
            metavar="FILE",
            help="Hadoop settings from a *-site.xml, which -D overrides. Repeatable.",
        ),
    ]
    decorated: Command = with_spec
    for option in reversed(options):
        decorated = option(decorated)
    return decorated


def _read_defines(_: click.Context, __: click.Parameter, texts: list[str]) -> dict[str, str]:
    settings = {}
    for number, text in enumerate(texts, start=1):
        key, equals, value = text.partition("=")
        if not (key.strip() and equals):  # Not quoted, since it might be half of a secret.
            raise click.BadParameter(f"setting {number} is not of the form KEY=VALUE.")
        settings[key] = value
    return settings


def run_options(command: Command) -> Command:
    """Add what a real run of the engine takes: `network`, `disk` and `threads`."""
    for option in (
        click.option(
            "--threads",
            type=int,
            metavar="N",
            help="Cores to keep busy.  [default: all]",
        ),
        click.option(
            "--disk",
            type=RATE,
            help="Limit the total rate of input, spills and output, such as 100MB/s.",
        ),
        click.option("--network", type=RATE, help="Limit the shuffle's total rate, such as 1Gbit."),
    ):
        command = option(command)
    return command
