"""The graph of pages: walking it, paths through it, and a report on its shape."""

from collections import Counter
from collections.abc import Iterator
from typing import Annotated, Any, Literal

from ..index.links import broken_links, edges, links_from
from ..index.records import records
from ..index.where import Filters, from_request
from ..pages.errors import NotFoundError
from ..pages.fields import Between, Limit
from ..pages.paths import is_page
from ..store.store import Reply, Store
from .discovery import proposals
from .mentions import is_standing_page

Relation = Literal["link", "depends_on", "extends", "contradicts", "required_by", "references", "supersedes"]
# An edge one way implies this edge the other way.
IMPLIED = {"contradicts": "contradicts", "depends_on": "required_by", "required_by": "depends_on"}


def _state(relation: str, *ends: str) -> str:
    if relation == "unrelated":
        return "rejected"
    if "pending" in ends:
        return "proposed"
    return "active" if relation == "supersedes" or set(ends) == {"canonical"} else "deprecated"


def _neighbours(store: Store, path: str, outward: bool) -> Iterator[tuple[str, str, str]]:
    """The page, relation and state of each edge out of a page, or into it."""
    for source, target, relation, *states in edges(store.db, around=path):
        other = target if source == path else source
        if (source == path) == outward:
            yield other, relation, _state(relation, *states)
        elif relation in IMPLIED:
            yield other, IMPLIED[relation], _state(relation, *states)


def links(
    store: Store,
    path: str,
    *,
    depth: Annotated[int, Between(1, 10)] = 1,
    relation: Relation | None = None,
    discovered: bool = False,
    limit: Limit = 200,
) -> Reply:
    """Show what a page links to and what links to it, with each edge's relation. Call it to explore around a page.

    Args:
        path: The page.
        depth: How many edges to walk.
        relation: Only edges of this kind.
        discovered: Also the edges that are discovered or rejected, not written.
        limit: Most edges each way.
    """
    path = store.locate(path)
    reply: Reply = {"path": path}
    for name, outward in (("outgoing", True), ("incoming", False)):
        found: list[Reply] = []
        seen, frontier = {path}, [path]
        for step in range(1, depth + 1):
            reached: dict[tuple[str, str], Reply] = {
                (other, kind): {"path": other, "relation": kind, "state": state}
                | ({"depth": step, "from": page} if depth > 1 else {})
                for page in frontier[:limit]
                for other, kind, state in _neighbours(store, page, outward)
                if other not in seen and relation in (None, kind) and (discovered or state != "rejected")
            }
            found += reached.values()
            frontier = list(dict.fromkeys(edge["path"] for edge in reached.values() if edge["state"] != "rejected"))
            seen.update(frontier)
        reply[name] = found[:limit]
    if discovered:
        reply["outgoing"] += [
            edge | {"path": edge["to"]} for edge in proposals(store, [path]) if relation in (None, edge["relation"])
        ]
    unresolved = {link.written for link in links_from(store.db, path) if link.written and link.target is None}
    return reply | {"unresolved": sorted(unresolved)}


def _graph(store: Store, filters: Filters) -> Any:
    """Pages and the edges in force, with each implied pair counted once."""
    import networkx

    graph = networkx.MultiDiGraph()
    for page in records(store.db, from_request(filters), "path"):
        graph.add_node(page.path, title=page.title, type=page.type)
    for source, target, relation, *states in edges(store.db):
        if source in graph and target in graph and _state(relation, *states) in ("active", "deprecated"):
            if relation == "required_by" or (relation == "contradicts" and source > target):
                source, target, relation = target, source, IMPLIED[relation]
            graph.add_edge(source, target, key=relation, relation=relation)
    return graph


def route(store: Store, path: str, to: str) -> Reply:
    """Find the shortest chain of edges between two pages, in either direction.

    Args:
        path: One page.
        to: The other.
    """
    import networkx

    graph, path, to = _graph(store, {}), store.locate(path), store.locate(to)
    try:
        pages = networkx.shortest_path(graph.to_undirected(as_view=True), path, to)
    except networkx.NetworkXNoPath:
        raise NotFoundError(f"No chain of links joins {path} and {to}. `discover` may propose some.") from None
    steps = []
    for one, other in zip(pages, pages[1:], strict=False):  # noqa: RUF007
        ends = (one, other) if graph.has_edge(one, other) else (other, one)
        steps.append(
            {"path": ends[0], "relation": max(graph[ends[0]][ends[1]], key=lambda kind: kind != "link"), "to": ends[1]}
        )
    return {"pages": pages, "edges": steps}


def graph_report(
    store: Store,
    *,
    format: Literal["report", "mermaid", "graphml"] = "report",
    limit: Limit = 15,
    folder: str | None = None,
    project: str | None = None,
) -> Reply:
    """Report the graph's hubs, isolated pages, orphans, knowledge gaps and components, or export it.

    Args:
        format: The report, a Mermaid diagram of the hubs, or the whole graph as GraphML.
        limit: Most entries in each list.
        folder: Only this folder.
        project: Only this project.
    """
    import networkx

    graph = _graph(store, {"folder": folder, "project": project})
    if format == "graphml":
        return {"text": "\n".join(networkx.generate_graphml(graph))}
    simple = networkx.Graph(graph.edges())
    simple.add_nodes_from(graph)
    degree = dict(simple.degree)
    ranked = sorted(graph, key=lambda path: (-degree[path], path))
    if format == "mermaid":
        return {"text": _mermaid(graph.subgraph(ranked[: 3 * limit]))}
    components = sorted(map(sorted, networkx.connected_components(simple)), key=lambda pages: (-len(pages), pages))
    ordinary = [path for path in ranked[::-1] if not is_standing_page(path)]
    orphans = sorted(path for path in ordinary if not graph.in_degree(path))
    missing = dict.fromkeys((link.written, link.source) for link in broken_links(store.db))
    wanted = Counter(
        written for written, source in missing if source in graph and (is_page(written) or "." not in written[-5:])
    )
    return {
        "pages": len(graph),
        "edges": graph.number_of_edges(),
        "relations": dict(Counter(relation for _, _, relation in graph.edges(keys=True)).most_common()),
        "hubs": [
            {"path": path, "score": round(degree[path] / degree[ranked[0]], 2), "neighbours": degree[path]}
            for path in ranked[:limit]
            if degree[path]
        ],
        "isolation": round(sum(1 / (1 + count) for count in degree.values()) / max(len(graph), 1), 3),
        "most_isolated": [
            {"path": path, "isolation": round(1 / (1 + degree[path]), 2)}
            for path in ordinary[:limit]
            if degree[path] < 2
        ],
        "orphan_count": len(orphans),
        "orphans": orphans[:limit],
        "wanted_pages": [{"name": name, "wanted_by": count} for name, count in wanted.most_common(limit)],
        "thin_clusters": [pages for pages in components[1:] if 2 <= len(pages) <= 4][:limit],
        "components": len(components),
        "component_sizes": [len(pages) for pages in components[:limit]],
    }


def _mermaid(graph: Any) -> str:
    ids = {path: f"n{number}" for number, path in enumerate(sorted(graph))}

    def label(path: str) -> str:
        return "".join(c if c.isalnum() or c in " .,-'" else f"#{ord(c)};" for c in graph.nodes[path]["title"][:50])

    lines = [f'  {ids[path]}["{label(path)}"]' for path in ids]
    for source, target, relation in sorted(graph.edges(keys=True)):
        lines.append(f"  {ids[source]} -->{'' if relation == 'link' else f'|{relation}|'} {ids[target]}")
    return "\n".join(["graph LR", *lines])
