"""What each side has done since the two last agreed.

Checking out an older branch of a repository around the wiki, or putting a backup back, looks like deleting the
newer pages and reverting the edited ones. Nobody means to do that to their teammates, so the manner of a change counts.
"""

from contextlib import suppress
from enum import Enum, auto

from ..git.log import Commit, FileChange, read_changes, read_commits, versions_in, with_moves
from ..git.repository import Repository
from ..index.scan import LeftOutFiles
from ..pages.links import link_name
from ..pages.selection import Selection
from ..store.store import Store
from .ledger import Counterparts

Base = dict[str, str]  # the blob of each file when the two sides last agreed


class Manner(Enum):
    """How a file was changed or deleted."""

    THROUGH_THE_WIKI = auto()
    BY_HAND = auto()
    BY_THE_PROJECTS_GIT = auto()
    IN_A_SWEEP = auto()  # by hand, as several files vanished or came back: a drive or a backup


class Side:
    """It is read commit by commit, so that a page is followed through a move however much it was edited around that.

    `moves`, `deletions` and `edits` are keyed by a file's path in the base.
    """

    def __init__(self, repository: Repository, tip: str | None, since: str | None, base: Base) -> None:
        self.tip, self.tree, self.base = tip, repository.tree(tip), base
        self.deletions: dict[str, Manner] = {}
        self._edits: dict[str, Manner] = {}  # the manner of the last one
        self._last_blobs: dict[str, str | None] = {}  # of the deleted files
        # The files that vanished, and that the wiki then began anew, as it does a missing log. That is no edit of them.
        self._remade: set[str] = set()
        self._origins: dict[str, str | None] = {}  # by each later path; None for a new file under a vacated name
        self._vacated: set[str] = set()
        if tip and since:
            commits = read_commits(repository, "--no-merges", "--topo-order", "--reverse", revisions=[tip, f"^{since}"])
            for commit, changes in zip(commits, read_changes(repository, commits), strict=True):
                self._follow(commit, with_moves(repository, changes))
        self.moves = {
            origin: path
            for path, origin in self._origins.items()
            if origin and origin in base and origin != path and path in self.tree and self._has_left(origin)
        }
        self.moved_in = set(self.moves.values())

    def path_of(self, origin: str) -> str | None:
        """Where a file of the base is on this side, if it is anywhere."""
        if origin in self.moves:
            return self.moves[origin]
        return origin if origin in self.tree and origin not in self.moved_in else None

    def _has_left(self, origin: str) -> bool:
        return origin not in self.tree or self._origins.get(origin, origin) != origin

    def _follow(self, commit: Commit, changes: list[FileChange]) -> None:
        manner = _manner(commit, changes, self.base)
        for change in changes:
            was_at = change.moved_from or change.path
            origin = self._origins.get(was_at, was_at)
            if change.moved_from:
                self._origins[change.path] = origin
                self._vacated.add(change.moved_from)
            elif not change.old and change.path in self._vacated:
                self._origins[change.path] = None
            elif origin and not change.new:
                self.deletions[origin], self._last_blobs[origin] = manner, change.old
            elif origin:
                self._edits[origin] = manner
                if manner in (Manner.IN_A_SWEEP, Manner.BY_THE_PROJECTS_GIT):
                    self._remade.discard(origin)
                elif manner is Manner.THROUGH_THE_WIKI and not change.old and self._is_remade(origin, change.new):
                    self._remade.add(origin)

    def _is_remade(self, origin: str, blob: str | None) -> bool:
        was_deleted_on_purpose = self.deletions.get(origin) in (Manner.THROUGH_THE_WIKI, Manner.BY_HAND)
        is_restored = blob in (self.base.get(origin), self._last_blobs.get(origin))
        return origin in self.base and not was_deleted_on_purpose and not is_restored


def _manner(commit: Commit, changes: list[FileChange], base: Base) -> Manner:
    if commit.is_by_git:
        return Manner.BY_THE_PROJECTS_GIT
    if not commit.is_by_hand:
        return Manner.THROUGH_THE_WIKI
    vanished = [change for change in changes if not change.new]
    returned = [change for change in changes if not change.old and change.new == base.get(change.path)]
    return Manner.IN_A_SWEEP if len(vanished) > 1 or len(returned) > 1 else Manner.BY_HAND


class OurSide(Side):
    """Here it can be told what a person did from what merely happened to their folder."""

    def __init__(self, store: Store, repository: Repository, tip: str, counterparts: Counterparts, base: Base) -> None:
        super().__init__(repository, tip, counterparts.base_here, base)
        self._repository = repository
        self._left_out = LeftOutFiles(Selection(store.settings.root, store.folder))
        self.meant_deletions = set(filter(self._was_meant, self.deletions))
        self.outdated = self._outdated(store, counterparts.base) if counterparts.base else set()
        # What to merge from. An outdated file is its own base, so it gets the newer text again. A remade one has none.
        self.base = {path: blob for path, blob in base.items() if path not in self._remade}
        self.base |= {path: self.tree[path].blob for path in self.outdated}

    def _was_meant(self, deleted: str) -> bool:
        """Whether a file was deleted through the wiki, or plainly one at a time by hand."""
        manner = self.deletions[deleted]
        return manner is Manner.THROUGH_THE_WIKI or (manner is Manner.BY_HAND and not self._is_left_out(deleted))

    def _is_left_out(self, deleted: str) -> bool:
        """A file that is moved to where the wiki does not look seems deleted. Its name or its content shows it."""
        if any(link_name(other) == link_name(deleted) for other in self._left_out.files):
            return True
        data = self._repository.blobs(blob := self._last_blobs[deleted])[blob]
        for file in (self._repository.folder / other for other in self._left_out.files):
            with suppress(OSError):
                if data and file.is_file() and file.stat().st_size == len(data) and file.read_bytes() == data:
                    return True
        return False

    def _outdated(self, store: Store, shared: str) -> set[str]:
        """The files that git has set back, or that a sweep has put back to a version before the commit `shared`."""
        edited = {path: self.tree[path].blob for path in self._edits.keys() & self.base.keys() & self.tree.keys()}
        swept = [path for path in edited if self._edits[path] is Manner.IN_A_SWEEP]
        earlier, set_back = versions_in(self._repository, swept, shared), store.setbacks.all()
        differing = {path for path, blob in edited.items() if blob != self.base[path]}
        return {path for path in differing if path in set_back or edited[path] in earlier.get(path, ())}
