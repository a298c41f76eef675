"""Dates as people type them, and as pages store them."""

import re
from datetime import UTC, datetime

from .errors import InvalidError

MONTHS = "january february march april may june july august september october november december".split()
DAY = 86_400


def parse_time(value: object) -> datetime:
    """Read a date or time, as UTC unless it names a zone. Ambiguous and impossible ones are refused."""
    text = str(value).strip()
    try:
        try:
            moment = datetime.fromisoformat(text)
        except ValueError:
            moment = _parse_spelled(text)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise InvalidError(f"'{text[:60]}' is not a date. Write it as YYYY-MM-DD.") from None


def _parse_spelled(text: str) -> datetime:
    from dateutil import parser

    if len(text) > 60 or not re.search(r"\d{4}", text):
        raise ValueError(text)
    first = datetime(2000, 1, 1)
    moment = parser.parse(text, default=first)
    if not re.match(r"\d{4}", text) and moment != parser.parse(text, default=first, dayfirst=True):
        raise InvalidError(f"'{text}' could be day-first or month-first. Write it as YYYY-MM-DD.")
    return moment


def seconds(value: object) -> float | None:
    """The time in a property as epoch seconds; None if there is none to read (lint says why)."""
    try:
        return parse_time(value).timestamp() if value else None
    except InvalidError:
        return None


def stamp(moment: datetime) -> str:
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def day(epoch: float) -> str:
    return datetime.fromtimestamp(epoch, UTC).date().isoformat()
