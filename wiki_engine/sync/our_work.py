"""Tell what a person did by hand from what merely happened to their folder.

Checking out an older branch of a repository around the wiki, or putting a backup back, looks like deleting the
newer pages and reverting the edited ones. Nobody means to do that to their teammates.
"""

from collections.abc import Container
from pathlib import Path
from typing import NamedTuple

from ..git.log import versions_in
from ..git.repository import Repository
from ..index.scan import LeftOutFiles
from ..pages.links import link_name
from ..pages.selection import Selection
from .ledger import Counterparts
from .sides import Base, Manner, Side, read_side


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
    repository: Repository,
    selection: Selection,
    head: str,
    counterparts: Counterparts,
    base: Base,
    set_back: Container[str],
) -> OurWork:
    """`set_back` are the files that the project's git has given an older text."""
    ours = read_side(repository, head, counterparts.base_here, base)
    outdated = _outdated(repository, counterparts.base, base, ours, set_back) if counterparts.base else set()
    merge_base = {path: blob for path, blob in base.items() if path not in ours.remade}
    merge_base |= {path: ours.tree[path].blob for path in outdated}
    return OurWork(ours, _meant_deletions(ours, LeftOutPlaces(repository, selection)), outdated, merge_base)


def _meant_deletions(ours: Side, left_out: LeftOutPlaces) -> set[str]:
    """The files that were deleted through the wiki, or plainly one at a time by hand."""
    return {
        path
        for path, manner in ours.deletions.items()
        if manner is Manner.THROUGH_THE_WIKI
        or (manner is Manner.BY_HAND and not left_out.hold(path, ours.last_blobs[path]))
    }


def _outdated(repository: Repository, shared: str, base: Base, ours: Side, set_back: Container[str]) -> set[str]:
    """The files that git has set back, or that a sweep has put back to a version from before the commit `shared`."""
    edited = {path: ours.tree[path].blob for path in ours.edits.keys() & base.keys() & ours.tree.keys()}
    earlier = versions_in(repository, [path for path in edited if ours.edits[path] is Manner.IN_A_SWEEP], shared)
    differing = {path for path, blob in edited.items() if blob != base[path]}
    return {path for path in differing if path in set_back or edited[path] in earlier.get(path, ())}
