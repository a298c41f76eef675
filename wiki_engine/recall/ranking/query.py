"""What a query asks for: its terms, phrases, period and intent."""

import re
from dataclasses import dataclass
from typing import Literal

from ...base import limits
from ...base.errors import InvalidError
from ...text.languages import ENGLISH, language_of, without_stop_words
from ...text.periods import Period, find_period
from ...text.terms import STOP_WORDS, fold, is_chinese, prefixes, stems_of, words

Intent = Literal["why", "when", "entity", "general"]

MAX_TERMS = 96
MAX_PHRASES, MAX_PHRASE_TERMS = 8, 32
_IDENTIFIER = re.compile(r"\w[_/]\w|[a-z]{2}[A-Z][a-z]|\w\.\w{2}|\d\.\d|[A-Za-z]-?\d|\w(?:\+\+|#|::|\(\))|(?<!\S)--\w")
_INTENTS: dict[Intent, str] = {
    "why": r"\b(why|reasons?|rationale|how come|what (caused|led to))\b",
    "when": r"^when\b|\b(timeline|what happened|history of)\b",
    "entity": r"^(who|what) (is|are|was|were) (\S+ ?){1,3}$|\b(tell me|know|everything) about\b",
}


@dataclass(frozen=True)
class Query:
    typed: str
    text: str  # without the words that give a time
    language: str
    stems: list[str]
    prefixes: list[str]  # the stems' beginnings, which count as terms too
    content: str  # the words that carry meaning
    phrases: list[list[str]]  # the stems of each quoted phrase and identifier
    minor: frozenset[str]  # the terms that come of its language's stop words, which count for little
    is_identifier: bool
    period: Period | None
    intent: Intent


def parse_query(text: str, now: float, intent: Intent | None = None, language: str = "") -> Query:
    limits.refuse_past(limits.QUERY_CHARS, len(text), "The query")
    if not text.strip():
        raise InvalidError("The query is empty. Say what to look for.")
    typed = text = " ".join(text.split())
    language = language or language_of(text)
    quoted = re.findall(r'["“„«]([^"“”«»]+)["”“»]', text) + re.findall(r"`([^`]+)`", text)
    period, timeless = find_period(text, now)
    if not quoted and not STOP_WORDS.issuperset(words(timeless)):
        text = timeless
    chunks = [re.sub(r"['’]s\b", "", chunk) for chunk in text.split()]
    content = [chunk for chunk in chunks if _carries_meaning(chunk)] or chunks
    terms = stems_of(" ".join(content))[:MAX_TERMS]
    identifiers = [chunk for chunk in chunks if _IDENTIFIER.search(chunk)]
    phrases = [_open_ended(stems_of(phrase)[:MAX_PHRASE_TERMS]) for phrase in [*quoted, *identifiers][:MAX_PHRASES]]
    telling = " ".join(content) if language == ENGLISH else without_stop_words(" ".join(content), language)
    major = stems_of(telling)
    return Query(
        typed=typed,
        text=text,
        language=language,
        stems=list(dict.fromkeys(_open_ended(terms))),
        prefixes=list(dict.fromkeys(prefixes(terms))),
        content=telling if major else " ".join(content),
        phrases=[phrase for phrase in phrases if phrase],
        minor=frozenset({*terms, *prefixes(terms)} - {*major, *prefixes(major)} if language != ENGLISH else ()),
        is_identifier=len(identifiers) * 2 >= len(content),
        period=period,
        intent=intent or intent_of(typed),
    )


def intent_of(text: str) -> Intent:
    folded = fold(text)
    return next((name for name, cue in _INTENTS.items() if re.search(cue, folded)), "general")


def _carries_meaning(chunk: str) -> bool:
    is_acronym = len(chunk) > 1 and chunk.isupper()  # `IT` and `US` are names, though `it` and `us` are stop words
    return is_acronym or not STOP_WORDS.issuperset(words(chunk))


def _open_ended(terms: list[str]) -> list[str]:
    """Without the lone characters that end runs of Chinese, since in a page the run may go on."""
    pairs = zip(["", *terms], terms, strict=False)
    return [term for before, term in pairs if before[1:] != term or not is_chinese(term[0])]
