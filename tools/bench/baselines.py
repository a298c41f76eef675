"""What the peers do: BM25, a transformer's nearest chunks, and the two fused by rank."""

import re
from collections import defaultdict

import numpy as np
from sqlite_utils import Database

from wiki_engine.index.vectors.storage import as_read
from wiki_engine.models.transformer import load_transformer
from wiki_engine.pages.page import Page

from .datasets import Hits

STOP = set(
    "a an and are as at be by did do does for from has have how i in is it my of on or that the "
    "to was were what when where which who why with".split()
)
DEPTH = 50
RRF_K = 60


def _is_session(path: str) -> bool:
    return path.startswith("sessions/")


def _segmented(text: str) -> str:
    """Chinese as overlapping pairs of characters, as Lucene's CJK analyser does it."""

    def pairs(run: re.Match[str]) -> str:
        return " " + " ".join(run[0][at : at + 2] for at in range(max(len(run[0]) - 1, 1))) + " "

    return re.sub("[\u3400-\u9fff]+", pairs, text)


class Bm25:
    """FTS5 with porter stems and terms joined by OR. A row is a page with its path, or one turn of a session."""

    def __init__(self, pages: dict[str, str]) -> None:
        self._db = Database(memory=True)
        self._db.execute(
            "create virtual table rows using fts5 (path unindexed, text unindexed, terms, tokenize=porter)"
        )
        for path, text in pages.items():
            if _is_session(path):
                rows = [(path, turn, turn) for turn in text.split("---\n", 2)[2].strip().split("\n\n")]
            else:
                rows = [(path, text, _segmented(f"{path.removesuffix('.md')}\n{text}"))]
            self._db.conn.executemany("insert into rows values (?, ?, ?)", rows)

    def __call__(self, query: str) -> Hits:
        terms = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", _segmented(query.lower())) if word not in STOP)
        sql = f"select path, text from rows where rows match ? order by rank limit {4 * DEPTH}"
        return list(self._db.query(sql, [terms or '""']))


class Dense:
    """The nearest passages by the transformer's exact cosine, whatever their language."""

    def __init__(self, pages: dict[str, str]) -> None:
        self._model = load_transformer()
        self._passages: Hits = []
        vectors = []
        for path, text in pages.items():
            page = Page(path, text.encode())
            for passage in page.passages:
                self._passages.append({"path": path, "text": passage.text})
                vectors.append(self._model.vector(as_read(page.title, passage.heading, passage.speaker, passage.text)))
        self._vectors = np.array(vectors)

    def __call__(self, query: str) -> Hits:
        cosines = self._vectors @ self._model.vector(query)
        return [self._passages[at] for at in np.argsort(-cosines)[: 4 * DEPTH]]


def rrf(*rankings: Hits) -> Hits:
    """Reciprocal rank fusion. Each ranking gives a page, or a turn of a session, one vote."""
    scores: dict[tuple[str, str], float] = defaultdict(float)
    found = {}
    for ranking in rankings:
        units = {}
        for hit in ranking:
            units.setdefault((hit["path"], hit["text"][:200] if _is_session(hit["path"]) else ""), hit)
        for rank, (unit, hit) in enumerate(list(units.items())[:DEPTH], 1):
            scores[unit] += 1 / (RRF_K + rank)
            found.setdefault(unit, hit)
    return [found[unit] for unit in sorted(scores, key=lambda unit: -scores[unit])]
