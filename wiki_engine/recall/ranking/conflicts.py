"""A conflict's winner goes first. The conflicts that pages state are settled among all candidates.

Those that only a comparison finds cost more, so they are settled last, when the few hits to be shown are marked.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

from ...index.queries.records import Record, passes
from ...store.authority import judge
from ...store.store import Store
from ...store.wikis import PROJECT
from ..hits import Hit, best_first, first_hit
from .request import Search

if TYPE_CHECKING:
    from ..annotations import Marker

_RECOLLECTIONS = ("session", "diary")  # the types of page that hold what was said then
SAME_COVERAGE = 1e-6


def winners_over(store: Store, page: Record, rivals: list[Record]) -> list[Record]:
    return [rival for rival in rivals if judge(store.db, rival, page, store.now).winner == rival.path]


def _brought(store: Store, winner: Record, loser: Hit) -> Hit:
    """The hit for a winner that the query did not find."""
    hit = first_hit(store.db, winner, {}, loser.relevance)
    hit.wiki, hit.via, hit.opponents = loser.wiki, f"contradicts {loser.page.path}", [loser.page]
    return hit


def winners_scored_first(store: Store, hits: list[Hit], is_allowed: Callable[[Record], bool]) -> list[Hit]:
    """Best first. A winner gains on its loser, unless the query asks for what only the loser says."""
    hits = list(hits)
    best = {hit.page.path: hit for hit in sorted(hits, key=lambda hit: hit.score)}
    for hit in sorted((hit for hit in best.values() if hit.opponents), key=lambda hit: hit.page.recorded):
        for other in filter(is_allowed, winners_over(store, hit.page, hit.opponents)):
            if other.path not in best:
                best[other.path] = _brought(store, other, hit)
                hits.append(best[other.path])
            winner = best[other.path]
            if winner.via or winner.coverage >= hit.coverage - SAME_COVERAGE:
                winner.outrank(hit)
    return best_first(hits)


def marked(wikis: dict[str, Store], search: Search, hits: list[Hit]) -> list[Hit]:
    """Marks speak of the present, so a search of the past gets none."""
    is_past = next(iter(wikis.values())).current().looks_back
    if is_past or not any(hit.is_fact or hit.page.type in _RECOLLECTIONS for hit in hits):
        return hits
    from ..annotations import Marker

    marker = Marker(wikis, search.project)
    hits = _WinnersFirst(wikis, search, marker, hits).ordered()
    for hit in hits:
        if hit.is_fact and hit.is_current:
            hit.marks = marker.of_fact(hit.wiki, hit.page)
        elif hit.page.type in _RECOLLECTIONS:
            hit.marks = marker.of_passage(hit.passage["text"])
    return hits


class _WinnersFirst:
    def __init__(self, wikis: dict[str, Store], search: Search, marker: "Marker", hits: list[Hit]) -> None:
        self._wikis, self._search, self._marker, self._hits = wikis, search, marker, hits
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
        store = self._wikis[hit.wiki or PROJECT]
        if hit.is_fact and hit.is_current:
            hit.opponents = self._marker.rivals(hit.wiki, hit.page)
            for rival in winners_over(store, hit.page, hit.opponents):
                if self._may_show(store, rival):
                    self._place(self._ahead_of(hit, store, rival))
        self._placed.append(hit)

    def _may_show(self, store: Store, page: Record) -> bool:
        """A winner that the search leaves out is still named, in the loser's `conflicts` and `later`."""
        search = self._search
        is_elsewhere = bool(search.project) and page.project not in ("", search.project)
        return not is_elsewhere and passes(store.db, page, search.scope) and not (search.skip and search.skip(page))

    def _ahead_of(self, loser: Hit, store: Store, page: Record) -> Hit:
        winner = self._best.get((loser.wiki, page.path))
        if winner is None:
            winner = self._best[loser.wiki, page.path] = _brought(store, page, loser)
        winner.outrank(loser)
        return winner
