"""The generated lists in index.md, user/profile.md and each project's decisions.md."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby

from ..index.records import records
from ..pages import dates, edit
from ..pages.kinds import KINDS
from ..pages.links import wikilink
from ..pages.page import Page
from ..recall.standing import contested, is_current
from ..store.change import Change
from ..store.store import Store
from .text import text_or_template

PROFILE, INDEX = "user/profile.md", "index.md"
LISTING = r"index\.md|user/profile\.md|projects/[^/]+/decisions\.md"
PROFILE_TYPES = ("profile", "preference", "pattern")
LONGEST = 200  # entries in a list of facts
PER_FOLDER = 25  # entries for one folder in the index


def _home_of(page: Page) -> str | None:
    """The list that a page belongs in."""
    if page.type == "decision" and page.project:
        return f"projects/{page.project}/decisions.md"
    return PROFILE if page.type in PROFILE_TYPES or "feedback" in page.tags else None


@contextmanager
def listed_change(store: Store, reason: str) -> Iterator[Change]:
    """A change that also updates the lists that its pages are, or were, in."""
    with store.change(reason) as change:
        yield change
        touched = [
            page for path in list(change.files) if path.endswith(".md") for page in (change.get(path), store.get(path))
        ]
        for path in sorted({home for page in touched if page and (home := _home_of(page))}):
            refresh(store, change, path)


def existing(store: Store) -> list[str]:
    """The pages that hold a generated list. A person's own index.md without the marker is left alone."""
    paths = store.db.column(
        "select path from pages where path in (?, ?) or path glob 'projects/*/decisions.md'", INDEX, PROFILE
    )
    return [path for path in paths if edit.LIST_START in store.page(path).text]


def refresh(store: Store, change: Change, path: str) -> None:
    page = change.get(path)
    if page is None or page.is_utf8:
        text = text_or_template(store, change, path, project=path.split("/")[-2:][0])
        change.write(path, edit.set_list(text, _map(store, change) if path == INDEX else _facts(store, change, path)))


def _facts(store: Store, change: Change, path: str) -> list[str]:
    if path == PROFILE:
        feedback = "id in (select page from properties where key = 'tags' and value = 'feedback')"
        where, values = f"(type in {PROFILE_TYPES} or {feedback})", []
    else:
        where, values = "type = 'decision' and project = ?", [path.split("/")[1]]
    believed = f"state = 'canonical' and trust != 'external' and (valid_until is null or valid_until > {store.now})"
    order = f"{believed} order by date desc, path limit {2 * LONGEST}"
    doubtful = contested(store.db)
    entries = [
        (page.date or 0, page.path, page.title)
        for page in records(store.db, f"{where} and {order}", *values)
        if page.path not in change.files and (page.path not in doubtful or is_current(store.db, page, store.now))
    ]
    for page in (change.get(staged) for staged in change.files if staged.endswith(".md")):
        is_listed = page and _home_of(page) == path and page.state == "canonical" and page.trust != "external"
        if page and is_listed and (dates.seconds(page.prop("valid_until")) or math.inf) > store.now:
            entries.append((page.date or 0, page.path, page.title))
    entries.sort(key=lambda entry: (-entry[0], entry[1]))
    return [f"- {wikilink(target, title)}" for _, target, title in entries[:LONGEST]]


def _map(store: Store, change: Change) -> list[str]:
    """Each top folder, with its most linked pages; for sessions and facts, the newest."""
    incoming = dict(store.db.rows("select target, count(distinct source) from links group by 1"))
    pages = [
        page
        for page in records(store.db, "state = 'canonical' and path != ? order by path", INDEX)
        if not page.flag("archived") and change.files.get(page.path, b"") is not None and not {*"#|^[]"} & {*page.path}
    ]
    entries = [(page.path, page.title, page.type, page.date) for page in pages if page.path not in change.files]
    staged = (change.get(path) for path in change.files if path.endswith(".md") and path != INDEX)
    entries += [
        (p.path, p.title, p.type, p.date)
        for p in staged
        if p and p.state == "canonical" and not p.props.get("archived")
    ]

    if {entry[0] for entry in entries} <= {PROFILE, "log.md"}:
        return []  # a new wiki has nothing to map

    def folder(path: str) -> str:
        return path.partition("/")[0] if "/" in path else ""

    lines = []
    for name, group in groupby(sorted(entries, key=lambda entry: (folder(entry[0]), entry[0])), lambda e: folder(e[0])):
        members = sorted(group, key=lambda e: -(e[3] or 0) if e[2] in (*KINDS, "session") else -incoming.get(e[0], 0))
        shown = members[:PER_FOLDER]
        count = f" ({len(shown)} of {len(members)})" if len(shown) < len(members) else ""
        lines += [f"## {name}{count}"] * bool(name) + [
            f"- {wikilink(path, title)}" for path, title, _, _ in sorted(shown)
        ]
    return lines
