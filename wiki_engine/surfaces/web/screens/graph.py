"""The graph. Names are ordinary text in rows of one height, so they wrap at any width; only the lines are drawn."""

from collections.abc import Iterable
from typing import NamedTuple

from starlette.responses import Response

from ....graph.report import GraphLink
from ..frame import Visit
from .page import at_address

HUBS, NEIGHBOURS = 16, 12  # on one screen; neighbours are counted each way
ARCS = 24  # more than these are a tangle
_NARROWEST_ARC, _WIDEST_ARC = 10, 96


class Arc(NamedTuple):
    """An edge between two rows. All measures are percentages of the drawing."""

    start: float
    end: float
    width: float
    relation: str


def graph(visit: Visit) -> Response:
    if path := visit.asked("path"):
        centre, paging = at_address(visit, path), visit.paging(NEIGHBOURS)
        if isinstance(centre, Response):
            return centre
        links = visit.wiki.links(centre["path"], order="importance", limit=paging.size, offset=paging.offset)
        return visit.show("around", centre=centre, links=links, paging=paging, middle=middle)
    paging = visit.paging(HUBS)
    hubs = visit.wiki.graph(format="nodes", limit=paging.size, offset=paging.offset)
    paths = [node["path"] for node in hubs["nodes"]]
    drawn = arcs(paths, hubs["links"] if len(hubs["links"]) <= ARCS else _one_each(paths, hubs["links"]))
    return visit.show("graph", hubs=hubs, arcs=drawn, paging=paging)


def middle(row: int, rows: int) -> float:
    return round(100 * (row + 0.5) / rows, 2)


def _one_each(paths: list[str], edges: Iterable[GraphLink]) -> Iterable[GraphLink]:
    """For each page, one edge to a page above it: one with a relation if it has any, else that to the nearest."""
    chosen: dict[int, GraphLink] = {}
    rows = {path: row for row, path in enumerate(paths)}
    for edge in sorted(
        edges, key=lambda edge: (edge["relation"] == "link", abs(rows[edge["path"]] - rows[edge["to"]]))
    ):
        chosen.setdefault(max(rows[edge["path"]], rows[edge["to"]]), edge)
    return chosen.values()


def arcs(paths: list[str], edges: Iterable[GraphLink]) -> list[Arc]:
    """The further apart two rows are, the wider their arc, so that arcs nest."""
    drawn = []
    for edge in edges:
        start, end = paths.index(edge["path"]), paths.index(edge["to"])
        width = _NARROWEST_ARC + (_WIDEST_ARC - _NARROWEST_ARC) * abs(end - start) / len(paths)
        drawn.append(Arc(middle(start, len(paths)), middle(end, len(paths)), round(width, 2), edge["relation"]))
    return drawn
