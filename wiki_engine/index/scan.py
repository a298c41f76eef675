"""What is on disk."""

import os
import stat
import time
from collections.abc import Iterable
from pathlib import Path

from ..pages.errors import NotFoundError
from ..pages.paths import is_page


def signature(status: os.stat_result) -> str:
    return f"{status.st_mtime_ns} {status.st_ctime_ns} {status.st_size}"


def settled_signature(status: os.stat_result) -> str:
    """A file changed in this tick of its clock could change again unseen, so it gets a signature that never matches."""
    tick = 0.02 if status.st_ctime_ns % 1_000_000_000 else 2.5
    return "unsettled" if abs(time.time() - max(status.st_ctime, status.st_mtime)) < tick else signature(status)


def scan(folder: Path) -> dict[str, str]:
    """Every file's signature; an attachment's is empty. Dot-names and symbolic links are skipped."""
    if not folder.is_dir():
        raise NotFoundError(f"The pages folder {folder} is missing. Put it back, or run `nexus-wiki init`.")
    found = {}
    pending = [""]
    while pending:
        prefix = pending.pop()
        try:
            entries = list(os.scandir(f"{folder}/{prefix}"))
        except OSError:
            continue
        for entry in entries:
            name = entry.name
            if name[0] == "." or not (name.isprintable() or name.encode(errors="ignore").decode() == name):
                continue
            try:
                if entry.is_file(follow_symlinks=False):
                    found[prefix + name] = signature(entry.stat()) if is_page(name) else ""
                elif entry.is_dir(follow_symlinks=False):
                    pending.append(f"{prefix}{name}/")
            except OSError:
                continue  # gone since it was listed
    return found


def scan_only(folder: Path, paths: Iterable[str]) -> dict[str, str]:
    found = {}
    for path in paths:
        try:
            status = os.lstat(folder / path)
        except OSError:
            continue
        if stat.S_ISREG(status.st_mode):
            found[path] = signature(status) if is_page(path) else ""
    return found
