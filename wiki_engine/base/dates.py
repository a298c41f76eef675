"""Dates as people type them, and as pages store them.

Days are the user's own: a date or time that names no zone is in this machine's. Moments that the wiki
records are stamped in UTC.
"""

import re
from datetime import UTC, date, datetime, timedelta
from functools import partial
from typing import NamedTuple

from .errors import InvalidError

MONTHS = "january february march april may june july august september october november december".split()
DAY = 86_400
LONGEST_DATE = 60  # characters

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_TIME_OF_DAY = re.compile(r":|\d[T ]\d\d(?:\d\d){0,2}(?:Z|[+-]\d+)$|\dT\d|\d ?[ap]\.?m\b", re.I)
# What a date leaves unsaid is taken from a default, so reading it with two shows what it says.
_DEFAULT, _OTHER_DEFAULT = datetime(2000, 1, 1), datetime(2000, 3, 2)


class Span(NamedTuple):
    """The first and the last instant of a period, in epoch seconds."""

    first: float
    last: float


def parse_time(value: object) -> datetime:
    """Read a date or time, and give it in UTC. Ambiguous and impossible ones are refused."""
    text = str(value).strip()
    try:
        return zoned(_parse(text)).astimezone(UTC)
    except (ValueError, OverflowError):
        raise InvalidError(f"'{text[:LONGEST_DATE]}' is not a date. Write it as YYYY-MM-DD.") from None


def _parse(text: str, default: datetime = _DEFAULT) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        if len(text) > LONGEST_DATE or not re.search(r"\d{4}", text):
            raise
    from dateutil import parser

    # A zone's name without an offset is passed over, where dateutil would print a warning.
    parse = partial(parser.parse, text, default=default, tzinfos=lambda name, offset: offset)
    moment = parse()
    if not re.match(r"\d{4}", text) and moment != parse(dayfirst=True):
        raise InvalidError(f"'{text}' could be day-first or month-first. Write it as YYYY-MM-DD.")
    return moment


def span(value: object) -> Span:
    """The whole period that a text names: `2026` a year, `2026-03` a month, `2026-03-04` a day, a time an instant."""
    text, first = str(value).strip(), parse_time(value).timestamp()
    if _TIME_OF_DAY.search(text):
        return Span(first, first)
    start, other = _parse(text), _parse(text, _OTHER_DEFAULT)
    try:
        if start.month != other.month:
            following = start.replace(year=start.year + 1)
        elif start.day != other.day:
            following = (start + timedelta(days=31)).replace(day=1)
        else:
            following = start + timedelta(days=1)
    except (ValueError, OverflowError):
        return Span(first, float("inf"))  # it lasts to the end of the calendar
    return Span(first, zoned(following).timestamp() - 0.001)


def seconds(value: object) -> float | None:
    """The time in a property as epoch seconds; None if there is none to read (lint says why)."""
    try:
        return parse_time(value).timestamp() if value else None
    except InvalidError:
        return None


def zoned(moment: datetime) -> datetime:
    """A moment with its zone, which is the user's own if it has none."""
    if moment.tzinfo:
        return moment
    try:
        return moment.astimezone()
    except (OSError, OverflowError, ValueError):  # beyond the years for which the system knows the zone
        return moment.replace(tzinfo=UTC)


def local(epoch: float) -> datetime:
    """What the user's clock and calendar showed at that time, with no zone attached."""
    try:
        return datetime.fromtimestamp(epoch)
    except (OSError, OverflowError, ValueError):
        return (_EPOCH + timedelta(seconds=epoch)).replace(tzinfo=None)


def midnight(calendar_day: date) -> float:
    """When that day begins for the user."""
    return zoned(datetime(calendar_day.year, calendar_day.month, calendar_day.day)).timestamp()


def day(epoch: float) -> str:
    """The user's day at that time, as YYYY-MM-DD."""
    return local(epoch).date().isoformat()


def on_the_clock(moment: datetime) -> datetime:
    """A moment as the user's clock shows it. One that comes with a zone other than UTC says itself where they are."""
    return moment if moment.utcoffset() else local(moment.timestamp())


def day_of(moment: datetime) -> str:
    return on_the_clock(moment).date().isoformat()


def stamp(moment: datetime) -> str:
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def as_stored(value: object) -> str:
    """A typed date as a page keeps it: a day stays a day, and a time is stamped."""
    moment = parse_time(value)
    return stamp(moment) if _TIME_OF_DAY.search(str(value)) else day(moment.timestamp())


def zone() -> str:
    """Changes when the machine's time zone does, but not when summer time begins."""
    return " ".join(str(midnight(date(2025, month, 1))) for month in (1, 7))
