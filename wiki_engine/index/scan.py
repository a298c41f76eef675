"""What is on disk."""

import os
import stat
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..pages.errors import NotFoundError
from ..pages.paths import is_page

ATTACHMENT, UNSETTLED = 0, -1  # no page's signature is either
_CAN_LIST_BY_DESCRIPTOR = os.scandir in os.supports_fd


def signature(status: os.stat_result) -> int:
    return hash((status.st_mtime_ns, status.st_ctime_ns, status.st_size)) or 1


def settled_signature(status: os.stat_result) -> int:
    """A file changed in this tick of its clock could change again unseen, so it gets a signature that never matches."""
    tick = 0.02 if status.st_ctime_ns % 1_000_000_000 else 2.5
    return UNSETTLED if abs(time.time() - max(status.st_ctime, status.st_mtime)) < tick else signature(status)


def scan(folder: Path) -> dict[str, int]:
    """Every file's signature. Dot-names and symbolic links are skipped."""
    if not folder.is_dir():
        raise NotFoundError(f"The pages folder {folder} is missing. Put it back, or run `nexus-wiki init`.")
    found: dict[str, int] = {}
    pending = [""]
    while pending:
        prefix = pending.pop()
        with suppress(OSError), _entries(f"{folder}/{prefix}") as entries:
            for entry in entries:
                name = entry.name
                if name[0] == "." or not (name.isprintable() or name.encode(errors="ignore").decode() == name):
                    continue
                try:
                    if entry.is_file(follow_symlinks=False):
                        is_markdown = name[-3:] == ".md" or is_page(name)
                        found[prefix + name] = signature(entry.stat()) if is_markdown else ATTACHMENT
                    elif entry.is_dir(follow_symlinks=False):
                        pending.append(f"{prefix}{name}/")
                except OSError:
                    continue  # gone since it was listed
    return found


@contextmanager
def _entries(directory: str) -> Iterator[list[os.DirEntry[str]]]:
    """Through a descriptor where the system allows, which spares each `stat` the walk down the path."""
    if not _CAN_LIST_BY_DESCRIPTOR:
        yield list(os.scandir(directory))
        return
    descriptor = os.open(directory, os.O_RDONLY)
    try:
        yield list(os.scandir(descriptor))
    finally:
        os.close(descriptor)


def scan_only(folder: Path, paths: Iterable[str]) -> dict[str, int]:
    found = {}
    for path in paths:
        try:
            status = os.lstat(folder / path)
        except OSError:
            continue
        if stat.S_ISREG(status.st_mode):
            found[path] = signature(status) if is_page(path) else ATTACHMENT
    return found
