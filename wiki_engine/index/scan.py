"""What is on disk: the wiki's files with their signatures, and what is left out."""

import os
import stat
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

from ..base.errors import NotFoundError
from ..base.paths import is_of_a_kept_kind
from ..pages.links import link_name, matches
from ..pages.selection import CONFLICT_SIGN, IGNORE_FILE, Reason, Rules, Selection, is_conflict_copy, is_unicode

UNWATCHED, UNSETTLED = 0, -1  # no real signature is either. A file that no history keeps is unwatched.
FINE_TICK_SECONDS = 0.02  # how often a file's times can change, on a disk that keeps fractions of a second
COARSE_TICK_SECONDS = 2.5  # and on one that does not; FAT counts in twos

# For the digest of some rules, the name of the `Reason` that each path has under them; empty if it has none.
# Matching patterns costs many times what listing a folder does, so one scan hands its verdicts to the next.
Verdicts = dict[str, dict[str, str]]

_CAN_LIST_BY_DESCRIPTOR = os.scandir in os.supports_fd


@dataclass
class Listing:
    """The outcome of a scan. A folder that is left out is not entered, and its path ends in `/`."""

    files: dict[str, int] = field(default_factory=dict)
    left_out: dict[str, Reason] = field(default_factory=dict)
    verdicts: Verdicts = field(default_factory=dict)


def signature(status: os.stat_result) -> int:
    return hash((status.st_mtime_ns, status.st_ctime_ns, status.st_size)) or 1


def settled_signature(status: os.stat_result) -> int:
    """A file changed in this tick of its clock could change again unseen, so it gets a signature that never matches."""
    tick = FINE_TICK_SECONDS if status.st_ctime_ns % 1_000_000_000 else COARSE_TICK_SECONDS
    return UNSETTLED if abs(time.time() - max(status.st_ctime, status.st_mtime)) < tick else signature(status)


def check_present(folder: Path) -> None:
    if not folder.is_dir():
        raise NotFoundError(f"The pages folder {folder} is missing. Put it back, or run `nexus-wiki init`.")


def list_files(selection: Selection, earlier: Verdicts | None = None) -> Listing:
    """Walk the pages folder. Names that start with a dot are passed over without a word."""
    check_present(selection.folder)
    listing = Listing()
    pending = [""]
    while pending:
        prefix = pending.pop()
        try:
            with _entries(f"{selection.folder}/{prefix}") as entries:
                rules = selection.rules_in(prefix, has_ignore_file=IGNORE_FILE in entries)
                if rules.sources:
                    entries = _admitted(entries, prefix, rules, earlier or {}, listing)
                pending += _note_files(entries, prefix, listing)
        except (FileNotFoundError, NotADirectoryError):
            continue  # gone since it was listed
        except OSError:
            if not prefix:
                raise
            listing.left_out[prefix] = Reason.UNREADABLE
    return listing


Entries = dict[str, os.DirEntry[str]]


def _admitted(entries: Entries, prefix: str, rules: Rules, earlier: Verdicts, listing: Listing) -> Entries:
    """The entries that the rules let in. The others are noted as left out."""
    known, verdicts = earlier.get(rules.digest, {}), listing.verdicts.setdefault(rules.digest, {})
    admitted = {}
    for name, entry in entries.items():
        if name[0] == ".":
            continue
        path = f"{prefix}{name}/" if entry.is_dir(follow_symlinks=False) else prefix + name
        verdict = known.get(path)
        if verdict is None:
            reason = rules.verdict(path)
            verdict = reason.name if reason else ""
        verdicts[path] = verdict
        if verdict:
            listing.left_out[path] = Reason[verdict]
        else:
            admitted[name] = entry
    return admitted


