"""Gather the passages worth scoring. Filters apply here, before anything is ranked."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..index import where
from ..index.passages import among, any_of, frequencies, matching, passage_at, passages_by_id, phrase
from ..index.records import Record, records
from ..index.where import EVERY_PAGE, PageFilter
from ..store.store import Store
from .query import Query

KEYWORD_CANDIDATES = 32
VECTOR_CANDIDATES = 16
POSTINGS = 2000  # the rarest terms, up to this many occurrences, choose the candidates; all terms score them
NEIGHBOURED = 24  # the best turns, whose neighbours join the pool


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


def gather(store: Store, query: Query, scope: PageFilter, method: str, limit: int, vector: np.ndarray | None) -> Pool:
    db = store.db
    reach = max(VECTOR_CANDIDATES, limit) * (8 if method == "vector" else 1)
    nearest = None if vector is None else store.vectors.start_nearest(vector, reach, *among(scope))
    counts = frequencies(db, query.stems + query.extras)
    found: list[list[int]] = []
    with_phrase: list[set[int]] = []
    if method != "vector":
        wanted = max(KEYWORD_CANDIDATES, 3 * limit)
        expression = any_of(counts, POSTINGS * wanted / KEYWORD_CANDIDATES)
        best = matching(db, expression, scope, wanted)
        if len(best) < wanted and (whole := any_of(counts, math.inf)) != expression:
            best += matching(db, whole, scope, wanted) if len(best) < limit or scope != EVERY_PAGE else []
        found.append(best)
        for stems in query.phrases:
            found.append(matching(db, phrase(stems), scope, wanted))
            with_phrase.append(set(found[-1]))
        if query.period:
            in_period = where.dated_from(query.period[0]) & where.dated_until(query.period[1])
            found.append(matching(db, expression, scope & in_period, wanted // 2))
    if nearest:
        found.append(nearest())
    passages = passages_by_id(db, {id_ for ids in found for id_ in ids})
    leading = {id_ for ids in found for id_ in ids[:NEIGHBOURED]}
    places = {(row["page"], row["position"]) for row in passages}
    turns = [row for row in passages if row["speaker"] and row["id"] in leading]
    for place in {(turn["page"], turn["position"] + step) for turn in turns for step in (-1, 1, 2)} - places:
        if neighbour := passage_at(db, *place):
            passages.append(neighbour)
    pages = {page.id: page for page in records(db, where.with_ids({row["page"] for row in passages}))}
    passages.sort(key=lambda row: (pages[row["page"]].path, row["position"]))
    embedder = store.vectors.embedder(wait=0) if vector is not None else None
    return Pool(query, passages, pages, counts, with_phrase, vector, embedder, db.get("chance") or 0)
