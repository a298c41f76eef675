"""The operations that record a session: its turns as they happen, and what it did."""

import re
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from ...base import caller, dates, paths
from ...base.errors import InvalidError, NotFoundError
from ...base.replies import Reply
from ...editing.text import required_line
from ...git.branches import current_branch
from ...hosts.log import Log, Spoke, steps_of
from ...hosts.logs import read_log
from ...index.queries.records import session_pages
from ...index.session_state import BOOKMARKS
from ...pages.frontmatter import as_list
from ...pages.page import Page, content_hash
from ...pages.transcript import (
    DECISIONS,
    FILES,
    OPEN_ITEMS,
    SESSION_ID_CHARS,
    SUMMARY,
    Turn,
    section,
    storable,
    turns_of,
)
from ...privacy.mask import masked
from ...privacy.private_tags import without_repeats
from ...store.change import Change
from ...store.store import Store
from ...store.workspace import workspace
from .card import host_summary
from .follow import News
from .keep import KeptFact, keep_decisions, keep_statements
from .notes import Notes
from .private_words import private_words, without_private_words
from .session_page import SessionPages
from .todos import Listed, update_todos
from .turns import Said, held_by, said_in, take_unrecorded, words_of

Imported = tuple[str, Literal["created", "updated", "unchanged"]]
Account = dict[str, str | list[str]]  # what a caller says of a session, by section


class Recorded(Reply):
    path: str | None
    facts: list[KeptFact]


class Saved(Recorded, Listed):
    turns_added: int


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
    session, project = required_line(session, "session"), paths.slug(project) if project else ""
    spoken = without_private_words(store, session, [Spoke("user", user or ""), Spoke("assistant", assistant or "")])
    if not store.settings.capture:
        _tell_a_caller("Capture is off, so the turn was not stored.")
        return reply
    who = caller.current.get()
    if who.speaker == "delegate":
        return reply
    said = said_in(spoken, store.settings)
    if home := _home(store):
        with home.change(f"Record turns of session {session[:SESSION_ID_CHARS]}") as change:
            change.later = True
            pages = _pages(store, home, change, session, project=project)
            if pages.paths and turns_of(pages.pages(-1)[0])[-len(said) :] == [item.turn for item in said]:
                said = [item._replace(time=store.now) for item in said]  # a host that retries says nothing anew
            elif said:
                pages.add_turns(said, is_live=True)
                _update(change, pages, ended=None, **({"unattended": None} if who.speaker == "person" else {}))
        reply["path"] = next(iter(pages.paths), None)
        if pages.paths and home is not store:
            reply["wiki"] = "personal"
    if said:
        Notes(store).note_activity(session, is_answering=not assistant)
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
    title, finished, project = " ".join((title or "").split()), _items(done), paths.slug(project) if project else ""
    account: Account = {
        SUMMARY: _summary(store, summary or ""),
        "Asked": asked or "",
        "Built": _items(built),
        FILES: [f"`{file.replace('`', '')}`" for file in _items(files)],
        DECISIONS: _items(decisions),
        OPEN_ITEMS: _items(open_items),
    }
    reply: Saved = {"path": None, "turns_added": 0, "facts": []}
    if finished and not (title or any(account.values()) or session or messages or transcript):
        return {**reply, **update_todos(store, project, [], finished)}
    session = " ".join((session or "").split())
    if live := _live_session(store, session, bool(messages or transcript)):
        session, ended = live, False  # its hooks will say when it ends
    if not (title or session):
        raise InvalidError("Give the session a `title`, or the `session` id that its turns were recorded under.")
    if not session:
        spoken = (Turn(step.speaker, words_of(step)) for step in steps_of(messages or []) if isinstance(step, Spoke))
        opening = next((turn for turn in spoken if turn.text), dates.day_of(store.clock()))
        session = content_hash(f"{title} {opening}".encode())
    if not store.settings.capture and (messages or transcript or who.is_host):
        _tell_a_caller("Capture is off, so the transcript was not stored.")
        messages, transcript = None, None
        if who.is_host or not (any(account.values()) or finished):
            return reply
    home, page, turns, decided = _home(store), None, list[Said](), _items(decisions)
    if home:
        for saved in filter(None, map(home.get, session_pages(home.db, session)[:1] if decided else [])):
            held = section(saved, DECISIONS).splitlines()  # saving one again must not bring its fact back
            decided = [item for item in decided if f"- {item}" not in held]
        news = News(store, home, session, steps_of(messages or []), _read(transcript) if transcript else None)
        page, turns = _write(store, home, news, title, account, project, ended)
        if who.is_host:
            Notes(store).note_activity(session, has_ended=ended)
        if not (page or finished or transcript or who.is_host):
            raise InvalidError("There is nothing to save. Give a summary, messages or both.")
    if page:
        reply["path"], reply["turns_added"], project = page.path, len(turns), project or page.project
        if home is not store:
            reply["wiki"] = "personal"
    listed = update_todos(store, project, _items(open_items), finished, reply["path"] if home is store else None)
    reply["facts"] = keep_decisions(store, decided, project)
    if page and not page.prop("unattended"):
        reply["facts"] += keep_statements(store, home, session, turns, project, is_live=False)
    return {**reply, **listed}


