"""What one side has done since the two last agreed."""

from dataclasses import dataclass, field
from enum import Enum, auto

from ..git.log import Commit, FileChange, read_changes, read_commits, with_moves
from ..git.repository import Repository, Tree

Base = dict[str, str]  # the blob of each file when the two sides last agreed


class Manner(Enum):
    """How a file was changed or deleted."""

    THROUGH_THE_WIKI = auto()
    BY_HAND = auto()
    BY_THE_PROJECTS_GIT = auto()
    IN_A_SWEEP = auto()  # by hand, as several files vanished or came back: a drive or a backup


@dataclass
class Side:
    """Each of the dicts is keyed by a file's path in the base."""

    tree: Tree
    moves: dict[str, str] = field(default_factory=dict)
    deletions: dict[str, Manner] = field(default_factory=dict)
    last_blobs: dict[str, str | None] = field(default_factory=dict)  # of the deleted files
    edits: dict[str, Manner] = field(default_factory=dict)  # the manner of the last one
    moved_in: set[str] = field(default_factory=set)  # where the moves end
    # The files that vanished, and that the wiki then began anew, as it does a missing log. That is no edit of them.
    remade: set[str] = field(default_factory=set)

    def path_of(self, origin: str) -> str | None:
        """Where a file of the base is on this side, if it is anywhere."""
        if origin in self.moves:
            return self.moves[origin]
        return origin if origin in self.tree and origin not in self.moved_in else None


def read_side(repository: Repository, tip: str | None, since: str | None, base: Base) -> Side:
    """Commit by commit, so that a page is followed through a move however much it was edited before and after."""
    side = Side(repository.tree(tip))
    if not (tip and since):
        return side
    commits = read_commits(repository, "--no-merges", "--topo-order", "--reverse", revisions=[tip, f"^{since}"])
    reader = _Follower(side, base)
    for commit, raw in zip(commits, read_changes(repository, commits), strict=True):
        changes = with_moves(repository, raw)
        manner = _manner(commit, changes, base)
        for change in changes:
            reader.take(change, manner)
    side.moves = reader.moves()
    side.moved_in = set(side.moves.values())
    return side


class _Follower:
    """Follows the files of the base through the changes since, oldest first."""

    def __init__(self, side: Side, base: Base) -> None:
        self._side = side
        self._base = base
        self._origins: dict[str, str | None] = {}  # by each later path; None for a new file under a vacated name
        self._vacated: set[str] = set()

    def take(self, change: FileChange, manner: Manner) -> None:
        was_at = change.moved_from or change.path
        origin = self._origins.get(was_at, was_at)
        if change.moved_from:
            self._origins[change.path] = origin
            self._vacated.add(change.moved_from)
        elif not change.old and change.path in self._vacated:
            self._origins[change.path] = None
        elif origin and not change.new:
            self._side.deletions[origin] = manner
            self._side.last_blobs[origin] = change.old
        elif origin:
            self._side.edits[origin] = manner
            if manner in (Manner.IN_A_SWEEP, Manner.BY_THE_PROJECTS_GIT):
                self._side.remade.discard(origin)
            elif manner is Manner.THROUGH_THE_WIKI and not change.old and self._is_remade(origin, change.new):
                self._side.remade.add(origin)

    def _is_remade(self, origin: str, blob: str | None) -> bool:
        was_deleted_on_purpose = self._side.deletions.get(origin) in (Manner.THROUGH_THE_WIKI, Manner.BY_HAND)
        is_restored = blob in (self._base.get(origin), self._side.last_blobs.get(origin))
        return origin in self._base and not was_deleted_on_purpose and not is_restored

    def moves(self) -> dict[str, str]:
        tree, moves = self._side.tree, {}
        for path, origin in self._origins.items():
            if origin and origin in self._base and origin != path and path in tree:
                has_left = origin not in tree or self._origins.get(origin, origin) != origin
                if has_left:
                    moves[origin] = path
        return moves


def _manner(commit: Commit, changes: list[FileChange], base: Base) -> Manner:
    if commit.is_by_git:
        return Manner.BY_THE_PROJECTS_GIT
    if not commit.is_by_hand:
        return Manner.THROUGH_THE_WIKI
    vanished = [change for change in changes if not change.new]
    returned = [change for change in changes if not change.old and change.new == base.get(change.path)]
    return Manner.IN_A_SWEEP if len(vanished) > 1 or len(returned) > 1 else Manner.BY_HAND
