"""The operation that finds exact text."""

import time
import unicodedata
from collections.abc import Iterator
from typing import Any, NotRequired, Unpack

from ..base import limits
from ..base.caller import notify
from ..base.errors import InvalidError, TooLargeError
from ..base.fields import Limit
from ..base.replies import Reply
from ..index import where
from ..index.current import Retirement
from ..index.queries.records import page_paths
from ..index.where import Filters
from ..pages.obsidian.boards import is_canvas
from ..pages.obsidian.canvas import Board
from ..pages.page import Page
from ..store.store import Store

LINE_CHARS = 400  # of a longer line, only the part around the match is shown
LEAD_CHARS = 150  # and this much of it comes before the match
REPEAT_DIGITS = 4  # counts in {…} may multiply to about ten to this power


class LineMatch(Retirement):
    path: str
    line: int
    text: str


class SearchReply(Reply):
    matches: list[LineMatch]
    truncated: NotRequired[bool]


def search(
    store: Store,
    pattern: str,
    *,
    regex: bool = False,
    case_sensitive: bool = False,
    limit: Limit = 50,
    **filters: Unpack[Filters],
) -> SearchReply:
    """Find every line that holds an exact text, like grep. For questions, call recall.

    Args:
        pattern: The text.
        regex: Read it as a regular expression.
        case_sensitive: Match letter case.
        limit: Most matches.
    """
    finder = _Finder(pattern, regex, case_sensitive)
    matches: list[LineMatch] = []
    current = store.current()
    for path in page_paths(store.db, where.from_request(filters) & where.HAS_TEXT):
        try:
            with open(store.folder / path, "rb") as file:
                data = file.read(limits.PAGE_BYTES)
        except OSError:
            continue  # lint names the files that cannot be read
        for line, text in finder.lines_in_file(path, data):
            if len(matches) == limit:
                notify(f"Only the first {limit} matches are shown. Narrow the search, or raise limit.")
                return {"matches": matches, "truncated": True}
            retirement = current.retirement(page) if (page := current.record(path)) else Retirement()
            matches.append({"path": path, "line": line, "text": text, **retirement})
    return {"matches": matches}


class _Finder:
    """A pattern, and the time that it has left. Accents match however they are encoded."""

    def __init__(self, pattern: str, is_regex: bool, is_case_sensitive: bool) -> None:
        self._compiled = _compile(pattern, is_regex, is_case_sensitive)
        self._is_regex = is_regex
        self._seconds_left = limits.REGEX_SECONDS

    def lines_in_file(self, path: str, data: bytes) -> Iterator[tuple[int, str]]:
        if is_canvas(path):
            for line, card in Board(path, data).cards:
                yield from ((line, text) for _, text in self._lines(card))
        else:
            yield from self._lines(Page(path, data).text.removeprefix("\ufeff"))

    def _lines(self, text: str) -> Iterator[tuple[int, str]]:
        text = unicodedata.normalize("NFC", text.replace("\r\n", "\n"))
        cursor, line = 0, 1
        while cursor < len(text) and (at := self._find(text, cursor)) is not None:
            start = text.rfind("\n", 0, at) + 1
            end = text.find("\n", at) + 1 or len(text)
            line += text.count("\n", cursor, start)
            if end - start > LINE_CHARS:
                start = max(start, at - LEAD_CHARS)
            yield line, text[start:end][:LINE_CHARS].rstrip("\n")
            cursor, line = end, line + 1

    def _find(self, text: str, cursor: int) -> int | None:
        started = time.monotonic()
        try:
            found = self._compiled.search(text, cursor, timeout=max(self._seconds_left, 0.001))
        except TimeoutError:
            raise TooLargeError(f"The regex ran for over {limits.REGEX_SECONDS:g} seconds. Simplify it.") from None
        if self._is_regex:
            self._seconds_left -= time.monotonic() - started
        return found.start() if found else None


def _compile(pattern: str, is_regex: bool, is_case_sensitive: bool) -> Any:
    import regex

    limits.refuse_past(limits.QUERY_CHARS, len(pattern), "The pattern")
    if not pattern:
        raise InvalidError("The pattern is empty. Say what to look for.")
    if is_regex and sum(len(count) - 1 for count in regex.findall(r"\{(\d+)", pattern)) > REPEAT_DIGITS:
        raise TooLargeError("The regex repeats too much. Use smaller counts in {…}.")
    composed = unicodedata.normalize("NFC", pattern)
    flags = regex.M if is_case_sensitive else regex.M | regex.I
    try:
        return regex.compile(composed if is_regex else regex.escape(composed), flags)
    except (regex.error, RecursionError) as error:
        raise InvalidError(f"The regex is not valid: {error}. Mend it, or search without `regex`.") from None
