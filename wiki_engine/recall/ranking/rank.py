"""The one ranking: filter, gather, score, keep what is current, and lay it out as a list."""

from dataclasses import replace
from functools import partial

import numpy as np

from ...index import where
from ...index.queries.records import any_page
from ...store.store import Store
from ...store.wikis import PERSONAL, PROJECT
from ..hits import Hit
from .answers import answer_to, is_being_asked
from .candidates import Pool, gather
from .conflicts import marked
from .current import CurrentHits
from .diversity import HitList
from .meaning import QueryVectors, read_query
from .relevance import relevance
from .request import Search
from .signals import measure
from .weights import weigh

NEAR = 0.3  # below this cosine, a passage that shares no term with the query is no hit at all
FROM_NEIGHBOURS = 0.14  # unless its context adds this much,
BY_VECTORS = 0.2  # or a search by vectors gives it this relevance
ANSWERS = 1  # so many replies follow their question whatever they score; the others must earn their place
NAMED_RELEVANCE = 0.75
# Each round gathers so many times the candidates of the first, and may bring the list to that length.
# No round depends on the limit, so a longer list only extends a shorter one.
ROUNDS = ((1, 20), (4, 100), (16, 400), (64, 3000))


def rank_across(wikis: dict[str, Store], search: Search) -> list[Hit]:
    """One ranking of several wikis. Every signal has an absolute scale, so their scores compare as they are."""
    hits = []
    for name, store in wikis.items():
        scope = search.scope & search.personal_scope if name == PERSONAL else search.scope
        for hit in rank(store, replace(search, scope=scope)):
            hit.wiki = "" if list(wikis) == [PROJECT] else name
            hits.append(hit)
    if len(wikis) > 1:
        hits.sort(key=lambda hit: (not hit.is_named, -hit.score))
    return marked(wikis, search, hits[: search.limit])


def rank(store: Store, search: Search) -> list[Hit]:
    meaning = read_query(store, search)
    listing = HitList(search.per_page, search.limit if search.is_unasked else ANSWERS)
    with store.db.transaction():
        current = CurrentHits(store, search)
        narrowed = replace(search, scope=_could_be_current(store, search))
        for reach, length in ROUNDS:
            pool = gather(store, narrowed, meaning, reach)
            hits = current.among(_scored(store, search, pool, meaning))
            wanted = [hit for hit in hits if hit.relevance >= search.least_relevance]
            answers = partial(answer_to, store.db, search.query, scored={hit.passage["id"]: hit for hit in hits})
            listing.extend(wanted, min(length, search.limit), answers)
            # Hits that share a page, or are no longer current, can leave the list short; then look further.
            has_run_dry = pool.is_complete or len(wanted) < len(hits) / 2
            if len(listing.hits) >= search.limit or (has_run_dry and len(listing.hits) < length):
                break
    store.vectors.tell()
    return listing.hits[: search.limit]


def _could_be_current(store: Store, search: Search) -> where.PageFilter:
    scope = search.scope
    if store.current().looks_back:
        scope &= where.begun_by(store.now)
    if not search.include_inactive and any_page(store.db, where.NEVER_CURRENT):
        scope &= ~where.NEVER_CURRENT
    return scope


def _scored(store: Store, search: Search, pool: Pool, meaning: QueryVectors) -> list[Hit]:
    if not pool.passages:
        return []
    measured = measure(store, pool, meaning, search.method)
    columns = {name: values.tolist() for name, values in weigh(pool, measured, meaning).items()}
    relevances = relevance(store, search, pool, measured, meaning).tolist()
    cosines = np.where(measured.has_second_vector, measured.of("transformer"), measured.of("meaning")).tolist()
    hits = []
    for at, (row, coverage) in enumerate(zip(pool.passages, measured.of("coverage").tolist(), strict=True)):
        parts = {name: values[at] for name, values in columns.items()}
        hit = Hit(pool.pages[row["page"]], row, parts, relevances[at], coverage, tuple(search.query.stems))
        if row["position"] == 0:
            hit.is_named = row["page"] in pool.named.asked
            hit.is_mentioned = search.is_unasked and row["page"] in pool.named.mentioned
        if hit.is_named or hit.is_mentioned:
            hit.relevance = max(hit.relevance, NAMED_RELEVANCE)
        is_near = cosines[at] >= NEAR or parts.get("context", 0) >= FROM_NEIGHBOURS
        is_near |= search.method == "vector" and hit.relevance >= BY_VECTORS
        is_match = coverage or hit.is_named or hit.is_mentioned or (is_near and not hit.is_empty)
        if is_match and not is_being_asked(hit, search.query):
            hits.append(hit)
    return hits
