"""Plan the change that brings the remote's work into the pages folder."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ..base import limits, paths
from ..editing import lists
from ..editing.relinking import Relinker
from ..facts.rulings import reopen_if_at_odds
from ..git.log import read_commits
from ..git.repository import Repository
from ..pages.edit import LIST_START
from ..pages.merge import conflict_name, conflict_original, without_conflict_properties
from ..pages.page import Page
from ..store.change import Change
from ..store.store import Store
from .contents import Texts, marked_as_conflict, merge_file, merge_settlements, template_as_base
from .ledger import Ledger
from .sides import Manner, OurSide, Side
from .sieve import Screen
from .travel import SkippedError, Travel


class Arrival(NamedTuple):
    """A file that the remote has added, changed, moved or deleted. Each path is None where there is no such file."""

    origin: str | None  # in the base
    ours: str | None
    theirs: str | None

    @property
    def names(self) -> set[str]:
        return {path for path in self if path}


class Placement(NamedTuple):
    path: str
    texts: Texts
    is_new_here: bool  # so another file may have this path


@dataclass
class Merge:
    store: Store
    change: Change
    repository: Repository
    travel: Travel
    ledger: Ledger
    ours: OurSide
    theirs: Side
    allows_deletions: bool

    def __post_init__(self) -> None:
        self.base = self.ours.base
        self.behind: dict[str, str | None] = {}  # as in the ledger
        self.deleted_elsewhere: set[str] = set()
        self.skipped: dict[str, str] = {}  # why, for those that are worth telling
        self.followed_deletions: set[str] = set()  # where the remote moved what was deleted here
        self.moves: dict[str, str] = {}
        self.conflicts: dict[str, str] = {}  # each contested file's other version

    def plan(self) -> dict[str, bytes | None]:
        """Returns the files that it changes."""
        arrivals = self._possible(list(self._arrivals()))
        blobs = self.repository.blobs(*(blob for arrival in arrivals for blob in self._blobs(arrival)))
        placements = []
        for arrival in arrivals:
            base, theirs = (blobs[blob] for blob in self._blobs(arrival))
            if self.travel.turns_away(arrival.theirs or arrival.origin or "", base if theirs is None else theirs):
                self.behind.update({path: self.base.get(path) for path in arrival.names})
            elif placement := self._take(arrival, base, theirs):
                placements.append(placement)
        # Only once every old place is vacated, since one file may move to where another was.
        for placement in placements:
            self._place(placement)
        arrived = [placement.path for placement in placements]
        self._mend_links([*arrived, *self.conflicts.values()])
        for path in filter(paths.is_page, arrived):
            reopen_if_at_odds(self.store, self.change, path, self._has_changed_here)
        self._refresh_lists(arrived)
        return self.change.changed_files()

    def _refresh_lists(self, arrived: list[str]) -> None:
        """Those that both sides have changed, and those that name a page which is now deleted."""
        gone = {path for path, page in self.change.pages.items() if page is None} | self.followed_deletions
        deleted = [f"[[{path.removesuffix('.md')}|" for path in gone]
        for path in sorted(filter(paths.is_listing, {*arrived, *lists.existing(self.store)})):
            text = page.text if (page := self.change.get(path)) else ""
            is_stale = (path in arrived and self._has_changed_here(path)) or any(entry in text for entry in deleted)
            if is_stale and LIST_START in text:
                lists.refresh(self.store, self.change, path)

    def _mend_links(self, arrived: list[str]) -> None:
        """A move mends the links on its own side only. The other may have linked to the old name meanwhile."""
        their_moves = self.moves
        our_moves = {origin: their_moves.get(path, path) for origin, path in self.ours.moves.items()}
        edited = [their_moves.get(path, path) for path in self.ours.tree if self._has_changed_here(path)]
        edited += self.conflicts.values()
        planned = self.change.files
        files = {path for path in self.ours.tree.keys() | planned.keys() if planned.get(path, b"") is not None}
        for moves, linking in ((their_moves, edited), (our_moves, arrived)):
            if moves := {old: new for old, new in moves.items() if old not in files and new in files}:
                relinker = Relinker(files | moves.keys(), moves, only_stranded=True)
                for path in filter(paths.is_indexed, files.intersection(linking)):
                    self._relink(path, relinker)

    def _relink(self, path: str, relinker: Relinker) -> None:
        if self.change.why_left_out(path):
            return
        file = Page(path, self.change.files.get(path) or self._on_disk(path) or b"")
        text = relinker.text_of(file)
        if text != file.text and file.is_utf8 and len(text.encode()) <= limits.PAGE_BYTES:
            self.change.write(path, text)

    def _has_changed_here(self, path: str) -> bool:
        ours = self.ours.tree.get(path)
        return ours is not None and ours.blob != self.base.get(path) and ours != self.theirs.tree.get(path)

    def _take(self, arrival: Arrival, base: bytes | None, theirs: bytes | None) -> Placement | None:
        """Delete what is to go or to move. Returns what is then to be written. An edit outlives a deletion."""
        ours = self._on_disk(arrival.ours)
        if theirs is None or arrival.theirs is None:
            self._take_deletion(arrival, is_unchanged=ours == base or self._was_sent_as(arrival, ours, base))
            return None
        if ours is None and theirs == base and arrival.origin in self.ours.meant_deletions:
            self.followed_deletions.add(arrival.theirs)
            return None
        # If both sides moved it, theirs wins, since other machines may have that name already.
        path = arrival.ours if arrival.ours and arrival.theirs == arrival.origin else arrival.theirs
        if arrival.ours and arrival.ours != path:
            self.change.delete(arrival.ours)
            self.moves[arrival.ours] = path
        if ours and base and (other := self._settled_twice.get(arrival.origin or "")):
            return Placement(path, merge_settlements(path, [base, other], ours, theirs), path != arrival.ours)
        return Placement(path, merge_file(path, base, ours, theirs), path != arrival.ours)

    @cached_property
    def _settled_twice(self) -> dict[str, bytes]:
        """For each file whose conflict both sides have settled since, the version that its copy held."""
        settled = {}
        for copy in self.ours.deletions.keys() & self.theirs.deletions.keys() & self.base.keys():
            if (original := conflict_original(copy)) and not self.ours.path_of(copy) and not self.theirs.path_of(copy):
                page = Page(copy, self.repository.contents(self.base[copy])[0] or b"")
                is_marked = paths.is_page(copy) and page.can_set_properties
                settled[original] = without_conflict_properties(page.text).encode() if is_marked else page.data
        return settled

    def _was_sent_as(self, arrival: Arrival, ours: bytes | None, base: bytes | None) -> bool:
        """Whether our page has only what was kept from the remote over the base. That is no edit."""
        screen = Screen(self.repository, self.travel, self.ours.tree, self.theirs.tree)
        return bool(arrival.ours and ours and screen.cleaned(arrival.ours, ours) == base)

    def _arrivals(self) -> Iterator[Arrival]:
        followed = set()
        for origin, blob in self.base.items():
            theirs = self.theirs.path_of(origin)
            followed.add(theirs)
            if theirs != origin or self.theirs.tree[origin].blob != blob or origin in self._settled_twice:
                yield Arrival(origin, self.ours.path_of(origin), theirs)
        # Both sides made one page, if a disk would take the two names for the same. It gets the remote's spelling.
        made_here = self.ours.tree.keys() - self.theirs.tree.keys() - self.base.keys() - self.ours.moved_in
        namesakes = {paths.key(path): path for path in made_here}
        for path in self.theirs.tree:
            if path not in followed:
                yield Arrival(None, None if path in self.ours.tree else namesakes.pop(paths.key(path), None), path)

    def _blobs(self, arrival: Arrival) -> tuple[str | None, str | None]:
        """The base's, and the remote's."""
        return self.base.get(arrival.origin or ""), self.theirs.tree[arrival.theirs].blob if arrival.theirs else None

    def _possible(self, arrivals: list[Arrival]) -> list[Arrival]:
        """Those that can be taken in. One that cannot stops no other, and is tried again by every later sync."""
        vacated = {paths.key(each.ours) for each in arrivals if each.ours and each.ours != each.theirs}
        ignores_case = self.travel.selection.ignores_case
        taken: set[str] = set()
        possible = []
        for arrival in arrivals:
            if any(self.ledger.is_purged(path) and path not in self.ours.tree for path in arrival.names):
                continue
            try:
                if arrival.ours:
                    self.travel.check_changeable(arrival.ours)
                if arrival.theirs:
                    self.travel.check_arriving(arrival.theirs, self.theirs.tree[arrival.theirs])
                if arrival.theirs and arrival.theirs not in self.ours.tree:
                    name = paths.key(arrival.theirs) if ignores_case else arrival.theirs
                    is_there = os.path.lexists(self.store.folder / arrival.theirs)
                    if name in taken or (is_there and not (ignores_case and name in vacated)):
                        raise SkippedError("another file has its name here")
                    taken.add(name)
            except SkippedError as error:
                self._skip(arrival, str(error))
            else:
                possible.append(arrival)
        return possible

    def _skip(self, arrival: Arrival, why: str) -> None:
        self.behind.update({path: self.base.get(path) for path in arrival.names})
        if why:
            self.skipped[arrival.theirs or arrival.ours or ""] = why
        # Later this will look like a plain deletion, which a move to a place that is left out is not.
        origin = arrival.origin
        if origin and arrival.theirs != origin and (arrival.theirs or self._is_doubtful(origin)):
            self.deleted_elsewhere.add(origin)

    def _is_doubtful(self, origin: str) -> bool:
        """Such a deletion comes from plain git, which holds nothing back."""
        if origin in self.theirs.deletions:
            return self.theirs.deletions[origin] is Manner.IN_A_SWEEP
        return origin in self.ledger.deleted_elsewhere

    def _take_deletion(self, arrival: Arrival, is_unchanged: bool) -> None:
        if not (arrival.origin and arrival.ours and is_unchanged):
            return
        if self._is_doubtful(arrival.origin) and not self.allows_deletions:
            self._skip(arrival, "")
        else:
            self.change.delete(arrival.ours)

    def _on_disk(self, path: str | None) -> bytes | None:
        return self.change.raw(path) if path and (self.store.folder / path).is_file() else None

    def _place(self, placement: Placement) -> None:
        """Two files that come to have one path are merged as if both sides had made it."""
        path, texts, is_new_here = placement
        rival = None
        if is_new_here and path in self.change.files:
            rival = self.change.files[path]
        elif is_new_here and path in self.ours.tree:
            rival = self._on_disk(path)
        base = None if rival is None else template_as_base(self.store.settings.home, path, rival, texts.kept)
        together = merge_file(path, base, rival, texts.kept)
        self.change.write(path, together.kept)
        for version in (texts.contested, together.contested):
            if version is not None:
                copy = self.conflicts[path] = conflict_name(path, version)
                self.change.write(copy, marked_as_conflict(Page(copy, version), path, self._authors(path)))

    def _authors(self, path: str) -> list[str]:
        """When each side last changed a file, and who did."""
        tips = filter(None, (self.ours.tip, self.theirs.tip))
        found = (read_commits(self.repository, "-n1", "--", path, revisions=[tip]) for tip in tips)
        return [f"{commits[0].time} {commits[0].author}" for commits in found if commits]
