"""codecbench codecs."""

import click

from codecbench.cli.console import json_option, print_json
from codecbench.cli.reporting import show


@click.command("codecs")
@json_option
def command(as_json: bool) -> None:
    """List the codecs: what each is, what Hadoop needs for it, and the library behind it here."""
    from codecbench.codecs import all_codecs
    from codecbench.pages.codecs import codec_facts, codecs_document

    if as_json:
        print_json({"codecs": [codec_facts(codec) for codec in all_codecs()]})
    else:
        show(codecs_document(all_codecs()))
