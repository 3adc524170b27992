from datetime import UTC, datetime
from pathlib import Path

from codecbench import load_result
from codecbench.benchmarking.gate import judge
from codecbench.benchmarking.suite import load_suite
from codecbench.pages import bench, check
from codecbench.pages.bench_history import comparison
from codecbench.render import document as doc
from codecbench.render import html, markdown
from codecbench.results.bench import Selection
from tests.benchmarking.fakes import measurement, result

STORED = Path(__file__).parents[1] / "stored"


def charts(document):
    return [chart for b in document.blocks if isinstance(b, doc.Charts) for chart in b.charts]


def on_day(day, seconds, **facts):
    created = datetime(2025, 1, day, tzinfo=UTC)
    return result(measurement("a", seconds, noise=0, facts=facts), created=created)


def test_the_front_leaves_out_what_is_slower_and_larger():
    sizes = {"fast": (0.001, 500), "dense": (0.1, 100), "poor": (0.01, 600)}
    cases = [measurement(n, t, facts={"stored_bytes": size}) for n, (t, size) in sizes.items()]
    compress, _ = charts(bench.page(result(*cases)))
    assert {point.label for point in compress.points if point.front} == {"fast", "dense"}


def test_a_crowded_chart_shows_the_front_alone():
    cases = [measurement(str(n), n / 100, rounds=1, noise=0) for n in range(1, 100)]
    assert [point.label for point in charts(bench.page(result(*cases)))[0].points] == ["1"]


def test_a_comparison_gives_a_figure_only_to_a_real_change():
    before = result(measurement("a"), measurement("b"))
    after = result(measurement("a"), measurement("b", 0.02, noise=0))
    lines = markdown.render(comparison([before, after])).splitlines()
    same, slower = (line for line in lines if line.startswith("| logs/"))
    assert "~" in same and "pass" in same
    assert "~" not in slower and "regressed" in slower


def test_a_trend_is_in_order_of_date_and_on_one_set_of_data():
    runs = [on_day(3, 0.04), on_day(1, 0.01), on_day(2, 0.5, data_sha256="other")]
    [line] = charts(comparison(runs))[0].lines
    assert (line.x, line.y) == ([1, 3], [100e6, 25e6])
    assert "<svg" in html.render(comparison(runs))


def test_a_summary_of_thousands_of_cases_fits_a_pull_request():
    def run(size):
        grown = [
            measurement(str(n), rounds=0, facts={"stored_bytes": size + n}) for n in range(2000)
        ]
        return result(*grown)

    assert len(markdown.render(check.page(judge(run(1), run(2), "exact")))) < 65_536


def test_files_of_version_1_open():
    measured, checked = (load_result(STORED / f"{kind}-1.json") for kind in ("bench", "check"))
    assert "zstd:3" in html.render(bench.page(measured))
    assert "Pass" in markdown.render(check.page(checked))
    suite = load_suite(Selection(str(STORED / "suite-1.toml")))
    assert [case.name for case in suite.cases] == [m.case.name for m in measured.cases]
