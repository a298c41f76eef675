"""Bring files, folders, URLs and chat exports into the wiki."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import NotRequired
from urllib.parse import urlsplit

from ...base import caller, limits, paths
from ...base.errors import InvalidError, NotFoundError, WikiError
from ...base.replies import Reply, TypedDict
from ...git.run import ask_git
from ...hosts.log import Log
from ...hosts.logs import whole_log
from ...index import where
from ...index.queries.records import page_paths, record
from ...models.web import fetch
from ...pages.frontmatter import as_tags
from ...pages.page import content_hash
from ...privacy.mask import masked
from ...sessions.record.operations import import_chat
from ...store.store import Store
from .. import readable
from . import convert, documents, exports
from .documents import Document, Labels, Outcome
from .exports import Conversation
from .related_pages import RelatedPage, related_pages

BATCH = 500  # documents, or conversations, in one commit
MOST_RELATED_TO = 25  # of a folder's documents, this many are told their related pages
TITLE_CHARS = 200
_MEDIA_TYPES = {
    "text/html": ".html",
    "application/xhtml+xml": ".html",
    "application/pdf": ".pdf",
    "text/markdown": ".md",
}
_CHATS = (".json", ".jsonl", ".zip")
_SUFFIXES = {*convert.MARKDOWN, *convert.HTML, *convert.TEXT, *convert.CONVERTED, *_CHATS} - {""}


class IngestedPage(TypedDict):
    path: str
    outcome: Outcome
    related: NotRequired[list[RelatedPage]]


class IngestFailure(TypedDict):
    source: str
    error: str


class Ingested(Reply):
    pages: list[IngestedPage]
    errors: list[IngestFailure]


Found = Document | Conversation | str  # the last is the page that a file is already, or is a copy of


def ingest(store: Store, source: str, *, project: str | None = None, tags: list[str] | str | None = None) -> Ingested:
    """Copy a file, folder or URL into the wiki under sources/, and name the pages that it bears on.

    Ingesting again updates the page and keeps a person's edits. Chat exports become session pages.

    Args:
        source: A path or an http(s) URL.
        project: The project it belongs to.
        tags: Tags for its pages.
    """
    store.catch_up()
    labels = Labels(paths.slug(project) if project else "", as_tags(tags))
    run = _Ingestion(store, labels, masked(store.settings, f"Ingest {Path(source).name or source}"))
    is_url = bool(re.match(r"[a-z][a-z0-9+.-]+://", source, re.I))
    found = iter([_fetched(store, source)]) if is_url else run.read(source)
    while batch := list(islice(found, BATCH)):  # read and converted outside the lock
        run.keep(batch)
    if len(run.errors) == 1 and not run.pages and run.files <= 1:
        (error,) = run.errors.values()
        raise type(error)(f"{source} was not ingested. {error}")
    for page in run.document_pages[:MOST_RELATED_TO]:
        page["related"] = related_pages(store, page["path"])
    return {"pages": run.pages, "errors": [{"source": name, "error": str(error)} for name, error in run.errors.items()]}


@dataclass
class _Ingestion:
    """One call of `ingest`. What goes wrong with one file is noted, and the others go on."""

    store: Store
    labels: Labels
    reason: str
    files: int = 0
    pages: list[IngestedPage] = field(default_factory=list)
    document_pages: list[IngestedPage] = field(default_factory=list)
    errors: dict[str, WikiError] = field(default_factory=dict)

    def read(self, source: str) -> Iterator[Found]:
        store = self.store
        top = readable.resolved(store.settings, source)
        if not readable.is_allowed(store.settings, top):
            raise readable.out_of_reach(source)
        files = _files(top)
        self.files = len(files)
        is_tree = top.is_dir()
        folder = documents.tree_folder(store, _origin(store, top), PurePosixPath(top.as_posix())) if is_tree else ""
        ignored = _ignored_by_git(top if is_tree else top.parent, files)
        for done, file in enumerate(files, 1):
            place = f"{folder}/{file.relative_to(top).as_posix()}" if is_tree else ""
            with self._noting_errors(str(file)):
                yield from _read(store, file, place, is_ignored=file in ignored)
            if len(files) > 1:
                caller.progress("Ingesting", done, len(files))

    def keep(self, batch: list[Found]) -> None:
        self.pages += [{"path": each, "outcome": "present"} for each in batch if isinstance(each, str)]
        if new := [each for each in batch if isinstance(each, Document)]:
            self._keep_documents(new)
        if talks := [each for each in batch if isinstance(each, Conversation)]:
            self._keep_conversations(talks)

    def _keep_documents(self, batch: list[Document]) -> None:
        if len(batch) == 1 and not self.document_pages:
            batch = [batch[0]._replace(place="")]  # one document needs no folder of its own
        with self.store.change(self.reason) as change:
            for document in batch:
                with self._noting_errors(document.origin):
                    path, outcome = documents.keep(self.store, change, document, self.labels)
                    self.pages.append({"path": path, "outcome": outcome})
                    self.document_pages.append(self.pages[-1])

    def _keep_conversations(self, batch: list[Conversation]) -> None:
        """Old talk becomes a searchable session, not facts: what was said then may not hold now."""
        home = self.store.wikis.personal
        # Two exports in one folder hold the same conversations, and the later one has more of each.
        fullest = {talk.id: talk for talk in sorted(batch, key=lambda talk: len(talk.messages))}
        with home.change(self.reason) as change:
            for talk in (talk for talk in batch if fullest[talk.id] is talk):
                with self._noting_errors(talk.id):
                    if kept := import_chat(home, change, *talk, self.labels.project):
                        self.pages.append({"path": kept[0], "outcome": kept[1]})

    @contextmanager
    def _noting_errors(self, source: str) -> Iterator[None]:
        try:
            yield
        except WikiError as error:
            self.errors[source] = error
        except (OSError, UnicodeError) as error:
            self.errors[source] = InvalidError(f"It cannot be read: {error}.")


def _files(top: Path) -> list[Path]:
    if top.is_file():
        return [top]
    if not top.is_dir():
        raise NotFoundError(f"There is no file or folder {top}. Check the path.")
    files = []
    for folder, inner, names in os.walk(top):
        inner[:] = sorted(name for name in inner if not name.startswith(".") and name != "node_modules")
        wanted = [name for name in sorted(names) if not name.startswith(".") and Path(name).suffix.lower() in _SUFFIXES]
        shards = list(filter(exports.holds_conversations, wanted))
        if shards and not {"chat.html", "user.json", "users.json"}.isdisjoint(names):
            wanted, inner[:] = shards, []  # an unpacked export: the rest is attachments, and a copy as HTML
        files += [Path(folder, name) for name in wanted]
    files = [file for file in files if file.is_file() and not file.is_symlink()]
    if not files:
        raise NotFoundError(f"{top} holds no file that can be ingested.")
    return files


def _ignored_by_git(folder: Path, files: list[Path]) -> set[Path]:
    listed = b"\0".join(map(os.fsencode, files))
    return set(map(Path, ask_git(folder, "check-ignore", "-z", "--stdin", feed=listed, has_magic=True)))


def _origin(store: Store, path: Path) -> str:
    root = store.settings.root
    return (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()


def _read(store: Store, file: Path, place: str, is_ignored: bool) -> Iterator[Found]:
    suffix = file.suffix.lower()
    inner = file.relative_to(store.folder).as_posix() if file.is_relative_to(store.folder) else ""
    if suffix in _CHATS:
        yield from _conversations(file)
    elif inner and (page := record(store.db, inner)):
        yield page.path
    elif not (place and paths.is_page(inner)):  # or else the user has excluded it from the wiki
        data = _contents(file)
        if not place and (copies := page_paths(store.db, where.with_hash(content_hash(data)))):
            yield copies[0]
            return
        title, text = convert.to_markdown(data, suffix)
        document = _document(store, _origin(store, file), title or file.stem, text)
        yield document._replace(file_hash=content_hash(data), place=place, is_ignored=is_ignored)


def _contents(file: Path) -> bytes:
    limits.refuse_past(limits.INGEST_BYTES, file.stat().st_size, "It", "bytes")
    return file.read_bytes()


def _conversation_in(log: Log) -> Conversation:
    messages = [{"role": turn.speaker, "content": turn.text, "time": turn.time} for turn in log.turns]
    return Conversation(log.session, log.title, datetime.fromtimestamp(log.began, UTC) if log.began else None, messages)


def _conversations(file: Path) -> Iterator[Conversation]:
    suffix = file.suffix.lower()
    if suffix == ".zip":
        found = exports.in_zip(file)
    elif suffix == ".json":
        found = exports.in_json(convert.decoded(_contents(file)))
    else:
        log = whole_log(_contents(file).decode("utf-8-sig", errors="replace"))
        found = iter([_conversation_in(log)] if log else [])
    first = next(found, None)
    if first is None:
        raise InvalidError(
            "It is not a coding agent's transcript, nor a ChatGPT or Claude export. If it is an export's manifest, "
            "ingest the archives that it links to; if it is another tool's memory, use import_memory."
        )
    yield first
    yield from found


def _fetched(store: Store, url: str) -> Document:
    download = fetch(url, store.settings.allow_private_urls)
    name = PurePosixPath(urlsplit(download.url).path)
    own_suffix = name.suffix.lower() if name.suffix.lower() in _SUFFIXES else ""
    suffix = _MEDIA_TYPES.get(download.media_type, own_suffix)
    title, text = convert.to_markdown(download.data, suffix, download.url, download.charset)
    origin = masked(store.settings, url.partition("#")[0])  # an address can hold a token
    return _document(store, origin, title or name.stem or urlsplit(url).netloc, text)


def _document(store: Store, origin: str, title: str, text: str) -> Document:
    text = masked(store.settings, text.encode(errors="replace").decode()).strip()
    if not text:
        raise InvalidError("It holds no text.")
    origin.encode()  # a file whose name is not valid Unicode fails here, by itself
    return Document(origin, masked(store.settings, " ".join(title.split())[:TITLE_CHARS]), f"{text}\n")
