"""The edges around one page, and the route between two."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import islice, pairwise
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
from .network import IMPLIED, EdgeState, breadth_first, edge_state, network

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

    outward = _walk(partial(_steps, store, outward=True), page.path, depth, is_wanted, offset + limit)
    inward = _walk(partial(_steps, store, outward=False), page.path, depth, is_wanted, offset + limit)
    if order == "importance":
        outward, inward = _by_importance(store, outward), _by_importance(store, inward)
    describer = _Describer(store, shows_depth=depth > 1)
    outgoing = describer.all(outward[offset : offset + limit], outward=True)
    if discovered and not offset:
        outgoing += [edge for edge in _discovered(store, page.path) if relation in (None, edge["relation"])]
    checker = LinkChecker(store)
    return {
        "path": page.path,
        "title": page.title,
        "outgoing": outgoing,
        "incoming": describer.all(inward[offset : offset + limit], outward=False),
        "outgoing_total": len(outward),
        "incoming_total": len(inward),
        "unresolved": sorted({link.written for link in links_from(store.db, page.path) if checker.is_broken(link)}),
    }


def _steps(store: Store, path: str, depth: int, outward: bool) -> Iterator[_Step]:
    """Along each edge out of a page, or into it."""
    current = store.current()
    for edge in edges(store.db, path):
        other = edge.target if edge.source == path else edge.source
        if (edge.source == path) == outward:
            yield _Step(path, other, edge.relation, edge_state(edge, current), False, depth)
        elif edge.relation in IMPLIED:
            yield _Step(path, other, IMPLIED[edge.relation], edge_state(edge, current), True, depth)


def _walk(
    steps: Callable[[str, int], Iterator[_Step]], path: str, depth: int, is_wanted: Callable[[_Step], bool], width: int
) -> list[_Step]:
    """Each step by which a page is first reached. A rejected edge is shown, but not followed."""
    found: dict[tuple[str, str], _Step] = {}
    distances = {path: 0}

    def onward(page: str) -> Iterator[str]:
        distance = distances[page] + 1
        for step in filter(is_wanted, steps(page, distance)):
            if distances.setdefault(step.reached, distance) == distance:
                found[step.reached, step.relation] = step
                if step.state != "rejected":
                    yield step.reached

    list(islice(breadth_first(path, onward, width), depth))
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


class _Describer:
    """Turns steps into a reply's edges, each with the line on which it is written."""

    def __init__(self, store: Store, shows_depth: bool) -> None:
        self._store, self._shows_depth = store, shows_depth
        self._lines_of = cache(self._read_lines)

    def all(self, steps: list[_Step], outward: bool) -> list[LinkedPage]:
        pages = [(step, record(self._store.db, step.reached)) for step in steps]
        return [self._described(step, page, outward) for step, page in pages if page]

    def _described(self, step: _Step, page: Record, outward: bool) -> LinkedPage:
        edge = _neighbour(self._store, page, step.relation, step.state)
        if self._shows_depth:
            edge["depth"], edge["from"] = step.depth, step.start
        if step.is_implied:
            edge["implied"] = True
            return edge
        source = step.start if outward else step.reached
        for link in links_between(self._store.db, step.start, step.reached):
            if link.source == source and link.relation == step.relation:
                edge["line"], edge["text"] = link.line, self._line(source, link.line, link.written)
                break
        return edge

    def _read_lines(self, path: str) -> list[str]:
        page = self._store.get_if_readable(path)
        return page.text.split("\n") if page else []

    def _line(self, path: str, number: int, written: str) -> str:
        """A long line is cut to the part around the link."""
        line = "".join(self._lines_of(path)[number - 1 : number]).strip()
        start = max(min(line.find(f"[{written}") - LINE_CHARS // 2, len(line) - LINE_CHARS), 0)
        before = "…" if start else ""
        after = "…" if start + LINE_CHARS < len(line) else ""
        return before + line[start : start + LINE_CHARS] + after


def _neighbour(store: Store, page: Record, relation: str, state: EdgeState) -> LinkedPage:
    return {
        "path": page.path,
        "relation": relation,
        "state": state,
        "title": page.title,
        "status": store.current().state(page),
        "importance": importance(page),
    }


def _discovered(store: Store, path: str) -> Iterator[LinkedPage]:
    for proposal in proposals(store, [path]):
        edge = _neighbour(store, store.record(proposal["to"]), proposal["relation"], proposal["state"])
        edge["to"], edge["confidence"], edge["reason"] = proposal["to"], proposal["confidence"], proposal["reason"]
        yield edge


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
