"""A wiki as it was at an earlier moment, for reading.

Pages have the text that the history holds for then. One that came later counts only from its own date on, as a fact
that was recorded in June and has been true since January does.
"""

import os
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ..base import dates, paths
from ..base.settings import Settings
from ..git.log import FileChange, with_moves
from ..index import where
from ..index.current import Current
from ..index.database import Database
from ..index.queries.records import records
from ..index.reconcile import Reconciler
from ..pages.page import Page
from ..pages.selection import Selection
from .change import Change
from .journal import safe_file
from .plan import read_page
from .store import Store
from .wikis import OpenWikis

FARTHEST = 3e10  # seconds from 1970; reckoning with days fails at the calendar's ends


@contextmanager
def as_it_was(store: Store, as_of: str | None) -> Iterator[Store]:
    """The wiki at the end of the time that `as_of` names; without one, the wiki itself."""
    with ExitStack() as cleanup:
        yield Past(store, min(max(dates.span(as_of).last, -FARTHEST), FARTHEST), cleanup) if as_of else store


class Past(Store):
    """It shares all with today's store but the pages that differ, and a copy of the index in which they are old."""

    def __init__(self, today: Store, moment: float, cleanup: ExitStack) -> None:
        vars(self).update(vars(today), clock=lambda: dates.local(moment), watcher=None)

        def other(settings: Settings) -> Store:
            name = next(name for name, root in today.wikis.roots.items() if root == settings.root)
            return Past(today.wikis.named(name), moment, cleanup)

        self.wikis = OpenWikis(self, other)
        changes = _changes_since(today, moment)
        self.earlier_paths = {change.path: change.moved_from for change in changes if change.moved_from}
        added = records(self.db, where.at_paths(change.path for change in changes if not change.old))
        # A session is dated by its day alone, but cannot have been known before it began.
        begins = {page.path: page.recorded if page.type == "session" else page.valid_from for page in added}
        self._not_begun = {path for path, time in begins.items() if time is None or time > moment}
        # A later page that has its own date stays in the index, since it tells until when an older one held.
        unknown = [page.path for page in added if page.valid_from is None or page.valid_from <= moment]
        self._blobs: dict[str, str | None] = dict.fromkeys(
            [*self.earlier_paths, *self._not_begun.intersection(unknown)]
        )
        self._blobs |= {change.moved_from or change.path: change.old for change in changes if change.old}
        root = Path(cleanup.enter_context(tempfile.TemporaryDirectory())).resolve()
        self.db = today.db.copy_in(root / ".nexus") if self._blobs else Database(today.db.home)
        self.vectors = today.vectors.over(self.db)
        cleanup.callback(self.db.close)
        cleanup.callback(self.vectors.close)
        if self._blobs:
            self._rewind(root, moment)

    def _rewind(self, root: Path, moment: float) -> None:
        self._old_pages = root / "pages"
        self._old_pages.mkdir()
        if (config := self.settings.home / "config.toml").exists():
            shutil.copyfile(config, self.db.home / config.name)
        texts = self.history.blobs(*self._blobs.values())
        for path, blob in self._blobs.items():
            if (data := texts[blob]) is not None:
                (file := safe_file(self._old_pages, path)).parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(data)
                os.utime(file, (max(moment, 0),) * 2)
        Reconciler(self.db, self._old_pages, lambda: None)(self._blobs)

    def current(self, change: Change | None = None, *, project: str = "") -> Current:
        return Current(self.db, self.now, looks_back=True, project=project, includes=self.branches.includes)

    def get(self, path: str) -> Page | None:
        if path in self._not_begun:
            return None
        return read_page(self._old_pages if path in self._blobs else self.folder, path)

    def refresh(self, under_review: bool = False) -> None:
        pass

    def catch_up(self, thorough: bool = False, only: set[str] | None = None) -> Counter[str]:
        return Counter()


def _changes_since(store: Store, moment: float) -> list[FileChange]:
    """Nothing is known of the time before the history began, so its first version stands for that."""
    store.commit_waiting()
    history, selection = store.history, Selection(store.settings.root, store.folder)
    commits = history.commits("--first-parent")
    then = next((commit for commit in commits if commit.seconds <= moment), commits[-1] if commits else None)
    if then is None or then is commits[0]:
        return []
    old, new = ({path: file.blob for path, file in history.tree(each.id).items()} for each in (then, commits[0]))
    differing = sorted({path for path, _ in old.items() ^ new.items() if paths.is_indexed(path)})
    kept = [path for path in differing if not selection.why_ignored(path)]
    return with_moves(history, [FileChange(path, old.get(path), new.get(path)) for path in kept])
