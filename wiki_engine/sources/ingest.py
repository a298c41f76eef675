"""Bring files, folders, URLs and chat exports into the wiki."""

import os
import re
import zipfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from urllib.parse import urlsplit

from ..graph.mentions import mentioned
from ..index import where
from ..index.records import records, session_pages
from ..models.web import fetch
from ..pages import caller, dates, edit, limits, paths
from ..pages.errors import ConflictError, InvalidError, NotFoundError, WikiError
from ..pages.frontmatter import as_tags, new_header, set_properties
from ..pages.links import wikilink
from ..pages.merge import merge_lines
from ..pages.page import Page, content_hash
from ..pages.transcript import Turn
from ..sessions import chats
from ..sessions.recording import add_turns, spoken, unrecorded
from ..store.change import Change
from ..store.masked import masked
from ..store.store import Reply, Store
from . import convert

BATCH = 500  # documents in one commit
_MEDIA_TYPES = {
    "text/html": ".html",
    "application/xhtml+xml": ".html",
    "application/pdf": ".pdf",
    "text/markdown": ".md",
}
_SUFFIXES = {*convert.MARKDOWN, *convert.HTML, *convert.TEXT, *convert.CONVERTED, ".json", ".jsonl", ".zip"} - {""}


class Document(NamedTuple):
    origin: str
    hash: str
    title: str
    text: str


def ingest(store: Store, source: str, *, project: str | None = None, tags: list[str] | str | None = None) -> Reply:
    """Copy a file, folder or URL into the wiki as pages under sources/. Call it to keep a document for later recall.

    Ingesting again updates the page and keeps a person's edits. Chat exports become session pages.

    Args:
        source: A path or an http(s) URL.
        project: The project it belongs to.
        tags: Tags for its pages.
    """
    labels = {"project": project and paths.slug(project), "tags": as_tags(tags)}
    is_url = bool(re.match(r"[a-z][a-z0-9+.-]+://", source, re.I))
    names = [source] if is_url else _files(store, source)
    pages: list[Reply] = []
    errors: dict[str, WikiError] = {}

    def read_all() -> Iterator[Document | chats.Chat]:
        for done, name in enumerate(names, 1):
            try:
                yield from _fetched(store, name) if is_url else _read(store, Path(name))
            except (WikiError, OSError, zipfile.BadZipFile) as error:
                errors[name] = error if isinstance(error, WikiError) else InvalidError(f"It cannot be read: {error}.")
            if len(names) > 1:
                caller.progress("Ingesting", done, len(names))

    stream = read_all()
    while batch := list(islice(stream, BATCH)):  # fetched and converted outside the lock
        for home, kind in ((store, Document), (store.wikis.personal, chats.Chat)):
            items = [item for item in batch if isinstance(item, kind)]
            with home.change(masked(store.settings, f"Ingest {Path(source).name or source}")) as change:
                for item in items:
                    try:
                        pages += (
                            _keep_document(home, change, item, labels)
                            if isinstance(item, Document)
                            else _keep_chat(home, change, item, project)
                        )
                    except WikiError as error:
                        errors[item[0]] = error
    if len(names) == 1 and errors and not pages:
        only = next(iter(errors.values()))
        raise type(only)(str(only) if is_url else f"{source} was not ingested. {only}")
    return {"pages": pages, "errors": [{"source": name, "error": str(error)} for name, error in errors.items()]}


def allowed(store: Store, path: Path) -> bool:
    """An agent reaches only the root and the folders that the user allowed, and no hidden file in them."""
    folders = [store.settings.root, *(Path(name).expanduser().resolve() for name in store.settings.ingest_folders)]
    return not caller.current.get().is_agent or any(
        path.is_relative_to(folder) and not any(part[0] == "." for part in path.relative_to(folder).parts)
        for folder in folders
    )


def _files(store: Store, source: str) -> list[str]:
    base = store.settings.root if caller.current.get().is_agent else Path.cwd()
    if "\0" in source or not source.strip():
        raise InvalidError("Give a file, a folder or a URL.")
    top = (base / os.path.expanduser(source)).resolve()
    if not allowed(store, top):
        raise InvalidError(
            f"{source} is hidden or outside the project. The user can add its folder to ingest_folders, or ingest it."
        )
    if top.is_file():
        return [str(top)]
    if not top.is_dir():
        raise NotFoundError(f"There is no file or folder {top}. Check the path.")
    files = []
    for folder, inner, names in os.walk(top):
        inner[:] = sorted(name for name in inner if name[0] != "." and name != "node_modules")
        files += [
            Path(folder, name) for name in sorted(names) if name[0] != "." and Path(name).suffix.lower() in _SUFFIXES
        ]
    # What is already a page needs no copy.
    files = [file for file in files if not (file.is_relative_to(store.folder) and paths.is_page(file.name))]
    if not (found := [str(file) for file in files if file.is_file() and not file.is_symlink()]):
        raise NotFoundError(f"{top} holds no file that can be ingested.")
    return found


