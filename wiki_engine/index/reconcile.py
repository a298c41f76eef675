"""The only indexer. It makes the index say what the disk says, and never writes a page."""

import json
import os
from collections import Counter
from collections.abc import Callable, Collection
from contextlib import nullcontext
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ..base import dates
from ..base.caller import progress
from ..base.paths import is_indexed, is_page
from ..pages.links import link_name, matches
from ..pages.page import OwnKeys
from ..pages.selection import Selection
from .database import IN, Database, listed
from .queries.files import files_named
from .rows import Resolver, Words, read_times_again, remove_page, store_page, store_words
from .scan import UNSETTLED, Listing, Verdicts, list_files, signatures
from .workers import derive_all

WORDS_BATCH = 10_000  # passages
LONG_RUN = 200  # pages; with more, progress is reported
PROGRESS_STEP = 40  # pages


class KnownFiles(NamedTuple):
    """The signature of each file in one version of the index. An index that was never filled has no version."""

    version: str | None
    signatures: dict[str, int]


class Reconciler:
    """`in_spare_time` is called now and then during a long run, when this process is ahead of its workers."""

    def __init__(self, db: Database, folder: Path, in_spare_time: Callable[[], object]) -> None:
        self._db, self._folder, self._in_spare_time = db, folder, in_spare_time
        self._indexed = KnownFiles(None, {})
        self._verdicts: Verdicts | None = None
        self._keys = OwnKeys()
        self._rules = ""  # the digest of the top folder's rules when this process last reconciled

    def __call__(self, only: Collection[str] | None = None) -> Counter[str]:
        """Reconcile every file, or only those named.

        Counts the pages `added`, `changed` and `removed`, and as `attachments` the other files that did any of these.
        """
        selection = self.selection()
        rules = selection.rules_in("").digest
        if self._verdicts is None:
            self._verdicts = json.loads(self._db.get("verdicts") or "{}")
        if self._adopt_keys_and_zone(selection) or self._rules not in ("", rules):
            only = None
        disk = self.listing(selection).files if only is None else self._on_disk(selection, only)
        stale = self.differing(disk, only)
        counts: Counter[str] = Counter()
        if stale or not self._indexed.version:
            seen = self._indexed.version
            with self._db.lock():
                self._open()
                if self._db.get("files") != seen:  # another process wrote while this one waited for the lock
                    stale = self.differing(disk, only)
                # What was seen before the lock was only a hint, so those files are looked at again.
                current = signatures(self._folder, stale & disk.keys()) | self._on_disk(selection, stale - disk.keys())
                counts = self._write(stale, current, is_whole=only is None)
        self._rules = rules
        return counts

    def selection(self) -> Selection:
        """Which files belong to the wiki at this moment."""
        return Selection(self._db.home.parent, self._folder)

    def listing(self, selection: Selection | None = None) -> Listing:
        """Scan the whole pages folder."""
        listing = list_files(selection or self.selection(), self._verdicts)
        self._verdicts = listing.verdicts
        return listing

    def differing(self, disk: dict[str, int], only: Collection[str] | None = None) -> set[str]:
        """The paths whose signature on disk is not the one in the index."""
        indexed = self._signatures()
        if only is not None:
            return {path for path in only if disk.get(path) != indexed.get(path)}
        if disk == indexed:
            return set()
        return {path for path, _ in disk.items() ^ indexed.items()}

    def _adopt_keys_and_zone(self, selection: Selection) -> bool:
        """What is read from a page also depends on these two. Returns whether every page must be read again."""
        db, lists = self._db, selection.lists
        self._keys = OwnKeys.named(lists["title_keys"], lists["date_keys"])
        keys, zone = json.dumps(self._keys), dates.zone()
        if db.get("zone") not in (None, zone):
            with db.lock(), db.transaction("immediate"):
                read_times_again(db, self._keys)
                db.put("zone", zone)
                db.put("generation", _new_version())
        if db.get("keys") in (None, keys):
            return False
        with db.lock(), db.transaction("immediate"):
            db.rows("update files set signature = ?, hash = '' where hash != ''", UNSETTLED)
            db.put("keys", keys)
            db.put("files", _new_version())
        return True

    def _on_disk(self, selection: Selection, paths: Collection[str]) -> dict[str, int]:
        found = signatures(self._folder, paths)
        return {path: signature for path, signature in found.items() if not selection.why_ignored(path)}

    def _signatures(self) -> dict[str, int]:
        with self._db.transaction():
            version, indexed = self._db.get("files"), self._indexed
            if version != indexed.version:
                rows = self._db.rows("select path, signature from files") if version else []
                indexed = self._indexed = KnownFiles(version, dict(rows))
        return indexed.signatures

    def _open(self) -> None:
        self._db.open()
        if not self._db.get("files") and self._db.rows("select 1 from files limit 1"):
            self._db.reset()  # a first index was cut off between its commits

    def _write(self, stale: set[str], disk: dict[str, int], is_whole: bool) -> Counter[str]:
        """Index the stale paths, of which those in `disk` exist. The caller holds the lock."""
        db, before = self._db, self._signatures()
        gone = stale - disk.keys()
        came_or_went = {path for path in stale if (path in disk) != (path in before)}
        with db.transaction("immediate"):
            with nullcontext() if before else db.filling():
                resolve = _update_files(db, disk, gone, came_or_went)
                read, rewritten = self._update_pages([path for path in sorted(disk) if is_indexed(path)], resolve)
                for path in gone:  # last, so that a moved page can take over its old vectors
                    remove_page(db, path)
            counts = Counter("changed" if path in before else "added" for path in rewritten if is_page(path))
            counts.update("removed" for path in came_or_went & gone if is_page(path))
            unread = {path for path in disk if not is_indexed(path) and disk[path] != before.get(path)}
            db.each("update files set signature = ? where path = ?", [(disk[path], path) for path in unread])
            counts.update("attachments" for path in came_or_went.union(rewritten, unread) if not is_page(path))
            version = _new_version()
            db.put("files", version)
            notes = {"verdicts": json.dumps(self._verdicts), "keys": json.dumps(self._keys), "zone": dates.zone()}
            for name, note in notes.items():
                if db.get(name) != note:
                    db.put(name, note)
            if counts:
                db.put("generation", version)
            if counts and is_whole:
                db.put("uncommitted", 1)
        after = before | disk | read
        for path in gone:
            after.pop(path, None)
        self._indexed = KnownFiles(version, after)
        return counts

    def _update_pages(self, paths: list[str], resolve: Resolver) -> tuple[dict[str, int], list[str]]:
        """Returns the signature that each page had when it was read, and the pages whose content is new."""
        db = self._db
        hashes = dict(db.rows(f"select path, hash from files where path {IN}", listed(paths)))
        read: dict[str, int] = {}
        rewritten: list[str] = []
        words: Words = []
        for derived in derive_all(self._folder, self._keys, [(path, hashes[path]) for path in paths]):
            path = derived.path
            read[path] = derived.signature
            db.rows("update files set signature = ?, hash = ? where path = ?", derived.signature, derived.hash, path)
            if derived.content:
                words += store_page(db, derived.content, resolve)
                rewritten.append(path)
            else:
                db.rows("update pages set modified = ? where path = ?", derived.modified, path)
            if len(paths) > LONG_RUN and len(read) % PROGRESS_STEP == 0:
                progress("Indexing pages", len(read), len(paths))
                self._in_spare_time()
            if len(words) > WORDS_BATCH:
                store_words(db, words)
                if not db.get("files"):  # nobody reads a first index yet, so the disk can work while the workers do
                    db.rows("commit")
                    db.rows("begin immediate")
        store_words(db, words)
        return read, rewritten


