"""What one side has done since the two last agreed."""

from dataclasses import dataclass, field
from enum import Enum, auto

from ...store.git import Repository, Tree
from ...store.timeline import Commit, FileChange, read_changes, read_commits, with_moves

Base = dict[str, str]  # the blob of each file when the two sides last agreed


class Manner(Enum):
    """How a file was changed or deleted."""

    THROUGH_THE_WIKI = auto()
    BY_HAND = auto()
    IN_A_SWEEP = auto()  # by hand, as several files vanished or came back: a drive, a backup or a checkout


@dataclass
class Side:
    """Each of the dicts is keyed by a file's path in the base."""

    tree: Tree
    moves: dict[str, str] = field(default_factory=dict)
    deletions: dict[str, Manner] = field(default_factory=dict)
    edits: dict[str, Manner] = field(default_factory=dict)  # the manner of the last one
    moved_in: set[str] = field(default_factory=set)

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
    origins: dict[str, str | None] = {}  # by each later path; None for a new file under a vacated name
    vacated = set()
    for commit, raw in zip(commits, read_changes(repository, commits), strict=True):
        changes = with_moves(repository, raw)
        manner = _manner(commit, changes, base)
        for change in changes:
            was_at = change.moved_from or change.path
            origin = origins.get(was_at, was_at)
            if change.moved_from:
                origins[change.path] = origin
                vacated.add(change.moved_from)
            elif not change.old and change.path in vacated:
                origins[change.path] = None
            elif origin and change.new:
                side.edits[origin] = manner
            elif origin:
                side.deletions[origin] = manner
    for path, origin in origins.items():
        has_left = origin not in side.tree or origins.get(origin, origin) != origin
        if origin in base and origin != path and path in side.tree and has_left:
            side.moves[origin] = path
    side.moved_in = set(side.moves.values())
    return side


def _manner(commit: Commit, changes: list[FileChange], base: Base) -> Manner:
    if not commit.is_by_hand:
        return Manner.THROUGH_THE_WIKI
    vanished = [change for change in changes if not change.new]
    returned = [change for change in changes if not change.old and change.new == base.get(change.path)]
    return Manner.IN_A_SWEEP if len(vanished) > 1 or len(returned) > 1 else Manner.BY_HAND
