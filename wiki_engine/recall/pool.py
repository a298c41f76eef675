"""Gather the passages worth scoring. Filters apply here, before anything is ranked."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..index.database import IN, listed
from ..index.records import DATE, Record, records
from ..store.store import Store
from .lookup import Scope, any_of, frequencies, matching
from .query import Query

KEYWORD_CANDIDATES = 32
VECTOR_CANDIDATES = 16
POSTINGS = 2000  # the rarest terms, up to this many occurrences, choose the candidates; all terms score them
NEIGHBOURED = 24  # the best turns, whose neighbours join the pool

_PASSAGES = "select * from passages left join vectors using (id)"


@dataclass
class Pool:
    query: Query
    passages: list[Any]
    pages: dict[int, Record]
    frequencies: dict[str, int]
    with_phrase: list[set[int]]
    vector: np.ndarray | None
    embedder: Any
    chance: float  # the cosine that this embedder gives unrelated texts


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
    return Pool(query, passages, pages, counts, with_phrase, vector, embedder, db.get("chance") or 0)
