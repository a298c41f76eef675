"""Edit a session's pages within a change."""

import re
from datetime import datetime
from typing import Any

from ...base import caller, dates
from ...base.errors import NotFoundError
from ...base.phrases import shortened
from ...index.queries.records import session_pages
from ...pages import edit
from ...pages.frontmatter import new_header
from ...pages.page import Page
from ...pages.transcript import DAY_HEADING, SECTIONS, TRANSCRIPT, as_paragraph, section, turns_of
from ...store.change import Change
from ...store.store import Store
from .titles import as_title, titles_for
from .turns import Said

PAGE_CHARS = 100_000  # a longer transcript goes on in a further page, so that adding a turn stays quick
NAME_CHARS, GIVEN_TITLE_CHARS = 44, 300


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
        self._now, self._when = store.now, when or store.clock()
        self.untitled = as_title(session) or "Session"
        self.paths = session_pages(store.db, session)

    @property
    def first(self) -> Page:
        return self._change.page(self.paths[0])

    def pages(self, start: int = 0) -> list[Page]:
        return [self._change.page(path) for path in self.paths[start:]]

    def prompts(self) -> list[str]:
        return [turn.text for turn in turns_of(self.first) if turn.speaker == "user"]

    def add_turns(self, said: list[Said], *, is_live: bool = False) -> None:
        """With no turns, this only starts the first page if there is none. A later day gets a heading."""
        if not self.paths:
            prompts = [item.turn.text for item in said if item.turn.speaker == "user"]
            self._start(self._title or next(iter(titles_for(prompts)), self.untitled))
        text = self._change.page(self.paths[-1]).editable
        day = [self._change.page(self.paths[-1]).prop("date"), *DAY_HEADING.findall(text)][-1]
        for turn, time, _ in said:
            if len(text) > PAGE_CHARS:
                self._change.write(self.paths[-1], text)
                text, day = self._start(self.first.title), dates.day_of(self._when)
            if f"\n## {TRANSCRIPT}" not in text:
                text = edit.append(text, f"\n## {TRANSCRIPT}")
            if (time or is_live) and (said_on := dates.day(time or self._now)) > day:
                text, day = edit.append(text, f"\n### {said_on}"), said_on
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
        heading, name = _as_heading(title), f"{day} {shortened(title, NAME_CHARS)}"
        if self.paths:
            header |= {name: self.first.props[name] for name in ("branch", "unattended") if name in self.first.props}
            part = len(self.paths) + 1
            heading, name = f"{heading} ({part})", f"{name} {part}"
        self.paths.append(self._change.free_path("sessions", name))
        return self._change.write(self.paths[-1], f"{new_header(header)}# {heading}\n").text

    def retitle(self, title: str) -> None:
        page = self._change.set(self.first.path, title=title) if self.first.prop("title") else self.first
        if (headings := page.structure.headings) and headings[0].level == 1:
            before, after = page.editable[: headings[0].start], page.text[headings[0].end :]
            self._change.write(page.path, before + edit.like(page.text, f"# {_as_heading(title)}\n") + after)

    def add(self, name: str, content: str | list[str], most: int | None = None) -> None:
        """A list gains items. Prose is replaced, and escaped so that it cannot open a heading, a fence or a turn."""
        if isinstance(content, list):
            self.add_lines(name, [f"- {item}" for item in content if item], most)
        elif text := content.strip():
            opening = r"^( {0,3})(?=#|```|~~~|\*\*[^*\n]+\*\*:|[-=]+ *$)"
            self._set_section(name, re.sub(opening, r"\1\\", text, flags=re.M))

    def add_lines(self, name: str, lines: list[str], most: int | None = None) -> None:
        """A section gains the lines that it lacks, up to `most` in all."""
        if lines:
            held = section(self.first, name).splitlines()
            new = [line for line in dict.fromkeys(lines) if line not in held]
            self._set_section(name, "\n".join(held + (new[: max(most - len(held), 0)] if most else new)))

    def _set_section(self, name: str, text: str) -> None:
        page = self.first
        try:
            self._change.write(page.path, edit.replace_section(page, f"## {name}", text))
        except NotFoundError:
            new, below = f"## {name}\n\n{text}\n", SECTIONS[SECTIONS.index(name) :]
            at = next((found.start for found in page.structure.headings if found.level == 2 and found.text in below), 0)
            if at:
                self._change.write(page.path, page.editable[:at] + edit.like(page.text, f"{new}\n") + page.text[at:])
            else:
                self._change.write(page.path, edit.append(page.editable, f"\n{new}"))


def _as_heading(title: str) -> str:
    return as_title(title, GIVEN_TITLE_CHARS) or "Session"
