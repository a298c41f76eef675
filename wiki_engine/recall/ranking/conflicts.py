"""The last step of a ranking: mark the hits, and never show the loser of a conflict without the winner."""

from typing import TYPE_CHECKING

from ...index.queries.records import Record, passes
from ...store.authority import judge
from ...store.store import Store
from ...store.wikis import PROJECT
from ..hits import Hit, first_hit
from .request import Search

if TYPE_CHECKING:
    from ..annotations import Marker

_RECOLLECTIONS = ("session", "diary")  # the types of page that hold what was said then


def marked(layers: dict[str, Store], search: Search, hits: list[Hit]) -> list[Hit]:
    """Marks speak of the present, so a search of the past gets none."""
    if search.as_of is not None or not any(hit.is_fact or hit.page.type in _RECOLLECTIONS for hit in hits):
        return hits
    from ..annotations import Marker

    marker = Marker(layers, search.project)
    hits = _WinnersFirst(layers, search, marker, hits).ordered()
    for hit in hits:
        if hit.is_fact and hit.is_current:
            hit.marks = marker.of_fact(hit.wiki, hit.page)
        elif hit.page.type in _RECOLLECTIONS:
            hit.marks = marker.of_passage(hit.passage["text"])
    return hits


class _WinnersFirst:
    def __init__(self, layers: dict[str, Store], search: Search, marker: "Marker", hits: list[Hit]) -> None:
        self._layers, self._search, self._marker, self._hits = layers, search, marker, hits
        self._best = {(hit.wiki, hit.page.path): hit for hit in reversed(hits)}
        self._met: set[int] = set()
        self._placed: list[Hit] = []

    def ordered(self) -> list[Hit]:
        for hit in self._hits:
            if len(self._placed) < self._search.limit:
                self._place(hit)
        return self._placed[: self._search.limit]

    def _place(self, hit: Hit) -> None:
        """Put a hit next, after whatever beats it."""
        if id(hit) in self._met:
            return
        self._met.add(id(hit))
        store = self._layers[hit.wiki or PROJECT]
        if hit.is_fact and hit.is_current:
            hit.opponents = self._marker.rivals(hit.wiki, hit.page)
            for rival in hit.opponents:
                if judge(store.db, rival, hit.page, store.now).winner == rival.path and self._may_show(store, rival):
                    self._place(self._ahead_of(hit, store, rival))
        self._placed.append(hit)

    def _may_show(self, store: Store, page: Record) -> bool:
        """A winner that the search leaves out is still named, in the loser's `conflicts` and `later`."""
        search = self._search
        is_elsewhere = bool(search.project) and page.project not in ("", search.project)
        return not is_elsewhere and passes(store.db, page, search.scope) and not (search.skip and search.skip(page))

    def _ahead_of(self, loser: Hit, store: Store, page: Record) -> Hit:
        """The winner's hit, which is made if the query did not find it."""
        winner = self._best.get((loser.wiki, page.path))
        if winner is None:
            winner = self._best[loser.wiki, page.path] = first_hit(store.db, page, {}, loser.relevance)
            winner.wiki, winner.via = loser.wiki, f"contradicts {loser.page.path}"
        winner.outrank(loser)
        return winner
