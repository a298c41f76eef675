"""The only indexer. It makes the index say what the disk says, and never writes a page."""

import json
import os
from collections import Counter
from collections.abc import Callable, Collection
from contextlib import nullcontext
from functools import cache
from pathlib import Path

from ..pages.caller import progress
from ..pages.links import link_name, matches
from ..pages.paths import is_page
from ..pages.selection import Selection
from .database import IN, Database, listed
from .derive import derive_all
from .rows import Resolver, Words, remove_page, store_page, store_words
from .scan import ATTACHMENT, Listing, Verdicts, list_files, signatures

WORDS_BATCH = 10_000  # passages


class Reconciler:
    """`in_spare_time` is called now and then during a long run, when this process is ahead of its workers."""

    def __init__(self, db: Database, folder: Path, in_spare_time: Callable[[], object]) -> None:
        self._db, self._folder, self._in_spare_time = db, folder, in_spare_time
        self._known: tuple[str | None, dict[str, int]] = (None, {})
        self._verdicts: Verdicts | None = None
        self._rules = ""  # the digest of the top folder's rules at the last whole scan

    def selection(self) -> Selection:
        """Which files belong to the wiki at this moment."""
        return Selection(self._db.file.parents[1], self._folder)

    def listing(self, selection: Selection | None = None) -> Listing:
        """Scan the whole pages folder."""
        listing = list_files(selection or self.selection(), self._verdicts)
        self._verdicts = listing.verdicts
        return listing

    def __call__(self, only: Collection[str] | None = None) -> Counter[str]:
        """Reconcile every file, or only those named. Counts the pages added, changed and removed."""
        counts: Counter[str] = Counter()
        selection = self.selection()
        rules = selection.rules_in("").digest
        if self._verdicts is None:
            self._verdicts = json.loads(self._db.get("verdicts") or "{}")
        if only is None or self._rules not in ("", rules):
            only, disk = None, self.listing(selection).files
        else:
            disk = signatures(self._folder, [path for path in only if not selection.why_ignored(path)])
        if not (stale := self.differing(disk, only)) and self._known[0]:
            self._rules = rules
            return counts
        db, seen = self._db, self._known[0]
        with db.lock():
            db.open()
            if not db.get("files") and db.rows("select 1 from files limit 1"):
                db.reset()  # a first index was cut off between its commits
            # The scan was only a hint: another process may have written while this one waited for the lock.
            stale = stale if db.get("files") == seen else self.differing(disk, only)
            disk = signatures(self._folder, [p for p in stale if p in disk or not selection.why_ignored(p)])
            known = dict(self._signatures())
            with db.transaction("immediate"):
                renamed = {link_name(path) for path in stale if (path in disk) != (path in known)}
                with nullcontext() if known else db.filling():
                    self._update(stale, disk, renamed, known, counts)
                version = os.urandom(8).hex()
                db.put("files", version)
                db.put("verdicts", json.dumps(self._verdicts))
                if counts or renamed:
                    db.put("generation", version)
                if counts and only is None:
                    db.put("uncommitted", 1)
            self._known, self._rules = (version, known), rules
        return counts

    def _signatures(self) -> dict[str, int]:
        with self._db.transaction():
            version, known = self._db.get("files"), self._known
            if version != known[0]:
                rows = self._db.rows("select path, signature from files") if version else []
                known = self._known = (version, dict(rows))
        return known[1]

    def differing(self, disk: dict[str, int], only: Collection[str] | None = None) -> set[str]:
        known = self._signatures()
        if only is not None:
            return {path for path in only if disk.get(path) != known.get(path)}
        return {path for path, _ in disk.items() ^ known.items()}

    def _update(
        self, stale: set[str], disk: dict[str, int], renamed: set[str], known: dict[str, int], counts: Counter[str]
    ) -> None:
        db, gone = self._db, stale - disk.keys()
        hashes = dict(db.rows(f"select path, hash from files where path {IN}", listed(disk)))
        db.each("delete from files where path = ?", [(path,) for path in gone])
        db.each("insert or ignore into files values (?, ?, 0, '')", [(path, link_name(path)) for path in disk])
        resolve = _resolver(db)
        # A link may mean another file now that one has taken or left its name.
        affected = db.rows(f"select source, written, name, rowid from links where name {IN}", listed(renamed))
        db.each(
            "update links set target = ?, rivals = ? where rowid = ?",
            [(*resolve(*row[:3]), row[3]) for row in affected],
        )
        pages = [(path, hashes.get(path)) for path in sorted(disk) if is_page(path)]
        words: Words = []
        for done, derived in enumerate(derive_all(self._folder, pages), 1):
            db.rows(
                "update files set signature = ?, hash = ? where path = ?", derived.signature, derived.hash, derived.path
            )
            if derived.page:
                words += store_page(db, derived, resolve)
                counts["changed" if derived.path in known else "added"] += 1
            else:
                db.rows("update pages set modified = ? where path = ?", derived.modified, derived.path)
            disk[derived.path] = derived.signature
            if len(pages) > 200 and done % 40 == 0:
                progress("Indexing pages", done, len(pages))
                self._in_spare_time()
            if len(words) > WORDS_BATCH:
                store_words(db, words)
                if not db.get("files"):  # nobody reads a first index yet, so the disk can work while the workers do
                    db.rows("commit")
                    db.rows("begin immediate")
        store_words(db, words)
        known.update(disk)
        # Removals come last, so that a moved page can take over its old vectors.
        for path in gone:
            remove_page(db, path)
            counts.update(["removed"] if known.pop(path, ATTACHMENT) else [])


def _resolver(db: Database) -> Resolver:
    """Gives a link's target, and how many other files it could mean."""
    named = cache(lambda name: db.column("select path from files where name = ?", name))

    @cache
    def from_folder(folder: str, written: str, name: str) -> tuple[str | None, int]:
        found = matches(written, f"{folder}_", named(name))
        return (found[0], len(found) - 1) if found else (None, 0)

    return lambda source, written, name: (
        from_folder(source[: source.rfind("/") + 1], written, name) if written else (None, 0)
    )
