"""Edits that end a belief or link it to another."""

from collections.abc import Iterable

from ..index.current import is_exception
from ..index.links import links_from
from ..index.records import Record
from ..pages import dates
from ..pages.links import wikilink
from ..pages.page import Page, content_hash
from ..store.change import Change
from ..store.store import Store


def linked(page: Page, name: str, *targets: str) -> list[str]:
    """A page's list of links, with more added."""
    own = [f"[[{link.target}]]" if link.style == "wiki" else "" for link in page.links if link.prop == name]
    written = page.props.get(name)
    kept = (
        [written]
        if isinstance(written, str)
        else written
        if all(isinstance(item, str) for item in written or [])
        else own
    )
    return list(dict.fromkeys([*(kept or []), *map(wikilink, targets)]))


def retire(change: Change, path: str, until: str | None, reason: str | None) -> None:
    """Mark a page as no longer believed. One whose header cannot be edited is superseded by the link alone."""
    page = change.page(path)
    if page.can_set_properties:
        change.set(path, status="deprecated", valid_until=until, status_reason=reason)


def give_way(change: Change, path: str, successor: Page | Record, until: str, now: float) -> None:
    """End a belief when its successor begins. Until then it holds, and so it does beside a project's exception."""
    page = change.page(path)
    if is_exception(successor, page):
        return
    if (dates.seconds(until) or 0) <= now:
        retire(change, path, until, None)
    elif page.can_set_properties:
        change.set(path, valid_until=until)


def unlinked(store: Store, page: Record, relation: str, dropped: set[str]) -> object:
    """A page's list of links without those that lead to some pages; as written if none does."""
    held = [link for link in links_from(store.db, page.path) if link.relation == relation]
    kept = [link for link in held if link.target not in dropped]
    if len(kept) == len(held):
        return page.props.get(relation)
    return [wikilink(link.target) if link.target else f"[[{link.written}]]" for link in kept] or None


def sources_hash(store: Store, sources: Iterable[str]) -> str:
    """Changes when any of the pages that another was made from does."""
    pages = (store.get(path) for path in sorted(set(sources)))
    return content_hash(" ".join(sorted(page.belief_hash for page in pages if page)).encode())
