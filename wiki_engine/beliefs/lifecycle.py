"""A fact's life: pending, canonical, deprecated or rolled back. Each step is a commit with its actor and reason."""

from typing import Unpack

from ..index.current import is_exception
from ..index.links import targets
from ..index.records import Record
from ..index.state import Use
from ..pages import dates
from ..pages.errors import ConflictError, InvalidError, NotFoundError
from ..pages.frontmatter import as_list
from ..pages.kinds import KINDS
from ..pages.page import beliefs_hash
from ..recall.finding import recall
from ..store.store import Reply, Store
from .edits import give_way, linked, retire, unlinked
from .keeper import Details, Keeper

_CARRIED = ("project", "tags", "subject", "attribute", "expiry", "priority", "pinned")


def _why(verb: str, page: Record, reason: str | None) -> str:
    return f"{verb}: {page.title}" + (f" ({reason})" if reason else "")


def update(store: Store, path: str, text: str, **details: Unpack[Details]) -> Reply:
    """Replace a fact with a new statement. The old page is kept, and the new one inherits its labels.

    Args:
        path: The fact to replace.
        text: What is true now.
    """
    with store.change(f"Update: {text[:100]}") as change:
        old = store.record(path)
        carried = {name: old.props[name] for name in _CARRIED if name in old.props}
        carried |= {"type": old.type} if old.type in KINDS else {}
        return Keeper(store, change).keep(text, carried | details | {"supersedes": old.path})  # type: ignore[arg-type]


def forget(
    store: Store,
    path: str | None = None,
    *,
    query: str | None = None,
    reason: str | None = None,
) -> Reply:
    """Stop believing a page. Call it when the user says to forget something, or a fact is wrong. It can be undone.

    Args:
        path: The page.
        query: Or words that clearly match one fact.
        reason: Why.
    """
    if bool(path) == bool(query):
        raise InvalidError("Give either `path` or `query`.")
    if not path:
        wiki, path = _only_match(store, query or "")
        store = store.wikis.named(wiki)
    with store.change("") as change:
        page = store.record(path)
        ruling = change.policy.ruling(page, accepts=False)
        if page.state == "pending":
            change.set(page.path, status="rolled_back", status_reason=reason or "forgotten", **ruling)
        elif page.state == "canonical":
            change.set(page.path, status="deprecated", status_reason=reason or "forgotten", **ruling)
        change.reason = _why("Forget", page, reason)
    return {"path": page.path, "title": page.title, "undo": f"promote {page.path}"}


def _only_match(store: Store, query: str) -> tuple[str, str]:
    hits = recall(store, query, type=",".join(KINDS), per_page=1, limit=5, relevant_only=True, explain=True)["hits"]
    # A hit reached through an edge is not what the words describe.
    hits = [hit for hit in hits if "via" not in hit and hit["relevance"] >= 0.6]
    if not hits:
        raise NotFoundError(
            "No fact clearly matches, so nothing was forgotten. Find it with `recall`, and pass its path."
        )
    if len(close := [hit for hit in hits if hit["score"] > 0.75 * hits[0]["score"]]) > 1:
        choices = "; ".join(f"{hit['path']} ({hit['title']})" for hit in close)
        raise ConflictError(f"Several facts match, so nothing was forgotten. Pass one path: {choices}.")
    return hits[0].get("wiki", "project"), hits[0]["path"]


def promote(store: Store, path: str, *, reason: str | None = None) -> Reply:
    """Make a pending fact canonical, or bring back one that was forgotten or rejected.

    Args:
        path: The page.
        reason: Why.
    """
    with store.change("") as change:
        page, now = store.record(path), dates.stamp(store.clock())
        if later := store.current().successors(page):
            raise ConflictError(
                f"{page.path} was superseded by {later[0].path}. Reject that page to go back to this one."
            )
        replaced = targets(store.db, page.path, "replaces")
        hashes = beliefs_hash(map(change.page, replaced))
        if page.text("replaces_hash") not in ("", hashes) or any(
            store.current().successors(store.record(old)) for old in replaced
        ):
            raise ConflictError(
                f"What {page.path} would replace has changed since it was staged. Read both, then reject this draft "
                "and remember the fact anew."
            )
        if page.state != "canonical":
            ended = {"valid_until": None} if (page.valid_until or store.now + 1) <= store.now else {}
            supersedes = linked(change.page(page.path), "supersedes", *replaced) or None
            cleared = dict.fromkeys(("status", "status_reason", "replaces", "replaces_hash"))
            change.set(page.path, confirmed=now, supersedes=supersedes, **cleared, **ended)
            change.set(page.path, **change.policy.ruling(page, accepts=True))
            for old in {*replaced, *targets(store.db, page.path, "supersedes")}:
                if change.page(old).state == "canonical":
                    give_way(change, old, page, page.text("valid_from") or now, store.now)
        change.reason = _why("Promote", page, reason)
    return {"path": page.path, "state": "canonical", "superseded": replaced}


