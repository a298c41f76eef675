"""Where a markdown text's blocks, headings and code lie.

This is all that the index needs of CommonMark, and finding it takes a tenth of the time of a full
parser, which would be most of a first index. The tests hold it against markdown-it-py.
"""

import re
from typing import NamedTuple

_QUOTES = re.compile(r"(?: {0,3}> ?)*")
_MARKERS = re.compile(r"(?:[ \t]*(?:>|(?:[-+*]|\d{1,9}[.)])(?=[ \t])))*[ \t]*")
_ITEM = re.compile(r"[ \t]*(?:[-+*]|\d{1,9}[.)])(?:[ \t]|$)")
_FENCE = re.compile(r"`{3,}(?!.*`)|~{3,}")
_ATX = re.compile(r" {0,3}(#{1,6})(?:[ \t]+|$)")
_UNDERLINE = re.compile(r" {0,3}(?:=+|-+)$")
_RULE = re.compile(r" {0,3}(?:(?:\* *){3,}|(?:- *){3,}|(?:_ *){3,})$")
_SPECIAL = frozenset(" \t>-+*_=#`~0123456789")


class Heading(NamedTuple):
    level: int
    text: str
    start: int
    end: int


Span = tuple[int, int]
Block = tuple[int, int, Heading | None]


class _Fence(NamedTuple):
    marks: str
    start: int
    quotes: int  # how many block quotes it stands in
    in_item: bool


def read_blocks(text: str, offset: int) -> tuple[list[Block], list[Span]]:
    """The runs of lines between blank lines and headings, and the spans that are code. A fence is never cut."""
    reader = _BlockReader(text)
    start = offset
    for line in text[offset:].split("\n"):
        end = min(start + len(line) + 1, len(text))
        reader.read(line.rstrip(), start, end)
        start = end
    reader.finish()
    return reader.blocks, reader.code


class _BlockReader:
    """Takes the lines in order, and remembers what each leaves open."""

    def __init__(self, text: str) -> None:
        self.blocks: list[Block] = []
        self.code: list[Span] = []
        self._text = text
        self._block_start: int | None = None
        self._fence: _Fence | None = None
        self._in_list = False
        self._in_paragraph = False
        self._is_plain = False  # only a block of plain lines can be underlined into a heading

    def read(self, line: str, start: int, end: int) -> None:
        if self._fence and self._is_fenced(self._fence, line, start, end):
            return
        if not line:
            self._close_block(start)
            return
        if self._block_start is None:
            self._block_start, self._is_plain = start, True
        if line[0] not in _SPECIAL:
            self._in_list &= self._in_paragraph
            self._in_paragraph = True
        elif line[:2] == "- " and line[2] not in _SPECIAL:  # the commonest marked line needs no pattern
            self._in_list, self._in_paragraph, self._is_plain = True, True, False
        elif heading := self._heading(line, self._block_start, start, end):
            self._close_block(heading.start)
            self.blocks.append((heading.start, end, heading))
            self._in_list = False
        else:
            self._read_marked(line, start, end)

    def finish(self) -> None:
        if self._fence:
            self.code.append((self._fence.start, len(self._text)))
        self._close_block(len(self._text))

    def _close_block(self, end: int) -> None:
        if self._block_start is not None and self._block_start < end:
            self.blocks.append((self._block_start, end, None))
        self._block_start, self._in_paragraph = None, False

    def _is_fenced(self, fence: _Fence, line: str, start: int, end: int) -> bool:
        """Whether the line belongs to the open fence, which ends at its marks or with its quote or list item."""
        inner = line.lstrip("> \t")
        lead = line[: len(line) - len(inner)]
        quotes = lead.count(">")
        if quotes < fence.quotes or (fence.in_item and line and not lead):
            self.code.append((fence.start, start))
            self._fence = None
            return False
        is_level = quotes == fence.quotes and (fence.in_item or len(lead) < 4 + 2 * quotes)
        if is_level and inner.startswith(fence.marks) and not inner.strip(fence.marks[0]):
            self.code.append((fence.start, end))
            self._fence = None
        return True

    def _heading(self, line: str, block_start: int, start: int, end: int) -> Heading | None:
        if "#" in line[:4] and (marks := _ATX.match(line)):
            title = line[marks.end() :]
            unclosed = title.rstrip("#")
            has_closing_marks = not unclosed or unclosed[-1] in " \t"
            return Heading(len(marks[1]), unclosed.rstrip() if has_closing_marks else title, start, end)
        if self._in_paragraph and self._is_plain and not self._in_list and _UNDERLINE.match(line):
            return Heading(1 if "=" in line else 2, " ".join(self._text[block_start:start].split()), block_start, end)
        return None

    def _read_marked(self, line: str, start: int, end: int) -> None:
        """A line that may be indented code, a quote, a list item, a rule or the start of a fence."""
        after_quotes, after_markers = _length(_QUOTES, line), _length(_MARKERS, line)
        if line.startswith(("    ", "\t", " \t"), after_quotes) and not self._in_paragraph and not self._in_list:
            self.code.append((start, end))
            self._is_plain = False
            return
        is_rule = bool(_RULE.match(line))
        if not is_rule and _ITEM.match(line, after_quotes):
            self._in_list = True
        elif line[0] not in " \t>" and (is_rule or not self._in_paragraph or _FENCE.match(line)):
            self._in_list = False
        if marks := _FENCE.match(line, after_markers):
            in_item = self._in_list and after_markers > after_quotes
            self._fence = _Fence(marks[0], start, line.count(">", 0, after_markers), in_item)
        self._in_paragraph = not (marks or is_rule or after_quotes == len(line))
        self._is_plain &= self._in_paragraph and not after_quotes


def _length(prefix: re.Pattern[str], line: str) -> int:
    found = prefix.match(line)
    return found.end() if found else 0
