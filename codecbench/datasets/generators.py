"""Seeded datasets that look and compress like real ones.

The same kind, size and seed give the same bytes everywhere: the only source of chance is PCG64's
raw stream, which numpy keeps fixed, and all the arithmetic on it is in whole numbers.
"""

from collections.abc import Callable, Iterator, Sequence
from datetime import date, timedelta
from functools import cache

import numpy as np
from numpy.typing import NDArray

from codecbench.datasets import vocabulary
from codecbench.errors import CodecbenchError, suggest

Numbers = NDArray[np.int64]
Tokens = NDArray[np.object_]

_BATCH = 4096  # lines: few enough to stay in the processor's cache
_FIRST_DAY = date(2024, 3, 1)


def generate(kind: str, size: int, seed: int = 0) -> bytes:
    """Exactly `size` bytes of one of the KINDS. Spaces fill out the last whole line."""
    if kind not in KINDS:
        raise CodecbenchError(f"There is no generator called {kind}. {suggest(kind, KINDS)}")
    dice = _Dice(seed)
    if kind == "random":
        return dice.bytes(size)
    parts, missing = [], size
    for batch in _BATCHES[kind](dice):
        if len(batch) >= missing:
            break
        parts.append(batch)
        missing -= len(batch)
    tail = (parts.pop() if parts else b"") + batch[:missing]
    whole_lines, line_end, _ = tail.rpartition(b"\n")
    parts.append(whole_lines.ljust(len(tail) - 1) + line_end if line_end else tail)
    return b"".join(parts)


