"""Turn applied changes and hand edits into commits. A failure of git is told, and never costs a page."""

import time
from collections.abc import Iterable
from itertools import groupby
from typing import Any

from ..index.database import Database
from ..index.records import page_paths
from ..pages import caller, paths
from .credit import credit_from_history
from .history import GitError, History, LockedError
from .journal import Journal

BATCH_SECONDS = 120  # how long a commit may wait for others like it
SHORT_ID = 12


class Committer:
    def __init__(self, db: Database, history: History, journal: Journal) -> None:
        self._db = db
        self._history = history
        self._journal = journal

    def commit_if_due(self, thorough: bool) -> None:
        batch = self._journal.waiting(".later")
        is_batch_due = bool(batch) and (thorough or time.time() - int(batch[0].stem) / 1e9 > BATCH_SECONDS)
        if is_batch_due or self._db.get("uncommitted") or self._journal.waiting(".commit"):
            self.commit()
        if not self._db.get("credited"):
            self._credit()

    def commit_waiting(self) -> None:
        """Commit the changes that were waiting for their batch."""
        if self._journal.waiting(".later"):
            self.commit()

    def commit(self, patience: float = 0) -> str | None:
        """Commit applied changes in order, then hand edits. Returns the last change's commit."""
        with self._db.lock():
            has_hand_edits = self._db.get("uncommitted")
            version, is_kept = None, True
            waiting = self._journal.commits(".commit", ".later")
            for (actor, reason, merged), group in groupby(waiting, key=lambda item: _label(item[0])):
                entries = list(group)
                pages = {step[0] for entry, _ in entries for step in entry["steps"] if paths.is_page(step[0])}
                version, succeeded = self._try(pages, actor, reason, merged, patience)
                is_kept = is_kept and succeeded
                if not is_kept:  # before the journal goes: if this fails too, the journal is all that remembers
                    self._db.put("uncommitted", 1)
                if merged:
                    self._credit()
                for _, retire in entries:
                    retire()
            if has_hand_edits:
                is_kept = self._commit_hand_edits() and is_kept
                self._db.put("uncommitted", not is_kept)
        return version[:SHORT_ID] if version else None

    def _commit_hand_edits(self) -> bool:
        tracked = self._history.tracked()
        pages = sorted({*tracked, *page_paths(self._db)})
        _, succeeded = self._try(pages, "person", "Edit by hand" if tracked else "Start the history")
        return succeeded

    def _try(
        self, pages: Iterable[str], actor: str, reason: str, merged: str = "", patience: float = 0
    ) -> tuple[str | None, bool]:
        """The commit, if there was anything to commit, and whether git did its part."""
        try:
            return self._history.commit(pages, actor, reason, merged, patience), True
        except LockedError as error:
            caller.notify(f"The pages are saved, but the commit is pending: {error}.")
        except (GitError, OSError) as error:
            caller.notify(f"The pages are saved, but their history is not being kept: {error}.")
        return None, False

    def _credit(self) -> None:
        with self._db.lock():
            try:
                credit_from_history(self._db, self._history)
            except (GitError, OSError):
                self._db.put("credited", "none")  # a history that cannot be read is told of by every commit


def _label(entry: dict[str, Any]) -> tuple[str, str, str]:
    """Changes in a row that have the same label share one commit."""
    return entry["actor"], entry["reason"], entry["merged"]
