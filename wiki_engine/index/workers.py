"""Derive many files at once, shared among processes."""

import os
import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from ..pages.page import OwnKeys
from .derive import Derived, derive

BATCH = 10  # files
OWN_TURN = 6  # batches of a lone worker for each one of this process
AHEAD = 100  # batches that a worker may hold while the index is busy
SHARE_FROM = 600  # files; for fewer, starting a process costs more than it saves
MOST_WORKERS = 3  # more would only wait for the index
PIPE_BYTES = 1 << 20

Files = list[tuple[str, str | None]]  # each path, with the hash that the index has for it


def derive_all(folder: Path, keys: OwnKeys, files: Files) -> Iterator[Derived]:
    left = dict(files)
    if len(files) >= SHARE_FROM and (cores := os.cpu_count() or 1) > 1 and sys.executable:
        try:
            for derived in _shared(folder, keys, files, min(cores - 1, MOST_WORKERS)):
                yield derived
                del left[derived.path]
        except (OSError, EOFError, pickle.UnpicklingError):
            pass  # no worker could start, or one died: the rest is done here
    yield from (derive(folder, keys, *file) for file in left.items())


def _shared(folder: Path, keys: OwnKeys, files: Files, count: int) -> Iterator[Derived]:
    """Each worker gets all its batches at once, and runs ahead of the index."""
    # Not multiprocessing: forking is unsafe beside threads, and spawning runs the calling script again.
    command = [sys.executable, "-P", "-c", f"from {__name__} import work; work()"]
    pipes: Any = {
        "stdin": subprocess.PIPE,
        "stdout": subprocess.PIPE,
        "stderr": subprocess.DEVNULL,
        "pipesize": PIPE_BYTES,
    }
    batches = [files[start : start + BATCH] for start in range(0, len(files), BATCH)]
    # One worker is slower than the index, so this process takes a share: the far end, whose words differ most.
    given = len(batches) - len(batches) // (OWN_TURN + 1) if count == 1 else len(batches)
    batches, own = batches[:given], batches[given:][::-1]
    with ExitStack() as stack:
        workers: list[Any] = [stack.enter_context(subprocess.Popen(command, **pipes)) for _ in range(count)]
        for number, worker in enumerate(workers):
            with worker.stdin:
                pickle.dump((folder, keys, batches[number::count]), worker.stdin)
        for number in range(len(batches)):
            if own and number % OWN_TURN == 0:
                yield from (derive(folder, keys, *file) for file in own.pop())
            yield from pickle.load(workers[number % count].stdout)


def work() -> None:
    """The whole life of a worker process."""
    import gc

    gc.disable()  # its caches are large and hold no cycles
    folder, keys, batches = pickle.load(sys.stdin.buffer)
    sending: deque[Future[int]] = deque()
    with sys.stdout.buffer as pipe, ThreadPoolExecutor(1) as sender:
        for batch in batches:
            sending.append(sender.submit(pipe.write, pickle.dumps([derive(folder, keys, *file) for file in batch])))
            if len(sending) > AHEAD:
                sending.popleft().result()
    os._exit(0)
