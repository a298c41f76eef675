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


def read_blocks(text: str, offset: int) -> tuple[list[Block], list[Span]]:
    """The runs of lines between blank lines and headings, and the spans that are code. A fence is never cut."""
    blocks: list[Block] = []
    code: list[Span] = []
    opened = -1  # where the current block began
    fence, fence_start, fence_quotes, fence_indent = "", 0, 0, 0
    in_list = in_paragraph = is_plain = False
    end = offset
    for raw in text[offset:].split("\n"):
        start, end = end, min(end + len(raw) + 1, len(text))
        line = raw.rstrip()
        if fence:
            inner = line.lstrip("> \t")
            lead = line[: len(line) - len(inner)]
            has_left = lead.count(">") < fence_quotes or (fence_indent and line and not lead)
            if has_left:
                code.append((fence_start, start))
                fence = ""
            else:
                is_level = lead.count(">") == fence_quotes and (fence_indent or len(lead) < 4 + 2 * fence_quotes)
                if inner.startswith(fence) and not inner.strip(fence[0]) and is_level:
                    code.append((fence_start, end))
                    fence = ""
                continue
        if not line:
            if opened >= 0:
                blocks.append((opened, start, None))
            opened, in_paragraph = -1, False
            continue
        if opened < 0:
            opened, is_plain = start, True
        if line[0] not in _SPECIAL:
            in_list &= in_paragraph
            in_paragraph = True
            continue
        if line[:2] == "- " and line[2] not in _SPECIAL:  # the commonest marked line needs no pattern
            in_list, in_paragraph, is_plain = True, True, False
            continue
        heading = None
        if atx := "#" in line[:4] and _ATX.match(line):
            title = line[atx.end() :]
            bare = title.rstrip("#")
            heading = Heading(len(atx[1]), bare.rstrip() if bare[-1:] in " \t" else title, start, end)
        elif in_paragraph and is_plain and not in_list and _UNDERLINE.match(line):
            heading = Heading(1 if "=" in line else 2, " ".join(text[opened:start].split()), opened, end)
        if heading:
            blocks += [(opened, heading.start, None)] * (opened < heading.start) + [(heading.start, end, heading)]
            opened, in_paragraph, in_list = -1, False, False
            continue
        quotes = _QUOTES.match(line).end()  # type: ignore[union-attr]
        markers = _MARKERS.match(line).end()  # type: ignore[union-attr]
        is_rule = bool(_RULE.match(line))
        if line.startswith(("    ", "\t", " \t"), quotes) and not in_paragraph and not in_list:
            code.append((start, end))
            is_plain = False
            continue
        if not is_rule and _ITEM.match(line, quotes):
            in_list = True
        elif line[0] not in " \t>" and (is_rule or not in_paragraph or _FENCE.match(line)):
            in_list = False
        if found := _FENCE.match(line, markers):
            fence, fence_start, fence_quotes = found[0], start, line.count(">", 0, markers)
            fence_indent = in_list and markers > quotes
        in_paragraph = not (found or is_rule or quotes == len(line))
        is_plain &= in_paragraph and not quotes
    if fence:
        code.append((fence_start, end))
    return blocks + [(opened, end, None)] * (0 <= opened < end), code
