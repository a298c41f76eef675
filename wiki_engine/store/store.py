"""One open wiki: its pages, index and history, kept in step."""

import threading
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from typing import TYPE_CHECKING

from ..base import caller, paths
from ..base.errors import WikiError
from ..base.roots import check_not_removed, worktree_around
from ..base.settings import Settings, load_settings
from ..git.branches import Branches
from ..git.history import History, Label
from ..git.packing import pack_if_due
from ..index.current import Current
from ..index.database import Database, sqlite3
from ..index.queries import meta
from ..index.queries.credits import add_credits
from ..index.queries.naming import find_place
from ..index.queries.overview import pages_to_keep_from_git, private_pages
from ..index.queries.records import Record, record
from ..index.reconcile import Reconciler
from ..index.scan import Listing
from ..index.state import Usage
from ..index.vectors.tier import Vectors
from ..models.embedders import Embedder
from ..pages.audience import may_be_private
from ..pages.page import Page, content_hash
from .attribution import new_words, share_credits
from .change import Change
from .committer import HAND_EDIT, PATIENCE_SECONDS, Committer
from .history_files import is_kept, kept
from .journal import Journal, safe_file
from .layout import copy_own_files, is_swept, settle, watch_for_sweeps
from .migrations import migrate
from .plan import missing_page, read_page
from .policy import Policy
from .project_git.ignore_files import keep_from_git
from .project_git.safeguards import hold_safeguards
from .project_git.setbacks import Setbacks
from .seen import Seen
from .wikis import OpenWikis

if TYPE_CHECKING:
    from ..index.watcher import Watcher

Clock = Callable[[], datetime]
Finisher = Callable[["Store", Change], None]


@contextmanager
def _already_saved() -> Iterator[None]:
    """Once a change is saved it must not be reported as failed, or its caller would make it again."""
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        caller.notify(f"The change is saved, but the index could not be updated yet ({error}).")


def _model_of(settings: Settings) -> tuple[str, ...]:
    return settings.model, settings.embedding_url, settings.embedding_key


