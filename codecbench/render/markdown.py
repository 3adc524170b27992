"""A document as GitHub's Markdown."""

import html
import re
from collections.abc import Iterable, Sequence

from tabulate import tabulate

from codecbench.render import document as doc
from codecbench.render.cells import as_cell, grid, header, one_line, visible

# Inline markup, table bars, maths, and what GitHub turns into a link. An underscore between two
# letters is inert, which keeps MAP_OUTPUT_BYTES readable.
_INLINE = re.compile(r"[\\`*\[\]<>|&~$#@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.", re.I)
_OPENS_BLOCK = re.compile(r"^(\d+(?=[.)](?: |$))|(?=[-+]))")


def render(document: doc.Document) -> str:
    return (
        _join(
            [
                document.title and f"# {_inline(document.title)}",
                _line(document.subtitle),
                *map(_glance, document.blocks[:1]),
                *map(_block, document.blocks),
                document.footer and f"---\n\n{_line(document.footer)}",
            ]
        )
        + "\n"
    )


def _glance(opening: doc.Block) -> str:
    """Cards follow one another here, so this keeps their answers on the first screen."""
    if not isinstance(opening, doc.Cards):
        return ""
    labels, values = [c.label for c in opening.cards], [c.value for c in opening.cards]
    return _table(doc.Table(labels, [values], highlight=[0]))


def _block(block: doc.Block) -> str:
    match block:
        case doc.Heading():
            return f"{'#' * block.level} {_inline(block.text)}"
        case doc.Paragraph():
            return _led(block.lead, block.text)
        case doc.Note():
            return f"> {_led(block.lead, block.text)}"
        case doc.Bullets():
            return "\n".join(f"- {_line(item)}" for item in block.items)
        case doc.Facts():
            return _pairs(block.pairs)
        case doc.Code():
            code = visible(block.text.rstrip("\n"), keep="\n\t")
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
            title = block.title and f"{_line(block.title)}:"
            return _join([title, f"{fence}{block.language}\n{code}\n{fence}"])
        case doc.Tabs():
            return _join(map(_block, block.codes))
        case doc.Table():
            return _table(block)
        case doc.Cards():
            return _join([*map(_card, block.cards), _line(block.caption)])
        case doc.Details():
            opening = f"<details><summary>{html.escape(visible(block.summary))}</summary>"
            return _join([opening, *map(_block, block.blocks), "</details>"])
        case doc.Charts() | doc.Slider() | doc.HtmlOnly():
            return ""


def _join(parts: Iterable[str]) -> str:
    return "\n\n".join(filter(None, parts))


def _inline(text: str) -> str:
    return _INLINE.sub(r"\\\g<0>", visible(text).strip())


def _line(text: str) -> str:
    return _OPENS_BLOCK.sub(r"\1\\", _inline(text))


def _led(lead: str, text: str) -> str:
    return f"**{_inline(lead)}** {_inline(text)}".rstrip() if lead else _line(text)


def _pairs(pairs: Sequence[tuple[str, doc.Value]]) -> str:
    return "\n".join(f"- {_led(f'{name}:', one_line(as_cell(value)))}" for name, value in pairs)


def _card(card: doc.Card) -> str:
    title = one_line(doc.Cell(f"{card.label}: {card.value}", detail=card.badge))
    notes = (f"> {_line(note)}" for note in card.notes)
    return _join([f"## {_inline(title)}", _line(card.text), _pairs(card.facts), *notes])


def _table(table: doc.Table) -> str:
    columns, rows = grid(table)
    body = [[_inline(one_line(cell)) for cell in row] for row in rows]
    for index in table.highlight:
        body[index] = [text and f"**{text}**" for text in body[index]]
    drawn = tabulate(
        body,
        [_inline(header(column)) for column in columns],
        tablefmt="pipe",
        colalign=["right" if column.numeric else "left" for column in columns if rows],
        disable_numparse=True,
    )
    return _join([drawn, _line(table.caption)])
