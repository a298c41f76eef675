"""Read a page, a part of one, or an attachment."""

import base64
import json
import re
from bisect import bisect_right
from contextlib import suppress
from typing import Any, NotRequired

from ..base import caller, limits, paths
from ..base.errors import InvalidError, NotFoundError
from ..base.replies import Reply, TypedDict
from ..index.queries.files import resolve
from ..index.queries.naming import find_place
from ..index.queries.records import record
from ..index.state import Use
from ..pages import edit
from ..pages.obsidian import boards
from ..pages.page import Page, content_hash
from ..store.journal import safe_file
from ..store.past import Past, as_it_was
from ..store.store import Store

# Claude Code passed a tool's result of 47 KB whole, and cut one of 50 KB to a preview.
AGENT_REPLY_BYTES = 42_000
AGENT_FRONTMATTER_BYTES = 8_000
ATTACHMENT_BYTES = 25_000_000
_LINES = re.compile(r"(?P<first>\d{1,9})(?:\.(?P<column>\d{1,9}))?(?: *(?P<to>[-:,]) *(?P<last>\d{1,9})?)?")


class ResolvedLink(TypedDict):
    written: str
    target: str | None


class ReadReply(Reply):
    state: NotRequired[str]
    superseded_by: NotRequired[str]
    path: str
    content: str
    frontmatter: dict[str, Any]
    hash: str
    next_lines: NotRequired[str]
    title: NotRequired[str]
    type: NotRequired[str]
    body: NotRequired[str]
    links: NotRequired[list[ResolvedLink]]
    encoding: NotRequired[str]
    media_type: NotRequired[str]


def read(
    store: Store,
    path: str,
    *,
    section: str | None = None,
    lines: str | list[int] | None = None,
    display: bool = False,
    as_of: str | None = None,
) -> ReadReply:
    """Read a page. Call it to see a hit in full, and before changing a page.

    Args:
        path: The page.
        section: Only the section under this heading.
        lines: Only these lines, as "10-40".
        display: To show it to a person: not counted as a use, with its links resolved; an attachment in base64.
        as_of: As it was at this time.
    """
    with as_it_was(store, as_of) as then:
        if not isinstance(then, Past):
            return _read(store, path, section, lines, display)
        with suppress(NotFoundError):
            path = then.earlier_paths.get(store.locate(path), path)
        try:
            return _read(then, path, section, lines, display)
        except NotFoundError as error:
            raise NotFoundError(f"As of {as_of}: {error}") from None


def _read(store: Store, path: str, section: str | None, lines: str | list[int] | None, display: bool) -> ReadReply:
    is_past = isinstance(store, Past)
    place = find_place(store.db, store.folder, path, attachments=not is_past)
    if not paths.is_indexed(place.path):
        return _attachment(store, place.path, display)
    page = store.page(place.path)
    section = section or place.section
    start, end = 0, len(page.text)
    if section:
        start, _, end = edit.find_section(page, section)
    elif lines:
        start, end = _line_span(page, lines)
    if not page.is_utf8:
        caller.notify(f"{page.path} is not UTF-8, so some characters are shown as \ufffd.")
    reply = ReadReply(path=page.path, content=page.text[start:end], frontmatter=page.header.values, hash=page.hash)
    if known := record(store.db, page.path):
        reply.update(store.current().retirement(known))  # type: ignore[typeddict-item]
    if display:
        indexed = known or page  # only the index knows the vault's own key for titles
        reply["title"], reply["type"] = indexed.title, indexed.type
        reply["body"] = page.text[max(start, page.header.body) : end]
        reply["links"] = _resolved_links(store, page)
        return reply
    if caller.current.get().is_agent:
        _cut_to_fit(reply, page, start)
    if is_past:  # it is no ground for changing today's text
        return reply
    if section or lines:
        store.seen.saw_part(page)
    else:
        store.seen.saw_whole(page)
    store.usage.add(page.path, Use(reads=1, last=store.now))
    return reply


def _attachment(store: Store, path: str, display: bool) -> ReadReply:
    import mimetypes

    file = safe_file(store.folder, path)
    if not display:
        raise InvalidError(f"{path} is an attachment, not a page. Open it with a program that reads such files.")
    limits.refuse_past(ATTACHMENT_BYTES, file.stat().st_size, path, "bytes")
    data = file.read_bytes()
    return {
        "path": path,
        "content": base64.b64encode(data).decode(),
        "encoding": "base64",
        "media_type": mimetypes.guess_type(path)[0] or "application/octet-stream",
        "frontmatter": {},
        "hash": content_hash(data),
    }


def _resolved_links(store: Store, page: Page) -> list[ResolvedLink]:
    links = page.links if paths.is_page(page.path) else boards.board_links(page.path, page.text)
    written = dict.fromkeys([*(link.target for link in links), *page.listed])
    return [{"written": target, "target": resolve(store.db, target, page.path, {})} for target in written if target]


def _line_span(page: Page, lines: str | list[int]) -> tuple[int, int]:
    """`10.500-40` starts at the 500th character of line 10, which is how a very long line is read on."""
    starts = [0, *(found.end() for found in re.finditer(r"\n(?!\Z)", page.text)), len(page.text)]
    count = len(starts) - 1
    if asked := _LINES.fullmatch(lines.strip() if isinstance(lines, str) else "-".join(map(str, lines))):
        first = int(asked["first"])
        last = int(asked["last"] or count) if asked["to"] else first
        if 1 <= first <= min(last, count):
            skipped = max(int(asked["column"] or 1) - 1, 0)
            return min(starts[first - 1] + skipped, starts[first]), starts[min(last, count)]
    raise InvalidError(f'{page.path} has lines 1-{count}. Ask for some of them, as "10-40".')


def _json_bytes(value: object) -> int:
    return len(json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace"))


def _cut_to_fit(reply: ReadReply, page: Page, start: int) -> None:
    """Keep the reply within what a host passes on to its model, and say how to read the rest."""
    if _json_bytes(reply) <= AGENT_REPLY_BYTES:
        return
    if _json_bytes(reply["frontmatter"]) > AGENT_FRONTMATTER_BYTES:
        reply["frontmatter"] = {}
        caller.notify("The frontmatter is too long to repeat; it is at the top of the page's text.")
    content = reply["content"]
    room = AGENT_REPLY_BYTES - _json_bytes({**reply, "content": ""})
    fitting = bisect_right(range(1, min(len(content), room) + 1), room, key=lambda size: _json_bytes(content[:size]))
    if fitting == len(content):
        return
    fitting = content.rfind("\n", 0, fitting) + 1 or fitting
    reply["content"] = content[:fitting]
    reply["next_lines"] = _as_lines(page, start + fitting, start + len(content))
    caller.notify(f'The page goes on: read it with lines="{reply["next_lines"]}".')


def _as_lines(page: Page, start: int, end: int) -> str:
    first = str(page.text.count("\n", 0, start) + 1)
    if (column := start - page.text.rfind("\n", 0, start)) > 1:
        first += f".{column}"
    last = page.text.count("\n", 0, end - 1) + 1
    return f"{first}-" if end == len(page.text) else f"{first}-{last}"
