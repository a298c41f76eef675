"""Gather the passages worth scoring. Filters apply here, before anything is ranked."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..index.database import IN, PAGE_BITS, Database, listed
from ..index.records import DATE, Record, records
from ..store.store import Store
from .query import Query

KEYWORD_CANDIDATES = 48
VECTOR_CANDIDATES = 20
POSTINGS = 3000  # the rarest terms, up to this many occurrences, choose the candidates; all terms score them
NEIGHBOURED = 24  # the best turns, whose neighbours join the pool

_PASSAGES = "select * from passages left join vectors using (id)"


@dataclass
class Scope:
    """Which pages may be hits: SQL on `pages p`, and its values."""

    condition: str = "1"
    values: tuple[Any, ...] = ()

    def narrowed(self, condition: str, *values: Any) -> "Scope":
        return Scope(f"{self.condition} and {condition}", (*self.values, *values))

    @property
    def passages(self) -> str:
        sql = f"select s.id from pages p cross join passages s on s.page = p.id where {self.condition}"
        return "" if self.condition == "1" else sql


@dataclass
class Pool:
    query: Query
    passages: list[Any]
    pages: dict[int, Record]
    frequencies: dict[str, int]
    with_phrase: list[set[int]]
    vector: np.ndarray | None
    embedder: Any


def corpus_size(db: Database) -> tuple[int, int, int]:
    """How many pages, passages and terms there are."""
    sql = "select count(*), total(passages), total(terms) from pages"
    return db.memo("size", lambda: tuple(max(1, int(n)) for n in db.rows(sql)[0]))  # type: ignore[return-value]


def frequencies(db: Database, terms: list[str]) -> dict[str, int]:
    """In how many passages each term stands."""
    known: dict[str, int] = db.memo("frequencies", dict)
    if len(known) > 100_000:
        known.clear()
    for term in terms:
        if term not in known:
            last = term[:-1] + "\U0010ffff" if term[-1] == "*" else term
            known[term] = sum(
                db.column("select doc from vocabulary where term between ? and ?", term.rstrip("*"), last)
            )
    return {term: known.get(term, 0) for term in terms}


def page_frequencies(db: Database, counts: dict[str, int]) -> dict[str, float]:
    """On how many pages each term stands, judged from its first few hundred passages."""
    known: dict[str, float] = db.memo("page frequencies", dict)
    if len(known) > 100_000:
        known.clear()
    sample = "select rowid from words where words match ? limit 300"
    for term in counts.keys() - known.keys():
        sql = f"select 1.0 * count(distinct rowid >> {PAGE_BITS}) / max(count(*), 1) from ({sample})"
        known[term] = counts[term] and counts[term] * db.column(sql, any_of({term: 1}, 1))[0]
    return {term: known.get(term, 0) for term in counts}


def rarity(frequency: float, total: int) -> float:
    return math.log(1 + (max(total - frequency, 0) + 0.5) / (frequency + 0.5))


def matching(db: Database, expression: str, scope: Scope, count: int) -> list[int]:
    within = f"and rowid >> {PAGE_BITS} in (select id from pages p where {scope.condition})" if scope.passages else ""
    sql = f"select rowid from words where words match ? {within} order by bm25(words) limit ?"
    return db.column(sql, expression, *scope.values, count) if expression else []


def any_of(counts: dict[str, int], postings: float) -> str:
    """An FTS5 expression for the rarest terms. Terms hold no quotes, so each is plain text to it."""
    chosen: list[str] = []
    for term in sorted(filter(counts.get, counts), key=counts.__getitem__):
        postings -= counts[term]
        if postings < 0 and chosen:
            break
        chosen.append(f'"{term[:-1]}"*' if term[-1] == "*" else f'"{term}"')
    return " OR ".join(chosen)


def gather(store: Store, query: Query, scope: Scope, method: str, limit: int, vector: np.ndarray | None) -> Pool:
    db = store.db
    reach = max(VECTOR_CANDIDATES, limit) * (8 if method == "vector" else 1)
    nearest = None if vector is None else store.vectors.start_nearest(vector, reach, scope.passages, scope.values)
    counts = frequencies(db, query.stems + query.extras)
    found: list[list[int]] = []
    with_phrase: list[set[int]] = []
    if method != "vector":
        wanted = max(KEYWORD_CANDIDATES, 3 * limit)
        expression = any_of(counts, POSTINGS * wanted / KEYWORD_CANDIDATES)
        best = matching(db, expression, scope, wanted)
        if len(best) < wanted and (whole := any_of(counts, math.inf)) != expression:
            best += matching(db, whole, scope, wanted) if len(best) < limit or scope.passages else []
        found.append(best)
        for phrase in query.phrases:
            found.append(matching(db, f'"{" ".join(phrase)}"', scope, wanted))
            with_phrase.append(set(found[-1]))
        if query.period:
            found.append(
                matching(db, expression, scope.narrowed(f"{DATE} between ? and ?", *query.period), wanted // 2)
            )
    if nearest:
        found.append(nearest())
    passages = db.rows(f"{_PASSAGES} where id {IN}", listed({id_ for ids in found for id_ in ids}))
    leading = {id_ for ids in found for id_ in ids[:NEIGHBOURED]}
    places = {(row["page"], row["position"]) for row in passages}
    turns = [row for row in passages if row["speaker"] and row["id"] in leading]
    for place in {(turn["page"], turn["position"] + step) for turn in turns for step in (-1, 1, 2)} - places:
        passages += db.rows(f"{_PASSAGES} where page = ? and position = ?", *place)
    pages = {page.id: page for page in records(db, f"id {IN}", listed({row["page"] for row in passages}))}
    passages.sort(key=lambda row: (pages[row["page"]].path, row["position"]))
    embedder = store.vectors.embedder(wait=0) if vector is not None else None
    return Pool(query, passages, pages, counts, with_phrase, vector, embedder)
