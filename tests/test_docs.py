"""The manual's commands run, its links lead somewhere, and its command reference is current.

In a ```console block, each `$ codecbench ...` line is run, a page at a time and in order, in a
scratch folder that holds logs/. One that is meant to fail ends in a comment such as `# exits 1`.
A block that follows a line `<!-- file: NAME -->` is first written to NAME.
"""

import os
import re
import runpy
import shlex
import shutil
import subprocess
import sysconfig
from importlib.util import find_spec
from itertools import takewhile
from pathlib import Path

import click
import pytest

from codecbench.cli.main import cli
from codecbench.datasets.generators import generate

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
BLOCK = re.compile(r"(?:^<!-- file: (.+?) -->\s*)?^```(\w*)\n((?s:.*?))^```", re.MULTILINE)
QUICK = {"cat", "codecs", "compress", "decompress", "index", "inspect", "splits"}


def blocks(page):
    return BLOCK.findall(page.read_text(encoding="utf-8"))


def commands(text, prompt=r"\$ "):
    return re.findall(rf"^{prompt}(codecbench .*)", text.replace("\\\n", ""), re.MULTILINE)


def page_id(page):
    return str(page.relative_to(ROOT))


def runnable_pages():
    for page in PAGES:
        lines = [
            line for _, kind, text in blocks(page) if kind == "console" for line in commands(text)
        ]
        java = [line for line in lines if re.search(r" (--verify|--spark|calibrate)\b", line)]
        if java:
            mark = pytest.mark.spark if "spark" in " ".join(java) else pytest.mark.hadoop
        else:
            mark = () if {line.split()[1] for line in lines} <= QUICK else pytest.mark.slow
        if lines:
            yield pytest.param(page, bool(java), marks=mark, id=page_id(page))


@pytest.mark.parametrize(("page", "needs_java"), list(runnable_pages()))
def test_the_commands_run(page, needs_java, tmp_path, need):
    if needs_java:
        need(find_spec("pyspark") and shutil.which("java"), "the spark extra and Java")
    (tmp_path / "logs").mkdir()
    for part in range(2):
        (tmp_path / f"logs/part-0000{part}").write_bytes(generate("logs", 2_000_000, seed=part))
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    for name, kind, text in blocks(page):
        if name:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text, encoding="utf-8")
        for line in commands(text) if kind == "console" else ():
            done = subprocess.run(
                line,
                shell=True,
                cwd=tmp_path,
                env=os.environ | {"PATH": path},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
            )
            allowed = re.findall(r"\d", line.partition("# exits")[2]) or ["0"]
            assert str(done.returncode) in allowed, f"{line}\n{done.stderr}"
            # A pipe hides the status of its first command.
            assert "2" in allowed or "Error:" not in done.stderr, f"{line}\n{done.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=page_id)
def test_commands_that_are_only_shown_use_real_options(page):
    root = click.Context(cli)
    for _, kind, text in blocks(page):
        for line in commands(text, prompt=r"(?:\$ )?") if kind in ("sh", "console") else ():
            words = shlex.split(line, comments=True)
            _, name, *arguments = takewhile(lambda word: word[:1] not in ("|", ">", "&"), words)
            command = cli if name.startswith("-") else cli.get_command(root, name)
            command.make_parser(click.Context(command, root)).parse_args(arguments)


@pytest.mark.parametrize("page", PAGES, ids=page_id)
def test_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_command_reference_is_current():
    current = runpy.run_path(str(ROOT / "docs/refresh.py"))["commands_page"]()
    stored = (ROOT / "docs/commands.md").read_text(encoding="utf-8")
    assert stored == current, "Run: python docs/refresh.py commands"
