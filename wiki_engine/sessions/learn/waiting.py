"""The sessions that wait to be learned, oldest first and several to a call."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ...base import dates
from ...base.phrases import counted
from ...index import where
from ...index.queries.records import Record, part_order, session_pages
from ...pages.page import Page
from ...pages.transcript import WITHHELD, Exchange, exchanges
from ...privacy.mask import masked
from ...store.store import Store
from ...store.workspace import sessions_here
from .excerpts import Line, excerpt, size_of

IDLE_SECONDS = 1800  # a session that has been quiet this long has ended
# With the task and the known facts a prompt stays under 47 KB, which a host still passes on whole as a tool's result.
BATCH_CHARS, BATCH_SESSIONS = 33_000, 8
LEAST_PART_CHARS = 4000  # a session is not begun in a call that has less room left, unless it fits whole
WORTH_TELLING = 3  # sessions


class Session(NamedTuple):
    first: Record  # the page with the card
    last: Record
    has_ended: bool

    @property
    def learned(self) -> int:
        """How many of its exchanges have been learned."""
        count = self.first.text("learned")
        return int(count) if count.isdecimal() else 0

    @property
    def ended(self) -> float:
        return max(dates.seconds(self.first.text("ended")) or self.last.modified, self.first.recorded)


class Part(NamedTuple):
    """The exchanges of a session from `start` up to `end`, of `total`."""

    session: Session
    start: int
    end: int
    total: int
    lines: list[Line]

    @property
    def size(self) -> int:
        return size_of(self.lines)


def sessions_in(home: Store, project: Store) -> list[Session]:
    """The project's sessions, oldest first. Those of a chat export are old talk about anything, and are left out."""
    pages = defaultdict(list)
    for page in home.current().pages(sessions_here(project, home) & where.has_property("session")):
        pages[page.text("session")].append(page)
    found = []
    for own in pages.values():
        first, last = min(own, key=part_order), max(own, key=part_order)
        if first.text("source") != "import" and not any(map(first.flag, ("archived", WITHHELD))) and not first.problem:
            is_idle = home.now - last.modified > IDLE_SECONDS
            found.append(Session(first, last, bool(first.text("ended")) or is_idle))
    return sorted(found, key=lambda session: (session.first.recorded, session.first.path))


def waiting(home: Store, project: Store) -> Iterator[tuple[Session, Page, list[Exchange]]]:
    """Each ended session that has grown since it was learned, with its first page and the exchanges that are new."""
    for session in sessions_in(home, project) if project.settings.capture else ():
        note, state = f"learned {session.first.path}", f"{session.first.hash} {session.last.hash}"
        if not session.has_ended or home.usage.note(note) == state:
            continue
        paths = session_pages(home.db, session.first.text("session"))
        pages = list(filter(None, map(home.get_if_readable, paths)))
        new = exchanges(pages)[session.learned :]
        # Such as the session that ran the prompt `learn`, which would be learned in its turn.
        was_never_asked = session.first.flag("unattended") and not any(exchange.prompt for exchange in new)
        if new and not was_never_asked:
            yield session, pages[0], new
        else:
            home.usage.set_note(note, state)  # so that its pages need not be read again


def batches(home: Store, project: Store) -> Iterator[list[Part]]:
    """What goes into each call. Of a session that is too long for one, the rest waits until its start is learned."""
    batch: list[Part] = []
    for session, card, said in waiting(home, project):
        new = excerpt(None if session.learned else card, said)
        room = BATCH_CHARS - sum(part.size for part in batch)
        if len(batch) == BATCH_SESSIONS or room < min(sum(map(size_of, new)), LEAST_PART_CHARS):
            yield batch
            batch, room = [], BATCH_CHARS
        lines, taken = list(new[0]), 1
        while taken < len(new) and size_of(lines + new[taken]) <= room:
            lines, taken = lines + new[taken], taken + 1
        shown = [line._replace(text=masked(project.settings, line.text)) for line in lines]
        batch.append(Part(session, session.learned, session.learned + taken, session.learned + len(new), shown))
        if taken < len(new):
            yield batch
            batch = []
    if batch:
        yield batch


def is_full(batch: list[Part]) -> bool:
    has_no_room = sum(part.size for part in batch) > BATCH_CHARS - LEAST_PART_CHARS
    return has_no_room or len(batch) == BATCH_SESSIONS or batch[-1].end < batch[-1].total


def count_waiting(project: Store) -> int:
    return sum(1 for home in project.wikis.searched().values() for _ in waiting(home, project))


def waiting_notice(project: Store) -> str:
    """A word for the user that sessions wait for a model, at most once a day. Empty if there is nothing to say."""
    from ...models.llm import is_configured

    today = dates.day(project.now)
    if is_configured(project.settings) or not project.settings.capture or project.usage.note("told to learn") == today:
        return ""
    sessions = [session for home in project.wikis.searched().values() for session in sessions_in(home, project)]
    # Only the index is asked, since a host waits for this.
    ended = [session for session in sessions if session.has_ended and not session.first.flag("unattended")]
    count = sum(not session.learned and session.first.passages > 1 for session in ended)
    if count < WORTH_TELLING:
        return ""
    project.usage.set_note("told to learn", today)
    return f"{counted(count, 'session')} wait to be learned. {how_to_learn(project)}"


def how_to_learn(project: Store) -> str:
    from ...models.llm import is_configured

    if is_configured(project.settings):
        return "Your model does a few calls each day; `nexus-wiki run-jobs` starts it now."
    return "Run the MCP prompt `learn` in your agent, or have it done for you with `nexus-wiki setup HOST --jobs`."
