"""Rows of values as an aligned table, or as CSV."""

import csv
import io
import json
import re
import unicodedata
from collections.abc import Sequence
from typing import Any

from ....base.phrases import shortened
from ....pages.links import plain
from .text import Fields, Lines, bold, cyan

_WIDEST_CELL = 60
# A spreadsheet runs a cell that starts so as a formula.
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")


def listed_rows(reply: Fields) -> tuple[list[Fields], str]:
    """The rows of a reply of `list`, and what one is. A page has its chosen properties, or else its title."""
    for key, noun in (("counts", "value"), ("tasks", "open task")):
        if key in reply:
            return reply[key], noun
    rows = [{"path": page["path"]} | page.get("properties", {"title": page["title"]}) for page in reply["pages"]]
    return rows, "page"


def table(rows: Sequence[Fields]) -> Lines:
    """Columns of numbers are aligned to the right."""
    columns = [_column(name, [row.get(name) for row in rows]) for name in _names(rows)]
    for cells in zip(*columns, strict=True):
        yield "  ".join(cells).rstrip()


def _names(rows: Sequence[Fields]) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row))


def _column(name: str, values: list[Any]) -> list[str]:
    """The heading and the cells, all of one width."""
    texts = values if name == "path" else [shortened(plain(_as_text(value)), _WIDEST_CELL) for value in values]
    width = max(map(_width, [name, *texts]))
    is_numeric = all(value is None or _is_number(value) for value in values)

    def padded(text: str, shown: str) -> str:
        padding = " " * (width - _width(text))
        return padding + shown if is_numeric else shown + padding

    return [padded(name, bold(name)), *(padded(text, cyan(text) if name == "path" else text) for text in texts)]


def _width(text: str) -> int:
    """How many of a terminal's cells the text takes."""
    letters = [letter for letter in text if not unicodedata.combining(letter)]
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in letters)


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _as_text(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, list):
        return ", ".join(map(_as_text, value))
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def as_csv(rows: Sequence[Fields]) -> str:
    """Text is quoted and numbers are not. Text that a spreadsheet would run gets a leading apostrophe."""
    if not rows:
        return ""
    names = _names(rows)
    output = io.StringIO()
    writer = csv.writer(output, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerow(map(_csv_cell, names))
    writer.writerows([_csv_cell(row.get(name)) for name in names] for row in rows)
    return output.getvalue()


def _csv_cell(value: Any) -> Any:
    if _is_number(value):
        return value
    text = _as_text(value)
    return f"'{text}" if _FORMULA.match(text) else text
