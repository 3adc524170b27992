import pytest

from codecbench.benchmarking.suite import expand_levels, load_suite, parse_percent
from codecbench.config import shipped
from codecbench.errors import CodecbenchError
from codecbench.results.bench import Job, Selection

LOGS = '[[datasets]]\ngenerate = "logs"\n'
CASES = '[[cases]]\ncodecs = ["lz4"]\n'


@pytest.fixture
def load(tmp_path):
    def write_and_load(text, **selection):
        (tmp_path / "my suite.toml").write_bytes(text.encode())
        return load_suite(Selection(str(tmp_path / "my suite.toml"), **selection))

    return write_and_load


def names(suite):
    return [case.name for case in suite.cases]


@pytest.mark.parametrize("name", ["quick", "standard", "ci"])
def test_the_shipped_suites_load(name):
    assert name in shipped("benchmarks")
    assert "logs/zstd:3" in names(load_suite(Selection(name)))


def test_cases_are_every_combination(load):
    suite = load(
        LOGS + '[[cases]]\ncodecs = ["GzipCodec"]\nblock_sizes = ["64KiB", 2000]\n'
        'threads = [1, 2]\nimplementations = ["fastest"]'
    )
    assert names(suite) == [
        "logs/gzip:6/64KiB/fastest",
        "logs/gzip:6/64KiB/2-threads/fastest",
        "logs/gzip:6/2000B/fastest",
        "logs/gzip:6/2000B/2-threads/fastest",
    ]


def test_levels():
    assert expand_levels("zstd: 1-3, 9") == ["zstd:1", "zstd:2", "zstd:3", "zstd:9"]
    assert expand_levels("snappy") == ["snappy"]


def test_a_later_table_gives_a_case_its_own_limit(load):
    suite = load(f'limit = "7%"\n{LOGS}[[cases]]\ncodecs = ["lz4", "snappy"]\n{CASES}limit = 20')
    assert [case.limit for case in suite.cases] == [0.2, 0.07]


def test_shuffle_settings_take_any_spelling(load):
    suite = load(
        LOGS + '[[shuffles]]\ncodecs = ["lz4"]\ncombiner = true\n[shuffles.settings]\n'
        'mapreduce.job.reduces = 4\n"mapreduce.output.fileoutputformat.compress" = false'
    )
    settings = {"mapreduce.job.reduces": "4", "mapreduce.output.fileoutputformat.compress": "false"}
    assert suite.cases[0].job == Job("wordcount", True, settings)
    assert names(suite) == ["logs/wordcount+combiner/lz4"]


def test_paths_and_codecs_take_the_place_of_the_suite_s(load):
    text = f'{LOGS}{CASES}datasets = ["logs"]'
    assert names(load(text, paths=["a/", "b", "b", "a"])) == ["a/lz4", "b/lz4"]
    assert names(load(text, codecs=["zstd:1-2"])) == ["logs/zstd:1", "logs/zstd:2"]


def test_a_password_is_in_no_name(load):
    assert "hunter2" not in names(load(CASES, paths=["s3://me:hunter2@bucket/logs"]))[0]


def test_a_suite_as_windows_saves_it_is_the_same(load):
    typed = (
        '\ufeff\r\n[[Datasets]]\r\n Generate = " LOGS "\r\n\r\n[[CASES]]\r\nCodecs = [" LZ4"]\r\n'
    )
    assert load(typed + 'datasets = ["Logs"]\r\n') == load(LOGS + CASES)


def test_only_an_optional_codec_may_be_missing(load, monkeypatch):
    monkeypatch.setattr("codecbench.codecs.lzo._liblzo", lambda: None)
    text = f'{LOGS}[[cases]]\ncodecs = ["lzo", "lz4"]\n'
    suite = load(text + "optional = true")
    assert names(suite) == ["logs/lz4"]
    assert "lzo is left out" in suite.notes[0]
    with pytest.raises(CodecbenchError, match="lzo extra"):
        load(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            LOGS + '[[cases]]\ncodec = ["lz4"]',
            r"cases\[0\]: unknown key codec. Did you mean codecs",
        ),
        (LOGS + '[[cases]]\ncodecs = ["zsdt"]', r"cases\[0\].codecs: .*Did you mean zstd"),
        (LOGS + '[[cases]]\ncodecs = ["gzip:8-12"]', r"cases\[0\].codecs: .*1 to 9"),
        (LOGS + '[[cases]]\ncodecs = ["gzip:fast"]', r"cases\[0\].codecs: .*zstd:1-3,9"),
        (LOGS + '[[cases]]\ncodecs = ["zstd:1-999999999"]', "more levels than any codec"),
        (LOGS + "[[cases]]\ncodecs = []", r"cases\[0\].codecs"),
        (LOGS + CASES + 'datasets = ["log"]', r"cases\[0\].datasets: .*Did you mean logs"),
        (LOGS + CASES + "threads = [0]", r"cases\[0\].threads"),
        (LOGS + CASES + "block_sizes = [64]", r"cases\[0\].block_sizes: the least is 1KiB"),
        (LOGS + CASES + 'implementations = ["fast"]', "Did you mean fastest"),
        (LOGS + CASES + "limit = 0.05", r"cases\[0\].limit: .*5%"),
        ('limit = "lots"\n' + LOGS + CASES, "key limit: "),
        (LOGS + 'paths = ["a"]\n' + CASES, r"datasets\[0\]: give either"),
        (LOGS + 'size = "1TB"\n' + CASES, "over the limit of 2 GiB"),
        (LOGS + LOGS + CASES, "two datasets are called logs"),
        (
            LOGS + CASES + f"threads = {[*range(1, 999)]}\nblock_sizes = {[*range(2000, 9000)]}",
            "5,000",
        ),
        (LOGS, "has no cases"),
        (CASES, "key datasets: there are none"),
        ("schema_version = 2\n" + LOGS + CASES, "Upgrade codecbench"),
        (LOGS + '[[shuffles]]\ncodecs = ["lz4"]\n' * 2 + "settings = {a = 1}", "Set its name"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_mistake_names_the_file_and_key(load, text, message):
    with pytest.raises(CodecbenchError, match=rf"my suite\.toml.*{message}"):
        load(text)


def test_percentages():
    assert [parse_percent(text) for text in ("5%", " 0.5 %", 10, "0")] == [0.05, 0.005, 0.1, 0]
