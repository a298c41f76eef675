"""The project's own files, as far as facts need them: what exists, where a name stands, and what git renamed.

Nothing outside the root is ever read, whatever a page or a symbolic link says.
"""

import os
from functools import cached_property
from pathlib import Path, PurePosixPath

from ..base.errors import InvalidError
from ..base.settings import Settings
from ..git.branches import callers_root
from ..git.run import ask_git
from .citations import is_pattern

GIT_SECONDS = 2  # for one question; without an answer, nothing is claimed
FILE_BYTES = 2_000_000  # a larger file is data, not code
RENAMES = 10  # followed in a row
_NOT_CODE = (":(exclude,glob)**/*.md", ":(exclude,glob)**/.nexus/**", ":(exclude,glob)**/node_modules/**")


class Checkout:
    """The files of the caller's worktree at one moment. It keeps what it has read, so make one for each request."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._texts: dict[str, str] = {}
        self._answers: dict[tuple[str, ...], list[str]] = {}

    @cached_property
    def _root(self) -> Path:
        return callers_root(self._settings.root.resolve())

    @cached_property
    def _pages(self) -> Path:
        return self._root / self._settings.folder.relative_to(self._settings.root)

    def inside(self, written: str) -> str | None:
        """A path as seen from the root, with forward slashes; None if it leads out of the project."""
        try:
            file = (self._root / os.path.expanduser(written.strip().replace("\\", "/"))).resolve()
        except (OSError, ValueError, RuntimeError):
            return None
        if file == self._root or not file.is_relative_to(self._root):
            return None
        return file.relative_to(self._root).as_posix()

    def named(self, written: str) -> str:
        """A path that a caller gave."""
        if path := self.inside(written):
            return path
        raise InvalidError(f"'{written[:200]}' is not inside the project. Give a path under {self._root}.")

    def subfolder(self, folder: Path | None) -> str | None:
        """The part of the project that a caller works in, if that is less than all of it."""
        if folder is None or folder.resolve().is_relative_to(self._pages):
            return None
        return self.inside(str(folder))

    def exists(self, path: str) -> bool:
        return self.inside(path) is not None and os.path.exists(self._root / path)

    def is_page(self, path: str) -> bool:
        return path.endswith(".md") and (self._root / path).is_relative_to(self._pages)

    def text(self, path: str) -> str:
        """Empty for a folder, and for a file that is too large or cannot be read."""
        if path not in self._texts:
            file = self._root / path
            try:
                is_readable = self.inside(path) is not None and file.is_file() and file.stat().st_size <= FILE_BYTES
                self._texts[path] = file.read_text("utf-8", "replace") if is_readable else ""
            except OSError:
                self._texts[path] = ""
        return self._texts[path]

    @cached_property
    def is_present(self) -> bool:
        """False where the pages are kept without their project, as on a machine that only syncs them."""
        entries = [entry for entry in os.listdir(self._root) if entry[0] != "."]
        if self._pages != self._root:
            return any(self._root / entry != self._pages for entry in entries)
        folders = (self._root / entry for entry in entries if not entry.endswith(".md"))
        return any(not folder.is_dir() or _holds_more_than_pages(folder) for folder in folders)

    def place_of(self, path: str) -> str | None:
        """Where a cited file is: at its path, or where git saw it move. None if it is known to be gone."""
        if is_pattern(path) or not self.inside(path) or not self.is_present:
            return path
        for _ in range(RENAMES):
            if self.exists(path) or self._is_left_out(path):
                return path
            if not (renamed := self._renamed(path)):
                break
            path = renamed
        return None

    def _is_left_out(self, path: str) -> bool:
        """Whether this checkout lacks the file by choice: it is sparse, ignores it, or has an empty submodule."""
        if any(entry.startswith("S ") for entry in self._git("ls-files", "-z", "-t", "--", f":(literal){path}")):
            return True
        if self._git("check-ignore", "--", path):
            return True
        submodules = self.text(".gitmodules").split()
        parents = (str(parent) for parent in PurePosixPath(path).parents)
        return any(parent in submodules and not self.exists(f"{parent}/.git") for parent in parents)

    def _renamed(self, path: str) -> str | None:
        """The new name that a staged rename gives it, or else the last commit that took it away."""
        listing = ("-z", "--name-status", "--find-renames", "--diff-filter=R", "--relative")
        if staged := _new_name(path, self._git("diff-index", "--cached", *listing, "HEAD")):
            return staged
        for commit in self._git("rev-list", "-1", "HEAD", "--", f":(literal){path}"):
            return _new_name(path, self._git("diff-tree", "-r", "--no-commit-id", *listing, commit.strip()))
        return None

    def ending_in(self, written: str) -> list[str]:
        """The files whose path ends so, apart from those that git ignores."""
        return self._grep("-e", "", "--", f":(glob)**/{written}", *_NOT_CODE[1:])

    def holding(self, name: str) -> list[str]:
        """The files of code in which a name stands as a whole word."""
        return self._grep("-I", "--word-regexp", "--fixed-strings", "-e", name, "--", *_NOT_CODE)

    def _grep(self, *arguments: str) -> list[str]:
        options = ("--no-index", "--exclude-standard", "-z", "--files-with-matches")
        return self._git("grep", *options, *arguments) if self.is_present else []

    def _git(self, *arguments: str) -> list[str]:
        """What git prints, split at NULs. Outside a repository that is nothing, for all but `grep`."""
        if arguments not in self._answers:
            self._answers[arguments] = ask_git(self._root, *arguments, timeout=GIT_SECONDS, has_magic=True)
        return self._answers[arguments]


def _holds_more_than_pages(folder: Path) -> bool:
    """Names are looked at first, since a vault has thousands of pages."""
    return any((folder / name).is_file() for name in os.listdir(folder) if name[-3:] != ".md" and name[0] != ".")


def _new_name(path: str, renames: list[str]) -> str | None:
    """From git's triples of status, old name and new name. A folder goes where its files went."""
    for old, new in zip(renames[1::3], renames[2::3], strict=True):
        if old == path:
            return new
        inner = old.removeprefix(path)
        if old.startswith(f"{path}/") and new.endswith(inner):
            return new.removesuffix(inner)
    return None
