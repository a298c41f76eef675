"""Pack the history as it grows. None of this needs the wiki's lock, and none of it drops an object.

Each commit leaves whole copies of its files and folders, which pack to a small part of their size. A few commits'
worth is packed on the spot. More than that is left to a process of its own, which is this module run as a program.
"""

import subprocess
import sys
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from ..base import limits
from ..base.locks import BusyError, ProcessLock
from .repository import Repository
from .run import GitError

COMMITS_A_PACK = 40
MOST_PACKS = 12
MOST_LOOSE = 2000  # objects; packing more would keep the caller waiting
_TALLY = "unpacked"  # a file with one byte for each commit since the last packing
_LEFT_BY_A_KILL = ("objects/pack/.tmp-*", "objects/info/commit-graphs/*.lock")
_SAMPLES = 8  # of the 256 folders that git spreads loose objects over


def count_commit(repository: Repository) -> None:
    with open(repository.directory / _TALLY, "ab") as tally:
        tally.write(b".")


def pack_if_due(repository: Repository, at_once: bool = False, if_backlog: bool = False) -> None:
    """A failure is not told: the history is whole without this, and the next time tries again."""
    tally = repository.directory / _TALLY
    with suppress(BusyError, GitError, OSError):
        unpacked = tally.stat().st_size if tally.exists() else 0
        if unpacked >= COMMITS_A_PACK or (unpacked and at_once) or (if_backlog and _has_backlog(repository)):
            tally.write_bytes(b"")
            if _has_backlog(repository):
                _pack_elsewhere(repository)
            else:
                _pack(repository)


def _has_backlog(repository: Repository) -> bool:
    objects = repository.directory / "objects"
    sampled = sum(len(list(objects.glob(f"{number:02x}/*"))) for number in range(_SAMPLES))
    return sampled * 256 / _SAMPLES > MOST_LOOSE or len(list(objects.glob("pack/*.pack"))) >= MOST_PACKS


def _pack_elsewhere(repository: Repository) -> None:
    command = [sys.executable, "-P", "-m", __name__, str(repository.directory)]
    quiet = subprocess.DEVNULL
    subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True)


def packing_lock(repository: Repository, seconds: float = limits.LOCK_SECONDS) -> AbstractContextManager[None]:
    """Held while objects are packed or erased."""
    return ProcessLock(repository.directory / "packing.lock").held(seconds)


def _pack(repository: Repository, whole: bool = False) -> None:
    with packing_lock(repository, seconds=0):
        for pattern in _LEFT_BY_A_KILL:
            for leftover in repository.directory.glob(pattern):
                leftover.unlink()
        everything = ("-a", "--keep-unreachable") if whole else ()
        repository.git("repack", "-d", "-q", "-n", "--no-write-bitmap-index", *everything)
        note_changed_paths(repository)


def note_changed_paths(repository: Repository) -> None:
    """With these notes git finds one page's commits without opening every other commit."""
    with suppress(GitError):  # before version 2.27 git cannot, and is merely slower
        repository.git("commit-graph", "write", "--reachable", "--split", "--changed-paths", "--no-progress")


if __name__ == "__main__":
    _directory = Path(sys.argv[1])
    _pack(Repository(_directory, _directory), whole=True)
