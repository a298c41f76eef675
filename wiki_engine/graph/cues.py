"""Phrases such as "depends on", which say how a page relates to one that it names."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..base import paths
from ..index.database import Database
from ..pages.kinds import KINDS
from ..pages.page import Page
from ..text.terms import stem, words
from .mentions import Name, mentions

_PHRASES = {
    "depends_on": r"depends? on|relies on|rely on|requires?|needs?|built on|because of|caused by",
    "required_by": r"required by|needed by|used by",
    "extends": r"extends?|builds? on|based on|adds? to",
    "supersedes": r"replaces|supersedes",
    "contradicts": r"contradicts|contrary to|conflicts with",
    "references": r"see(?: also)?|refer to|described in|learn more about|read about",
}
_CUE = re.compile("|".join(rf"\b(?P<{relation}>{phrases})\b" for relation, phrases in _PHRASES.items()), re.I)
# Words that may stand between a subject and its cue, or a cue and its object, and leave the statement as it is.
_FILLERS = frozenset("a an the our this these is are was also still heavily directly mainly now".split())
_CAUSES = ("because of", "caused by")
_REACH = 120  # characters on each side of a cue
_OBJECT_WORDS = 5


class Cue(NamedTuple):
    relation: str
    phrase: str


def cues(db: Database, page: Page, prose: str) -> Iterator[tuple[Name, Cue]]:
    """Each name that follows a cue. A typed relation needs the page itself as the subject of the sentence."""
    for found in _CUE.finditer(prose):
        relation = found.lastgroup or "references"
        before = re.split(r"[.!?]\s|[\n|]", prose[max(found.start() - _REACH, 0) : found.start()])[-1]
        after = re.split(r"[.,;\n]", prose[found.end() : found.end() + _REACH])[0]
        name = next(mentions(db, " ".join(after.split()[:_OBJECT_WORDS])), None)
        if name is None:
            continue
        if relation == "references" or (_opens_with(after, name) and _is_the_subject(page, before, found[0])):
            yield name, Cue(relation, found[0])


def _bare(text: str) -> Name:
    return tuple(stem(word) for word in words(text) if word not in _FILLERS)


def _opens_with(text: str, name: Name) -> bool:
    return _bare(text)[:1] == name[:1] or tuple(map(stem, words(text)))[:1] == name[:1]


def _is_the_subject(page: Page, before: str, phrase: str) -> bool:
    """As in "Refunds depend on…", or a bare "Depends on: …". In "well, that depends on…" it is not."""
    if page.type in KINDS and phrase.lower() in _CAUSES:
        return True  # a fact's page is its statement
    if not words(before):
        return phrase[0].isupper() and phrase.lower() not in ("need", "require", "extend", "add to", *_CAUSES)
    subject = _bare(before)
    own_names = [page.title, paths.stem(page.path), *page.aliases, "page"]
    return bool(subject) and subject in map(_bare, own_names)
