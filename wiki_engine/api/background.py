"""What a long-lived process does between requests."""

import itertools
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress

from ..base import caller
from ..base.errors import NotFoundError
from ..index.watcher import Watcher
from ..store.store import Store
from ..sync.remote import remembered_remote
from ..sync.sync import sync
from ..upkeep import maintenance
from ..upkeep.jobs import queue

QUIET_SECONDS = 0.5  # an editor's burst of saves becomes one commit
RETRY_SECONDS = 30  # after a failure, or while another process does the filling
FILL_SECONDS = 0.5  # of embedding, between two looks at what has changed
# Searches come in bursts, so the transformer's fill waits for a lull; but not for ever, or a busy server never fills.
LULL_SECONDS, LONGEST_GIVING_WAY = 0.5, 2
STOP_SECONDS = 3
Task = tuple[float, Callable[[Store], object]]


def upkeep_tasks() -> list[Task]:
    """Each looks at the settings when its time comes, since they can change while the process runs."""
    minutes = itertools.count(1)

    def sync_if_due(store: Store) -> None:
        every = store.settings.sync_minutes
        if every and next(minutes) % every == 0 and remembered_remote(store):
            sync(store)

    return [(maintenance.EVERY_SECONDS, maintenance.when_due), (queue.EVERY_SECONDS, queue.when_due), (60, sync_if_due)]


def _load_models(store: Store) -> None:
    if store.vectors.embedder() and store.vectors.transformer.has_vectors():
        store.vectors.transformer.model()


def _filled_wikis(store: Store) -> Iterator[Store]:
    """The personal wiki seldom has a long-lived process of its own."""
    yield store
    with suppress(NotFoundError):
        if store.wikis.personal is not store:
            yield store.wikis.personal


def _is_embedded(store: Store) -> bool:
    vectors = store.vectors
    return vectors.is_off or not (vectors.missing() or vectors.transformer.waiting())


class Background:
    """Keeps the index current and embedded, and runs each timed task on its own thread. Idle, they only wait."""

    def __init__(self, store: Store, tasks: list[Task], report: Callable[[dict[str, int]], None] | None) -> None:
        self._store, self._report = store, report
        self._changed, self._stopped = threading.Event(), threading.Event()
        self._last_asked = 0.0
        self._threads = [threading.Thread(target=self._index, daemon=True)]
        store.watcher = Watcher(store.folder, store.settings.home, self._changed.set)
        self._threads[0].start()
        for task in tasks:
            self.add(task)

    def add(self, task: Task) -> None:
        thread = threading.Thread(target=self._repeat, args=task, daemon=True)
        thread.start()
        self._threads.append(thread)

    def _index(self) -> None:
        # Loading the model can be slow, and must hold up neither indexing nor a request.
        threading.Thread(target=self._guarded, args=(_load_models,), daemon=True).start()
        while not self._stopped.is_set():
            self._changed.clear()
            timeout = None if self._guarded(self._catch_up) else RETRY_SECONDS
            self._changed.wait(timeout)
            self._stopped.wait(QUIET_SECONDS)
        self._store.db.close()

    def _catch_up(self, store: Store) -> bool:
        """Returns whether all is done, so that only an event need wake this thread."""
        is_filling = True
        while is_filling and not self._stopped.is_set():
            counts = store.catch_up()
            if counts and self._report:
                self._report(dict(counts))
            is_filling = any(self._fill_some(wiki) for wiki in _filled_wikis(store))
        return _is_embedded(store) and bool(store.watcher and store.watcher.is_running)

    def _fill_some(self, store: Store) -> bool:
        """The first tier, then the second. Returns whether anything was done."""
        vectors = store.vectors
        if vectors.fill(FILL_SECONDS):
            return True
        if vectors.problem or not vectors.transformer.waiting():
            return False
        self._wait_for_a_lull()
        return vectors.transformer.fill_behind(FILL_SECONDS)

    def note_search(self) -> None:
        self._last_asked = time.monotonic()

    def _wait_for_a_lull(self) -> None:
        deadline = time.monotonic() + LONGEST_GIVING_WAY
        while (left := min(self._last_asked + LULL_SECONDS, deadline) - time.monotonic()) > 0:
            if self._stopped.wait(left):
                return

    def _repeat(self, seconds: float, task: Callable[[Store], object]) -> None:
        while not self._stopped.wait(seconds):
            self._guarded(task)

    def _guarded(self, work: Callable[[Store], object]) -> object:
        try:
            with caller.acting_as(caller.Caller("nexus-wiki")):
                self._store.refresh()
                return work(self._store)
        except Exception as error:  # a worker must outlive any one failure
            if not self._stopped.is_set():
                caller.log.warning("Background work failed and will be tried again: %s", error)
            return None

    def stop(self) -> None:
        self._stopped.set()
        self._changed.set()
        deadline = time.monotonic() + STOP_SECONDS
        for thread in self._threads:
            thread.join(max(deadline - time.monotonic(), 0))
        watcher, self._store.watcher = self._store.watcher, None
        if watcher:
            watcher.stop()
