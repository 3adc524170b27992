import csv
import hashlib
import io
import json
import re
import zlib
from collections import Counter

import pytest

from codecbench.datasets.generators import KINDS, generate
from codecbench.errors import CodecbenchError

# Stored baselines compare compressed sizes exactly, so these bytes may not change.
DIGESTS = {
    "logs": "966c17912580504a",
    "text": "aa8919ed83e631be",
    "csv": "0345ff45c73456bb",
    "jsonl": "52b811ba754fa74d",
    "random": "b91941dd44766ade",
}
ACCESS_LINE = re.compile(
    r'[\d.]+ - \S+ \[\d\d/\w{3}/\d{4}(:\d\d){3} \+0000\] "(GET|POST) /\S* HTTP/1.1" \d{3} \d+ '
    r'"\S+" "[^"]+" \d\.\d{3} web-\d\d [0-9a-f]{9} *'
)


@pytest.mark.parametrize("kind", KINDS)
def test_a_seed_gives_the_same_bytes_everywhere(kind):
    assert hashlib.sha256(generate(kind, 1_500_000, 7)).hexdigest()[:16] == DIGESTS[kind]
    assert generate(kind, 5000, 7) != generate(kind, 5000, 8)


@pytest.mark.parametrize("kind", KINDS)
def test_the_size_is_exact(kind):
    for size in (0, 1, 81, 82, 1000, 70_001):
        assert len(generate(kind, size)) == size


@pytest.mark.parametrize(
    ("kind", "least", "most"),
    [("logs", 6, 14), ("text", 2.3, 3.6), ("csv", 3.5, 5.5), ("jsonl", 6, 20), ("random", 0.99, 1)],
)
def test_it_compresses_as_real_data_of_its_kind_does(kind, least, most):
    data = generate(kind, 500_000)
    assert least < len(data) / len(zlib.compress(data)) < most


def test_logs_are_skewed_access_lines_with_a_few_cut_short():
    lines = generate("logs", 2_000_000).decode().splitlines()
    malformed = [line for line in lines if not ACCESS_LINE.fullmatch(line)]
    assert 0.002 < len(malformed) / len(lines) < 0.01
    assert [line for line in lines if len(line.split()) < 11] == malformed
    paths = Counter(line.split()[6] for line in lines)
    assert len(paths) > 1000
    assert paths["/"] > len(lines) / 20


def test_the_distinct_words_of_logs_keep_growing():
    small, large = (len(set(generate("logs", size).split())) for size in (2_000_000, 8_000_000))
    assert 2.5 * small < large < 4 * small


def test_every_csv_row_and_json_line_parses():
    rows = list(csv.DictReader(io.StringIO(generate("csv", 400_000).decode())))
    assert len({row["order"] for row in rows}) == len(rows)
    assert all(float(row["price"]) > 0 and row["warehouse"].startswith("w") for row in rows)
    times = [json.loads(line)["time"] for line in generate("jsonl", 1_500_000).splitlines()]
    assert times == sorted(times)


def test_an_unknown_kind_gets_a_suggestion():
    with pytest.raises(CodecbenchError, match="Did you mean logs"):
        generate("log", 10)
