"""What each signal adds to a score. tools/fit/ranking.py fits the weights."""

import numpy as np

from ...pages.kinds import KINDS
from .answers import is_question
from .candidates import Pool
from .lexical import Signals
from .meaning import QueryVectors
from .signals import Measured

WEIGHTS = {
    "keywords": 0.23,
    "letters": 1.02,
    "tokens": 1.03,
    "meaning": 0.9,  # above the fit, which gives up whole sessions for passages
    "page": 0.5,
    "title": 0.58,
    "phrase": 0.53,
    "speaker": 0.81,
    "date": 0.71,
}
SECOND_WEIGHTS = {"transformer": 1.46, "topic": 0.72}
SECOND_GROWTH = 0.6  # the second tier would add about this share to a score, so all is scaled back by as much
NOT_STATIC = 2  # the cosine of a first tier that is no static model also stands in for the token match
OWN = ("keywords", "letters", "tokens", "meaning", "transformer")  # a passage's own match, apart from its page's
SECTION = 0.58  # the share that a passage gets of the best own match in its section or exchange
NEIGHBOURS = {-2: 0.1, -1: 0.03, 1: 0.07}  # the share that a turn gets of its neighbours' own match
ANSWER = 0.37  # the share of the turn before it, if that one asks something
# Other passages have no neighbours. So as not to lose to turns for that, they get a share of their own match.
FACT_ALONE, NOTE_ALONE = 0.42, 0.14


def weigh(pool: Pool, measured: Measured, meaning: QueryVectors) -> Signals:
    weights = dict(WEIGHTS)
    if not meaning.static:
        weights["meaning"] *= NOT_STATIC
    if not measured.has_second_vector.any():
        return _weighed(pool, measured.signals, weights)
    scale = 1 / (1 + SECOND_GROWTH * meaning.second_trust)
    first_tier = {name: scale * weight for name, weight in weights.items()}
    second_tier = {name: scale * weight * meaning.second_trust for name, weight in SECOND_WEIGHTS.items()}
    parts = _weighed(pool, measured.signals, first_tier | second_tier)
    if not measured.has_second_vector.all():
        without = _total(_weighed(pool, measured.signals, first_tier))
        parts["stand-in"] = _stand_in(without, _total(parts), measured.has_second_vector)
    return parts


def _total(parts: Signals) -> np.ndarray:
    return np.asarray(np.sum(list(parts.values()), axis=0))


def _stand_in(first_tier: np.ndarray, both_tiers: np.ndarray, has_vector: np.ndarray) -> np.ndarray:
    """What a passage without the transformer's vector gets, so that it keeps the place that the first tier gave it.

    If the first tier puts it below three passages that have a vector, its score comes to lie
    below the best three of those that have one, whichever the transformer makes them.
    """
    before, after = np.sort(first_tier[has_vector]), np.sort(both_tiers[has_vector])
    placed = np.interp(first_tier, [0, *before], [0, *after]) + np.maximum(first_tier - before[-1], 0)
    return np.where(has_vector, 0, placed - both_tiers)


def _weighed(pool: Pool, signals: Signals, weights: dict[str, float]) -> Signals:
    parts = {name: weights[name] * values for name, values in signals.items() if name in weights}
    own = sum((parts[name] for name in OWN if name in parts), np.zeros(len(pool.passages)))
    parts["section"] = SECTION * _best_of_section(pool, own)
    if any(row["speaker"] for row in pool.passages):
        parts["context"] = _context(pool, own)
    return parts


def _best_of_section(pool: Pool, own: np.ndarray) -> np.ndarray:
    sections = [(row["page"], row["section"]) for row in pool.passages]
    best = {section: match for match, section in sorted(zip(own.tolist(), sections, strict=True))}
    return np.array([best[section] for section in sections])


def _context(pool: Pool, own: np.ndarray) -> np.ndarray:
    """A turn is seen with its neighbours: an answer seldom repeats the words of its question."""
    lower_quartile = np.sort(own)[len(own) // 4]
    matches = np.maximum(own - lower_quartile, 0).tolist()
    turns = {(row["page"], row["position"]): at for at, row in enumerate(pool.passages) if row["speaker"]}
    context = np.zeros(len(own))
    for at, (page, row) in enumerate(zip(pool.page_of_each, pool.passages, strict=True)):
        if not row["speaker"]:
            context[at] = matches[at] * (FACT_ALONE if page.type in KINDS else NOTE_ALONE)
            continue
        for step, share in NEIGHBOURS.items():
            if (near := turns.get((page.id, row["position"] + step))) is not None:
                is_answer = step == -1 and is_question(pool.passages[near])
                context[at] += matches[near] * (ANSWER if is_answer else share)
    return context