def _new_version() -> str:
    return os.urandom(8).hex()


def _update_files(db: Database, present: Collection[str], gone: set[str], came_or_went: set[str]) -> Resolver:
    """Bring the list of files up to date, and the links that may mean another file since one took or left a name."""
    db.each("delete from files where path = ?", [(path,) for path in gone])
    db.each("insert or ignore into files values (?, ?, 0, '')", [(path, link_name(path)) for path in present])
    resolve = _resolver(db)
    names = {link_name(path) for path in came_or_went}
    affected = db.rows(f"select source, written, name, rowid from links where name {IN}", listed(names))
    db.each(
        "update links set target = ?, rivals = ? where rowid = ?",
        [(*resolve(source, written, name), rowid) for source, written, name, rowid in affected],
    )
    return resolve


def _resolver(db: Database) -> Resolver:
    """Gives a link's target, and how many other files it could mean."""

    @cache
    def named(name: str) -> list[str]:
        return files_named(db, name)

    @cache
    def from_folder(folder: str, written: str, name: str) -> tuple[str | None, int]:
        found = matches(written, f"{folder}any page", named(name))  # all pages of a folder resolve alike
        return (found[0], len(found) - 1) if found else (None, 0)

    def resolve(source: str, written: str, name: str) -> tuple[str | None, int]:
        return from_folder(source[: source.rfind("/") + 1], written, name) if written else (None, 0)

    return resolve
