"""One sync: fetch, merge under the wiki's lock, and push."""

import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from ...pages import caller
from ...pages.errors import ConflictError, WikiError
from ...store.git import File, Repository, Tree, blob_id, readable
from ...store.history import History
from ...store.store import Store
from ...store.timeline import read_commits
from .copying import Sieve, copy_commits
from .incoming import Merge, Outcome
from .ledger import Counterparts, Ledger, digest
from .outgoing import PLAIN_FILE, Delivery
from .remote import Remote, remember_remote
from .sides import Base, Side, read_side
from .surroundings import Surroundings, meant_deletions, outdated_copies
from .travel import Travel, first_release_carries

WORKSHOP = "workshop.git"
NAMES_SHOWN = 3  # in a notice


@contextmanager
def workshop_for(history: History) -> Iterator[Repository]:
    """The repository to fetch into. After a purge the remote's commits hold what was purged, so they cannot stay."""
    if not Ledger.of(history).purged:
        yield history
        return
    workshop = Repository(history.directory / WORKSHOP, history.folder)
    shutil.rmtree(workshop.directory, ignore_errors=True)
    try:
        workshop.prepare()
        workshop.put("objects/info/alternates", "../../objects\n")
        yield workshop
    finally:
        shutil.rmtree(workshop.directory, ignore_errors=True)


class Options(NamedTuple):
    dry_run: bool
    allow_deletions: bool
    join: bool


@dataclass
class Meeting:
    """What is known once the remote's newest commit, `theirs`, has been fetched."""

    ledger: Ledger
    theirs: str | None
    counterparts: Counterparts
    base: Base
    their_side: Side


