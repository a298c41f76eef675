"""The pages and their edges as one graph."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Literal, NamedTuple

from ..base import paths
from ..index import where
from ..index.current import Current
from ..index.database import Database
from ..index.queries.links import Edge, edges
from ..index.queries.records import Record, records
from .mentions import is_standing_page

EdgeState = Literal["active", "proposed", "deprecated", "rejected"]
# An edge one way implies this edge the other way.
IMPLIED = {"contradicts": "contradicts", "depends_on": "required_by", "required_by": "depends_on"}
_LIST_NAMES = ("index", "_index", "log", "changelog", "readme")
NAMED_LIST_LINKS = 5  # from this many, a page with such a name is a list
ANY_LIST_LINKS = 20  # and from this many any page is, if they reach most of the wiki
Arrival = tuple[str, str]  # a page, and the one from which it was reached


class Network(NamedTuple):
    """It is shared between calls, so nothing may change it."""

    pages: dict[str, Record]
    edges: list[tuple[str, str, str]]  # source, target and relation, sorted
    adjacent: dict[str, set[str]]  # in either direction
    lists: frozenset[str]  # pages that link to others only to list them, and so say nothing of how they are related

    def walk(self, start: str) -> Iterator[list[Arrival]]:
        """It reaches a list, but does not go on through it."""
        closed = self.lists - {start}
        return breadth_first(start, lambda page: () if page in closed else sorted(self.adjacent.get(page, ())))

    def neighbours(self, page: str) -> int:
        """In either direction. Being listed makes no neighbour."""
        return len(self.adjacent[page] - self.lists)

    def edges_among(self, pages: Collection[str]) -> list[tuple[str, str, str]]:
        return [edge for edge in self.edges if edge[0] in pages and edge[1] in pages]


def edge_state(edge: Edge, current: Current) -> EdgeState:
    if edge.relation == "unrelated":
        return "rejected"
    if _is_draft(edge):
        return "proposed"
    ends = filter(None, map(current.record, (edge.source, edge.target)))
    return "active" if edge.relation == "supersedes" or all(map(current.holds_or_will, ends)) else "deprecated"


def _is_draft(edge: Edge) -> bool:
    return "pending" in (edge.source_state, edge.target_state)


def network(db: Database, folder: str | None = None, project: str | None = None) -> Network:
    """The edges in force, with each implied pair counted once."""
    if folder or project:
        return _built(db, where.MARKDOWN & where.from_request({"folder": folder, "project": project}))
    return db.memo("network", lambda: _built(db, where.MARKDOWN))


def _built(db: Database, chosen: where.PageFilter) -> Network:
    pages = {page.path: page for page in records(db, chosen, "path")}
    found = set()
    adjacent: dict[str, set[str]] = {path: set() for path in pages}
    for edge in edges(db):
        source, target, relation = edge.source, edge.target, edge.relation
        if source in pages and target in pages and relation != "unrelated" and not _is_draft(edge):
            if relation == "required_by" or (relation == "contradicts" and source > target):
                source, target, relation = target, source, IMPLIED[relation]
            found.add((source, target, relation))
            adjacent[source].add(target)
            adjacent[target].add(source)
    linked = Counter(source for source, _ in {edge[:2] for edge in found})
    lists = frozenset(path for path in pages if _is_list(path, linked[path], len(pages)))
    return Network(pages, sorted(found), adjacent, lists)


def _is_list(path: str, linked: int, pages: int) -> bool:
    name = paths.stem(path).lower()
    if is_standing_page(path) and name != "readme":
        return True
    return (name in _LIST_NAMES and linked >= NAMED_LIST_LINKS) or linked >= max(ANY_LIST_LINKS, pages / 2)


def breadth_first(start: str, onward: Callable[[str], Iterable[str]]) -> Iterator[list[Arrival]]:
    """For each distance in turn, every way in which a new page is reached."""
    seen, frontier = {start}, [start]
    while arrivals := [(other, page) for page in frontier for other in onward(page) if other not in seen]:
        yield arrivals
        frontier = list(dict.fromkeys(other for other, _ in arrivals))
        seen.update(frontier)
