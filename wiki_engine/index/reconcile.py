"""The only indexer. It makes the index say what the disk says, and never writes a page."""

import os
from collections import Counter
from collections.abc import Collection
from functools import cache
from pathlib import Path

from ..pages import limits
from ..pages.caller import progress
from ..pages.links import link_name, matches
from ..pages.page import Page
from ..pages.paths import is_page
from .database import Database
from .rows import remove_page, store_page
from .scan import scan, scan_only, settled_signature


class Reconciler:
    def __init__(self, db: Database, folder: Path) -> None:
        self._db, self._folder = db, folder
        self._known: tuple[str | None, dict[str, str]] = (None, {})

    def __call__(self, only: Collection[str] | None = None) -> Counter[str]:
        """Reconcile every file, or only those named. Counts the pages added, changed and removed."""
        counts: Counter[str] = Counter()
        disk = scan(self._folder) if only is None else scan_only(self._folder, only)
        if not self._differing(disk, only):
            return counts
        db = self._db
        with db.lock():
            db.open()
            # The scan was only a hint: another process may have written while this one waited for the lock.
            stale = self._differing(disk, only)
            disk = scan_only(self._folder, stale)
            known = dict(self._signatures())
            with db.transaction("immediate"):
                renamed = {link_name(path) for path in stale if (path in disk) != (path in known)}
                # Removals come last, so that a moved page can take over its old vectors.
                for done, path in enumerate(sorted(stale, key=lambda path: (path not in disk, path))):
                    counts[self._update(path, known) if path in disk else self._remove(path, known)] += 1
                    if len(stale) > 200:
                        progress("Indexing pages", done + 1, len(stale))
                del counts[""]
                self._resolve_links(renamed)
                version = os.urandom(8).hex()
                db.put("files", version)
                if counts or renamed:
                    db.put("generation", version)
                if counts and only is None:
                    db.put("uncommitted", 1)
            self._known = (version, known)
        return counts

    def _signatures(self) -> dict[str, str]:
        with self._db.transaction():
            version, known = self._db.get("files"), self._known
            if version != known[0]:
                known = self._known = (version, dict(self._db.rows("select path, signature from files")))
        return known[1]

    def _differing(self, disk: dict[str, str], only: Collection[str] | None) -> set[str]:
        known = self._signatures()
        if only is not None:
            return {path for path in only if disk.get(path) != known.get(path)}
        return set() if disk == known else {path for path, _ in disk.items() ^ known.items()}

    def _remove(self, path: str, known: dict[str, str]) -> str:
        self._db.rows("delete from files where path = ?", path)
        remove_page(self._db, path)
        return "removed" if known.pop(path, "") else ""

    def _update(self, path: str, known: dict[str, str]) -> str:
        db, outcome, signature, digest = self._db, "", "", ""
        if is_page(path):
            page, signature, modified, problem = self._read(path)
            digest = page.hash + (signature if problem else "")
            if db.column("select hash from files where path = ?", path) == [digest]:
                db.rows("update pages set modified = ? where path = ?", modified, path)
            else:
                store_page(db, page, modified, problem or _problem(page))
                outcome = "changed" if path in known else "added"
        db.rows("insert or replace into files values (?, ?, ?, ?)", path, link_name(path), signature, digest)
        known[path] = signature
        return outcome

    def _read(self, path: str) -> tuple[Page, str, float, str]:
        """A page that cannot be read is indexed by its name alone, with the reason."""
        try:
            with open(self._folder / path, "rb") as file:
                status = os.fstat(file.fileno())
                signature = settled_signature(status)
                if status.st_size <= limits.PAGE_BYTES:
                    return Page(path, file.read()), signature, status.st_mtime, ""
                problem = f"1:larger than {limits.PAGE_BYTES:,} bytes, so its text is not indexed"
                return Page(path, b""), signature, status.st_mtime, problem
        except OSError as error:
            return Page(path, b""), "unreadable", 0, f"1:cannot be read: {error.strerror}"

    def _resolve_links(self, renamed: set[str]) -> None:
        """Resolve new links, and again those whose name a file has just taken or left."""
        db = self._db
        named = cache(lambda name: db.column("select path from files where name = ?", name))

        @cache
        def resolve(written: str, name: str, folder: str) -> tuple[str | None, int]:
            found = matches(written, f"{folder}/_" if folder else "_", named(name))
            return (found[0], len(found) - 1) if found else (None, 0)

        db.connection.executemany("update links set rivals = null where name = ?", [(name,) for name in renamed])
        db.connection.executemany(
            "update links set target = ?, rivals = ? where rowid = ?",
            [
                (*(resolve(written, name, source.rpartition("/")[0]) if written else (source, 0)), id_)
                for id_, source, written, name in db.rows(
                    "select rowid, source, written, name from links where rivals is null"
                )
            ],
        )


def _problem(page: Page) -> str:
    if not page.is_utf8:
        return "1:not UTF-8; save it as UTF-8"
    return "{}:{}".format(*page.header.problem) if page.header.problem else ""
