"""The tune report, read back as a reader or a browser would."""

import copy
import json
import re
import subprocess
from html import unescape
from html.parser import HTMLParser
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from msgspec.structs import replace

import codecbench
from codecbench.pages import tune as pages
from codecbench.render import html, markdown, terminal
from codecbench.render.cells import visible
from codecbench.results.base import STAGES
from codecbench.results.history import JobHistory
from codecbench.results.measurements import StageSamples
from codecbench.results.store import save_result
from codecbench.results.trial import Trial
from codecbench.results.tune import Check, Verification
from codecbench.units import format_dollars, format_duration, format_size, parse_rate
from tests.advice import fixed

HOSTILE = "<img src=x onerror=alert(1)>|*a* [b](c) `d` {{7*7}} \x1b[2J\n日志.log"


def tags(page):
    found = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(page)
    return found


def answers(fragment):
    shown = re.findall(r'class="answer"><strong>(.*?)<', fragment)
    return [codec.replace("no compression", "none") for codec in shown]


def summary(result, width=1000):
    return terminal.render(pages.summary(result), width=width)


def remeasured(result, change):
    """The advice after `change` has been at a copy of the measurements."""
    result = replace(result, measurements=copy.deepcopy(result.measurements))
    change(result.measurements)
    return codecbench.readvise(result)


def named(result, name):
    def rename(measurements):
        measurements.dataset = replace(measurements.dataset, names=[name])
        measurements.job.name = name
        measurements.notes = [name]
        measurements.history = JobHistory(
            source=name, target="hadoop", settings={name: name}, counters={name: 1}
        )

    return remeasured(replace(result, cluster=replace(result.cluster, name=name)), rename)


@pytest.fixture(scope="module")
def tuned():
    measured = fixed.measurements(text=fixed.TEXT | fixed.ZSTD, shuffle=fixed.SHUFFLE)
    return fixed.advice(measured, network="3Gbit")


@pytest.fixture(scope="module")
def page(tuned):
    return html.render(pages.page(tuned))


def test_the_three_answers_come_first(tuned, page):
    plan = [tuned.stages[stage].recommended for stage in STAGES]
    assert answers(page.partition("<h2>")[0]) == plan
    opening = markdown.render(pages.page(tuned)).partition("##")[0]
    assert re.findall(r"\*\*(.*?)\*\*", opening.replace("no compression", "none")) == plan
    rows = summary(tuned).partition("\n-----")[2].splitlines()[1:4]
    assert [re.split(r"  +", row)[1] for row in rows] == plan


def test_the_settings_are_shown_exactly(tuned, page):
    shown = [unescape(code) for code in re.findall(r"<code>(.*?)</code>", page, re.DOTALL)]
    fenced = MarkdownIt().parse(markdown.render(pages.page(tuned)))
    for snippet in tuned.config.snippets:
        assert snippet.text in shown
        assert f"{snippet.text}\n" in [token.content for token in fenced]
    assert tuned.config.snippets[0].text in summary(tuned, width=40)


def test_every_candidate_is_listed_with_its_interval(tuned):
    text = markdown.render(pages.page(tuned)).replace("*", "").partition("## Every candidate")[2]
    for stage, section in zip(STAGES, text.split("\n### ")[1:], strict=False):
        for each in tuned.stages[stage].candidates:
            size = re.search(rf"^\| {each.codec} +\|(.*?)\|", section, re.MULTILINE)[1]
            assert format_size(each.stored_bytes) in size
            assert format_size(each.stored_bytes_interval[1]) in size


def test_the_page_needs_no_network(page):
    assert not re.search(r"https?:|url\(|@import", page)
    assert not [tag for tag, names in tags(page) if {"src", "href", "xlink:href"} & names.keys()]
    assert "default-src 'none'" in page
    assert page.count("<svg") == 12


