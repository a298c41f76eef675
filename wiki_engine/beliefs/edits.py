"""Edits that end a belief or link it to another, and the hash that shows whether one has changed."""

from collections.abc import Iterable

from ..pages import dates
from ..pages.links import wikilink
from ..pages.page import Page, content_hash
from ..store.change import Change


def belief_hash(page: Page) -> str:
    """Changes when what a page says changes, but not when it is confirmed or tagged."""
    return content_hash(f"{page.state} {' '.join(page.body.split())}".encode())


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
    if page.is_utf8 and not page.header.problem:
        change.set(path, status="deprecated", valid_until=until, status_reason=reason)


def give_way(change: Change, path: str, until: str, now: float) -> None:
    """End a belief when its successor begins. Until then it holds."""
    if (dates.seconds(until) or 0) <= now:
        retire(change, path, until, None)
    elif (page := change.page(path)).is_utf8 and not page.header.problem:
        change.set(path, valid_until=until)


def beliefs_hash(pages: Iterable[Page]) -> str:
    return "-".join(sorted(map(belief_hash, pages)))
