"""Which of the wiki's own pages a source bears on, so that it can be worked into them."""

from collections import Counter

from ..graph.mentions import is_standing_page, mentions, names
from ..index import where
from ..pages.replies import TypedDict
from ..recall.finding import pages_like
from ..store.store import Store

MOST_RELATED = 5
_CANDIDATES = 30
_LEAST_SCORE = 0.5
_NAMED = 0.1  # what it adds to a page's relevance that the source names it, for each of the first few times
_TIMES_THAT_COUNT = 3
_OWN_PAGES = ~where.FROM_OUTSIDE & ~where.of_type("source", "session")


class Related(TypedDict):
    path: str
    title: str


def related_pages(store: Store, source: str) -> list[Related]:
    page = store.page(source)
    named: Counter[str] = Counter()
    for name in mentions(store.db, page.body):
        named.update(names(store.db)[name])
    hits = [hit for hit in pages_like(store, page, _OWN_PAGES, _CANDIDATES) if not is_standing_page(hit.page.path)]
    scores = {hit.page.path: hit.relevance + _NAMED * min(named[hit.page.path], _TIMES_THAT_COUNT) for hit in hits}
    best = sorted((hit.page for hit in hits if scores[hit.page.path] >= _LEAST_SCORE), key=lambda p: -scores[p.path])
    return [{"path": other.path, "title": other.title} for other in best[:MOST_RELATED]]
