"""What a query asks for: its terms, phrases, period and intent."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal

from ..pages import dates, limits
from ..pages.errors import InvalidError
from ..pages.terms import STOP_WORDS, analyse, fold, prefixes, words

Intent = Literal["why", "when", "entity", "general"]
Period = tuple[float, float]

MAX_TERMS = 96
_IDENTIFIER = re.compile(r"\w[_/]\w|[a-z]{2}[A-Z][a-z]|\w\.\w{2}|\d\.\d|[A-Za-z]-?\d|\w(?:\+\+|#|::|\(\))|(?<!\S)--\w")
_INTENTS: dict[Intent, str] = {
    "why": r"\b(why|reasons?|rationale|how come|what (caused|led to))\b",
    "when": r"^when\b|\b(timeline|what happened|history of)\b",
    "entity": r"^(who|what) (is|are|was|were) (\S+ ?){1,3}$|\b(tell me|know|everything) about\b",
}
_MONTH = "|".join(f"{name}|{name[:3]}" for name in dates.MONTHS)
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()
_COUNTS = dict(zip("one two three four five six seven eight nine ten".split(), range(1, 11), strict=True))
_COUNTS |= {"a": 1, "an": 1, "a couple of": 2, "a few": 3, "few": 3}
_UNIT_DAYS = {"day": 1, "week": 7, "weekend": 7, "month": 30, "year": 365}
_COUNT, _UNIT = rf"(\d{{1,3}}|{'|'.join(_COUNTS)})", f"({'|'.join(_UNIT_DAYS)})s?"
_AGO = f"{_COUNT} {_UNIT} ago"
# Time counted back from today sets the period. Its words are not searched for: a page of that time does not use them.
_COUNTED_TIME = re.compile(rf"(?i)\b(?:{_AGO}|(?:past|last) {_COUNT} {_UNIT}|past {_UNIT})\b")


@dataclass(frozen=True)
class Query:
    text: str
    stems: list[str]
    extras: list[str]
    content: str  # the words that carry meaning
    phrases: list[list[str]]  # the stems of each quoted phrase and identifier
    is_identifier: bool
    period: Period | None
    intent: Intent


def parse_query(text: str, now: float, intent: Intent | None = None) -> Query:
    limits.refuse_past(limits.QUERY_CHARS, len(text), "The query")
    if not text.strip():
        raise InvalidError("The query is empty. Say what to look for.")
    folded = " ".join(fold(text).split())
    quoted = re.findall(r'["“„«]([^"“”«»]+)["”“»]', text) + re.findall(r"`([^`]+)`", text)
    if not quoted and not STOP_WORDS.issuperset(words(timeless := _COUNTED_TIME.sub(" ", text))):
        text = timeless
    chunks = [re.sub(r"['’]s\b", "", chunk) for chunk in text.split()]
    # `IT` and `US` are names, though `it` and `us` are stop words.
    content = [c for c in chunks if not STOP_WORDS.issuperset(words(c)) or (len(c) > 1 and c.isupper())] or chunks
    terms = analyse(" ".join(content))[0].decode().split()[:MAX_TERMS]
    stems, extras = list(dict.fromkeys(_open_ended(terms))), list(dict.fromkeys(prefixes(terms)))
    identifiers = [chunk for chunk in chunks if _IDENTIFIER.search(chunk)]
    phrases = [
        found
        for phrase in [*quoted, *identifiers][:8]
        if (found := _open_ended(analyse(phrase)[0].decode().split()[:32]))
    ]
    detected: Intent = next((name for name, cue in _INTENTS.items() if re.search(cue, folded)), "general")
    is_identifier = len(identifiers) * 2 >= len(content)
    return Query(
        text, stems, extras, " ".join(content), phrases, is_identifier, _period(folded, now), intent or detected
    )


def _open_ended(terms: list[str]) -> list[str]:
    """Without the lone characters that end runs of Chinese, since in a page the run may go on."""
    return [term for before, term in zip(["", *terms], terms, strict=False) if before[1:] != term or term < "\u3400"]


def _period(text: str, now: float) -> Period | None:
    """The time that a query names, if any."""
    today = datetime.fromtimestamp(now, UTC).replace(hour=0, minute=0, second=0, microsecond=0)

    def days_ago(first: float, last: float) -> Period:
        return (today - timedelta(days=first)).timestamp(), (today - timedelta(days=last - 1)).timestamp()

    with suppress(ValueError, OverflowError):
        if named := _calendar_period(text, today):
            return named
        if found := re.search(r"\b(?:today|(yesterday|last night))\b", text):
            return days_ago(1, 1) if found[1] else days_ago(0, 0)
        if found := re.search(rf"\b{_AGO}\b", text):
            unit = _UNIT_DAYS[found[2]]
            middle = unit * (_COUNTS.get(found[1]) or int(found[1]))
            return days_ago(middle + unit // 2, middle - unit // 2)
        if found := re.search(rf"\b(last|past|this) (?:{_COUNT} )?{_UNIT}\b", text):
            unit = _UNIT_DAYS[found[3]]
            if found[2] or found[1] == "past":
                return days_ago(unit * (_COUNTS.get(found[2]) or int(found[2] or 1)), 0)
            elapsed = {1: 0, 7: today.weekday(), 30: today.day - 1, 365: today.timetuple().tm_yday - 1}[unit]
            return days_ago(elapsed, 0) if found[1] == "this" else days_ago(elapsed + unit, elapsed + 1)
        if found := re.search(rf"\b(?:last|on) ({'|'.join(_WEEKDAYS)})\b", text):
            back = (today.weekday() - _WEEKDAYS.index(found[1]) - 1) % 7 + 1
            return days_ago(back, back)
    return None


def _calendar_period(text: str, today: datetime) -> Period | None:
    day = r"(\d\d?)(?:st|nd|rd|th)?"
    spelled = (
        rf"\b(?:(in|during|since|of|last|early|late) )?(?:{day} (?:of )?)?({_MONTH})\b(?: {day}\b)?(?:,? (\d{{4}}))?"
    )
    if found := re.search(r"\b(\d{4})-(\d\d)(?:-(\d\d))?\b", text):
        year, month, date = int(found[1]), int(found[2]), found[3]
    elif found := next((m for m in re.finditer(spelled, text) if any(m.group(1, 2, 4, 5))), None):
        month, date = [name[:3] for name in dates.MONTHS].index(found[3][:3]) + 1, found[2] or found[4]
        year = int(found[5] or today.year - (month > today.month))
    elif found := re.search(r"\b(?:in|during|of) ((?:19|20)\d\d)\b", text):
        first = datetime(int(found[1]), 1, 1, tzinfo=UTC)
        return first.timestamp(), first.replace(year=first.year + 1).timestamp()
    else:
        return None
    first = datetime(year, month, int(date or 1), tzinfo=UTC)
    last = first + timedelta(days=1) if date else (first + timedelta(days=32)).replace(day=1)
    return first.timestamp(), (today + timedelta(days=1) if found[1] == "since" else last).timestamp()
