"""The pages' own git repository, driven through plumbing commands so that no hook or filter runs."""

import json
import os
import re
import shutil
import subprocess
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

from ..pages.dates import stamp
from ..pages.errors import NotFoundError, WikiError

BRANCH = "refs/heads/main"
# A cloned project could bring these files with commands in them, so they are always made to say this.
_FIXED = {
    "HEAD": f"ref: {BRANCH}\n",
    "config": "# nexus-wiki rewrites this file.\n[core]\n\trepositoryformatversion = 0\n\tbare = false\n"
    "\tfilemode = false\n\tfsmonitor = false\n\tquotepath = false\n\tprecomposeunicode = false\n"
    "\thooksPath = /dev/null\n[index]\n\tversion = 4\n[log]\n\tshowSignature = false\n[commit]\n\tgpgSign = false\n",
    "info/attributes": "* -text -filter -ident -working-tree-encoding\n",
    "info/exclude": ".*\n",
}
_INHERITED = ("GIT_SSH", "GIT_SSL", "GIT_ASKPASS", "GIT_CONFIG_", "GIT_PROXY", "GIT_EXEC_PATH", "GIT_HTTP")


class GitError(WikiError):
    """git is missing, or failed."""


class LockedError(GitError):
    """The commit is queued."""


class _KilledError(GitError):
    """git had no chance to remove its locks."""


def _is_own(name: bytes) -> bool:
    return name.lower().endswith(b".md") and b"/." not in b"/" + name


def _folders(name: bytes) -> list[bytes]:
    return [name[: slash.start()] for slash in re.finditer(b"/", name)]


@lru_cache(maxsize=1)
def _git_program(search_path: str | None) -> str | None:
    return shutil.which("git", path=search_path)


