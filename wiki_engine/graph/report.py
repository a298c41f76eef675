"""The graph as a whole: a report on its shape, and its exports."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Annotated, Literal, NotRequired
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ..base.fields import Between, Limit, Offset
from ..base.replies import Reply, TypedDict
from ..index.queries.links import broken_links
from ..pages.links import names_attachment, without_md
from ..recall.priors import importance
from ..store.store import Store
from .broken_links import LinkChecker
from .mentions import is_standing_page
from .network import Network, breadth_first, network

THIN_CLUSTER = range(2, 5)  # pages
DRAWN_PER_HUB = 3  # a diagram shows this many times `limit` pages
LABEL_CHARS = 50
_NOT_XML = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


class Hub(TypedDict):
    path: str
    score: float
    neighbours: int


class IsolatedPage(TypedDict):
    path: str
    isolation: float


class WantedPage(TypedDict):
    name: str
    wanted_by: int


class GraphNode(TypedDict):
    path: str
    title: str
    type: str
    status: str
    importance: float
    neighbours: int


class GraphLink(TypedDict):
    path: str
    to: str
    relation: str


class GraphReply(Reply):
    """An export has only `text`, and the format `nodes` only `nodes`, `links` and `pages`."""

    text: NotRequired[str]
    nodes: NotRequired[list[GraphNode]]
    links: NotRequired[list[GraphLink]]
    pages: NotRequired[int]
    edges: NotRequired[int]
    relations: NotRequired[dict[str, int]]
    hubs: NotRequired[list[Hub]]
    isolation: NotRequired[float]
    most_isolated: NotRequired[list[IsolatedPage]]
    orphan_count: NotRequired[int]
    orphans: NotRequired[list[str]]
    wanted_pages: NotRequired[list[WantedPage]]
    thin_clusters: NotRequired[list[list[str]]]
    components: NotRequired[int]
    component_sizes: NotRequired[list[int]]


def graph_report(
    store: Store,
    *,
    format: Literal["report", "mermaid", "graphml", "nodes"] = "report",
    limit: Limit = 15,
    folder: str | None = None,
    project: str | None = None,
    path: str | None = None,
    depth: Annotated[int, Between(1, 10)] = 1,
    offset: Offset = 0,
) -> GraphReply:
    """Report the graph's hubs, isolated pages, orphans, knowledge gaps and components, or export it.

    Args:
        format: The report; the hubs as a Mermaid diagram, or as nodes and links; or the whole graph as GraphML.
        limit: Most entries in each list.
        folder: Only this folder.
        project: Only this project.
        path: For mermaid and nodes: the pages around this one, in place of the hubs.
        depth: How many edges away from `path`.
        offset: Skip this many nodes.
    """
    whole = network(store.db, folder, project)
    if format == "graphml":
        return {"text": _graphml(whole)}
    ranked = sorted(whole.pages, key=lambda page: (page in whole.lists, -whole.neighbours(page), page))
    if format == "report":
        return _report(store, whole, ranked, limit)
    if path:
        ranked = _around(whole, store.locate(path), depth, ranked)
    if format == "mermaid":
        drawn = [page for page in ranked if path or page not in whole.lists]
        return {"text": _mermaid(whole, drawn[: DRAWN_PER_HUB * limit])}
    shown = ranked[offset : offset + limit]
    return {
        "nodes": [_node(store, whole, page) for page in shown],
        "links": [
            {"path": source, "to": target, "relation": relation}
            for source, target, relation in whole.edges_among(set(shown))
        ],
        "pages": len(ranked),
    }


def _around(whole: Network, centre: str, depth: int, ranked: list[str]) -> list[str]:
    """The nearest first."""
    distances = {centre: 0}
    for distance, arrivals in enumerate(islice(whole.walk(centre), depth), 1):
        distances |= {page: distance for page, _ in arrivals}
    return sorted((page for page in ranked if page in distances), key=distances.__getitem__)


def _node(store: Store, whole: Network, path: str) -> GraphNode:
    page = whole.pages[path]
    return {
        "path": path,
        "title": page.title,
        "type": page.type,
        "status": store.current().state(page),
        "importance": importance(page),
        "neighbours": whole.neighbours(path),
    }


def _report(store: Store, whole: Network, ranked: list[str], limit: int) -> GraphReply:
    degree = {page: whole.neighbours(page) for page in whole.pages}
    hubs = [page for page in ranked if degree[page] and page not in whole.lists][:limit]
    ordinary = [page for page in reversed(ranked) if not is_standing_page(page) and page not in whole.lists]
    orphans = sorted(set(ordinary) - {target for _, target, _ in whole.edges})
    components = sorted(_components(whole), key=lambda part: (-len(part), part))
    return {
        "pages": len(whole.pages),
        "edges": len(whole.edges),
        "relations": dict(Counter(relation for _, _, relation in whole.edges).most_common()),
        "hubs": [
            {"path": page, "score": round(degree[page] / degree[hubs[0]], 2), "neighbours": degree[page]}
            for page in hubs
        ],
        "isolation": round(sum(1 / (1 + count) for count in degree.values()) / max(len(whole.pages), 1), 3),
        "most_isolated": [
            {"path": page, "isolation": round(1 / (1 + degree[page]), 2)}
            for page in ordinary[:limit]
            if degree[page] <= 1
        ],
        "orphan_count": len(orphans),
        "orphans": orphans[:limit],
        "wanted_pages": _wanted_pages(store, whole, limit),
        "thin_clusters": [part for part in components[1:] if len(part) in THIN_CLUSTER][:limit],
        "components": len(components),
        "component_sizes": [len(part) for part in components[:limit]],
    }


def _components(whole: Network) -> Iterator[list[str]]:
    seen: set[str] = set()
    for start in whole.pages:
        if start not in seen:
            part = {start, *(page for found in breadth_first(start, whole.adjacent.__getitem__) for page, _ in found)}
            seen |= part
            yield sorted(part)


def _wanted_pages(store: Store, whole: Network, limit: int) -> list[WantedPage]:
    checker = LinkChecker(store)
    wishes = {
        (without_md(link.written), link.source)
        for link in broken_links(store.db)
        if link.source in whole.pages and not names_attachment(link.written) and checker.is_broken(link)
    }
    wanted = Counter(written for written, _ in sorted(wishes))
    return [{"name": name, "wanted_by": count} for name, count in wanted.most_common(limit)]


def _graphml(whole: Network) -> str:
    root = Element("graphml", xmlns="http://graphml.graphdrawing.org/xmlns")
    for name, holder in (("title", "node"), ("type", "node"), ("relation", "edge")):
        SubElement(root, "key", {"id": name, "for": holder, "attr.name": name, "attr.type": "string"})
    graph = SubElement(root, "graph", edgedefault="directed")
    for path, page in whole.pages.items():
        node = SubElement(graph, "node", id=_xml_safe(path))
        SubElement(node, "data", key="title").text = _xml_safe(page.title)
        SubElement(node, "data", key="type").text = _xml_safe(page.type)
    for source, target, relation in whole.edges:
        edge = SubElement(graph, "edge", source=_xml_safe(source), target=_xml_safe(target), id=relation)
        SubElement(edge, "data", key="relation").text = relation
    indent(root)
    return tostring(root, encoding="unicode")


def _xml_safe(text: str) -> str:
    return _NOT_XML.sub("\ufffd", text)


def _mermaid(whole: Network, drawn: list[str]) -> str:
    ids = {path: f"n{number}" for number, path in enumerate(sorted(drawn))}
    lines = [f'  {ids[path]}["{_mermaid_label(whole.pages[path].title)}"]' for path in ids]
    for source, target, relation in whole.edges_among(ids):
        arrow = "-->" if relation == "link" else f"-->|{relation}|"
        lines.append(f"  {ids[source]} {arrow} {ids[target]}")
    return "\n".join(["graph LR", *lines])


def _mermaid_label(title: str) -> str:
    letters = _xml_safe(title[:LABEL_CHARS])
    return "".join(letter if letter.isalnum() or letter in " .,-'" else f"#{ord(letter)};" for letter in letters)
