"""The made-up world that the generators draw on. Each list has its commonest entries first."""

from functools import cache
from hashlib import shake_128
from struct import iter_unpack

MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
COUNTRIES = ("US", "DE", "GB", "FR", "IN", "BR", "JP", "CA", "NL", "ES", "AU", "SE")

_COMMON_WORDS = """
the of and to a in that it is was he for with as his on be at by had not but from they she her or
which you this have we all were there one an so their when been if no would will what them said
more out up into then some could time very now only over little than about after before great
"""
_SYLLABLES = """
con ter re in de er al ing an com per ed en or ly pro ex ar es ti ver man ble sta un at dis tra
ment for ri la min ous ra ful mor sen ness car ton ish light ward ow ven ple gra ther sur mar el
ance hold bri ck sh ou st th ea ro win cha low der ve be ca fi po mu gl sp
"""
_SYSTEMS = (
    "Windows NT 10.0; Win64; x64",
    "Linux; Android 14; K",
    "Macintosh; Intel Mac OS X 10_15_7",
    "X11; Linux x86_64",
)


def _numbers(topic: str, rows: int, columns: int) -> list[tuple[int, ...]]:
    """Fixed, well mixed numbers below 65,536."""
    return list(iter_unpack(f"<{columns}H", shake_128(topic.encode()).digest(2 * rows * columns)))


@cache
def words() -> list[str]:
    syllables = _SYLLABLES.split()
    made_up = (
        "".join([syllables[n % len(syllables)] for n in row[: 2 + (rank > 1500) + rank % 7 // 6]])
        for rank, row in enumerate(_numbers("words", 16_000, 4))
    )
    return list(dict.fromkeys([*_COMMON_WORDS.split(), *made_up]))


@cache
def visitors() -> list[tuple[str, str]]:
    """A private address, and a user name or a dash."""
    return [
        (f"10.{a % 256}.{b % 256}.{c % 254 + 1}", f"u{a}{b % 10}" if c % 5 == 0 else "-")
        for a, b, c in _numbers("visitors", 16_384, 3)
    ]


def agents() -> list[str]:
    browsers = [
        agent
        for version in range(122, 112, -1)
        for system in _SYSTEMS
        for agent in (
            f"Mozilla/5.0 ({system}) AppleWebKit/537.36 (KHTML, like Gecko) "
            f"Chrome/{version}.0.0.0 Safari/537.36",
            f"Mozilla/5.0 ({system}; rv:{version}.0) Gecko/20100101 Firefox/{version}.0",
        )
    ]
    return [*browsers[:3], "okhttp/4.12.0", *browsers[3:], "curl/8.5.0", "python-requests/2.31.0"]


@cache
def products() -> list[tuple[str, str, int]]:
    """A stock number, a name and a price in cents."""
    nouns = words()[100:900]
    return [
        (f"{a + 10_000}", f"{nouns[b % 800]} {nouns[c % 800]}", (a % 40) * (b % 7) * 100 + 499)
        for a, b, c in _numbers("products", 4000, 3)
    ]


@cache
def pages() -> list[tuple[str, str, int]]:
    """A method, a path and the size of the response."""
    found = [
        ("GET", "/", 18_342),
        ("GET", "/api/v2/session", 412),
        ("POST", "/api/v2/events", 2),
        ("GET", "/static/js/app.3f9c1b7e.js", 284_113),
        ("GET", "/static/css/main.a81d04c2.css", 46_870),
        ("GET", "/api/v2/cart", 1290),
        ("GET", "/favicon.ico", 4286),
        ("POST", "/api/v2/checkout", 655),
    ]
    for (sku, name, _), (a, b, c) in zip(products(), _numbers("pages", 4000, 3), strict=True):
        found += [
            ("GET", f"/products/{sku}/{name.replace(' ', '-')}", 20_000 + a // 4),
            ("GET", f"/media/{a:04x}{b:04x}/{sku}_640.webp", 9000 + c),
            ("GET", f"/api/v2/stock?sku={sku}", 180 + c % 60),
            ("GET", f"/search?q={name.replace(' ', '+')}&page={1 + b % 7 // 5}", 9000 + b // 8),
        ]
    return found
