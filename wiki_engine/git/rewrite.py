"""Make many commits at once, without touching the pages, git's index or any branch."""

import os
import re

from .log import Commit, FileChange
from .repository import Repository, blob_id

_NO_LIMIT = 2**31 - 1
_SCRATCH = b"refs/copy"  # fast-import wants a name; it is never written


class ImportStream:
    """Objects for `git fast-import` to make, all in one run."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._commands: list[bytes] = []
        self._marks: list[str] = []

    def add_blob(self, data: bytes) -> str:
        self._commands.append(b"blob\ndata %d\n%s\n" % (len(data), data))
        return blob_id(data)

    def add(self, commit: Commit, parents: list[str], changes: list[FileChange]) -> str:
        """A commit that has the first parent's files, but for the changes. Returns a mark that stands for its id."""
        mark = f":{len(self._marks) + 1}"
        self._marks.append(mark)
        message = f"{commit.reason}\n\n{commit.body}".rstrip("\n").encode() + b"\n"
        head = (
            f"mark {mark}\nauthor {commit.author} <{commit.email}> {commit.seconds} +0000\n"
            f"committer {commit.committer} <{commit.committer_email}> {commit.seconds} +0000\n"
        )
        lines = [b"reset %s\ncommit %s\n%sdata %d\n%s" % (_SCRATCH, _SCRATCH, head.encode(), len(message), message)]
        for number, parent in enumerate(dict.fromkeys(parents)):
            lines.append(f"{'merge' if number else 'from'} {parent}\n".encode())
        lines += [b"D %s\n" % _quoted(change.path) for change in changes if not change.new]
        lines += [
            f"M {change.mode} {change.new} ".encode() + _quoted(change.path) + b"\n" for change in changes if change.new
        ]
        self._commands.append(b"".join(lines) + b"\n")
        return mark

    def run(self, loose: bool = False) -> dict[str, str]:
        """The id that each mark stands for. Git packs many new objects at once, unless they are to stay `loose`."""
        if not self._commands:
            return {}
        questions = "".join(f"get-mark {mark}\n" for mark in self._marks).encode()
        feed = b"".join(self._commands) + b"reset %s\n\n" % _SCRATCH + questions
        options = ("-c", f"fastimport.unpackLimit={_NO_LIMIT}") if loose else ()
        ids = self._repository.git(*options, "fast-import", "--quiet", feed=feed).decode().split()
        return dict(zip(self._marks, ids, strict=True))


def _quoted(path: str) -> bytes:
    return b'"%s"' % re.sub(rb'["\\\n]', lambda special: b"\\%03o" % special[0][0], os.fsencode(path))
