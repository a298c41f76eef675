"""The edges around one page, and the route between two."""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import pairwise
from typing import Annotated, Literal, NamedTuple, NotRequired

from ..base.errors import NotFoundError
from ..base.fields import Between, Limit, Offset
from ..base.replies import Reply, TypedDict
from ..index.queries.links import edges, links_between, links_from
from ..index.queries.records import Record, record
from ..pages.kinds import Relation
from ..recall.priors import importance
from ..store.store import Store
from .broken_links import LinkChecker
from .discovery import proposals
from .network import IMPLIED, EdgeState, edge_state, network

LINE_CHARS = 200

# Declared by a call, because `from` is a keyword.
_Walked = TypedDict("_Walked", {"depth": NotRequired[int], "from": NotRequired[str]})


class LinkedPage(_Walked):
    path: str
    relation: str
    state: EdgeState
    title: str
    status: str
    importance: float
    implied: NotRequired[bool]
    line: NotRequired[int]
    text: NotRequired[str]
    to: NotRequired[str]
    confidence: NotRequired[float]
    reason: NotRequired[str]


class LinksReply(Reply):
    path: str
    title: str
    outgoing: list[LinkedPage]
    incoming: list[LinkedPage]
    outgoing_total: int
    incoming_total: int
    unresolved: list[str]


class RouteStep(TypedDict):
    path: str
    relation: str
    to: str


class RouteReply(Reply):
    pages: list[str]
    edges: list[RouteStep]


class _Step(NamedTuple):
    start: str
    reached: str
    relation: str
    state: EdgeState
    is_implied: bool  # by an edge that is written the other way
    depth: int


def links(
    store: Store,
    path: str,
    *,
    depth: Annotated[int, Between(1, 10)] = 1,
    relation: Literal["link", Relation] | None = None,
    discovered: bool = False,
    limit: Limit = 200,
    offset: Offset = 0,
    order: Literal["path", "importance"] = "path",
) -> LinksReply:
    """Show what a page links to and what links to it, with each edge's relation. Call it to explore around a page.

    Args:
        path: The page.
        depth: How many edges to walk.
        relation: Only edges of this kind.
        discovered: Also the edges that are discovered or rejected, not written.
        limit: Most edges each way.
        offset: Skip this many each way.
        order: By path, or typed edges and believed, important, well-linked pages first.
    """
    page = store.record(path)

    def is_wanted(step: _Step) -> bool:
        return relation in (None, step.relation) and (discovered or step.state != "rejected")

    def listed(outward: bool) -> tuple[list[LinkedPage], int]:
        steps = _walk(store, page.path, outward, depth, is_wanted, width=offset + limit)
        shown = (_by_importance(store, steps) if order == "importance" else steps)[offset : offset + limit]
        return list(_described(store, shown, outward, shows_depth=depth > 1)), len(steps)

    (outgoing, outgoing_total), (incoming, incoming_total) = listed(outward=True), listed(outward=False)
    for found in proposals(store, [page.path]) if discovered and not offset else ():
        if relation in (None, found["relation"]):
            edge = _neighbour(store, store.record(found["to"]), found["relation"], found["state"])
            outgoing.append(edge | {"to": found["to"], "confidence": found["confidence"], "reason": found["reason"]})
    broken = filter(LinkChecker(store).is_broken, links_from(store.db, page.path))
    return {
        "path": page.path,
        "title": page.title,
        "outgoing": outgoing,
        "incoming": incoming,
        "outgoing_total": outgoing_total,
        "incoming_total": incoming_total,
        "unresolved": sorted({link.written for link in broken}),
    }


def _steps(store: Store, path: str, outward: bool, depth: int) -> Iterator[_Step]:
    """Along each edge out of a page, or into it."""
    current = store.current()
    for edge in edges(store.db, path):
        other = edge.target if edge.source == path else edge.source
        if (edge.source == path) == outward:
            yield _Step(path, other, edge.relation, edge_state(edge, current), False, depth)
        elif edge.relation in IMPLIED:
            yield _Step(path, other, IMPLIED[edge.relation], edge_state(edge, current), True, depth)