class _Dice:
    """Each throw gives a value for every line of a batch."""

    def __init__(self, seed: int) -> None:
        self._bits = np.random.PCG64(seed % 2**64)

    def bytes(self, size: int) -> bytes:
        return self._bits.random_raw(-(-size // 8)).astype("<u8", copy=False).tobytes()[:size]

    def below(self, limit: int | Numbers) -> Numbers:
        return np.frombuffer(self.bytes(4 * _BATCH), "<u4").astype(np.int64) * limit >> 32

    def skewed(self, limit: int, flatness: int = 1) -> Numbers:
        """Zipf's law: number n comes with odds of 1 / (n + flatness)."""
        table = _zipf(limit, flatness)
        return table[self.below(len(table))].astype(np.int64)

    def pick(self, tokens: Tokens, flatness: int = 1) -> Tokens:
        return tokens[self.skewed(len(tokens), flatness)]

    def times(self, mean_gap_ms: int) -> Iterator[Numbers]:
        """Rising milliseconds from midnight of the first day, in bursts and lulls."""
        now = self.below(28 * 86_400_000)
        while True:
            now = now[-1] + np.cumsum(self.below(self.below(4 * mean_gap_ms) + 1))
            yield now


@cache
def _zipf(limit: int, flatness: int) -> NDArray[np.uint16]:
    counts = np.maximum((limit + flatness) * 2 // (np.arange(limit) + flatness), 1)
    return np.repeat(np.arange(limit, dtype=np.uint16), counts)


def _tokens(texts: Sequence[str]) -> Tokens:
    return np.array([text.encode() for text in texts], dtype=object)


def _hexes() -> Tokens:
    return _tokens([f"{n:03x}" for n in range(4096)])


def _spell(numbers: Numbers, spell: Callable[[int], str]) -> Tokens:
    """The text of each number, worked out once for each that is distinct."""
    distinct, places = np.unique(numbers, return_inverse=True)
    return _tokens([spell(number) for number in distinct.tolist()])[places]


def _stamps(milliseconds: Numbers, day_format: Callable[[date], str]) -> Tokens:
    day = cache(lambda days: day_format(_FIRST_DAY + timedelta(days)))
    return _spell(
        milliseconds // 1000,
        lambda s: f"{day(s // 86400)}{s // 3600 % 24:02}:{s // 60 % 60:02}:{s % 60:02}",
    )


def _rows(*fields: Tokens | bytes) -> Tokens:
    rows = np.empty((_BATCH, len(fields)), dtype=object)
    for at, field in enumerate(fields):
        rows[:, at] = field
    return rows


def _join(rows: Tokens) -> bytes:
    return b"".join(rows.ravel().tolist())


def _logs(dice: _Dice) -> Iterator[bytes]:
    """A shop's access log: the combined format, the time taken, the server and a request id.

    As in real logs, ids that never repeat keep a word count's shuffle and output from vanishing.
    """
    addresses = _tokens([f"{address} - {user} [" for address, user in vocabulary.visitors()])
    agents = _tokens([f' "{agent}" ' for agent in vocabulary.agents()])
    agent_of = np.concatenate([_Dice(n).pick(agents) for n in range(len(addresses) // _BATCH)])
    pages = vocabulary.pages()
    requests = _tokens([f' +0000] "{method} {path} HTTP/1.1" ' for method, path, _ in pages])
    found = _tokens([f"200 {size} " for _, _, size in pages])
    others = _tokens(["304 0 ", "302 0 ", "404 153 ", "301 169 ", "499 0 ", "403 153 ", "502 157 "])
    browsed = [path for _, path, _ in pages if path.startswith(("/products", "/search"))]
    referrers = _tokens([f'"https://shop.example{path}"' for path in ["/", *browsed[:2000]]])
    referrer_of = _Dice(0).pick(referrers)
    durations = _tokens([f"{ms // 1000}.{ms % 1000:03} " for ms in range(1, 3000)])
    servers = _tokens([f"web-{n:02} " for n in range(1, 13)])
    hexes = _hexes()
    for now in dice.times(mean_gap_ms=12):
        # Visitors come and go, so the busy addresses drift with the clock.
        visitor = (now // 400 - dice.skewed(300, 3)) % len(addresses)
        page = dice.skewed(len(pages))
        rows = _rows(
            addresses[visitor],
            _stamps(now, lambda day: f"{day.day:02}/{vocabulary.MONTHS[day.month - 1]}/{day:%Y}:"),
            requests[page],
            np.where(dice.below(100) < 88, found[page], dice.pick(others)),
            np.where(dice.below(3) == 0, _tokens(['"-"']), referrer_of[visitor % _BATCH]),
            agent_of[visitor],
            dice.pick(durations, 4),
            servers[visitor % len(servers)],
            *(hexes[dice.below(len(hexes))] for _ in range(3)),
            b"\n",
        )
        # One line in 200 is cut short, as when a server dies in the middle of a write.
        cut = dice.below(200) == 0
        rows[cut, 3:-1] = b""
        yield _join(rows)


def _text(dice: _Dice) -> Iterator[bytes]:
    """Prose: words by Zipf's law, each with the words that tend to follow it."""
    words = _tokens(vocabulary.words())
    gaps = _tokens([" "] * 25 + [", ", ", ", ". "])
    ends = _tokens(["\n"] * 12 + [",\n", ".\n", ".\n\n"])
    while True:
        fields, word = [], dice.skewed(len(words), 2)
        for place in range(14):
            after = ends if place == 13 else gaps
            fields += [words[word], after[dice.below(len(after))]]
            usual = (word * 31 + 7 * dice.skewed(4)) % 211
            word = np.where(dice.below(100) < 45, usual, dice.skewed(len(words), 2))
        yield _join(_rows(*fields))


def _csv(dice: _Dice) -> Iterator[bytes]:
    """Order lines, under a header."""
    yield b"order,time,customer,country,sku,product,quantity,price,payment,status,warehouse\n"
    countries = _tokens(vocabulary.COUNTRIES)
    customers = _tokens([f",c{n * 7919 % 999_983:06}," for n in range(30_000)])
    products = vocabulary.products()
    items = _tokens([f",{sku},{name}," for sku, name, _ in products])
    prices = _tokens([f",{cents // 100}.{cents % 100:02}," for _, _, cents in products])
    quantities = _tokens(["1", "1", "2", "1", "3", "2", "4", "6"])
    payments = _tokens(["card,", "card,", "wallet,", "invoice,", "voucher,"])
    states = _tokens(["delivered,"] * 5 + ["shipped,", "returned,", "cancelled,"])
    warehouses = _tokens([f"w{n}\n" for n in range(1, 7)])
    country_of = _Dice(0).skewed(len(countries))
    order = dice.below(10**7) + 10**7
    for now in dice.times(mean_gap_ms=150):
        order = order[-1] + np.arange(1, _BATCH + 1)
        customer, item = dice.skewed(len(customers), 200), dice.skewed(len(items), 5)
        country = country_of[customer % _BATCH]
        yield _join(
            _rows(
                _spell(order, "{},".format),
                _stamps(now, "{} ".format),
                customers[customer],
                countries[country],
                items[item],
                dice.pick(quantities),
                prices[item],
                dice.pick(payments),
                dice.pick(states),
                warehouses[country % len(warehouses)],
            )
        )


def _jsonl(dice: _Dice) -> Iterator[bytes]:
    """Click events, one JSON object a line."""
    thousandths = _tokens([f'.{ms:03}Z","id":"' for ms in range(1000)])
    hexes = _hexes()
    names = ["page_view", "scroll", "click", "search", "add_to_cart", "checkout", "error"]
    events = _tokens([f'","event":"{name}",' for name in names])
    agents, countries = vocabulary.agents(), vocabulary.COUNTRIES
    visitors = _tokens(
        [
            f'"user":{{"name":"{user}","ip":"{address}","country":"{countries[n % 97 % 12]}",'
            f'"agent":"{agents[n * n % 101 % 24]}"}},'
            for n, (address, user) in enumerate(vocabulary.visitors())
        ]
    )
    pages = _tokens([f'"page":{{"path":"{p}","bytes":{n}}},' for _, p, n in vocabulary.pages()])
    loads = _tokens([f'"load_ms":{ms}}}\n' for ms in range(20, 3000)])
    for now in dice.times(mean_gap_ms=25):
        yield _join(
            _rows(
                b'{"time":"',
                _stamps(now, "{}T".format),
                thousandths[now % 1000],
                *(hexes[dice.below(len(hexes))] for _ in range(4)),
                dice.pick(events),
                visitors[(now // 1000 - dice.skewed(200, 3)) % len(visitors)],
                dice.pick(pages),
                dice.pick(loads, 30),
            )
        )


_BATCHES = {"logs": _logs, "text": _text, "csv": _csv, "jsonl": _jsonl}
KINDS = (*_BATCHES, "random")
