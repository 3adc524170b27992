"""codecbench report"""

from typing import Any

import click

from codecbench.cli.console import force_option, json_option, print_json
from codecbench.cli.profile_options import profile_options
from codecbench.cli.reporting import deliver, out_option, show
from codecbench.errors import CodecbenchError


@click.command("report")
@click.argument("paths", nargs=-1, required=True, metavar="RESULT...")
@profile_options
@out_option
@force_option
@json_option
def command(
    paths: tuple[str, ...], profile: dict[str, Any], out: str | None, force: bool, as_json: bool
) -> None:
    """Draw a stored result again, without measuring.

    RESULT is a result.json, or the folder that holds one. A result of tune is advised afresh for
    any cluster, price or objective given here, and keeps the rest of its own. Two results of
    bench give a comparison, and more give a trend; result.json is then the last of them.
    """
    from codecbench.pages.publish import report_folder
    from codecbench.pages.reports import pages_of
    from codecbench.results.bench import BenchResult
    from codecbench.results.store import load_result
    from codecbench.results.tune import TuneResult

    results = [load_result(path) for path in paths]
    benches = [result for result in results if isinstance(result, BenchResult)]
    for path, result in zip(paths, results, strict=True):
        if results[1:] and not isinstance(result, BenchResult):
            raise CodecbenchError(
                f"{path} is not from bench, and only results of bench can be drawn together. "
                "Give it on its own."
            )
    result = results[-1]
    if isinstance(result, TuneResult):
        from codecbench.advice.what_if import readvise

        # Even with no option, so that the answers and the slider come from the same model.
        try:
            result = readvise(result, **profile)
        except (ArithmeticError, LookupError, ValueError) as error:
            raise CodecbenchError(
                f"{paths[-1]}: its measurements cannot be priced ({error!r}). Was the file "
                "edited? Run tune again."
            ) from error
    elif profile:
        raise CodecbenchError(
            f"{paths[-1]} is not from tune, so it has no cluster or objective to change. "
            "Leave those options out."
        )
    with report_folder(out, force=force) as folder:
        if benches[1:]:
            from codecbench.pages.bench_history import comparison

            page = summary = comparison(benches)
        else:
            page, summary = pages_of(result).page(result), pages_of(result).summary(result)
        try:
            print_json(result) if as_json else show(summary)
        finally:  # also when stdout is a pipe that has closed
            deliver(folder, result, page)
