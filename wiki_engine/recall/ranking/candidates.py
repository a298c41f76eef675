"""Gather the passages worth scoring. Filters apply here, before anything is ranked."""

import math
from collections import Counter
from dataclasses import dataclass

from ...index import where
from ...index.database import Database
from ...index.queries.passages import (
    PassageRow,
    any_of,
    frequencies,
    matching,
    page_of,
    passages_at,
    passages_by_id,
    phrase,
)
from ...index.queries.records import Record, records
from ...store.store import Store
from .meaning import QueryVectors, read_with_second_tier
from .names import Named, named_pages
from .query import Query
from .request import Search

# How many candidates each source gives, at a reach of 1.
BY_KEYWORDS, BY_FIRST_TIER, BY_SECOND_TIER, BY_DATE = 32, 16, 32, 16
VECTORS_ALONE = 6  # without keywords, the first tier gives this many times as many
POSTINGS = 2000  # the rarest terms, up to this many occurrences, choose the candidates; all terms score them
OF_ONE_PAGE, OF_ONE_SESSION = 8, 24  # further candidates of a page stand back for those of other pages
LOOKED_AT = 4  # keyword matches for each candidate, so that there are other pages to stand back for
NEIGHBOURED = 32  # the best turns of each source, whose neighbours join the pool
NEIGHBOURS = (-1, 1, 2)


@dataclass
class Pool:
    query: Query
    passages: list[PassageRow]
    pages: dict[int, Record]
    frequencies: dict[str, int]
    with_phrase: list[set[int]]  # for each of the query's phrases, the passages that hold it
    named: Named
    is_complete: bool  # a longer reach would find no further match

    @property
    def page_of_each(self) -> list[Record]:
        return [self.pages[row["page"]] for row in self.passages]


def gather(store: Store, search: Search, meaning: QueryVectors, reach: int) -> Pool:
    db, query, scope = store.db, search.query, search.scope
    by_second_tier = store.vectors.aside(lambda: _by_second_tier(store, search, meaning, reach))
    counts = frequencies(db, query.stems + query.prefixes)
    sources: list[list[int]] = []
    with_phrase: list[list[int]] = []
    named = Named([], [])
    if search.method != "vector":
        expression = any_of(counts, POSTINGS * reach)
        sources.append(_by_keywords(db, search, expression, any_of(counts, math.inf), reach))
        with_phrase = [matching(db, phrase(stems), scope, BY_KEYWORDS * reach) for stems in query.phrases]
        if period := query.period:
            in_period = where.dated_from(period.first) & where.dated_until(period.last)
            sources.append(matching(db, expression, scope & in_period, BY_DATE * reach))
        named = named_pages(db, search)
    sources += with_phrase
    # While the second tier is filling, the first is searched without waiting for it.
    could_do_alone = search.method == "hybrid" and store.vectors.transformer.is_complete()
    if meaning.vector is not None and not (could_do_alone and len(by_second_tier() or []) >= BY_SECOND_TIER):
        count = BY_FIRST_TIER * reach * (VECTORS_ALONE if search.method == "vector" else 1)
        sources.append(store.vectors.nearest(meaning.vector, count, scope))
    sources.append(by_second_tier() or [])
    is_complete = len(sources[0]) < BY_KEYWORDS * reach
    passages = _with_neighbours(db, sources, openings=[*named.asked, *named.mentioned])
    pages = {page.id: page for page in records(db, where.with_ids({row["page"] for row in passages}))}
    passages.sort(key=lambda row: (pages[row["page"]].path, row["position"]))
    return Pool(query, passages, pages, counts, list(map(set, with_phrase)), named, is_complete)


def _by_second_tier(store: Store, search: Search, meaning: QueryVectors, reach: int) -> list[int]:
    read_with_second_tier(store, search.query, meaning)
    if meaning.second_vector is None:
        return []
    return list(store.vectors.transformer.nearest(meaning.second_vector, BY_SECOND_TIER * reach, search.scope))


def _by_keywords(db: Database, search: Search, rarest: str, whole: str, reach: int) -> list[int]:
    """The best matches, in which no page takes the room of the others."""
    wanted = BY_KEYWORDS * reach
    found = matching(db, rarest, search.scope, LOOKED_AT * wanted)
    if len(found) < wanted and whole != rarest and (len(found) < wanted / 3 or search.scope != where.EVERY_PAGE):
        found = list(dict.fromkeys(found + matching(db, whole, search.scope, LOOKED_AT * wanted)))
    first, further = _split_by_page(db, search, found, reach)
    if len(first) < wanted / 2 and len(found) >= LOOKED_AT * wanted:
        elsewhere = search.scope & ~where.with_ids({page_of(id_) for id_ in found})
        first += _split_by_page(db, search, matching(db, whole, elsewhere, LOOKED_AT * wanted), reach)[0]
    return (first + further)[:wanted]


def _split_by_page(db: Database, search: Search, ids: list[int], reach: int) -> tuple[list[int], list[int]]:
    """Each page's first few passages, and the rest."""
    crowding = [page for page, count in Counter(map(page_of, ids)).items() if count > OF_ONE_PAGE * reach]
    if not crowding:
        return ids, []
    sessions: set[int] = set()
    if not search.per_page:
        sessions = {page.id for page in records(db, where.with_ids(crowding) & where.of_type("session"))}
    first, further = [], []
    taken: Counter[int] = Counter()
    for id_ in ids:
        page = page_of(id_)
        taken[page] += 1
        if taken[page] <= reach * (OF_ONE_SESSION if page in sessions else OF_ONE_PAGE):
            first.append(id_)
        else:
            further.append(id_)
    return first, further


def _with_neighbours(db: Database, sources: list[list[int]], openings: list[int]) -> list[PassageRow]:
    """The candidates' rows, with the turns around the best turns, and the first passages of some pages."""
    passages = passages_by_id(db, {id_ for ids in sources for id_ in ids})
    leading = {id_ for ids in sources for id_ in ids[:NEIGHBOURED]}
    turns = [row for row in passages if row["speaker"] and row["id"] in leading]
    places = {(turn["page"], turn["position"] + step) for turn in turns for step in NEIGHBOURS}
    places.update((page, 0) for page in openings)
    return passages + passages_at(db, places - {(row["page"], row["position"]) for row in passages})
