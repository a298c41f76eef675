"""The operations that write one page as text."""

from typing import Any, Literal, NotRequired

from ..base import caller, dates, paths
from ..base.errors import ConflictError, InvalidError, NotFoundError
from ..base.replies import Reply, TypedDict
from ..graph.mentions import is_about_a_thing
from ..index.database import sqlite3
from ..index.queries.links import links_from, links_to
from ..index.queries.naming import Place, find_place
from ..index.queries.records import record
from ..pages import edit, templates
from ..pages.frontmatter import set_properties
from ..pages.links import without_md
from ..pages.page import Page
from ..privacy.mask import masked
from ..store.change import Change
from ..store.history_files import too_large
from ..store.journal import safe_file
from ..store.plan import missing_page
from ..store.store import Store

Mode = Literal["create", "replace", "append", "section", "patch"]
MOST_BROKEN_LINKS, MOST_TWINS = 20, 3  # in a reply
_REASON_CHARS = 70


class BrokenLink(TypedDict):
    written: str
    line: int
    message: str


class Twin(TypedDict):
    path: str
    title: str


class WriteReply(Reply):
    path: str
    hash: str
    changed: bool
    version: str | None
    broken_links: NotRequired[list[BrokenLink]]
    twins: NotRequired[list[Twin]]


class LogReply(Reply):
    path: str


class DeleteReply(Reply):
    path: str
    stranded: list[str]
    version: str | None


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
) -> WriteReply:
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
    if content is None and not properties:
        raise InvalidError("There is nothing to write. Give content, properties or both.")
    if (section and mode not in ("section", "append")) or (find and mode != "patch"):
        raise InvalidError("`section` goes with mode section or append, and `find` with mode patch. Set the mode.")
    must_exist = content is None or bool(expect or section) or mode in ("section", "patch")
    path, named_section, _ = _place_to_write(store, path, mode, must_exist)
    section = section or named_section
    with store.change(reason or "", only=path) as change:
        old = change.get(path)
        if old:
            saw_part = mode == "section" and store.seen.has_seen_part(old)
            store.seen.check(old, expect, content is not None and mode in ("replace", "section") and not saw_part)
            text = _edited(old, content, mode, section, find)
            if find and content:
                text = _mask_patched_lines(store, old, text, find, content)
        elif must_exist:
            raise NotFoundError(f"There is no page {path} to edit. Check the path, or create it.")
        else:
            change.check_new(path)
            text = content or ""
        change.write(path, set_properties(text, properties or {}))
        change.reason = reason or f"{'Edit' if old else 'Create'} {path}"
    page = change.page(path)  # as the policy left it
    if old is None or expect or (mode == "replace" and content is not None):
        store.seen.saw_whole(page)
    reply = WriteReply(path=path, hash=page.hash, changed=change.is_applied, version=change.version)
    _advise(store, old, page, reply)
    return reply


def _place_to_write(store: Store, name: str, mode: Mode, must_exist: bool) -> Place:
    """A name that could be a new page's path is taken as that. Any other is looked up, as `read` would."""
    if not name.startswith(str(store.folder)):
        path = _page_or_attachment(store, name)
        if not paths.is_page(path):
            raise InvalidError(f"{path} is not a markdown page. Edit it in its own program, or write to {path}.md.")
        names_a_place = mode != "create" and ("#" in name or ":" in name)
        if not (must_exist or names_a_place) or safe_file(store.folder, path).exists():
            return Place(path)
    store.catch_up()
    try:
        place = find_place(store.db, store.folder, name)
    except NotFoundError:
        if must_exist:
            raise
        return Place(paths.page_path(name.removeprefix(f"{store.folder}/")))
    if not paths.is_page(place.path):
        raise NotFoundError(f"There is no page {paths.page_path(name)}. Check the path, or create it.")
    if place.section and mode not in ("section", "append"):
        raise InvalidError(f"'{name}' names a section, which goes with mode section or append. Set the mode.")
    return place


def _page_or_attachment(store: Store, name: str) -> str:
    """An exact path. `.md` is added unless it names a canvas, a base, or an attachment that is there."""
    page = paths.page_path(name)
    if safe_file(store.folder, twin := store.draft().spelled(page)).exists():
        return twin
    bare = without_md(page)
    if paths.is_page(name.strip()) or paths.is_page(bare):
        return page
    is_attachment = paths.is_of_a_kept_kind(bare) and safe_file(store.folder, bare).is_file()
    return bare if is_attachment or paths.is_indexed(bare) else page


