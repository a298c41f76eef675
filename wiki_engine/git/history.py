"""The pages' own git repository, in which each change is one commit."""

import json
import os
import re
import shutil
import stat
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from ..base.errors import NotFoundError
from ..index.scan import Spelling
from .authors import BY_HAND, WIKI_EMAIL, author_of, git_name, subject_line
from .log import MOVED_NOTE, Commit, read_changes, read_commits
from .packing import count_commit
from .repository import BRANCH, Repository
from .run import GitError, KilledError

BULK_FILES = 200  # from this many, a first commit streams into one pack, which is far quicker than a file each
POLL_SECONDS = 0.1
ORPHAN_SECONDS = 0.2  # how long the git of a killed process may go on
_GITS_LOCKS = ("index.lock", "HEAD.lock", f"{BRANCH}.lock")


class QueuedError(GitError):
    """The commit could not be made yet. It is queued with its actor and reason, and is made with the next."""


class LockedError(QueuedError):
    """Another program holds one of git's locks."""


class Snapshot(NamedTuple):
    """A commit that is yet to be made."""

    tree: str
    actor: str
    reason: str
    merged: str  # a second parent
    is_agent: bool = True  # where it is not known; the names that people went by still tell them apart
    body: str = ""


class History(Repository):
    def __init__(self, home: Path, folder: Path) -> None:
        super().__init__(home / "history.git", folder)
        self._last: tuple[str | None, str | None] = (None, None)  # the commit that this process made last, and its tree

    @property
    def head(self) -> str | None:
        return self.resolve(BRANCH)[0]

    @property
    def has_commits(self) -> bool:
        """Without running git, which may be what is broken."""
        return (self.directory / BRANCH).exists() or (self.directory / "packed-refs").exists()

    def commit(
        self,
        paths: Iterable[str],
        actor: str,
        reason: str,
        merged: str = "",
        patience: float = 0,
        is_agent: bool | None = None,
        unkept_moves: Mapping[str, str] | None = None,
    ) -> str | None:
        """Commit these paths as they are on disk; None if they are as committed. The caller holds the wiki's lock."""
        self.prepare()
        if is_agent is None:
            is_agent = actor != BY_HAND
        body = MOVED_NOTE + json.dumps(unkept_moves) if unkept_moves else ""
        with self.guarded():
            is_locked = not self._is_free_within(patience)
            tree = self._write_tree(paths, self._index(is_locked))
            queue = self._queued()
            if merged or body or not queue or queue[-1].tree != tree:
                queue.append(Snapshot(tree, actor, reason, merged, is_agent, body))
            if is_locked:
                self.put("queue", json.dumps(queue))
                raise LockedError("another git process holds its lock")
            return self._commit_all(queue)

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Around work that takes git's locks. A marker that outlived it shows that they are a killed process's."""
        marker = self.directory / "committing"
        if marker.exists():
            time.sleep(ORPHAN_SECONDS)
            for lock in (*_GITS_LOCKS, "queue-index.lock", "packed-refs.lock"):
                (self.directory / lock).unlink(missing_ok=True)
        marker.touch()
        is_killed = False
        try:
            yield
        except KilledError:
            is_killed = True
            raise
        finally:
            if not is_killed:
                marker.unlink()

    def _is_free_within(self, seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while any((self.directory / lock).exists() for lock in _GITS_LOCKS):
            if time.monotonic() >= deadline:
                return False
            time.sleep(POLL_SECONDS)
        return True

    def _index(self, is_locked: bool) -> Path:
        """While git is locked, a copy of its index takes the snapshots."""
        index, copy = self.directory / "index", self.directory / "queue-index"
        if not is_locked:
            if copy.exists():
                copy.replace(index)
            return index
        if index.exists() and not copy.exists():
            shutil.copy2(index, copy)
        return copy

    def _write_tree(self, paths: Iterable[str], index: Path) -> str:
        env = {"GIT_INDEX_FILE": str(index)}
        present, gone = self._on_disk(paths)
        is_new = not index.exists()
        if is_new and (head := self.head):  # or the commit would drop every other page
            self.git("read-tree", head, env=env)
        if gone:
            self.git("update-index", "--force-remove", "-z", "--stdin", feed=_listed(gone), env=env)
        if present:
            is_bulk = is_new and len(present) > BULK_FILES
            bulk = ("-c", "core.bigFileThreshold=1", "-c", "pack.compression=1") if is_bulk else ()
            update = ("update-index", "--add", "--remove", "--replace", "-z", "--stdin")
            self.git(*bulk, *update, feed=_listed(present), env=env)
        # Without the flag, git looks on disk for every page of the folder that changed.
        return self.git("write-tree", "--missing-ok", env=env).decode().strip()

    def _on_disk(self, paths: Iterable[str]) -> tuple[list[str], list[str]]:
        """The files that are there, and those that are gone. One that cannot be read is neither: it stays as it was."""
        spelling = Spelling(self.folder)
        present, gone = [], []
        for path in paths:
            file = f"{self.folder}/{path}"
            try:
                mode = os.lstat(file).st_mode
            except (FileNotFoundError, NotADirectoryError):
                gone.append(path)
                continue
            except OSError:
                continue
            if stat.S_ISDIR(mode) or not spelling.is_exact(path):
                gone.append(path)
            elif stat.S_ISREG(mode) and os.access(file, os.R_OK):
                present.append(path)
        return present, gone

    def _queued(self) -> list[Snapshot]:
        file = self.directory / "queue"
        return [Snapshot(*entry) for entry in json.loads(file.read_bytes())] if file.exists() else []

    @property
    def has_queue(self) -> bool:
        return (self.directory / "queue").exists()

    def _commit_all(self, queue: list[Snapshot]) -> str | None:
        commit = None
        for number, snapshot in enumerate(queue):
            try:
                commit = self._commit_snapshot(snapshot)
            except KilledError:
                raise
            except GitError as error:
                self.put("queue", json.dumps(queue[number:]))
                raise QueuedError(str(error), error.said) from error
        (self.directory / "queue").unlink(missing_ok=True)
        return commit

    def _commit_snapshot(self, snapshot: Snapshot) -> str | None:
        head, head_tree = self._head_and_tree()
        merged = snapshot.merged
        shared = self.merge_base(head, merged) if head and merged else None
        if shared == merged:
            merged = ""  # it is in the history already
        if snapshot.tree == head_tree and not merged and not snapshot.body:
            return None
        if merged and shared == head and self.resolve(f"{merged}^{{tree}}")[0] == snapshot.tree:
            commit = merged  # nothing of ours to add, so two machines do not merge back and forth for ever
        else:
            commit = self._new_commit(snapshot, [parent for parent in (head, merged) if parent])
        self.git("update-ref", BRANCH, commit, env=_committer(snapshot.actor))
        self._last = (commit, snapshot.tree)
        count_commit(self)
        return commit

    def _head_and_tree(self) -> tuple[str | None, str | None]:
        ref = self.directory / BRANCH
        if ref.is_file() and ref.read_bytes().strip().decode(errors="replace") == self._last[0]:
            return self._last
        head, tree = self.resolve(BRANCH, f"{BRANCH}^{{tree}}")
        return head, tree

    def _new_commit(self, snapshot: Snapshot, parents: list[str]) -> str:
        author = author_of(snapshot.actor, snapshot.is_agent, self.folder)
        env = {"GIT_AUTHOR_NAME": author.name, "GIT_AUTHOR_EMAIL": author.email, **_committer(snapshot.actor)}
        message = f"{subject_line(snapshot.reason) or 'Change'}\n\n{snapshot.body}".rstrip("\n") + "\n"
        flags = [flag for parent in parents for flag in ("-p", parent)]
        made = self.git("commit-tree", snapshot.tree, *flags, feed=message.encode(errors="replace"), env=env)
        return made.decode().strip()

    def tracked(self) -> list[str]:
        try:
            return [os.fsdecode(name) for name in self.git("ls-files", "-z").split(b"\0")[:-1]]
        except (GitError, OSError):
            return []  # the commit that follows says what is wrong

    def commits(self, *arguments: str) -> list[Commit]:
        """Commits, newest first. The arguments are those of `git log`."""
        return read_commits(self, *arguments) if self.head else []

    def find(self, version: str) -> Commit:
        commit = self.resolve(f"{version}^{{commit}}")[0] if re.fullmatch(r"[0-9a-fA-F]{4,40}", version) else None
        if not commit:
            raise NotFoundError(f"There is no version '{version}'. Take an id from `history`.")
        return read_commits(self, "-n1", revisions=[commit])[0]

    def paths_changed_by(self, commits: list[Commit]) -> set[str]:
        return {change.path for changes in read_changes(self, commits) for change in changes}

    def edited_by_hand(self) -> set[str]:
        """The pages that a person has changed in an editor since the history began, on any machine."""
        commits = self.commits("--min-parents=1", "--no-merges")
        return self.paths_changed_by([commit for commit in commits if commit.is_by_hand])


def _listed(paths: list[str]) -> bytes:
    return b"".join(os.fsencode(path) + b"\0" for path in paths)


def _committer(actor: str) -> dict[str, str]:
    return {"GIT_COMMITTER_NAME": git_name(actor), "GIT_COMMITTER_EMAIL": WIKI_EMAIL}