def _note_files(entries: Entries, prefix: str, listing: Listing) -> list[str]:
    """Add one folder's files to the listing, and return its subfolders."""
    subfolders, files = [], listing.files
    for name, entry in entries.items():
        if name[0] == ".":
            continue
        try:
            if not name.isprintable() and not is_unicode(name):
                listing.left_out[prefix + os.fsencode(name).decode(errors="replace")] = Reason.NOT_UNICODE
            elif CONFLICT_SIGN in name and is_conflict_copy(name):
                listing.left_out[prefix + name] = Reason.CONFLICT_COPY
            elif entry.is_file(follow_symlinks=False):
                is_kept = name[-3:] == ".md" or is_of_a_kept_kind(name)
                files[prefix + name] = signature(entry.stat()) if is_kept else UNWATCHED
            elif entry.is_dir(follow_symlinks=False):
                subfolders.append(f"{prefix}{name}/")
            elif entry.is_symlink():
                listing.left_out[prefix + name] = Reason.SYMLINK
        except FileNotFoundError:
            continue  # gone since it was listed
        except OSError:
            listing.left_out[prefix + name] = Reason.UNREADABLE
    return subfolders


@contextmanager
def _entries(directory: str) -> Iterator[Entries]:
    """Through a descriptor where the system allows, which spares each `stat` the walk down the path."""
    if not _CAN_LIST_BY_DESCRIPTOR:
        yield {entry.name: entry for entry in os.scandir(directory)}
        return
    descriptor = os.open(directory, os.O_RDONLY | os.O_DIRECTORY)
    try:
        yield {entry.name: entry for entry in os.scandir(descriptor)}
    finally:
        os.close(descriptor)


def signatures(folder: Path, paths: Iterable[str]) -> dict[str, int]:
    """The signatures of those paths that are files, spelled just so and with no symbolic link on the way."""
    spelling = Spelling(folder)
    is_real_folder = cache(lambda parent: (folder / parent).resolve() == folder / parent)
    found = {}
    for path in paths:
        try:
            status = os.lstat(f"{folder}/{path}")
        except OSError:
            continue
        if stat.S_ISREG(status.st_mode) and is_real_folder(path.rpartition("/")[0]) and spelling.is_exact(path):
            found[path] = signature(status) if is_of_a_kept_kind(path) else UNWATCHED
    return found


class Spelling:
    """Tells `Other.md` from `other.md` on a disk that opens one file by either name. It lists each folder once."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._names: dict[str, set[str]] = {}

    def is_exact(self, path: str) -> bool:
        """Whether a file that can be opened by this path has just this name on disk."""
        if path.isascii() and not os.path.lexists(f"{self._folder}/{path.swapcase()}"):
            return True  # this disk minds letter case
        parts = path.split("/")
        return all(name in self._names_in("/".join(parts[:depth])) for depth, name in enumerate(parts))

    def _names_in(self, parent: str) -> set[str]:
        if parent not in self._names:
            try:
                self._names[parent] = set(os.listdir(self._folder / parent))
            except OSError:
                self._names[parent] = set()
        return self._names[parent]


class LeftOutFiles:
    """The files that are left out, for telling a link to one from a broken link. Nothing is read until it is asked."""

    def __init__(self, selection: Selection) -> None:
        self._selection = selection

    @cached_property
    def entries(self) -> dict[str, Reason]:
        """Each file or whole folder that is left out, and why."""
        return list_files(self._selection).left_out

    def meant_by(self, written: str, source: str) -> str | None:
        """The left-out file that a link on the page `source` reaches."""
        found = matches(written, source, self._by_name.get(link_name(written), [])) if written else []
        return found[0] if found else None

    @cached_property
    def files(self) -> list[str]:
        return [path for entry in self.entries for path in self._files_at(entry)]

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        named: dict[str, list[str]] = {}
        for path in self.files:
            named.setdefault(link_name(path), []).append(path)
        return named

    def _files_at(self, entry: str) -> Iterator[str]:
        top = self._selection.folder
        if not (top / entry).is_dir():
            yield entry
        elif (top / entry).resolve() not in (top, *top.parents):  # a link that leads back up holds nothing new
            for directory, subfolders, names in os.walk(top / entry):
                subfolders[:] = [name for name in subfolders if name[0] != "."]
                prefix = Path(directory).relative_to(top).as_posix()
                yield from (f"{prefix}/{name}" for name in names)
