"""All-or-nothing changes to several files.

New texts are staged and flushed, then an entry names them: from that moment the change has happened, and
whoever next holds the lock finishes it. The entry then waits for its commit.

An entry's suffix is its state: `.apply` (to be finished), `.commit`, or `.later` (to be committed in a batch).
Beside it, `N.new` is step N's staged text, `N.old` the file that it replaced, and `N.text` a copy for the commit,
which so holds what was written whatever has happened to the page since. No commit waits anywhere else.
"""

import errno
import json
import os
import shutil
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ..base.caller import notify
from ..base.errors import ConflictError, InvalidError, WikiError
from ..base.paths import exact_path, is_of_a_kept_kind, key
from ..base.saving import is_held_open, once_closed
from ..git.history import Label
from ..index.scan import check_present
from ..pages.kinds import FOLDER_TYPES
from ..pages.merge import conflict_name
from ..pages.page import content_hash

Files = dict[str, bytes | None]
# After these, trying again cannot help, and would keep every later call from running.
_LASTING_ERRORS = (errno.ENOTDIR, errno.EISDIR, errno.EEXIST, errno.ENAMETOOLONG, errno.EROFS, errno.EINVAL)


class RacedError(ConflictError):
    """A page was saved between the reading and the writing. Nothing was changed, so trying again is safe."""


class Step(NamedTuple):
    path: str
    before: str | None  # the file's hash when the change was planned
    is_deletion: bool


class Waiting(NamedTuple):
    """A change that awaits its commit."""

    label: Label
    texts: dict[str, Path | None]  # for each path, the file that has its content; None if it was deleted
    retire: Callable[[], None]


def _write_entry(file: Path, steps: list[Step], label: Label, texts: dict[str, str | None], later: bool) -> None:
    _write_durably(file, json.dumps({"steps": steps, "texts": texts, "later": later, **label._asdict()}).encode())


