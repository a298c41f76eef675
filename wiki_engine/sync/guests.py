"""The wiki as a guest of `serve` has it: a copy of what a shared remote would be sent, with its history.

A guest's operations run on that copy, so none of them has to know what is private. What they change is passed on.
"""

import os
import re
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from ..base import caller, paths
from ..base.errors import ConflictError, WikiError
from ..base.settings import Settings
from ..git.log import SHORT_ID, read_changes, read_commits
from ..git.repository import BRANCH, Repository
from ..git.rewrite import Sieve, rewrite
from ..index import where
from ..index.database import scrub
from ..index.queries import meta
from ..index.queries.files import resolve
from ..index.queries.links import links_named
from ..index.queries.overview import set_states
from ..index.queries.records import page_paths, records
from ..pages.audience import is_private
from ..pages.links import link_name
from ..pages.merge import merge_bytes
from ..store.attribution import credit_from_history, credit_from_project
from ..store.change import Change
from ..store.policy import RefusedError
from ..store.store import Store
from .sieve import Screen
from .travel import Travel

SWEEP_SECONDS = 60  # what was purged or made private leaves the copy so soon, even if no guest comes
_PRIVATE = (
    "That would make or touch a private page, such as a session or a personal fact, and this token is a guest's. "
    "Give a fact the scope `project`, or ask the wiki's owner for a token with `:private`."
)


class GuestStore(Store):
    """It lives in a temporary folder, from which neither the project's files nor any other wiki can be reached."""

    def __init__(self, owner: Store) -> None:
        # Windows removes no file that another thread has open, and that must not keep the owner's wiki from closing.
        self._owner, self._temporary = owner, TemporaryDirectory(prefix="nexus-wiki-", ignore_cleanup_errors=True)
        root = Path(self._temporary.name).resolve() / owner.settings.root.name
        (root / ".git").mkdir(parents=True)  # no repository around the temporary folder is this project's
        owner.db.copy_in(root / ".nexus")  # far quicker than a first index; `catch_up` erases the private pages
        super().__init__(self._settings_at(root), owner._embedder, owner.clock, self._pass_on)
        self._followed: object = None  # the state of the owner's wiki that the copy shows
        self._sifting: _Sifting | None = None
        self._is_scrubbed = False
        self._borrowed_at = 0  # the number of passages that the owner's transformer had yet to see

    def _settings_at(self, root: Path) -> Settings:
        """The owner's, but for those that reach their other folders, or spend their language model."""
        home = self._owner.settings.home
        with suppress(FileNotFoundError):
            shutil.copyfile(home / "config.toml", root / ".nexus" / "config.toml")
        with suppress(FileNotFoundError):
            shutil.copytree(home / "templates", root / ".nexus" / "templates", dirs_exist_ok=True)
        alone = replace(self._owner.settings, root=root, pages=Settings.pages, personal="", wikis=(), ingest_folders=())
        return replace(alone, llm_url="", llm_command="")

    def refresh(self, under_review: bool = False) -> None:
        with _untold():
            self._owner.refresh()
        self.catch_up()

    def catch_up(self, thorough: bool = False, only: set[str] | None = None) -> Counter[str]:
        owner = self._owner
        with self.db.lock():
            with _untold():
                owner.catch_up()
                owner.commit_waiting()
            if not (head := owner.history.head):
                raise WikiError("Guests are served from the wiki's history, and it has none. Tell its owner.")
            state, waiting = (head, owner.settings, meta.generation(owner.db)), owner.vectors.transformer.waiting()
            self.db.open()
            if state == self._followed and self._is_scrubbed and meta.is_filled(self.db):
                if waiting <= self._borrowed_at // 2 < self._borrowed_at:  # not at each step of a long fill
                    self._borrow(waiting)
                return super().catch_up(only=set())
            self._followed = None
            if (settings := self._settings_at(self.settings.root)) != self.settings:
                self._obey(settings)
            self._check_out(head)
            counts = super().catch_up(thorough=True)
            self._is_scrubbed = self._is_scrubbed or scrub(self.db)
            self._borrow(waiting)
            credit_from_project(self.db, owner.settings)
            credit_from_history(self.db, self.history)
            # Only the owner's index knows which pages the project's git has brought back from retirement.
            unusual = ~where.CANONICAL | where.at_paths(page_paths(self.db, ~where.CANONICAL))
            set_states(self.db, {page.path: page.state for page in records(owner.db, unusual)})
            self._followed = state
            return counts

    def _borrow(self, waiting: int) -> None:
        self.vectors.borrow(self._owner.db)
        self._borrowed_at = waiting

    def _check_out(self, head: str) -> None:
        sifting, self._sifting = self._sifting, None  # after a failure, all is made anew
        if not (sifting and sifting.follow(head)):
            sifting = _Sifting(self._owner, self.settings.root.parent / "sifting.git")
            sifting.follow(head)
            self._is_scrubbed = False
            self.usage.close()
            for file in self.settings.home.glob("state.db*"):
                file.unlink()
            for folder in (self.folder, self.history.directory, self.settings.home / "skills"):
                shutil.rmtree(folder, ignore_errors=True)
            self.folder.mkdir()
            self.history.prepare()
        if sifting.tip and sifting.tip != self.history.head:
            sifting.hand_to(self.history)
            self.history.git("read-tree", "--reset", "-u", sifting.tip)
            self.history.git("update-ref", BRANCH, sifting.tip)
            for path in self.history.tracked():  # a page without a date of its own goes by its file's
                with suppress(FileNotFoundError):
                    time = os.stat(self._owner.folder / path).st_mtime_ns
                    if time != os.stat(self.folder / path).st_mtime_ns:
                        os.utime(self.folder / path, ns=(time, time))
        self._sifting = sifting

    @contextmanager
    def change(self, reason: str, only: str | None = None) -> Iterator[Change]:
        with self.db.lock(), self._owner.db.lock():
            with super().change(reason) as change:
                yield change
            if change.is_applied:  # the copy of the owner's commit takes the place of this store's own
                self._followed = None
                self.catch_up()
                change.version = (self.history.head or "")[:SHORT_ID] or None

    def _pass_on(self, _: Store, change: Change) -> None:
        """Make the same change to the owner's wiki, whose own policy and lists then have their say."""
        change.later = False
        if not (files := change.changed_files()):
            return
        try:
            with _untold(), self._owner.change(change.reason) as real:
                self._repeat(change, files, real)
        except RefusedError:  # the owner's policy would name the private page that is in the way
            raise RefusedError(_PRIVATE) from None

    def _repeat(self, change: Change, files: dict[str, bytes | None], real: Change) -> None:
        moves = change.moves()
        screen = _screen(self._owner, self._owner.history, self._owner.history.head)
        # A namesake of a private page would draw its links, and what was made from it would pass for shared.
        for link in links_named(self._owner.db, map(link_name, files)):
            is_at_stake = link.relation == "derived_from" and link.source not in files
            if is_at_stake and resolve(self._owner.db, link.written, link.source, files) not in (link.target, None):
                raise RefusedError
        for path, data in files.items():
            # The name of a private page that is gone stays taken too, or its history would come with it.
            was_hidden = self._sifting and self._sifting.stayed.get(path)
            is_hidden = was_hidden or (change.before[path] is None and real.original(path))
            if is_hidden or screen.stays(path) or ((page := change.pages.get(path)) and is_private(page)):
                raise RefusedError
            if data is None:
                real.delete(path)
                continue
            shown, whole = (plan.original(moves.get(path, path)) for plan in (change, real))
            if shown and whole and shown.data != whole.data:
                data = _with_the_rest(screen, path, data, shown.data, whole.data)
            real.write(path, data)

    def close(self) -> None:
        with self.db.thread_lock:  # a sweep may be under way
            super().close()
            self._temporary.cleanup()


