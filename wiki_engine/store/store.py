"""One open wiki: its pages, index and history, kept in step."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import datetime
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..index.database import Database, is_damage, sqlite3
from ..index.reconcile import Reconciler
from ..index.scan import scan
from ..index.vectors import Vectors
from ..models.embedders import Embedder
from ..pages import caller, paths
from ..pages.errors import NotFoundError
from ..pages.links import link_name, matches
from ..pages.page import Page, content_hash
from ..pages.settings import Settings, load_settings
from .change import Change, read_page
from .history import GitError, History, LockedError
from .journal import Journal, safe_file
from .masking import mask_personal, mask_secrets
from .usage import Usage

if TYPE_CHECKING:
    from ..index.watcher import Watcher

Reply = dict[str, Any]
BATCH_SECONDS = 120  # how long a commit may wait for others like it


@contextmanager
def _already_saved() -> Iterator[None]:
    """Once a change is saved it must not be reported as failed, or its caller would make it again."""
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        caller.notify(f"The change is saved, but the index could not be updated yet ({error}).")


class Store:
    def __init__(self, settings: Settings, embedder: Embedder | None, clock: Callable[[], datetime]) -> None:
        self.settings, self.clock, self.folder = settings, clock, settings.folder
        self.db = Database(settings.home)
        self.vectors = Vectors(self.db, settings, embedder)
        self.history = History(settings.home, self.folder)
        self.usage = Usage(settings.home)
        self.watcher: Watcher | None = None
        self.served: dict[tuple[str, str], str] = {}  # the hash of each page, as each caller last got it
        self.applied = threading.local()  # `count` tells whether a failed operation can safely run again
        self.opening_notices: list[str] = []  # told with the first reply
        self._layers: dict[str, Store] = {}
        self._journal = Journal(settings.home, self.folder)
        self._reconciler = Reconciler(self.db, self.folder, self.vectors.fill_if_quick)

    @property
    def now(self) -> float:
        return self.clock().timestamp()

    def catch_up(self, thorough: bool = False, only: set[str] | None = None) -> Counter[str]:
        """Finish what a crash left, index what changed on disk, and commit hand edits."""
        self.db.open()
        if self._journal.waiting(".apply"):
            with self.db.lock():
                self._journal.recover()
        counts = self._reconcile_hints(thorough, only) if self.history.exists else self._start_history(thorough)
        batch = self._journal.waiting(".later")
        is_due = bool(batch) and (thorough or time.time() - int(batch[0].stem) / 1e9 > BATCH_SECONDS)
        if is_due or self.db.get("uncommitted") or self._journal.waiting(".commit"):
            with self.db.lock():
                self._commit()
        return counts

    def _start_history(self, thorough: bool) -> Counter[str]:
        """The first commit reads every page too, so it runs beside the first index. A failure is told later."""
        with self.db.lock(), ThreadPoolExecutor(1) as thread:
            if not self.history.exists:
                pages = sorted(filter(paths.is_page, scan(self.folder)))
                thread.submit(self.history.commit, pages, "person", "Start the history")
            counts = self._reconcile_hints(thorough)
            self.db.put("uncommitted", 1)  # in case a page changed between the two readings
            return counts

    def _reconcile_hints(self, thorough: bool, only: set[str] | None = None) -> Counter[str]:
        # Hints that one thread has taken must be indexed before another concludes that there are none.
        with self.db.thread_lock:
            hints = self.watcher.take_hints() if self.watcher else only
            try:
                counts = self._reconcile(None if thorough else hints)
            except BaseException:
                if self.watcher:
                    self.watcher.hint(None)
                raise
            if counts:
                self.db.put("uncommitted", 1)
            return counts

    def _reconcile(self, only: Collection[str] | None) -> Counter[str]:
        try:
            return self._reconciler(only if self.db.get("files") else None)
        except sqlite3.DatabaseError as error:
            if not is_damage(error):
                raise
            self.db.reset("The index was damaged")
            return self._reconciler()

    def embed(self) -> None:
        """Give new passages their vectors. A slow embedder gets a second; a watcher's thread does the rest."""
        if not self.watcher:
            self.vectors.fill(seconds=1)
        elif hasattr(self.vectors.embedder(wait=0), "table"):
            self.vectors.fill()

    @contextmanager
    def change(self, reason: str, only: str | None = None) -> Iterator[Change]:
        """Plan a change under the lock; on leaving, apply it whole, index it and commit it.

        A change that looks at `only` one page needs only that page's hand edits committed first. The
        others are then looked for while git works, which takes a third off a write in a large wiki.
        """
        with self.db.lock():
            self._journal.recover()
            only = None if self.watcher else only
            self.catch_up(only={only} if only and safe_file(self.folder, only) else None)
            change = Change(self.folder, reason)
            yield change
            files = {
                path: data
                for path, data in change.files.items()
                if change.before[path] != (None if data is None else content_hash(data))
            }
            if not files and not change.merged:
                return
            who = caller.current.get().name
            commit = {"actor": who, "reason": change.reason, "merged": change.merged, "later": change.later}
            self._journal.apply(files, change.before, commit)
            self.applied.count = getattr(self.applied, "count", 0) + 1
            for path, data in files.items():
                # What a caller was served is still all they have seen, unless this change was made on top of it.
                if self.served.get((who, path)) == change.before[path] and data is not None:
                    self.served[who, path] = content_hash(data)
            with ThreadPoolExecutor(1) as thread:
                scanned = thread.submit(scan, self.folder) if only else None
                with _already_saved():
                    self._reconcile(files.keys())
                with _already_saved():
                    change.version = None if change.later else self._commit(patience=1)
            if scanned:
                with _already_saved():
                    self.catch_up(only=self._reconciler.differing(scanned.result()) - files.keys())

    def commit_waiting(self) -> None:
        """Commit the changes that were waiting for their batch."""
        if self._journal.waiting(".later"):
            with self.db.lock():
                self._commit()

    def _commit(self, patience: float = 0) -> str | None:
        """Commit applied changes in order, then hand edits. Returns the last change's commit."""
        version, is_kept, has_edits = None, True, self.db.get("uncommitted")

        def commit(*arguments: Any) -> str | None:
            nonlocal is_kept
            try:
                return self.history.commit(*arguments)
            except LockedError as error:
                caller.notify(f"The pages are saved, but the commit is pending: {error}.")
            except (GitError, OSError) as error:
                caller.notify(f"The pages are saved, but their history is not being kept: {error}.")
            is_kept = False
            return None

        waiting = self._journal.commits(".commit", ".later")
        for label, group in groupby(waiting, key=lambda item: (item[0]["actor"], item[0]["reason"], item[0]["merged"])):
            entries = list(group)
            version = commit(
                {step[0] for entry, _ in entries for step in entry["steps"] if paths.is_page(step[0])}, *label, patience
            )
            if not is_kept:  # before the journal goes: if this fails too, the journal is all that remembers
                self.db.put("uncommitted", 1)
            for _, retire in entries:
                retire()
        if has_edits:
            tracked = self.history.tracked()
            pages = sorted({*tracked, *self.db.column("select path from pages")})
            commit(pages, "person", "Edit by hand" if tracked else "Start the history")
            self.db.put("uncommitted", not is_kept)
        return version and version[:12]

    def locate(self, path: str) -> str:
        """The page that a request means: its exact path, or the one page that a link of that text would reach."""
        wanted = paths.page_path(path)
        named = self.db.column("select path from files where name = ?", link_name(wanted))
        found = [wanted] if wanted in named else [match for match in matches(wanted, "", named) if paths.is_page(match)]
        if len(found) != 1:
            from difflib import get_close_matches

            near = (
                found or named or get_close_matches(wanted, self.db.column("select path from pages")[:20_000], 3, 0.75)
            )
            advice = f"Did you mean {' or '.join(near[:5])}?" if near else "Find its path with `recall` or `list`."
            raise NotFoundError(f"There is no page {wanted}. {advice}")
        return found[0]

    def page(self, path: str) -> Page:
        return Change(self.folder, "").page(path)

    def get(self, path: str) -> Page | None:
        return read_page(self.folder, path)

    def mask(self, text: str, is_path: bool = False) -> str:
        """Text on its way into the wiki, or out to a model."""
        text, secrets = mask_secrets(text)
        text, details = (
            mask_personal(text, self.settings.mask_names) if self.settings.mask_personal and not is_path else (text, [])
        )
        if secrets or details:
            advice = " Secrets do not belong in the wiki." * bool(secrets)
            caller.notify(f"Masked before saving: {', '.join(dict.fromkeys(secrets + details))}.{advice}")
        return text

    @cached_property
    def named_roots(self) -> dict[str, Path]:
        """The user's other wikis, by name. One given as a bare path is named after its folder."""
        entries = [*self.settings.wikis, f"personal={self.settings.personal}"]
        named = dict(entry.partition("=")[::2] if "=" in entry else (Path(entry).name, entry) for entry in entries)
        roots = {name.strip(): Path(path.strip()).expanduser().resolve() for name, path in named.items() if path}
        return {name: root for name, root in roots.items() if root != self.settings.root}

    def layer(self, name: str | None) -> "Store":
        """One of the user's wikis, caught up; this one is `project`."""
        if name is None or name == "project":
            return self
        if name not in self.named_roots:
            raise NotFoundError(
                f"There is no wiki named '{name}'. There are: {', '.join(['project', *self.named_roots])}."
            )
        if name not in self._layers:
            if not ((root := self.named_roots[name]) / ".nexus").is_dir():
                raise NotFoundError(
                    f"Your settings name a wiki '{name}' at {root}, but there is none. "
                    f"Run `nexus-wiki --root {root} init`, or change the setting."
                )
            self._layers[name] = Store(load_settings(root), None, self.clock)
        self._layers[name].catch_up()
        return self._layers[name]

    @property
    def personal(self) -> "Store":
        """Where what is about the user belongs: their personal wiki if they have one, so that it is not shared."""
        return self.layer("personal" if "personal" in self.named_roots else None)

    def layers(self, names: list[str]) -> dict[str, "Store"]:
        """The wikis to search: those named, or all, or else this one and the personal one."""
        names = ["project", *self.named_roots] if names == ["all"] else names
        return {name: self.layer(name) for name in names or ["project", *({"personal"} & self.named_roots.keys())]}

    def close(self) -> None:
        for layer in self._layers.values():
            layer.close()
        self.commit_waiting()
        self.vectors.close()
        self.usage.close()
        self.db.close()
