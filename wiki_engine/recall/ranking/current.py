"""Keep the hits that are current, and put them in order."""

from dataclasses import replace

from ...index.queries import links
from ...index.queries.records import Record, passes
from ...index.state import Use
from ...store.authority import DIRECT_INSTRUCTION, claim
from ...store.store import Store
from .. import priors
from ..hits import Hit, best_first, first_hit
from .conflicts import winners_scored_first
from .request import FLOOR, Search
from .spread import spread

NOT_CURRENT = 0.5  # what a page that is no longer current keeps of its score, where it is asked for
NAME_LEAD = 1.05  # a page that is asked for by name gets this much of the best other score
JUST_BEHIND = 0.99


class CurrentHits:
    def __init__(self, store: Store, search: Search) -> None:
        self._store, self._search = store, search
        self._current = store.current(project=search.project)

    def among(self, hits: list[Hit]) -> list[Hit]:
        """Best first. A superseded page gives way to its successor, and edges bring further pages."""
        store, search = self._store, self._search
        hits = self._as_current([hit for hit in hits if not self._is_skipped(hit.page)])
        self._apply_priors(hits)
        hits = winners_scored_first(store, hits, self._is_allowed)
        if search.follow_links:
            reached = spread(store, search.query, hits, links.disputed(store.db))
            if reached := self._as_current([hit for hit in reached if self._is_allowed(hit.page)]):
                hits = winners_scored_first(store, _merged(hits + reached), self._is_allowed)
        _lift_named(hits)
        self._hold_back_outsiders(hits)
        return best_first(hits)

    def _is_skipped(self, page: Record) -> bool:
        return bool(self._search.skip and self._search.skip(page))

    def _is_allowed(self, page: Record) -> bool:
        return passes(self._store.db, page, self._search.scope) and not self._is_skipped(page)

    def _as_current(self, hits: list[Hit]) -> list[Hit]:
        return _merged([version for version in map(self._current_version, hits) if version])

    def _current_version(self, hit: Hit) -> Hit | None:
        page = hit.page
        hit.is_outdated = "sources_hash" in page.props and self._current.rests_on_the_past(page)
        version = self._current.version_of(page)
        if version is page:
            hit.opponents = self._current.opponents(page)
            return hit
        if self._search.include_inactive:
            hit.retirement = self._current.retirement(page)
            return hit
        if version is None or not self._is_allowed(version):
            return None
        successor = first_hit(self._store.db, version, hit.parts, hit.relevance)
        return self._current_version(replace(successor, via=f"supersedes {page.path}", is_named=hit.is_named))

    def _apply_priors(self, hits: list[Hit]) -> None:
        store = self._store
        pages, now = {hit.page.path: hit.page for hit in hits}, store.now
        uses, incoming = store.usage.of(pages), links.incoming_counts(store.db, pages)
        factors = {
            path: priors.prior(page, uses.get(path, Use()), incoming.get(path, 0), now) for path, page in pages.items()
        }
        for hit in hits:
            factor = factors[hit.page.path] * (1 if hit.is_current else NOT_CURRENT)
            hit.add("priors", hit.score * (factor - 1))

    def _hold_back_outsiders(self, hits: list[Hit]) -> None:
        """However well text from outside matches, it stays behind the best relevant thing that the user said."""
        facts = [hit for hit in hits if hit.is_fact and hit.relevance >= FLOOR]
        own = [hit.score for hit in facts if claim(hit.page).authority(self._store.now) == DIRECT_INSTRUCTION]
        outside = [hit for hit in hits if hit.page.is_external]
        if own and outside and (top := max(hit.score for hit in outside)) >= max(own):
            for hit in outside:
                hit.is_named = False
                hit.add("trust", hit.score * (JUST_BEHIND * max(own) / top - 1))


def _merged(hits: list[Hit]) -> list[Hit]:
    """Each passage once, with its best score, best first."""
    best: dict[int, Hit] = {}
    for hit in best_first(hits):
        kept = best.setdefault(hit.passage["id"], hit)
        kept.coverage = max(kept.coverage, hit.coverage)
        kept.relevance = max(kept.relevance, hit.relevance)
        kept.is_named |= hit.is_named
        kept.is_mentioned |= hit.is_mentioned
    return list(best.values())


def _lift_named(hits: list[Hit]) -> None:
    """A page that is asked for by name leads with its first passage. One that lost a conflict, or is past, does not."""
    for hit in hits:
        hit.is_named &= hit.is_current and not hit.is_outranked
    if named := [hit for hit in hits if hit.is_named]:
        best_other = max((hit.score for hit in hits if not hit.is_named), default=0)
        lift = max(NAME_LEAD * best_other - min(hit.score for hit in named), 0)
        for hit in named:
            hit.add("name", lift)
