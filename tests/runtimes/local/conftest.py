from itertools import count
from textwrap import dedent

import pytest

import codecbench


@pytest.fixture
def shuffle(tmp_path):
    """shuffle(job, input bytes): the run, and the part files joined. A job may be Python source."""
    numbers = count()

    def run(job, data, **options):
        folder = tmp_path / f"run {next(numbers)}"
        folder.mkdir()
        (folder / "input").write_bytes(data)
        if "\n" in job:
            (folder / "job.py").write_text(dedent(job), encoding="utf-8")
            job = folder / "job.py"
        try:
            result = codecbench.shuffle(job, folder / "input", folder / "out", **options)
        except codecbench.CodecbenchError:
            assert {path.name for path in folder.iterdir()} <= {"input", "job.py"}
            raise
        return result, b"".join(p.read_bytes() for p in sorted(folder.glob("out/part-*")))

    return run
