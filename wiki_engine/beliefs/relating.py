"""Write an edge, or its rejection, into a page's frontmatter."""

from typing import Literal

from ..pages import dates
from ..pages.errors import ConflictError, InvalidError
from ..pages.kinds import RELATIONS
from ..store.store import Reply, Store
from .edits import give_way, linked, unlinked

Written = Literal["depends_on", "extends", "contradicts", "required_by", "references", "supersedes"]


def relate(store: Store, path: str, to: str, *, relation: Written = "references", reject: bool = False) -> Reply:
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
        added, removed = ("unrelated", RELATIONS[:-1]) if reject else (relation, ("unrelated",))
        change.set(page.path, **{name: unlinked(store, page, name, {target.path}) for name in removed})
        change.set(page.path, **{added: linked(change.page(page.path), added, target.path)})
        if reject:  # an edge that the other page's properties imply
            implying = ("contradicts", "required_by")
            if ended := {
                n: kept for n in implying if (kept := unlinked(store, target, n, {page.path})) != target.props.get(n)
            }:
                change.set(target.path, **ended)
        if added == "supersedes":
            if page.state != "canonical":
                raise ConflictError(
                    f"{page.path} is not a current belief, so it cannot supersede one. Promote it first."
                )
            give_way(change, target.path, page, dates.stamp(store.clock()), store.now)
        change.reason = (
            f"Reject the edge from {page.path} to {target.path}" if reject else f"{page.path} {relation} {target.path}"
        )
    return {"path": page.path, "to": target.path, "relation": relation, "state": "rejected" if reject else "active"}
