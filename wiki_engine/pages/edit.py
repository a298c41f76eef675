"""Edits to a page's body. Each returns the new text, and keeps the page's line ends."""

import os
import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from ..base.errors import ConflictError, InvalidError, NotFoundError
from .blocks import Heading
from .frontmatter import line_end
from .links import anchor_key
from .page import Page
from .structure import HEADING_CHARS, as_generated, is_generated

LIST_START, LIST_END = "<!-- nexus:list -->", "<!-- /nexus:list -->"
_HEADINGS_SHOWN = 40
_LISTED = re.compile(rb"^- \[\[(?P<target>[^|\]\n]*)[^\n]* <!-- auto -->\r?\n", re.M)
_BARE_HEADING = re.compile(rb"^## [^\n]* <!-- auto -->\r?\n(?!- )", re.M)


def like(text: str, addition: str) -> str:
    """New text, with the line ends of the text that it joins."""
    return re.sub(r"\r?\n", line_end(text), addition)


def append(text: str, addition: str) -> str:
    gap = "\n" if text.lstrip("\ufeff") and not text.endswith("\n") else ""
    return text + like(text, gap + addition.removesuffix("\n") + "\n")


def replace(page: Page, content: str) -> str:
    """The whole text anew, saved as the old one was."""
    if not page.is_utf8:
        return content
    mark = "\ufeff" if page.text.startswith("\ufeff") and not content.startswith("\ufeff") else ""
    return mark + (content if "\r\n" in content else like(page.text, content))


class Section(NamedTuple):
    """Offsets of a section's heading, of its text, and of its end."""

    heading: int
    start: int
    end: int


def find_section(page: Page, name: str) -> Section:
    """`name` is a heading, perhaps with its `##`, or `Parent > Child`, or as in a link `Parent#Child` or `^block`.

    Punctuation counts only where it tells two headings apart.
    """
    if re.fullmatch(r"\^[A-Za-z0-9-]+", name):
        return _block(page, name)
    marks, wanted = re.split(r"(?<=#) +|^(?!#+ )", name.strip(), maxsplit=1)
    found = _sections(page, wanted, len(marks), str.casefold)
    if not found and anchor_key(wanted):
        found = _sections(page, re.sub(r"(?<=\S)#(?=\S)", " > ", wanted), len(marks), anchor_key)
    if len(found) > 1:
        raise InvalidError(f"{page.path} has {len(found)} sections named '{wanted}'. Name one as 'Parent > {wanted}'.")
    if not found:
        shown = page.structure.headings[:_HEADINGS_SHOWN]
        known = ", ".join(f"'{heading.text[:HEADING_CHARS]}'" for heading in shown) or "none"
        raise NotFoundError(f"{page.path} has no section '{wanted}'. Its headings: {known}.")
    return found[0]


def _block(page: Page, block_id: str) -> Section:
    """The list item or paragraph that ends in the id; an id on a line of its own names the block above it."""
    marked = re.search(rf"{re.escape(block_id)}[ \t|]*\r?$\n?", page.prose, re.M | re.I)
    if not marked:
        raise NotFoundError(f"{page.path} has no block {block_id}.")
    before = page.text[page.header.body : marked.start()].rstrip()
    block = re.split(r"\n\s*\n|^#{1,6} .*\n", before, flags=re.M)[-1].lstrip("\r\n")
    own_line = page.text[: marked.start()].rpartition("\n")[2]
    if re.match(r"\s*(?:[-+*]|\d+[.)])\s", own_line):
        block = own_line.rstrip()
    start = page.header.body + len(before) - len(block)
    return Section(start, start, marked.end())


def _sections(page: Page, wanted: str, level: int, form: Callable[[str], str]) -> list[Section]:
    """The sections whose trail of headings ends as wanted, when both are put in this form. Level 0 is any."""

    def spelled(trail: str) -> str:
        return "".join(f" > {form(part)}" for part in trail.split(" > "))

    headings = page.structure.headings
    trail: list[Heading] = []
    found = []
    for position, heading in enumerate(headings):
        trail = [*(above for above in trail if above.level < heading.level), heading]
        if level in (0, heading.level) and spelled(" > ".join(part.text for part in trail)).endswith(spelled(wanted)):
            ends = (later.start for later in headings[position + 1 :] if later.level <= heading.level)
            found.append(Section(heading.start, heading.end, next(ends, len(page.text))))
    return found


def append_to_section(page: Page, name: str, content: str) -> str:
    """After the section's last line of text, so that the blank lines before the next heading stay there."""
    text = page.editable
    last_word = len(text[: find_section(page, name).end].rstrip())
    end = text.find("\n", last_word) + 1 or len(text)
    return append(text[:end], content) + text[end:]


def replace_section(page: Page, name: str, content: str) -> str:
    text = page.editable
    heading, start, end = find_section(page, name)
    first, _, rest = content.lstrip("\r\n").partition("\n")
    if first.strip() == text[heading:start].strip():
        content = rest
    old = text[start:end]
    before = old[: len(old) - len(old.lstrip("\r\n"))] if old.strip() else ""
    after = old[len(old.rstrip("\r\n")) :] or line_end(text)
    gap = "" if text[:start].endswith("\n") else line_end(text)
    return text[:start] + gap + before + like(text, content.strip("\r\n")) + after + text[end:]


def patch(page: Page, find: str, content: str) -> str:
    text = page.editable
    if find not in text:
        find = like(text, find)
    if find not in text:
        raise NotFoundError(f"{page.path} does not hold the text to find. Read the page and copy it exactly.")
    if text.find(find) != text.rfind(find):
        raise ConflictError(f"{page.path} holds the text to find more than once. Include more of its surroundings.")
    return text.replace(find, like(text, content))


def set_list(text: str, lines: Iterable[str]) -> str:
    """Write a page's generated list again. Lines that a person typed or changed in it stay under their heading."""
    if LIST_START not in text:
        text = append(text, f"\n{LIST_START}\n{LIST_END}")
    before, _, rest = text.partition(LIST_START)
    inside, closed, after = rest.partition(LIST_END)
    typed: dict[str, list[str]] = {}
    heading = ""
    for line in re.split(r"\r?\n", inside):
        if not is_generated(line):
            typed.setdefault(heading, []).append(re.sub(r" <!-- \w{8} --> <!-- auto -->", "", line))
        elif line.startswith("## "):
            heading = line
    kept = {heading: own for heading, block in typed.items() if (own := "\n".join(block).strip("\n"))}
    reworded = set(re.findall(r"^- \[\[[^\]\n]*\]\] (?!<!--)", "\n".join(kept.values()), re.M))
    listed, heading = [LIST_START], ""
    for line in lines:
        if line.startswith("## "):
            listed += [kept.pop(heading)] if heading in kept else []
            heading = as_generated(line)
        if not line.startswith(tuple(reworded)):
            listed.append(as_generated(line))
    listed += kept.values()
    listed.append(LIST_END if closed else f"{LIST_END}\n")
    return before + like(text, "\n".join(listed)) + after


def without_entries(data: bytes, hides: Callable[[str], bool]) -> bytes:
    """A page whose generated list, if it has one, names none of the hidden pages."""
    left = _LISTED.sub(lambda entry: b"" if hides(os.fsdecode(entry["target"]) + ".md") else entry[0], data)
    return data if left == data else _BARE_HEADING.sub(b"", left)
