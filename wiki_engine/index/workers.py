"""Derive many files at once, shared among processes.

Not with multiprocessing: forking is unsafe beside threads, spawning runs the calling script again, and a pool's worker
stands still until its result has been read.
"""

import gc
import os
import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from ..pages.page import OwnKeys
from .derive import Derived, derive

BATCH = 20  # files
AHEAD = 15  # batches that a worker may have ready while the index is busy
SHARE_FROM = 600  # files; for fewer, starting a process costs more than it saves
MOST_WORKERS = 3  # more would only wait for the index
PIPE_BYTES = 1 << 20

Files = list[tuple[str, str | None]]  # each path, with the hash that the index has for it


def derive_all(folder: Path, keys: OwnKeys, files: Files) -> Iterator[Derived]:
    left = dict(files)
    if len(files) >= SHARE_FROM and (cores := os.cpu_count() or 1) > 1 and sys.executable:
        # A worker may die, or Python may print as it starts, or none may start. Then the rest is done here.
        with suppress(Exception):
            for derived in _shared(folder, keys, files, min(cores, MOST_WORKERS)):
                yield derived
                del left[derived.path]
    yield from (derive(folder, keys, *file) for file in left.items())


def _shared(folder: Path, keys: OwnKeys, files: Files, count: int) -> Iterator[Derived]:
    """Each worker gets one stretch of the files, since neighbours share their words, and each is analysed once."""
    batches = [files[start : start + BATCH] for start in range(0, len(files), BATCH)]
    share = -(-len(batches) // count)
    command = [sys.executable, "-P", "-m", __name__]
    options: Any = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    options |= {"pipesize": PIPE_BYTES, "env": os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}}
    with ExitStack() as stack:
        workers: dict[int, Any] = {}
        for start in range(0, len(batches), share):
            worker: Any = stack.enter_context(subprocess.Popen(command, **options))
            workers[start] = worker
            stack.callback(worker.kill)
            with worker.stdin as orders:
                pickle.dump((folder, keys, batches[start : start + share]), orders)
        for number in range(share):
            for start, worker in workers.items():
                if start + number < len(batches):
                    yield from pickle.load(worker.stdout)


def _work() -> None:
    """The whole life of a worker. If its parent is killed, sending fails and ends it."""
    gc.disable()  # its caches are large and hold no cycles
    folder, keys, batches = pickle.load(sys.stdin.buffer)
    sending: deque[Future[None]] = deque()
    with ThreadPoolExecutor(1) as sender:
        for batch in batches:
            sending.append(sender.submit(_send, pickle.dumps([derive(folder, keys, *file) for file in batch])))
            if len(sending) > AHEAD:
                sending.popleft().result()


def _send(data: bytes) -> None:
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


if __name__ == "__main__":
    _work()
