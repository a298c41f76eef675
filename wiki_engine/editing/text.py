"""The operations that read and write one page as text."""

import re
from typing import Any, Literal

from ..index.links import links_to
from ..index.records import record
from ..index.state import Use
from ..pages import caller, edit, paths, templates
from ..pages.errors import ConflictError, InvalidError, NotFoundError
from ..pages.frontmatter import set_properties
from ..pages.page import Page
from ..store.change import Change
from ..store.masked import masked
from ..store.store import Reply, Store

Mode = Literal["create", "replace", "append", "section", "patch"]
AGENT_READ_CHARS = 60_000  # hosts refuse tool results much longer than this


def read(
    store: Store,
    path: str,
    *,
    section: str | None = None,
    lines: str | list[int] | None = None,
) -> Reply:
    """Read a page. Call it to see a hit in full, and before changing a page.

    Args:
        path: The page.
        section: Only the section under this heading.
        lines: Only these lines, as "10-40".
    """
    page = store.page(store.locate(path))
    start, end = 0, len(page.text)
    if section:
        start, _, end = edit.find_section(page, section)
    elif lines:
        start, end = _line_span(page, lines)
    if caller.current.get().is_agent and end - start > AGENT_READ_CHARS:
        end = page.text.rfind("\n", start, start + AGENT_READ_CHARS) + 1 or start + AGENT_READ_CHARS
        caller.notify(f'The page goes on: read it with lines="{page.text.count(chr(10), 0, end) + 1}-".')
    if not page.is_utf8:
        caller.notify(f"{page.path} is not UTF-8, so some characters are shown as \ufffd.")
    if section or lines:
        store.seen.saw_part(page)
    else:
        store.seen.saw_whole(page)
    store.usage.add(page.path, Use(reads=1, last=store.now))
    reply = {"path": page.path, "content": page.text[start:end], "frontmatter": page.header.values, "hash": page.hash}
    return reply | standing_of(store, page.path)


def standing_of(store: Store, path: str) -> Reply:
    """What a reader must know if the page is no longer believed."""
    page = record(store.db, path)
    if page is None or (current := store.current().version_of(page)) is page:
        return {}
    return (
        {"state": "superseded", "superseded_by": current.path}
        if current
        else {"state": page.state.replace("canonical", "not valid")}
    )


def _line_span(page: Page, lines: str | list[int]) -> tuple[int, int]:
    asked = re.fullmatch(
        r"(\d{1,9})(?: *([-:,]) *(\d{0,9}))?", lines.strip() if isinstance(lines, str) else "-".join(map(str, lines))
    )
    starts = [0, *(found.end() for found in re.finditer(r"\n(?!\Z)", page.text)), len(page.text)]
    first = int(asked[1]) if asked else 0
    last = int(asked[3] or (len(starts) if asked[2] else first)) if asked else 0
    if not 1 <= first <= last or first >= len(starts):
        raise InvalidError(f'{page.path} has lines 1-{len(starts) - 1}. Ask for some of them, as "10-40".')
    return starts[first - 1], starts[min(last, len(starts) - 1)]


def write(
    store: Store,
    path: str,
    content: str | None = None,
    *,
    mode: Mode = "create",
    section: str | None = None,
    find: str | None = None,
    properties: dict[str, Any] | None = None,
    expect: str | None = None,
    reason: str | None = None,
) -> Reply:
    """Create or edit a markdown page. Call it for notes and documents; for one fact, call remember.

    Args:
        path: The page, such as concepts/caching.
        content: The new text.
        mode: create never overwrites; section and patch replace one part.
        section: The heading whose text to replace.
        find: The exact text that patch replaces.
        properties: Frontmatter keys to set; null removes one.
        expect: The hash from read; a changed page is refused.
        reason: Why, for the history.
    """
    path = paths.page_path(path)
    if content is None and not properties:
        raise InvalidError("There is nothing to write. Give content, properties or both.")
    if (section and mode not in ("section", "append")) or (find and mode != "patch"):
        raise InvalidError("`section` goes with mode section or append, and `find` with mode patch. Set the mode.")
    with store.change(reason or "", only=path) as change:
        old = change.get(path)
        if old is None:
            if content is None or expect or mode in ("section", "patch"):
                raise NotFoundError(f"There is no page {path} to edit. Check the path, or create it.")
            change.check_new(path)
        saw_part = old and mode == "section" and store.seen.has_seen_part(old)
        store.seen.check(old, expect, content is not None and mode in ("replace", "section") and not saw_part)
        text = _edited(old, content, mode, section, find) if old else content or ""
        if old and find and content:
            text = _mask_patched_lines(store, old, text, find, content)
        change.write(path, set_properties(text, properties or {}))
        change.reason = reason or f"{'Edit' if old else 'Create'} {path}"
    page = change.page(path)  # as the policy left it
    if page.header.problem:
        caller.notify("Saved, but line {}: {}.".format(*page.header.problem))
    if old is None or expect or (mode == "replace" and content is not None):
        store.seen.saw_whole(page)
    return {"path": path, "hash": page.hash}


