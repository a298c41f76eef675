"""Links, routes and proposed edges."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .text import Fields, Lines, Renderer, cyan, dim, red

if TYPE_CHECKING:
    from ...graph.discovery import DiscoverReply
    from ...graph.edges import LinksReply, Neighbour, RouteReply


def proposed_edge(edge: Fields) -> str:
    return f"{edge['confidence']:.2f} {edge['path']} {edge['relation']} {edge['to']}: {edge['reason']}"


def _links(reply: LinksReply, request: Fields) -> Lines:
    for edge in reply["outgoing"]:
        yield _neighbour("→", edge)
    for edge in reply["incoming"]:
        yield _neighbour("←", edge)
        if edge.get("text"):
            yield "  " * edge.get("depth", 1) + f"  {edge['text']}"
    for written in reply["unresolved"]:
        yield f"→ {written}  {red('leads nowhere')}"


def _neighbour(arrow: str, edge: Neighbour) -> str:
    depth = edge.get("depth", 1)
    about = [edge["relation"]]
    if edge["state"] != "active":
        about.append(edge["state"])
    if edge.get("reason"):
        about.append(edge["reason"])
    if depth > 1:
        about.append(f"through {edge['from']}")
    line = f":{edge['line']}" if arrow == "←" and "line" in edge else ""
    return f"{'  ' * (depth - 1)}{arrow} {cyan(edge['path'])}{line}  {dim(', '.join(about))}"


def _discovered(reply: DiscoverReply, request: Fields) -> Lines:
    for edge in reply["edges"]:
        yield f"{proposed_edge(edge)} ({edge['state']})"


def _route(reply: RouteReply, request: Fields) -> Lines:
    for edge in reply["edges"]:
        yield f"{edge['path']} {edge['relation']} {edge['to']}"


RENDERERS: dict[str, Renderer] = {"links": _links, "discover": _discovered, "route": _route}
