"""Session pages: turns as they happen, a summary at the end, and a summary of a day."""

import re
from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from typing import Any

from ..beliefs.facts import keep_all
from ..beliefs.keeper import Details
from ..editing.text import one_line, text_or_template
from ..index import where
from ..index.records import records, session_pages
from ..pages import caller, dates, edit, paths
from ..pages.errors import InvalidError, NotFoundError
from ..pages.frontmatter import new_header
from ..pages.kinds import KINDS
from ..pages.links import wikilink
from ..pages.page import Page, content_hash
from ..pages.transcript import TRANSCRIPT, Turn, as_paragraph, gist, turns_of
from ..store.change import Change
from ..store.store import Reply, Store
from .capture import lasting_statements, without_injections

PAGE_CHARS = 400_000  # a longer transcript goes on in a further page, so that adding a turn stays quick
TURN_CHARS = 100_000
_SPEAKERS = {"user": "user", "human": "user", "assistant": "assistant"}


def record_turn(
    store: Store, session: str, user: str | None = None, assistant: str | None = None, *, project: str | None = None
) -> Reply:
    """Add one exchange to a session's page. The user's own lasting statements also become facts and rules.

    Args:
        session: Any id that stays the same through the conversation.
        user: What the user said.
        assistant: What the assistant answered.
        project: The project being worked on.
    """
    if not (user or assistant):
        raise InvalidError("The turn is empty. Give `user`, `assistant` or both.")
    if not store.settings.capture:
        caller.notify("Capture is off, so the turn was not stored.")
        return {"path": None, "facts": []}
    session, home = one_line(session, "session"), store.wikis.personal
    turns = spoken([{"role": "user", "content": user}, {"role": "assistant", "content": assistant}])
    with home.change(f"Record turns of session {session[:40]}") as change:
        change.later = True
        pages = [change.page(path) for path in session_pages(home.db, session)]
        if pages and turns_of(pages[-1])[-len(turns) :] == turns:
            turns = []  # a host that retries must not double the turn
        if not (pages or turns):
            return {"path": None, "facts": []}
        path = add_turns(home, change, session, pages, turns, project=project)
        if turns and pages and pages[0].prop("ended"):
            change.set(path, ended=None)
    return {"path": path, "facts": _capture(store, session, turns, project)} | _origin(store, home)


def spoken(messages: Iterable[dict[str, Any]]) -> list[Turn]:
    """What the user and the assistant said, without system prompts, tool traffic or injected context."""
    turns = []
    for message in messages:
        content = message.get("content") or message.get("text") or ""
        if isinstance(content, list):
            blocks = (block if isinstance(block, dict) else {"text": block} for block in content)
            content = "\n\n".join(str(b["text"]) for b in blocks if b.get("type", "text") == "text" and b.get("text"))
        speaker = _SPEAKERS.get(str(message.get("role")).lower())
        if speaker and (text := without_injections(str(content).encode(errors="replace").decode())):
            cut = " […]" * (len(text) > TURN_CHARS)
            turns.append(
                Turn(speaker, "\n".join(line.rstrip() for line in text[:TURN_CHARS].splitlines()).strip() + cut)
            )
    return turns


def unrecorded(pages: list[Page], turns: list[Turn]) -> list[Turn]:
    """The turns that the pages do not hold yet. Something said twice is held twice."""
    held = Counter(turn for page in pages for turn in turns_of(page))
    return [turn for turn in turns if held.subtract([turn]) or held[turn] < 0]


