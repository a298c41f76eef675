"""The turns on a session's page."""

import re
from typing import NamedTuple

from .edit import find_section
from .errors import WikiError
from .page import Page

TRANSCRIPT = "Transcript"
_PARAGRAPH = re.compile(r"^\*\*([^*\n]{1,60})\*\*: (.*(?:\n>.*)*)", re.M)


class Turn(NamedTuple):
    speaker: str
    text: str


def as_paragraph(turn: Turn) -> str:
    """Later lines are quoted, so that no text can open a heading, a fence or another speaker's turn."""
    first, *rest = turn.text.split("\n")
    return "\n".join([f"**{turn.speaker}**: {first}", *(f"> {line}".rstrip() for line in rest)])


def turns_of(page: Page) -> list[Turn]:
    found = _PARAGRAPH.findall(page.body.replace("\r\n", "\n"))
    return [Turn(speaker, re.sub(r"\n> ?", "\n", text)) for speaker, text in found]


def gist(page: Page) -> str:
    """A session in a few lines: a model's diary entry, else its summary, else what the user asked."""
    try:
        _, start, end = find_section(page, "Summary")
    except WikiError:
        start = end = 0
    asked = [turn.text[:120] for turn in turns_of(page) if turn.speaker == "user"]
    return " ".join((page.prop("diary") or page.text[start:end].strip() or " / ".join(asked[:3])).split())[:600]
