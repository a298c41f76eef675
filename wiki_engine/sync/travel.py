"""Which files may come from a remote, and go to it."""

import os
from functools import cached_property

from ..base import paths
from ..base.errors import InvalidError
from ..base.settings import load_settings
from ..git.repository import File
from ..index import where
from ..index.queries.files import resolve
from ..index.queries.overview import private_pages
from ..index.queries.records import titles
from ..pages.audience import is_private, is_private_path
from ..pages.merge import conflict_original
from ..pages.page import Page
from ..pages.patterns import matches_any
from ..pages.selection import Reason, Selection
from ..store.history_files import size_problem
from ..store.journal import check_writable
from ..store.project_git.ignore_files import own_exclusions
from ..store.store import Store

_WORTH_TELLING = (Reason.NOT_UNICODE, Reason.SYMLINK, Reason.UNREADABLE)  # nobody asked for these to be left out


class SkippedError(Exception):
    """One file cannot travel. It is told, with this reason, if there is one."""


class Travel:
    """`takes_private` is for a remote that its owner has marked as theirs alone."""

    def __init__(self, store: Store, takes_private: bool) -> None:
        self._settings = settings = store.settings
        self._db = store.db
        self.takes_private = takes_private
        self.selection = Selection(settings.root, settings.folder)
        # Read again, since a server that syncs on a timer must heed a pattern that was added after it started.
        self._never_send = load_settings(settings.root).never_send
        self._is_excluded = own_exclusions(settings)
        self._barred: dict[str, bool] = {}

    def is_barred(self, path: str) -> bool:
        """Whether this file goes to no remote at all."""
        if path not in self._barred:
            # A conflict's copy holds most of the original's text.
            names = {path, conflict_original(path) or path}
            self._barred[path] = (
                not paths.is_of_a_kept_kind(path)
                or self.selection.why_left_out(path) is not None
                or any(matches_any(self._never_send, name) for name in names)
            )
        return self._barred[path]

    @cached_property
    def private_pages(self) -> set[str]:
        """Those that this remote does not get."""
        return set() if self.takes_private else set(private_pages(self._db))

    def private_titles(self) -> frozenset[str]:
        """Those of facts, which say all that the fact says."""
        said = titles(self._db, where.at_paths(self.private_pages) & where.FACTS).values()
        return frozenset(title for title in said if " " in title)

    def is_private(self, path: str) -> bool:
        names = {path, conflict_original(path) or path}
        return not self.takes_private and any(
            is_private_path(name) or name in self.private_pages or self._is_excluded(name) for name in names
        )

    def target(self, written: str, source: str) -> str:
        """The file that a link leads to, or else the page that it spells."""
        return resolve(self._db, written, source, {}) or f"{written.removesuffix('.md')}.md"

    def turns_away(self, path: str, data: bytes | None) -> bool:
        """A private page on a shared remote may be anyone's, so it must not come to pass for this person's."""
        if self.takes_private:
            return False
        return is_private_path(path) or bool(data and paths.is_page(path) and is_private(Page(path, data)))

    def check_arriving(self, path: str, file: File) -> None:
        if not file.is_plain or not paths.is_of_a_kept_kind(path):
            raise SkippedError
        if problem := size_problem(self._settings, path, file.size):
            raise SkippedError(problem)
        self.check_changeable(path)

    def check_changeable(self, path: str) -> None:
        """That a sync may write or delete what is at this path."""
        if not paths.is_of_a_kept_kind(path):
            raise SkippedError
        if reason := self.selection.why_left_out(path):
            raise SkippedError(reason.value if reason in _WORTH_TELLING else "")
        if any(len(name.encode()) > paths.NAME_BYTES for name in path.split("/")):
            raise SkippedError("its name is too long for this disk")
        file = self._settings.folder / path
        try:
            if os.name == "nt":
                paths.check_portable(path)
            check_writable(self._settings.folder, path)
            size = file.stat().st_size if file.is_file() else 0
        except (InvalidError, OSError) as error:
            raise SkippedError(f"it cannot be written here ({error})") from error
        if problem := size_problem(self._settings, path, size):
            raise SkippedError(problem)
