"""The operations that record a session: its turns as they happen, and what it did."""

import re
from datetime import datetime
from typing import Any, Literal, NamedTuple, NotRequired

from ...base import caller, dates, paths
from ...base.errors import InvalidError, NotFoundError
from ...base.replies import Reply
from ...editing.text import one_line
from ...hosts.logs import Message
from ...index.queries.records import session_pages
from ...pages.links import wikilink
from ...pages.page import content_hash
from ...pages.transcript import FILES, OPEN_ITEMS, SESSION_ID_CHARS, SUMMARY, section, storable, turns_of
from ...privacy.mask import masked
from ...store.change import Change
from ...store.store import Store
from ...store.workspace import workspace
from .follow import News
from .keep import KeptFact, keep_decisions, keep_statements
from .notes import Notes
from .session_page import SessionPages
from .todos import add_todos, close_todos
from .turns import Said, held_by, said_in, spoken, take_unrecorded

HOST_SUMMARY_CHARS = 20_000


class Recorded(Reply):
    path: str | None
    facts: list[KeptFact]


class Saved(Recorded):
    turns_added: int
    closed: NotRequired[list[str]]


class Account(NamedTuple):
    """What a caller says of a session."""

    title: str
    summary: str
    asked: str
    built: list[str]
    files: list[str]
    decisions: list[str]
    open_items: list[str]

    @property
    def has_content(self) -> bool:
        return any(self._replace(title=""))


class Written(NamedTuple):
    """A session's first page, and what is new on its pages."""

    path: str | None
    project: str
    turns: list[Said]
    decisions: list[str]


def record_turn(
    store: Store, session: str, user: str | None = None, assistant: str | None = None, *, project: str | None = None
) -> Recorded:
    """Add one exchange to a session's page. What the user says that is plainly lasting also becomes a fact or rule.

    Args:
        session: Any id that stays the same through the conversation.
        user: What the user said.
        assistant: What the assistant answered.
        project: The project being worked on.
    """
    if not (user or assistant):
        raise InvalidError("The turn is empty. Give `user`, `assistant` or both.")
    reply: Recorded = {"path": None, "facts": []}
    if not store.settings.capture:
        _tell_a_caller("Capture is off, so the turn was not stored.")
        return reply
    session, project = one_line(session, "session"), paths.slug(project) if project else ""
    said = said_in([{"role": "user", "content": user}, {"role": "assistant", "content": assistant}], store.settings)
    turns = [item.turn for item in said]
    if home := _home(store):
        with home.change(f"Record turns of session {session[:SESSION_ID_CHARS]}") as change:
            change.later = True
            pages = _pages(store, home, change, session, "", project)
            if pages.paths and turns_of(pages.pages(-1)[0])[-len(turns) :] == turns:
                said = []  # a host that retries must not double the turn
            if said:
                pages.add_turns(turns)
                if pages.first.prop("ended"):
                    change.set(pages.first.path, ended=None)
        reply["path"] = next(iter(pages.paths), None)
        if pages.paths and home is not store:
            reply["wiki"] = "personal"
    if turns and caller.current.get().is_host:
        Notes(store).note_activity(session, is_answering=not assistant, has_ended=False)
    reply["facts"] = keep_statements(store, home, session, said, project, is_live=True)
    return reply


def save_session(
    store: Store,
    title: str | None = None,
    summary: str | None = None,
    *,
    asked: str | None = None,
    built: list[str] | str | None = None,
    files: list[str] | str | None = None,
    decisions: list[str] | str | None = None,
    open_items: list[str] | str | None = None,
    done: list[str] | str | None = None,
    project: str | None = None,
    session: str | None = None,
    messages: list[dict[str, Any]] | None = None,
    transcript: str | None = None,
    ended: bool = True,
) -> Saved:
    """Save what this session did. Call it when a piece of work ends; saving again only adds what is new.

    Args:
        title: A short name for the session.
        summary: What happened.
        asked: What the user asked for.
        built: What was made or changed.
        files: Files touched.
        decisions: Decisions made, one statement each.
        open_items: What is left; added to the project's todos.
        done: Todos to close.
        project: The project.
        session: The id that its turns were recorded under.
        messages: The transcript: objects with role and content.
        transcript: The host's log of the session, read on from where it was left. Not for agents.
        ended: False if the conversation goes on.
    """
    who = caller.current.get()
    if transcript and who.is_agent and not who.is_host:
        raise InvalidError("Only a person or a host's hook can name a transcript file. Pass `messages` instead.")
    account = Account(
        " ".join((title or "").split()),
        _summary(store, summary or ""),
        asked or "",
        *map(_items, (built, files, decisions, open_items)),
    )
    finished, project = _items(done), paths.slug(project) if project else ""
    if finished and not (any(account) or session or messages or transcript):
        return {"path": None, "turns_added": 0, "facts": [], "closed": _update_todos(store, project, [], finished)}
    session = " ".join((session or "").split())
    if live := _live_session(store, session, bool(messages or transcript)):
        session, ended = live, False  # its hooks will say when it ends
    if not (account.title or session):
        raise InvalidError("Give the session a `title`, or the `session` id that its turns were recorded under.")
    if not session:
        opening = next(iter(spoken(messages or [])), dates.day_of(store.clock()))
        session = content_hash(f"{account.title} {opening}".encode())
    reply: Saved = {"path": None, "turns_added": 0, "facts": []}
    if not store.settings.capture and (messages or transcript or who.is_host):
        _tell_a_caller("Capture is off, so the transcript was not stored.")
        messages, transcript = None, None
        if who.is_host or not (account.has_content or finished):
            return reply
    home, written = _home(store), Written(None, project, [], account.decisions)
    if home:
        news = News(store, home, session, messages or [], transcript)
        written = _write(store, home, session, account, news, project, ended)
        if not (written.path or finished or transcript or who.is_host):
            raise InvalidError("There is nothing to save. Give a summary, messages or both.")
        if written.path and home is not store:
            reply["wiki"] = "personal"
    # A to-do is shared, so it names its session only if that is shared too.
    link = written.path if home is store and not store.settings.private_from_git else None
    closed = _update_todos(store, written.project, account.open_items, finished, link)
    reply["path"], reply["turns_added"] = written.path, len(written.turns)
    reply["facts"] = keep_decisions(store, written.decisions, written.project)
    reply["facts"] += keep_statements(store, home, session, written.turns, written.project, is_live=False)
    if finished:
        reply["closed"] = closed
    return reply


