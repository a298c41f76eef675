"""Commit the journal's changes, and edits from outside. A failure of git is told, and never costs a page."""

import time
from collections.abc import Callable
from itertools import groupby

from ..base import caller
from ..base.settings import Settings
from ..git.authors import BY_GIT, BY_HAND
from ..git.history import History, Label, LockedError
from ..git.log import SHORT_ID
from ..git.run import GitError
from ..index.database import Database
from ..index.queries import meta
from ..index.queries.files import all_files
from ..pages.selection import Selection
from .attribution import credit_from_history, credit_from_project
from .history_files import kept
from .journal import Journal
from .project_git.setbacks import Setbacks

BATCH_SECONDS = 120  # how long a commit may wait for others like it
PATIENCE_SECONDS = 1  # how long a change's commit waits for another git to let go of its lock
FIRST = Label(BY_HAND, "Start the history", is_agent=False)
HAND_EDIT = Label(BY_HAND, "Edit by hand", is_agent=False)
GITS_EDIT = Label(BY_GIT, "Changed by the project's git", is_agent=False)


class Committer:
    def __init__(
        self,
        settings: Settings,
        db: Database,
        history: History,
        journal: Journal,
        setbacks: Setbacks,
        now: Callable[[], float],
    ) -> None:
        self._settings, self._db, self._history = settings, db, history
        self._journal, self._setbacks, self._now = journal, setbacks, now

    def start(self, files: list[str]) -> None:
        """Make the first commit. This does not touch the index, so it can run while that is filled."""
        with self._history.committing():
            self._history.stage_files(kept(self._settings, files))
            self._history.commit(FIRST)

    @property
    def is_behind(self) -> bool:
        """Whether something is known to await its commit, other than a batch."""
        return bool(meta.has_uncommitted(self._db) or self._journal.waiting(".commit"))

    def commit_if_due(self, thorough: bool) -> None:
        batch = self._journal.waiting(".later")
        is_batch_due = bool(batch) and (thorough or time.time() - int(batch[0].stem) / 1e9 > BATCH_SECONDS)
        if is_batch_due or self.is_behind:
            self.commit()
        if not meta.last_credited(self._db):
            self._credit()

    def commit(self, patience: float = 0, outside_edits: bool = True) -> str | None:
        """Commit the journal's changes in order, then edits from outside. Returns the last change's commit."""
        version = None
        with self._db.lock():
            try:
                with self._history.committing(patience):
                    version = self._commit_changes()
                    if outside_edits and meta.has_uncommitted(self._db):
                        self._commit_outside_edits()
                        meta.note_uncommitted(self._db, False)
            except LockedError as error:
                caller.notify(f"The pages are saved, but the commit is pending: {error}.")
            except (GitError, OSError) as error:
                caller.notify(f"The pages are saved, but their history is not being kept: {error}.")
        return version[:SHORT_ID] if version else None

    def _commit_changes(self) -> str | None:
        """Changes in a row that have the same label share one commit."""
        version = None
        for label, group in groupby(self._journal.uncommitted(), lambda waiting: waiting.label):
            batch = list(group)
            self._history.stage_texts({path: text for waiting in batch for path, text in waiting.texts.items()})
            version = self._history.commit(label)
            if label.merged:
                self._credit()
            for waiting in batch:
                waiting.retire()
        return version

    def _commit_outside_edits(self) -> None:
        """A file that is left out stays in the history as it last was: it has not been deleted."""
        history, selection = self._history, Selection(self._settings.root, self._history.folder)
        indexed = {path for _, path in all_files(self._db)}
        missing = [path for path in history.tracked() if path not in indexed and not selection.why_left_out(path)]
        history.stage_files(kept(self._settings, [*indexed, *missing]))
        if self._settings.is_in_git and history.has_commits:
            changes = history.staged()
            if gits := set(self._setbacks.take_in(changes, self._now())):
                credit_from_project(self._db, self._settings)
                by_hand = [change for change in changes if change not in gits]
                history.stage_blobs({change.path: change.old for change in by_hand})
                history.commit(GITS_EDIT)
                history.stage_blobs({change.path: change.new for change in by_hand})
        history.commit(HAND_EDIT if history.has_commits else FIRST)

    def _credit(self) -> None:
        with self._db.lock():
            try:
                credit_from_project(self._db, self._settings)
                credit_from_history(self._db, self._history)
            except (GitError, OSError):
                meta.note_credited(self._db, "none")  # a history that cannot be read is told of by every commit
