"""Review: all that waits for a decision."""

from typing import Any

from starlette.responses import Response

from .. import words
from ..frame import Visit

ITEMS = 20


def review(visit: Visit) -> Response:
    kind: Any = visit.asked("kind") if visit.asked("kind") in words.WAITING else None
    paging = visit.paging(ITEMS)
    waiting = visit.wiki.review(
        limit=paging.size, offset=paging.offset if kind else 0, kind=kind, quick=kind != "edges"
    )
    if kind and paging.number > (last := paging.count(waiting["totals"][kind])):  # its last items were just decided
        return visit.redirect(visit.here(page=last, done=visit.asked("done")))
    return visit.show("review", waiting=waiting, kind=kind, paging=paging)
