"""Retrieval quality and silence: both tiers and the first alone, beside BM25 and the peers' recipe."""

import html
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import mean
from typing import Any

from .baselines import DEPTH, Bm25, Dense, rrf
from .datasets import Corpus, Half, Hits, Metric, Question, Suite, is_in, load, suites, vault
from .scratch import wiki_of
from .vector_cache import use_vector_cache

Rows = dict[str, dict[str, float]]
TIERS = {"first tier": "static", "both tiers": "default"}
HALVES: dict[Half, str] = {"fitting": "fitted", "reported": "held out"}
SIGNALS = "keywords letters tokens meaning transformer page title name phrase speaker date context priors".split()
CONTEXT_TOKENS = 900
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


@contextmanager
def _indexed(corpus: Corpus, model: str) -> Iterator[Any]:
    use_vector_cache()
    with wiki_of(corpus.pages, model, wait=True, clock=lambda: corpus.now) as wiki:
        wiki.watch(upkeep=False)  # so that each question does not scan the folder
        yield wiki


def _score_ours(wiki: Any, ranker: str, suite: Suite, corpus: Corpus, scores: Scores) -> None:
    for question in corpus.questions:
        for metric in suite.metrics:
            scores.add(metric, ranker, question, wiki.recall(question.text, **metric.request)["hits"])


def _score_baselines(static_wiki: Any, suite: Suite, corpus: Corpus, scores: Scores) -> None:
    bm25 = Bm25(corpus.pages)
    dense = Dense(corpus.pages) if suite.has_second_tier else None
    for question in corpus.questions:
        keywords = bm25(question.text)
        nearest = static_wiki.recall(question.text, method="vector", **_DEEP)["hits"]
        rankings = {"BM25": keywords, "BM25 + static": rrf(keywords, nearest)}
        if dense:
            rankings["BM25 + transformer"] = rrf(keywords, dense(question.text))
        for ranker, hits in rankings.items():
            for metric in suite.metrics:
                scores.add(metric, ranker, question, hits)


def compare(data: Path, half: Half, name: str) -> Rows:
    """Each of a suite's metrics, for each ranker."""
    suite, scores = suites(data)[name], Scores()
    for corpus in suite.corpora(half):
        with _indexed(corpus, "static") as wiki:
            _score_baselines(wiki, suite, corpus, scores)
            _score_ours(wiki, "first tier", suite, corpus, scores)
        if suite.has_second_tier:
            with _indexed(corpus, "default") as wiki:
                _score_ours(wiki, "both tiers", suite, corpus, scores)
    return scores.means()


def with_model(data: Path, name: str, model: str, half: Half = "reported") -> dict[str, float]:
    """A suite's metrics under one value of the `model` setting."""
    suite, scores = suites(data)[name], Scores()
    for corpus in suite.corpora(half):
        with _indexed(corpus, model) as wiki:
            _score_ours(wiki, model, suite, corpus, scores)
    return {metric: row[model] for metric, row in scores.means().items()}


def _without_each_signal(data: Path, half: Half, name: str) -> Rows:
    suite, scores = suites(data)[name], Scores()
    for corpus in suite.corpora(half):
        with _indexed(corpus, "default" if suite.has_second_tier else "static") as wiki:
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


def silence(data: Path) -> Rows:
    """On the vault: what `context` injects and what `recall` calls relevant, for its own questions and for others."""
    rows: Rows = defaultdict(dict)
    for tier, model in TIERS.items():
        with _indexed(Corpus(vault(data), []), model) as wiki:
            for half, label in HALVES.items():
                for measure, outcomes in _silence(wiki, data, half).items():
                    rows[measure][f"{tier}, {label}"] = round(mean(outcomes), 3)
    return dict(rows)


def _silence(wiki: Any, data: Path, half: Half) -> dict[str, list[bool]]:
    questions = [row for row in load(data, "vault_questions.jsonl") if is_in(half, row["question"])]
    answerable = [row for row in questions if row["answers"]]
    unanswerable = [row["question"] for row in questions if not row["answers"]]
    prompts = [row["prompt"] for row in load(data, "coding_prompts.jsonl") if is_in(half, row["prompt"])]

    def has_its_page(row: dict[str, Any]) -> bool:
        xml = html.unescape(wiki.context(row["question"], max_tokens=CONTEXT_TOKENS)["context_xml"])
        return any(f'page="{path}"' in xml for path in row["answers"])

    def gets_text(prompt: str) -> bool:
        # The reminder says that the prompt may hold something to remember; it is no text of the wiki's.
        return bool(wiki.context(prompt, max_tokens=CONTEXT_TOKENS)["layers"].keys() - {"reminder"})

    return {
        "Answerable: a right page is in `context`": list(map(has_its_page, answerable)),
        "Answerable: called relevant": [wiki.recall(row["question"])["relevant"] for row in answerable],
        "Unanswerable: called relevant": [wiki.recall(question)["relevant"] for question in unanswerable],
        "Coding prompts: any text in `context`": list(map(gets_text, prompts)),
    }


def floor(data: Path, half: Half = "reported") -> Rows:
    """How often a wiki calls its own questions relevant, and how often those of the other sets."""
    corpora = {name: next(suites(data)[name].corpora(half)) for name in ("locomo", "scifact", "xquad-en", "xquad-de")}
    rows: Rows = defaultdict(dict)
    for name, corpus in corpora.items():
        others = [other for other_name, other in corpora.items() if other_name[:5] != name[:5]]
        asked = {"own": corpus.questions[:150], "others'": [q for other in others for q in other.questions[::3][:50]]}
        for tier, model in TIERS.items():
            with _indexed(corpus, model) as wiki:
                for whose, questions in asked.items():
                    rate = mean(wiki.recall(question.text)["relevant"] for question in questions)
                    rows[name][f"{whose}, {tier}"] = round(rate, 3)
    return dict(rows)
