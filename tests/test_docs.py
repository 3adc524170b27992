"""The manual's commands run, its links lead somewhere, and its references are current.

In a ```console block, each `$ codecbench ...` line is run, a page at a time and in order, in a
scratch folder that holds logs/. One that is meant to fail ends in a comment such as `# exits 1`.
A block that follows a line `<!-- file: NAME -->` is first written to NAME. The page's other
```python blocks then run there as one script. Blocks marked ```sh or ```py are only shown.
"""

import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
import sysconfig
from importlib.util import find_spec
from itertools import takewhile
from pathlib import Path

import click
import msgspec
import pytest

from codecbench.cli.main import cli
from codecbench.datasets.generators import generate
from codecbench.results import cluster, measurements, tune
from codecbench.results.store import load_result

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
BLOCK = re.compile(r"(?:^<!-- file: (.+?) -->\s*)?^```(\w*)\n((?s:.*?))^```", re.MULTILINE)
QUICK = {"cat", "codecs", "compress", "decompress", "index", "inspect", "open", "splits"}


def blocks(page):
    return BLOCK.findall(page.read_text(encoding="utf-8"))


def commands(text, prompt=r"\$ "):
    return re.findall(rf"^{prompt}(codecbench .*)", text.replace("\\\n", ""), re.MULTILINE)


def script(page):
    return "\n".join(text for name, kind, text in blocks(page) if kind == "python" and not name)


def page_id(page):
    return str(page.relative_to(ROOT))


def runnable_pages():
    for page in PAGES:
        lines = [
            line for _, kind, text in blocks(page) if kind == "console" for line in commands(text)
        ]
        java = [line for line in lines if re.search(r" (--verify|--spark|calibrate)\b", line)]
        used = {line.split()[1] for line in lines}
        used.update(re.findall(r"codecbench\.(\w+)\(", script(page)))
        if java:
            mark = pytest.mark.spark if "spark" in " ".join(java) else pytest.mark.hadoop
        else:
            mark = () if used <= QUICK else pytest.mark.slow
        if lines or script(page):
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
    if code := script(page):
        subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)


@pytest.mark.parametrize("page", PAGES, ids=page_id)
def test_commands_that_are_only_shown_use_real_options(page):
    root = click.Context(cli, **cli.context_settings)
    for _, kind, text in blocks(page):
        for line in commands(text, prompt=r"(?:\$ )?") if kind in ("sh", "console") else ():
            words = shlex.split(line, comments=True)
            _, name, *arguments = takewhile(lambda word: word[:1] not in ("|", ">", "&"), words)
            command = cli if name.startswith("-") else cli.get_command(root, name)
            command.make_parser(click.Context(command, root)).parse_args(arguments)


@pytest.mark.parametrize("page", PAGES, ids=page_id)
def test_links_lead_somewhere(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


def prose(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_generated_references_are_current():
    for page, text in runpy.run_path(str(ROOT / "docs/refresh.py"))["references"]().items():
        assert page.read_text(encoding="utf-8") == text, "Run: python docs/refresh.py reference"


@pytest.mark.parametrize(
    ("page", "module"), [("profiles", cluster), ("results", tune), ("results", measurements)]
)
def test_every_field_is_documented(page, module):
    words = set(
        re.findall(r"\w+", " ".join(re.findall("`(.*?)`", prose(ROOT / f"docs/{page}.md"))))
    )
    structs = (each for each in vars(module).values() if isinstance(each, type(msgspec.Struct)))
    own = (struct for struct in structs if struct.__module__ == module.__name__)
    assert {field for struct in own for field in struct.__struct_fields__} - words == set()


def test_the_example_opens_and_names_no_local_path():
    assert load_result(ROOT / "docs/example").measurements.dataset.generated
    for file in (ROOT / "docs/example").iterdir():
        assert not re.search(r"/(tmp|home|root|work|Users)/", file.read_text(encoding="utf-8"))
