"""Make the generated parts of the manual again.

python docs/refresh.py commands    docs/commands.md, from --help
python docs/refresh.py example     docs/example/ and docs/report.png (needs chromium)
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import click

from codecbench.cli.main import SECTIONS, cli

DOCS = Path(__file__).resolve().parent
INTRODUCTION = """\
# Commands

This page is each command's `--help`. To make it again, run `python docs/refresh.py commands`.

Results go to stdout, and progress and warnings to stderr. Sizes and rates take units: `128MiB`,
`2TB`, `10Gbit`, `200MB/s`. A codec is `name` or `name:level`. The exit status is 0 when done, 1
when a check failed, 2 for bad usage or bad input, and 3 when a check could not decide.

| Command | What it does |
|---|---|\
"""
CHROMIUM = """chromium --headless --no-sandbox --disable-gpu --disable-quic --no-first-run
    --disable-background-networking --disable-component-update --disable-sync
    --hide-scrollbars --window-size=1280,800"""


def commands_page() -> str:
    root = click.Context(cli, info_name="codecbench", terminal_width=96, **cli.context_settings)
    summaries = {name: text for section in SECTIONS.values() for name, text in section.items()}
    lines = [INTRODUCTION, *(f"| [{name}](#{name}) | {text} |" for name, text in summaries.items())]
    for name in summaries:
        command = cli.get_command(root, name)
        usage = command.get_help(click.Context(command, root, info_name=name))
        lines.append(f"\n## {name}\n\n```text\n{usage}\n```")
    return "\n".join(lines) + "\n"


def commands() -> None:
    (DOCS / "commands.md").write_text(commands_page(), encoding="utf-8")


def example() -> None:
    from PIL import Image  # comes with matplotlib

    folder, picture = DOCS / "example", DOCS / "report.png"
    subprocess.run(
        [sys.executable, "-m", "codecbench", "tune", "--out", folder, "--force"], check=True
    )
    with tempfile.TemporaryDirectory() as profile:
        options = [f"--user-data-dir={profile}", f"--screenshot={picture}"]
        subprocess.run([*CHROMIUM.split(), *options, (folder / "report.html").as_uri()], check=True)
    palette = Image.open(picture).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE)
    palette.save(picture, optimize=True)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["commands"]:
            commands()
        case ["example"]:
            example()
        case _:
            sys.exit(__doc__)
