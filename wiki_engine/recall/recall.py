"""The operations that find pages by what they are about: recall and similar."""

import json
import math
from collections import Counter
from typing import Annotated, NotRequired, Unpack

from ..base.caller import notify
from ..base.errors import WikiError
from ..base.fields import Between, Limit
from ..index import where
from ..index.queries.passages import corpus_size, frequencies
from ..index.where import Filters
from ..models.llm import ask
from ..pages.frontmatter import as_list
from ..pages.page import Page
from ..privacy.mask import masked
from ..store.past import as_it_was
from ..store.store import Store
from ..store.wikis import PERSONAL
from ..store.workspace import sessions_elsewhere
from ..text.terms import STOP_WORDS, content_stems, rarity, stem, words
from .budget import Hits, within_budget
from .hits import Hit, describe
from .ranking.query import Intent, parse_query
from .ranking.request import FLOOR, Method, Search

REPHRASE_SECONDS = 3
REPHRASED_CHARS = 300
# A page's likes are found by its most telling words, of the commonest in its opening.
SAMPLE_CHARS, COMMON_WORDS, TELLING_WORDS = 20_000, 100, 24
TOKENS_PER_SIMILAR = 300
Budget = Annotated[int, Between(20, 1_000_000)]
Offset = Annotated[int, Between(0, 2000)]


class Recalled(Hits):
    relevant: bool
    total: NotRequired[int]  # with `offset`: at least this many hits can be paged through


def recall(
    store: Store,
    query: str,
    *,
    limit: Limit = 10,
    offset: Offset | None = None,
    per_page: Limit | None = None,
    max_tokens: Budget = 6000,
    method: Method = "hybrid",
    intent: Intent | None = None,
    follow_edges: bool = True,
    as_of: str | None = None,
    include_inactive: bool = False,
    relevant_only: bool = False,
    explain: bool = False,
    wikis: list[str] | str | None = None,
    **filters: Unpack[Filters],
) -> Recalled:
    """Find what the wiki knows, best first. Call it before answering from memory or asking the user again.

    Only current beliefs are served: a superseded page gives way to its successor.

    Args:
        query: A question, words, an identifier or a "quoted phrase".
        limit: Most hits.
        offset: Hits to skip.
        per_page: Most hits from one page.
        max_tokens: Budget for the hits.
        method: Force keywords or vectors alone.
        intent: Which edges to follow from the best hits; detected if left out.
        follow_edges: Also bring the pages that the best hits lead to.
        as_of: As the wiki was at this time.
        include_inactive: Also superseded, forgotten and pending pages.
        relevant_only: Leave out hits below the relevance floor.
        explain: Show each score's signals.
        wikis: Which of the user's wikis to search, or "all"; this and the personal one if left out.
    """
    from .ranking.rank import rank_across

    start = offset or 0

    def find(store: Store, text: str) -> list[Hit]:
        searched = store.wikis.searched(as_list(wikis))
        # The sessions of the user's other projects are searched only where the personal wiki is asked for by name.
        personal_scope = ~sessions_elsewhere(store) if PERSONAL in searched and not wikis else where.EVERY_PAGE
        search = Search(
            parse_query(text, store.now, intent),
            where.from_request(filters),
            limit=limit if offset is None else start + limit + 1,  # one more shows whether there is a next page
            per_page=per_page,
            method=method,
            include_inactive=include_inactive,
            follow_links=follow_edges,
            least_relevance=FLOOR if relevant_only else 0,
            personal_scope=personal_scope,
        )
        return rank_across(searched, search)

    with as_it_was(store, as_of) as then:
        hits = find(then, query)
        clearer = "" if _any_relevant(hits) else _rephrased(store, query)
        if clearer and _any_relevant(others := find(then, clearer)):
            hits = others
            notify(f"Nothing matched as asked; these hits are for: {clearer}")
    if hits and not _any_relevant(hits):
        notify("Nothing in the wiki is clearly about this; these are only the nearest passages.")
    shown = [describe(hit, then.now, explain) for hit in hits[start : start + limit]]
    fitted = within_budget(shown, max_tokens, content_stems(query))
    reply = Recalled(hits=fitted["hits"], relevant=_any_relevant(hits))
    if "truncated" in fitted:
        reply["truncated"] = True
    if offset is not None:
        reply["total"] = len(hits)
    return reply


def _any_relevant(hits: list[Hit]) -> bool:
    return any(hit.relevance >= FLOOR for hit in hits)


def _rephrased(store: Store, query: str) -> str:
    """A language model's clearer wording, if one is set up and answers in time."""
    if not store.settings.llm_url or store.settings.llm_command:  # a command takes too long to start
        return ""
    prompt = (
        "Rewrite this search query with clearer keywords: "
        f'{json.dumps(masked(store.settings, query))}. Reply as {{"query": "..."}}.'
    )
    try:
        clearer = ask(store.settings, prompt, REPHRASE_SECONDS).get("query")
    except WikiError:
        return ""
    return " ".join(clearer.split())[:REPHRASED_CHARS] if isinstance(clearer, str) else ""


def similar(store: Store, path: str, *, limit: Limit = 10) -> Hits:
    """Find the pages most like one page. Call it to spot overlap, or pages worth linking.

    Args:
        path: The page.
        limit: Most hits.
    """
    page = store.page(store.locate(path))
    shown = [describe(hit, store.now) for hit in pages_like(store, page, where.EVERY_PAGE, limit)]
    return within_budget(shown, TOKENS_PER_SIMILAR * limit, list(map(stem, _telling_words(store, page))))


def pages_like(store: Store, page: Page, scope: where.PageFilter, limit: int) -> list[Hit]:
    """One hit for each of the other pages that are most like this one."""
    from .ranking.rank import rank

    query = parse_query(" ".join(_telling_words(store, page)) or page.title, store.now, "general")
    return rank(store, Search(query, scope & ~where.at_paths([page.path]), limit, per_page=1, follow_links=False))


def _telling_words(store: Store, page: Page) -> list[str]:
    """The words that are frequent in a page and rare in the wiki."""
    text = f"{page.title} {page.body[:SAMPLE_CHARS]}"
    counts = dict(Counter(word for word in words(text) if word not in STOP_WORDS).most_common(COMMON_WORDS))
    in_wiki, total = frequencies(store.db, [stem(word) for word in counts]), corpus_size(store.db).passages
    weights = {word: math.sqrt(count) * rarity(in_wiki[stem(word)], total) for word, count in counts.items()}
    return sorted(weights, key=lambda word: -weights[word])[:TELLING_WORDS]
