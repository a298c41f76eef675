"""Decide what the remote is to hold, and make the commit that holds it."""

import re
import time
from collections.abc import Iterable, Mapping

from ..base import caller
from ..base.paths import is_page
from ..base.settings import Settings
from ..git.authors import WIKI_EMAIL, author_of, git_name
from ..git.log import Commit, FileChange, read_changes, read_commits
from ..git.repository import PLAIN_FILE, File, Tree, blob_id
from ..git.rewrite import ImportStream, Sieve, rewrite
from ..store.history_files import size_problem
from .ledger import Counterparts, Ledger, digest
from .sieve import Screen

_NO_FILE = File(PLAIN_FILE, "", 0)
_SOURCE_IS_GONE = "it was made from a page that is not on the remote, and may be private; `share` lets it go"


class Delivery:
    """Our files, but for those that stay as the remote has them. `unsaved` is what a dry run's merge would write."""

    def __init__(self, settings: Settings, ledger: Ledger, screen: Screen, unsaved: Mapping[str, bytes | None]) -> None:
        self.settings, self.ledger, self._screen, self._unsaved = settings, ledger, screen, unsaved
        self.repository, self.ours, self.theirs = screen.repository, screen.ours, screen.theirs
        for path, data in unsaved.items():
            if data is None:
                self.ours.pop(path, None)
            else:
                self.ours[path] = _file(data)
        self.changes: dict[str, File | None] = {}  # to the remote's files
        self.withheld: set[str] = set()
        self.held_deletions: set[str] = set()
        self.allowed_deletions: set[str] = set()
        self.skipped: dict[str, str] = {}
        self.masked: set[str] = set()  # the pages that go without a secret that they hold
        self._cleaned: list[bytes] = []
        self._their_folders = _folders(self.theirs)

    def plan(self, meant: set[str], moves: Mapping[str, str], allows_deletions: bool) -> None:
        """A deletion goes only if it is among the `meant`, or is one half of a move whose other half goes."""
        differing = _differing(self.ours, self.theirs)
        going = {path for path in differing if self._may_go(path)}
        self.withheld.update(path for path in differing if path not in going)
        self._screen.read_remote_versions(going)
        self._add({path: self.ours[path] for path in going & self.ours.keys()})
        for path in going - self.ours.keys():
            is_moved = path in moves and moves[path] not in self.withheld
            if self.ledger.is_purged(path) or path in meant or is_moved:
                self.changes[path] = None
            elif allows_deletions:
                self.changes[path] = None
                self.allowed_deletions.add(path)
            else:
                self.withheld.add(path)
                self.held_deletions.add(path)

    def _may_go(self, path: str) -> bool:
        if self._screen.stays(path) or path in self.ledger.behind:
            return False
        if path not in self.ours:
            if not self.ledger.purged.get(digest(path), True):
                self.skipped[path] = "it was purged here, but someone has saved it since, so the remote keeps it"
        elif problem := size_problem(self.settings, path, self.ours[path].size):
            self.skipped[path] = problem
        elif path in self._their_folders:
            self.skipped[path] = "the remote has a folder of this name"
        return path not in self.skipped

    def _add(self, files: Tree) -> None:
        pages = {path: file.blob for path, file in files.items() if is_page(path)}
        blobs = self.repository.blobs(*pages.values())
        texts = {path: self._unsaved.get(path) or blobs[blob] or b"" for path, blob in pages.items()}
        self.skipped |= dict.fromkeys(self._screen.hide_private(texts), _SOURCE_IS_GONE)
        for path, file in files.items():
            data = texts.get(path, b"")
            if (clean := self._screen.cleaned(path, data)) is None:
                self.withheld.add(path)
                continue
            if clean != data:
                self._cleaned.append(clean)
                file = _file(clean)
            if file.blob != _blob(self.theirs.get(path)):
                self.changes[path] = file
                if clean.count(b"(masked ") > data.count(b"(masked "):
                    self.masked.add(path)

    def commit(self, ours: str, theirs: str | None, counterparts: Counterparts) -> str | None:
        """The commit to push. The remote gets copies of ours, which the ledger pairs with their originals."""
        tip = theirs
        if self.changes:
            known = (f"^{commit}" for commit in counterparts.there)
            unsent = read_commits(self.repository, "--no-merges", "--topo-order", revisions=[ours, *known])
            self._screen.follow(read_changes(self.repository, unsent))
            # Deletions that had to be allowed are left to a commit of their own, which lets other machines take them.
            held_back = self.withheld | self.allowed_deletions
            sieve = Sieve(
                lambda path, _: path in held_back or self._screen.stays(path),
                self._screen.cleaned,
                names=self._screen.travel.private_titles(),
            )
            copies = rewrite(self.repository, ours, counterparts.there, sieve, anchor=counterparts.base)
            self.ledger.pairs += copies.items()
            tip = self._completed(copies.get(ours) or counterparts.there.get(ours), theirs)
        if tip:
            self.ledger.pairs.append((ours, tip))
        return tip

    def _completed(self, copy: str | None, theirs: str | None) -> str | None:
        """The copy; or, if it is not yet just what the remote is to hold, one more commit that is."""
        folders = _folders(path for path, file in self.changes.items() if file)
        wanted = {path: file for path, file in (self.theirs | self.changes).items() if file and path not in folders}
        held = self.repository.tree(copy)
        changes = [
            FileChange(path, _blob(held.get(path)), _blob(wanted.get(path)), wanted.get(path, _NO_FILE).mode)
            for path in _differing(held, wanted)
        ]
        parents = [copy] if copy else []
        if theirs and not (copy and self.repository.merge_base(copy, theirs) == theirs):
            parents.append(theirs)
        elif not changes:
            return copy
        stream = ImportStream(self.repository)
        for data in self._cleaned:
            stream.add_blob(data)
        mark = stream.add(self._own_commit(), parents, changes)
        return stream.run()[mark]

    def _own_commit(self) -> Commit:
        who = caller.current.get()
        author = author_of(who.name, who.is_agent, self.settings.folder)
        reason = "Sync: send what was held back"
        return Commit("", [], int(time.time()), author.name, author.email, git_name(who.name), WIKI_EMAIL, reason, "")


def _folders(files: Iterable[str]) -> set[str]:
    return {path[: slash.start()] for path in files for slash in re.finditer("/", path)}


def _differing(one: Tree, other: Tree) -> list[str]:
    return sorted(path for path in one.keys() | other.keys() if _blob(one.get(path)) != _blob(other.get(path)))


def _file(data: bytes) -> File:
    return File(PLAIN_FILE, blob_id(data), len(data))


def _blob(file: File | None) -> str | None:
    return file.blob if file else None
