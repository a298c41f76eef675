"""A summary of one day."""

import re

from ...base import dates, paths
from ...base.replies import Reply
from ...index import where
from ...index.queries.records import Record
from ...pages.kinds import KINDS
from ...pages.transcript import gist
from ...store.store import Store
from ...store.workspace import is_from_here

LISTED, NOTE_CHARS = 50, 4000


class Day(Reply):
    date: str
    text: str


def day(store: Store, date: str | None = None) -> Day:
    """Sum up one day: its daily note, its sessions, what was decided and learned, and its log. No model is needed.

    Args:
        date: The day; today if left out.
    """
    date = dates.day(dates.parse_time(date).timestamp()) if date else dates.day_of(store.clock())
    first, last = dates.span(date)
    lists: dict[str, list[str]] = {"Sessions": [], "Decisions": [], "Facts": [], "Notes": [], "Log": []}
    parts = []
    for wiki in store.wikis.searched().values():
        for page in wiki.current().pages(where.dated_from(first) & where.dated_until(last), "oldest"):
            if page.type == "session":
                if is_from_here(store, wiki, page):
                    lists["Sessions"].append(f"{page.title}: {gist(wiki.page(page.path))}")
            elif page.type in KINDS:
                lists["Decisions" if page.type == "decision" else "Facts"].append(page.title)
            elif paths.stem(page.path) == date:
                parts.append(_daily_note(wiki, page))
            elif page.date is not None:
                lists["Notes"].append(f"{page.title} ({page.path})")
    if log := store.get("log.md"):
        lists["Log"] = re.findall(rf"^- {date} (.*?)\s*$", log.text, re.M)
    for name, items in lists.items():
        if items:
            parts.append(f"## {name}\n\n" + "\n".join(f"- {item}" for item in items[:LISTED]))
    return {"date": date, "text": "\n\n".join([f"# {date}", *(parts or ["Nothing was recorded."])])}


def _daily_note(wiki: Store, page: Record) -> str:
    body = wiki.page(page.path).body.strip().removeprefix(f"# {page.title}").strip()
    return f"## {page.path}\n\n" + (body if len(body) <= NOTE_CHARS else f"{body[:NOTE_CHARS]} […]")
