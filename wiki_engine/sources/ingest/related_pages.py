"""Which of the wiki's own pages a source bears on, so that it can be worked into them."""

from collections import Counter
from itertools import groupby
from typing import NotRequired

from ...base.phrases import shortened
from ...base.replies import TypedDict
from ...graph.mentions import is_standing_page, mentions, names
from ...index import where
from ...index.queries.records import Record
from ...pages.frontmatter import new_header
from ...pages.links import plain
from ...pages.page import Page
from ...recall.hits import Hit
from ...recall.ranking.request import FLOOR
from ...recall.recall import pages_like
from ...store.store import Store
from ..outline import outline

MOST_RELATED, MOST_PARTS = 5, 20
_NAME_CHARS = 60
_CANDIDATES = 30
_NAMED = 0.06  # what it adds to a page's relevance that the source names it, for each of the first few times
_TIMES_THAT_COUNT = 3
_IN_TITLE = 0.2
_OWN_PAGES = ~where.FROM_OUTSIDE & ~where.of_type("session")


class RelatedPage(TypedDict):
    path: str
    title: str
    part: NotRequired[str]  # of the source, if only that bears on the page


def related_pages(store: Store, source: str) -> list[RelatedPage]:
    """Those of the whole, and then one more for each of its parts, since a digest is about many things."""
    page = store.page(source)
    found = {other.path: RelatedPage(path=other.path, title=other.title) for other in _best(store, page)}
    for name, text in _parts(page)[:MOST_PARTS]:
        part = Page(source, f"{new_header({'title': name})}{text}".encode())
        for other in _best(store, part)[:1]:
            found.setdefault(other.path, RelatedPage(path=other.path, title=other.title, part=name))
    return list(found.values())


def _parts(page: Page) -> list[tuple[str, str]]:
    """Each with a name: its items, rows and paragraphs if they are few; or else its sections, as fine as may be."""
    blocks = outline(page.body)
    said = [text for block in blocks if block.shape not in ("heading", "code") for text in block.items or [block.text]]
    cuts = [[(shortened(plain(text), _NAME_CHARS), text) for text in said]]
    for depth in (3, 2, 1):
        runs = groupby(blocks, key=lambda block: block.headings[:depth])
        sections = [(names[-1], "\n\n".join(block.source for block in run)) for names, run in runs if names]
        # Where each section says one thing, its heading is the better name.
        cuts.insert(0 if len(sections) >= len(said) else len(cuts), sections)
    several = [parts for parts in cuts if len(parts) > 2]
    return next((parts for parts in several if len(parts) <= MOST_PARTS), min(several, key=len, default=[]))


def _best(store: Store, page: Page) -> list[Record]:
    in_text, in_title = _named(store, page.body), _named(store, page.title)

    def score(hit: Hit) -> float:
        times = min(in_text[hit.page.path], _TIMES_THAT_COUNT)
        return hit.relevance + _NAMED * times + (_IN_TITLE if hit.page.path in in_title else 0)

    hits = sorted(pages_like(store, page, _OWN_PAGES, _CANDIDATES), key=score, reverse=True)
    return [hit.page for hit in hits if score(hit) >= FLOOR and not is_standing_page(hit.page.path)][:MOST_RELATED]


def _named(store: Store, text: str) -> Counter[str]:
    """How often a text names each page."""
    return Counter(path for name in mentions(store.db, text) for path in names(store.db)[name])
