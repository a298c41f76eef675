"""The graph. Names are ordinary text in rows of one height, so they wrap at any width; only the lines are drawn."""

from collections.abc import Iterable
from typing import NamedTuple

from starlette.responses import Response

from ....base.errors import NotFoundError
from ....base.paths import page_path
from ....graph.report import GraphLink
from .. import urls
from ..frame import Visit

HUBS, NEIGHBOURS = 16, 12  # on one screen; neighbours are counted each way
_NARROWEST_ARC, _WIDEST_ARC = 10, 96


class Arc(NamedTuple):
    """An edge between two rows. All measures are percentages of the drawing."""

    start: float
    end: float
    width: float
    relation: str


def graph(visit: Visit) -> Response:
    if path := visit.asked("path"):
        paging = visit.paging(NEIGHBOURS)
        try:
            links = visit.wiki.links(path, order="importance", limit=paging.size, offset=paging.offset)
        except NotFoundError:
            return visit.redirect(urls.page_url(page_path(path)))  # which says where it went
        centre = visit.wiki.read(links["path"], display=True)
        return visit.show("around", centre=centre, links=links, paging=paging, middle=middle)
    paging = visit.paging(HUBS)
    hubs = visit.wiki.graph(format="nodes", limit=paging.size, offset=paging.offset)
    drawn = arcs([node["path"] for node in hubs["nodes"]], hubs["links"])
    return visit.show("graph", hubs=hubs, arcs=drawn, paging=paging)


def middle(row: int, rows: int) -> float:
    return round(100 * (row + 0.5) / rows, 2)


def arcs(paths: list[str], edges: Iterable[GraphLink]) -> list[Arc]:
    """The further apart two rows are, the wider their arc, so that arcs nest."""
    drawn = []
    for edge in edges:
        start, end = paths.index(edge["path"]), paths.index(edge["to"])
        width = _NARROWEST_ARC + (_WIDEST_ARC - _NARROWEST_ARC) * abs(end - start) / len(paths)
        drawn.append(Arc(middle(start, len(paths)), middle(end, len(paths)), round(width, 2), edge["relation"]))
    return drawn
