"""Retrieval quality: both tiers and the first alone, beside BM25 and the peers' recipe."""

from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from statistics import mean
from typing import Any

from .baselines import DEPTH, Bm25, Dense, rrf
from .datasets import Corpus, Half, Hits, Metric, Question, Suite, suites
from .scratch import indexed

Rows = dict[str, dict[str, float]]
SIGNALS = """keywords letters tokens meaning transformer topic page title name phrase speaker date
section context graph priors""".split()
_DEEP = {"limit": DEPTH, "max_tokens": 1_000_000}


class Scores:
    def __init__(self) -> None:
        self._scores: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))

    def add(self, metric: Metric, ranker: str, question: Question, hits: Hits) -> None:
        self._scores[metric.name][ranker].append(metric.score(question, hits))

    def means(self) -> Rows:
        return {
            metric: {ranker: round(mean(scores), 3) for ranker, scores in by_ranker.items()}
            for metric, by_ranker in self._scores.items()
        }


def _score_ours(wiki: Any, ranker: str, suite: Suite, corpus: Corpus, scores: Scores) -> None:
    for question in corpus.questions:
        for metric in suite.metrics:
            scores.add(metric, ranker, question, wiki.recall(question.text, **metric.request)["hits"])


def _score_baselines(static_wiki: Any, suite: Suite, corpus: Corpus, scores: Scores) -> None:
    bm25, dense = Bm25(corpus.pages), Dense(corpus.pages)
    for question in corpus.questions:
        keywords = bm25(question.text)
        nearest = static_wiki.recall(question.text, method="vector", **_DEEP)["hits"]
        rankings = {"BM25": keywords, "BM25 + static": rrf(keywords, nearest)}
        rankings["BM25 + transformer"] = rrf(keywords, dense(question.text))
        for ranker, hits in rankings.items():
            for metric in suite.metrics:
                scores.add(metric, ranker, question, hits)


def compare(data: Path, half: Half, name: str) -> Rows:
    """Each of a suite's metrics, for each ranker."""
    suite, scores = suites(data)[name], Scores()
    for corpus in suite.corpora(half):
        with indexed(corpus, "static") as wiki:
            _score_baselines(wiki, suite, corpus, scores)
            _score_ours(wiki, "first tier", suite, corpus, scores)
        with indexed(corpus, "default") as wiki:
            _score_ours(wiki, "both tiers", suite, corpus, scores)
    return scores.means()


def with_model(data: Path, name: str, model: str, half: Half = "reported") -> dict[str, float]:
    """A suite's metrics under one value of the `model` setting."""
    suite, scores = suites(data)[name], Scores()
    for corpus in suite.corpora(half):
        with indexed(corpus, model) as wiki:
            _score_ours(wiki, model, suite, corpus, scores)
    return {metric: row[model] for metric, row in scores.means().items()}


def _without_each_signal(data: Path, half: Half, name: str) -> Rows:
    suite, scores = suites(data)[name], Scores()
    for corpus in suite.corpora(half):
        with indexed(corpus, "default") as wiki:
            for question in corpus.questions:
                explained = wiki.recall(question.text, explain=True, **_DEEP)["hits"]
                for signal in ["", *SIGNALS]:
                    hits = sorted(explained, key=lambda hit: hit["signals"].get(signal, 0) - hit["score"])
                    for metric in suite.metrics:
                        scores.add(metric, signal, question, hits)
    return scores.means()


def _for_each_suite(data: Path, measure: Callable[[str], Rows]) -> Rows:
    with ProcessPoolExecutor() as cores:
        return {metric: row for rows in cores.map(measure, suites(data)) for metric, row in rows.items()}


def quality(data: Path, half: Half = "reported") -> Rows:
    """A row for each metric, and a column for each ranker."""
    return dict(sorted(_for_each_suite(data, partial(compare, data, half)).items()))


def ablation(data: Path, half: Half = "reported") -> Rows:
    """The change in each metric when one signal is subtracted from the explained scores."""
    scores = _for_each_suite(data, partial(_without_each_signal, data, half))
    return {
        f"without {signal}": {metric: round(row[signal] - row[""], 3) for metric, row in sorted(scores.items())}
        for signal in SIGNALS
    }