def _with_the_rest(screen: Screen, path: str, edited: bytes, shown: bytes, whole: bytes) -> bytes:
    """A guest's edit of a page that they were shown a part of. It must neither lose the rest nor uncover it."""
    merged = merge_bytes(shown, whole, edited)
    if merged is None or _words(screen.cleaned(path, merged) or b"") - _words(edited):
        raise ConflictError(f"This edit of {path} touches a part that guests are not shown. Leave it to the owner.")
    return merged


def _words(data: bytes) -> set[str]:
    return set(re.findall(r"\w+", data.decode(errors="replace")))


def _screen(owner: Store, repository: Repository, head: str | None) -> Screen:
    return Screen(repository, Travel(owner, takes_private=False), repository.tree(head), {})


@contextmanager
def _untold() -> Iterator[None]:
    """The notices of the owner's wiki may name private pages, so they go to the server's log."""
    with caller.collecting([]) as notices:
        yield
    for notice in notices:
        caller.log.warning(notice)


class _Sifting:
    """Copies of the owner's commits. They are made in a repository that borrows the originals, which no guest reads."""

    def __init__(self, owner: Store, directory: Path) -> None:
        shutil.rmtree(directory, ignore_errors=True)
        self._owner, self._repository = owner, Repository(directory, directory.parent)
        self._repository.prepare()
        self._repository.put("objects/info/alternates", f"{owner.history.directory / 'objects'}\n")
        self._head = self._handed = ""
        self._copies: dict[str, str] = {}
        self.stayed: dict[str, bool] = {}  # the verdict on each file so far

    @property
    def tip(self) -> str | None:
        return self._copies.get(self._head)

    def follow(self, head: str) -> bool:
        """False if the earlier copies are no longer right: a page was purged, made private or shared."""
        repository, last = self._repository, self._head
        if last and self._owner.history.merge_base(last, head) != last:
            return False
        screen = _screen(self._owner, repository, head)
        new = read_commits(repository, "--no-merges", "--topo-order", revisions=[head, f"^{last}"] if last else [head])
        unjudged = [path for path in screen.ours if self.stayed.get(path, True) and paths.is_page(path)]
        blobs = {path: screen.ours[path].blob for path in unjudged if not screen.stays(path)}
        texts = repository.blobs(*blobs.values())
        screen.hide_private({path: texts[blob] or b"" for path, blob in blobs.items()})
        screen.follow(read_changes(repository, new))
        for path, stayed in self.stayed.items():
            if screen.stays(path) != stayed and (path in screen.ours or not stayed):
                return False

        def stays(path: str, _: str) -> bool:
            return self.stayed.setdefault(path, screen.stays(path))

        sieve = Sieve(stays, screen.cleaned, names=screen.travel.private_titles())
        self._copies |= rewrite(repository, head, self._copies, sieve)
        self._head = head
        return True

    def hand_to(self, history: Repository) -> None:
        """Give another repository the copies that it lacks, and nothing else."""
        wanted = f"{self.tip}\n^{self._handed}\n" if self._handed else f"{self.tip}\n"
        (packs := history.directory / "objects" / "pack").mkdir(exist_ok=True)
        self._repository.git("pack-objects", "-q", "--revs", "--window=0", str(packs / "pack"), feed=wanted.encode())
        self._handed = self.tip or ""