def _live_session(store: Store, named: str, brings_turns: bool) -> str:
    """The session that hooks are recording, if the call comes from it. A model knows no id, or makes one up."""
    who = caller.current.get()
    if who.is_host or (not who.is_agent and (named or brings_turns)):
        return ""
    if named and any(session_pages(wiki.db, named) for wiki in store.wikis.searched().values()):
        return ""
    return Notes(store).live_session(only_of_the_caller=bool(named or brings_turns))


def _write(store: Store, home: Store, session: str, account: Account, news: News, project: str, ended: bool) -> Written:
    is_host = caller.current.get().is_host
    written = Written(None, project, [], [])
    with home.change(f"Save session: {account.title or session}") as change:
        change.later = is_host and not ended
        pages = _pages(store, home, change, session, account.title, project)
        added = news.unrecorded(pages)
        if pages.paths or added or account.has_content or news.has_work:
            pages.add_turns([item.turn for item in added])
            held = section(pages.first, "Decisions").splitlines()
            decisions = [decision for decision in account.decisions if f"- {decision}" not in held]
            _add_account(pages, account)
            news.add_work(pages)
            first = pages.first
            written = Written(first.path, project or first.project, added, decisions)
            is_changed = first.path in change.files and change.differs(first.path)
            if added or is_changed or (ended and not first.prop("ended")):
                ending = dates.stamp(store.clock()) if ended else None
                change.set(first.path, project=written.project or None, ended=ending)
        bookmark = news.bookmark(pages, ended)
    notes = Notes(store)
    if bookmark:
        notes.set_bookmark(session, bookmark)
    if bookmark or is_host:
        notes.note_activity(session, is_answering=False, has_ended=ended, first_message=news.first_message)
    return written


def _add_account(pages: SessionPages, account: Account) -> None:
    if account.title:
        pages.retitle(account.title)
    pages.set_prose(SUMMARY, account.summary)
    pages.set_prose("Asked", account.asked)
    pages.add_items("Built", account.built)
    pages.add_items(FILES, [f"`{file.replace('`', '')}`" for file in account.files])
    pages.add_items("Decisions", account.decisions)
    pages.add_items(OPEN_ITEMS, account.open_items)


def _update_todos(
    store: Store, project: str, new: list[str], finished: list[str], page: str | None = None
) -> list[str]:
    if not (new or finished):
        return []
    with store.change("Update the to-dos") as change:
        closed = close_todos(store, change, project, finished)
        link = wikilink(page, dates.day_of(store.clock())) if page else ""
        add_todos(store, change, project or paths.slug(store.settings.root.name), new, link)
    return closed


def import_chat(
    store: Store,
    change: Change,
    session: str,
    title: str,
    when: datetime | None,
    messages: list[Message],
    project: str | None,
) -> tuple[str, Literal["created", "updated", "unchanged"]] | None:
    """Old talk becomes a searchable session, not facts: what was said then may not hold now. None if nobody spoke."""
    said = said_in(messages, store.settings)
    if not said:
        return None
    title = masked(store.settings, " ".join(storable(title).split()))
    pages = SessionPages(store, change, session, title, when, project=project and paths.slug(project), source="import")
    was_there = bool(pages.paths)
    new = take_unrecorded(said, held_by(pages.pages()))
    if not new:
        return pages.paths[0], "unchanged"
    pages.add_turns([item.turn for item in new])
    return pages.paths[0], "updated" if was_there else "created"


def _home(store: Store) -> Store | None:
    """The wiki that holds the user's sessions. While it is missing they are not stored, lest a team read them."""
    try:
        return store.wikis.personal
    except NotFoundError as error:
        caller.notify(f"{error} Until then, sessions and what is about you are not stored.")
        return None


def _pages(store: Store, home: Store, change: Change, session: str, title: str, project: str) -> SessionPages:
    return SessionPages(home, change, session, title, project=project, workspace=home is not store and workspace(store))


def _tell_a_caller(message: str) -> None:
    """A hook would repeat it on every turn."""
    if not caller.current.get().is_host:
        caller.notify(message)


def _summary(store: Store, text: str) -> str:
    """A host's summary of a compacted conversation comes with the model's working, and can be very long."""
    if caller.current.get().is_host:
        text = text.rpartition("</analysis>")[2].strip().removeprefix("<summary>").removesuffix("</summary>")
        return masked(store.settings, storable(text))[:HOST_SUMMARY_CHARS]
    return masked(store.settings, storable(text))


def _items(value: list[str] | str | None) -> list[str]:
    lines = value.splitlines() if isinstance(value, str) else value or []
    items = [re.sub(r"^[-*] +(?:\[.\] +)?", "", " ".join(line.split())) for line in lines]
    return [item for item in items if item]
