"""How surely each passage is about the query. Each tier's evidence is scaled so that the floor is the same.

A score orders passages, and always crowns one. Relevance says whether the best is any good.
"""

import math

import numpy as np

from .meaning import Meaning
from .search import FLOOR, Search
from .signals import Measured

# The evidence that is just enough. The first tier's is coverage plus cosine; the second's is in `_by_second_tier`.
ENOUGH_KEYWORDS, ENOUGH_MEANING, ENOUGH_DEEP = 0.4, 0.32, 0.82
TOPIC, COVERAGE, TOKENS = 0.5, 0.5, 0.3  # their weights beside the transformer's cosine
LITERAL = 0.85  # a passage with this share of a query's terms is about it, whatever a model says
FULL_QUERY = 8  # terms; a passage holds a shorter query's terms too easily for that to count in full
# Among many passages, one matches by chance. Between these sizes, the first tier comes to need this much more.
SMALL_WIKI, LARGE_WIKI, BY_CHANCE = 256, 1600, 0.2


def relevance(search: Search, measured: Measured, meaning: Meaning, passage_count: int) -> np.ndarray:
    """From 0 to 1, for each passage."""
    share = _by_first_tier(search, measured, meaning, passage_count)
    if measured.has_deep_vector.any():
        trust = meaning.deep_trust * measured.has_deep_vector
        share = trust * _by_second_tier(search, measured) + (1 - trust) * share
    if not search.is_unasked:
        share = np.maximum(share, np.where(measured.coverage >= LITERAL, measured.coverage / LITERAL, 0))
    return np.asarray(FLOOR * share).clip(0, 1)


def _by_first_tier(search: Search, measured: Measured, meaning: Meaning, passage_count: int) -> np.ndarray:
    """The evidence as a share of what is enough."""
    cosines = measured.signals.get("meaning", np.zeros(len(measured.coverage)))
    if search.method == "vector":
        return cosines / ENOUGH_KEYWORDS
    largeness = min(max(math.log(passage_count / SMALL_WIKI) / math.log(LARGE_WIKI / SMALL_WIKI), 0), 1)
    coverage = measured.coverage
    if search.is_unasked:
        coverage = coverage * min(len(search.query.stems) / (1 + (FULL_QUERY - 1) * largeness), 1)
    return np.asarray(
        (coverage + cosines) / (ENOUGH_KEYWORDS + meaning.trust * (ENOUGH_MEANING + BY_CHANCE * largeness))
    )


def _by_second_tier(search: Search, measured: Measured) -> np.ndarray:
    signals = measured.signals
    tokens = signals.get("tokens", np.zeros(len(measured.coverage)))
    coverage = tokens if search.method == "vector" else measured.coverage
    fullness = min(len(search.query.stems) / FULL_QUERY, 1)
    evidence = signals["transformer"] + TOPIC * signals["topic"] + COVERAGE * coverage * fullness + TOKENS * tokens
    return np.asarray(evidence / ENOUGH_DEEP)
