"""What a report says, as plain data. Every string is text, never markup."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

Tone = Literal["plain", "good", "warn", "bad", "muted"]


class Heading(Struct, frozen=True):
    text: str
    level: Literal[2, 3] = 2


class Paragraph(Struct, frozen=True):
    text: str
    lead: str = ""  # opens the paragraph, in bold
    tone: Tone = "plain"


class Bullets(Struct, frozen=True):
    items: Sequence[str]


class Note(Struct, frozen=True):
    """A call-out: a verdict, or a caveat that must not be missed."""

    text: str
    tone: Tone = "warn"
    lead: str = ""


class Facts(Struct, frozen=True):
    """Names and their values."""

    pairs: Sequence[tuple[str, str]]


class Code(Struct, frozen=True):
    """Lines to paste. They are never wrapped."""

    text: str
    title: str = ""
    language: str = ""


class Tabs(Struct, frozen=True):
    """Spellings of the same thing, chosen by title in HTML and listed in turn elsewhere."""

    codes: Sequence[Code]


class Column(Struct, frozen=True):
    title: str
    unit: str = ""
    numeric: bool = False  # aligned right
    format: str = ","  # for the cells that are numbers
    optional: bool = False  # left out, last first, where a terminal is too narrow


class Cell(Struct, frozen=True):
    text: str
    tone: Tone = "plain"
    detail: str = ""  # in small print: an interval, say
    bar: float | None = None  # from 0 to 1: HTML draws a bar of that length beside the text


Value = str | float | Cell | None


class Table(Struct, frozen=True):
    columns: Sequence[str | Column]
    rows: Sequence[Sequence[Value]]
    caption: str = ""  # under the table
    highlight: Sequence[int] = ()  # the indexes of the rows that stand out


class Card(Struct, frozen=True):
    """One answer, in large type."""

    label: str
    value: str
    text: str = ""
    facts: Sequence[tuple[str, Value]] = ()
    notes: Sequence[str] = ()
    badge: str = ""
    tone: Tone = "plain"


class Cards(Struct, frozen=True):
    cards: Sequence[Card]
    caption: str = ""


class Axis(Struct, frozen=True):
    """Values are in bytes, bytes a second, seconds or dollars. Ticks get the unit that suits."""

    label: str
    unit: Literal["number", "ratio", "size", "rate", "bandwidth", "duration", "dollars"] = "number"
    log: bool = False


class Point(Struct, frozen=True):
    label: str  # a codec's SPEC gets that codec's colour
    x: float
    y: float
    front: bool = False  # on the Pareto front
    chosen: bool = False


class Scatter(Struct, frozen=True):
    title: str
    x: Axis
    y: Axis
    points: Sequence[Point]


class Bar(Struct, frozen=True):
    label: str
    values: Sequence[float]  # one for each part
    chosen: bool = False


class Bars(Struct, frozen=True):
    """Horizontal bars, each stacked from the same parts."""

    title: str
    axis: Axis
    parts: Sequence[str]
    bars: Sequence[Bar]


class Line(Struct, frozen=True):
    label: str
    x: Sequence[float]
    y: Sequence[float]
    chosen: bool = False


class Lines(Struct, frozen=True):
    title: str
    x: Axis
    y: Axis
    lines: Sequence[Line]
    marks: Sequence[tuple[float, str]] = ()  # labelled vertical rules
    ticks: Sequence[tuple[float, str]] = ()  # in place of numbers along x: dates, say


Chart = Scatter | Bars | Lines


class Charts(Struct, frozen=True):
    """Small multiples. Only HTML draws them, so give their figures in a table too."""

    charts: Sequence[Chart]
    caption: str = ""


class Stop(Struct, frozen=True):
    label: str
    blocks: Sequence["Block"]


class Slider(Struct, frozen=True):
    """Shows one of its stops, all worked out beforehand. Only HTML has it."""

    label: str
    stops: Sequence[Stop]
    start: int = 0


class Details(Struct, frozen=True):
    """Folded away in HTML and Markdown, and left out of the terminal."""

    summary: str
    blocks: Sequence["Block"]


class HtmlOnly(Struct, frozen=True):
    """The headings and words that make no sense without their charts."""

    blocks: Sequence["Block"]


Block = (
    Heading
    | Paragraph
    | Bullets
    | Note
    | Facts
    | Code
    | Tabs
    | Table
    | Cards
    | Charts
    | Slider
    | Details
    | HtmlOnly
)


class Document(Struct, frozen=True):
    title: str  # may be empty, for a command that prints only a table
    blocks: Sequence[Block]
    subtitle: str = ""
    footer: str = ""  # not shown in the terminal


def number(title: str, unit: str = "", format: str = ",", *, optional: bool = False) -> Column:
    """A column of figures: `number("Compress", "MB/s", ",.0f")`."""
    return Column(title, unit, numeric=True, format=format, optional=optional)
