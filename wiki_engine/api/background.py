"""What a long-lived process does between requests."""

import threading
import time
from collections.abc import Callable

from ..editing import sync
from ..index.watcher import Watcher
from ..pages import caller
from ..store.store import Store
from ..upkeep import jobs, maintenance

QUIET_SECONDS = 0.5  # an editor's burst of saves becomes one commit
Task = tuple[float, Callable[[Store], object]]


def upkeep_tasks(store: Store) -> list[Task]:
    tasks: list[Task] = [(maintenance.EVERY_SECONDS, maintenance.when_due)]
    if store.settings.llm_url:
        tasks.append((jobs.EVERY_SECONDS, jobs.run_jobs))
    if store.settings.sync_minutes:
        tasks.append(
            (store.settings.sync_minutes * 60, lambda store: sync.remembered_remote(store) and sync.sync(store))
        )
    return tasks


class Background:
    """Keeps the index current, and runs each timed task on a thread of its own. Idle, the threads only wait."""

    def __init__(self, store: Store, tasks: list[Task], report: Callable[[dict[str, int]], None] | None) -> None:
        self._store, self._report = store, report
        self._changed, self._stopped = threading.Event(), threading.Event()
        self._threads = [threading.Thread(target=self._index, daemon=True)]
        self._threads += [threading.Thread(target=self._repeat, args=task, daemon=True) for task in tasks]
        store.watcher = Watcher(store.folder, store.settings.home, self._changed.set)
        for thread in self._threads:
            thread.start()

    def _index(self) -> None:
        store, timeout = self._store, None
        # Loading the model can be slow, and must hold up neither indexing nor a request.
        threading.Thread(target=self._guarded, args=(lambda store: store.vectors.embedder(),), daemon=True).start()
        while not self._stopped.is_set():
            self._changed.clear()
            timeout = None if self._guarded(self._catch_up) else 30
            self._changed.wait(timeout)
            self._stopped.wait(QUIET_SECONDS)
        store.db.close()

    def _catch_up(self, store: Store) -> bool:
        """Returns whether all is done, so that only an event need wake this thread."""
        counts = store.catch_up()
        if counts and self._report:
            self._report(dict(counts))
        while store.vectors.fill(seconds=2) and not self._stopped.is_set():
            store.catch_up()
        is_embedded = store.settings.model.lower() == "none" or not store.vectors.missing()
        return is_embedded and bool(store.watcher and store.watcher.is_running)

    def _repeat(self, seconds: float, task: Callable[[Store], object]) -> None:
        while not self._stopped.wait(seconds):
            self._guarded(task)

    def _guarded(self, work: Callable[[Store], object]) -> object:
        try:
            with caller.acting_as(caller.Caller("nexus-wiki")):
                return work(self._store)
        except Exception as error:  # a worker must outlive any one failure
            if not self._stopped.is_set():
                caller.log.warning("Background work failed and will be tried again: %s", error)
            return None

    def stop(self) -> None:
        self._stopped.set()
        self._changed.set()
        deadline = time.monotonic() + 3
        for thread in self._threads:
            thread.join(max(deadline - time.monotonic(), 0))
        watcher, self._store.watcher = self._store.watcher, None
        if watcher:
            watcher.stop()
