"""The verdict on two pages that may disagree: one of them stands, or both do."""

from typing import NotRequired

from ..base import dates
from ..base.errors import ConflictError, InvalidError
from ..index.current import is_exception
from ..index.queries.links import targets
from ..index.queries.records import Record
from ..pages.frontmatter import as_list, read_header
from ..pages.merge import CONFLICT_PROPERTIES, conflict_original, without_conflict_properties
from ..store.authority import claim
from ..store.change import Change
from ..store.store import Store
from .edits import link, retire, unlink
from .resting import tell_what_rests_on
from .rulings import Changed, Expected, Promoter, check_unchanged, roll_back, rule, supersede, version_of


class Settled(Changed):
    path: str
    superseded: list[str]
    kept_both: NotRequired[bool]


def settle(
    store: Store,
    path: str,
    other: str,
    *,
    keep_both: bool = False,
    reason: str | None = None,
    text: str | None = None,
    expect: dict[str, str] | None = None,
) -> Settled:
    """Settle two facts that conflict or are related: the first replaces the other, or both are true.

    Args:
        path: The page that is right.
        other: The page that it replaces.
        keep_both: Both are true.
        reason: Why.
        text: For a sync conflict, the merged page.
        expect: By path, the hash that each page must still have.
    """
    home, other_home = store.wikis.holding(path), store.wikis.holding(other)
    if home is not other_home:
        return _across_wikis(store, (home, path), (other_home, other), keep_both, reason, expect)
    with home.change("") as change:
        winner, loser = home.record(path), home.record(other)
        check_unchanged([winner, loser], expect)
        settled = _plan(home, change, winner, loser, keep_both, reason, text)
        change.reason = _why(change.page(settled["path"]).title, keep_both, reason)
    return _told(store, home, change, settled)


def _plan(
    store: Store, change: Change, winner: Record, loser: Record, keep_both: bool, reason: str | None, text: str | None
) -> Settled:
    if _is_copy(store, winner, loser) or _is_copy(store, loser, winner):
        return _sync_conflict(store, change, winner, loser, keep_both, text)
    if text is not None:
        raise InvalidError("`text` merges the two versions of a sync conflict. To reword a fact, call update.")
    _check_open([(store, winner), (store, loser)], may_be_drafts=True)
    for one, two in ((winner, loser), (loser, winner)):
        unlink(store, change, one.path, "contradicts", [two.path])
    if keep_both:
        _keep_both(store, change, winner, loser)
        return _both(winner)
    superseded = Promoter(store, change).promote(winner, seen=loser.path) if winner.state == "pending" else []
    if loser.state == "pending":
        roll_back(store, change, loser, reason or f"{winner.path} was kept")
        rule(change, winner, accepts=True)
        return {"path": winner.path, "superseded": superseded}
    supersede(store, change, winner, loser, reason)
    if not is_exception(winner, loser) and loser.path not in superseded:
        superseded.append(loser.path)
    return {"path": winner.path, "superseded": superseded}


def _check_open(pages: list[tuple[Store, Record]], may_be_drafts: bool = False) -> None:
    (_, one), (_, other) = pages
    are_open = all(store.current().holds(page) or (may_be_drafts and page.state == "pending") for store, page in pages)
    if one.path == other.path or not are_open:
        raise ConflictError(f"{one.path} and {other.path} are not two current pages. `review` lists the conflicts.")


def _keep_both(store: Store, change: Change, one: Record, other: Record) -> None:
    for draft in (one, other):
        if draft.state == "pending":
            Promoter(store, change).make_current(draft)
    # Two pages that replaced the same one would go on being rivals.
    shared = set(targets(store.db, one.path, "supersedes")) & set(targets(store.db, other.path, "supersedes"))
    unlink(store, change, other.path, "supersedes", shared)
    # A page that the wiki made takes the note, if there is one, so that what a person typed keeps its bytes.
    noted, named = (one, other) if "by" in one.props and "by" not in other.props else (other, one)
    link(store, change, noted.path, "unrelated", named.path)


def _is_copy(store: Store, copy: Record, original: Record) -> bool:
    return original.path in (*targets(store.db, copy.path, "conflict_of"), conflict_original(copy.path))


def _sync_conflict(
    store: Store, change: Change, winner: Record, loser: Record, keep_both: bool, text: str | None
) -> Settled:
    """One page is left, under the old name."""
    copy, original = (winner, loser) if _is_copy(store, winner, loser) else (loser, winner)
    if keep_both and text is not None:
        raise InvalidError("Give either `text`, the one merged page, or `keep_both`.")
    if keep_both:
        change.set(copy.path, **dict.fromkeys(CONFLICT_PROPERTIES))
        link(store, change, copy.path, "unrelated", original.path)
        return _both(winner)
    if text is not None:
        change.write(original.path, _under_its_header(change, winner, text))
    elif winner is copy:
        change.write(original.path, change.page(copy.path).data)
    kept = change.page(original.path)
    if "conflict_of" in kept.props and "conflict_of" not in original.props:
        change.write(original.path, without_conflict_properties(kept.text))
    change.delete(copy.path)
    return {"path": original.path, "superseded": [copy.path]}


def _under_its_header(change: Change, kept: Record, text: str) -> str:
    """A merged text that has no frontmatter keeps that of the version which was chosen."""
    if not text.strip():
        raise InvalidError("The merged text is empty. Leave `text` out to keep one version as it is.")
    page, header = change.page(kept.path), read_header(text)
    if header.problem:
        raise InvalidError(f"The merged text's frontmatter is not valid, so nothing was saved: {header.problem[1]}")
    return text if header.start else page.text[: page.header.body] + text


def _across_wikis(
    store: Store,
    first: tuple[Store, str],
    second: tuple[Store, str],
    keep_both: bool,
    reason: str | None,
    expect: Expected,
) -> Settled:
    """No link reaches from one wiki into another, so the verdict is written on one page, in plain words."""
    pages = [(home, home.record(path)) for home, path in (first, second)]
    (_, winner), (home, loser) = pages
    _check_open(pages)
    check_unchanged([winner, loser], expect)
    if keep_both:  # on the personal page, so that the shared wiki learns nothing of it
        (home, noted), (_, named) = pages if home is store else pages[::-1]
        with home.change(_why(winner.title, keep_both, reason)) as change:
            change.set(noted.path, kept_beside=[*as_list(noted.props.get("kept_beside")), named.path])
        return _told(store, home, change, _both(winner))
    with home.change(f"Forget: {loser.title} (replaced in another wiki)") as change:
        change.policy.check_may_overrule(claim(winner), loser)
        retire(change, loser.path, dates.stamp(home.clock()), reason or "replaced by a fact in another wiki")
        rule(change, loser, accepts=False)
    return _told(store, home, change, {"path": winner.path, "superseded": [loser.path]})


def _both(first: Record) -> Settled:
    return {"path": first.path, "superseded": [], "kept_both": True}


def _why(title: str, keep_both: bool, reason: str | None) -> str:
    said = f"{'Keep both' if keep_both else 'Keep'}: {title}"
    return f"{said} ({reason})" if reason else said


def _told(asked: Store, home: Store, change: Change, settled: Settled) -> Settled:
    tell_what_rests_on(home, settled["superseded"])
    if home is not asked:
        settled["wiki"] = asked.wikis.name_of(home)
    return {**settled, **version_of(change)}
