"""All-or-nothing changes to several files.

New texts are staged and flushed, then a journal names them: from that moment the change has
happened, and whoever next holds the lock finishes it. The journal then waits for its commit.
"""

import errno
import json
import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from ..pages.errors import ConflictError, InvalidError
from ..pages.kinds import FOLDER_TYPES
from ..pages.page import content_hash
from ..pages.paths import inner_path


class RacedError(ConflictError):
    """A page was saved between the reading and the writing. Nothing was changed, so trying again is safe."""


def disk_hash(file: Path) -> str | None:
    try:
        return content_hash(file.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return None


def safe_file(folder: Path, path: str) -> Path:
    file = folder / inner_path(path)
    if any(step.is_symlink() for step in (file, *file.parents[: path.count("/")])):
        raise InvalidError(f"'{path}' goes through a symbolic link, which the wiki does not follow. Use a real path.")
    return file


def _write_durably(file: Path, data: bytes) -> None:
    with open(file, "xb") as handle:
        handle.write(data)
        handle.flush()
        os.fsync(handle.fileno())


class Journal:
    """Its methods are called with the wiki's lock held, but for `waiting`."""

    def __init__(self, home: Path, folder: Path) -> None:
        self._directory, self._folder = home / "journal", folder

    def waiting(self, *suffixes: str) -> list[Path]:
        try:
            return [self._directory / name for name in sorted(os.listdir(self._directory)) if name.endswith(suffixes)]
        except FileNotFoundError:
            return []

    def apply(self, files: dict[str, bytes | None], before: dict[str, str | None], commit: dict[str, Any]) -> None:
        """Write or, for None, delete the files, if each still has the hash that it had `before`."""
        self._directory.mkdir(exist_ok=True)
        name = f"{time.time_ns():020}"
        journal = self._directory / f"{name}.apply"
        try:
            for number, (path, data) in enumerate(files.items()):
                file = safe_file(self._folder, path)
                holder = next(parent for parent in file.parents if parent.exists())
                if not holder.is_dir():
                    raise InvalidError(f"'{holder.name}' is a file, so it cannot hold '{path}'. Choose another path.")
                if not os.access(holder, os.W_OK) or (file.exists() and not os.access(file, os.W_OK)):
                    raise PermissionError(errno.EACCES, "It is read-only", str(file))
                if data is not None:
                    _write_durably(staged := self._directory / f"{name}.{number}.new", data)
                    with suppress(FileNotFoundError):
                        shutil.copymode(file, staged)
                    file.parent.mkdir(parents=True, exist_ok=True)
            steps = [(path, before[path], data is None) for path, data in files.items()]
            _write_durably(draft := journal.with_suffix(".new"), json.dumps({"steps": steps, **commit}).encode())
            if raced := [path for path in files if disk_hash(self._folder / path) != before[path]]:
                raise RacedError(f"{raced[0]} is being changed by someone else. Read it and try again.")
            draft.replace(journal)
        except BaseException:
            self.recover()
            raise
        self._finish(journal)

    def recover(self) -> None:
        for journal in self.waiting(".apply"):
            self._finish(journal)
        for staged in self.waiting(".new"):
            staged.unlink()

    def _finish(self, journal: Path) -> None:
        entry = json.loads(journal.read_bytes())
        # Deletions go first, so that a rename that only changes letter case works where case is ignored.
        for number, (path, before, is_deletion) in sorted(enumerate(entry["steps"]), key=lambda step: not step[1][2]):
            file, staged = safe_file(self._folder, path), journal.with_suffix(f".{number}.new")
            if is_deletion and before and disk_hash(file) == before:
                file.unlink()
            elif staged.exists():
                self._replace(staged, file)
        for path in (step[0] for step in entry["steps"] if step[2]):
            with suppress(OSError):  # stops at the first folder that is not empty
                for parent in (self._folder / path).parents[: path.count("/")]:
                    if parent.parent != self._folder or parent.name not in FOLDER_TYPES:
                        parent.rmdir()
        self._rescue(journal, entry)
        journal.replace(journal.with_suffix(".later" if entry["later"] else ".commit"))

    def _replace(self, staged: Path, file: Path) -> None:
        """The old file is held until the commit, since an editor that has it open may still write to it."""
        file.parent.mkdir(parents=True, exist_ok=True)
        old = staged.with_suffix(".old")
        old.unlink(missing_ok=True)
        try:
            os.link(file, old)  # the same file, so a save that lands at the last instant still shows in it
        except OSError:
            with suppress(FileNotFoundError):
                shutil.copyfile(file, old)
        staged.replace(file)

    def _rescue(self, journal: Path, entry: dict[str, Any]) -> None:
        """Whatever a person saved since the change was planned is kept beside the page, never overwritten."""
        for number, (path, before, _) in enumerate(entry["steps"]):
            if (found := disk_hash(old := journal.with_suffix(f".{number}.old"))) and found != before:
                file = safe_file(self._folder, path)
                file.parent.mkdir(parents=True, exist_ok=True)
                old.replace(file.with_name(f"{file.stem} (conflict {found[:6]}){file.suffix}"))

    def _retire(self, journal: Path, entry: dict[str, Any]) -> None:
        self._rescue(journal, entry)
        for number in range(len(entry["steps"])):
            journal.with_suffix(f".{number}.old").unlink(missing_ok=True)
        journal.unlink()

    def commits(self, *suffixes: str) -> Iterator[tuple[dict[str, Any], Callable[[], None]]]:
        """Each applied change that awaits its commit, oldest first, with the function that retires it."""
        for journal in self.waiting(*suffixes):
            entry = json.loads(journal.read_bytes())
            yield entry, partial(self._retire, journal, entry)
