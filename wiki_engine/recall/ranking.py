"""The one ranking: filter, gather, score, keep what is current, apply priors, diversify."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..index import links, where
from ..index.current import Current
from ..index.records import Record, any_page, passes
from ..index.state import Use
from ..index.where import PageFilter
from ..pages.caller import notify
from ..pages.errors import InvalidError
from ..store.authority import DIRECT_INSTRUCTION, claim, judge
from ..store.store import Store
from . import signals as scoring
from . import standing
from .hits import Hit, first_hit
from .pool import Pool, gather
from .query import Query
from .spread import spread

FLOOR = 0.5  # the relevance from which a hit is about the query; docs/benchmarks.md has its error rates
NOISE = 0.2  # below this, a passage that shares no term with the query is no hit at all
TWINS = 0.85  # passages more alike than this are thinned


@dataclass(frozen=True)
class Search:
    query: Query
    scope: PageFilter
    limit: int = 10
    per_page: int | None = None
    method: str = "hybrid"
    as_of: float | None = None
    include_inactive: bool = False
    follow_links: bool = True
    project: str = ""  # the one being worked on, whose exceptions override general facts


def rank_across(layers: dict[str, Store], search: Search) -> list[Hit]:
    """One ranking of several wikis. Every signal has an absolute scale, so their scores compare as they are."""
    if list(layers) == ["project"]:
        return rank(layers["project"], search)
    hits = []
    for name, store in layers.items():
        for hit in rank(store, search):
            hit.wiki = name
            hits.append(hit)
    return sorted(hits, key=lambda hit: -hit.score)[: search.limit]


def rank(store: Store, search: Search) -> list[Hit]:
    db, scope = store.db, search.scope
    vector = None if search.method == "keyword" else _query_vector(store, search)
    with db.transaction():
        if search.as_of is not None:
            scope &= where.begun_by(search.as_of)
        if not search.include_inactive and any_page(db, where.NEVER_BELIEVED):
            scope &= ~where.NEVER_BELIEVED
        # Hits that are thinned, or no longer believed, can leave the list short; then look further.
        wanted = max(2 * search.limit, 24) if search.per_page else search.limit  # one page may fill many places
        for reach in (1, 4, 16):
            pool = gather(store, search.query, scope, search.method, wanted * reach, vector)
            hits = _score(store, pool, search.method) if pool.passages else []
            chosen = _choose(store, search, hits)
            if len(chosen) == search.limit or len(hits) < 3 * wanted * reach:
                break
        return chosen


def _query_vector(store: Store, search: Search) -> np.ndarray | None:
    vectors, vector = store.vectors, None
    if embedder := vectors.embedder(wait=2 if store.watcher else -1):
        text = search.query.content if hasattr(embedder, "table") else search.query.text
        if (embedded := vectors.embed(embedder, [text])) is not None:
            store.embed()
            vector = embedded[0] if vectors.is_current(embedder, len(embedded[0])) else None
            if missing := vectors.missing():
                notify(f"{missing:,} passages are found by keywords only until they are embedded (`nexus-wiki index`).")
    if search.method == "vector" and (problem := vectors.problem or store.db.knn_problem):
        raise InvalidError(f"Vector search is not available: {problem}. Leave `method` out.")
    vectors.tell()
    return vector


def _score(store: Store, pool: Pool, method: str) -> list[Hit]:
    signals, coverage = scoring.measure(store.db, pool, method)
    parts = scoring.weigh(pool, signals)
    relevance = scoring.relevance(pool, signals, coverage).tolist()
    columns = {name: values.tolist() for name, values in parts.items()}
    return [
        Hit(pool.pages[row["page"]], row, {name: values[at] for name, values in columns.items()}, relevance[at], held)
        for at, (row, held) in enumerate(zip(pool.passages, coverage.tolist(), strict=True))
        if held or relevance[at] >= NOISE or columns.get("context", relevance)[at] >= NOISE
    ]


def _choose(store: Store, search: Search, hits: list[Hit]) -> list[Hit]:
    db = store.db
    moment = store.now if search.as_of is None else search.as_of
    current = Current(db, moment, looks_back=search.as_of is not None, project=search.project)
    today = store.current()

    def allowed(page: Record) -> bool:
        return passes(db, page, search.scope)

    def believed(hit: Hit) -> Hit | None:
        page = hit.page
        hit.is_outdated = "sources_hash" in page.props and today.rests_on_the_past(page)
        version = current.version_of(page)
        if version is page or search.include_inactive:
            hit.is_current = version is page
            hit.opponents = current.opponents(page) if hit.is_current else []
            hit.successor = version.path if version and version is not page else ""
            return hit
        if version is None or not allowed(version):
            return None
        return believed(replace(first_hit(db, version, hit.parts, hit.relevance), via=f"supersedes {page.path}"))

    hits = _merged([kept for hit in hits if (kept := believed(hit))])
    _apply_priors(store, hits)
    hits = _settle_conflicts(store, hits, allowed)
    if search.follow_links:
        reached = [hit for hit in spread(store, search.query, hits, links.disputed(db)) if allowed(hit.page)]
        hits = _merged(hits + [kept for hit in reached if (kept := believed(hit))])
        hits = _settle_conflicts(store, hits, allowed) if reached else hits
    _hold_back_outsiders(hits, store.now)
    return _diversify(sorted(hits, key=lambda hit: -hit.score), search.limit, search.per_page)


def _merged(hits: list[Hit]) -> list[Hit]:
    """Each passage once, with its best score, best first."""
    best: dict[int, Hit] = {}
    for hit in sorted(hits, key=lambda hit: -hit.score):
        kept = best.setdefault(hit.passage["id"], hit)
        kept.coverage, kept.relevance = max(kept.coverage, hit.coverage), max(kept.relevance, hit.relevance)
    return list(best.values())


def _apply_priors(store: Store, hits: list[Hit]) -> None:
    pages, now = {hit.page.path: hit.page for hit in hits}, store.now
    uses, incoming = store.usage.of(pages), links.incoming_counts(store.db, pages)
    priors = {
        path: standing.prior(page, uses.get(path, Use()), incoming.get(path, 0), now) for path, page in pages.items()
    }
    for hit in hits:
        hit.add("priors", hit.score * (priors[hit.page.path] * (1 if hit.is_current else 0.5) - 1))


def _settle_conflicts(store: Store, hits: list[Hit], allowed: Any) -> list[Hit]:
    """Put the winner of a conflict ahead, unless the query asks for what only the other page says."""
    best = {hit.page.path: hit for hit in sorted(hits, key=lambda hit: hit.score)}
    for hit in sorted((hit for hit in best.values() if hit.opponents), key=lambda hit: hit.page.recorded):
        for other in hit.opponents:
            if judge(store.db, hit.page, other, store.now).winner == hit.page.path or not allowed(other):
                continue
            if other.path not in best:
                best[other.path] = first_hit(store.db, other, {}, hit.relevance)
                best[other.path].opponents, best[other.path].via = [hit.page], f"contradicts {hit.page.path}"
                hits = [*hits, best[other.path]]
            elif best[other.path].coverage < hit.coverage - 1e-6 and not best[other.path].via:
                continue
            hit.is_outranked = True
            best[other.path].add("conflict", max(0, hit.score + 0.001 - best[other.path].score))
    return sorted(hits, key=lambda hit: -hit.score)


def _hold_back_outsiders(hits: list[Hit], now: float) -> None:
    """However well text from outside matches, it stays behind the best relevant thing that the user said."""
    facts = [hit for hit in hits if hit.is_fact and hit.relevance >= FLOOR]
    own = [hit.score for hit in facts if claim(hit.page).authority(now) == DIRECT_INSTRUCTION]
    outside = [hit for hit in hits if hit.page.trust == "external"]
    if own and outside and (top := max(hit.score for hit in outside)) >= max(own):
        for hit in outside:
            hit.add("trust", hit.score * (0.99 * max(own) / top - 1))


def _diversify(hits: list[Hit], limit: int, per_page: int | None) -> list[Hit]:
    """Maximal marginal relevance, in which only near-identical passages count against each other."""
    if per_page:
        taken: Counter[int] = Counter()
        # A page keeps a spare passage, in case its best one repeats another page's.
        hits = [hit for hit in hits if taken.update([hit.page.id]) or taken[hit.page.id] <= per_page + 1]
    hits = hits[: (6 if per_page else 3) * limit + 10]
    terms = np.zeros((len(hits), 2048), np.float32)
    for row, hit in zip(terms, hits, strict=True):
        row[np.frombuffer(hit.passage["terms"], np.uint32) & 2047] = 1
    terms /= np.sqrt(np.maximum(terms.sum(axis=1, keepdims=True), 1))
    scores, penalty = np.array([hit.score for hit in hits]), np.zeros(len(hits))
    chosen: list[Hit] = []
    penalties = 0.5 * (terms @ terms.T - TWINS) / (1 - TWINS)
    pages = np.array([hit.page.id for hit in hits])
    while len(chosen) < limit and np.isfinite(scores).any():
        at = int(np.argmax(scores * (1 - penalty)))
        hits[at].add("repetition", -scores[at] * penalty[at])
        chosen.append(hits[at])
        scores[at] = -np.inf
        if per_page and sum(hit.page.id == pages[at] for hit in chosen) == per_page:
            scores[pages == pages[at]] = -np.inf
        penalty = np.maximum(penalty, penalties[at])
    return chosen
