"""Sizes, rates and durations, as people type and read them."""

import re

from codecbench.errors import CodecbenchError

KiB, MiB, GiB = 2**10, 2**20, 2**30
MB, GB, TB = 10**6, 10**9, 10**12

_QUANTITY = re.compile(r"\s*(\d+\.?\d*|\.\d+)\s*([a-z/]*)\s*", re.IGNORECASE | re.ASCII)
_PREFIXES = {"": 1} | {
    letter + mark: base**power
    for power, letter in enumerate("kmgtp", start=1)
    for mark, base in (("", 1000), ("i", 1024))
}
# A bare letter is binary, as in Hadoop's own settings: 128m is 128 MiB.
_SIZES = (
    {"": 1}
    | {f"{prefix}b": factor for prefix, factor in _PREFIXES.items()}
    | {letter: _PREFIXES[letter + "i"] for letter in "kmgtp"}
)
_RATES = {
    prefix + unit: factor * in_bytes
    for prefix, factor in _PREFIXES.items()
    for unit, in_bytes in (("bit", 1 / 8), ("bit/s", 1 / 8), ("b/s", 1), ("b", 1))
}
_DURATIONS = {"": 1, "ms": 0.001, "s": 1, "m": 60, "min": 60, "h": 3600}


def parse_size(text: str | int) -> int:
    """Bytes, from `4096`, `128MiB` or `2TB`."""
    return max(1, round(_parse(text, _SIZES, "size", "128MiB or 2TB")))


def parse_rate(text: str | float) -> float:
    """Bytes a second, from `10Gbit` or `200MB/s`. A number, unlike a string, needs no unit."""
    if isinstance(text, str):
        # Case is all that tells 10Gb/s from 10GB/s, and Gbps is bits in any case but GBps.
        text = re.sub(r"(?<=[KMGT])b(/s)?\s*$|bps\s*$", "bit", text).replace("Bps", "B/s")
    return _parse(text, _RATES, "rate", "10Gbit or 200MB/s")


def parse_duration(text: str | float) -> float:
    """Seconds, from `20`, `20s` or `5min`."""
    return _parse(text, _DURATIONS, "duration", "20s or 5min")


def _parse(
    text: str | float, units: dict[str, float] | dict[str, int], kind: str, eg: str
) -> float:
    value: float = 0
    if not isinstance(text, str):
        value = text
    elif match := _QUANTITY.fullmatch(text):
        value = float(match[1]) * units.get(match[2].lower(), 0)
    if not 0 < value < 1e21:
        raise CodecbenchError(f"{text!r} is not a {kind} above zero. Write it like {eg}.")
    return value


def format_size(size: float) -> str:
    """`1.25 GB`: decimal units, three figures."""
    return _scaled(size, ["B", "kB", "MB", "GB", "TB", "PB"])


def format_rate(bytes_per_second: float) -> str:
    """`200 MB/s`, as disks and codecs are quoted."""
    return f"{format_size(bytes_per_second)}/s"


def format_bandwidth(bytes_per_second: float) -> str:
    """`10 Gbit/s`, as networks are quoted."""
    return _scaled(bytes_per_second * 8, ["bit/s", "kbit/s", "Mbit/s", "Gbit/s", "Tbit/s"])


def format_duration(seconds: float) -> str:
    """`120 ms`, `42.1 s`, `3.5 min`, `2 h` or `4 days`."""
    for unit, length in (("days", 86400), ("h", 3600), ("min", 60)):
        if abs(seconds) >= 2 * length:
            return f"{_figures(seconds / length)} {unit}"
    return f"{_figures(seconds)} s" if abs(seconds) >= 1 else f"{_figures(seconds * 1000)} ms"


def format_dollars(dollars: float) -> str:
    """`$1,250`, `$3.20` or `$0.00042`."""
    amount = abs(dollars)
    if 0 < amount < 0.1:
        digits = f"{float(f'{amount:.2g}'):.12f}".rstrip("0").rstrip(".")
    else:
        digits = f"{amount:,.0f}" if amount >= 100 else f"{amount:.2f}"
    return f"{'-' if dollars < 0 else ''}${digits}"


def _scaled(value: float, units: list[str]) -> str:
    while abs(value) >= 999.5 and len(units) > 1:
        value, units = value / 1000, units[1:]
    return f"{_figures(value)} {units[0]}"


def _figures(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{round(value, 4):.3g}"
