"""Make the generated parts of the manual again.

python docs/refresh.py reference   commands.md, from --help, and the end of python.md
python docs/refresh.py example     example/, report.png and the summaries shown (needs chromium)
"""

import ast
import inspect
import re
import subprocess
import sys
import tempfile
import textwrap
from collections.abc import Callable
from pathlib import Path

import click

import codecbench
from codecbench.cli.main import SECTIONS, cli

DOCS = Path(__file__).resolve().parent
INTRODUCTION = """\
# Commands

This page is each command's `--help`. To make it again, run `python docs/refresh.py reference`.

- Results go to stdout, and progress and warnings to stderr. `--json` prints only JSON on stdout:
  [Results](results.md) lists its fields. Colour needs a terminal, and `NO_COLOR` turns it off.
- Sizes, rates and durations take units: `128MiB`, `2TB`, `10Gbit`, `200MB/s`, `30s`.
- A SPEC is a [codec](codecs.md)'s `name` or `name:level`.
- The exit status is 0 when done, 1 when a check failed, 2 for bad usage or bad input, 3 when a
  check could not decide, and 130 when interrupted.

| Command | What it does |
|---|---|\
"""
FUNCTIONS = "<!-- The rest is made by: python docs/refresh.py reference -->\n"
# A number after a colon takes only that many lines.
SUMMARY = re.compile(r"(<!-- example summary(?:: (\d+))? -->\s*```text\n)(?s:.*?)^(?=```)", re.M)
CHROMIUM = """chromium --headless --no-sandbox --disable-gpu --disable-quic --no-first-run
    --disable-background-networking --disable-component-update --disable-sync
    --hide-scrollbars --window-size=1280,4000"""


def references() -> dict[Path, str]:
    return {DOCS / "commands.md": _commands(), DOCS / "python.md": _python()}


def _commands() -> str:
    root = click.Context(cli, info_name="codecbench", terminal_width=96, **cli.context_settings)
    summaries = {name: text for section in SECTIONS.values() for name, text in section.items()}
    lines = [INTRODUCTION, *(f"| [{name}](#{name}) | {text} |" for name, text in summaries.items())]
    for name in summaries:
        command = cli.get_command(root, name)
        usage = command.get_help(click.Context(command, root, info_name=name))
        lines.append(f"\n## {name}\n\n```text\n{usage}\n```")
    return "\n".join(lines) + "\n"


def _python() -> str:
    guide = (DOCS / "python.md").read_text(encoding="utf-8").partition(FUNCTIONS)[0]
    public = (getattr(codecbench, name) for name in codecbench.__all__)
    return guide + FUNCTIONS + "".join(map(_entry, filter(inspect.isfunction, public)))


def _entry(function: Callable[..., object]) -> str:
    signature = inspect.signature(function)
    bare = [each.replace(annotation=each.empty) for each in signature.parameters.values()]
    arguments = re.sub(r"<function (\w+) .*?>", r"\1", str(inspect.Signature(bare)))
    # From the source, because each version of Python prints a union in its own way.
    returns = ast.unparse(ast.parse(inspect.getsource(function)).body[0].returns).strip("'")
    call = textwrap.fill(f"{function.__name__}{arguments} -> {returns}", 96, subsequent_indent="  ")
    return f"\n### {function.__name__}\n\n```py\n{call}\n```\n\n{inspect.getdoc(function)}\n"


def example() -> None:
    from PIL import Image  # comes with matplotlib

    folder, picture = DOCS / "example", DOCS / "report.png"
    tune = [sys.executable, "-m", "codecbench", "tune", "--out", folder, "--force"]
    lines = subprocess.check_output(tune, text=True).splitlines(keepends=True)

    def fill(block: re.Match[str]) -> str:
        return block[1] + "".join(lines[: int(block[2] or len(lines))])

    for page in (DOCS / "tutorial.md", DOCS.parent / "README.md"):
        page.write_text(SUMMARY.sub(fill, page.read_text("utf-8")), encoding="utf-8")
    with tempfile.TemporaryDirectory() as scratch:
        shown = Path(scratch, "shown.html")
        shown.write_text(_excerpt((folder / "report.html").read_text("utf-8")), encoding="utf-8")
        options = [f"--user-data-dir={scratch}/profile", f"--screenshot={picture}"]
        subprocess.run([*CHROMIUM.split(), *options, shown.as_uri()], check=True)
    image = Image.open(picture).convert("RGB")
    foot = image.point(lambda level: 255 - level).getbbox()[3]
    image = image.crop((20, 0, image.width - 20, foot + 24))
    image.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=2).save(picture, optimize=True)


def _excerpt(report: str) -> str:
    """The answers and the first row of charts."""
    sections = re.split("(?=<h2>)", report)
    return sections[0] + next(section for section in sections if "<svg" in section)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["reference"]:
            for path, content in references().items():
                path.write_text(content, encoding="utf-8")
        case ["example"]:
            example()
        case _:
            sys.exit(__doc__)
