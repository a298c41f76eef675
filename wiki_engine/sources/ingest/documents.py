"""A document's page under sources/: where it goes, and how a new version joins a person's edits."""

import os
from pathlib import PurePosixPath
from typing import Literal, NamedTuple

from ...base import caller, dates, paths
from ...base.errors import ConflictError, WikiError
from ...facts.edits import unnameable
from ...git.log import page_versions
from ...graph.mentions import is_standing_page, mentioned
from ...index import where
from ...index.queries import links
from ...index.queries.records import Record, record, records
from ...pages import edit
from ...pages.frontmatter import new_header, set_properties
from ...pages.links import can_be_linked, wikilink
from ...pages.merge import merge_lines
from ...pages.page import Page, content_hash
from ...store.change import Change
from ...store.store import Store

FOLDER = "sources"
MOST_REFERENCES = 15
_VERSIONS_SEARCHED = 200
Outcome = Literal["created", "updated", "merged", "unchanged", "present"]


class Document(NamedTuple):
    origin: str  # a URL, or a path that is relative to the root if it lies there
    title: str
    text: str
    file_hash: str = ""  # of the file's bytes, by which lint sees that it has changed
    place: str = ""  # its path in the wiki, if it is one of a tree
    is_ignored: bool = False  # by the git around it, so its owner means to keep it to themselves

    @property
    def hash(self) -> str:
        return content_hash(self.text.encode())


class Labels(NamedTuple):
    project: str
    tags: list[str]


def tree_folder(store: Store, origin: str, top: PurePosixPath) -> str:
    """The folder for a tree of documents: the one it went to before, or else a new one that is named after it."""
    prefix = "" if origin == "." else f"{origin}/"
    for page in records(store.db, where.in_folder(FOLDER) & where.has_property("origin"), "path"):
        inner = page.text("origin").removeprefix(prefix)
        if page.text("origin").startswith(prefix) and page.path.count("/") == inner.count("/") + 2:
            return "/".join(page.path.split("/")[:2])
    own, with_parent = paths.slug(top.name), paths.slug(f"{top.parent.name} {top.name}")
    name, number = own, 1
    while os.path.lexists(store.folder / FOLDER / name):
        name = with_parent if number == 1 else f"{with_parent}-{number}"
        number += 1
    return f"{FOLDER}/{name}"


def keep(store: Store, change: Change, new: Document, labels: Labels) -> tuple[str, Outcome]:
    same = records(store.db, where.with_property("origin", new.origin))
    for known in same:
        if known.text("origin") == new.origin and "conflict_of" not in known.props:
            return known.path, _renew(store, change, change.page(known.path), new)
    if not new.place and (copies := records(store.db, where.with_property("hash", new.hash), "path")):
        return copies[0].path, "present"
    header = {
        "type": "source",
        "title": new.title,
        "created": dates.stamp(store.clock()),
        "source": "ingest",
        "origin": new.origin,
        "hash": new.hash,
        "file_hash": new.file_hash,
        "trust": "external",
        "by": caller.current.get().name,
        "scope": "personal" if new.is_ignored else None,
        "project": labels.project,
        "tags": labels.tags,
        "references": _named_in(store, new.text),
    }
    path = _new_path(store, change, new)
    change.write(path, new_header({name: value for name, value in header.items() if value}) + new.text)
    return path, "created"


def _new_path(store: Store, change: Change, new: Document) -> str:
    """In a tree a file keeps its name, so that the links between its files still hold."""
    if not new.place:
        return change.free_path(FOLDER, new.title)
    place = PurePosixPath(new.place)
    path = f"{place.parent}/{place.stem}.md"
    is_free = _can_be_made(change, path) and not os.path.lexists(store.folder / path)
    if is_free and can_be_linked(path) and paths.key(path) not in map(paths.key, change.files):
        return path
    folders = place.parent.parts if _can_be_made(change, str(place.parent)) else map(paths.slug, place.parent.parts)
    return change.free_path("/".join(folders), place.name)


def _can_be_made(change: Change, path: str) -> bool:
    try:
        change.check_new(paths.inner_path(path))
    except WikiError:  # a name that another system would reject
        return False
    return True


def _named_in(store: Store, text: str) -> list[str]:
    private = unnameable(store)
    named = [path for path in mentioned(store.db, text) if not path.startswith(f"{FOLDER}/") and path not in private]
    return [wikilink(path) for path in named[:MOST_REFERENCES]]


def _renew(store: Store, change: Change, page: Page, new: Document) -> Outcome:
    if page.prop("hash") == new.hash:
        if page.prop("file_hash") not in ("", new.file_hash):
            change.set(page.path, file_hash=new.file_hash)
        return "unchanged"
    ours = page.editable[page.header.body :].replace("\r\n", "\n")
    is_edited = content_hash(ours.encode()) != page.prop("hash")
    base = _as_ingested(store, page) if is_edited else ours
    merged = merge_lines(base, ours, new.text, union=True) if base else None
    if merged is None:
        raise ConflictError(
            f"{page.path} was edited, and the history no longer shows how. Move it aside, then ingest again."
        )
    if is_edited:
        store.usage.set_note(f"ingested {page.path} {new.hash}", new.text)
    own = page.props.get("references") or []
    references = [*(own if isinstance(own, list) else [own]), *_named_in(store, new.text)]
    properties = {
        "hash": new.hash,
        "file_hash": new.file_hash or None,
        "references": list(dict.fromkeys(references)) or None,
        "renewed": dates.stamp(store.clock()),
        # What the citing pages say at this moment. One that still says it has not caught up with this version.
        "citing_hashes": sorted({citing.words for citing in cited_by(store, page.path)}) or None,
    }
    text = page.text[: page.header.body] + edit.like(page.text, merged)
    change.write(page.path, set_properties(text, properties))
    return "merged" if is_edited else "updated"


def _as_ingested(store: Store, page: Page) -> str:
    """The text as it last came in, before a person's edits: in the history, or noted when it was merged with them."""
    changes = [version.change for version in page_versions(store.history, page.path)] if store.history.head else []
    for blob in store.history.blobs(*(change.new for change in changes[:_VERSIONS_SEARCHED] if change.new)).values():
        body = Page(page.path, blob or b"").body
        if content_hash(body.encode()) == page.prop("hash"):
            return body
    names = {page.path, *(change.path for change in changes)}  # it may have been moved since
    return max(store.usage.note(f"ingested {name} {page.prop('hash')}") for name in names)


def cited_by(store: Store, source: str) -> list[Record]:
    """The pages that draw on a source. A list, a transcript or another source that links to it does not."""
    linking = dict.fromkeys(link.source for link in links.links_to(store.db, source))
    pages = [page for path in linking if not is_standing_page(path) and (page := record(store.db, path))]
    return [page for page in pages if page.type not in ("source", "session") and "origin" not in page.props]
