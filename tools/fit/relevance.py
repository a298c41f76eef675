"""The odds and floors in recall/ranking/relevance.py, from the fitting halves.

The odds serve other languages and the multilingual model. Each English floor is tried a step to either side.
"""

from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

import numpy as np

from wiki_engine.recall.ranking import relevance

from ..bench import silence
from ..bench.datasets import Corpus, Question, load
from ..bench.scratch import indexed
from .logistic import data_folder, log_odds
from .pools import cases

LEADING = 5  # only the passages that rank first can be injected
OF_ONE_WIKI = 300  # questions
FEW_FACTS_TIMES = 3  # their questions are few, so each counts more
STEPS = (0.9, 1, 1.1)
TABLES = {"ENOUGH_MEANING": "static", "ENOUGH_SECOND": "default", "BY_ITS_FORM": "default"}
Evidence = dict[str, float]


def _corpora(data: Path) -> Iterator[tuple[Corpus, int]]:
    for language in silence.XQUAD_LANGUAGES:
        corpus = silence.xquad_half(data, language)
        yield Corpus(corpus.pages, silence.asked("fitting", corpus.questions)[::2][:OF_ONE_WIKI]), 1
    for language, corpus in silence.few_facts(data):
        yield corpus, FEW_FACTS_TIMES
        if "facts/0.md" in corpus.pages:
            yield silence.unrelated_vault(data, language, corpus.questions), FEW_FACTS_TIMES


def _gathered(data: Path) -> Iterator[tuple[list[Evidence], bool]]:
    """For each question, the evidence of the passages that could be given, and whether giving one is right."""
    for corpus, times in _corpora(data):
        with indexed(corpus, "multilingual") as wiki:
            for case in cases(wiki._store, corpus.questions, is_unasked=True):
                found = relevance.evidence(case.measured, relevance.rivals_of(wiki._store.db, case.pool))
                right, pages = case.question.pages, case.pool.page_of_each
                leading = [at for at in np.argsort(-case.scores())[:LEADING] if not right or pages[at].path in right]
                if leading:
                    yield from [([{name: found[name][at] for name in found} for at in leading], bool(right))] * times


def odds(gathered: list[tuple[list[Evidence], bool]], names: list[str]) -> dict[str, float]:
    """A question counts by its surest passage, which in turn depends on the odds."""
    weights = {"coverage": 1.0}
    for _ in range(4):
        surest = [max(rows, key=lambda row: sum(weights[name] * row[name] for name in weights)) for rows, _ in gathered]
        weights = log_odds([{name: row[name] for name in names} for row in surest], [right for _, right in gathered])
    return weights


def floors(data: Path) -> None:
    corpus = silence.vault_prompts(data)
    elsewhere = [Question(row["ask"], set()) for row in load(data, "worded_changes.jsonl")]  # questions, not orders
    questions = silence.asked("fitting", corpus.questions + elsewhere)
    for name, model in TABLES.items():
        with indexed(corpus, model) as wiki:
            for step in STEPS:
                table = {size: round(step * enough, 2) for size, enough in getattr(relevance, name).items()}
                with patch.object(relevance, name, table):
                    print(name, table, "own and others' given:", silence.rates(wiki, questions), flush=True)


def main() -> None:
    data = data_folder(__doc__)
    gathered = list(_gathered(data))
    for name in ("BY_WORDS", "WITH_MEANING"):
        print(name, odds(gathered, [each for each in getattr(relevance, name) if each != "base"]), flush=True)
    floors(data)


if __name__ == "__main__":
    main()
