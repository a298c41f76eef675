"""Which files belong to the wiki. The scan, the watcher, history and sync all ask here.

A file that is *left out* is not indexed, committed, sent, overwritten or deleted. Leaving a file out
is never a deletion.
"""

import os
import re
import stat
from enum import StrEnum
from functools import cached_property
from pathlib import Path

from ..base.caller import collecting
from ..base.settings import load_settings
from .page import content_hash
from .patterns import GitPatterns, Patterns, obsidian_filters, read_gitignore, steps, template_pages

IGNORE_FILE = ".gitignore"
CONFLICT_SIGN = "onflict"  # in the name of every conflict copy, and far quicker to look for than the pattern

# As Syncthing names its copies, and as Dropbox, Nextcloud and Obsidian Sync name theirs.
_CONFLICT_COPY = re.compile(r"\.sync-conflict-\d[^./]*| \([^()/]*conflicted copy[^/]*\)", re.I)


class Reason(StrEnum):
    """Why a file is left out. Each completes "It is left out because …"."""

    HIDDEN = "its name, or its folder's, starts with a dot"
    SYMLINK = "it is a symbolic link, or lies behind one"
    UNREADABLE = "its folder cannot be read"
    NOT_UNICODE = "its name is not valid UTF-8"
    CONFLICT_COPY = "it is a conflict copy made by a file-syncing program"
    EXCLUDE = "the `exclude` setting matches it"
    GITIGNORE = "a .gitignore file matches it"
    OBSIDIAN = "it is among Obsidian's excluded files"
    TEMPLATES = "it is in Obsidian's templates folder"


def original_of(conflict_copy: str) -> str:
    """The path of the file that a conflict copy is a copy of."""
    return _CONFLICT_COPY.sub("", conflict_copy)


def holds_rules(path: str) -> bool:
    """Whether a change to this file may change which files are left out."""
    others = (".nexus/config.toml", ".obsidian/app.json", ".obsidian/templates.json")
    return path in others or (path.rpartition("/")[2] == IGNORE_FILE and not is_hidden(path.removesuffix(IGNORE_FILE)))


def is_hidden(path: str) -> bool:
    return "/." in f"/{path}"


def is_conflict_copy(name: str) -> bool:
    return CONFLICT_SIGN in name and bool(_CONFLICT_COPY.search(name))


class Rules:
    """The patterns in force in one folder, strongest first."""

    def __init__(self, sources: list[tuple[Patterns, Reason]]) -> None:
        self.sources = [(patterns, reason) for patterns, reason in sources if patterns.lines]

    @cached_property
    def digest(self) -> str:
        """Equal digests give equal verdicts."""
        return content_hash(ascii(self.sources).encode())

    def verdict(self, path: str) -> Reason | None:
        """Why this entry of the folder is left out. The path of a subfolder ends in `/`."""
        for patterns, reason in self.sources:
            if (is_match := patterns.decide(path)) is not None:
                return reason if is_match else None
        return None


class Selection:
    """The rules as they are on disk at this moment. Make one for each operation; it reads each file of rules once."""

    def __init__(self, root: Path, folder: Path) -> None:
        self.folder = folder
        # Git ignores letter case where the disk does.
        self.ignores_case = os.path.exists(f"{root}/.NEXUS")
        with collecting([]):  # what is amiss in them has been told
            self.settings = load_settings(root)
        self._exclude = GitPatterns(self.settings.exclude, "", self.ignores_case)
        self._obsidian: list[tuple[Patterns, Reason]] = [(template_pages(folder), Reason.TEMPLATES)]
        # Someone who opens the wiki's own folder in Obsidian, and hides sessions there, still wants them remembered.
        if not folder.is_relative_to(root / ".nexus"):
            self._obsidian.append((obsidian_filters(folder), Reason.OBSIDIAN))
        self._rules: dict[str, Rules] = {}

    def why_left_out(self, path: str) -> Reason | None:
        """Why a file is left out, or None if it belongs to the wiki. It need not exist on this disk."""
        return self.why_ignored(path) or self._obstacle(path)

    def why_ignored(self, path: str) -> Reason | None:
        """The same, by its name and the rules alone."""
        if is_hidden(path):
            return Reason.HIDDEN
        if is_conflict_copy(path):
            return Reason.CONFLICT_COPY
        if not is_unicode(path):
            return Reason.NOT_UNICODE
        for prefix, entry in steps(path):
            if reason := self.rules_in(prefix).verdict(entry):
                return reason
        return None

    def _obstacle(self, path: str) -> Reason | None:
        for _, entry in steps(path):
            try:
                if stat.S_ISLNK(os.lstat(f"{self.folder}/{entry.rstrip('/')}").st_mode):
                    return Reason.SYMLINK
            except PermissionError:
                return Reason.UNREADABLE
            except (OSError, ValueError):
                return None  # it is not on this disk
        return None

    def rules_in(self, prefix: str, has_ignore_file: bool = True) -> Rules:
        """The rules for the entries of a folder, given as `a/b/`, or as the empty text for the top."""
        if prefix not in self._rules:
            lines = read_gitignore(self.folder / prefix / IGNORE_FILE) if has_ignore_file else ()
            self._rules[prefix] = self._rules_with(GitPatterns(lines, prefix, self.ignores_case))
        return self._rules[prefix]

    def _rules_with(self, own: GitPatterns) -> Rules:
        """`exclude` has the last word, so that `!name` there takes a file back in. Then the nearest .gitignore."""
        inherited = self._obsidian
        if own.prefix:
            above = self.rules_in(own.prefix[: own.prefix.rfind("/", 0, -1) + 1])
            if not own.lines:
                return above
            inherited = [source for source in above.sources if source[1] is not Reason.EXCLUDE]
        return Rules([(self._exclude, Reason.EXCLUDE), (own, Reason.GITIGNORE), *inherited])


def is_unicode(name: str) -> bool:
    return name.isprintable() or name.encode(errors="ignore").decode() == name