class History:
    def __init__(self, home: Path, folder: Path) -> None:
        self.directory, self._folder = home / "history.git", folder
        self._is_checked = False
        self._last: tuple[str | None, str | None] = (None, None)  # the commit that this process made last, and its tree

    def git(self, *arguments: str, feed: bytes = b"", timeout: float | None = None, **variables: str) -> bytes:
        if not self._is_checked:
            self._prepare()
        try:
            return self._run(arguments, feed, timeout, variables)
        except GitError as error:
            if not re.search(r"index file (corrupt|smaller)", str(error)) or arguments[0] in ("fetch", "push"):
                raise
        # Git's index only repeats the last commit, so a damaged one is made again.
        Path(variables.get("GIT_INDEX_FILE", self.directory / "index")).unlink(missing_ok=True)
        self._run(("read-tree", BRANCH), b"", None, variables)
        return self._run(arguments, feed, timeout, variables)

    def _run(self, arguments: tuple[str, ...], feed: bytes, timeout: float | None, variables: dict[str, str]) -> bytes:
        env = {k: v for k, v in os.environ.items() if not k.startswith("GIT_") or k.startswith(_INHERITED)}
        env |= {"GIT_DIR": str(self.directory), "GIT_COMMON_DIR": str(self.directory), "LC_ALL": "C", **variables}
        env |= {"GIT_WORK_TREE": str(self._folder), "GIT_LITERAL_PATHSPECS": "1", "GIT_TERMINAL_PROMPT": "0"}
        if not (program := _git_program(os.environ.get("PATH"))):
            raise GitError("git is not installed")
        try:
            done = subprocess.run(
                [program, *arguments], input=feed, capture_output=True, env=env, cwd=self._folder, timeout=timeout
            )
        except subprocess.TimeoutExpired:
            raise GitError(f"git {arguments[0]} took more than {timeout} seconds") from None
        if done.returncode < 0:
            raise _KilledError(f"git {arguments[0]} was stopped by signal {-done.returncode}")
        if done.returncode:
            said = " ".join(done.stderr.decode(errors="replace").split())
            is_damaged = re.search(
                r"not a git repository|corrupt|bad (object|signature|index)|index file|is empty|broken|invalid object",
                said,
            )
            is_ours = is_damaged and arguments[0] not in ("fetch", "push")
            advice = f" (move {self.directory} aside to start a new history)" if is_ours else ""
            raise GitError(f"git {arguments[0]} failed: {said[:300]}{advice}")
        return done.stdout

    def _prepare(self) -> None:
        if self.directory.is_symlink():
            raise GitError(f"{self.directory} is a symbolic link; remove it")
        if not (self.directory / "HEAD").exists():
            for name in ("objects", "refs/heads"):
                (self.directory / name).mkdir(parents=True, exist_ok=True)
        for name, text in _FIXED.items():
            if not (file := self.directory / name).is_file() or file.read_bytes() != text.encode():
                self._put(name, text)
        self._is_checked = True

    def _put(self, name: str, text: str) -> None:
        file = self.directory / name
        file.parent.mkdir(exist_ok=True)
        draft = self.directory / f"draft-{os.urandom(4).hex()}"
        draft.write_bytes(text.encode())
        draft.replace(file)

    @property
    def exists(self) -> bool:
        self._is_checked &= (found := (self.directory / "HEAD").exists())
        return found

    def resolve(self, *names: str) -> list[str | None]:
        """The object id of each name, or None."""
        lines = self.git("cat-file", "--batch-check=%(objectname)", feed="".join(f"{n}\n" for n in names).encode())
        return [None if " " in line else line for line in lines.decode().split("\n")[:-1]]

    def commit(
        self, paths: Iterable[str], actor: str, reason: str, merged: str = "", patience: float = 0
    ) -> str | None:
        """Commit these paths as they are on disk; None if they are as committed. The caller holds the wiki's lock.

        While another program holds git's lock, the snapshot is queued, and committed with the next.
        """
        feed = b"".join(os.fsencode(path) + b"\0" for path in paths)
        deadline = time.monotonic() + patience
        self._prepare()
        with self._marked():
            while (self.directory / "index.lock").exists() and time.monotonic() < deadline:
                time.sleep(0.1)
            queue, index = self.directory / "queue", self.directory / "index"
            if is_locked := (self.directory / "index.lock").exists():
                if not (index := self.directory / "queue-index").exists() and (self.directory / "index").exists():
                    shutil.copyfile(self.directory / "index", index)
            elif (self.directory / "queue-index").exists():
                (self.directory / "queue-index").replace(index)
            is_new = not index.exists()
            if is_new and (head := self.resolve(BRANCH)[0]):  # or the commit would drop every other page
                self.git("read-tree", head, GIT_INDEX_FILE=str(index))
            # With this threshold many files stream into one pack, which is far quicker than a file each.
            is_bulk = feed.count(0) > 200 and is_new
            bulk = ["-c", "core.bigFileThreshold=1", "-c", "pack.compression=1"] if is_bulk else []
            update = [*bulk, "update-index", "--add", "--remove", "--replace", "-z", "--stdin"]
            self.git(*update, feed=feed, GIT_INDEX_FILE=str(index))
            if merged:
                self._carry_foreign(merged, str(index))
            # Without the flag, git looks on disk for every page of the folder that changed.
            tree = self.git("write-tree", "--missing-ok", GIT_INDEX_FILE=str(index)).decode().strip()
            waiting = json.loads(queue.read_bytes()) if queue.exists() else []
            waiting += [[tree, actor, reason, merged]] * bool(merged or not waiting or waiting[-1][0] != tree)
            if is_locked:
                self._put("queue", json.dumps(waiting))
                raise LockedError("another git process holds its lock")
            commits = [self._commit_tree(*entry) for entry in waiting]
            queue.unlink(missing_ok=True)
            return commits[-1]

    def _carry_foreign(self, merged: str, index: str) -> None:
        """The remote's files that are not pages stay as the remote has them, and never reach the disk."""
        staged = self.git("ls-files", "-z", GIT_INDEX_FILE=index).split(b"\0")[:-1]
        pages = {name for name in staged if _is_own(name)}
        taken = pages | {folder for name in pages for folder in _folders(name)}
        feed = [b"0 " + b"0" * len(merged) + b"\t" + name for name in staged if name not in pages]
        for entry in self.git("ls-tree", "-r", "-z", merged).split(b"\0")[:-1]:
            name = entry.partition(b"\t")[2]
            if not _is_own(name) and name not in taken and not any(part in pages for part in _folders(name)):
                feed.append(entry)
        self.git("update-index", "-z", "--index-info", feed=b"".join(e + b"\0" for e in feed), GIT_INDEX_FILE=index)

    @contextmanager
    def _marked(self) -> Iterator[None]:
        """A marker that outlived its commit shows that git's locks are from a killed process of ours."""
        marker = self.directory / "committing"
        if marker.exists():
            time.sleep(0.2)  # its git may still be finishing
            for lock in ("index.lock", "queue-index.lock", "HEAD.lock", f"{BRANCH}.lock"):
                (self.directory / lock).unlink(missing_ok=True)
        marker.touch()
        is_killed = False
        try:
            yield
        except _KilledError:
            is_killed = True
            raise
        finally:
            if not is_killed:
                marker.unlink()

    def _commit_tree(self, tree: str, actor: str, reason: str, merged: str) -> str | None:
        head, head_tree, merged_tree = *self._last, None
        ref = self.directory / BRANCH
        if (
            merged or not ref.is_file() or ref.read_bytes().strip().decode(errors="replace") != head
        ):  # else ours is still the head
            head, head_tree, merged_tree = self.resolve(BRANCH, f"{BRANCH}^{{tree}}", f"{merged or 'none'}^{{tree}}")
        if tree == head_tree and not merged:
            return None
        name = re.sub(r"[<>\x00-\x1f]", "", actor).strip(" .,:;\"'\\")[:100] or "unknown"
        who = {f"GIT_{role}_{part}": value for role in ("AUTHOR", "COMMITTER")
               for part, value in (("NAME", name), ("EMAIL", "nexus-wiki@localhost"))}  # fmt: skip
        if tree == merged_tree and head and self.merge_base(head, merged) == head:
            commit = merged  # nothing of ours to add, so two machines do not merge back and forth for ever
        else:
            parents = [flag for parent in (head, merged) if parent for flag in ("-p", parent)]
            message = " ".join(reason.replace("\0", "").split())[:500].encode(errors="replace") + b"\n"
            commit = self.git("commit-tree", tree, *parents, feed=message, timeout=None, **who).decode().strip()
        self.git("update-ref", BRANCH, commit, feed=b"", timeout=None, **who)
        self._last = (commit, tree)
        return commit

    def merge_base(self, one: str, other: str) -> str | None:
        try:
            return self.git("merge-base", one, other).decode().strip()
        except GitError:
            return None

    def tracked(self) -> list[str]:
        try:
            return [os.fsdecode(name) for name in self.git("ls-files", "-z").split(b"\0") if _is_own(name)]
        except (GitError, OSError):
            return []  # the commit that follows says what is wrong

    def versions(
        self, path: str | None, limit: int, start: str = BRANCH, only: tuple[str, ...] = ()
    ) -> list[dict[str, Any]]:
        """Commits, newest first, each with the pages it changed. One page's are followed through renames."""
        if not self.resolve(start)[0]:
            return []
        scope = ["--follow", "-c", "-M90%", start, "--", path] if path else ["--no-renames", start, "--"]
        log = self.git("log", f"-n{limit}", "-z", "--name-status", "--format=%x01%H%x00%at%x00%an%x00%s", *only, *scope)
        versions = []
        for entry in (entries := log.decode(errors="replace").split("\x01")[1:]):
            commit, when, actor, reason, *changes = entry.rstrip("\0").split("\0")
            changed = [name for name in changes if name[-3:].lower() == ".md"]
            if path and not changed:
                continue  # git lists every merge, also those that took the page as one side had it
            time_ = stamp(datetime.fromtimestamp(int(when), UTC))
            versions.append({"id": commit[:12], "time": time_, "actor": actor, "reason": reason, "paths": changed})
            if path and changes and changes[0].strip().startswith("C"):
                return versions  # a copy's history is not the page's own
        if len(versions) < len(entries) == limit:
            return self.versions(path, limit * 8, start, only)[:limit]
        return versions

    def find(self, version: str) -> str:
        commit = self.resolve(f"{version}^{{commit}}")[0] if re.fullmatch(r"[0-9a-fA-F]{4,40}", version) else None
        if not commit:
            raise NotFoundError(f"There is no version '{version}'. Take an id from `history`.")
        return commit

    def contents(self, *names: str) -> list[bytes | None]:
        """The bytes of each blob, named by its id or as `commit:path`; None where there is none."""
        stream, cursor = self.git("cat-file", "--batch", feed="".join(f"{n}\n" for n in names).encode()), 0
        blobs: list[bytes | None] = []
        for _ in names:
            end = stream.index(b"\n", cursor) + 1
            found = re.fullmatch(rb"[0-9a-f]+ (\w+) (\d+)\n", stream[cursor:end])
            blobs.append(stream[end : end + int(found[2])] if found and found[1] == b"blob" else None)
            cursor = end + (int(found[2]) + 1 if found else 0)
        return blobs
