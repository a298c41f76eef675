"""Edits to a page's body. Each returns the new text, and keeps the page's line ends."""

import re
from collections.abc import Iterable

from .errors import ConflictError, InvalidError, NotFoundError
from .frontmatter import line_end
from .page import Page
from .structure import GENERATED

LIST_START, LIST_END = "<!-- nexus:list -->", "<!-- /nexus:list -->"


def like(text: str, addition: str) -> str:
    """New text, with the line ends of the text that it joins."""
    return re.sub(r"\r?\n", line_end(text), addition)


def append(text: str, addition: str) -> str:
    gap = "\n" if text.lstrip("\ufeff") and not text.endswith("\n") else ""
    return text + like(text, gap + addition + ("" if addition.endswith("\n") else "\n"))


def replace(page: Page, content: str) -> str:
    """The whole text anew, saved as the old one was."""
    if not page.is_utf8:
        return content
    mark = "\ufeff" if page.text.startswith("\ufeff") and not content.startswith("\ufeff") else ""
    return mark + (content if "\r\n" in content else like(page.text, content))


def find_section(page: Page, name: str) -> tuple[int, int, int]:
    """Offsets of a section's heading, of its text, and of its end. `name` may be `Parent > Child`."""
    headings = page.structure.headings
    marks, wanted = re.split(r"(?<=#) +|^(?!#+ )", name.strip(), maxsplit=1)
    trail: dict[int, str] = {}
    found = []
    for position, heading in enumerate(headings):
        trail = {level: text for level, text in trail.items() if level < heading.level} | {heading.level: heading.text}
        named = f" > {' > '.join(trail.values())}".casefold().endswith(f" > {wanted.casefold()}")
        if named and len(marks) in (0, heading.level):
            end = next((later.start for later in headings[position + 1 :] if later.level <= heading.level), None)
            found.append((heading.start, heading.end, len(page.text) if end is None else end))
    if len(found) > 1:
        raise InvalidError(f"{page.path} has {len(found)} sections named '{wanted}'. Name one as 'Parent > {wanted}'.")
    if not found:
        known = ", ".join(f"'{heading.text}'" for heading in headings[:40]) or "none"
        raise NotFoundError(f"{page.path} has no section '{wanted}'. Its headings: {known}.")
    return found[0]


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
    """Write a page's generated list again. Lines that a person typed or changed inside it follow it."""
    if LIST_START not in text:
        text = append(text, f"\n{LIST_START}\n{LIST_END}")
    before, _, rest = text.partition(LIST_START)
    inside, closed, after = rest.partition(LIST_END)
    typed = "\n".join(line for line in re.split(r"\r?\n", inside) if not GENERATED.fullmatch(line)).strip("\n")
    listed = [LIST_START, *(f"{line} <!-- auto -->" for line in lines), *([typed] if typed else []), LIST_END]
    return before + like(text, "\n".join(listed) + ("" if closed else "\n")) + after
