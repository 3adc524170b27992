import subprocess
import sys
import tomllib
from pathlib import Path

import codecbench

ROOT = Path(__file__).parent.parent


def test_every_package_is_listed_for_the_wheel():
    """One that is not works in a checkout, and is missing once installed."""
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]
    found = {
        ".".join((name, *path.parent.relative_to(ROOT / folder).parts))
        for name, folder in settings["package-dir"].items()
        for path in (ROOT / folder).rglob("*.py")
    }
    assert set(settings["packages"]) == found


def test_every_public_name_can_be_imported():
    assert all(callable(getattr(codecbench, name)) for name in codecbench.__all__)


def test_importing_and_help_load_nothing_heavy():
    script = """
import sys
from codecbench.cli.main import COMMANDS, cli
for name in COMMANDS:
    cli([name, "--help"], standalone_mode=False)
print("Loaded:", *{"numba", "numpy", "matplotlib", "pyarrow", "pyspark"} & set(sys.modules))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.endswith("Loaded:\n"), done.stdout[-100:] + done.stderr
