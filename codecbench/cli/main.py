"""The entry point: finds the command, and turns expected failures into messages."""

import gc
import os
import signal
import sys
import warnings
from importlib import import_module

import click

from codecbench.errors import CodecbenchError, suggest
from codecbench.version import VERSION

# The summaries stand here so that --help imports no command.
SECTIONS = {
    "Choose codecs": {
        "tune": "Recommend a codec for each stage of a job, from your data.",
        "report": "Draw a stored result again, for another cluster or objective.",
        "calibrate": "Measure what each codec costs on the Hadoop or Spark at hand.",
    },
    "Measure": {
        "shuffle": "Run a MapReduce job locally and print Hadoop's counters.",
        "experiment": "Run a job under several codecs and lay the runs side by side.",
        "bench": "Benchmark codecs on datasets.",
        "check": "Fail if compression got slower or larger.",
    },
    "Files": {
        "cat": "Print files, decompressed.",
        "compress": "Compress or recompress files and folders.",
        "decompress": "Decompress files and folders.",
        "index": "Index compressed files, so that they can be split.",
        "splits": "Show how Hadoop would split the input.",
        "inspect": "Check the health of a data folder.",
        "codecs": "List the codecs.",
    },
}
COMMANDS = [name for section in SECTIONS.values() for name in section]


class LazyGroup(click.Group):
    """Imports only the command that runs."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in COMMANDS:
            ctx.fail(f"There is no command called {cmd_name}. {suggest(cmd_name, COMMANDS)}")
        command: click.Command = import_module(f"codecbench.cli.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl(list(commands.items()))

    def invoke(self, ctx: click.Context) -> None:
        try:
            with warnings.catch_warnings():
                warnings.showwarning = lambda text, *_: click.echo(f"Warning: {text}", err=True)
                super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly, as a reader such as `head` expects
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            ctx.exit(130)
        except (CodecbenchError, OSError) as error:
            from codecbench.formats.storage import redact

            message = str(error)
            if isinstance(error, OSError) and error.filename:
                message = f"{error.filename}: {error.strerror}."
            click.echo(redact(f"Error: {message}"), err=True)
            ctx.exit(2)


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(VERSION, prog_name="codecbench")
def cli() -> None:
    """Which compression codec to use at each stage of a Hadoop or Spark job."""


def main() -> None:
    gc.set_threshold(50_000)  # collecting during imports finds nothing
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads only slow start-up
    for stop in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(stop) != signal.SIG_IGN:  # as it is under nohup
            signal.signal(stop, signal.default_int_handler)  # clean up as for Ctrl-C
    if not sys.stdout:
        print("Error: standard output is closed. Send it to /dev/null instead.", file=sys.stderr)
        sys.exit(2)
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        cli(prog_name="codecbench")
    finally:
        gc.freeze()  # nor does collecting at exit
