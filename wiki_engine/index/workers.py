"""Derive many files at once, shared among processes."""

import gc
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Future
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import ModuleType

from ..pages.page import OwnKeys
from .derive import Derived, derive

BATCH = 10  # files
OWN_TURN = 6  # batches of a lone worker for each one of this process
AHEAD = 100  # batches that may be ready while the index is busy
SHARE_FROM = 600  # files; for fewer, starting a process costs more than it saves
MOST_WORKERS = 3  # more would only wait for the index

Files = list[tuple[str, str | None]]  # each path, with the hash that the index has for it


def derive_all(folder: Path, keys: OwnKeys, files: Files) -> Iterator[Derived]:
    left = dict(files)
    if len(files) >= SHARE_FROM and (cores := os.cpu_count() or 1) > 1 and sys.executable:
        # A worker may die, or none may start, as in a sandbox or a daemon process. Then the rest is done here.
        with suppress(BrokenExecutor, OSError, NotImplementedError, AssertionError):
            for derived in _shared(folder, keys, files, min(cores - 1, MOST_WORKERS)):
                yield derived
                del left[derived.path]
    yield from (derive(folder, keys, *file) for file in left.items())


def _shared(folder: Path, keys: OwnKeys, files: Files, count: int) -> Iterator[Derived]:
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    work = partial(_derive_batch, folder, keys)
    batches = deque(files[start : start + BATCH] for start in range(0, len(files), BATCH))
    # One worker is slower than the index, so this process takes a share: the far end, whose words differ most.
    own = deque(batches.pop() for _ in range(len(batches) // (OWN_TURN + 1) if count == 1 else 0))
    running: deque[Future[list[Derived]]] = deque()
    with ProcessPoolExecutor(count, get_context("spawn"), _start_worker) as pool:  # forking is unsafe beside threads
        # A spawned worker runs the main script again, and that may be a user's, which writes to the wiki.
        main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
        try:
            running.extend(pool.submit(work, batches.popleft()) for _ in range(min(AHEAD, len(batches))))
        finally:
            sys.modules["__main__"] = main
        for number in range(len(running) + len(batches)):
            if own and number % OWN_TURN == 0:
                yield from work(own.popleft())
            yield from running.popleft().result()
            if batches:
                running.append(pool.submit(work, batches.popleft()))


def _derive_batch(folder: Path, keys: OwnKeys, files: Files) -> list[Derived]:
    return [derive(folder, keys, *file) for file in files]


def _start_worker() -> None:
    from multiprocessing import parent_process

    def end_with_the_parent() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    gc.disable()  # its caches are large and hold no cycles
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_the_parent, daemon=True).start()  # or it would outlive one that is killed