def _fetched(store: Store, url: str) -> Iterator[Document]:
    download = fetch(url, store.settings.allow_private_urls)
    name = PurePosixPath(urlsplit(download.url).path)
    suffix = _MEDIA_TYPES.get(download.media_type) or (name.suffix.lower() if name.suffix.lower() in _SUFFIXES else "")
    title, text = convert.to_markdown(download.data, suffix, download.url, download.charset)
    yield _document(store, url.partition("#")[0], title or name.stem or urlsplit(url).netloc, text)


def _read(store: Store, file: Path) -> Iterator[Document | chats.Chat]:
    limits.refuse_past(limits.INGEST_BYTES, file.stat().st_size, "It", "bytes")
    data, suffix = file.read_bytes(), file.suffix.lower()
    if suffix not in (".zip", ".json", ".jsonl"):
        title, text = convert.to_markdown(data, suffix)
        root = store.settings.root
        yield _document(
            store, (file.relative_to(root) if file.is_relative_to(root) else file).as_posix(), title or file.stem, text
        )
        return
    if suffix == ".zip":
        archive = convert.checked_archive(data)
        parts = [name for name in archive.namelist() if re.search(r"(?:^|/)conversations[\w-]*\.json$", name)]
        found = [chat for name in parts for chat in chats.exported(convert.decoded(archive.read(name)))]
    else:
        text = convert.decoded(data)
        found = list(chats.exported(text) if suffix == ".json" else filter(None, [chats.claude_code(text)]))
    if not found:
        raise InvalidError("It is not a Claude Code transcript, nor a ChatGPT or Claude export.")
    yield from found


def _document(store: Store, origin: str, title: str, text: str) -> Document:
    if not text.strip():
        raise InvalidError("It holds no text.")
    text = masked(store.settings, text.strip().encode(errors="replace").decode()) + "\n"
    return Document(
        masked(store.settings, origin),
        content_hash(text.encode()),
        masked(store.settings, " ".join(title.split())[:200]),
        text,
    )


def _keep_document(store: Store, change: Change, new: Document, labels: Reply) -> list[Reply]:
    same = records(store.db, where.with_property("origin", new.origin))
    path = next(
        (page.path for page in same if page.text("origin") == new.origin and "conflict_of" not in page.props), None
    )
    if path and change.page(path).prop("hash") == new.hash:
        return [{"path": path, "outcome": "unchanged"}]
    named = [wikilink(other) for other in mentioned(store.db, new.text) if not other.startswith("sources/")][:15]
    if path:
        page = change.page(path)
        ours = page.editable[page.header.body :].replace("\r\n", "\n")
        base = ours if content_hash(ours.encode()) == page.prop("hash") else _as_ingested(store, page)
        if (merged := merge_lines(base, ours, new.text, union=True) if base else None) is None:
            raise ConflictError(
                f"{path} was edited, and the history no longer shows how. Move it aside, then ingest again."
            )
        own = page.props.get("references")
        references = list(dict.fromkeys([*(own if isinstance(own, list) else filter(None, [own])), *named])) or None
        if base != ours:
            store.usage.set_note(f"ingested {path} {new.hash}", new.text)
        text = page.text[: page.header.body] + edit.like(page.text, merged)
        change.write(path, set_properties(text, {"hash": new.hash, "references": references}))
        return [{"path": path, "outcome": "updated" if base == ours else "merged"}]
    header = {"type": "source", "title": new.title, "created": dates.stamp(store.clock()), "source": "ingest",
              "origin": new.origin, "hash": new.hash, "trust": "external", "by": caller.current.get().name,
              **labels, "references": named}  # fmt: skip
    path = change.free_path("sources", new.title)
    change.write(path, new_header({name: value for name, value in header.items() if value}) + new.text)
    return [{"path": path, "outcome": "created"}]


def _as_ingested(store: Store, page: Page) -> str:
    """The text as it last came in, before a person's edits: in the history, or noted when it was merged with them."""
    versions = store.history.versions(page.path, 200)
    blobs = store.history.contents(
        *(f"{version['id']}:{version['paths'][-1]}" for version in versions if version["paths"])
    )
    bodies = (Page(page.path, blob).body for blob in blobs if blob)
    found = next((body for body in bodies if content_hash(body.encode()) == page.prop("hash")), "")
    names = {page.path, *(path for version in versions for path in version["paths"])}  # it may have been moved since
    return found or max(store.usage.note(f"ingested {name} {page.prop('hash')}") for name in names)


def _keep_chat(store: Store, change: Change, chat: chats.Chat, project: str | None) -> list[Reply]:
    """Old talk becomes a searchable session, not facts: what was said then may not hold now."""
    pages = [change.page(path) for path in session_pages(store.db, chat.id)]
    turns = [Turn(speaker, masked(store.settings, text)) for speaker, text in spoken(chat.messages)]
    if not turns:
        return []
    new, title = unrecorded(pages, turns), masked(store.settings, " ".join(str(chat.title).split()))
    path = add_turns(store, change, chat.id, pages, new, title=title, project=project, when=chat.when, source="import")
    return [{"path": path, "outcome": "created" if not pages else "updated" if new else "unchanged"}]
