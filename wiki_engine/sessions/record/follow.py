"""Bring a session's pages up to date with its messages, or with what is new in its host's log."""

from collections import Counter

from ...base import caller
from ...hosts.log import Log, Spoke, Step
from ...index.queries.records import session_pages
from ...index.session_state import BOOKMARKS, Bookmark
from ...pages.transcript import Turn, turns_of
from ...privacy.private_tags import without_repeats
from ...store.store import Store
from .card import Card
from .notes import Notes
from .private_words import private_words, without_private_words
from .session_page import SessionPages
from .turns import Said, closes, held_by, said_in, take_unrecorded


class News:
    """What a save brings. It is masked when this is made, so that none of that happens under the lock."""

    def __init__(self, store: Store, home: Store, session: str, given: list[Step], log: Log | None = None) -> None:
        self._store, self.session, self.log = store, session, log
        steps = log.steps if log else []
        spoken = [step for step in steps if isinstance(step, Spoke)]
        opening = next((step.id for step in spoken if step.speaker == "user"), "")
        times = {step.time for step in spoken}  # a log without times gives each turn that of its file
        self.bookmark = Bookmark(session, opening, len(steps), max(times) if len(times) > 1 else 0)
        own = [mark for mark in store.usage.rows(BOOKMARKS, session=session) if mark.opening in (opening, "")]
        self._is_new = not own
        seen = _seen(steps, own[0]) if own else 0
        self.is_empty = bool(log) and seen == len(steps) and not given
        if self.is_empty:
            steps = []
        hidden = without_private_words(store, session, [*steps, *given])
        steps, given = hidden[: len(steps)], hidden[len(steps) :]
        log = log and log._replace(title=without_repeats(log.title, private_words(store, session)))
        copied = self._copied(home, steps)
        steps, seen = steps[copied:], max(seen - copied, 0)
        self._old, self._logged = said_in(steps[:seen], store.settings), said_in(steps[seen:], store.settings)
        self._given = said_in(given, store.settings)
        self.card = Card(store.settings, [*steps, *given], seen, log)

    def _copied(self, home: Store, steps: list[Step]) -> int:
        """How many steps a fork's log opens with that are its parent's, and stay on the parent's pages."""
        opening, copied = self.bookmark.opening, 0
        marks = self._store.usage.rows(BOOKMARKS, opening=opening) if steps and opening else []
        for relative in (mark for mark in marks if mark.session != self.session):
            pages = [home.page(path) for path in session_pages(home.db, relative.session)]
            held = self._held(steps[copied:], held_by(pages)) + copied if pages else _seen(steps, relative)
            copied = max(copied, held)
            if self._is_new:
                Notes(self._store).inherit(self.session, relative.session)
        return copied

    def _held(self, steps: list[Step], held: Counter[Turn]) -> int:
        """How many of the first steps lead up to a turn that is held, with no other turn between."""
        count = 0
        for at, step in enumerate(steps):
            if said := said_in([step], self._store.settings):
                if take_unrecorded(said, held):
                    break
                count = at + 1
        return count

    def unrecorded(self, pages: SessionPages) -> list[Said]:
        """The turns to add. Hooks record a prompt and the last answer before the log has them."""
        held = held_by(pages.pages())
        is_latest_answer = all(item.turn.speaker == "assistant" for item in self._given)
        if not (self.log or (caller.current.get().is_host and is_latest_answer)):
            return take_unrecorded(self._given, held)
        take_unrecorded(self._old, held)
        new = take_unrecorded(self._logged, held)
        latest = [turn for page in pages.pages(-1) for turn in turns_of(page)]
        for item in self._given:
            turns = latest + [said.turn for said in new]
            if not (closes(turns, item.turn) if item.turn.speaker == "assistant" else item.turn in turns):
                new.append(item)
        return new

    @property
    def is_unattended(self) -> bool:
        """Whether the log is a script's or a subagent's, or only answers a bare command such as the prompt `learn`."""
        is_asked = any(said.turn.speaker == "user" for said in [*self._old, *self.new_turns])
        is_work = is_asked or self.card.has_work or self.card.title
        return bool(self.log and (self.log.is_headless or self.log.is_delegated or not is_work))

    @property
    def new_turns(self) -> list[Said]:
        """Those that no earlier save brought, whether or not a hook has put them on the page."""
        return [*self._logged, *self._given]


def _seen(steps: list[Step], bookmark: Bookmark) -> int:
    """How many of the first steps were read before. After a rewind, later turns stand in the places of old ones."""
    later = (at for at, step in enumerate(steps) if isinstance(step, Spoke) and step.time > bookmark.until > 0)
    return min(next(later, len(steps)), bookmark.steps)
