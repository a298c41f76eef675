"""Rows of cells as a markdown table, and a CSV file as such rows."""

import csv
import io
import re
from collections import Counter
from statistics import median_high

from ...base.errors import InvalidError
from ...text.markdown import printable

_DELIMITERS = ",;\t|"
_SAMPLE_ROWS = 50
_MARKUP = re.compile(r"\||^#(?= )|<(?=[A-Za-z/!])|(?<=\[)\[|(?<=%)%|\\(?=[^\w\s]|$)")


def as_table(rows: list[list[str]]) -> str:
    """The first row is the header. A cell stays text, whatever it holds."""
    width = max(map(len, rows))
    cells = [list(map(_as_text, row)) for row in rows]
    padded = [row + [""] * (width - len(row)) for row in [cells[0], ["---"] * width, *cells[1:]]]
    return "\n".join(f"| {' | '.join(row)} |" for row in padded)


def _as_text(cell: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(printable(cell).split()))


def from_csv(data: bytes) -> str:
    """Lines above the header, such as a title, come first as text."""
    from bs4 import UnicodeDammit

    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    declared = re.match(r'"?sep=(.)"?\r?\n', text, re.I)
    readings = [_rows(text[declared.end() :], declared[1])] if declared else [_rows(text, mark) for mark in _DELIMITERS]
    rows = max(readings, key=_regularity)
    if not rows:
        return ""
    header = _header(rows[:_SAMPLE_ROWS])
    titles = [_as_text(", ".join(filter(str.strip, row))) for row in rows[:header]]
    return "\n\n".join([*titles, as_table(rows[header:])])


def _header(rows: list[list[str]]) -> int:
    """The first row that reaches as far to the right as most do. A title stops short, even if its row is padded."""
    reaches = [max(at for at, cell in enumerate(row) if cell.strip()) for row in rows]
    return next(at for at, reach in enumerate(reaches) if reach >= median_high(reaches))


def _rows(text: str, delimiter: str) -> list[list[str]]:
    try:
        return [row for row in csv.reader(io.StringIO(text, newline=""), delimiter=delimiter) if _filled(row)]
    except csv.Error as error:
        raise InvalidError(f"It cannot be read as CSV: {error}.") from None


def _filled(row: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _regularity(rows: list[list[str]]) -> tuple[int, int]:
    """The right delimiter cuts the most rows into the same number of cells. A decimal comma spares the header."""
    widths = Counter(len(row) for row in rows[:_SAMPLE_ROWS] if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))