def add_turns(
    store: Store, change: Change, session: str, pages: list[Page], turns: list[Turn], *,
    title: str = "", project: str | None = None, when: datetime | None = None, **more: Any,
) -> str:  # fmt: skip
    """Append to the session's last page, starting one where needed. Returns the first page's path."""
    when = when or store.clock()
    opening = next((turn.text for turn in turns if turn.speaker == "user"), session).partition("\n")[0]
    title = (
        pages[0].title if pages else title or (opening if len(opening) <= 60 else opening[:60].rpartition(" ")[0] + "…")
    )

    def start(part: int) -> tuple[str, str]:
        header = {"type": "session", "date": f"{when:%Y-%m-%d}", "created": dates.stamp(when), "session": session,
                  "by": caller.current.get().name, "project": project and paths.slug(project), **more}  # fmt: skip
        name = _as_heading(title) + f" ({part})" * (part > 1)
        text = new_header({key: value for key, value in header.items() if value}) + f"# {name}\n"
        return change.free_path("sessions", f"{when:%Y-%m-%d} {title[:44]}" + f" {part}" * (part > 1)), text

    path, text = (pages[-1].path, pages[-1].editable) if pages else start(1)
    first, parts = pages[0].path if pages else path, max(len(pages), 1)
    for turn in turns:
        if len(text) > PAGE_CHARS:
            change.write(path, text)
            path, text = start(parts := parts + 1)
        text = edit.append(
            text, f"\n## {TRANSCRIPT}\n" * (f"\n## {TRANSCRIPT}" not in text) + f"\n{as_paragraph(turn)}"
        )
    change.write(path, text)
    return first


def _capture(store: Store, session: str, turns: list[Turn], project: str | None) -> list[Reply]:
    items: list[tuple[str, Details]] = []
    for text, kind in (found for turn in turns if turn.speaker == "user" for found in lasting_statements(turn.text)):
        own_project = project if kind not in ("profile", "preference", "pattern", "rule") else None
        items.append((text, {"type": kind, "source": f"user:{session[:40]}", "project": own_project}))  # type: ignore[typeddict-item]
    results = keep_all(store, items)
    return [{"path": result["path"], "outcome": result["outcome"]} for result in results]


def _origin(store: Store, home: Store) -> Reply:
    return {} if home is store else {"wiki": "personal"}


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
    project: str | None = None,
    session: str | None = None,
    messages: list[dict[str, Any]] | None = None,
    ended: bool = True,
) -> Reply:
    """Save what this session did. Call it when a piece of work ends; saving again only adds what is new.

    Args:
        title: A short name for the session.
        summary: What happened.
        asked: What the user asked for.
        built: What was made or changed.
        files: Files touched.
        decisions: Decisions made, one statement each.
        open_items: What is left; added to the project's todos.
        project: The project.
        session: The id that its turns were recorded under.
        messages: The transcript: objects with role and content.
        ended: False if the conversation goes on.
    """
    if not (title or session):
        raise InvalidError("Give the session a `title`, or the `session` id that its turns were recorded under.")
    home, turns, title = store.wikis.personal, spoken(messages or []), " ".join((title or "").split())
    session = session or content_hash(f"{title} {turns[0] if turns else dates.day(store.now)}".encode())
    made, touched, decided, still_open = map(_items, (built, files, decisions, open_items))
    sections = {
        "Summary": _quoted(summary), "Asked": _quoted(asked), "Built": _bullets(made),
        "Files": _bullets(f"`{file.replace('`', '')}`" for file in touched),
        "Decisions": _bullets(decided), "Open items": _bullets(still_open),
    }  # fmt: skip
    if turns and not store.settings.capture:
        caller.notify("Capture is off, so the transcript was not stored.")
        turns = []
        if not any(sections.values()):
            return {"path": None, "turns_added": 0, "facts": []}
    with home.change(f"Save session: {title or session}") as change:
        pages = [change.page(path) for path in session_pages(home.db, session)]
        turns = unrecorded(pages, turns)
        if not (pages or turns or any(sections.values())):
            raise InvalidError("There is nothing to save. Give a summary, messages or both.")
        path = add_turns(home, change, session, pages, turns, title=title, project=project)
        decided = [decision for decision in decided if f"- {decision}" not in change.page(path).text]
        for name, text in sections.items():
            if text:
                change.write(path, _with_section(change.page(path), name, text))
        page = change.page(path)
        project = paths.slug(project) if project else page.project
        if not pages or page.hash != pages[0].hash or turns or (ended and not page.prop("ended")):
            change.set(path, project=project or None, ended=dates.stamp(store.clock()) if ended else None)
        if title:
            change.write(path, _retitled(change.page(path), title))
        if home is store:
            _add_todos(store, change, project, still_open, f" ({wikilink(path, dates.day(store.now))})")
    if home is not store and still_open:
        with store.change(f"Add open items: {title}") as change:
            _add_todos(store, change, project, still_open, "")
    details: Details = {"type": "decision", "project": project or None}
    kept = keep_all(store, [(decision, details.copy()) for decision in decided])
    facts = [{"path": result["path"], "outcome": result["outcome"]} for result in kept]
    return {
        "path": path,
        "turns_added": len(turns),
        "facts": facts + _capture(store, session, turns, project),
    } | _origin(store, home)


