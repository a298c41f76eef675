"""One round of a sync, after its fetch: merge under the wiki's lock, then push."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from ..base.errors import ConflictError, WikiError
from ..git.history import History
from ..git.log import read_commits
from ..git.repository import Repository
from ..git.rewrite import Sieve, rewrite
from ..pages.edit import without_entries
from ..store.store import Store
from .incoming import Merge
from .ledger import Counterparts, Ledger, digest
from .outgoing import Delivery
from .remote import Remote, remember_remote
from .sides import Base, OurSide, Side
from .sieve import Screen
from .travel import Travel

MERGE_REASON = "Sync: merge the remote's changes"


class Options(NamedTuple):
    dry_run: bool
    allow_deletions: bool
    join: bool
    private: bool


@contextmanager
def workshop_for(history: History) -> Iterator[Repository]:
    """The repository to fetch into. After a purge the remote's commits hold what was purged, so they cannot stay."""
    if not Ledger.of(history).purged:
        yield history
        return
    workshop = Repository(history.directory / "workshop.git", history.folder)
    shutil.rmtree(workshop.directory, ignore_errors=True)
    try:
        workshop.prepare()
        workshop.put("objects/info/alternates", "../../objects\n")
        yield workshop
    finally:
        shutil.rmtree(workshop.directory, ignore_errors=True)


