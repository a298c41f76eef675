"""Retrieval quality: ours beside plain BM25 and RRF, and ours without each signal."""

import re
from collections import defaultdict
from pathlib import Path
from statistics import mean
from typing import Any

from sqlite_utils import Database

from .datasets import Corpus, Hits, suites
from .scratch import wiki_of

STOP = set(
    "a an and are as at be by did do does for from has have how i in is it my of on or that the "
    "to was were what when where which who why with".split()
)
DEPTH = 50


class Bm25:
    """FTS5 as it comes: porter stems, no stop words, terms joined by OR, a paragraph to a row."""

    def __init__(self, pages: dict[str, str]) -> None:
        self._db = Database(memory=True)
        self._db.execute("create virtual table rows using fts5 (path unindexed, text, tokenize = porter)")
        for path, text in pages.items():
            is_session = text.startswith("---")
            paragraphs = text.split("---\n", 2)[2].strip().split("\n\n") if is_session else [text]
            self._db.conn.executemany("insert into rows values (?, ?)", [(path, part) for part in paragraphs])

    def __call__(self, query: str) -> Hits:
        terms = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", query.lower()) if word not in STOP)
        sql = "select path, text from rows where rows match ? order by rank limit 200"
        return list(self._db.query(sql, [terms or '""']))


def rrf(*rankings: Hits) -> Hits:
    scores: dict[tuple[str, str], float] = defaultdict(float)
    found = {}
    for ranking in rankings:
        for rank, hit in enumerate(ranking):
            key = (hit["path"], hit["text"][:200] if hit["text"].startswith("**") else "")
            scores[key] += 1 / (61 + rank)
            found.setdefault(key, hit)
    return [found[key] for key in sorted(scores, key=lambda key: -scores[key])]


def _rankings(wiki: Any, bm25: Bm25, query: str, signals: set[str]) -> dict[str, Hits]:
    deep = {"limit": DEPTH, "max_tokens": 1_000_000}
    explained = wiki.recall(query, explain=True, **deep)["hits"]
    keywords = bm25(query)
    rankings = {"BM25": keywords, "RRF": rrf(keywords, wiki.recall(query, method="vector", **deep)["hits"])}
    for name in signals:
        rankings[f"without {name}"] = sorted(explained, key=lambda hit: hit["signals"].get(name, 0) - hit["score"])
    return rankings


def measure(data: Path, suite: str, model: str = "default", compare: bool = True) -> dict[str, dict[str, float]]:
    """Each of a suite's metrics, for each ranker."""
    signals = {*"keywords letters tokens meaning page title phrase speaker date context priors nothing".split()}
    corpora, metrics = next((corpora, metrics) for name, corpora, metrics in suites(data) if name == suite)
    scores: dict[str, dict[str, list[float]]] = {metric.name: defaultdict(list) for metric in metrics}
    for corpus in corpora:
        bm25 = Bm25(corpus.pages)
        with wiki_of(corpus.pages, model, clock=lambda now=corpus.now: now) as wiki:
            wiki.watch(upkeep=False)
            for question in corpus.questions:
                others = _rankings(wiki, bm25, question.text, signals) if compare else {}
                for metric in metrics:
                    ours = wiki.recall(question.text, **metric.request)["hits"]
                    for ranker, hits in {"ours": ours, **others}.items():
                        scores[metric.name][ranker].append(metric.score(question, hits))
    return {metric: {name: round(mean(values), 3) for name, values in by.items()} for metric, by in scores.items()}


def floor(data: Path, model: str = "default") -> dict[str, dict[str, float]]:
    """How often a wiki calls its own questions relevant, and how often those of the other sets."""
    wanted = ("locomo", "scifact", "xquad-en")
    corpora: dict[str, Corpus] = {name: next(found) for name, found, _ in suites(data) if name in wanted}
    rates = {}
    for name, corpus in corpora.items():
        foreign = [q for other in corpora.values() if other is not corpus for q in other.questions[::4][:100]]
        with wiki_of(corpus.pages, model) as wiki:
            wiki.watch(upkeep=False)
            rates[name] = {
                label: round(mean(wiki.recall(question.text)["relevant"] for question in questions), 3)
                for label, questions in (("hit rate", corpus.questions[::2][:200]), ("false alarms", foreign))
            }
    return rates
