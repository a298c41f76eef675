"""What each signal adds to a score. tools/fit/ranking.py fits the weights."""

import math
from collections.abc import Hashable, Sequence

import numpy as np

from ...pages.kinds import KINDS
from .answers import is_question
from .candidates import Pool
from .lexical import Signals
from .meaning import QueryVectors
from .signals import Measured

WEIGHTS = {
    "keywords": 0.23,
    "letters": 0.9,
    "tokens": 1.03,
    "meaning": 0.9,  # above the fit, which gives up whole sessions for passages
    "page": 0.5,
    "title": 0.58,
    "phrase": 0.53,
    "speaker": 0.81,
    "date": 0.71,
}
SECOND_WEIGHTS = {"transformer": 2, "topic": 0.72}  # the first is above the fit too, which gains on three sets of five
SECOND_GROWTH = 0.75  # the second tier would add about this share to a score, so all is scaled back by as much
NOT_STATIC = 2  # the cosine of a first tier that is no static model also stands in for the token match
OWN = ("keywords", "letters", "tokens", "meaning", "transformer")  # a passage's own match, apart from its page's
SECTION, PAGE = 0.15, 0.2  # the shares that a passage gets of the best own match in its section, and on its page
# A turn makes up this share of what it lacks to the best match before it, which fades with each passage between.
EARLIER, FADING = 0.35, 0.85
ANSWER = 0.35  # the share that it gets of the turn just before it, if that one asks something
# Other passages follow no turn. So as not to lose to turns for that, they get a share of their own match.
FACT_ALONE, NOTE_ALONE = 0.42, 0.14
CARD = -0.4  # a session's card mostly repeats its turns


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
    in_section = _best_of([(row["page"], row["section"]) for row in pool.passages], own)
    parts["section"] = SECTION * in_section + PAGE * _best_of([row["page"] for row in pool.passages], own)
    if any(row["speaker"] for row in pool.passages):
        parts["context"] = _context(pool, own)
    return parts


def _best_of(groups: Sequence[Hashable], own: np.ndarray) -> np.ndarray:
    """For each passage, the best own match in its group."""
    best = {groups[at]: own[at] for at in np.argsort(own).tolist()}
    return np.array([best[group] for group in groups])


def _context(pool: Pool, own: np.ndarray) -> np.ndarray:
    """A query is worded like the trouble, and what was found or decided comes some turns later, in other words."""
    lower_quartile = np.sort(own)[len(own) // 4]
    matches = np.maximum(own - lower_quartile, 0).tolist()
    context = np.zeros(len(own))
    before, earlier = -1, 0.0  # the last turn so far, and the best match up to it; the pool is in the pages' order
    for at, (page, row) in enumerate(zip(pool.page_of_each, pool.passages, strict=True)):
        if not row["speaker"]:
            share = CARD if page.type == "session" else FACT_ALONE if page.type in KINDS else NOTE_ALONE
            context[at] = share * matches[at]
            continue
        last = pool.passages[before]
        steps = row["position"] - last["position"] if before >= 0 and last["page"] == page.id else math.inf
        earlier = max(earlier * FADING**steps, matches[at])
        asked = matches[before] if steps == 1 and is_question(last) else 0
        context[at] = EARLIER * (earlier - matches[at]) + ANSWER * asked
        before = at
    return context
