"""How surely each passage is about the query. Each tier's evidence is scaled so that the floor is the same.

A score orders passages, and always crowns one. Relevance says whether the best is any good.
"""

import numpy as np

from ...index import where
from ...index.database import Database
from ...index.queries.passages import corpus_size
from ...index.queries.records import count
from ...pages.kinds import KINDS
from ...store.store import Store
from ...text.languages import ENGLISH
from .answers import has_question_mark
from .candidates import Pool
from .lexical import Signals
from .meaning import QueryVectors
from .request import FLOOR, Search
from .signals import Measured

# Among many passages one matches by chance, so the evidence that is just enough grows with their number.
# Each table gives it for a small wiki and a large one, by the number of passages.
ENOUGH_MEANING = {256: 0.32, 1600: 0.49}  # the first tier's cosine, on top of ENOUGH_KEYWORDS
ENOUGH_SECOND = {16: 0.62, 1600: 0.8}
ENOUGH_KEYWORDS = 0.4
# A passage holds a short prompt's terms too easily for that to count in full.
FULL_QUERY = 8
FULL_PROMPT: dict[int, float] = {256: 1, 1600: FULL_QUERY}
TOPIC, COVERAGE, TOKENS = 0.5, 0.5, 0.3  # their weights beside the transformer's cosine
# "Can I pay with Bitcoin?" is near to a page on paying, but a large wiki that never says Bitcoin has no answer.
# This much of what is enough is taken off a query for the share of its words that stand nowhere in the wiki.
UNHEARD_OF: dict[int, float] = {256: 0, 1600: 0.6}
MOST_UNHEARD_OF = 1 / 3  # more than this is a paste or another language, which says no more against a passage
# In a large wiki some note is near to any short order, while a question, or a longer account, wants what is known.
# So a prompt's form adds to a note's evidence, or takes from it.
BY_ITS_FORM: dict[int, float] = {256: 0, 1600: 1}
QUESTION, LENGTH = 0.15, 0.2
USUAL_TERMS, MOST_TERMS = 6, 16
READ_CHARS = 1100  # the transformer does not see the end of a longer passage, so its doubt does not count
LITERAL = 0.85  # a passage with this share of a query's terms is about it, whatever a model says
# The above holds for English. In other languages, and for the model that reads them, relevance is a chance
# with these log odds. tools/fit/relevance.py fits both.
BY_WORDS = {"base": 0.54, "coverage": 4.86, "rare words": 4.91, "letters": 3.59, "rivals": -1.88}
WITH_MEANING = {"base": -0.6, "coverage": 3.92, "rare words": 4.26, "letters": 4.12, "rivals": -1.62, "lead": 5.74}
FEWEST_RIVALS = 8


def relevance(store: Store, search: Search, pool: Pool, measured: Measured, meaning: QueryVectors) -> np.ndarray:
    """From 0 to 1, for each passage."""
    rivals, coverage = rivals_of(store.db, pool), measured.of("coverage")
    if search.method != "vector" and (search.query.language != ENGLISH or store.vectors.reads_any_language):
        odds, found = WITH_MEANING if meaning.trust else BY_WORDS, evidence(measured, rivals)
        share = 1 / (1 + np.exp(-sum(weight * found[name] for name, weight in odds.items()))) / FLOOR
    else:
        share = _by_first_tier(search, measured, meaning, rivals)
        if measured.has_second_vector.any():
            trust = meaning.second_trust * measured.has_second_vector
            both = trust * _by_second_tier(search, measured, rivals) + (1 - trust) * share
            is_read_whole = [len(row["text"]) <= READ_CHARS for row in pool.passages]
            share = np.where(is_read_whole, both, np.maximum(both, share))
        if search.is_unasked:
            is_note = [page.type not in (*KINDS, "session") for page in pool.page_of_each]
            share = share + _at_size(BY_ITS_FORM, rivals) * _wants_notes(search) * is_note
        else:  # a prompt is full of names and asides that are not its subject
            share = share - _at_size(UNHEARD_OF, rivals) * _unheard_of(search, pool)
    is_literal = coverage >= LITERAL
    if search.is_unasked:  # only a question on an identifier is as exact as a search, and talk repeats those
        asks_exactly = bool(search.query.phrases) and has_question_mark(search.query.text)
        is_literal &= [asks_exactly and page.type not in (*KINDS, "session") for page in pool.page_of_each]
    share = np.maximum(share, np.where(is_literal, coverage / LITERAL, 0))
    return np.asarray(FLOOR * share).clip(0, 1)


def evidence(measured: Measured, rivals: np.ndarray) -> Signals:
    """To a static model all texts of one language are somewhat alike, so only a cosine's lead over others counts."""
    cosines = measured.of("meaning")
    return {
        "base": np.ones(len(rivals)),
        "coverage": measured.of("coverage"),
        "rare words": np.log1p(measured.of("rare words")),
        "letters": measured.of("letters"),
        "rivals": np.log(np.maximum(rivals, FEWEST_RIVALS)),
        "lead": cosines - np.sort(cosines)[len(cosines) // 4],
    }


def rivals_of(db: Database, pool: Pool) -> np.ndarray:
    """Among how many each passage was picked. Facts count apart, so that transcripts never make one harder to get."""
    is_fact = [page.type in KINDS for page in pool.page_of_each]
    facts = db.memo("fact count", lambda: count(db, where.FACTS)) if any(is_fact) else 1
    return np.where(is_fact, facts, corpus_size(db).passages)


def _wants_notes(search: Search) -> float:
    length = np.log(np.clip(len(search.query.stems), 1, MOST_TERMS) / USUAL_TERMS)
    return float(LENGTH * length + (QUESTION if has_question_mark(search.query.text) else -QUESTION))


def _unheard_of(search: Search, pool: Pool) -> float:
    stems = search.query.stems
    unheard_of = [stem for stem in stems if pool.frequencies.get(stem) == 0]
    return min(len(unheard_of) / max(len(stems), 1), MOST_UNHEARD_OF)


def _at_size(table: dict[int, float], rivals: np.ndarray) -> np.ndarray:
    return np.asarray(np.interp(np.log(rivals), np.log(list(table)), list(table.values())))


def _by_first_tier(search: Search, measured: Measured, meaning: QueryVectors, rivals: np.ndarray) -> np.ndarray:
    """The evidence as a share of what is enough."""
    cosines = measured.of("meaning")
    if search.method == "vector":
        return np.asarray(cosines / ENOUGH_KEYWORDS)
    coverage = measured.of("coverage")
    if search.is_unasked:
        coverage = coverage * np.minimum(len(search.query.stems) / _at_size(FULL_PROMPT, rivals), 1)
    return np.asarray((coverage + cosines) / (ENOUGH_KEYWORDS + meaning.trust * _at_size(ENOUGH_MEANING, rivals)))


def _by_second_tier(search: Search, measured: Measured, rivals: np.ndarray) -> np.ndarray:
    signals = measured.signals
    tokens = measured.of("tokens")
    coverage = tokens if search.method == "vector" else measured.of("coverage")
    fullness = min(len(search.query.stems) / FULL_QUERY, 1)
    evidence = signals["transformer"] + TOPIC * signals["topic"] + COVERAGE * coverage * fullness + TOKENS * tokens
    return np.asarray(evidence / _at_size(ENOUGH_SECOND, rivals))
