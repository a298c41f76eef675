"""The only indexer. It makes the index say what the disk says, and never writes a page."""

import json
from collections import Counter
from collections.abc import Callable, Collection
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from ..base import dates
from ..base.caller import progress
from ..base.paths import is_indexed, is_page
from ..pages.page import OwnKeys
from ..pages.selection import Selection
from .database import IN, Database, listed, new_token
from .queries import meta
from .queries.records import read_times_again
from .scan import UNSETTLED, Listing, Verdicts, list_files, signatures

if TYPE_CHECKING:
    from .rows import RowWriter

WORDS_BATCH = 10_000  # passages
PAGES_BATCH = 200  # with more, progress is reported


class Reconciler:
    """`in_spare_time` is called now and then during a long run, while workers read the next pages."""

    def __init__(self, db: Database, folder: Path, in_spare_time: Callable[[], object]) -> None:
        self._db, self._folder, self._in_spare_time = db, folder, in_spare_time
        self._verdicts: Verdicts | None = None

    def __call__(self, only: Collection[str] | None = None, listing: Listing | None = None) -> Counter[str]:
        """Reconcile every file, or only those named. `listing` is a scan that has just been made.

        Counts the pages `added`, `changed` and `removed`, and as `attachments` the other files that did any of these.
        """
        db = self._db
        if only is not None and not only and db.get("zone") == dates.zone():
            return Counter()  # as a watcher mostly finds
        selection = self.selection()
        keys = OwnKeys.named(selection.settings.title_keys, selection.settings.date_keys)
        if self._adopt_keys_and_zone(keys):
            only = None
        disk = (listing or self.listing(selection)).files if only is None else self._on_disk(selection, only)
        if not self.differing(disk, only) and meta.is_filled(db):
            return Counter()
        with db.lock():
            db.open()
            if not meta.is_filled(db) and db.rows("select 1 from files limit 1"):
                db.reset()  # a first index was cut off between its commits
            stale = self.differing(disk, only)  # another process may have written while this one waited
            if not listing:  # what was seen before the lock was only a hint, so those files are looked at again
                disk = signatures(self._folder, stale & disk.keys()) | self._on_disk(selection, stale - disk.keys())
            return self._write(stale, {path: disk[path] for path in stale & disk.keys()}, keys, is_whole=only is None)

    def selection(self) -> Selection:
        """Which files belong to the wiki at this moment."""
        return Selection(self._db.home.parent, self._folder)

    def listing(self, selection: Selection | None = None) -> Listing:
        """Scan the whole pages folder."""
        if self._verdicts is None:
            self._verdicts = json.loads(self._db.get("verdicts") or "{}")
        listing = list_files(selection or self.selection(), self._verdicts)
        self._verdicts = listing.verdicts
        return listing

    def differing(self, disk: dict[str, int], only: Collection[str] | None = None) -> set[str]:
        """The paths whose signature on disk is not the one in the index."""
        indexed = self._indexed(only)
        return set() if disk == indexed else {path for path, _ in disk.items() ^ indexed.items()}

    def _indexed(self, only: Collection[str] | None) -> dict[str, int]:
        sql = "select path, signature from files"
        return dict(self._db.rows(sql) if only is None else self._db.rows(f"{sql} where path {IN}", listed(only)))

    def _adopt_keys_and_zone(self, keys: OwnKeys) -> bool:
        """What is read from a page also depends on these two. Returns whether every page must be read again."""
        db = self._db
        if db.get("zone") not in (None, dates.zone()):
            with db.writing():
                read_times_again(db, keys)
                db.put("zone", dates.zone())
                db.put("generation", new_token())
        if db.get("keys") in (None, json.dumps(keys)):
            return False
        with db.writing():
            db.rows("update files set signature = ?, hash = '' where hash != ''", UNSETTLED)
            db.put("keys", json.dumps(keys))
        return True

    def _on_disk(self, selection: Selection, paths: Collection[str]) -> dict[str, int]:
        found = signatures(self._folder, paths)
        return {path: signature for path, signature in found.items() if not selection.why_ignored(path)}

    def _write(self, stale: set[str], disk: dict[str, int], keys: OwnKeys, is_whole: bool) -> Counter[str]:
        """Index the stale paths, of which those in `disk` exist. The caller holds the lock."""
        from .rows import RowWriter  # with all that reads a page, which most commands can do without

        db, before = self._db, self._indexed(stale)
        gone = stale - disk.keys()
        came_or_went = {path for path in stale if (path in disk) != (path in before)}
        with db.transaction("immediate"):
            with nullcontext() if meta.is_filled(db) else db.filling():
                writer = RowWriter(db)
                writer.list_files(disk, gone, came_or_went)
                rewritten = self._update_pages(writer, sorted(filter(is_indexed, disk)), keys)
                for path in gone:  # last, so that a moved page can take over its old vectors
                    writer.remove(path)
            counts = Counter("changed" if path in before else "added" for path in rewritten if is_page(path))
            counts.update("removed" for path in came_or_went & gone if is_page(path))
            unread = {path for path in disk if not is_indexed(path) and disk[path] != before.get(path)}
            counts.update("attachments" for path in came_or_went.union(rewritten, unread) if not is_page(path))
            notes: dict[str, object] = {"filled": True, "keys": json.dumps(keys), "zone": dates.zone()}
            if self._verdicts is not None:
                notes["verdicts"] = json.dumps(self._verdicts)
            if counts:
                notes["generation"] = new_token()
            if counts and is_whole:
                notes["uncommitted"] = True
            for name, note in notes.items():
                if db.get(name) != note:
                    db.put(name, note)
        return counts

    def _update_pages(self, writer: "RowWriter", paths: list[str], keys: OwnKeys) -> list[str]:
        """Returns the pages whose content is new."""
        from .workers import derive_all

        db = self._db
        hashes = dict(db.rows(f"select path, hash from files where path {IN}", listed(paths)))
        rewritten = []
        for done, derived in enumerate(derive_all(self._folder, keys, [(path, hashes[path]) for path in paths]), 1):
            writer.store(derived)
            if derived.content:
                rewritten.append(derived.path)
            if done % PAGES_BATCH == 0:
                writer.flush()
                self._in_spare_time()
                if len(writer.words) > WORDS_BATCH:
                    writer.flush_words()
                    if not meta.is_filled(db):  # nobody reads it yet, so the disk can work while the workers do
                        db.rows("commit")
                        db.rows("begin immediate")
                progress("Indexing pages", done, len(paths))
        writer.flush()
        writer.flush_words()
        return rewritten
