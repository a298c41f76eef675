"""Write an edge, or its rejection, into a page's frontmatter."""

from typing import Literal

from ..base import dates
from ..base.errors import ConflictError, InvalidError
from ..index.queries.records import Record
from ..pages.kinds import RELATIONS, Relation
from ..store.change import Change
from ..store.store import Store
from .edits import give_way, link, unlink
from .rulings import Changed, version_of


class Linked(Changed):
    path: str
    to: str
    relation: str
    state: Literal["active", "rejected"]


def relate(store: Store, path: str, to: str, *, relation: Relation = "references", reject: bool = False) -> Linked:
    """Link one page to another with a relation, as when accepting a proposed edge; or reject the edge for good.

    Args:
        path: The page that the edge leaves.
        to: The page that it reaches.
        relation: What the first page is to the second.
        reject: Remove the edge, and never propose it again.
    """
    with store.change("") as change:
        page, target = store.record(path), store.record(to)
        if page.path == target.path:
            raise InvalidError("An edge needs two different pages.")
        if reject:
            _reject(store, change, page.path, target.path)
            change.reason = f"Reject the edge from {page.path} to {target.path}"
        else:
            _add(store, change, page, relation, target.path)
            change.reason = f"{page.path} {relation} {target.path}"
    state: Literal["active", "rejected"] = "rejected" if reject else "active"
    return {**version_of(change), "path": page.path, "to": target.path, "relation": relation, "state": state}


def _add(store: Store, change: Change, page: Record, relation: str, target: str) -> None:
    unlink(store, change, page.path, "unrelated", [target])
    link(store, change, page.path, relation, target)
    if relation == "supersedes":
        if page.state != "canonical":
            raise ConflictError(
                f"{page.path} is not believed, so it cannot supersede a page. Restore it with `promote`."
            )
        give_way(change, target, page, dates.stamp(store.clock()), store.now)


def _reject(store: Store, change: Change, path: str, target: str) -> None:
    """A supersession stays: `reject` and `promote` undo that, and bring back what it ended."""
    for relation in RELATIONS:
        if relation != "supersedes":
            unlink(store, change, path, relation, [target])
    for relation in ("contradicts", "required_by"):  # on the other page, these imply an edge from this one
        unlink(store, change, target, relation, [path])
    link(store, change, path, "unrelated", target)
