"""Which files may come from a remote, and go to it."""

import os
import re

from ..base import paths
from ..base.errors import InvalidError
from ..base.settings import Settings, load_settings
from ..git.repository import File
from ..pages.merge import conflict_original
from ..pages.patterns import matches_any
from ..pages.selection import Reason, Selection
from ..store.history_files import is_of_a_kept_kind, size_problem
from ..store.journal import check_writable

FIRST_RELEASE_NAME_BYTES = 240
_WORTH_TELLING = (Reason.NOT_UNICODE, Reason.SYMLINK, Reason.UNREADABLE)  # nobody asked for these to be left out


class SkippedError(Exception):
    """One file cannot travel. It is told, with this reason, if there is one."""


class Travel:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.selection = Selection(settings.root, settings.folder)
        # Read again, since a server that syncs on a timer must heed a pattern that was added after it started.
        self._never_send = load_settings(settings.root).never_send
        self._private: dict[str, bool] = {}

    def is_private(self, path: str) -> bool:
        """Whether no version of this file may be sent."""
        if path not in self._private:
            # A conflict's copy holds most of the original's text.
            names = {path, conflict_original(path) or path}
            self._private[path] = (
                not is_of_a_kept_kind(path)
                or self.selection.why_left_out(path) is not None
                or any(matches_any(self._never_send, name) for name in names)
            )
        return self._private[path]

    def check_arriving(self, path: str, file: File) -> None:
        if not file.is_plain or not is_of_a_kept_kind(path):
            raise SkippedError
        if problem := size_problem(self._settings, path, file.size):
            raise SkippedError(problem)
        self.check_changeable(path)

    def check_changeable(self, path: str) -> None:
        """That a sync may write or delete what is at this path."""
        if not is_of_a_kept_kind(path):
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


def first_release_carries(path: str) -> bool:
    """Version 0.1 puts only these on its disk. It passes attachments on, but drops pages with other names."""
    is_plain = path == path.strip() and not re.search(r"[\\\x00-\x1f]|^[A-Za-z]:/|^~/", path)
    is_short = all(len(os.fsencode(name)) <= FIRST_RELEASE_NAME_BYTES for name in path.split("/"))
    return paths.is_page(path) and is_plain and is_short
