"""Links, routes and proposed edges."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .text import Fields, Lines, Renderer, cyan, dim, red, rest, way_back

if TYPE_CHECKING:
    from ....graph.discovery import DiscoverReply
    from ....graph.edges import LinkedPage, LinksReply, RouteReply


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
    shown = len(reply["outgoing"]) + len(reply["incoming"])
    yield from rest(shown, reply["outgoing_total"] + reply["incoming_total"], "edge")


def _neighbour(arrow: str, edge: LinkedPage) -> str:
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
    yield from rest(len(reply["edges"]), reply["total"], "edge")


def _related(reply: Fields, request: Fields) -> Lines:
    verb = "Rejected" if reply["state"] == "rejected" else "Linked"
    yield f"{verb}: {cyan(reply['path'])} {reply['relation']} {cyan(reply['to'])}"
    yield from way_back(reply)


def _route(reply: RouteReply, request: Fields) -> Lines:
    yield cyan(reply["pages"][0])
    for page, edge in zip(reply["pages"][1:], reply["edges"], strict=True):
        yield f"{'→' if edge['to'] == page else '←'} {cyan(page)}  {dim(edge['relation'])}"


RENDERERS: dict[str, Renderer] = {"links": _links, "discover": _discovered, "relate": _related, "route": _route}