class Round:
    """Making one fetches and merges. All that takes long is read before the wiki is locked."""

    def __init__(self, store: Store, remote: Remote, options: Options) -> None:
        self._store, self._history, self._options = store, store.history, options
        self._remote, self._repository = remote, remote.repository
        self._theirs = remote.fetch()
        self._ours = self._history.head or self._committed_head()
        self._ledger = Ledger.of(self._history)
        self._counterparts = Counterparts(self._repository, self._ledger, self._ours, self._theirs)
        self.is_first = self._counterparts.base is None
        if self._theirs and self.is_first and not options.join:
            self._refuse_a_stranger(self._theirs)
        self._base = self._read_base()
        self._their_side = Side(self._repository, self._theirs, self._counterparts.base, self._base)
        self._follow_purged()
        self.travel = Travel(store, options.private)
        self._merge()

    # Before the lock

    def _refuse_a_stranger(self, theirs: str) -> None:
        commits = read_commits(self._repository, revisions=[theirs])
        is_a_wiki = any(commit.is_by_a_wiki for commit in commits)
        if self._ledger.has_synced or not is_a_wiki:
            held = "another wiki than the one that this has synced with" if is_a_wiki else "something that is no wiki"
            raise ConflictError(
                f"The remote holds {held}; its last commit is '{commits[0].reason[:80]}'. Nothing was sent or changed. "
                "Give the wiki an empty repository, or a new branch of this one with `--branch NAME`. "
                "To merge the two after all, add `--join`, first with `--dry-run`."
            )

    def _read_base(self) -> Base:
        """What this machine last took in of each of the remote's files."""
        if self._counterparts.base is None:
            return {}
        base = {path: file.blob for path, file in self._repository.tree(self._counterparts.base).items()}
        return {path: blob for path, blob in (base | self._ledger.behind).items() if blob}

    def _follow_purged(self) -> None:
        """A purged page is purged under a new name too. If someone has saved it since, it is not ours to delete."""
        ledger = self._ledger
        for origin, path in self._their_side.moves.items():
            if ledger.is_purged(origin):
                ledger.purged[digest(path)] = False
        for path, file in self._their_side.tree.items():
            if ledger.is_purged(path) and file.blob != self._base.get(path):
                ledger.purged[digest(path)] = False

    def _read_our_side(self) -> OurSide:
        return OurSide(self._store, self._repository, self._ours, self._counterparts, self._base)

    def _copy_in(self) -> dict[str, str]:
        """Where the two histories hold copies of each other's commits, copy the remote's new ones."""
        ledger, counterparts = self._ledger, self._counterparts
        if not self._theirs or not (counterparts.are_copies or ledger.purged):
            return {}
        sieve = Sieve(lambda path, _: ledger.is_purged(path), lambda _, data: without_entries(data, ledger.is_purged))
        copies = rewrite(self._repository, self._theirs, counterparts.here, sieve, anchor=counterparts.base_here)
        tip = (counterparts.here | copies).get(self._theirs, self._ours)
        if self._repository is not self._history:
            pack = self._repository.git("pack-objects", "--revs", "--stdout", feed=f"{tip}\n^{self._ours}\n".encode())
            self._history.git("unpack-objects", "-q", feed=pack)
        return copies | {self._theirs: tip}

    # The merge

    def _merge(self) -> None:
        store, ledger, options, ours = self._store, self._ledger, self._options, self._read_our_side()
        copies = {} if options.dry_run else self._copy_in()
        second_parent = copies.get(self._theirs or "", self._theirs)
        with store.change(MERGE_REASON) as change:
            if (head := self._committed_head()) != self._ours:
                self._ours = head
                ours = self._read_our_side()
            self.merge = Merge(
                store, change, self._repository, self.travel, ledger, ours, self._their_side, options.allow_deletions
            )
            self.pulled = self.merge.plan()
            if options.dry_run:
                change.discard()
            elif second_parent and (self.pulled or second_parent not in self._counterparts.our_commits):
                change.merged = second_parent
                self._note_before_merge(copies)
        ledger.behind, ledger.deleted_elsewhere = self.merge.behind, sorted(self.merge.deleted_elsewhere)
        if change.merged:
            self._take_merge_commit(change.version)
        if self._theirs and not options.dry_run:
            ledger.pairs += [(here, there) for there, here in copies.items()]
            if self._theirs != self._counterparts.base:
                self._counterparts = Counterparts(self._repository, ledger, self._ours, self._theirs)
            self._note_synced()

    def _committed_head(self) -> str:
        if not self._store.commit_everything() or not (head := self._history.head):
            raise WikiError("The pages could not be committed, so they were not synced. Sync again once git is free.")
        return head

    def _note_before_merge(self, copies: dict[str, str]) -> None:
        """What must be known if this process dies just after the merge, and does no harm if it dies just before."""
        ledger = self._ledger
        ledger.behind = ledger.behind | self.merge.behind
        ledger.deleted_elsewhere = sorted({*ledger.deleted_elsewhere, *self.merge.deleted_elsewhere})
        ledger.pairs += [(here, there) for there, here in copies.items() if here not in self._counterparts.our_commits]
        ledger.save(self._history)

    def _take_merge_commit(self, version: str | None) -> None:
        """The merge itself is what gets sent; whatever has been committed since has not been looked at."""
        if self._store.is_commit_pending:
            raise WikiError("The remote's pages are saved here, but not committed yet. Sync again once git is free.")
        if version:
            self._ours = self._history.find(version).id
        for old, new in self.merge.moves.items():
            self._store.usage.move(old, new)

    def _note_synced(self) -> None:
        self._ledger.has_synced = True
        self._ledger.save(self._history)
        remember_remote(self._store, self._remote.address)

    # The push

    def send(self) -> Delivery:
        """Raises `OvertakenError` if someone has pushed since the fetch."""
        unsaved = self.pulled if self._options.dry_run else {}
        screen = Screen(self._repository, self.travel, self._repository.tree(self._ours), self._their_side.tree)
        delivery = Delivery(self._store.settings, self._ledger, screen, unsaved)
        meant = self.merge.ours.meant_deletions | self.merge.followed_deletions
        delivery.plan(meant, self.merge.ours.moves, self._options.allow_deletions)
        if self._options.dry_run:
            return delivery
        commit = delivery.commit(self._ours, self._theirs, self._counterparts)
        if commit and commit != self._theirs:
            self._ledger.save(self._history)  # first, since a push may succeed without this process hearing of it
            self._remote.push(commit)
        self._ledger.purged = dict.fromkeys(self._ledger.purged, False)
        self._note_synced()
        if commit:
            self._repository.put("refs/remote", f"{commit}\n")  # so that the next fetch asks only for what is new
        return delivery