class Store:
    """`finish` adds to each change, once the policy has passed it, what follows from it: the generated lists."""

    def __init__(self, settings: Settings, embedder: Embedder | None, clock: Clock, finish: Finisher) -> None:
        self.clock = clock
        self.db = Database(settings.home)
        self.seen = Seen()
        self.wikis = OpenWikis(self, lambda other: Store(other, None, clock, finish))
        self.watcher: Watcher | None = None
        self.vectors = Vectors(self.db, settings, embedder)
        self._embedder, self._finish = embedder, finish
        self._thread = threading.local()
        self._take(settings)

    def _take(self, settings: Settings) -> None:
        self.settings, self.folder = settings, settings.folder
        self.history = History(settings.durable, self.folder)
        self.usage = Usage(settings.durable)
        self.setbacks = Setbacks(settings, self.db, self.history, self.usage)
        self._journal = Journal(settings.durable, self.folder)
        self._committer = Committer(settings, self.db, self.history, self._journal, self.setbacks, lambda: self.now)
        self._reconciler = Reconciler(self.db, self.folder, self.vectors.fill_if_quick)

    def refresh(self, under_review: bool = False) -> None:
        """Begin an operation: follow the history to where it belongs, and obey the settings as they are now."""
        root, home = self.settings.root, self.settings.home
        self.wikis.begin_operation()
        check_not_removed(root)
        durable = settle(root, self.db)
        if tree := worktree_around(root):
            hold_safeguards(home, durable, tree, self.db)
            copy_own_files(home, durable)
        with caller.collecting([]) as notices:
            settings = load_settings(root)
        settings = replace(settings, review=settings.review or under_review)
        if (settings, durable) == (self.settings, self.settings.durable):
            return
        for notice in notices:
            caller.notify(notice)
        self._obey(settings)

    def _obey(self, settings: Settings) -> None:
        with self.db.thread_lock:
            if _model_of(settings) != _model_of(self.settings):
                self.vectors = Vectors(self.db, settings, self._embedder)
            if self.watcher and settings.folder != self.folder:
                self.watcher.stop()  # from now on each answer checks the disk
            self.usage.close()
            self._take(settings)
            if self.watcher:
                self.watcher.hint(None)  # they may leave other files out

    # Reading

    @property
    def now(self) -> float:
        return self.clock().timestamp()

    def current(self, change: Change | None = None, *, project: str = "") -> Current:
        """What is current now, or will be once a change is made."""
        planned = change.pages if change else None
        return Current(self.db, self.now, project=project, planned=planned, includes=self.branches.includes)

    @property
    def branches(self) -> Branches:
        """As this thread's request finds them."""
        branches: Branches = vars(self._thread).setdefault("branches", Branches(self.settings.root))
        return branches

    def private(self, change: Change) -> set[str]:
        """The pages that will be private once a change is made."""
        planned = {path for path, page in change.pages.items() if page and may_be_private(page)}
        return set(private_pages(self.db)) - change.pages.keys() | planned

    def locate(self, path: str) -> str:
        return find_place(self.db, self.folder, path).path

    def record(self, path: str) -> Record:
        """The record of the page that a request means."""
        if found := record(self.db, self.locate(path)):
            return found
        raise missing_page(path)

    def get(self, path: str) -> Page | None:
        return read_page(self.folder, path)

    def get_if_readable(self, path: str) -> Page | None:
        """For work on many pages, which one that is too large or cannot be opened must not stop. Lint reports those."""
        try:
            return self.get(path)
        except (WikiError, OSError):
            return None

    def page(self, path: str) -> Page:
        if found := self.get(path):
            return found
        raise missing_page(path)

    # Keeping in step with the disk

    def catch_up(self, thorough: bool = False, only: set[str] | None = None) -> Counter[str]:
        """Finish what a crash left, index what changed on disk, and commit hand edits."""
        self.db.open()
        self._thread.branches = Branches(self.settings.root)
        migrate(self)
        if self._journal.waiting(".apply"):
            with self.db.lock():
                self._journal.recover()
        swept = is_swept(self.settings)
        thorough |= swept
        counts = self._reconcile_hints(thorough, only) if self.history.exists else self._start_history()
        self._committer.commit_if_due(thorough)
        if swept and not self._committer.is_behind:
            watch_for_sweeps(self.settings)
        return counts

    def _start_history(self) -> Counter[str]:
        """The first commit reads every page too, so it runs beside the first index. A failure is told later."""
        with self.db.lock(), ThreadPoolExecutor(1) as thread:
            listing = self._reconciler.listing()
            started = None if self.history.exists else thread.submit(self._committer.start, list(listing.files))
            counts = self._reconcile(None, listing)
            is_whole = started and not started.exception() and not self._reconciler.differing(listing.files)
            meta.note_uncommitted(self.db, not is_whole)  # a page may have changed between the two readings
            return counts

    def _reconcile_hints(self, thorough: bool, only: set[str] | None = None) -> Counter[str]:
        # Hints that one thread has taken must be indexed before another concludes that there are none.
        with self.db.thread_lock:
            hints = self.watcher.take_hints() if self.watcher else only
            try:
                counts = self._reconcile(None if thorough else hints)
            except BaseException:
                if self.watcher:
                    self.watcher.hint(None)
                raise
            if counts:
                meta.note_uncommitted(self.db)
            elif thorough:
                self._keep_from_git()
            return counts

    def _reconcile(self, only: Collection[str] | None, listing: Listing | None = None) -> Counter[str]:
        try:
            counts = self._reconciler(only if meta.is_filled(self.db) else None, listing)
        except sqlite3.DatabaseError as error:
            if not self.db.is_damaged(error):
                raise
            self.db.reset("The index was damaged")
            counts = self._reconciler()
        if counts:
            self.setbacks.tell_the_index()
            self._keep_from_git()
        return counts

    def _keep_from_git(self, change: Change | None = None) -> None:
        planned = self.private(change) if change else set()
        keep_from_git(self.settings, lambda: planned.union(pages_to_keep_from_git(self.db)), self.db.lock())

    def bring_back(self) -> int:
        """Write again what the project's git has removed, and does not hold. Returns the number of files."""
        with self.db.lock():
            self.db.open()
            migrate(self)
            self._journal.recover()
            if self._journal.waiting(".commit", ".later"):
                self._committer.commit(outside_edits=False)
            if files := self.setbacks.bring_back():
                self.catch_up(thorough=True)
            return files

    def embed(self) -> None:
        """Give new passages their vectors. A slow embedder gets a second; a watcher's thread does the rest."""
        self.vectors.catch_up(is_watched=bool(self.watcher))

    # Changing

    def draft(self, reason: str = "") -> Change:
        """A change to plan with. Only one that comes from `change` is ever applied."""
        return Change(self.settings.root, self.folder, reason, Policy(self.db, self.settings, self.now))

    @contextmanager
    def change(self, reason: str, only: str | None = None) -> Iterator[Change]:
        """Plan a change under the lock. On leaving, put it to the policy, apply it whole, index it and commit it.

        A change that looks at `only` one page needs only that page's hand edits committed first. The
        others are then looked for while git works, which takes a third off a write in a large wiki.
        """
        with self.db.lock():
            self._journal.recover()
            if self.watcher:
                only = None
            if only:
                safe_file(self.folder, only)
            self.catch_up(only={only} if only else None)
            if self.setbacks.bring_back(only_private=True):  # or a session would go on in a new, empty page
                caller.notify("The private pages that the project's git had removed are back.")
                self.catch_up(thorough=True)
            change = self.draft(reason)
            yield change
            change.policy.apply(change, list(change.files))
            self._finish(self, change)
            files = change.changed_files()
            if not files and not change.merged:
                return
            self._apply(change, files)
            self._index_and_commit(change, files.keys(), scans_the_rest=bool(only))
            if not change.later:
                with _already_saved():
                    share_credits(self.db, self.settings)
        with _already_saved():
            self.vectors.transformer.fill_facts(files.keys())
        pack_if_due(self.history)

    def _apply(self, change: Change, files: dict[str, bytes | None]) -> None:
        who = caller.current.get()
        agents_words: set[str] = set()
        if who.is_agent and not change.merged:
            agents_words = new_words([(change.original(path), page) for path, page in change.pages.items()])
        label = Label(who.name, change.reason, change.merged, who.is_agent, self._unkept_moves(change))
        if agents_words:  # first, so that no crash can leave them indexed as the user's
            add_credits(self.db, dict.fromkeys(agents_words, who.name))
        if any(page and not change.before[path] and may_be_private(page) for path, page in change.pages.items()):
            self._keep_from_git(change)  # first too, so that git never sees them
        in_history = {path for path, data in files.items() if is_kept(self.settings, path, data)}
        if meta.has_uncommitted(self.db):  # git is failing, and this must not overwrite the only copy of an edit
            present = {path: change.raw(path) for path in in_history if change.before[path]}
            self._journal.keep(dict(present), HAND_EDIT)
        edits = {path: (change.original(path), change.pages.get(path)) for path in files if paths.is_page(path)}
        self._journal.apply(files, change.before, label, in_history, change.later)
        self._thread.changes_applied = self.changes_applied + 1
        change.is_applied = True
        self.setbacks.note_edits(dict.fromkeys(files, (None, None)) | edits, self.now, bool(change.merged))
        for path, data in files.items():
            if data is not None:
                self.seen.changed(path, change.before[path], content_hash(data))

    def _unkept_moves(self, change: Change) -> dict[str, str]:
        """The commit notes these, since it cannot show them, so that `undo` can move them back."""
        moves = change.moved_attachments()
        in_history = set(kept(self.settings, moves))
        return {old: new for old, new in moves.items() if old not in in_history}

    def _index_and_commit(self, change: Change, files: Collection[str], scans_the_rest: bool) -> None:
        with ThreadPoolExecutor(1) as thread:
            scanned = thread.submit(self._reconciler.listing) if scans_the_rest else None
            with _already_saved():
                self._reconcile(files)
            if not change.later:
                with _already_saved():
                    change.version = self._committer.commit(PATIENCE_SECONDS)
        if scanned:
            with _already_saved():
                self.catch_up(only=self._reconciler.differing(scanned.result().files) - set(files))

    @property
    def changes_applied(self) -> int:
        """By this thread. It tells whether an operation that failed can safely run again."""
        return getattr(self._thread, "changes_applied", 0)

    def commit_waiting(self) -> None:
        """Commit the changes that were waiting for their batch."""
        if self._journal.waiting(".later"):
            self._committer.commit()

    def commit_everything(self) -> bool:
        """Commit every file that the index knows, as it is on disk. Returns whether git did it all."""
        with self.db.lock():
            meta.note_uncommitted(self.db)
            self._committer.commit(PATIENCE_SECONDS)
            return not self._committer.is_behind

    @property
    def is_commit_pending(self) -> bool:
        """Whether a change has been applied that git has not been able to commit."""
        with self.db.lock():
            return bool(self._journal.waiting(".commit"))

    def close(self) -> None:
        self.wikis.close()
        if self.settings.home.is_dir():
            self.commit_waiting()
        pack_if_due(self.history)
        self.vectors.close()
        self.usage.close()
        self.db.close()