def _mask_patched_lines(store: Store, page: Page, new: str, find: str, content: str) -> str:
    """A patch can give the value alone, when only the rest of its line shows it to be a secret."""
    start = page.text.find(find) if find in page.text else page.text.find(edit.like(page.text, find))
    end = start + len(edit.like(page.text, content))
    start, end = new.rfind("\n", 0, start) + 1, new.find("\n", max(end - 1, start)) + 1 or len(new)
    return new[:start] + masked(store.settings, new[start:end]) + new[end:]


def creates_a_page(fields: dict[str, Any]) -> bool:
    """Whether a request to `write` can only mean a new page."""
    return fields.get("mode", "create") == "create" and fields.get("content") is not None


def check_version(store: Store, path: str, page: Page | None, expect: str | None, is_blind: bool) -> None:
    store.seen.check(page, expect, is_blind)


def _edited(page: Page, content: str | None, mode: Mode, section: str | None, find: str | None) -> str:
    if content is None:
        return page.editable
    if mode == "create":
        raise ConflictError(f"{page.path} exists. Use mode append, section, patch or replace, or another path.")
    if mode == "replace":
        return edit.replace(page, content)
    if mode == "patch":
        if not find:
            raise InvalidError("Mode patch needs `find`: the exact text to replace.")
        return edit.patch(page, find, content)
    if mode == "append":
        end = len(page.text[: edit.find_section(page, section)[2]].rstrip()) if section else len(page.text)
        end = page.text.find("\n", end) + 1 or len(page.text)
        return edit.append(page.editable[:end], content) + page.text[end:]
    if not (section or content.lstrip().startswith("#")):
        raise InvalidError("Mode section needs `section`: the heading whose text to replace.")
    return edit.replace_section(page, section or content.lstrip().partition("\n")[0], content)


def text_or_template(store: Store, change: Change, path: str, **values: Any) -> str:
    """A standing page's text; if it is not there yet, what it starts as."""
    page = change.get(path)
    return page.editable if page else templates.render(store.settings.home, path.rpartition("/")[2], **values)


def one_line(text: str, what: str) -> str:
    if not (line := " ".join(text.split())):
        raise InvalidError(f"The {what} is empty. Say what to record.")
    return line


def log(store: Store, text: str) -> Reply:
    """Add a dated line to the wiki's log. Call it when something notable has happened or is done.

    Args:
        text: What happened.
    """
    line = one_line(text, "text")
    with store.change(f"Log: {line[:70]}") as change:
        entry = f"- {store.clock():%Y-%m-%d %H:%M} {line}"
        change.write("log.md", edit.append(text_or_template(store, change, "log.md"), entry))
    return {"path": "log.md"}


def delete(store: Store, path: str, *, expect: str | None = None, reason: str | None = None) -> Reply:
    """Delete a page, and list the pages whose links it strands. Rollback brings it back.

    Args:
        path: The page's exact path.
        expect: The hash from read; a changed page is refused.
        reason: Why, for the history.
    """
    path = paths.page_path(path)
    with store.change(reason or f"Delete {path}") as change:
        store.seen.check(change.page(path), expect, is_blind=True)
        stranded = sorted({link.source for link in links_to(store.db, path)})
        change.delete(path)
    return {"path": path, "stranded": stranded}
