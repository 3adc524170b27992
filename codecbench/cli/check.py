"""codecbench check"""

from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

import click

from codecbench.cli.console import DURATION, force_option, json_option

if TYPE_CHECKING:
    from codecbench.results.check import CheckResult

JUNIT = "junit.xml"
STATUS = {"pass": 0, "regressed": 1, "inconclusive": 3, "not comparable": 3}


@click.command("check")
@click.option(
    "--against",
    metavar="PYTHON",
    help="The python of a baseline environment, to run in pairs with this one.",
)
@click.option(
    "--baseline", metavar="RESULT", help="A stored result: ours, or pytest-benchmark's JSON."
)
@click.option(
    "--current", metavar="RESULT", help="Compare this with --baseline, and measure nothing."
)
@click.option("--update", is_flag=True, help="Measure, and write the --baseline.")
@click.option(
    "--suite",
    metavar="NAME|FILE",
    help="quick, standard, ci, or a TOML file.  [default: the baseline's, or ci]",
)
@click.option("--exact", is_flag=True, help="Only round trips and sizes. Works on any machine.")
@click.option(
    "--limit",
    "limits",
    multiple=True,
    metavar="[CASE=]PERCENT",
    help="The slowdown that fails, for all cases or those that match: 8% or '*/bzip2*=15%'. "
    "Repeatable.  [default: the suite's, or 5% paired and 50% stored]",
)
@click.option("--budget", type=DURATION, help="Time to spend on timing.  [default: the suite's]")
@click.option(
    "--out",
    type=click.Path(file_okay=False),
    metavar="DIR",
    help="Folder for report.md (for a pull request), junit.xml, report.html and result.json.",
)
@force_option
@json_option
def command(
    against: str | None,
    baseline: str | None,
    current: str | None,
    update: bool,
    suite: str | None,
    exact: bool,
    limits: tuple[str, ...],
    budget: float | None,
    out: str | None,
    force: bool,
    as_json: bool,
) -> None:
    """Fail if compression got slower or larger, or no longer gives the data back.

    A slowdown fails only if it is both statistically significant and over the limit.
    Exits 0 for a pass, 1 for a regression, and 3 if inconclusive or not comparable.
    """
    from codecbench.cli.console import print_json, progress_bar
    from codecbench.formats.storage import redact
    from codecbench.pages.publish import report_folder
    from codecbench.workflows.check import check, refuse_with, update_baseline

    if update:
        refuse_with("update", update, against=against, current=current, limit=limits, out=out)
        if not baseline:
            raise click.UsageError("--update needs --baseline FILE.")
        with progress_bar() as progress:
            new = update_baseline(
                baseline, suite=suite, exact=exact, budget=budget, progress=progress
            )
        print_json(new) if as_json else click.echo(
            f"Wrote {redact(baseline)}: {len(new.cases)} cases."
        )
        return

    with report_folder(out, force=force, also=(JUNIT,)) if out else nullcontext() as folder:
        with progress_bar() as progress:
            result = check(
                baseline,
                against=against,
                current=current,
                suite=suite,
                exact=exact,
                limits=_by_pattern(limits),
                budget=budget,
                progress=progress,
            )
        _report(result, folder, as_json)
    click.get_current_context().exit(STATUS[result.verdict])


def _by_pattern(limits: tuple[str, ...]) -> dict[str, str]:
    """The limit for all cases goes first, so that one for some cases wins over it."""
    parts = sorted((limit.rpartition("=") for limit in limits), key=lambda part: bool(part[0]))
    return {pattern.strip() or "*": percent for pattern, _, percent in parts}


def _report(result: "CheckResult", folder: Path | None, as_json: bool) -> None:
    from codecbench.cli.console import print_json
    from codecbench.cli.reporting import deliver, show
    from codecbench.outputs import write_whole
    from codecbench.pages.check import page, summary, to_junit

    try:
        print_json(result) if as_json else show(summary(result))
    finally:  # also when stdout is a pipe that has closed
        if folder:
            write_whole(folder / JUNIT, to_junit(result), overwrite=True)
            deliver(folder, result, page(result))
