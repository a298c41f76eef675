"""Where a text names a page by its title or an alias."""

import math
import re
from collections.abc import Iterator
from functools import lru_cache

from ..base import paths
from ..index import where
from ..index.current import Current
from ..index.database import Database
from ..index.queries.records import Record, aliases, titles
from ..pages.kinds import KINDS
from ..text.terms import STOP_WORDS, stems_of, words

SHORTEST = 3  # letters in a name
LONGEST = 6  # words in a name
NAMES_KEPT = 50_000  # every change lists the names again, and stemming them is most of that work

NOT_ON_A_THING = (*KINDS, "session", "event", "source", "diary", "skill", "canvas", "base")
_MADE_FROM_OTHERS = ("origin", "derived_from", "conflict_of")
_DATED = re.compile(r"\d{4}-(?:\d\d|[WQ]\d)|\b(?:0\d|1[0-2])-[0-3]\d\b|\b20\d{6}\b")

# The other version of a page in conflict is that page, and will be gone once the two are settled.
LINKABLE = where.CANONICAL & where.MARKDOWN & ~where.of_type("session") & ~where.has_property("conflict_of")
Name = tuple[str, ...]


def is_standing_page(path: str) -> bool:
    """Whether a page is part of the wiki's furniture, which nothing need link to."""
    return bool(paths.OWN_PAGES.fullmatch(path.lower())) or f"/{path}".lower().endswith("/readme.md")


def is_dated(path: str) -> bool:
    """Whether its name shows a page to be the record of a day, such as a report."""
    return bool(_DATED.search(paths.stem(path)))


def is_about_a_thing(page: Record) -> bool:
    """Facts, records of a day and copies of sources may well share their subject with another page."""
    if page.type in NOT_ON_A_THING or is_standing_page(page.path) or is_dated(page.path):
        return False
    return not any(name in page.props for name in _MADE_FROM_OTHERS)


def names(db: Database) -> dict[Name, list[str]]:
    """The pages that each name can mean. Facts and sessions are statements and events, not things with names."""

    def collect() -> dict[Name, list[str]]:
        # Only pages that are current with no end in sight, whatever the time, are worth a new link.
        lasting = Current(db, math.inf).filter(LINKABLE & (~where.FACTS | where.has_property("aliases")))
        rows = list(titles(db, lasting & ~where.of_type(*KINDS)).items())
        rows += [(path, paths.stem(path)) for path, _ in rows if not path.endswith("/overview.md")]
        rows += aliases(db, lasting)
        found: dict[Name, list[str]] = {}
        for path, text in rows:
            if (name := _as_name(text)) and not is_standing_page(path):
                known = found.setdefault(name, [])
                if path not in known:
                    known.append(path)
        return found

    return db.memo("names", collect)


@lru_cache(maxsize=NAMES_KEPT)
def _as_name(text: str) -> Name:
    """Empty where meeting these words in a text says nothing."""
    parts = words(text)
    can_be_told_apart = len(text) >= SHORTEST and len(parts) <= LONGEST and not STOP_WORDS.issuperset(parts)
    return tuple(stems_of(text)) if can_be_told_apart else ()


def mentions(db: Database, text: str) -> Iterator[Name]:
    """Each name in the text, the longest where they overlap."""
    known = names(db)
    openers = db.memo("openers", lambda: {name[0] for name in known})
    stems, reached = stems_of(text), 0
    for at, first in enumerate(stems):
        if first in openers and at >= reached:
            spans = (tuple(stems[at : at + size]) for size in range(LONGEST, 0, -1))
            if name := next((span for span in spans if span in known), None):
                reached = at + len(name)
                yield name


def mentioned(db: Database, text: str) -> list[str]:
    """The pages that a text names beyond doubt."""
    return list(dict.fromkeys(pages[0] for name in mentions(db, text) if len(pages := names(db)[name]) == 1))
