"""A git repository of the wiki's own, driven through plumbing commands so that no hook or filter runs."""

import hashlib
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from ..base.saving import save_whole
from .run import GitError, run_git

BRANCH = "refs/heads/main"
PLAIN_FILE = "100644"  # a file's mode
NO_OBJECT = "0" * 40
# A cloned project could bring these files with commands in them, so they are always made to say this.
_FIXED = {
    "HEAD": f"ref: {BRANCH}\n",
    "config": "# nexus-wiki rewrites this file.\n[core]\n\trepositoryformatversion = 0\n\tbare = false\n"
    "\tfilemode = false\n\tfsmonitor = false\n\tquotepath = false\n\tprecomposeunicode = false\n"
    "\thooksPath = /dev/null\n\tlogAllRefUpdates = false\n[index]\n\tversion = 4\n"
    "[log]\n\tshowSignature = false\n[commit]\n\tgpgSign = false\n",
    "info/attributes": "* -text -filter -ident -working-tree-encoding\n",
    "info/exclude": ".*\n",
}
_REMOTE_COMMANDS = ("fetch", "push", "ls-remote")
_DAMAGED_INDEX = re.compile(r"index file (corrupt|smaller)")
_DAMAGED = re.compile(
    r"not a git repository|corrupt|bad (object|signature|index)|index file|is empty|broken|invalid object"
)


class File(NamedTuple):
    mode: str
    blob: str
    size: int

    @property
    def is_plain(self) -> bool:
        """Neither a symbolic link nor a submodule."""
        return self.mode.startswith("100")


Tree = dict[str, File]


def readable(path: str) -> str:
    """A path from git as a reply can hold it, though its bytes may not be UTF-8."""
    return os.fsencode(path).decode(errors="replace")


def quoted(path: str) -> bytes:
    """A path as git reads one from a line."""
    return b'"%s"' % re.sub(rb'["\\\n]', lambda special: b"\\%03o" % special[0][0], os.fsencode(path))


def blob_id(data: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%s" % (len(data), data), usedforsecurity=False).hexdigest()


class Repository:
    """`directory` is made when it is first used. `folder` holds the files."""

    def __init__(self, directory: Path, folder: Path) -> None:
        self.directory = directory
        self.folder = folder
        self._is_checked = False
        self._last_tree: tuple[str | None, Tree] = (None, {})

    @property
    def exists(self) -> bool:
        if not (self.directory / "HEAD").exists():
            self._is_checked = False
            return False
        return True

    def git(
        self, *arguments: str, feed: bytes = b"", timeout: float | None = None, env: Mapping[str, str] | None = None
    ) -> bytes:
        if not self._is_checked:
            self.prepare()
        place = str(self.directory)
        env = {"GIT_DIR": place, "GIT_COMMON_DIR": place, "GIT_WORK_TREE": str(self.folder), **(env or {})}
        try:
            return run_git(self.folder, *arguments, feed=feed, timeout=timeout, env=env)
        except GitError as error:
            if arguments[0] in _REMOTE_COMMANDS or not _DAMAGED.search(error.said):
                raise
            if not _DAMAGED_INDEX.search(error.said):
                raise GitError(f"{error} (move {self.directory} aside to start a new history)", error.said) from None
        # Git's index only repeats the last commit, so a damaged one is made again.
        Path(env.get("GIT_INDEX_FILE", self.directory / "index")).unlink(missing_ok=True)
        run_git(self.folder, "read-tree", BRANCH, env=env)
        return run_git(self.folder, *arguments, feed=feed, timeout=timeout, env=env)

    def prepare(self) -> None:
        if self.directory.is_symlink():
            raise GitError(f"{self.directory} is a symbolic link; remove it")
        if not self.exists:
            self.directory.mkdir(exist_ok=True)  # but not `.nexus` itself, which is gone if the project was renamed
            for name in ("objects", "refs/heads"):
                (self.directory / name).mkdir(parents=True, exist_ok=True)
        for name, text in _FIXED.items():
            file = self.directory / name
            if not file.is_file() or file.read_bytes() != text.encode():
                self.put(name, text)
        self._is_checked = True

    def put(self, name: str, text: str) -> None:
        """Write one of the repository's own files, whole or not at all."""
        file = self.directory / name
        file.parent.mkdir(exist_ok=True)
        save_whole(file, text.encode())

    def resolve(self, *names: str) -> list[str | None]:
        """The object id of each name, or None."""
        lines = self.git("cat-file", "--batch-check=%(objectname)", feed=_one_a_line(names)).split(b"\n")[:-1]
        return [None if b" " in line else line.decode() for line in lines]

    def contents(self, *names: str) -> list[bytes | None]:
        """The bytes of each blob, named by its id or as `commit:path`; None where there is none."""
        stream = self.git("cat-file", "--batch", feed=_one_a_line(names)) if names else b""
        blobs: list[bytes | None] = []
        cursor = 0
        for _ in names:
            start = stream.index(b"\n", cursor) + 1
            if header := re.fullmatch(rb"[0-9a-f]+ (?P<kind>\w+) (?P<size>\d+)\n", stream[cursor:start]):
                end = start + int(header["size"])
                blobs.append(stream[start:end] if header["kind"] == b"blob" else None)
                cursor = end + 1
            else:
                blobs.append(None)
                cursor = start
        return blobs

    def blobs(self, *ids: str | None) -> dict[str | None, bytes | None]:
        """The bytes of blobs by their ids. None, which stands for no file, has None."""
        wanted = [blob for blob in dict.fromkeys(ids) if blob]
        found: dict[str | None, bytes | None] = dict(zip(wanted, self.contents(*wanted), strict=True))
        return found | {None: None}

    def tree(self, commit: str | None) -> Tree:
        """Every file in a commit, which is given by its id."""
        if commit == self._last_tree[0]:
            return dict(self._last_tree[1])
        files = {}
        for entry in self.git("ls-tree", "-r", "-z", "-l", commit).split(b"\0")[:-1] if commit else ():
            about, _, name = entry.partition(b"\t")
            mode, _, blob, size = about.decode().split()
            files[os.fsdecode(name)] = File(mode, blob, int(size) if size.isdecimal() else 0)
        self._last_tree = (commit, files)
        return dict(files)

    def ancestry(self, *revisions: str) -> list[str]:
        """The ids of commits, each before its parents."""
        return self.git("rev-list", "--topo-order", "--stdin", feed=_one_a_line(revisions)).decode().split()

    def merge_base(self, one: str, other: str) -> str | None:
        try:
            return self.git("merge-base", one, other).decode().strip()
        except GitError:
            return None


def _one_a_line(names: tuple[str, ...]) -> bytes:
    """A name with a line break cannot be asked for in this way, so it counts as missing."""
    return b"".join(os.fsencode(NO_OBJECT if "\n" in name else name) + b"\n" for name in names)
