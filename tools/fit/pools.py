"""Each question's candidates and their signals. They are gathered once, and any weights can then be tried on them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from wiki_engine.index.where import EVERY_PAGE
from wiki_engine.recall.ranking.candidates import Pool, gather
from wiki_engine.recall.ranking.meaning import QueryVectors, read_query
from wiki_engine.recall.ranking.query import parse_query
from wiki_engine.recall.ranking.request import Search
from wiki_engine.recall.ranking.signals import Measured, measure
from wiki_engine.recall.ranking.weights import weigh
from wiki_engine.store.store import Store

from ..bench.datasets import Question


class Case(NamedTuple):
    question: Question
    search: Search
    pool: Pool
    measured: Measured
    meaning: QueryVectors

    def scores(self) -> np.ndarray:
        return np.asarray(sum(weigh(self.pool, self.measured, self.meaning).values()))


def cases(store: Store, questions: list[Question], is_unasked: bool = False) -> Iterator[Case]:
    for question in questions:
        search = Search(parse_query(question.text, store.now), EVERY_PAGE, is_unasked=is_unasked)
        meaning = read_query(store, search)
        pool = gather(store, search, meaning, reach=1)
        if pool.passages:
            yield Case(question, search, pool, measure(store, pool, meaning, "hybrid"), meaning)