def _walk(store: Store, path: str, outward: bool, depth: int, keep: Callable[[_Step], bool], width: int) -> list[_Step]:
    """Each step by which a page is first reached. It goes on from at most `width` pages, and by no rejected edge."""
    found: dict[tuple[str, str], _Step] = {}
    frontier = [path]
    for distance in range(1, depth + 1):
        seen = {path, *(reached for reached, _ in found)}
        steps = [step for page in frontier[:width] for step in _steps(store, page, outward, distance)]
        steps = [step for step in steps if keep(step) and step.reached not in seen]
        found |= {(step.reached, step.relation): step for step in steps}
        frontier = list(dict.fromkeys(step.reached for step in steps if step.state != "rejected"))
    return list(found.values())


def _by_importance(store: Store, steps: list[_Step]) -> list[_Step]:
    pages, _, adjacent, lists = network(store.db)
    current = store.current()

    def rank(step: _Step) -> tuple[float, ...]:
        page = pages.get(step.reached)  # a canvas or a base is not among them
        if page is None or page.path in lists:
            return (step.depth, True)
        is_plain = step.relation == "link"
        return (step.depth, False, is_plain, not current.holds(page), -importance(page), -len(adjacent[page.path]))

    return sorted(steps, key=rank)


def _described(store: Store, steps: list[_Step], outward: bool, shows_depth: bool) -> Iterator[LinkedPage]:
    """Each with the line on which it is written."""
    read = cache(store.get_if_readable)
    for step in steps:
        if not (reached := record(store.db, step.reached)):
            continue
        edge = _neighbour(store, reached, step.relation, step.state)
        if shows_depth:
            edge["depth"], edge["from"] = step.depth, step.start
        source, between = step.start if outward else step.reached, links_between(store.db, step.start, step.reached)
        if step.is_implied:
            edge["implied"] = True
        elif link := next((link for link in between if (link.source, link.relation) == (source, step.relation)), None):
            lines = page.text.split("\n") if (page := read(source)) else []
            edge["line"], edge["text"] = link.line, _around("".join(lines[link.line - 1 : link.line]), link.written)
        yield edge


def _around(line: str, written: str) -> str:
    """A long line is cut to the part around the link."""
    line = line.strip()
    start = max(min(line.find(f"[{written}") - LINE_CHARS // 2, len(line) - LINE_CHARS), 0)
    return ("…" if start else "") + line[start : start + LINE_CHARS] + ("…" if line[start + LINE_CHARS :] else "")


def _neighbour(store: Store, page: Record, relation: str, state: EdgeState) -> LinkedPage:
    return {
        "path": page.path,
        "relation": relation,
        "state": state,
        "title": page.title,
        "status": store.current().state(page),
        "importance": importance(page),
    }


def route(store: Store, path: str, to: str) -> RouteReply:
    """Find the shortest chain of edges between two pages, in either direction. It passes through no index or log.

    Args:
        path: One page.
        to: The other.
    """
    path, to = store.locate(path), store.locate(to)
    whole = network(store.db)
    reached_from = {page: before for arrivals in whole.walk(path) for page, before in reversed(arrivals)}
    if to != path and to not in reached_from:
        raise NotFoundError(
            f"No chain of links joins {path} and {to}, leaving aside lists such as an index. "
            "`discover` may propose some."
        )
    pages = [to]
    while pages[0] != path:
        pages.insert(0, reached_from[pages[0]])
    steps: list[RouteStep] = []
    for one, other in pairwise(pages):
        between = [edge for edge in whole.edges_among((one, other)) if edge[0] != edge[1]]
        source, target, relation = max(between, key=lambda edge: (edge[0] == one, edge[2] != "link"))
        steps.append({"path": source, "relation": relation, "to": target})
    return {"pages": pages, "edges": steps}