def disk_hash(file: Path) -> str | None:
    try:
        return content_hash(file.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return None


def safe_file(folder: Path, path: str) -> Path:
    file = folder / exact_path(path)
    if any(step.is_symlink() for step in (file, *file.parents[: path.count("/")])):
        raise InvalidError(f"'{path}' goes through a symbolic link, which the wiki does not follow. Use a real path.")
    return file


def check_writable(folder: Path, path: str) -> None:
    file = safe_file(folder, path)
    holder = next(parent for parent in file.parents if parent.exists())
    if not holder.is_dir():
        raise InvalidError(f"'{holder.name}' is a file, so it cannot hold '{path}'. Choose another path.")
    if not os.access(holder, os.W_OK) or (file.exists() and not os.access(file, os.W_OK)):
        raise PermissionError(errno.EACCES, "It is read-only", str(file))
    try:
        once_closed(os.replace, file, file)  # changes nothing, but fails where the real step would
    except OSError as error:
        if is_held_open(error):
            raise ConflictError(f"{path} is open in another program, so nothing was changed. Close it there.") from None


def _write_durably(file: Path, data: bytes) -> None:
    with open(file, "xb") as handle:
        handle.write(data)
        handle.flush()
        os.fsync(handle.fileno())


def move_file(source: Path, target: Path) -> None:
    """Replace the target in one step, also where it is on another file system."""
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        once_closed(os.replace, source, target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        draft = target.with_name(f".nexus-{source.name}")
        draft.unlink(missing_ok=True)
        _write_durably(draft, source.read_bytes())
        with suppress(OSError):  # not every file system has permissions
            shutil.copymode(source, draft)
        once_closed(os.replace, draft, target)
        source.unlink()


class Journal:
    """Its methods are called with the wiki's lock held, but for `waiting`."""

    def __init__(self, durable: Path, folder: Path) -> None:
        self._directory = durable / "journal"
        self._unsaved = durable / "unsaved"
        self._folder = folder

    def waiting(self, *suffixes: str) -> list[Path]:
        try:
            return [self._directory / name for name in sorted(os.listdir(self._directory)) if name.endswith(suffixes)]
        except FileNotFoundError:
            return []

    def _next(self, suffix: str) -> Path:
        self._directory.mkdir(exist_ok=True)
        last = max((int(entry.stem) for entry in self.waiting(".commit", ".later")), default=0)
        return self._directory / f"{max(time.time_ns(), last + 1):020}{suffix}"  # a clock can be set back

    def apply(
        self, files: Files, before: dict[str, str | None], label: Label, kept: Collection[str], later: bool
    ) -> None:
        """Write or, for None, delete the files, if each still has the hash that it had `before`.

        Those that are `kept` are then to be committed.
        """
        check_present(self._folder)
        journal = self._next(".apply")
        draft = journal.with_suffix(".new")
        try:
            for number, (path, data) in enumerate(files.items()):
                check_writable(self._folder, path)
                if data is not None:
                    self._stage(journal.with_suffix(f".{number}.new"), self._folder / path, data)
            steps = [Step(path, before[path], data is None) for path, data in files.items()]
            _write_entry(draft, steps, label, self._copy(journal, files, kept), later)
            if raced := [path for path in files if disk_hash(self._folder / path) != before[path]]:
                raise RacedError(f"{raced[0]} is being changed by someone else. Read it and try again.")
            draft.replace(journal)
        except BaseException:
            self.recover()
            raise
        try:
            self._finish(journal)
        except OSError as error:
            raise WikiError(
                f"The change is recorded, but its pages could not all be written ({error}). "
                "Do not repeat it: the next call finishes it."
            ) from error

    def keep(self, files: Files, label: Label) -> None:
        """Have files committed as they are at this moment, though git cannot do so yet."""
        journal = self._next(".commit")
        steps = [Step(path, None, data is None) for path, data in files.items()]
        _write_entry(journal.with_suffix(".new"), steps, label, self._copy(journal, files, files), later=False)
        journal.with_suffix(".new").replace(journal)

    def _copy(self, journal: Path, files: Files, kept: Collection[str]) -> dict[str, str | None]:
        """Returns each copy's hash. They are not flushed, since after a power cut the page itself will do."""
        hashes = {}
        for number, (path, data) in enumerate(files.items()):
            if path in kept:
                hashes[path] = None if data is None else content_hash(data)
                if data is not None:
                    journal.with_suffix(f".{number}.text").write_bytes(data)
        return hashes

    def _stage(self, staged: Path, file: Path, data: bytes) -> None:
        _write_durably(staged, data)
        with suppress(FileNotFoundError):
            shutil.copymode(file, staged)
        file.parent.mkdir(parents=True, exist_ok=True)

    def recover(self) -> None:
        """Finish the changes that have happened, and drop what was staged for those that have not."""
        for journal in self.waiting(".apply"):
            check_present(self._folder)
            self._finish(journal)
        entries = {entry.stem for entry in self.waiting(".commit", ".later")}
        for staged in self.waiting(".new", ".text"):
            if staged.name.partition(".")[0] not in entries or staged.suffix == ".new":
                staged.unlink()

    def _finish(self, journal: Path) -> None:
        entry = json.loads(journal.read_bytes())
        steps = [Step(*step) for step in entry["steps"]]
        written = {key(step.path): step.path for step in steps if not step.is_deletion}
        for number, step in sorted(enumerate(steps), key=lambda numbered: not numbered[1].is_deletion):
            staged = journal.with_suffix(f".{number}.new")
            try:
                if not (step.is_deletion and self._respell(step.path, written.get(key(step.path)))):
                    self._take(step, staged)
            except (InvalidError, OSError) as error:
                if isinstance(error, OSError) and error.errno not in _LASTING_ERRORS and not is_held_open(error):
                    raise
                self._set_aside(staged, step.path, error)
        for step in steps:
            if step.is_deletion:
                self._remove_empty_folders(step.path)
        self._rescue(journal, steps)
        journal.replace(journal.with_suffix(".later" if entry["later"] else ".commit"))

    def _respell(self, old: str, new: str | None) -> bool:
        """Rename a file, if the disk takes both names for the same. Deleting the one would delete the other."""
        if not (new and (self._folder / old).exists() and (self._folder / new).exists()):
            return False
        if not safe_file(self._folder, old).samefile(safe_file(self._folder, new)):
            return False
        place = self._folder
        for before, after in zip(old.split("/"), new.split("/"), strict=True):
            if before != after:
                once_closed(os.rename, place / before, place / after)
            place /= after
        return True

    def _take(self, step: Step, staged: Path) -> None:
        file = safe_file(self._folder, step.path)
        if step.is_deletion and step.before and disk_hash(file) == step.before:
            once_closed(os.unlink, file)
        elif staged.exists():
            self._hold(file, staged.with_suffix(".old"), staged)
            move_file(staged, file)

    def _hold(self, file: Path, old: Path, staged: Path) -> None:
        """The old file is held until the commit, since an editor that has it open may still write to it."""
        old.unlink(missing_ok=True)
        try:
            os.link(file, old)  # the same file, so a save that lands at the last instant still shows in it
        except OSError:
            # A move between file systems that was cut short has already put the new text there.
            if disk_hash(file) not in (None, disk_hash(staged)):
                shutil.copyfile(file, old)

    def _set_aside(self, held: Path, path: str, error: Exception) -> None:
        """The place of a file has become unusable since its change was planned."""
        if held.exists():
            kept = self._unsaved / (held.name + Path(path).suffix)
            move_file(held, kept)
            notify(f"{path} could not be saved ({error}). Its text is in {kept}.")
        else:
            notify(f"{path} could not be deleted ({error}).")

    def _remove_empty_folders(self, path: str) -> None:
        with suppress(OSError, InvalidError):  # stops at the first folder that is not empty
            for parent in safe_file(self._folder, path).parents[: path.count("/")]:
                if parent.parent != self._folder or parent.name not in FOLDER_TYPES:
                    parent.rmdir()

    def _rescue(self, journal: Path, steps: list[Step]) -> None:
        """Whatever a person saved since the change was planned is kept beside the page, never overwritten."""
        for number, step in enumerate(steps):
            old = journal.with_suffix(f".{number}.old")
            if disk_hash(old) not in (None, step.before):
                try:
                    move_file(old, safe_file(self._folder, conflict_name(step.path, old.read_bytes())))
                except InvalidError as error:
                    self._set_aside(old, step.path, error)

    def _retire(self, journal: Path, steps: list[Step]) -> None:
        self._rescue(journal, steps)
        for number in range(len(steps)):
            with suppress(FileNotFoundError, PermissionError):  # Windows removes no file that is open
                journal.with_suffix(f".{number}.old").unlink()
        journal.unlink()
        for number in range(len(steps)):
            journal.with_suffix(f".{number}.text").unlink(missing_ok=True)

    def uncommitted(self) -> Iterator[Waiting]:
        """Oldest first."""
        for journal in self.waiting(".commit", ".later"):
            entry = json.loads(journal.read_bytes())
            steps = [Step(*step) for step in entry["steps"]]
            # Earlier releases made no copies.
            hashes = entry.get("texts", {step.path: "" for step in steps if is_of_a_kept_kind(step.path)})
            texts: dict[str, Path | None] = {}
            for number, step in enumerate(steps):
                copy, page = journal.with_suffix(f".{number}.text"), self._folder / step.path
                if step.path not in hashes:
                    continue
                if step.is_deletion:
                    texts[step.path] = None
                elif disk_hash(copy) == hashes[step.path]:
                    texts[step.path] = copy
                elif page.is_file() and not page.is_symlink():
                    texts[step.path] = Path(shutil.copyfile(page, copy))
            label = Label(**{name: entry[name] for name in Label._fields if entry.get(name) is not None})
            yield Waiting(label, texts, partial(self._retire, journal, steps))