def reject(store: Store, path: str, *, reason: str | None = None) -> Reply:
    """Turn down a pending fact, or roll back a wrong one, which brings back what it had superseded.

    Args:
        path: The page.
        reason: Why.
    """
    with store.change("") as change:
        page = store.record(path)
        if later := store.current().successors(page):
            raise ConflictError(f"{page.path} was already superseded by {later[0].path}. Reject that page first.")
        change.set(
            page.path,
            status="rolled_back",
            status_reason=reason or "rejected",
            **change.policy.ruling(page, accepts=False),
        )
        earlier = targets(store.db, page.path, "supersedes")
        restored = [old for old in earlier if store.current().successors(store.record(old)) == [page]]
        for old in restored:
            change.set(old, status=None, status_reason=None, valid_until=None)
        change.reason = _why("Reject", page, reason)
    return {"path": page.path, "state": "rolled_back", "restored": restored}


def settle(store: Store, path: str, other: str, *, keep_both: bool = False, reason: str | None = None) -> Reply:
    """Settle a conflict: the first page stands and supersedes the other, or both are true.

    Args:
        path: The page that is right.
        other: The page that disagrees.
        keep_both: They do not disagree after all.
        reason: Why.
    """
    with store.change("") as change:
        winner, loser = store.record(path), store.record(other)
        if winner.path == loser.path or not all(map(store.current().holds, (winner, loser))):
            raise ConflictError(
                f"{winner.path} and {loser.path} are not two current pages. `review` lists the conflicts."
            )
        shared = set(targets(store.db, winner.path, "supersedes")) & set(targets(store.db, loser.path, "supersedes"))
        for one, two in ((winner, loser), (loser, winner)):
            for relation in ("contradicts", "conflict_of"):
                change.set(one.path, **{relation: unlinked(store, one, relation, {two.path})})
        if keep_both:
            change.set(loser.path, supersedes=unlinked(store, loser, "supersedes", shared))
            if not shared and loser.path not in [page.path for page in store.current().opponents(winner)]:
                change.set(loser.path, unrelated=linked(change.page(loser.path), "unrelated", winner.path))
        else:
            change.set(winner.path, supersedes=linked(change.page(winner.path), "supersedes", loser.path))
            change.set(winner.path, **change.policy.ruling(winner, accepts=True))
            if not is_exception(winner, loser):
                retire(change, loser.path, dates.stamp(store.clock()), reason)
        change.reason = _why("Keep both" if keep_both else "Settle a conflict for", winner, reason)
    return {"path": winner.path, "superseded": [] if keep_both else [loser.path]}


def confirm(store: Store, path: str, *, source: str | None = None) -> Reply:
    """Say that a fact is still true, which restarts its expiry and decay.

    Args:
        path: The page.
        source: A further source that agrees.
    """
    with store.change("") as change:
        page = store.record(path)
        if not store.current().holds(page):
            raise ConflictError(f"{page.path} is not a current belief. Promote it, or remember it anew.")
        agreeing = [
            *as_list(page.props.get("corroborated_by")),
            *([source] if source and source != page.text("source") else []),
        ]
        now = dates.stamp(store.clock())
        change.set(page.path, confirmed=now, archived=None, corroborated_by=list(dict.fromkeys(agreeing)) or None)
        change.reason = _why("Confirm", page, None)
    return {"path": page.path, "confirmed": now}


def pin(store: Store, path: str, *, pinned: bool = True) -> Reply:
    """Keep a fact from decaying, expiring or being archived.

    Args:
        path: The page.
        pinned: False takes the pin out.
    """
    with store.change("") as change:
        page = store.record(path)
        change.set(page.path, pinned=pinned or None)
        change.reason = _why("Pin" if pinned else "Unpin", page, None)
    return {"path": page.path, "pinned": pinned}


def feedback(store: Store, path: str, *, helpful: bool = True) -> Reply:
    """Say whether a page helped. What helps decays more slowly and wins near ties.

    Args:
        path: The page.
        helpful: False if it misled.
    """
    path = store.locate(path)
    store.usage.add(path, Use(helpful=int(helpful), unhelpful=int(not helpful), last=store.now * helpful))
    use = store.usage.of([path])[path]
    return {"path": path, "helpful": use.helpful, "unhelpful": use.unhelpful}