def _as_heading(title: str) -> str:
    return re.sub(r"[\[\]<>`]|%%", "", title)


def _retitled(page: Page, title: str) -> str:
    """A session is named after its opening words until it is given a title."""
    heading = next((heading for heading in page.structure.headings[:1] if heading.level == 1), None)
    return page.text.replace(f"# {heading.text}", f"# {_as_heading(title)}", 1) if heading else page.text


def _items(value: list[str] | str | None) -> list[str]:
    lines = value.splitlines() if isinstance(value, str) else value or []
    return [item for line in lines if (item := re.sub(r"^[-*] +(?:\[.\] +)?", "", " ".join(line.split())))]


def _bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def _quoted(text: str | None) -> str:
    """Prose that cannot open a heading, a fence or a turn of its own."""
    return re.sub(r"^( {0,3})(?=#|```|~~~|\*\*[^*\n]+\*\*:|[-=]+ *$)", r"\1\\", (text or "").strip(), flags=re.M)


def _with_section(page: Page, name: str, text: str) -> str:
    """Prose replaces the section's; a list gains the items that it lacks. A new section goes before the transcript."""
    try:
        _, start, end = edit.find_section(page, f"## {name}")
    except NotFoundError:
        at = next((heading.start for heading in page.structure.headings if heading.text == TRANSCRIPT), None)
        section = f"## {name}\n\n{text}\n"
        return (
            edit.append(page.editable, f"\n{section}")
            if at is None
            else page.editable[:at] + edit.like(page.text, f"{section}\n") + page.text[at:]
        )
    if name not in ("Summary", "Asked"):
        held = page.text[start:end].strip().splitlines()
        text = "\n".join([*held, *(line for line in text.splitlines() if line not in held)])
    return edit.replace_section(page, f"## {name}", text)


def _add_todos(store: Store, change: Change, project: str, items: list[str], suffix: str) -> None:
    if items:
        project = project or paths.slug(store.settings.root.name)
        path = f"projects/{project}/todos.md"
        text = text_or_template(store, change, path, project=project)
        held = {found.casefold() for found in re.findall(r"^\s*[-*] \[.\] (.*?)(?: \(\[\[.*\]\]\))?\s*$", text, re.M)}
        if new := [f"- [ ] {item}{suffix}" for item in dict.fromkeys(items) if item.casefold() not in held]:
            change.write(path, edit.append(text, "\n".join(new)))


def day(store: Store, date: str | None = None) -> Reply:
    """Sum up one day: its sessions, what was decided and learned, and its log. No model is needed.

    Args:
        date: The day; today if left out.
    """
    date = dates.day(dates.parse_time(date).timestamp() if date else store.now)
    start = dates.parse_time(date).timestamp()
    lines: dict[str, list[str]] = {"Sessions": [], "Decisions": [], "Facts": [], "Log": []}
    for layer in store.wikis.searched().values():
        that_day = where.dated_from(start) & ~where.dated_from(start + dates.DAY)
        for page in records(layer.db, where.CANONICAL & that_day, "oldest"):
            if page.type == "session":
                lines["Sessions"].append(f"{page.title}: {gist(layer.page(page.path))}")
            elif page.type in KINDS:
                lines["Decisions" if page.type == "decision" else "Facts"].append(page.title)
    log = store.get("log.md")
    lines["Log"] = re.findall(rf"^- {date} (.*?)\s*$", log.text, re.M) if log else []
    parts = [f"## {name}\n\n{_bullets(items[:50])}" for name, items in lines.items() if items]
    return {"date": date, "text": "\n\n".join([f"# {date}", *(parts or ["Nothing was recorded."])])}
