"""Tell what a person did by hand from what merely happened to their folder.

Checking out an older branch of a repository around the wiki, or putting a backup back, looks like deleting the
newer pages and reverting the edited ones. Nobody means to do that to their teammates.
"""

import os
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ..git.log import read_changes, read_commits
from ..git.repository import Repository
from ..git.run import GitError, run_git
from ..index.scan import LeftOutFiles
from ..pages.links import link_name
from ..pages.selection import Selection
from .ledger import Counterparts
from .sides import Base, Manner, Side, read_side


class OuterRepository:
    """The git repository around the pages folder. It is only read, and where there is none it holds nothing."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def _ask(self, *arguments: str) -> bytes:
        try:
            return run_git(self._folder, *arguments)
        except GitError:
            return b""

    @cached_property
    def checked_out(self) -> dict[str, str]:
        """The blob of each file in its current commit."""
        entries = (entry.partition(b"\t") for entry in self._ask("ls-tree", "-r", "-z", "HEAD").split(b"\0")[:-1])
        return {os.fsdecode(name): about.split()[-1].decode() for about, _, name in entries}

    def has_removed(self, path: str) -> bool:
        """Whether the file is in some commit, but not in the current one."""
        return path not in self.checked_out and bool(self._ask("rev-list", "-n1", "--all", "--reflog", "--", path))

    def committed_at(self, path: str) -> int:
        return int(self._ask("rev-list", "-n1", "--timestamp", "HEAD", "--", path).partition(b" ")[0] or 0)


class LeftOutPlaces:
    """To the history, a file that is moved to where the wiki does not look seems deleted."""

    def __init__(self, repository: Repository, selection: Selection) -> None:
        self._repository = repository
        self._left_out = LeftOutFiles(selection)

    def hold(self, path: str, blob: str | None) -> bool:
        """Whether a left-out file has this one's name, or its last content."""
        if any(link_name(other) == link_name(path) for other in self._left_out.files):
            return True
        data = self._repository.blobs(blob)[blob]
        if not data:
            return False
        return any(_holds(self._repository.folder / other, data) for other in self._left_out.files)


def _holds(file: Path, data: bytes) -> bool:
    try:
        return file.is_file() and file.stat().st_size == len(data) and file.read_bytes() == data
    except OSError:
        return False


class OurWork(NamedTuple):
    """What this machine has done since the last sync."""

    side: Side
    meant_deletions: set[str]
    outdated: set[str]
    # What to merge from. An outdated file is its own base, so it gets the newer text again. A remade one has none.
    base: Base


def read_our_work(
    repository: Repository, selection: Selection, head: str, counterparts: Counterparts, base: Base
) -> OurWork:
    ours = read_side(repository, head, counterparts.base_here, base)
    around = OuterRepository(repository.folder)
    outdated = _outdated(repository, counterparts.base, base, ours, around) if counterparts.base else set()
    merge_base = {path: blob for path, blob in base.items() if path not in ours.remade}
    merge_base |= {path: ours.tree[path].blob for path in outdated}
    return OurWork(ours, _meant_deletions(ours, around, LeftOutPlaces(repository, selection)), outdated, merge_base)


def _meant_deletions(ours: Side, around: OuterRepository, left_out: LeftOutPlaces) -> set[str]:
    """The files that were deleted through the wiki, or plainly one at a time by hand."""
    meant = set()
    for path, manner in ours.deletions.items():
        if manner is Manner.IN_A_SWEEP:
            continue
        if manner is Manner.BY_HAND and (around.has_removed(path) or left_out.hold(path, ours.last_blobs[path])):
            continue
        meant.add(path)
    return meant


def _outdated(repository: Repository, shared: str, base: Base, ours: Side, around: OuterRepository) -> set[str]:
    """The files that have fallen back to a version from before the commit `shared`, without anyone editing them."""
    suspects = {}
    for path, manner in ours.edits.items():
        if manner is Manner.THROUGH_THE_WIKI or path not in base or path not in ours.tree:
            continue
        blob = ours.tree[path].blob
        if blob != base[path] and (manner is Manner.IN_A_SWEEP or around.checked_out.get(path) == blob):
            suspects[path] = blob
    if not suspects:
        return set()
    names = [path for path in suspects if "\n" not in path]  # git is given them one to a line
    commits = read_commits(repository, "--full-history", revisions=[shared, "--", *names])
    replaced_at: dict[str, int] = {}
    for commit, changes in zip(commits, read_changes(repository, commits), strict=True):
        for change in changes:
            if change.old and change.old == suspects.get(change.path):
                replaced_at.setdefault(change.path, commit.seconds)
    # To change a page back and then commit that is an edit like any other.
    return {
        path
        for path, seconds in replaced_at.items()
        if ours.edits[path] is Manner.IN_A_SWEEP or around.committed_at(path) <= seconds
    }
