"""The operations that find pages: recall, similar, search and list."""

import json
import time
from collections import Counter
from typing import Annotated, Any, Literal, Unpack

from ..index.records import Filters, condition, end_of, records
from ..models.llm import ask
from ..pages import dates, limits
from ..pages.caller import notify
from ..pages.errors import InvalidError, TooLargeError, WikiError
from ..pages.fields import Between, Limit
from ..pages.frontmatter import as_list
from ..pages.terms import STOP_WORDS, content_stems, stem, words
from ..store.store import Reply, Store
from .hits import Hit, describe, within_budget
from .lookup import Scope, corpus_size, frequencies, rarity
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
    layers = store.layers(as_list(wikis))

    def find(text: str) -> list[Hit]:
        asked = parse_query(text, store.now if moment is None else moment, intent)
        scope = Scope(*condition(filters))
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
        f'{json.dumps(store.mask(query))}. Reply as {{"query": "..."}}.'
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
    spread, total = frequencies(store.db, [stem(word) for word in common]), corpus_size(store.db)[1]
    telling = sorted(common, key=lambda word: -(common[word] ** 0.5) * rarity(spread[stem(word)], total))[:24]
    query = parse_query(" ".join(telling) or page.title, store.now, "general")
    hits = rank(store, Search(query, Scope("p.path != ?", (page.path,)), limit, per_page=1, follow_links=False))
    return within_budget([describe(hit, store.now) for hit in hits], 300 * limit, query.stems)


def search(
    store: Store,
    pattern: str,
    *,
    regex: bool = False,
    case_sensitive: bool = False,
    limit: Limit = 50,
    **filters: Unpack[Filters],
) -> Reply:
    """Find every line that holds an exact text, like grep. For questions, call recall.

    Args:
        pattern: The text.
        regex: Read it as a regular expression.
        case_sensitive: Match letter case.
        limit: Most matches.
    """
    import regex as engine

    limits.refuse_past(limits.QUERY_CHARS, len(pattern), "The pattern")
    if not pattern:
        raise InvalidError("The pattern is empty. Say what to look for.")
    if regex and sum(len(count) - 1 for count in engine.findall(r"\{(\d+)", pattern)) > 4:
        raise TooLargeError("The regex repeats too much. Use smaller counts in {…}.")
    try:
        flags = engine.M | (0 if case_sensitive else engine.I)
        compiled = engine.compile(pattern if regex else engine.escape(pattern), flags)
    except (engine.error, RecursionError) as error:
        raise InvalidError(f"The regex is not valid: {error}. Mend it, or search without `regex`.") from None
    where, values = condition(filters)
    matches: list[dict[str, Any]] = []
    left = limits.REGEX_SECONDS
    for path in store.db.column(f"select path from pages p where {where} and terms > 0 order by path", *values):
        try:
            text = (store.folder / path).read_bytes()[: limits.PAGE_BYTES].decode("utf-8-sig", "replace")
        except OSError:
            continue
        text, cursor, started = text.replace("\r\n", "\n"), 0, time.monotonic()
        try:
            while cursor < len(text) and (found := compiled.search(text, cursor, timeout=max(left, 0.001))):
                if len(matches) == limit:
                    notify(f"Only the first {limit} matches are shown. Narrow the search, or raise limit.")
                    return {"matches": matches, "truncated": True}
                start, cursor = text.rfind("\n", 0, found.start()) + 1, text.find("\n", found.start()) + 1 or len(text)
                start = max(start, found.start() - 150) if cursor - start > 400 else start
                line = text[start:cursor][:400].rstrip("\n")
                matches.append({"path": path, "line": text.count("\n", 0, start) + 1, "text": line})
        except TimeoutError:
            raise TooLargeError(f"The regex ran for over {limits.REGEX_SECONDS:g} seconds. Simplify it.") from None
        left -= (time.monotonic() - started) * regex
    return {"matches": matches}


def list_pages(
    store: Store,
    *,
    limit: Annotated[int, Between(1, 1_000_000)] = 100,
    offset: Annotated[int, Between(0, 10**9)] = 0,
    order: Literal["path", "newest"] = "path",
    **filters: Unpack[Filters],
) -> Reply:
    """List pages. Call it to see what a folder, type or project holds.

    Args:
        limit: Most pages.
        offset: Pages to skip.
        order: By path, or newest first.
    """
    where, values = condition(filters)
    by = "path" if order == "path" else "coalesce(date, modified) desc, path"
    pages = [
        {"path": page.path, "title": page.title, "type": page.type}
        | ({"date": dates.day(page.date)} if page.date is not None else {})
        | ({"state": page.state} if page.state != "canonical" else {})
        for page in records(store.db, f"{where} order by {by} limit ? offset ?", *values, limit, offset)
    ]
    return {"pages": pages, "total": store.db.column(f"select count(*) from pages p where {where}", *values)[0]}
