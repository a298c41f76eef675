"""A PDF page's lines in reading order, with where and how each is set. PDFium finds the characters."""

import cmath
import ctypes
import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from statistics import median
from typing import NamedTuple

import pypdfium2
import pypdfium2.raw as pdfium

SOFT_HYPHEN = "\ufffe"  # PDFium's mark for a hyphen that ends a line
_WORD = re.compile(rf"[^\s\x00-\x1f{SOFT_HYPHEN}]+{SOFT_HYPHEN}?")
_FIXED_WIDTH = re.compile(rb"mono|courier|consol|menlo|typewriter|code|cmtt|sftt|txtt|zi4|nimbusmon", re.I)
_BOLD = re.compile(rb"bold|black|heavy|demi|cmbx|sfbx|-medi", re.I)

# Distances are in ems, so that they hold at any size of type.
_SAME_LINE = 0.75  # a superscript or subscript is nearer than this to its line
_SPACE = 0.12
_GUTTER = 1.0
_SPACED_SHARE = 0.1  # of a page's words follow a drawn space, unless it leaves gaps instead, as TeX does
_FEWEST_ROWS = 4  # that must share a gutter, for it to divide columns
_FEWEST_WORDS = 4  # on each side of it; fewer make a table, which is read across


class Word(NamedTuple):
    text: str
    left: float
    right: float
    baseline: float
    size: float
    font: bytes
    is_placed: bool  # by itself, as a cell is: no space was drawn before it, though the page draws its spaces


class TextLine(NamedTuple):
    words: list[Word]

    @property
    def text(self) -> str:
        text = self.words[0].text
        for before, word in pairwise(self.words):
            text += _between(before, word) + word.text
        return text

    @property
    def left(self) -> float:
        return self.words[0].left

    @property
    def right(self) -> float:
        return self.words[-1].right

    @property
    def baseline(self) -> float:
        return median(word.baseline for word in self.words)

    @property
    def size(self) -> float:
        return median(word.size for word in self.words)

    @property
    def is_code(self) -> bool:
        return all(_FIXED_WIDTH.search(word.font) for word in self.words)

    @property
    def is_bold(self) -> bool:
        return all(_BOLD.search(word.font) for word in self.words)


def _between(before: Word, word: Word) -> str:
    """PDFium ends a word wherever the baseline shifts, as it does around a superscript."""
    if before.baseline == word.baseline or abs(word.left - before.right) > _SPACE * word.size:
        return " "
    return "^" if word.baseline > before.baseline and word.size < before.size else ""


def lines_of(page: pypdfium2.PdfPage) -> list[TextLine]:
    """Nearly every PDF draws its text in the order of reading, so that order is kept unless columns alternate."""
    lines: list[TextLine] = []
    for word in _words(page.get_textpage()):
        if lines and _continues(lines[-1].words[-1], word):
            lines[-1].words.append(word)
        else:
            lines.append(TextLine([word]))
    gutter = _gutter(lines)
    return lines if gutter is None else _by_column(lines, gutter)


def _words(textpage: pypdfium2.PdfTextPage) -> list[Word]:
    codes = (pdfium.FPDFText_GetUnicode(textpage, index) for index in range(textpage.count_chars()))
    text = "".join(chr(code) if code <= 0x10FFFF else " " for code in codes).replace("\x02", SOFT_HYPHEN)
    spans = [span for found in _WORD.finditer(text) for span in _apart(textpage, found)]
    spaced = {at for at, _ in spans if at and text[at - 1] == " " and not pdfium.FPDFText_IsGenerated(textpage, at - 1)}
    draws_spaces = len(spaced) > _SPACED_SHARE * len(spans)
    return [_word(textpage, text[at:end], at, draws_spaces and at not in spaced) for at, end in spans]


def _apart(textpage: pypdfium2.PdfTextPage, word: re.Match[str]) -> Iterator[tuple[int, int]]:
    """Spreadsheets print the numbers of neighbouring cells as one word with wide spacing, and PDFium believes them."""
    start = word.start()
    for at in range(start + 1, word.end()) if re.search(r"\d", word[0]) else ():
        before, box = (textpage.get_charbox(index, loose=True) for index in (at - 1, at))
        gap = max(box[0] - before[2], box[1] - before[3])  # across the page, or up a turned one
        if gap > min(before[2] - before[0], before[3] - before[1], box[2] - box[0], box[3] - box[1]) > 0:
            yield start, at
            start = at
    yield start, word.end()


def _word(textpage: pypdfium2.PdfTextPage, text: str, first: int, is_placed: bool) -> Word:
    x, y, matrix = ctypes.c_double(), ctypes.c_double(), pdfium.FS_MATRIX()
    font = ctypes.create_string_buffer(128)
    pdfium.FPDFText_GetCharOrigin(textpage, first, x, y)
    pdfium.FPDFText_GetMatrix(textpage, first, matrix)
    pdfium.FPDFText_GetFontInfo(textpage, first, font, len(font), None)
    size = pdfium.FPDFText_GetFontSize(textpage, first) * abs(complex(matrix.c, matrix.d))
    # Points are turned so that the text runs to the right, as on a landscape page it may not.
    turn = cmath.rect(1, -cmath.phase(complex(matrix.a, matrix.b)))
    start = complex(x.value, y.value) * turn
    left, bottom, right, top = textpage.get_charbox(first + len(text) - 1, loose=True)
    end = max((complex(left, bottom) * turn).real, (complex(right, top) * turn).real)
    return Word(text, start.real, end, round(start.imag, 2), round(abs(size), 1) or 1, font.value, is_placed)


def _continues(before: Word, word: Word) -> bool:
    return abs(word.baseline - before.baseline) < _SAME_LINE * max(word.size, before.size)


def _gutter(lines: list[TextLine]) -> float | None:
    """Where a second column begins, if most lines were drawn across both."""
    starts: Counter[int] = Counter()
    for line in lines:
        for at in range(_FEWEST_WORDS, len(line.words) - _FEWEST_WORDS + 1):
            word = line.words[at]
            if word.left - line.words[at - 1].right > _GUTTER * word.size and _is_prose(line):
                starts[int(word.left)] += 1
    start, rows = max(starts.items(), key=lambda item: item[1], default=(0, 0))
    return start - 1 if rows >= max(_FEWEST_ROWS, len(lines) / 2) else None


def _is_prose(line: TextLine) -> bool:
    """A row of a table has a wide gap after most of its words."""
    gaps = sum(word.left - before.right > _GUTTER * word.size / 2 for before, word in pairwise(line.words))
    return not line.is_code and gaps * _FEWEST_WORDS <= len(line.words)


def _by_column(lines: list[TextLine], gutter: float) -> list[TextLine]:
    """A line that runs across the gutter, such as a title, ends both columns above it."""
    ordered: list[TextLine] = []
    second_column: list[TextLine] = []
    for line in lines:
        if any(word.left < gutter and word.right > gutter - _GUTTER * word.size / 2 for word in line.words):
            ordered += [*second_column, line]
            second_column = []
            continue
        if left := [word for word in line.words if word.left < gutter]:
            ordered.append(TextLine(left))
        if right := [word for word in line.words if word.left >= gutter]:
            second_column.append(TextLine(right))
    return ordered + second_column
