"""A PDF as markdown: paragraphs, headings, tables and code, under a heading for each page so that a hit can cite it."""

import io
import re
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby, pairwise
from statistics import median
from typing import Any, NamedTuple

import pdfplumber
import pypdfium2
from pdfplumber.utils.exceptions import MalformedPDFException, PdfminerException

from ...base import caller, limits
from ...base.errors import InvalidError
from ...text.markdown import fenced, printable
from .pdf_lines import SOFT_HYPHEN, TextLine, lines_of
from .pdf_tables import Rows, RuledTable, ruled_tables, with_tables
from .tables import as_table

_ONE_AT_A_TIME = threading.Lock()  # PDFium is not thread-safe
_HEADING_SIZE = 1.15  # times the size of the body's type
_LONGEST_HEADING = 120  # characters
_PARAGRAPH_GAP = 1.25  # times the usual distance between lines
_INDENT = 0.8  # ems
_SHORT_LINE = 0.7  # of the usual width; only the end of a paragraph leaves that much empty
_DEEPEST_INDENT = 40  # letters; a line of code that is further in stands in the next column
_BLANK_PAGES_NAMED = 30
_FEWEST_REPEATS = 3  # of a running head
_BULLET = re.compile(r"[•◦▪‣●■\uf0b7\uf0a7] ?")
_NUMBERED = re.compile(r"(?:\d{1,3}[.)]|\[\d{1,3}\]) ")
_SPACE_IN_CJK = re.compile("(?<=[\u3001-\u9fff\uff01-\uff5e]) (?=[\u3001-\u9fff\uff01-\uff5e])")  # left by a line's end
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})


class Body(NamedTuple):
    """How the document's running text is set."""

    size: float
    leading: float
    width: float


def read(data: bytes) -> tuple[str, str]:
    """The title and the text."""
    title, pages, drawn_on = _load(data)
    every_line = [line for page in pages for line in page]
    if not every_line:
        raise InvalidError("It holds no text: it is probably a scan. Add a text layer with OCR, such as ocrmypdf's.")
    if blank := [str(number) for number, page in enumerate(pages, 1) if not page]:
        caller.notify(
            f"These pages of the PDF hold no text, and may be scans: {', '.join(blank[:_BLANK_PAGES_NAMED])}."
        )
    body = _body(every_line)
    ruled = _ruled_tables(data, pages, drawn_on)
    sections = []
    for number, (page, heads) in enumerate(zip(pages, _running_heads(pages), strict=True), 1):
        # Tables are found first, since a header that every page repeats is no running head.
        parts = [part for part in with_tables(page, ruled.get(number, [])) if part not in heads]
        sections += [f"## Page {number}", *_written(parts, body)] if parts else []
    return printable(title or _largest_text(pages[0], body)), _unhyphenated(printable("\n\n".join(sections)))


def _load(data: bytes) -> tuple[str, list[list[TextLine]], list[int]]:
    """The title, each page's lines, and the numbers of the pages that hold a drawing."""
    with _ONE_AT_A_TIME:
        try:
            with pypdfium2.PdfDocument(data) as document:
                pages, drawn_on, letters = [], [], 0
                for page in document:
                    pages.append(lines_of(page))
                    if next(page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_PATH]), None):
                        drawn_on.append(len(pages))
                    page.close()
                    letters += sum(len(line.text) for line in pages[-1])
                    limits.refuse_past(limits.PAGE_BYTES, letters, f"Its text up to page {len(pages)}")
                title = document.get_metadata_value("Title").strip()
        except pypdfium2.PdfiumError as error:
            if "password" in str(error).lower():
                raise InvalidError("It is locked with a password. Save a copy without one.") from error
            raise InvalidError("It is damaged: it should be a PDF, and cannot be read as one.") from error
    is_left_by_a_program = re.search(r"^untitled|^Microsoft \w+ - |\.\w{3,4}$", title, re.I)
    return "" if is_left_by_a_program else title, pages, drawn_on


def _ruled_tables(data: bytes, pages: list[list[TextLine]], drawn_on: list[int]) -> dict[int, list[RuledTable]]:
    """By page number. pdfplumber is slow and less forgiving than PDFium, and the text is whole without it."""
    found = {}
    with (
        suppress(MalformedPDFException, PdfminerException),
        pdfplumber.open(io.BytesIO(data), pages=drawn_on) as document,
    ):
        for page in document.pages if drawn_on else ():
            found[page.page_number] = ruled_tables(page, pages[page.page_number - 1])
            page.close()
    return found


def _body(lines: list[TextLine]) -> Body:
    sizes = Counter(word.size for line in lines for word in line.words)
    size = sizes.most_common(1)[0][0]
    steps = Counter(round(above.baseline - below.baseline) for above, below in pairwise(lines) if below.size == size)
    leading = next((step for step, _ in steps.most_common() if step > 0), size)
    weighted_widths = [line.right - line.left for line in lines for _ in line.words]
    return Body(size, leading, median(weighted_widths))


