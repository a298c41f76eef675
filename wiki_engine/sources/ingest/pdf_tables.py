"""Find a PDF page's tables: by their ruled cells, or else by the empty strips that run down through their lines."""

from bisect import bisect_right
from collections.abc import Iterable
from itertools import chain, groupby
from statistics import median
from typing import NamedTuple

from pdfplumber.page import Page

from .pdf_lines import TextLine

Rows = list[list[str]]
Band = list[TextLine]  # lines that stand side by side
# Distances are in ems.
_CELL_GAP, _TIGHT_GAP = 0.6, 0.25  # a space between words is about a third of one
_BESIDE = 0.8  # a line that is less than this below another is beside it
_WRAP_GAP, _ROW_GAP, _TALLEST_ROW = 1.5, 3.0, 10.0  # from line to line in a cell, from row to row, and a row's height
_FEWEST_ROWS, _MANY_COLUMNS = 3, 4  # with that many columns, two rows are enough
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
    bands = _bands(lines)
    while bands:
        run, used = _aligned_run(bands)
        rows = _cells(run)
        found += [rows] if rows else chain.from_iterable(bands[:used])
        del bands[:used]
    return found


def _bands(lines: list[TextLine]) -> list[Band]:
    """A row whose cells wrap is drawn cell by cell, so each line that goes back up joins those that it is beside."""
    bands: list[Band] = []
    for line in lines:
        band = [line]
        while bands and -_BESIDE < (line.baseline - _bottom(bands[-1])) / line.size < _TALLEST_ROW:
            band = bands.pop() + band
        bands.append(band)
    return bands


def _top(band: Band) -> float:
    return max(line.baseline for line in band)


def _bottom(band: Band) -> float:
    return min(line.baseline for line in band)


def _aligned_run(bands: list[Band]) -> tuple[list[Band], int]:
    """The first band, and those below it that leave most of its columns apart; and how many bands these rows took."""
    run, starts = bands[:1], _starts(bands[0])
    if len(starts) < 2 or bands[0][0].is_code:
        return run, 1
    for used, band in enumerate(bands[1:], 1):
        step = (_bottom(run[-1]) - _top(band)) / band[0].size
        joint = _starts(chain(*run, band))
        if not 0 < step < _ROW_GAP or len(joint) < max(2, len(starts) - 1):
            return run, used
        if len(_starts(band)) > 1:
            run.append(band)
        elif step < _WRAP_GAP and band[0].left >= joint[1]:  # the rest of a cell
            run[-1] = run[-1] + band
        else:
            return run, used
        starts = joint
    return run, len(bands)


def _starts(lines: Iterable[TextLine]) -> list[float]:
    """Where each column begins: after a strip in which no line has a word."""
    starts, reached = [], float("-inf")
    for word in sorted((word for line in lines for word in line.words), key=lambda word: word.left):
        if word.left - reached > (_TIGHT_GAP if word.is_placed else _CELL_GAP) * word.size:
            starts.append(word.left)
        reached = max(reached, word.right)
    return starts


def _cells(run: list[Band]) -> Rows:
    """Empty if they are too few to tell, or rather a list, or columns of prose."""
    starts, rows = _starts(chain(*run)), []
    if len(run) < (2 if len(starts) >= _MANY_COLUMNS else _FEWEST_ROWS):
        return []
    for band in run:
        cells = [TextLine([]) for _ in starts]
        for word in (word for line in band for word in line.words):
            cells[bisect_right(starts, word.left) - 1].words.append(word)
        rows.append([cell.text if cell.words else "" for cell in cells])
    lengths = [median(len(cell.split()) for cell in column) for column in zip(*rows, strict=True)]
    has_markers = not any(row[0].rstrip(".)]").lstrip("[").isalnum() and row[0][-1].isalnum() for row in rows)
    is_list = len(starts) == 2 and lengths[0] <= 1 and has_markers
    return [] if is_list or min(lengths) >= _PROSE_WORDS else rows
