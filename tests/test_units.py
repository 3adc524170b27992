import pytest
from hypothesis import given
from hypothesis import strategies as st

from codecbench import CodecbenchError
from codecbench.units import (
    format_bandwidth,
    format_dollars,
    format_duration,
    format_size,
    parse_duration,
    parse_rate,
    parse_size,
)


@pytest.mark.parametrize(
    ("text", "size"),
    [
        ("4096", 4096),
        ("128MiB", 134_217_728),
        (" 128 mib ", 134_217_728),
        ("128m", 134_217_728),
        ("2TB", 2 * 10**12),
        ("1.5gb", 1_500_000_000),
    ],
)
def test_sizes(text, size):
    assert parse_size(text) == size


@pytest.mark.parametrize(
    ("text", "rate"),
    [
        ("10Gbit", 1.25e9),
        ("10 Gbit/s", 1.25e9),
        ("10Gb/s", 1.25e9),
        ("10Gbps", 1.25e9),
        ("10gbps", 1.25e9),
        ("10GB/s", 1e10),
        ("10GBps", 1e10),
        ("200mb/s", 2e8),
        ("1MiB/s", 1_048_576),
    ],
)
def test_rates_tell_bits_from_bytes(text, rate):
    assert parse_rate(text) == rate


def test_durations():
    assert [parse_duration(text) for text in ("20", "20s", "5min", "250ms")] == [20, 20, 300, 0.25]


@pytest.mark.parametrize("parse", [parse_size, parse_rate, parse_duration])
@pytest.mark.parametrize("text", ["", "0", "-1", "fast", "1,5GB", "1e400", float("nan"), "9" * 400])
def test_nonsense_is_refused_with_an_example(parse, text):
    with pytest.raises(CodecbenchError, match="Write it like"):
        parse(text)


def test_a_rate_without_a_unit_is_ambiguous():
    with pytest.raises(CodecbenchError, match="10Gbit"):
        parse_rate("10")


@given(st.integers(1, 10**17))
def test_what_is_printed_reads_back(value):
    assert parse_size(format_size(value)) == pytest.approx(value, rel=0.006)
    assert parse_rate(format_bandwidth(value / 1e3 + 1).replace(",", "")) == pytest.approx(
        value / 1e3 + 1, rel=0.006
    )


def test_formats():
    assert format_size(999_600) == "1 MB"
    assert [format_duration(s) for s in (0.12, 42.13, 210)] == ["120 ms", "42.1 s", "3.5 min"]
    assert [format_dollars(d) for d in (1250.4, 3.2, -0.000421)] == ["$1,250", "$3.20", "-$0.00042"]