class Exchange:
    """One sync, of as many rounds as it takes to push before someone else does."""

    def __init__(self, store: Store, repository: Repository, url: str, options: Options) -> None:
        self._store = store
        self._history = store.history
        self._repository = repository
        self._url = url
        self._remote = Remote(repository, url)
        self.options = options
        self.travel = Travel(store.settings)
        self.pulled: set[str] = set()
        self.conflicts: dict[str, str] = {}
        self.outcome = Outcome()  # of the last round
        self.is_first = False

    def run(self) -> Delivery:
        meeting = self._meet(self._remote.fetch())
        self.is_first = self.is_first or meeting.counterparts.base is None
        ours, delivery = self._merge(meeting)
        if self.options.dry_run:
            return delivery
        ledger = meeting.ledger
        commit = delivery.commit(ours, meeting.theirs, meeting.counterparts)
        ledger.save(self._history)  # before the push, which may succeed without this process hearing of it
        if commit and commit != meeting.theirs:
            self._remote.push(commit)
        ledger.has_synced = True
        ledger.purged = dict.fromkeys(ledger.purged, False)
        ledger.save(self._history)
        remember_remote(self._store, self._url)
        if commit:
            self._repository.put("refs/remote", f"{commit}\n")  # so that the next fetch asks only for what is new
        return delivery

    def _meet(self, theirs: str | None) -> Meeting:
        ledger = Ledger.of(self._history)
        counterparts = Counterparts(self._repository, ledger, self._history.head or self._committed_head(), theirs)
        if theirs and not counterparts.base and not self.options.join:
            self._refuse_a_stranger(theirs, ledger)
        base = {path: file.blob for path, file in self._repository.tree(counterparts.base).items()}
        if not ledger.has_synced:
            base = {path: blob for path, blob in base.items() if first_release_carries(path)}
        if counterparts.base:
            base = {path: blob for path, blob in (base | ledger.behind).items() if blob}
        their_side = read_side(self._repository, theirs, counterparts.base, base)
        _follow_purged(ledger, base, their_side)
        return Meeting(ledger, theirs, counterparts, base, their_side)

    def _committed_head(self) -> str:
        if not self._store.commit_everything() or not (head := self._history.head):
            raise WikiError("The pages could not be committed, so they were not synced. Sync again once git is free.")
        return head

    def _refuse_a_stranger(self, theirs: str, ledger: Ledger) -> None:
        commits = read_commits(self._repository, revisions=[theirs])
        is_a_wiki = any(commit.is_by_a_wiki for commit in commits)
        if ledger.has_synced or not is_a_wiki:
            held = "another wiki than the one that this has synced with" if is_a_wiki else "something that is no wiki"
            raise ConflictError(
                f"The remote holds {held}; its last commit is '{commits[0].reason[:80]}'. Nothing was sent or changed. "
                "Give the wiki an empty repository, or merge the two with `sync --join`, after `--join --dry-run`."
            )

    def _merge(self, meeting: Meeting) -> tuple[str, Delivery]:
        """Returns our commit that holds the remote's work, and what of it is to be sent."""
        ledger, counterparts = meeting.ledger, meeting.counterparts
        since = counterparts.here.get(counterparts.base or "")
        copies = {} if self.options.dry_run else self._copy_in(meeting)
        their_commit = (counterparts.here | copies).get(meeting.theirs or "", meeting.theirs)
        with self._store.change("Sync: merge the remote's changes") as change:
            ours = self._committed_head()
            our_side = read_side(self._repository, ours, since, meeting.base)
            around = Surroundings(self._store.folder)
            meant = meant_deletions(our_side, around)
            self.outcome = Merge(
                store=self._store,
                change=change,
                repository=self._repository,
                travel=self.travel,
                ledger=ledger,
                base=self._base_with_outdated_copies(meeting, our_side, around),
                ours=our_side,
                theirs=meeting.their_side,
                meant_deletions=meant,
                allows_deletions=self.options.allow_deletions,
            ).plan()
            pulled = {path: data for path, data in change.files.items() if change.differs(path)}
            if self.options.dry_run:
                change.discard()
            elif their_commit and (pulled or self._history.merge_base(ours, their_commit) != their_commit):
                change.merged = their_commit
                self._note_what_stays_behind(ledger)
        self.pulled.update(pulled)
        self.conflicts.update(self.outcome.conflicts)
        ledger.behind = self.outcome.behind
        ledger.deleted_elsewhere = sorted(self.outcome.deleted_elsewhere)
        if self.options.dry_run:
            tree = _with_files(our_side.tree, pulled)
        else:
            if change.merged:
                ours = self._merged_head(change.version, ours)
            self._note_merge(meeting, copies, their_commit)
            tree = self._repository.tree(ours)
        delivery = Delivery(self._store.settings, self._repository, self.travel, ledger, tree, meeting.their_side.tree)
        unsaved = {blob_id(data): data for data in pulled.values() if data and self.options.dry_run}
        delivery.plan(meant | self.outcome.followed_deletions, our_side.moves, self.options.allow_deletions, unsaved)
        return ours, delivery

    def _copy_in(self, meeting: Meeting) -> dict[str, str]:
        """Where the two histories hold copies of each other's commits, copy the remote's new ones."""
        ledger, counterparts = meeting.ledger, meeting.counterparts
        if not meeting.theirs or not (counterparts.are_copies or ledger.purged):
            return {}
        head = self._history.head or ""
        anchor = counterparts.here.get(counterparts.base or "")
        sieve = Sieve(holds_back=ledger.is_purged, hides=ledger.is_purged)
        copies = copy_commits(self._repository, meeting.theirs, counterparts.here, anchor, sieve)
        tip = (counterparts.here | copies).get(meeting.theirs, head)
        if self._repository is not self._history:
            wanted = f"{tip}\n^{head}\n".encode()
            self._history.git(
                "unpack-objects", "-q", feed=self._repository.git("pack-objects", "--revs", "--stdout", feed=wanted)
            )
        return copies | {meeting.theirs: tip}

    def _base_with_outdated_copies(self, meeting: Meeting, ours: Side, around: Surroundings) -> Base:
        """A file that fell back to an old version counts as never having had the newer, which it so gets again."""
        shared = meeting.counterparts.base
        outdated = outdated_copies(self._repository, shared, meeting.base, ours, around) if shared else set()
        if outdated:
            caller.notify(
                f"{some_of(outdated)} had fallen back to an older text, as after a checkout or a restored backup, and "
                "sync gives back the newer one. If the older is what you want, use `rollback`."
            )
        return meeting.base | {path: ours.tree[path].blob for path in outdated}

    def _note_what_stays_behind(self, ledger: Ledger) -> None:
        """Before the merge is made: without this, a crash would make those files look edited or deleted here."""
        ledger.behind = ledger.behind | self.outcome.behind
        ledger.deleted_elsewhere = sorted({*ledger.deleted_elsewhere, *self.outcome.deleted_elsewhere})
        ledger.save(self._history)

    def _merged_head(self, version: str | None, before: str) -> str:
        """The merge itself, and not whatever has been committed since, which has not been looked at."""
        if self._store.is_commit_pending:
            raise WikiError(
                "The remote's pages are saved here, but could not be committed. Sync again once git is free."
            )
        return self._history.find(version).id if version else before

    def _note_merge(self, meeting: Meeting, copies: dict[str, str], their_commit: str | None) -> None:
        if not (meeting.theirs and their_commit):
            return
        for there, here in copies.items():
            meeting.counterparts.add(here, there)
            meeting.ledger.pairs.append((here, there))
        if not copies:
            for commit in self._repository.ancestry(meeting.theirs):
                meeting.counterparts.add(commit, commit)
        meeting.ledger.has_synced = True
        meeting.ledger.save(self._history)
        remember_remote(self._store, self._url)
        for old, new in self.outcome.moves.items():
            self._store.usage.move(old, new)


def _follow_purged(ledger: Ledger, base: Base, theirs: Side) -> None:
    """A purged page is purged under its new name too. If someone has saved it since, it is not ours to delete."""
    for origin, path in theirs.moves.items():
        if ledger.is_purged(origin):
            ledger.purged[digest(path)] = False
    for path, file in theirs.tree.items():
        if ledger.is_purged(path) and file.blob != base.get(path):
            ledger.purged[digest(path)] = False


def _with_files(tree: Tree, files: dict[str, bytes | None]) -> Tree:
    kept = {path: file for path, file in tree.items() if path not in files}
    return kept | {path: File(PLAIN_FILE, blob_id(data), len(data)) for path, data in files.items() if data is not None}


def some_of(files: Collection[str]) -> str:
    """A few names, and how many more there are."""
    shown = ", ".join(map(readable, sorted(files)[:NAMES_SHOWN]))
    return f"{shown} and {len(files) - NAMES_SHOWN} more" if len(files) > NAMES_SHOWN else shown
