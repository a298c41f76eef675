"""The operations that find pages by what they are about: recall and similar."""

import json
from collections import Counter
from typing import Annotated, Literal, Unpack

from ..index import where
from ..index.passages import corpus_size, frequencies, rarity
from ..index.where import Filters, end_of
from ..models.llm import ask
from ..pages.caller import notify
from ..pages.errors import WikiError
from ..pages.fields import Between, Limit
from ..pages.frontmatter import as_list
from ..pages.terms import STOP_WORDS, content_stems, stem, words
from ..store.masked import masked
from ..store.store import Reply, Store
from .hits import Hit, describe, within_budget
from .query import Intent, parse_query

REPHRASE_SECONDS = 3
Method = Literal["hybrid", "keyword", "vector"]
Budget = Annotated[int, Between(20, 1_000_000)]


def recall(
    store: Store,
    query: str,
    *,
    limit: Limit = 10,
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
) -> Reply:
    """Find what the wiki knows, best first. Call it before answering from memory or asking the user again.

    Only current beliefs are served: a superseded page gives way to its successor.

    Args:
        query: A question, words, an identifier or a "quoted phrase".
        limit: Most hits.
        per_page: Most hits from one page.
        max_tokens: Budget for the hits.
        method: Force keywords or vectors alone.
        intent: Which edges to follow from the best hits; detected if left out.
        follow_edges: Also bring the pages that the best hits lead to.
        as_of: What was true at this date.
        include_inactive: Also superseded, forgotten and pending pages.
        relevant_only: Leave out hits below the relevance floor.
        explain: Show each score's signals.
        wikis: Which of the user's wikis to search, or "all"; this and the personal one if left out.
    """
    from .ranking import FLOOR, Search, rank_across

    moment = end_of(as_of) if as_of else None
    layers = store.wikis.searched(as_list(wikis))

    def find(text: str) -> list[Hit]:
        asked = parse_query(text, store.now if moment is None else moment, intent)
        scope = where.from_request(filters)
        return rank_across(
            layers, Search(asked, scope, limit, per_page, method, moment, include_inactive, follow_edges)
        )

    hits = find(query)
    if not any(hit.relevance >= FLOOR for hit in hits) and (clearer := _rephrased(store, query)):
        others = find(clearer)
        if any(hit.relevance >= FLOOR for hit in others):
            hits = others
            notify(f"Nothing matched as asked; these hits are for: {clearer}")
    is_relevant = any(hit.relevance >= FLOOR for hit in hits)
    if relevant_only:
        hits = [hit for hit in hits if hit.relevance >= FLOOR]
    if hits and not is_relevant:
        notify("Nothing in the wiki is clearly about this; these are only the nearest passages.")
    described = [describe(hit, store.now if moment is None else moment, explain) for hit in hits]
    return within_budget(described, max_tokens, content_stems(query)) | {"relevant": is_relevant}


def _rephrased(store: Store, query: str) -> str:
    """A language model's clearer wording, if one is set up and answers in time."""
    if not store.settings.llm_url:
        return ""
    prompt = (
        "Rewrite this search query with clearer keywords: "
        f'{json.dumps(masked(store.settings, query))}. Reply as {{"query": "..."}}.'
    )
    try:
        clearer = ask(store.settings, prompt, REPHRASE_SECONDS).get("query")
    except WikiError:
        return ""
    return " ".join(clearer.split())[:300] if isinstance(clearer, str) else ""


def similar(store: Store, path: str, *, limit: Limit = 10) -> Reply:
    """Find the pages most like one page. Call it to spot overlap, or pages worth linking.

    Args:
        path: The page.
        limit: Most hits.
    """
    from .ranking import Search, rank

    page = store.page(store.locate(path))
    counts = Counter(word for word in words(f"{page.title} {page.body[:20_000]}") if word not in STOP_WORDS)
    common = dict(counts.most_common(100))
    spread, total = frequencies(store.db, [stem(word) for word in common]), corpus_size(store.db).passages
    telling = sorted(common, key=lambda word: -(common[word] ** 0.5) * rarity(spread[stem(word)], total))[:24]
    query = parse_query(" ".join(telling) or page.title, store.now, "general")
    hits = rank(store, Search(query, ~where.at_paths([page.path]), limit, per_page=1, follow_links=False))
    return within_budget([describe(hit, store.now) for hit in hits], 300 * limit, query.stems)
