"""Edits that end a fact, bring it back, or link it to another."""

from collections.abc import Iterable
from typing import Any

from ..base import dates
from ..base.errors import ConflictError
from ..index.current import is_exception
from ..index.queries.files import resolve
from ..index.queries.records import Record
from ..pages.audience import reaches_fewer
from ..pages.frontmatter import as_list
from ..pages.links import wikilink
from ..pages.page import Page, content_hash
from ..store.change import Change
from ..store.project_git.ignore_files import is_tracked
from ..store.store import Store

# Ending a fact writes over these, so what they held is kept under `was`, as in "status: draft".
_WRITTEN_OVER = ("status", "status_reason", "valid_until")
# What an edge is called when the page at its other end holds it.
_REVERSED = {"unrelated": "unrelated", "contradicts": "contradicts", "depends_on": "required_by"}


def linked(page: Page, name: str, *targets: str) -> list[str]:
    """A page's list of links, with more added."""
    written = page.props.get(name) or []
    if isinstance(written, str):
        kept = [written]
    elif isinstance(written, list) and all(isinstance(item, str) for item in written):
        kept = written
    else:  # YAML reads a link without quotes as a list in a list
        kept = [f"[[{target}]]" for target in page.targets(name)]
    return list(dict.fromkeys([*kept, *map(wikilink, targets)]))


def unnameable(store: Store, change: Change | None = None) -> set[str]:
    """The private pages, if the project's git would see their names in the others. A sync takes those out."""
    is_seen = store.settings.private_from_git and is_tracked(store.settings)
    return store.private(change or store.draft()) if is_seen else set()


def link(store: Store, change: Change, path: str, relation: str, *targets: str) -> None:
    """Where the project's git would see a private page's name, the private page takes the verdict or the edge."""
    private = unnameable(store, change)
    hidden = [] if path in private else [target for target in targets if target in private]
    for target in hidden:
        if relation in _REVERSED:
            link(store, change, target, _REVERSED[relation], path)
        elif relation != "supersedes" or stays_beside(change, target, change.page(path)):  # or else its state says it
            raise ConflictError(
                f"The project's git tracks {path}, so it cannot name {target}, which is private. "
                "Link from the private page instead, or `share` it first."
            )
    if named := [target for target in targets if target not in hidden]:
        change.set(path, **{relation: linked(change.page(path), relation, *named)})


def unlink(store: Store, change: Change, path: str, relation: str, dropped: Iterable[str]) -> None:
    """Take the links that lead to some pages out of a list. If none does, the page keeps its bytes."""
    dropped = set(dropped)
    written = change.page(path).targets(relation)
    # A link still leads to a page that this change deletes.
    made = {name: page for name, page in change.pages.items() if page}
    kept = [target for target in written if resolve(store.db, target, path, made) not in dropped]
    if len(kept) < len(written):
        change.set(path, **{relation: [f"[[{target}]]" for target in kept] or None})


def _own_values(page: Page) -> list[str] | None:
    if "was" in page.props:
        return as_list(page.props["was"])
    names = _WRITTEN_OVER if page.state == "canonical" else ("valid_until",)
    return [f"{name}: {page.prop(name)}" for name in names if page.prop(name)] or None


def set_status(change: Change, path: str, status: str, reason: str | None, **more: Any) -> None:
    change.set(path, status=status, status_reason=reason, was=_own_values(change.page(path)), **more)


def end_at(change: Change, path: str, until: str) -> None:
    """Give a fact an end, unless it has an earlier one."""
    page = change.page(path)
    own_end = dates.seconds(page.prop("valid_until"))
    if not page.can_set_properties:
        return
    if page.state == "canonical":
        change.set(path, was=_own_values(page))
    if own_end is None or own_end > dates.parse_time(until).timestamp():
        change.set(path, valid_until=until)


def retire(change: Change, path: str, until: str, reason: str | None, **more: Any) -> None:
    """Mark a page as no longer current. One whose header cannot be edited is superseded by the link alone."""
    if change.page(path).can_set_properties:
        set_status(change, path, "deprecated", reason, **more)
        end_at(change, path, until)


def stays_beside(change: Change, path: str, successor: Page | Record) -> bool:
    """Such a page is not touched. The successor's link alone sets it aside, wherever that holds."""
    old = change.page(path)
    return is_exception(successor, old) or reaches_fewer(change.page(successor.path), old)


def give_way(change: Change, path: str, successor: Page | Record, until: str, now: float) -> None:
    """End a fact when its successor begins. Until then it holds, and so it does for whom the successor is not."""
    if stays_beside(change, path, successor):
        return
    if dates.parse_time(until).timestamp() <= now:
        retire(change, path, until, None)
    else:
        end_at(change, path, until)


def revive(change: Change, path: str, now: float) -> None:
    """Undo `set_status`, `end_at` or `retire`: the page gets back what it said itself."""
    page = change.page(path)
    if not page.can_set_properties:
        return
    saved = dict(entry.split(": ", 1) for entry in as_list(page.props.get("was")) if ": " in entry)
    if page.state == "canonical":
        saved |= {name: page.prop(name) for name in ("status", "status_reason")}
    elif page.state == "pending" or (dates.seconds(page.prop("valid_until")) or 0) > now:
        saved.setdefault("valid_until", page.prop("valid_until"))
    change.set(path, **{name: saved.get(name) or None for name in _WRITTEN_OVER}, was=None, rejected_by=None)


def sources_hash(store: Store, sources: Iterable[str]) -> str:
    """Changes when any of the pages that another was made from does."""
    pages = (store.get(path) for path in sorted(set(sources)))
    return content_hash(" ".join(sorted(page.claim_hash for page in pages if page)).encode())
