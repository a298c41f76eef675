"""What the project's git knows of the files in a folder. It is only read, and where there is none it knows nothing."""

import hashlib
import os
from collections.abc import Collection
from functools import cached_property, partial
from pathlib import Path

from .log import blobs_by_path
from .run import ask_git


def possible_ids(data: bytes) -> set[str]:
    """The ids under which a repository may hold a file: it may change line ends, and has one of two hashes."""
    blobs = {b"blob %d\0%s" % (len(form), form) for form in (data, data.replace(b"\r\n", b"\n"))}
    return {hashlib.new(name, blob, usedforsecurity=False).hexdigest() for blob in blobs for name in ("sha1", "sha256")}


class ProjectGit:
    def __init__(self, folder: Path) -> None:
        self._ask = partial(ask_git, folder)

    def _printed(self, *arguments: str) -> str:
        return "\0".join(self._ask(*arguments))

    @cached_property
    def tracked(self) -> set[str]:
        return set(self._ask("ls-files", "-z"))

    def tracks(self, path: str) -> bool:
        return bool(self._ask("ls-files", "-z", "--", path))

    def text_in(self, commit: str, path: str) -> bytes | None:
        return next(map(os.fsencode, self._ask("cat-file", "blob", f"{commit}:./{path}")), None)

    def holding(self, files: dict[str, bytes]) -> set[str]:
        """Of some files, those whose content git has. Whatever it has written to the disk is among them."""
        ids = {path: possible_ids(data) for path, data in files.items()}
        feed = "".join(f"{blob}\n" for blobs in ids.values() for blob in blobs).encode()
        found = set("".join(self._ask("cat-file", "--batch-check=%(objectname)", feed=feed)).splitlines())
        return {path for path, blobs in ids.items() if blobs & found}

    def up_to_now(self, paths: Collection[str]) -> dict[str, set[str]]:
        """The versions of each file in the commit that is checked out, and in those that led to it."""
        return blobs_by_path(self._printed, paths, "HEAD")

    def ever_had(self, paths: Collection[str], *, in_reflog: bool = False) -> set[str]:
        """The files that a branch or a stash has, or had."""
        places = ("--all", "--reflog") if in_reflog else ("--all",)
        return set(blobs_by_path(self._printed, paths, *places)) & set(paths)

    def in_the_way(self, paths: Collection[str]) -> set[str]:
        """Of these missing files, those that would stop a checkout or `stash pop` if they were written."""
        had = self.ever_had(paths)
        feed = b"".join(os.fsencode(path) + b"\0" for path in had)
        return had - set(self._ask("check-ignore", "-z", "--stdin", feed=feed, has_magic=True))
