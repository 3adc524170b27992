"""What the renderers and pages share: visible text, counts, and a table's values as cells."""

import re
from unicodedata import category

from codecbench.render.document import Cell, Column, Table, Value

_NOT_PLAIN_ASCII = re.compile(r"[^ -~]")


def visible(text: str, keep: str = "") -> str:
    """`text` with what could move a cursor, break a line or turn one round spelt as an escape."""
    if text.isprintable():
        return text

    def spell(match: re.Match[str]) -> str:
        character = match[0]
        if character.isprintable() or character in keep or category(character) == "Zs":
            return character
        return character.encode("unicode_escape").decode()

    return _NOT_PLAIN_ASCII.sub(spell, text)


def counted(number: int, noun: str) -> str:
    """`1 file` or `1,200 files`."""
    return f"{number:,} {noun}{'s' * (number != 1)}"


def as_cell(value: Value, number_format: str = ",") -> Cell:
    if isinstance(value, Cell):
        return value
    if value is None:
        return Cell("-", "muted")
    return Cell(value if isinstance(value, str) else format(value, number_format))


def one_line(cell: Cell) -> str:
    return f"{cell.text} ({cell.detail})" if cell.detail else cell.text


def header(column: Column) -> str:
    return f"{column.title} ({column.unit})" if column.unit else column.title


def grid(table: Table) -> tuple[list[Column], list[list[Cell]]]:
    """The table with every short form spelt out."""
    columns = [Column(column) if isinstance(column, str) else column for column in table.columns]
    return columns, [
        [as_cell(value, column.format) for value, column in zip(row, columns, strict=True)]
        for row in table.rows
    ]
