"""How a page stands: how sure and important it is, and how far it has faded."""

import math

from ..base import dates
from ..index.queries.records import Record
from ..index.state import Use
from ..pages.frontmatter import as_list
from ..pages.kinds import EXPIRY_DAYS, KINDS, NOTE

STRETCH_PER_READ, MOST_STRETCH = 0.3, 10
HALF_LINKED = 3  # so many incoming links earn half of what links can
MOST_PRIOR = 0.03
CORROBORATION = 0.1  # the confidence that each further source adds
_IMPORTANCE_WORDS = {"high": 0.9, "medium": 0.5, "low": 0.2}
_CONFIDENCE = {"external": 0.4, "agent": 0.7, "user": 0.9}
_TRUST_FACTOR = {"external": 0.9, "agent": 0.995, "user": 1}


def confirmed(page: Record) -> float:
    return dates.seconds(page.text("confirmed")) or page.recorded


def is_expired(page: Record, now: float) -> bool:
    days = EXPIRY_DAYS.get(page.text("expiry").lower() or KINDS.get(page.type, NOTE).expiry)
    return days is not None and not page.flag("pinned") and now - confirmed(page) > days * dates.DAY


def importance(page: Record) -> float:
    """From 0 to 1. People also write it as a word, or on a scale of ten."""
    written = page.text("importance").lower()
    try:
        value = _IMPORTANCE_WORDS.get(written) or float(written)
    except ValueError:
        value = math.nan
    if math.isnan(value):
        return KINDS.get(page.type, NOTE).importance
    if value > 1:
        value /= 10
    return min(max(value, 0), 1)


def vitality(page: Record, use: Use, now: float) -> float:
    """Weibull survival since the last confirmation or use. Importance and use stretch it, at most tenfold."""
    decay = KINDS.get(page.type, NOTE).decay
    if decay is None or page.flag("pinned"):
        return 1.0
    feedback = (1 + use.helpful / 2) / (1 + use.unhelpful / 2)
    stretch = min((0.5 + importance(page)) * (1 + STRETCH_PER_READ * use.reads) * feedback, MOST_STRETCH)
    scale, shape = decay
    days = max(now - max(confirmed(page), use.last), 0) / dates.DAY
    return math.exp(-((days / (scale * stretch)) ** shape))


def confidence(page: Record) -> float:
    """The source's trust, raised by each further source that agrees."""
    further_sources = len(as_list(page.props.get("corroborated_by")))
    return round(min(1, _CONFIDENCE[page.trust] + CORROBORATION * further_sources), 2)


def prior(page: Record, use: Use, incoming: int, now: float) -> float:
    """A factor within 3% of 1, so that it only reorders near ties. Text from outside alone loses more."""
    weighed = [
        (0.6, vitality(page, use, now) - 1),
        (0.6, importance(page) - NOTE.importance),
        (0.5, incoming / (incoming + HALF_LINKED)),
        (0.4, math.tanh(use.helpful - use.unhelpful)),
        (0.4, int(page.flag("pinned")) - int(page.flag("archived"))),
    ]
    standing = min(max(sum(weight * value for weight, value in weighed), -1), 1)
    return (1 + MOST_PRIOR * standing) * _TRUST_FACTOR[page.trust]
