"""What the wiki has asked of its model, by day, and whether it may ask more."""

from typing import NamedTuple

from ...base import dates
from ...index.state import Table
from ...store.store import Store


class Spent(NamedTuple):
    day: str
    calls: int = 0
    tokens: int = 0  # estimated, of the prompts and the answers
    busy_until: float = 0  # while one process waits for an answer, another would only ask the same


_SPENT = Table("model_calls", Spent)


def spent_today(store: Store) -> Spent:
    today = dates.day(store.now)
    return next(iter(store.usage.rows(_SPENT, day=today)), Spent(today))


def spent_in_all(store: Store) -> Spent:
    days = store.usage.rows(_SPENT)
    return Spent("", sum(day.calls for day in days), sum(day.tokens for day in days))


def is_capped(store: Store) -> bool:
    return 0 < store.settings.llm_calls_per_day <= spent_today(store).calls


def spend(store: Store, calls: int, tokens: int, busy_until: float) -> None:
    with store.db.lock():
        spent = spent_today(store)
        store.usage.put(_SPENT, Spent(spent.day, spent.calls + calls, spent.tokens + tokens, busy_until))
