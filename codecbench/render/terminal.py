"""A document as plain or coloured text."""

import re
import textwrap
from collections.abc import Sequence

from tabulate import tabulate

from codecbench.render import document as doc
from codecbench.render.cells import as_cell, grid, one_line, visible

_STYLES = {"bold": "1", "muted": "2", "bad": "31", "good": "32", "warn": "33"}
_BEFORE_UNIT = re.compile(r"(?<=\d) (?=([kMGTP]i?)?(B|bit)\b|(m?s|min|h|days)\b)")
_GAP = 2
_NARROWEST_PROSE = 20


def render(document: doc.Document, *, width: int = 100, colour: bool = False) -> str:
    """Lines of at most `width`, save that code, paths and figures are never broken."""
    screen = _Screen(width, colour)
    top = [screen.wrap(document.title, "bold"), screen.wrap(document.subtitle, "muted")]
    parts = ["\n".join(filter(None, top)), *map(screen.block, document.blocks)]
    return "\n\n".join(filter(None, parts))


class _Screen:
    def __init__(self, width: int, colour: bool) -> None:
        self.width, self.colour = width, colour

    def block(self, block: doc.Block) -> str:
        match block:
            case doc.Heading():
                return self.wrap(block.text, "bold")
            case doc.Paragraph() | doc.Note():
                return self.wrap(f"{block.lead} {block.text}".strip(), block.tone)
            case doc.Bullets():
                return "\n".join(self.wrap(item, prefix="- ") for item in block.items)
            case doc.Facts():
                return self.pairs(block.pairs)
            case doc.Code():
                code = visible(block.text.rstrip("\n"), keep="\n\t")
                title = self.wrap(f"{block.title}:", "muted")
                return f"{title}\n{code}" if block.title else code
            case doc.Tabs():
                return "\n\n".join(map(self.block, block.codes))
            case doc.Table():
                return self.table(block)
            case doc.Cards():
                parts = [*map(self.card, block.cards), self.wrap(block.caption, "muted")]
                return "\n\n".join(filter(None, parts))
            case doc.Charts() | doc.Slider() | doc.Details() | doc.HtmlOnly():
                return ""

    def paint(self, text: str, *styles: str) -> str:
        codes = ";".join(_STYLES[style] for style in styles if style != "plain")
        if not (self.colour and codes and text):
            return text
        return "\n".join(f"\x1b[{codes}m{line}\x1b[0m" for line in text.split("\n"))

    def wrap(self, text: str, style: str = "plain", prefix: str = "") -> str:
        lines = _fold(visible(text), self.width - len(prefix))
        return prefix + self.paint(lines, style).replace("\n", "\n" + " " * len(prefix))

    def pairs(self, pairs: Sequence[tuple[str, doc.Value]], indent: str = "") -> str:
        widest = max((len(visible(name)) for name, _ in pairs), default=0)
        return "\n".join(
            self.wrap(
                one_line(as_cell(value)),
                as_cell(value).tone,
                prefix=f"{indent}{visible(name):{widest + _GAP}}",
            )
            for name, value in pairs
        )

    def card(self, card: doc.Card) -> str:
        title = self.paint(visible(f"{card.label}: {card.value}"), "bold", card.tone)
        lines = [
            f"{title}  [{visible(card.badge)}]" if card.badge else title,
            self.wrap(card.text, prefix="  "),
            self.pairs(card.facts, indent="  "),
            *(self.wrap(note, "warn", prefix="  ") for note in card.notes),
        ]
        return "\n".join(filter(str.strip, lines))

    def table(self, table: doc.Table) -> str:
        columns, rows = grid(table)
        texts = [[visible(one_line(row[at])) for row in rows] for at in range(len(columns))]
        widths = _fit(columns, texts, self.width)
        bold = set(table.highlight)
        body = [
            [
                self.paint(
                    _fold(texts[at][index], width),
                    row[at].tone,
                    "bold" if index in bold else "plain",
                )
                for at, width in widths.items()
            ]
            for index, row in enumerate(rows)
        ]
        drawn = tabulate(
            body,
            [_header(columns[at], width) for at, width in widths.items()],
            colalign=["right" if columns[at].numeric else "left" for at in widths if rows],
            disable_numparse=True,
        )
        lines = [line.rstrip() for line in drawn.split("\n")]
        return "\n".join([*lines, self.wrap(table.caption, "muted")]).rstrip("\n")


def _fold(text: str, width: int) -> str:
    if len(text) <= width:
        return text
    glued = _BEFORE_UNIT.sub("\0", text)  # visible text has no NUL of its own
    lines = textwrap.fill(glued, max(width, 1), break_long_words=False, break_on_hyphens=False)
    return lines.replace("\0", " ")


def _header(column: doc.Column, width: int) -> str:
    title = _fold(visible(column.title), width - _GAP)
    return f"{title}\n({visible(column.unit)})" if column.unit else title


def _fit(columns: list[doc.Column], texts: list[list[str]], room: int) -> dict[int, int]:
    """The width of each column that is shown: optional ones go first, then prose is wrapped."""
    least, widths = {}, {}
    for at, (column, cells) in enumerate(zip(columns, texts, strict=True)):
        # tabulate pads each header by two.
        title = max(map(len, [*column.title.split(), f"({column.unit})"])) + _GAP
        least[at] = widths[at] = max([title, *map(len, cells)])
        if not column.numeric and widths[at] > _NARROWEST_PROSE:
            words = (word for cell in cells for word in cell.split())
            least[at] = max(title, _NARROWEST_PROSE, *map(len, words))

    def excess(sizes: dict[int, int]) -> int:
        return sum(sizes[at] + _GAP for at in widths) - _GAP - room

    for at in reversed(range(len(columns))):
        if columns[at].optional and excess(least) > 0:
            del widths[at]
    while excess(widths) > 0 and (loose := [at for at in widths if widths[at] > least[at]]):
        widths[max(loose, key=widths.__getitem__)] -= 1
    for at in widths:
        unfolded = len(columns[at].title) + _GAP - widths[at]
        if 0 < unfolded <= -excess(widths):
            widths[at] += unfolded
    return widths
