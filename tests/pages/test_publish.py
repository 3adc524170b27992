import json
from pathlib import Path

import pytest

from codecbench.errors import CodecbenchError
from codecbench.pages.publish import publish, report_folder
from codecbench.render import document as doc
from codecbench.results.base import Result

PAGE = doc.Document("Données", [doc.Paragraph("text")])


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_folder_gets_the_three_files_and_nothing_else():
    with report_folder("a/b") as folder:
        assert "<h1>Données</h1>" in publish(folder, Result(), PAGE).read_text("utf-8")
    assert {path.name for path in folder.iterdir()} == {"report.html", "report.md", "result.json"}
    assert json.loads((folder / "result.json").read_bytes())["schema_version"] == 1


@pytest.mark.parametrize("name", ["report.html", "report.md", "result.json", "result.csv"])
def test_an_old_report_is_refused_before_the_work_starts(name):
    Path(name).write_text("mine")
    with pytest.raises(CodecbenchError, match=f"{name} already exists.*--force"):
        report_folder(".", also=("result.csv",)).__enter__()
    assert Path(name).read_text() == "mine"


def test_force_replaces_the_report_alone():
    Path("report.md").write_text("old")
    Path("notes.txt").write_text("mine")
    with report_folder(".", force=True) as folder:
        publish(folder, Result(), PAGE)
    assert Path("report.md").read_text("utf-8") == "# Données\n\ntext\n"
    assert Path("notes.txt").read_text() == "mine"


def test_runs_with_no_out_get_a_folder_each():
    with report_folder() as first, report_folder(force=True) as second:
        assert (first.name, second.name) == ("codecbench-report", "codecbench-report-2")


@pytest.mark.parametrize("out", [None, "out"])
def test_a_failed_run_leaves_no_folder(out):
    with pytest.raises(KeyboardInterrupt), report_folder(out):
        raise KeyboardInterrupt
    assert not list(Path().iterdir())
