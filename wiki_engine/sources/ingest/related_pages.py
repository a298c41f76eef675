"""Which of the wiki's own pages a source bears on, so that it can be worked into them."""

from collections import Counter

from ...base.replies import TypedDict
from ...graph.mentions import is_standing_page, mentions, names
from ...index import where
from ...recall.hits import Hit
from ...recall.ranking.request import FLOOR
from ...recall.recall import pages_like
from ...store.store import Store

MOST_RELATED = 5
_CANDIDATES = 30
_NAMED = 0.06  # what it adds to a page's relevance that the source names it, for each of the first few times
_TIMES_THAT_COUNT = 3
_IN_TITLE = 0.2
_OWN_PAGES = ~where.FROM_OUTSIDE & ~where.of_type("source", "session")


class Related(TypedDict):
    path: str
    title: str


def related_pages(store: Store, source: str) -> list[Related]:
    page = store.page(source)
    in_text, in_title = _named(store, page.body), _named(store, page.title)

    def score(hit: Hit) -> float:
        times = min(in_text[hit.page.path], _TIMES_THAT_COUNT)
        return hit.relevance + _NAMED * times + (_IN_TITLE if hit.page.path in in_title else 0)

    hits = sorted(pages_like(store, page, _OWN_PAGES, _CANDIDATES), key=score, reverse=True)
    best = [hit.page for hit in hits if score(hit) >= FLOOR and not is_standing_page(hit.page.path)]
    return [{"path": other.path, "title": other.title} for other in best[:MOST_RELATED]]


def _named(store: Store, text: str) -> Counter[str]:
    """How often a text names each page."""
    return Counter(path for name in mentions(store.db, text) for path in names(store.db)[name])
