"""How a page stands: how sure and important it is, and how far it has faded."""

import math

from ..index.records import Record
from ..index.state import Use
from ..pages import dates
from ..pages.frontmatter import as_list
from ..pages.kinds import EXPIRY_DAYS, KINDS, NOTE, TIERS


def confirmed(page: Record) -> float:
    return dates.seconds(page.text("confirmed")) or page.recorded


def is_expired(page: Record, now: float) -> bool:
    days = EXPIRY_DAYS.get(page.text("expiry").lower() or KINDS.get(page.type, NOTE).expiry)
    return days is not None and not page.flag("pinned") and now - confirmed(page) > days * dates.DAY


def importance(page: Record) -> float:
    """From 0 to 1. People also write it as a word, or on a scale of ten."""
    written = page.text("importance").lower()
    try:
        value = {"high": 0.9, "medium": 0.5, "low": 0.2}.get(written) or float(written)
    except ValueError:
        value = math.nan
    return (
        KINDS.get(page.type, NOTE).importance
        if math.isnan(value)
        else min(max(value / 10 if value > 1 else value, 0), 1)
    )


def vitality(page: Record, use: Use, now: float) -> float:
    """Weibull survival since the last confirmation or use. Importance and use stretch it, at most tenfold."""
    decay = KINDS.get(page.type, NOTE).decay
    if decay is None or page.flag("pinned"):
        return 1.0
    stretch = (0.5 + importance(page)) * (1 + 0.3 * use.reads) * (1 + 0.5 * use.helpful) / (1 + 0.5 * use.unhelpful)
    days = max(now - max(confirmed(page), use.last), 0) / dates.DAY
    return math.exp(-((days / (decay[0] * min(stretch, 10))) ** decay[1]))


def confidence(page: Record) -> float:
    """The source's tier, raised by each further source that agrees."""
    start = dict(zip(TIERS, (0.4, 0.7, 0.9), strict=True))[page.trust]
    return round(min(1, start + 0.1 * len(as_list(page.props.get("corroborated_by")))), 2)


def prior(page: Record, use: Use, incoming: int, now: float) -> float:
    """A factor within 3% of 1, so that it only reorders near ties. Text from outside alone loses more."""
    standing = 0.6 * (vitality(page, use, now) - 1) + 0.6 * (importance(page) - 0.5) + 0.5 * incoming / (incoming + 3)
    standing += 0.4 * math.tanh(use.helpful - use.unhelpful) + 0.4 * (page.flag("pinned") - page.flag("archived"))
    return (1 + 0.03 * min(max(standing, -1), 1)) * {"user": 1, "agent": 0.995, "external": 0.9}[page.trust]
