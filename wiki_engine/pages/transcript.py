"""The turns and sections on a session's page."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from ..base.errors import WikiError
from ..base.phrases import shortened
from .edit import find_section
from .page import Page

SUMMARY, COMMANDS, FIXES, TRANSCRIPT = "Summary", "Commands", "Fixes", "Transcript"
FILES, DECISIONS, OPEN_ITEMS = "Files", "Decisions", "Open items"
OUTCOME, COMMITS, PLAN, FINDINGS = "Outcome", "Commits", "Plan", "Findings"
SECTIONS = (
    OUTCOME, COMMITS, SUMMARY, "Asked", "Built", FILES, DECISIONS, OPEN_ITEMS, COMMANDS, FIXES, PLAN, FINDINGS,
    TRANSCRIPT,
)  # fmt: skip
DAY_HEADING = re.compile(r"^### (\d{4}-\d\d-\d\d)\r?$", re.M)
GIST_CHARS, QUESTION_CHARS, GIST_QUESTIONS = 600, 120, 3
WITHHELD = "withheld"  # the property of a session that is kept out of context and jobs, as after a purge
SESSION_ID_CHARS = 40
_PARAGRAPH = re.compile(r"^\*\*([^*\n]{1,60})\*\*: (.*(?:\n>.*)*)", re.M)


class Turn(NamedTuple):
    speaker: str
    text: str


class Exchange(NamedTuple):
    prompt: str  # empty if the assistant spoke first
    answers: list[str]


def source_of(session: str) -> str:
    """The `source` of the facts that the user stated in a session."""
    return f"user:{session[:SESSION_ID_CHARS]}"


def storable(text: str) -> str:
    """The text as a page can hold it: valid Unicode, NUL as its symbol, and lines that end in LF with no space."""
    text = re.sub("[\ud800-\udfff]", "\ufffd", text).replace("\0", "␀")
    return "\n".join(line.rstrip(" \t") for line in re.split(r"\r\n?|\n", text)).strip(" \t\n")


def one_line(text: str, longest: int) -> str:
    """One printable line, cut at a word's end if it is too long."""
    return shortened("".join(filter(str.isprintable, " ".join(text[: 4 * longest].split()))), longest)


def as_paragraph(turn: Turn) -> str:
    """Later lines are quoted, so that no text can open a heading, a fence or another speaker's turn."""
    first, *rest = turn.text.split("\n")
    return "\n".join([f"**{turn.speaker}**: {first}", *(f"> {line}" if line else ">" for line in rest)])


def turns_of(page: Page) -> list[Turn]:
    found = _PARAGRAPH.findall(page.body.replace("\r\n", "\n"))
    return [Turn(speaker, re.sub(r"\n> ?", "\n", text)) for speaker, text in found]


def exchanges(pages: Iterable[Page]) -> list[Exchange]:
    """Each prompt on a session's pages, with all that answered it."""
    found: list[Exchange] = []
    for speaker, text in (turn for page in pages for turn in turns_of(page)):
        if speaker == "user" or not found:
            found.append(Exchange(text if speaker == "user" else "", []))
        if speaker != "user":
            found[-1].answers.append(text)
    return found


def card(page: Page) -> str:
    """What stands above the transcript."""
    return page.body.replace("\r\n", "\n").partition(f"\n## {TRANSCRIPT}\n")[0].strip()


def without_transcript(page: Page) -> Page:
    """The card as a page, which is far quicker to parse."""
    above, heading, _ = page.data.partition(f"\n## {TRANSCRIPT}\n".encode())
    return Page(page.path, above) if heading else page


def section(page: Page, name: str) -> str:
    """The text under one of the card's headings; empty if it has no such heading."""
    page = without_transcript(page)
    try:
        _, start, end = find_section(page, f"## {name}")
    except WikiError:
        return ""
    return page.text[start:end].strip()


def gist(page: Page, sift: Callable[[str], str] = str) -> str:
    """A session in a few lines: what a model summed up, else its summary, else the first lines of what was asked.

    Each text goes through `sift` before it is cut short.
    """
    text = sift((page.prop("summary") or page.prop("diary") or section(page, SUMMARY))[: 2 * GIST_CHARS])
    if not text:
        asked = [turn.text for turn in turns_of(page) if turn.speaker == "user"][:GIST_QUESTIONS]
        sifted = [sift(question[:GIST_CHARS].partition("\n")[0]) for question in asked]
        text = " / ".join(question[:QUESTION_CHARS] for question in sifted if question)
    return " ".join(text.split())[:GIST_CHARS]
