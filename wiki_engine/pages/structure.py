"""A page's markdown structure: its headings, its code, and the passages that get indexed."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple
from zlib import crc32

from .blocks import Heading, Span, read_blocks

PASSAGE_CHARS = 1000  # blocks under one heading are joined up to this
BLOCK_CHARS = 2000  # one block stays whole up to this
HEADING_CHARS = 300  # every passage repeats its headings, so they are cut to this
_LONGEST_PIECE = 1300  # of a block that is cut; more than a passage, so that no scrap is left at its end
_CUTS = ("\n", ". ", "。", " ")  # where to cut a block, the best first

# A list's entry that says more than its link carries a checksum, by which a person's edit to it shows.
_LINK_ALONE = r"- \[\[[^\]\n]*\]\]|## [^\n<]+"
GENERATED = re.compile(
    rf"^(?:(?:{_LINK_ALONE}|(?P<said>- \[\[[^\n]*) <!-- (?P<sum>\w{{8}}) -->) <!-- auto -->|<!-- /?nexus:list -->)\r?$",
    re.M,
)
_TURN = re.compile(r"\*\*([^*\n]{1,60}?)(?:\*\*:|:\*\*)\s")
# Inline code can wrap, but not past a blank line, nor into a heading, list item or table row.
_WRAP = r"\n(?![ \t>]*(?:\r?\n|\||(?:#{1,6}|[-+*]|\d{1,9}[.)])[ \t]))"
_ESCAPED = r"\\[\\`\[%$]"
_CODE = r"`(?<!``)(`{0,7})(?!`)(?:[^\n]|" + _WRAP + r"){1,2000}?(?<!`)`\1(?!`)"
_COMMENT = r"%%.*?%%|<!--(?:(?!<!--).){0,5000}?-->"
_DISPLAY_MATH = r"\$\$(?:[^$`\n]|\n(?![ \t>]*\r?\n)){1,2000}+\$\$"
# Prices are not math: it has no space just inside its dollars and no digit after them, and stays in one table cell.
_DOLLAR = r"\$(?![^\[\]\n$]{0,200}+\]\])"  # not one inside a wikilink
_INLINE_MATH = _DOLLAR + r"(?![\s$])(?:[^$`\n|]|(?<! )\||\|(?! )){1,500}+(?<![\s\\])" + _DOLLAR + r"(?!\d)"
_HIDDEN = re.compile("|".join([_ESCAPED, _CODE, _COMMENT, _DISPLAY_MATH, _INLINE_MATH]), re.S)


class Passage(NamedTuple):
    heading: str
    first_line: int
    last_line: int
    text: str
    speaker: str


@dataclass(slots=True)
class _Run:
    """A passage while blocks are still being added to it."""

    start: int
    end: int
    heading: str
    speaker: str


def as_generated(line: str) -> str:
    checksum = "" if re.fullmatch(_LINK_ALONE, line) else f" <!-- {_checksum(line)} -->"
    return f"{line}{checksum} <!-- auto -->"


def is_generated(line: str) -> bool:
    """Whether the wiki wrote a line of a list, and nobody has changed it."""
    found = GENERATED.match(line)
    return bool(found and (not found["said"] or found["sum"] == _checksum(found["said"])))


def _checksum(line: str) -> str:
    return f"{crc32(line.encode(errors='replace')):08x}"


def _blank_if_generated(line: re.Match[str]) -> str:
    return _blank(line[0]) if is_generated(line[0]) else line[0]


def _blank(text: str) -> str:
    return " " * len(text)


def _blanked(text: str, spans: list[Span]) -> str:
    parts, cursor = [], 0
    for start, end in spans:
        parts += [text[cursor:start], _blank(text[start:end])]
        cursor = end
    return "".join(parts) + text[cursor:]


def without_comments(body: str) -> str:
    """Within code and math, a comment's marks are only text."""
    hidden = _HIDDEN.finditer(_blanked(body, read_blocks(body, 0)[1]))
    edges = [0, *(edge for found in hidden if found[0].startswith(("%%", "<!--")) for edge in found.span()), len(body)]
    return "".join(body[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))


class Structure:
    """The blocks of a text from `body` on. Offsets are into the whole text."""

    def __init__(self, text: str, body: int) -> None:
        self.text, self._body = text, body
        self._starts = [0, *accumulate([len(line) + 1 for line in text.split("\n")])]
        self._written = GENERATED.sub(_blank_if_generated, text) if "<!-- " in text else text
        self._blocks, self._code = read_blocks(self._written, body)
        self.headings = [heading for _, _, heading in self._blocks if heading]

    def line(self, offset: int) -> int:
        return bisect_right(self._starts, offset)

    def prose(self) -> str:
        """The text with frontmatter, code, math, comments and generated lists blanked, so offsets still hold."""
        return _HIDDEN.sub(lambda hidden: _blank(hidden[0]), _blanked(self._written, [(0, self._body), *self._code]))

    def passages(self, is_session: bool) -> list[Passage]:
        """Runs of blocks under one heading. In a session each turn starts its own."""
        passages = []
        for run in self._runs(is_session):
            if text := self.text[run.start : run.end].rstrip():
                first, last = self.line(run.start), self.line(run.start + len(text) - 1)
                passages.append(Passage(run.heading, first, last, text, run.speaker))
        return passages

    def _runs(self, is_session: bool) -> list[_Run]:
        runs: list[_Run] = []
        trail: list[Heading] = []
        where = speaker = ""
        growing: _Run | None = None
        # A heading with nothing under it is its own passage, or its words could not be found.
        bare_heading: _Run | None = None
        for start, end, heading in self._blocks:
            if heading:
                if bare_heading and heading.level <= trail[-1].level:
                    runs.append(bare_heading)
                trail = [*(above for above in trail if above.level < heading.level), heading]
                where = " > ".join(above.text[:HEADING_CHARS] for above in trail)
                speaker, growing, bare_heading = "", None, _Run(start, end, where, "")
                continue
            bare_heading = None
            if is_session and (turn := _TURN.match(self.text, start)):
                speaker, growing = turn[1], None
            for first, last in self._pieces(start, end):
                if growing and last - growing.start <= PASSAGE_CHARS and "<!-- " not in self.text[growing.end : first]:
                    growing.end = last
                else:
                    growing = _Run(first, last, where, speaker)
                    runs.append(growing)
        return [*runs, bare_heading] if bare_heading else runs

    def _pieces(self, start: int, end: int) -> Iterator[tuple[int, int]]:
        """A block, cut up if it is long."""
        if end - start > BLOCK_CHARS:
            while end - start > _LONGEST_PIECE:
                cut = self._cut_between(start + PASSAGE_CHARS // 2, start + PASSAGE_CHARS)
                yield start, cut
                start = cut
        yield start, start + len(self._written[start:end].rstrip())

    def _cut_between(self, low: int, high: int) -> int:
        for mark in _CUTS:
            if (at := self.text.rfind(mark, low, high)) > 0:
                return at + len(mark)
        return high


def is_bare(passage: str) -> bool:
    """Whether a passage is a heading with nothing under it, or less."""
    return not passage or ("\n" not in passage and bool(re.match(r" {0,3}#+ ", passage)))


def below_title(heading: str, title: str) -> str:
    """A passage's trail of headings, without the first if that only repeats the page's title."""
    return f"{heading} > ".removeprefix(f"{title} > ").removesuffix(" > ")
