"""A page's markdown structure: its headings, its code, and the passages that get indexed."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate
from typing import Any, NamedTuple

from .blocks import Heading, read_blocks

PASSAGE_CHARS = 1000  # blocks under one heading are joined up to this
BLOCK_CHARS = 2000  # one block stays whole up to this

GENERATED = re.compile(
    r"^(?:- \[\[[^\]\n]*\]\] <!-- auto -->|## [^\n<]+ <!-- auto -->|<!-- /?nexus:list -->)\r?$", re.M
)
_TURN = re.compile(r"\*\*([^*\n]{1,60}?)(?:\*\*:|:\*\*)\s")
# Inline code can wrap, but not past a blank line, nor into a heading, list item or table row.
_WRAP = r"\n(?![ \t>]*(?:\r?\n|\||(?:#{1,6}|[-+*]|\d{1,9}[.)])[ \t]))"
_HIDDEN = re.compile(
    r"\\[\\`\[%]|`(?<!``)(`{0,7})(?!`)(?:[^\n]|"
    + _WRAP
    + r"){1,2000}?(?<!`)`\1(?!`)|%%.*?%%|<!--(?:(?!<!--).){0,5000}?-->",
    re.S,
)


class Passage(NamedTuple):
    heading: str
    first_line: int
    last_line: int
    text: str
    speaker: str


def _blank(text: str) -> str:
    return " " * len(text)


class Structure:
    """The blocks of a text from `body` on. Offsets are into the whole text."""

    def __init__(self, text: str, body: int) -> None:
        self.text, self._body = text, body
        self._starts = [0, *accumulate(map((1).__add__, map(len, text.split("\n"))))]
        self._written = GENERATED.sub(lambda line: " " * len(line[0]), text) if "<!-- " in text else text
        self._blocks, self._code = read_blocks(self._written, body)
        self.headings = [heading for _, _, heading in self._blocks if heading]

    def line(self, offset: int) -> int:
        return bisect_right(self._starts, offset)

    def prose(self) -> str:
        """The text with frontmatter, code, comments and generated lists blanked, so offsets still hold."""
        parts, cursor = [], 0
        for start, end in [(0, self._body), *self._code]:
            parts += [self._written[cursor:start], _blank(self._written[start:end])]
            cursor = end
        return _HIDDEN.sub(lambda hidden: _blank(hidden[0]), "".join(parts) + self._written[cursor:])

    def passages(self, is_session: bool) -> list[Passage]:
        """Runs of blocks under one heading. In a session each turn starts its own."""
        runs: list[list[Any]] = []
        trail: list[Heading] = []
        speaker, is_open, bare = "", False, None
        for start, end, heading in self._blocks:
            if heading:
                if bare and heading.level <= trail[-1].level:
                    runs.append(bare)
                trail = [*(above for above in trail if above.level < heading.level), heading]
            where = " > ".join(above.text for above in trail)
            if heading:
                # A heading with nothing under it is its own passage, or its words could not be found.
                speaker, is_open, bare = "", False, [start, end, where, ""]
                continue
            bare = None
            if is_session and (turn := _TURN.match(self.text, start)):
                speaker, is_open = turn[1], False
            for first, last in self._pieces(start, end):
                joins = is_open and last - runs[-1][0] <= PASSAGE_CHARS
                if joins and "<!-- " not in self.text[runs[-1][1] : first]:
                    runs[-1][1] = last
                else:
                    runs.append([first, last, where, speaker])
                is_open = True
        return [
            Passage(where, self.line(start), self.line(start + len(text) - 1), text, speaker)
            for start, end, where, speaker in [*runs, *([bare] if bare else [])]
            if (text := self.text[start:end].rstrip())
        ]

    def _pieces(self, start: int, end: int) -> Iterator[tuple[int, int]]:
        """Cut a long block at line ends, else at sentence ends, else at spaces."""
        if end - start > BLOCK_CHARS:
            while end - start > PASSAGE_CHARS * 1.3:
                low, high = start + PASSAGE_CHARS // 2, start + PASSAGE_CHARS
                cuts = (
                    at + len(mark) for mark in ("\n", ". ", "。", " ") if (at := self.text.rfind(mark, low, high)) > 0
                )
                cut = next(cuts, high)
                yield start, cut
                start = cut
        yield start, start + len(self._written[start:end].rstrip())


def below_title(heading: str, title: str) -> str:
    """A passage's trail of headings, without the first if that only repeats the page's title."""
    return f"{heading} > ".removeprefix(f"{title} > ").removesuffix(" > ")
