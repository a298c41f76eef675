"""The operations that find pages without ranking them: search and list."""

import time
from typing import Annotated, Any, Literal, Unpack

from ..index import where
from ..index.records import count, page_paths, records
from ..index.where import Filters
from ..pages import dates, limits
from ..pages.caller import notify
from ..pages.errors import InvalidError, TooLargeError
from ..pages.fields import Between, Limit
from ..store.store import Reply, Store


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
    matches: list[dict[str, Any]] = []
    left = limits.REGEX_SECONDS
    for path in page_paths(store.db, where.from_request(filters) & where.HAS_TEXT):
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
    chosen = where.from_request(filters)
    pages = [
        {"path": page.path, "title": page.title, "type": page.type}
        | ({"date": dates.day(page.date)} if page.date is not None else {})
        | ({"state": page.state} if page.state != "canonical" else {})
        for page in records(store.db, chosen, order, limit, offset)
    ]
    return {"pages": pages, "total": count(store.db, chosen)}