@pytest.mark.parametrize(
    ("objective", "spell"),
    [
        ("cost", lambda each: format_dollars(each.dollars_a_month)),
        ("time", lambda each: format_duration(each.seconds)),
    ],
)
def test_each_stop_of_the_slider_is_the_advice_for_that_network(tuned, objective, spell):
    page = html.render(pages.page(codecbench.readvise(tuned, objective=objective)))
    stops = re.findall(r'data-stop="(.*?)"( hidden)?(.*?)(?=data-stop=|<svg)', page, re.DOTALL)
    assert [label for label, hidden, _ in stops if not hidden] == ["3 Gbit/s (this cluster)"]
    for label, _, stop in stops:
        network = parse_rate(label.removesuffix(" (this cluster)"))
        advice = codecbench.readvise(tuned, objective=objective, network=network)
        assert answers(stop) == [advice.stages[stage].recommended for stage in STAGES]
        for stage, card in zip(STAGES, stop.split("<section")[1:], strict=True):
            figures = re.findall(r'<dt>(.*?)</dt>.*?class="plain">(.*?)<', card, re.DOTALL)
            assert len(figures) == 4
            for codec, figure in figures:
                assert figure == spell(advice.stages[stage].candidate(codec))
    assert len({tuple(answers(stop)) for _, _, stop in stops}) > 1


@pytest.mark.slow
def test_the_slider_moves_in_a_browser(page, tmp_path, tool):
    """The page's own script runs under its policy, and a second one plays the reader."""
    reader = (
        '<script nonce="reader">const range = document.querySelector("input"); range.value = 0;'
        'range.dispatchEvent(new Event("input"));</script></body>'
    )
    played = page.replace("script-src", "script-src 'nonce-reader'").replace("</body>", reader)
    (tmp_path / "report.html").write_text(played, encoding="utf-8")
    flags = """--headless --no-sandbox --disable-gpu --disable-quic --no-first-run --disable-sync
        --disable-background-networking --disable-component-update --dump-dom"""
    profile, address = f"--user-data-dir={tmp_path}/profile", (tmp_path / "report.html").as_uri()
    dom = subprocess.check_output([tool("chromium"), *flags.split(), profile, address]).decode()
    stops = [names for _, names in tags(dom) if "data-stop" in names]
    assert [stop["data-stop"] for stop in stops if "hidden" not in stop] == ["10 Mbit/s"]
    assert "<output>10 Mbit/s</output>" in dom


def test_names_stay_text(tuned):
    hostile, plain = named(tuned, HOSTILE), named(tuned, "plain")
    github = MarkdownIt("commonmark").enable("table")
    for render in (html.render, lambda document: github.render(markdown.render(document))):
        odd, usual = (render(pages.page(result)) for result in (hostile, plain))
        assert [tag for tag, _ in tags(odd)] == [tag for tag, _ in tags(usual)]
        assert unescape(odd).count(visible(HOSTILE)) >= 8
    assert summary(hostile).replace("\n", "").isprintable()
    assert visible(HOSTILE) in summary(hostile)


@pytest.mark.parametrize("width", [80, 100])
def test_only_lines_to_paste_are_wider_than_the_terminal(tuned, width):
    shown = summary(replace(tuned, verification=verification(tuned)), width)
    wide = [line for line in shown.splitlines() if len(line) > width]
    assert [line for line in wide if not line.startswith(("-D ", "codecbench "))] == []


def test_a_map_only_job_has_two_answers(tuned):
    def drop_the_shuffle(measurements):
        measurements.job.reducers, measurements.job.combined_shares = 0, {}
        measurements.stages["map_output"] = StageSamples()

    result = remeasured(tuned, drop_the_shuffle)
    page = html.render(pages.page(result))
    assert answers(page)[1] == "no data"
    assert page.count("<svg") == 8
    assert re.search(r"Shuffle +no data.*\nJob output", summary(result))


