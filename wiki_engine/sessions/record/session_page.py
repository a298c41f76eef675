"""Edit a session's pages within a change."""

import re
from datetime import datetime
from typing import Any

from ...base import caller, dates
from ...base.errors import NotFoundError
from ...index.queries.records import session_pages
from ...pages import edit
from ...pages.frontmatter import new_header
from ...pages.page import Page
from ...pages.transcript import TRANSCRIPT, Turn, as_paragraph, section
from ...store.change import Change
from ...store.store import Store

PAGE_CHARS = 100_000  # a longer transcript goes on in a further page, so that adding a turn stays quick
TITLE_CHARS, NAME_CHARS = 60, 44


class SessionPages:
    """One session's pages. The first has its sections, and the last its latest turns.

    Args:
        title, when, properties: For a page that has to be started. The title is otherwise the user's opening words.
    """

    def __init__(
        self,
        store: Store,
        change: Change,
        session: str,
        title: str = "",
        when: datetime | None = None,
        **properties: Any,
    ) -> None:
        self._change, self._session, self._title, self._properties = change, session, title, properties
        self._when = when or store.clock()
        self.paths = session_pages(store.db, session)

    @property
    def first(self) -> Page:
        return self._change.page(self.paths[0])

    def pages(self, start: int = 0) -> list[Page]:
        return [self._change.page(path) for path in self.paths[start:]]

    def add_turns(self, turns: list[Turn]) -> None:
        """With no turns, this only starts the first page if there is none."""
        if not self.paths:
            opening = next((turn.text for turn in turns if turn.speaker == "user"), self._session)
            self._start(self._title or _shortened(opening.partition("\n")[0]))
        text = self._change.page(self.paths[-1]).editable
        for turn in turns:
            if len(text) > PAGE_CHARS:
                self._change.write(self.paths[-1], text)
                text = self._start(self.first.title)
            if f"\n## {TRANSCRIPT}" not in text:
                text = edit.append(text, f"\n## {TRANSCRIPT}")
            text = edit.append(text, f"\n{as_paragraph(turn)}")
        self._change.write(self.paths[-1], text)

    def _start(self, title: str) -> str:
        day = dates.day_of(self._when)
        header = {
            "type": "session",
            "date": day,
            "created": dates.stamp(self._when),
            "session": self._session,
            "by": caller.current.get().name,
        } | {name: value for name, value in self._properties.items() if value}
        heading, name = _as_heading(title), f"{day} {title[:NAME_CHARS]}"
        if self.paths:
            part = len(self.paths) + 1
            heading, name = f"{heading} ({part})", f"{name} {part}"
        self.paths.append(self._change.free_path("sessions", name))
        return self._change.write(self.paths[-1], f"{new_header(header)}# {heading}\n").text

    def retitle(self, title: str) -> None:
        page = self.first
        if (headings := page.structure.headings) and headings[0].level == 1:
            before, after = page.editable[: headings[0].start], page.text[headings[0].end :]
            self._change.write(page.path, before + edit.like(page.text, f"# {_as_heading(title)}\n") + after)

    def set_prose(self, name: str, text: str) -> None:
        """The text is escaped so that it cannot open a heading, a fence or a turn of its own."""
        if text := text.strip():
            opening = r"^( {0,3})(?=#|```|~~~|\*\*[^*\n]+\*\*:|[-=]+ *$)"
            self._set_section(name, re.sub(opening, r"\1\\", text, flags=re.M))

    def add_items(self, name: str, items: list[str]) -> None:
        """A list gains the items that it lacks."""
        if items:
            held = section(self.first, name).splitlines()
            new = [line for line in dict.fromkeys(f"- {item}" for item in items) if line not in held]
            self._set_section(name, "\n".join(held + new))

    def _set_section(self, name: str, text: str) -> None:
        """A new section goes before the transcript."""
        page = self.first
        try:
            self._change.write(page.path, edit.replace_section(page, f"## {name}", text))
        except NotFoundError:
            new = f"## {name}\n\n{text}\n"
            at = next((heading.start for heading in page.structure.headings if heading.text == TRANSCRIPT), None)
            if at is None:
                self._change.write(page.path, edit.append(page.editable, f"\n{new}"))
            else:
                self._change.write(page.path, page.editable[:at] + edit.like(page.text, f"{new}\n") + page.text[at:])


def _shortened(line: str) -> str:
    if len(line) <= TITLE_CHARS:
        return line
    return (line[:TITLE_CHARS].rpartition(" ")[0] or line[:TITLE_CHARS]) + "…"


def _as_heading(title: str) -> str:
    printable = "".join(filter(str.isprintable, " ".join(title.split())))
    return re.sub(r"[\[\]<>`]|%%", "", printable).strip() or "Session"
