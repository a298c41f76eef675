"""The time that a query names, in English or as an ISO date."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple

from ..base import dates

_MONTH = "|".join(f"{name}|{name[:3]}" for name in dates.MONTHS)
_DAY_OF_MONTH = r"(\d\d?)(?:st|nd|rd|th)?"
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()
_COUNTS = dict(zip("one two three four five six seven eight nine ten".split(), range(1, 11), strict=True))
_COUNTS |= {"a": 1, "an": 1, "a couple of": 2, "a few": 3, "few": 3}
_UNIT_DAYS = {"day": 1, "week": 7, "weekend": 7, "month": 30, "year": 365}
_COUNT = rf"(\d{{1,3}}|{'|'.join(_COUNTS)})"
_UNIT = f"({'|'.join(_UNIT_DAYS)})s?"
_BOUND = re.compile(r"\b(since|after|before|until|till|prior to|between|from) (?:the )?$", re.I)
_UP_TO = re.compile(r" (?:and|to|until|till|through) (?:the )?", re.I)
# A bare month, year or weekday is a time only after one of these: "may", "2048" and "Sunday" are other things too.
_LEADS_TO_A_TIME = re.compile(
    r"\b(?:in|on|during|of|last|early|late|since|after|before|until|till|between|from|through) $", re.I
)
_DAYS_AHEAD = {"day before yesterday": -2, "yesterday": -1, "last night": -1, "today": 0, "tonight": 0, "tomorrow": 1}
_DAYS_AHEAD |= {"day after tomorrow": 2}
_FROM_THE_DAY = re.compile(rf"\b(?:{'|'.join(_DAYS_AHEAD)}|in {_COUNT} (day|week)s?)\b", re.I | re.A)


class Period(NamedTuple):
    """In epoch seconds. A strict one has bounds that the query stated, as in "since March"."""

    first: float
    last: float
    is_strict: bool = False


class Days(NamedTuple):
    first: date
    following: date  # the day after the last
    is_counted: bool = False  # back from today, in words that a page of that time does not use


def find_period(text: str, now: float) -> tuple[Period | None, str]:
    """The period that a text names, and the text without the words that only serve to name it."""
    today = dates.local(now).date()
    if not (found := _first_time(text, today)):
        return None, text
    start, end, days = found
    first, last = dates.midnight(days.first), dates.midnight(days.following)
    bound = _BOUND.search(text[:start])
    word = bound[1].lower() if bound else ""
    joint = _UP_TO.match(text, end) if word in ("between", "from", "since") else None
    if joint and (second := _first_time(f"until {text[joint.end() :]}", today)) and second[0] == len("until "):
        period = Period(first, dates.midnight(second[2].following), is_strict=True)
        end = joint.end() + second[1] - second[0]
    elif word in ("since", "after"):
        period = Period(first if word == "since" else last, math.inf, is_strict=True)
    elif word in ("before", "prior to", "until", "till"):
        period = Period(-math.inf, last if word in ("until", "till") else first, is_strict=True)
    else:
        return Period(first, last), f"{text[:start]} {text[end:]}" if days.is_counted else text
    return period, f"{text[: bound.start() if bound else start]} {text[end:]}"


def days_meant(text: str, said_at: float | None, now: float) -> str:
    """The dates of words such as "tomorrow" in a text of an earlier day, as in "tomorrow = 2031-03-13"."""
    if not said_at or dates.day(said_at) >= dates.day(now):
        return ""
    meant = {}
    for found in _FROM_THE_DAY.finditer(text):
        days = _count(found[1]) * _UNIT_DAYS[found[2].casefold()] if found[1] else _DAYS_AHEAD.get(found[0].lower(), 0)
        meant[found[0].lower()] = dates.local(said_at).date() + timedelta(days=days)
    return ", ".join(f"{words} = {day}" for words, day in meant.items())


def _first_time(text: str, today: date) -> tuple[int, int, Days] | None:
    """Where the words start and end, and the days that they name. The earliest words win, then the longest."""
    times = []
    for pattern, read in _READERS:
        for found in re.finditer(rf"\b{pattern}\b", text, re.I):
            with suppress(ValueError, OverflowError):
                if days := read(found, today):
                    times.append((found.start(), found.end(), days))
                    break
    return min(times, key=lambda time: (time[0], -time[1]), default=None)


def _is_led_to(found: re.Match[str]) -> bool:
    return bool(_LEADS_TO_A_TIME.search(found.string[max(found.start() - 10, 0) : found.start()]))


def _calendar(year: int, month: int, day: str | None) -> Days:
    first = date(year, month, int(day or 1))
    return Days(first, first + timedelta(days=1) if day else (first + timedelta(days=31)).replace(day=1))


def _iso(found: re.Match[str], today: date) -> Days:
    return _calendar(int(found[1]), int(found[2]), found[3])


def _month(found: re.Match[str], today: date) -> Days | None:
    day, year = found[1] or found[3], found[4]
    if not (day or year or _is_led_to(found)):
        return None
    month = [name[:3] for name in dates.MONTHS].index(found[2][:3].lower()) + 1
    latest_year = today.year if month <= today.month else today.year - 1
    return _calendar(int(year or latest_year), month, day)


def _year(found: re.Match[str], today: date) -> Days | None:
    return Days(date(int(found[0]), 1, 1), date(int(found[0]) + 1, 1, 1)) if _is_led_to(found) else None


def _days_ago(today: date, first: int, last: int, is_counted: bool = False) -> Days:
    return Days(today - timedelta(days=first), today - timedelta(days=last - 1), is_counted)


def _count(word: str) -> int:
    return _COUNTS.get(word.lower()) or int(word)


def _ago(found: re.Match[str], today: date) -> Days:
    unit = _UNIT_DAYS[found[2].lower()]
    middle = unit * _count(found[1])
    return _days_ago(today, middle + unit // 2, middle - unit // 2, is_counted=True)


def _this_or_last(found: re.Match[str], today: date) -> Days:
    which, count, unit = found[1].lower(), found[2], found[3].lower()
    if count or which == "past":
        return _days_ago(today, _UNIT_DAYS[unit] * _count(count or "1"), 0, is_counted=True)
    start = _start_of(unit, today)
    if which == "this":
        return Days(start, today + timedelta(days=1))
    return Days(_start_of(unit, start - timedelta(days=1)), start)


def _start_of(unit: str, day: date) -> date:
    monday = day - timedelta(days=day.weekday())
    return {"day": day, "month": day.replace(day=1), "year": day.replace(month=1, day=1)}.get(unit, monday)


def _weekday(found: re.Match[str], today: date) -> Days | None:
    back = (today.weekday() - _WEEKDAYS.index(found[2].lower()) - 1) % 7 + 1
    return _days_ago(today, back, back) if found[1] or _is_led_to(found) else None


_READERS: list[tuple[str, Callable[[re.Match[str], date], Days | None]]] = [
    (r"(\d{4})-(\d\d)(?:-(\d\d))?", _iso),
    (rf"(?:{_DAY_OF_MONTH} (?:of )?)?({_MONTH})\b(?: {_DAY_OF_MONTH}\b)?(?:,? (\d{{4}}))?", _month),
    (r"(?:19|20)\d\d", _year),
    ("today", lambda _, today: _days_ago(today, 0, 0)),
    ("(?:yesterday|last night)", lambda _, today: _days_ago(today, 1, 1)),
    (f"{_COUNT} {_UNIT} ago", _ago),
    (f"(last|past|this) (?:{_COUNT} )?{_UNIT}", _this_or_last),
    (f"(last )?({'|'.join(_WEEKDAYS)})", _weekday),
]
