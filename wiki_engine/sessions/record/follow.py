"""Bring a session's pages up to date with its messages, or with what is new in its host's log."""

from collections import Counter
from pathlib import Path

from ...base import caller
from ...base.errors import InvalidError
from ...hosts.logs import Message, Reading, read_on
from ...index.queries.records import session_pages
from ...pages.transcript import COMMANDS, FILES, FIXES, section, storable, turns_of
from ...privacy.mask import masked
from ...privacy.private_tags import without_private
from ...store.store import Store
from .notes import Bookmark, Notes
from .session_page import SessionPages
from .turns import Said, closes, copied_opening, digest, held_by, said_in, take_unrecorded
from .work import Unfinished, Work

AHEAD = 20  # a log that has not shown a turn after this many more never will
LISTED_COMMANDS = 100


class News:
    """What a save brings. It is read and masked when this is made, so that none of that happens under the lock."""

    def __init__(self, store: Store, home: Store, session: str, messages: list[Message], log: str | None) -> None:
        self._store, self._session, self._notes = store, session, Notes(store)
        self._bookmark = self._notes.bookmark(session) if log else Bookmark()
        self._reading = self._read(log) if log else None
        logged = self._reading.messages if self._reading else []
        self.first_message = ""
        if self._reading and self._reading.is_from_start:
            self._bookmark = Bookmark()
            opening = next((message for message in logged if message["role"] == "user"), {})
            self.first_message = str(opening.get("id") or "")
            logged = self._without_copies(home, logged)
        self._logged, self._given = said_in(logged, store.settings), said_in(messages, store.settings)
        self._work = Work(self._bookmark.unfinished, self._mask, self._relative)
        self._work.follow([*logged, *messages])

    def _read(self, log: str) -> Reading | None:
        file = Path(log).expanduser()
        if file.is_file():
            return read_on(file, self._bookmark.position)
        if caller.current.get().is_host:  # a host names its log before it has written any of it
            return None
        raise InvalidError(f"There is no transcript at {file}. Name the .jsonl file that the host keeps.")

    def _without_copies(self, home: Store, logged: list[Message]) -> list[Message]:
        """A fork's log opens with its parent's messages, which stay on the parent's pages."""
        relatives = self._notes.relatives(self._session, self.first_message)
        if not relatives:
            return logged
        held = held_by(home.page(path) for other in relatives for path in session_pages(home.db, other))
        places = [(at, item) for at, message in enumerate(logged) for item in said_in([message], self._store.settings)]
        copies = copied_opening([item for _, item in places], held)
        given = self._notes.given(self._session)
        given.items = list({*given.items, *self._notes.given(relatives[-1]).items})
        self._notes.set_given(self._session, given)
        return logged[places[copies - 1][0] + 1 :] if copies else logged

    def _mask(self, text: str) -> str:
        """Nobody is told of a secret here, since most of a command's output is not kept anyway."""
        token = caller.notices.set([])
        try:
            return masked(self._store.settings, without_private(storable(text)))
        finally:
            caller.notices.reset(token)

    def _relative(self, file: str) -> str:
        path = Path(storable(file))
        for base in filter(None, (self._store.settings.root, caller.current.get().folder)):
            if path.is_relative_to(base):
                return path.relative_to(base).as_posix()
        return str(path)

    @property
    def has_work(self) -> bool:
        return bool(self._work.files or self._work.commands)

    def unrecorded(self, pages: SessionPages) -> list[Said]:
        """The turns to add. Hooks record a prompt and the last answer before the log has them."""
        is_latest_answer = all(item.turn.speaker == "assistant" for item in self._given)
        if not (self._reading or (caller.current.get().is_host and is_latest_answer)):
            return take_unrecorded(self._given, held_by(pages.pages()))
        since = [turn for page in pages.pages(self._bookmark.part) for turn in turns_of(page)]
        ahead = Counter([*self._bookmark.ahead, *map(digest, since[self._bookmark.turns :])])
        new = take_unrecorded(self._logged, ahead)
        self._bookmark.ahead = list(ahead.elements())
        for item in self._given:
            turns = since + [said.turn for said in new]
            if not (closes(turns, item.turn) if item.turn.speaker == "assistant" else item.turn in turns):
                new.append(item)
                self._bookmark.ahead.append(digest(item.turn))
        return new

    def add_work(self, pages: SessionPages) -> None:
        pages.add_items(FILES, [f"`{file}`" for file in self._work.files])
        pages.add_items(FIXES, self._work.fixes)
        if self._work.commands:
            held = section(pages.first, COMMANDS).splitlines()
            new = [command for command in dict.fromkeys(self._work.commands) if f"- {command}" not in held]
            pages.add_items(COMMANDS, new[: max(LISTED_COMMANDS - len(held), 0)])

    def bookmark(self, pages: SessionPages, has_ended: bool) -> Bookmark | None:
        """Where to go on from, once the pages are saved."""
        if not self._reading:
            return None
        part = max(len(pages.paths) - 1, 0)
        turns = sum(len(turns_of(page)) for page in pages.pages(part))
        unfinished = Unfinished() if has_ended else self._work.unfinished
        return Bookmark(self._reading.position, part, turns, self._bookmark.ahead[-AHEAD:], unfinished)
