"""A lock between processes, whose waiters can say whom they wait for."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from . import caller, limits
from .errors import WikiError

QUIET_SECONDS = 2.0  # of waiting, before the holder is looked at and named
_PID_AT, _PID_BYTES = 1, 12  # in the lock's file. On Windows its first byte is what is locked.


class BusyError(WikiError):
    """Another process has what this one needs."""


class ProcessLock:
    """Its holder may take it again. Threads that share one must take turns by themselves."""

    def __init__(self, file: Path) -> None:
        from filelock import FileLock

        self._file, self._lock = file, FileLock(file, thread_local=False)

    @contextmanager
    def held(self, seconds: float = limits.LOCK_SECONDS) -> Iterator[None]:
        """Wait so long at most, and not for a process that is stopped."""
        is_outermost, began = not self._lock.is_locked, time.monotonic()
        while not self._acquire(min(QUIET_SECONDS, seconds)):
            keep_waiting(self._holder(), str(self._file), time.monotonic() - began, seconds)
        try:
            if is_outermost and self._holder() != os.getpid():
                with suppress(OSError), self._file.open("r+b") as file:
                    file.seek(_PID_AT)
                    file.write(str(os.getpid()).encode().ljust(_PID_BYTES))
            yield
        finally:
            self._lock.release()

    def _acquire(self, seconds: float) -> bool:
        with suppress(TimeoutError):
            return bool(self._lock.acquire(timeout=seconds, poll_interval=0.005))
        return False

    def _holder(self) -> int:
        with suppress(OSError, ValueError), self._file.open("rb", buffering=0) as file:
            file.seek(_PID_AT)
            return int(file.read(_PID_BYTES))
        return 0


def keep_waiting(pid: int, held: str, waited: float, seconds: float) -> None:
    """Give up if a process is stopped or has had its `seconds`, and otherwise say who is waited for. 0 is no id."""
    holder = f"process {pid}" if pid else "another process"
    if pid and _is_stopped(pid):
        raise BusyError(
            f"Process {pid} is stopped, as by Ctrl-Z. It holds {held}. "
            f"Resume it with `fg` or `kill -CONT {pid}`, or end it."
        )
    if waited >= seconds:
        raise BusyError(f"{holder.capitalize()} is taking too long. It holds {held}. Try again later, or end it.")
    if waited >= QUIET_SECONDS:
        caller.progress(f"Waiting for {holder}, which is working on this wiki", 0, 0)


def _is_stopped(pid: int) -> bool:
    import subprocess

    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_bytes().rpartition(b") ")[2].startswith(b"T")
    if os.name == "posix":
        with suppress(OSError):
            return subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True).stdout.strip()[:1] == b"T"
    return False
