"""Decide what the remote is to hold, and make the commit that holds it."""

import re
import time
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from ..base import caller
from ..base.paths import is_listing
from ..base.settings import Settings
from ..git.authors import WIKI_EMAIL, author_of, git_name
from ..git.log import Commit, FileChange, read_changes, read_commits, with_moves
from ..git.repository import PLAIN_FILE, File, Repository, Tree, blob_id
from ..git.rewrite import ImportStream
from ..store.history_files import size_problem
from .copying import Sieve, copy_commits
from .ledger import Counterparts, Ledger, digest
from .travel import Travel

_NO_FILE = File(PLAIN_FILE, "", 0)


@dataclass
class Delivery:
    """Our files, but for those that stay as the remote has them."""

    settings: Settings
    repository: Repository
    travel: Travel
    ledger: Ledger
    ours: Tree
    theirs: Tree
    unsaved: Mapping[str, bytes | None]  # in a dry run, the files that the merge would have written
    changes: dict[str, File | None] = field(default_factory=dict)  # to the remote's files
    withheld: set[str] = field(default_factory=set)
    held_deletions: set[str] = field(default_factory=set)
    allowed_deletions: set[str] = field(default_factory=set)
    skipped: dict[str, str] = field(default_factory=dict)
    _cleaned: list[bytes] = field(default_factory=list)

    def plan(self, meant: set[str], moves: Mapping[str, str], allows_deletions: bool) -> None:
        """A deletion goes only if it is among the `meant`, or is one half of a move whose other half goes."""
        for path in sorted(self.ours.keys() | self.theirs.keys()):
            ours = self.ours.get(path)
            if _blob(ours) == _blob(self.theirs.get(path)):
                continue
            if not self._may_go(path):
                self.withheld.add(path)
            elif ours:
                self._add(path, ours)
            elif self.ledger.is_purged(path) or path in meant or (path in moves and self._may_go(moves[path])):
                self.changes[path] = None
            elif allows_deletions:
                self.changes[path] = None
                self.allowed_deletions.add(path)
            else:
                self.withheld.add(path)
                self.held_deletions.add(path)

    def _may_go(self, path: str) -> bool:
        if self.travel.is_private(path) or path in self.ledger.behind:
            return False
        if path not in self.ours:
            if not self.ledger.purged.get(digest(path), True):
                self.skipped[path] = "it was purged here, but someone has saved it since, so the remote keeps it"
        elif problem := size_problem(self.settings, path, self.ours[path].size):
            self.skipped[path] = problem
        elif path in self._their_folders:
            self.skipped[path] = "the remote has a folder of this name"
        return path not in self.skipped

    def _add(self, path: str, file: File) -> None:
        if is_listing(path):
            data = self.unsaved.get(path) or self.repository.contents(file.blob)[0] or b""
            if (clean := self._sieve().cleaned(data)) != data:
                self._cleaned.append(clean)
                file = File(PLAIN_FILE, blob_id(clean), len(clean))
        if file.blob != _blob(self.theirs.get(path)):
            self.changes[path] = file

    @cached_property
    def _their_folders(self) -> set[str]:
        return _folders(self.theirs)

    @cached_property
    def _their_listed_lines(self) -> frozenset[bytes]:
        listings = self.repository.blobs(*(file.blob for path, file in self.theirs.items() if is_listing(path)))
        return frozenset(line for data in listings.values() if data for line in data.splitlines(keepends=True))

    def _sieve(self, former_names: Collection[str] = ()) -> Sieve:
        def is_private(path: str) -> bool:
            return path in former_names or self.travel.is_private(path)

        # Deletions that had to be allowed are left to a commit of their own, which lets other machines take them.
        held_back = self.withheld | self.allowed_deletions
        return Sieve(lambda path: path in held_back or is_private(path), is_private, self._their_listed_lines)

    def commit(self, ours: str, theirs: str | None, counterparts: Counterparts) -> str | None:
        """The commit to push, which is `ours` itself if all of it may go. Copies are entered in the ledger."""
        unsent = self._unsent_changes(ours, counterparts)
        sieve = self._sieve(self._former_names(unsent))
        must_copy = (
            counterparts.are_copies
            or self.ledger.purged
            or self.withheld
            or self._cleaned
            or self.allowed_deletions
            or any(sieve.holds_back(change.path) for changes in unsent for change in changes)
        )
        if not must_copy:
            return ours
        tip = theirs
        if self.changes:
            copies = copy_commits(self.repository, ours, counterparts.there, counterparts.base, sieve)
            self.ledger.pairs += copies.items()
            tip = self._completed(copies.get(ours) or counterparts.there.get(ours), theirs)
        if tip:
            self.ledger.pairs.append((ours, tip))
        return tip

    def _unsent_changes(self, ours: str, counterparts: Counterparts) -> list[list[FileChange]]:
        """Those of each commit, newest first."""
        known = (f"^{commit}" for commit in counterparts.there)
        commits = read_commits(self.repository, "--no-merges", "--topo-order", revisions=[ours, *known])
        return read_changes(self.repository, commits)

    def _former_names(self, unsent: list[list[FileChange]]) -> set[str]:
        """A page that was moved to a private place is as private under the names that it had before."""
        names: set[str] = set()
        for changes in unsent:
            private = {each.path for each in changes if each.path in names or self.travel.is_private(each.path)}
            if private:
                moves = with_moves(self.repository, changes)
                names.update(move.moved_from for move in moves if move.moved_from and move.path in private)
        return names

    def _completed(self, copy: str | None, theirs: str | None) -> str | None:
        """The copy; or, if it is not yet just what the remote is to hold, one more commit that is."""
        folders = _folders(path for path, file in self.changes.items() if file)
        wanted = {path: file for path, file in (self.theirs | self.changes).items() if file and path not in folders}
        held = self.repository.tree(copy)
        changes = [
            FileChange(path, _blob(held.get(path)), _blob(wanted.get(path)), wanted.get(path, _NO_FILE).mode)
            for path in sorted(held.keys() | wanted.keys())
            if _blob(held.get(path)) != _blob(wanted.get(path))
        ]
        parents = [copy] if copy else []
        if theirs and not (copy and self.repository.merge_base(copy, theirs) == theirs):
            parents.append(theirs)
        elif not changes:
            return copy
        blobs = ImportStream(self.repository)
        for data in self._cleaned:
            blobs.add_blob(data)
        blobs.run()
        stream = ImportStream(self.repository)
        mark = stream.add(self._own_commit(), parents, changes)
        return stream.run()[mark]

    def _own_commit(self) -> Commit:
        who = caller.current.get()
        author = author_of(who.name, who.is_agent, self.settings.folder)
        reason = "Sync: send what was held back"
        return Commit("", [], int(time.time()), author.name, author.email, git_name(who.name), WIKI_EMAIL, reason, "")


def _folders(files: Iterable[str]) -> set[str]:
    return {path[: slash.start()] for path in files for slash in re.finditer("/", path)}


def _blob(file: File | None) -> str | None:
    return file.blob if file else None
