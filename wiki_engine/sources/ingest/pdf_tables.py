"""Find a PDF page's tables: by their ruled cells, or else by the empty strips that run down through their lines."""

from bisect import bisect_right
from itertools import groupby, pairwise
from statistics import median
from typing import NamedTuple

from pdfplumber.page import Page

from .pdf_lines import TextLine

Rows = list[list[str]]
_CELL_GAP = 0.6  # ems; a space between words is about a third of one
_ROW_GAP = 3.0  # ems from one row to the next, at most
_FEWEST_ROWS = 3
_PROSE_WORDS = 4  # two columns with this many words in a line are running text


class RuledTable(NamedTuple):
    lines: list[TextLine]
    rows: Rows


def ruled_tables(page: Page, lines: list[TextLine]) -> list[RuledTable]:
    """Only those that hold just the letters of their lines, so that no text is lost or changed."""
    found = []
    for table in page.find_tables():
        left, top, right, bottom = table.bbox
        within = [line for line in lines if top < page.height - line.baseline < bottom and left < line.left < right]
        rows = [[" ".join((cell or "").split()) for cell in row] for row in table.extract()]
        is_a_grid = sum(sum(map(bool, row)) > 1 for row in rows) > 1
        if is_a_grid and _letters([line.text for line in within]) == _letters([cell for row in rows for cell in row]):
            found.append(RuledTable(within, rows))
    return found


def _letters(texts: list[str]) -> list[str]:
    return sorted(filter(str.isalnum, "".join(texts)))


def with_tables(lines: list[TextLine], ruled: list[RuledTable]) -> list[TextLine | Rows]:
    """The lines in their order, with those that make a table replaced by its cells."""
    found: list[TextLine | Rows] = []
    for table, run in groupby(lines, key=lambda line: next((table for table in ruled if line in table.lines), None)):
        if table is None:
            found += _with_aligned_tables(list(run))
        elif not any(part is table.rows for part in found):
            found.append(table.rows)
    return found


def _with_aligned_tables(lines: list[TextLine]) -> list[TextLine | Rows]:
    found: list[TextLine | Rows] = []
    at = 0
    while at < len(lines):
        run = _aligned_run(lines[at:])
        rows = _cells(run) if len(run) >= _FEWEST_ROWS else []
        found += [rows] if rows else run
        at += len(run)
    return found


def _aligned_run(lines: list[TextLine]) -> list[TextLine]:
    """The first line, and those below it that leave most of its columns apart."""
    run, columns = lines[:1], len(_starts(lines[:1]))
    for above, line in pairwise(lines if columns > 1 and not lines[0].is_code else []):
        is_next = 0 < above.baseline - line.baseline < _ROW_GAP * line.size
        joint = len(_starts([*run, line]))
        if not is_next or len(_starts([line])) < 2 or joint < max(2, columns - 1):
            break
        run.append(line)
        columns = joint
    return run


def _starts(lines: list[TextLine]) -> list[float]:
    """Where each column begins: after a strip in which no line has a word."""
    starts, reached = [], float("-inf")
    for word in sorted((word for line in lines for word in line.words), key=lambda word: word.left):
        if word.left - reached > _CELL_GAP * word.size:
            starts.append(word.left)
        reached = max(reached, word.right)
    return starts


def _cells(lines: list[TextLine]) -> Rows:
    """Empty if they are rather a list, or columns of prose."""
    starts, rows = _starts(lines), []
    for line in lines:
        cells = [TextLine([]) for _ in starts]
        for word in line.words:
            cells[bisect_right(starts, word.left) - 1].words.append(word)
        rows.append([cell.text if cell.words else "" for cell in cells])
    lengths = [median(len(cell.split()) for cell in column) for column in zip(*rows, strict=True)]
    has_markers = not any(row[0].rstrip(".)]").lstrip("[").isalnum() and row[0][-1].isalnum() for row in rows)
    is_list = len(starts) == 2 and lengths[0] <= 1 and has_markers
    return [] if is_list or min(lengths) >= _PROSE_WORDS else rows