def _running_heads(pages: list[list[TextLine]]) -> list[list[TextLine]]:
    """The lines that stand at the same height on most pages, as titles and page numbers in the margin do."""

    def marks(page: list[TextLine]) -> dict[tuple[int, str], TextLine]:
        by_height = sorted(page, key=lambda line: line.baseline)
        ends = (by_height[:2], by_height[:-3:-1]) if len(page) > 2 else ()
        edges = [line for line, inner in ends if _stands_off(line, inner)]
        return {(round(line.baseline), re.sub(r"\d+", "", line.text).strip()): line for line in edges}

    repeats = Counter(mark for page in pages for mark in marks(page))
    enough = max(_FEWEST_REPEATS, len(pages) / 3)  # left and right pages often differ
    return [[line for mark, line in marks(page).items() if repeats[mark] >= enough] for page in pages]


def _stands_off(line: TextLine, inner: TextLine) -> bool:
    """The last row of a table also has the same height on every page, but no margin beside it."""
    return len(line.words) != len(inner.words) or abs(line.baseline - inner.baseline) > 2 * line.size


def _largest_text(page: list[TextLine], body: Body) -> str:
    size = max((line.size for line in page), default=0)
    title = " ".join(line.text for line in page if line.size == size)
    return title if size > body.size * _HEADING_SIZE and len(title) <= _LONGEST_HEADING else ""


def _written(parts: list[TextLine | Rows], body: Body) -> Iterator[str]:
    for are_lines, run in groupby(parts, key=lambda part: isinstance(part, TextLine)):
        alike: list[Any] = list(run)
        yield from (_rendered(block, body) for block in _blocks(alike, body)) if are_lines else map(as_table, alike)


def _blocks(lines: list[TextLine], body: Body) -> list[list[TextLine]]:
    blocks: list[list[TextLine]] = []
    for line in lines:
        if blocks and _goes_on(blocks[-1], line, body):
            blocks[-1].append(line)
        else:
            blocks.append([line])
    return blocks


def _goes_on(block: list[TextLine], line: TextLine, body: Body) -> bool:
    """Whether a line belongs to the paragraph, or the code, before it."""
    above = block[-1]
    step = above.baseline - line.baseline
    if above.text.endswith(SOFT_HYPHEN) and step < 2 * body.leading:  # further down stands a footer
        return True
    if above.is_code or line.is_code:
        return above.is_code and line.is_code
    if abs(above.size - line.size) > 1 or above.is_bold != line.is_bold or _BULLET.match(line.text):
        return False
    ends_sentence = above.text.endswith((".", ":", "?", "!"))
    if step < 0:  # the top of the next column
        return not ends_sentence and line.text[0].islower()
    if step > _PARAGRAPH_GAP * body.leading * max(line.size / body.size, 1):
        return False
    if line.size > body.size * _HEADING_SIZE:
        return not _NUMBERED.match(line.text)
    is_short = above.right - above.left < _SHORT_LINE * body.width
    is_indented = line.left - above.left > _INDENT * line.size
    opens_item = bool(_NUMBERED.match(line.text))
    if is_short and not line.text[0].islower():
        return False
    return not (ends_sentence and (is_indented or opens_item))


def _rendered(block: list[TextLine], body: Body) -> str:
    if all(line.is_code for line in block):
        margin = min(line.left for line in block)
        return fenced("\n".join(_indented(line, margin) for line in block))
    text = " ".join(line.text for line in block).replace(f"{SOFT_HYPHEN} ", SOFT_HYPHEN)
    text = _SPACE_IN_CJK.sub("", text)
    # What would otherwise be a heading, a quotation, a fence, a tag, a link or a comment is only text here.
    text = re.sub(r"^[#>]|^(?=```|~~~)|<(?=[A-Za-z/!])|(?<=\[)\[|(?<=%)%|(?<!\S)#(?=\w)", r"\\\g<0>", text)
    is_prominent = block[0].size > body.size * _HEADING_SIZE or (block[0].is_bold and not text.endswith("."))
    if is_prominent and len(text) <= _LONGEST_HEADING and re.search(r"[^\W\d_]{3}", text):
        return f"### {text}"
    return _BULLET.sub("- ", text, count=1) if _BULLET.match(text) else text


def _indented(line: TextLine, margin: float) -> str:
    """Each word stays in its column, since tables are set in such type too."""
    letter, text = median((word.right - word.left) / len(word.text) for word in line.words) or line.size, ""
    if line.left - margin >= _DEEPEST_INDENT * letter:
        margin = line.left
    for word in line.words:
        text = f"{text.ljust(round((word.left - margin) / letter))}{word.text} "
    return text.rstrip()


def _unhyphenated(text: str) -> str:
    """Join words that a line's end divided. The rest of the document says which have a hyphen of their own."""
    text = text.translate(_LIGATURES)
    divided = re.compile(rf"\b(\w+){SOFT_HYPHEN}(\w*)")
    known = set(re.findall(r"\w+(?:-\w+)?", divided.sub("", text).lower()))

    def join(found: re.Match[str]) -> str:
        first, second = found[1].lower(), found[2].lower()
        are_two_words = min(len(first), len(second)) > 3 and first in known and second in known
        has_hyphen = f"{first}-{second}" in known or are_two_words or not found[2].islower()
        return f"{found[1]}-{found[2]}" if has_hyphen and first + second not in known else found[1] + found[2]

    return divided.sub(join, text).replace(SOFT_HYPHEN, "-")
