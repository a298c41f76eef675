"""A change: a plan, with its reason and the policy that it must pass."""

from collections.abc import Callable
from pathlib import Path

from .plan import Plan
from .policy import Policy, RefusedError


class Change(Plan):
    def __init__(self, root: Path, folder: Path, reason: str, policy: Policy) -> None:
        super().__init__(root, folder)
        self.reason = reason
        self.policy = policy
        self.later = False  # whether the commit can wait for others like it
        self.is_applied = False
        self.version: str | None = None  # the commit, once made; while git fails, it waits

    def attempt(self, edit: Callable[["Change"], object]) -> bool:
        """Make one of several independent edits, unless the policy refuses it. Returns whether it was made."""
        files, pages = dict(self.files), dict(self.pages)
        edit(self)
        edited = [path for path, data in self.files.items() if path not in files or files[path] is not data]
        try:
            self.policy.apply(self, edited)
        except RefusedError:
            self.files, self.pages = files, pages
            return False
        return True
