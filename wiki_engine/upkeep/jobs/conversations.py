"""The latest sessions, as the jobs about them see them."""

from collections.abc import Iterator
from typing import NamedTuple

from ...index import where
from ...index.queries.records import Record
from ...pages.page import Page
from ...pages.transcript import Turn, turns_of
from ...store.workspace import sessions_here
from .kind import Workplace

IDLE_SECONDS = 1800  # a session that has been quiet this long has ended
EVERY_TURNS = 10  # a live session is looked at again after this many
LATEST = 20
TURN_CHARS = 500


class Conversation(NamedTuple):
    record: Record
    page: Page
    turns: list[Turn]
    has_ended: bool

    @property
    def settled(self) -> int:
        """How many turns a job may see. Each new turn must not make it due again."""
        return len(self.turns) if self.has_ended else len(self.turns) // EVERY_TURNS * EVERY_TURNS


def conversations(place: Workplace) -> Iterator[Conversation]:
    sessions = place.store.current().pages(sessions_here(place.project, place.store) & where.has_property("session"))
    recorded_live = [page for page in sessions if page.text("source") != "import"]
    for record in sorted(recorded_live, key=lambda page: -page.modified)[:LATEST]:
        page = place.store.page(record.path)
        if not record.flag("archived") and (turns := turns_of(page)):
            is_idle = place.store.now - record.modified > IDLE_SECONDS
            yield Conversation(record, page, turns, bool(page.prop("ended")) or is_idle)


def said(turns: list[Turn]) -> list[str]:
    return [f"{turn.speaker}: {turn.text[:TURN_CHARS]}" for turn in turns]