def test_a_history_puts_each_stage_beside_today(tuned):
    def add_history(measurements):
        measurements.history = JobHistory(
            source="job.txt", target="hadoop", cpu_seconds=90, task_seconds=100
        )
        measurements.stages["input"].current = tuned.stages["input"].recommended
        measurements.stages["reduce_output"].current = "none"

    result = remeasured(tuned, add_history)
    today = summary(result).partition("Against today\n")[2]
    saved = format_dollars(result.stages["reduce_output"].change.dollars_a_month)
    assert re.search(r"Input .* keep what you have", today)
    assert re.search(r"Map output +not known", today)
    assert re.search(rf"Reduce output +none .* -{re.escape(saved)}", today)
    assert f"Against today, the advice saves {saved} a month." in summary(result)
    assert re.search(r"CPU-bound\. .*90%", today)


def verification(result, notes=()):
    trial = Trial(
        runtime="Hadoop 9",
        wall_seconds=[7, 9, 8],
        cpu_seconds=[4, 5, 60],
        stored_bytes={"input": 2000, "map_output": 1000, "reduce_output": 0},
        counters={},
    )
    check = Check(
        role="best without prerequisites",
        plan=result.config.plan,
        properties={},
        predicted_bytes={"input": 2020, "map_output": 970, "reduce_output": 5},
        predicted_cpu_seconds=6,
        trial=trial,
    )
    return Verification(10**6, [check], list(notes))


def test_a_verification_shows_the_cpu_that_a_plan_adds_to_the_current_one(tuned):
    verified = verification(tuned)
    [check] = verified.checks
    trial = replace(check.trial, cpu_seconds=[7])
    verified.checks.append(replace(check, role="current", predicted_cpu_seconds=3, trial=trial))
    printed = summary(replace(tuned, verification=verified))
    assert re.findall(r"CPU over current +(\S+) s +(\S+) s", printed) == [("+3", "-2")]


def test_a_verification_puts_predicted_beside_measured(tuned):
    result = replace(tuned, verification=verification(tuned, ["zstd was not run."]))
    assert re.search(r"Map output .* 970 B +1 kB +-3.0%", summary(result))
    assert re.search(r"CPU time +6 s +5 s +\+20.0%", summary(result))
    first_screen = html.render(pages.page(result)).partition("<h2>")[0]
    assert "3.0% for sizes and 20.0% for CPU time. zstd was not run." in first_screen


def test_report_advises_again_as_python_does(tuned, run):
    save_result(tuned, "old.json")
    options = ["--network", "20Mbit", "--objective", "time", "--nodes", "5"]
    printed = json.loads(run("report", "old.json", *options, "--out", "new", "--json").stdout)
    advice = codecbench.readvise(tuned, network="20Mbit", objective="time", nodes=5)
    assert printed == json.loads(Path("new/result.json").read_bytes())
    assert codecbench.load_result("new").stages == advice.stages != tuned.stages
    assert codecbench.load_result("new").measurements == tuned.measurements
    from_python = codecbench.write_report(advice, "python")
    assert Path(from_python).read_bytes() == Path("new/report.html").read_bytes()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.json"], "missing.json: No such file"),
        (["old.json", "old.json"], "only results of bench can be drawn together"),
        (["old.json", "--cluster", "clod"], "Did you mean cloud"),
        (["edited.json"], "Was the file edited?"),
        (["old.json", "--network", "fast"], "like 10Gbit"),
    ],
)
def test_report_refuses_with_the_cause_and_leaves_nothing(tuned, run, arguments, message):
    save_result(tuned, "old.json")
    save_result(replace(tuned, measurements=replace(tuned.measurements, stages={})), "edited.json")
    assert message in run("report", *arguments, status=2).stderr
    assert {path.name for path in Path().iterdir()} == {"old.json", "edited.json"}


@pytest.mark.parametrize(
    "stored",
    sorted(Path(__file__).parents[1].glob("stored/*.json")),
    ids=lambda path: path.stem,
)
def test_report_draws_a_stored_result_of_any_kind(run, stored):
    assert run("report", stored, "--out", "again").stdout.strip()
    assert "<table>" in Path("again/report.html").read_text("utf-8")