def _advise(store: Store, old: Page | None, page: Page, reply: WriteReply) -> None:
    """Add what the writer should see to while the page is still in mind."""
    if page.header.problem:
        caller.notify("Saved, but line {}: {}.".format(*page.header.problem))
    try:
        broken = _new_broken_links(store, old, page)
        twins = [] if old else _twins(store, page)
    except (sqlite3.Error, OSError):
        return  # the page is saved, and lint will find the same
    if broken:
        reply["broken_links"] = broken
    if twins:
        reply["twins"] = twins
        caller.notify(
            f"{twins[0]['path']} may be about the same thing. If so, `move` this page to it with `merge`, "
            "which keeps the text of both."
        )


def _new_broken_links(store: Store, old: Page | None, page: Page) -> list[BrokenLink]:
    from ..graph.broken_links import LinkChecker, keeps_its_links

    earlier = {(link.target, link.anchor) for link in old.links} if old else set()
    new = [link for link in links_from(store.db, page.path) if (link.written, link.anchor) not in earlier]
    doubtful = [link for link in new if link.target is None or link.anchor]
    if not doubtful or not (indexed := record(store.db, page.path)) or not keeps_its_links(indexed):
        return []
    checker = LinkChecker(store)
    broken: dict[str, BrokenLink] = {}
    for link in doubtful:
        message = checker.explained(link) if checker.is_broken(link) else checker.missing_anchor(link)
        if message:
            broken.setdefault(message, {"written": link.written, "line": link.line, "message": message})
        if len(broken) == MOST_BROKEN_LINKS:
            break
    return list(broken.values())


def _twins(store: Store, page: Page) -> list[Twin]:
    if not (indexed := record(store.db, page.path)) or not is_about_a_thing(indexed):
        return []
    from ..graph.twins import twins_of_new

    others = [
        pair.greater if pair.lesser.path == page.path else pair.lesser for pair in twins_of_new(store, indexed, page)
    ]
    return [{"path": other.path, "title": other.title} for other in others[:MOST_TWINS]]


def _mask_patched_lines(store: Store, page: Page, new: str, find: str, content: str) -> str:
    """A patch can give the value alone, when only the rest of its line shows it to be a secret."""
    found_at = page.text.find(find if find in page.text else edit.like(page.text, find))
    last_patched = max(found_at + len(edit.like(page.text, content)) - 1, found_at)
    start = new.rfind("\n", 0, found_at) + 1
    end = new.find("\n", last_patched) + 1 or len(new)
    held = page.text[start : len(page.text) - (len(new) - end)]
    return new[:start] + masked(store.settings, new[start:end], held=held) + new[end:]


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
        return edit.append_to_section(page, section, content) if section else edit.append(page.editable, content)
    if not (section or content.lstrip().startswith("#")):
        raise InvalidError("Mode section needs `section`: the heading whose text to replace.")
    return edit.replace_section(page, section or content.lstrip().partition("\n")[0], content)


def text_or_template(store: Store, change: Change, path: str, **values: Any) -> str:
    """A standing page's text; if it is not there yet, what it starts as."""
    page = change.get(path)
    return page.editable if page else templates.render(store.settings.home, path.rpartition("/")[2], **values)


def required_line(text: str, what: str) -> str:
    if not (line := " ".join(text.split())):
        raise InvalidError(f"The {what} is empty. Say what to record.")
    return line


def log(store: Store, text: str) -> LogReply:
    """Add a dated line to the wiki's log. Call it when something notable has happened or is done.

    Args:
        text: What happened.
    """
    line = required_line(text, "text")
    with store.change(f"Log: {line[:_REASON_CHARS]}") as change:
        entry = f"- {dates.on_the_clock(store.clock()):%Y-%m-%d %H:%M} {line}"
        path = change.spelled("log.md")
        change.write(path, edit.append(text_or_template(store, change, path), entry))
    return {"path": path}


def delete(store: Store, path: str, *, expect: str | None = None, reason: str | None = None) -> DeleteReply:
    """Delete a page, and list the pages whose links it strands. Rollback brings it back.

    Args:
        path: The page's exact path.
        expect: The hash from read; a changed page is refused.
        reason: Why, for the history.
    """
    path = _page_or_attachment(store, path)
    with store.change(reason or f"Delete {path}") as change:
        if why := too_large(store.settings, [path]).get(path):
            raise InvalidError(f"{path} is not in the history, because {why}. Nothing could bring it back.")
        file = change.get(path) if paths.is_page(path) else change.original(path)
        if file is None:
            raise missing_page(path)
        store.seen.check(file, expect, is_blind=True)
        stranded = sorted({link.source for link in links_to(store.db, path)})
        change.delete(path)
    return {"path": path, "stranded": stranded, "version": change.version}