def _live_session(store: Store, named: str, brings_turns: bool) -> str:
    """The session that hooks are recording, if the call comes from it. A model knows no id, or makes one up."""
    who = caller.current.get()
    if who.is_host or (not who.is_agent and (named or brings_turns)):
        return ""
    wikis = store.wikis.searched().values()
    if named not in ("", who.session) and any(session_pages(wiki.db, named) for wiki in wikis):
        return ""
    return who.session or Notes(store).live_session(only_of_the_caller=bool(named or brings_turns))


def _read(transcript: str) -> Log | None:
    file = Path(transcript).expanduser()
    log = read_log(file)
    if log or file.is_file() or caller.current.get().is_host:  # a host names its log before it has written any of it
        return log
    raise InvalidError(f"There is no transcript at {file}. Name the .jsonl file that the host keeps.")


def _write(
    store: Store, home: Store, news: News, title: str, account: Account, project: str, ended: bool
) -> tuple[Page | None, list[Said]]:
    """Returns the session's first page, if it has one, and the turns that were added."""
    who, log, first = caller.current.get(), news.log, None
    with home.change(f"Save session: {title or news.session}") as change:
        change.later = not ended if who.is_host else bool(log) and not (title or any(account.values()))
        pages = _pages(store, home, change, news.session, title or news.card.title, project, news)
        added = news.unrecorded(pages)
        if pages.paths or added or any(account.values()) or news.card.has_work:
            pages.add_turns(added)
            news.card.write(pages, news.new_turns)
            if title:
                pages.retitle(title)
            for name, content in account.items():
                pages.add(name, content)
            first = pages.first
            is_changed = first.path in change.files and change.differs(first.path)
            if added or is_changed or (ended and not first.prop("ended")):
                ending = datetime.fromtimestamp(log.ended if log and log.ended and not who.is_host else store.now, UTC)
                stamp = dates.stamp(ending) if ended else None
                _update(change, pages, log, project=project or first.project or None, ended=stamp)
    if log:
        store.usage.put(BOOKMARKS, news.bookmark)
    return first, added


def _update(change: Change, pages: SessionPages, log: Log | None = None, **properties: Any) -> None:
    """A session's branch is the one that it was last on. It is also named on those that it has left."""
    who, before = caller.current.get(), as_list(pages.first.props.get("earlier_branches"))
    if branch := (log and log.branch) or (who.is_host and who.folder and current_branch(who.folder)):
        left = [name for name in dict.fromkeys([*before, pages.first.prop("branch")]) if name not in ("", branch)]
        properties |= {"branch": branch, "earlier_branches": left or None}
    if changed := {name: value for name, value in properties.items() if pages.first.props.get(name) != value}:
        change.set(pages.first.path, **changed)


def record_log(store: Store, file: Path) -> Imported | None:
    """Take in a log that a host kept, with its own dates, or what is new in it. None if nothing of it is kept."""
    log, home = read_log(file), _home(store)
    if not (log and home):
        return None
    before = session_pages(home.db, log.session)
    news = News(store, home, log.session, [], log)
    if news.is_empty:
        return (before[0], "unchanged") if before else None
    page, turns = _write(store, home, news, "", {}, "", ended=True)
    return (page.path, "created" if not before else "updated" if turns else "unchanged") if page else None


def import_chat(
    store: Store,
    change: Change,
    session: str,
    title: str,
    when: datetime | None,
    messages: list[dict[str, Any]],
    project: str | None,
) -> Imported | None:
    """Old talk becomes a searchable session, not facts: what was said then may not hold now. None if nobody spoke."""
    said = said_in(steps_of(messages), store.settings)
    if not said:
        return None
    title = masked(store.settings, " ".join(storable(title).split()))
    pages = SessionPages(store, change, session, title, when, project=project and paths.slug(project), source="import")
    was_there = bool(pages.paths)
    new = take_unrecorded(said, held_by(pages.pages()))
    if not new:
        return pages.paths[0], "unchanged"
    pages.add_turns(new)
    return pages.paths[0], "updated" if was_there else "created"


def _home(store: Store) -> Store | None:
    """The wiki that holds the user's sessions. While it is missing they are not stored, lest a team read them."""
    try:
        return store.wikis.personal
    except NotFoundError as error:
        caller.notify(f"{error} Until then, sessions and what is about you are not stored.")
        return None


def _pages(
    store: Store,
    home: Store,
    change: Change,
    session: str,
    title: str = "",
    project: str = "",
    news: News | None = None,
) -> SessionPages:
    log = news.log if news else None
    is_unattended = caller.current.get().speaker != "person" or bool(news and news.is_unattended)
    when = datetime.fromtimestamp(log.began, UTC) if log and log.began else None
    stamp = home is not store and workspace(store)
    return SessionPages(home, change, session, title, when, project=project, workspace=stamp, unattended=is_unattended)


def _tell_a_caller(message: str) -> None:
    """A hook would repeat it on every turn."""
    if not caller.current.get().is_host:
        caller.notify(message)


def _summary(store: Store, text: str) -> str:
    text = without_repeats(masked(store.settings, storable(text)), private_words(store))
    return host_summary(text) if caller.current.get().is_host else text


def _items(value: list[str] | str | None) -> list[str]:
    lines = value.splitlines() if isinstance(value, str) else value or []
    items = [re.sub(r"^[-*] +(?:\[.\] +)?", "", " ".join(line.split())) for line in lines]
    return [item for item in items if item]
