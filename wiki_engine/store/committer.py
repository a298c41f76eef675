"""Turn applied changes and hand edits into commits. A failure of git is told, and never costs a page."""

import os
import time
from itertools import groupby
from typing import NamedTuple

from ..base import caller
from ..base.settings import Settings
from ..git.authors import BY_HAND
from ..git.history import History, LockedError, QueuedError
from ..git.log import SHORT_ID
from ..git.run import GitError
from ..index.database import Database
from ..index.queries import meta
from ..index.queries.files import all_files
from ..pages.selection import Selection
from .attribution import credit_from_history
from .history_files import kept
from .journal import Entry, Journal, steps_of

BATCH_SECONDS = 120  # how long a commit may wait for others like it
PATIENCE_SECONDS = 1  # how long a change's commit waits for another git to let go of its lock
FIRST_REASON = "Start the history"


class Label(NamedTuple):
    """What a commit says. Changes in a row that have the same label share one commit."""

    actor: str
    reason: str
    merged: str = ""
    is_agent: bool | None = None
    unkept_moves: dict[str, str] | None = None

    @classmethod
    def of(cls, entry: Entry) -> "Label":
        return cls(entry["actor"], entry["reason"], entry["merged"], entry.get("is_agent"), entry.get("unkept_moves"))


class Attempt(NamedTuple):
    version: str | None  # None also where there was nothing to commit
    is_recorded: bool  # in a commit, or in the history's queue for one


class Committer:
    def __init__(self, settings: Settings, db: Database, history: History, journal: Journal) -> None:
        self._settings = settings
        self._db = db
        self._history = history
        self._journal = journal

    def start(self, files: list[str]) -> None:
        """Make the first commit. This does not touch the index, so it can run while that is filled."""
        self._history.commit(kept(self._settings, files), BY_HAND, FIRST_REASON)

    @property
    def is_behind(self) -> bool:
        """Whether something is known to await its commit, other than a batch."""
        return bool(meta.has_uncommitted(self._db) or self._journal.waiting(".commit") or self._history.has_queue)

    def commit_if_due(self, thorough: bool) -> None:
        batch = self._journal.waiting(".later")
        is_batch_due = bool(batch) and (thorough or time.time() - int(batch[0].stem) / 1e9 > BATCH_SECONDS)
        if is_batch_due or self.is_behind:
            self.commit()
        if not meta.last_credited(self._db):
            self._credit()

    def commit_waiting(self) -> None:
        """Commit the changes that were waiting for their batch."""
        if self._journal.waiting(".later"):
            self.commit()

    def commit(self, patience: float = 0) -> str | None:
        """Commit applied changes in order, then hand edits. Returns the last change's commit."""
        with self._db.lock():
            selection = Selection(self._settings.root, self._history.folder)
            was_queued = self._history.has_queue
            version = None
            for label, group in groupby(self._journal.commits(".commit", ".later"), lambda item: Label.of(item[0])):
                entries = list(group)
                files = self._own_files([entry for entry, _ in entries], selection)
                version, is_recorded = self._try(files, label, patience)
                if not is_recorded:
                    return None  # the journal goes on remembering who did it, so it is never taken for a hand edit
                if label.merged:
                    self._credit()
                for _, retire in entries:
                    retire()
            if meta.has_uncommitted(self._db) or (was_queued and self._history.has_queue):
                meta.note_uncommitted(self._db, not self._commit_hand_edits(selection))
            if was_queued:
                self._credit()
        return version[:SHORT_ID] if version else None

    def _own_files(self, entries: list[Entry], selection: Selection) -> list[str]:
        """Those that the changes touched. If one has vanished while they waited, that was not their doing."""
        last_steps = {step.path: step for entry in entries for step in steps_of(entry)}
        return [
            path
            for path, step in last_steps.items()
            if (step.is_deletion or os.path.lexists(self._history.folder / path)) and not selection.why_left_out(path)
        ]

    def _commit_hand_edits(self, selection: Selection) -> bool:
        """A file that is left out stays in the history as it last was: it has not been deleted."""
        indexed = {path for _, path in all_files(self._db)}
        tracked = self._history.tracked()
        missing = [path for path in tracked if path not in indexed and not selection.why_left_out(path)]
        reason = "Edit by hand" if tracked or self._history.has_commits else FIRST_REASON
        return self._try([*indexed, *missing], Label(BY_HAND, reason)).is_recorded

    def _try(self, files: list[str], label: Label, patience: float = 0) -> Attempt:
        actor, reason, merged, is_agent, unkept_moves = label
        try:
            files = kept(self._settings, files)
            return Attempt(self._history.commit(files, actor, reason, merged, patience, is_agent, unkept_moves), True)
        except LockedError as error:
            caller.notify(f"The pages are saved, but the commit is pending: {error}.")
            return Attempt(None, True)
        except (GitError, OSError) as error:
            caller.notify(f"The pages are saved, but their history is not being kept: {error}.")
            return Attempt(None, isinstance(error, QueuedError))

    def _credit(self) -> None:
        with self._db.lock():
            try:
                credit_from_history(self._db, self._history)
            except (GitError, OSError):
                meta.note_credited(self._db, "none")  # a history that cannot be read is told of by every commit
