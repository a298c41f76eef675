"""The pages that a query names, by a title, a file name or an alias."""

import re
from typing import NamedTuple

from ...index.database import Database
from ...index.queries.naming import Name, names_among
from ...pages.entities import entities
from ...text.languages import ENGLISH, without_stop_words
from ...text.terms import STOP_WORDS, is_unspaced, name_key
from .query import Query
from .request import Search

READ_WORDS, LONGEST_NAME = 80, 8  # words, or letters of a script without spaces; a whole query may be a longer name
NAMESAKES, MENTIONED_NAMESAKES = 50, 2
SHORTEST_UNSPACED = 3  # letters; two are as likely a common word as a name
_ASKS_ABOUT = re.compile(r"(?i)^.{0,30}\b(?:tell me|know|everything) about ")
_SET_OFF = re.compile(r'\[\[([^\]|#]+)|["“„«]([^"“”«»]+)["”“»]')
_CAPITALS = re.compile(r"(?:^\w+|\b[a-z]+) (?=((?:[A-Z]\w+ ?)+))")  # "Ask Pepe", "who directed Her"
# A capital that opens a sentence proves nothing, unless what follows makes a subject of it.
_SUBJECT = re.compile(r"(?:^|[.!?] )(\w+(?: [A-Z]\w+)*)(?:['’]s\b| (?:is|was|has)\b| (?:and|or) [A-Z])")


class Named(NamedTuple):
    asked: list[int]  # the query is a name, or asks who or what it is
    mentioned: list[int]


def named_pages(db: Database, search: Search) -> Named:
    """Of names that overlap, the longest counts."""
    query = search.query
    words = name_key(_ASKS_ABOUT.sub("", query.typed).removesuffix(".md")).split()[:READ_WORDS]
    sizes = sorted({len(words), *range(1, LONGEST_NAME + 1)}, reverse=True)
    spans = {(at, at + size): " ".join(words[at : at + size]) for size in sizes for at in range(len(words) - size + 1)}
    known = names_among(db, set(spans.values()) - {""}, search.scope)
    named, taken = Named([], []), set[int]()
    for (start, end), key in spans.items():
        if key in known and taken.isdisjoint(range(start, end)):
            taken.update(range(start, end))
            pages = [name.page for name in known[key]]
            if not named.asked and _only_asks(query, words[:start] + words[end:], key):
                named.asked.extend(pages[:NAMESAKES])
            elif len(pages) <= MENTIONED_NAMESAKES and _is_meant(query, known[key][0]):
                named.mentioned.extend(pages)
    return named


def _only_asks(query: Query, others: list[str], name: str) -> bool:
    """Whether the query's other words say nothing of their own."""
    if not others:
        return True
    if query.intent in ("why", "when") or STOP_WORDS.issuperset(name.split()):
        return False
    if query.language == ENGLISH:
        return STOP_WORDS.issuperset(others)
    rest = ("" if all(map(is_unspaced, others)) else " ").join(others)
    return not without_stop_words(rest, query.language, shortest=1).strip()


def _is_meant(query: Query, name: Name) -> bool:
    """A page called "Settings" is not meant by every prompt with that word. One called "Ana Silva" is."""
    words = name.key.split()
    if all(map(is_unspaced, words)):
        return len(words) >= SHORTEST_UNSPACED
    if len(words) > 1 + (words[0] in ("the", "a", "an")) and name.is_proper:
        return True
    set_off = ["".join(found) for found in _SET_OFF.findall(query.typed)]
    subjects = [found for found in _SUBJECT.findall(query.typed) if found.istitle() and found.lower() not in STOP_WORDS]
    return name.key in map(name_key, [*set_off, *subjects, *_CAPITALS.findall(query.typed), *entities(query.typed)])
