"""The generated lists in index.md, user/profile.md and each project's decisions.md."""

import posixpath
import re
from collections import defaultdict
from contextlib import suppress

from ..git.project import ProjectGit
from ..git.run import GitError
from ..index import where
from ..index.current import Current
from ..index.queries.links import linking_page_counts
from ..index.queries.records import Record, page_paths
from ..pages import edit
from ..pages.frontmatter import as_tags
from ..pages.kinds import ABOUT_USER, KINDS
from ..pages.links import can_be_linked, wikilink
from ..pages.page import PROFILE, Page
from ..store.change import Change
from ..store.project_git.ignore_files import is_tracked
from ..store.store import Store
from . import topics
from .text import text_or_template

INDEX = "index.md"
LONGEST = 200  # entries in a list of facts
PER_FOLDER = 25  # entries for one folder in the index
_ENTRY = re.compile(r"^- \[\[([^|\]\n]+).* <!-- auto -->", re.M)


def _list_for(page: Page | Record) -> str | None:
    """The list of facts that a page belongs in."""
    if page.type == "decision" and page.project:
        return f"projects/{page.project}/decisions.md"
    if page.props.get("scope") == "project":
        return None  # what is shared may be a teammate's
    is_feedback = page.type in KINDS and "feedback" in as_tags(page.props.get("tags"))
    return PROFILE if page.type in ABOUT_USER or is_feedback else None


def follow_change(store: Store, change: Change) -> None:
    """Update the lists of facts that a change's pages are, or were, in. Every change ends with this."""
    topics.follow_change(store, change)
    if change.merged:
        return  # both sides' lists are merged with their pages
    lists = set()
    for path, planned in change.pages.items():
        for page in (planned, change.original(path)):
            if page and page.state == "canonical" and (listing := _list_for(page)):
                lists.add(listing)
    lists.update(naming_private_pages(store, change))
    for listing in sorted(lists):
        if listing not in change.pages or change.pages[listing]:
            refresh(store, change, listing)


def naming_private_pages(store: Store, change: Change) -> list[str]:
    """The shared lists with an entry from before its page became private, which the project's git would commit."""
    if not is_tracked(store.settings):
        return []
    private = {path.removesuffix(".md") for path in store.private(change)}
    shared = [path for path in existing(store) if path != PROFILE]
    return [path for path in shared if private.intersection(_ENTRY.findall(store.page(path).text))]


def existing(store: Store) -> list[str]:
    """The pages that hold a generated list. A person's own index.md without the marker is left alone."""
    candidates = page_paths(store.db, where.at_paths([INDEX, PROFILE]) | where.at_pattern("projects/*/decisions.md"))
    return [path for path in candidates if (page := store.get_if_readable(path)) and edit.LIST_START in page.text]


def refresh(store: Store, change: Change, path: str) -> None:
    if change.why_left_out(path):
        return
    page = change.get(path)
    if page is None or page.is_utf8:
        project = posixpath.basename(posixpath.dirname(path))
        text = text_or_template(store, change, path, project=project)
        lines = _map(store, change) if path == INDEX else _facts(store, change, path, project)
        change.write(path, edit.set_list(text, lines))


def _facts(store: Store, change: Change, path: str, project: str) -> list[str]:
    if path == PROFILE:
        candidates = where.of_type(*ABOUT_USER) | where.tagged("feedback")
    else:
        candidates = where.of_type("decision") & where.of_project(project)
    current = Current(store.db, store.now, planned=change.pages)  # as all branches read it
    in_force = current.pages(candidates, "newest", limit=2 * LONGEST) + current.planned_pages()
    listed = [page for page in in_force if _list_for(page) == path and page.trust != "external"]
    if path != PROFILE or _is_in_the_projects_git(store, path):
        private = store.private(change)  # a list that others may see must not give their titles away
        listed = [page for page in listed if page.path not in private]
    listed.sort(key=lambda page: (-(page.date or 0), page.path))
    return [_entry(page) for page in listed[:LONGEST]]


def _is_in_the_projects_git(store: Store, path: str) -> bool:
    """As the profile of a wiki from the first release may be, though it is private."""
    settings = store.settings
    with suppress(GitError):
        return settings.is_in_git and settings.private_from_git and ProjectGit(store.folder).tracks(path)
    return False


def _map(store: Store, change: Change) -> list[str]:
    """Each top folder, with its most linked pages; for sessions and facts, the newest."""
    current = Current(store.db, store.now, planned=change.pages)
    unlisted = {INDEX, *store.private(change)}
    pages = [
        page
        for page in current.pages(where.MARKDOWN) + current.planned_pages()
        if page.path not in unlisted and not page.flag("archived") and can_be_linked(page.path)
    ]
    if {page.path for page in pages} <= {PROFILE, "log.md"}:
        return []  # a new wiki has nothing to map
    incoming = linking_page_counts(store.db)

    def prominence(page: Record) -> float:
        is_dated = page.type in KINDS or page.type == "session"
        return (page.date or 0) if is_dated else incoming.get(page.path, 0)

    folders: dict[str, list[Record]] = defaultdict(list)
    for page in sorted(pages, key=lambda page: page.path):
        folder = page.path.partition("/")[0] if "/" in page.path else ""
        folders[folder].append(page)
    lines = []
    for folder, members in sorted(folders.items()):
        shown = sorted(members, key=prominence, reverse=True)[:PER_FOLDER]
        if folder:
            count = f" ({len(shown)} of {len(members)})" if len(shown) < len(members) else ""
            lines.append(f"## {folder}{count}")
        lines += [_entry(page) for page in sorted(shown, key=lambda page: page.path)]
    return lines


def _entry(page: Record) -> str:
    return f"- {wikilink(page.path, page.title)}"
