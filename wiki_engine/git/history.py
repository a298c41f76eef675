"""The pages' own git repository, in which each change is one commit."""

import json
import os
import re
import stat
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from ..base.errors import NotFoundError
from ..base.roots import HISTORY
from ..index.scan import Spelling
from .authors import WIKI_EMAIL, author_of, git_name, subject_line
from .log import MOVED_NOTE, Commit, FileChange, parse_changes, read_changes, read_commits
from .packing import count_commit
from .repository import BRANCH, NO_OBJECT, PLAIN_FILE, Repository, quoted
from .run import GitError, KilledError

BULK_FILES = 200  # from this many, new files stream into one pack, which is far quicker than a file each
POLL_SECONDS = 0.1
ORPHAN_SECONDS = 0.2  # how long the git of a killed process may go on
STALE_SECONDS = 600  # no living git holds a lock for so long
_GITS_LOCKS = ("index.lock", "HEAD.lock", f"{BRANCH}.lock")
_INTO_ONE_PACK = ("-c", "core.bigFileThreshold=1", "-c", "pack.compression=1")


class LockedError(GitError):
    """Another program holds one of git's locks."""


class Label(NamedTuple):
    """What a commit says."""

    actor: str
    reason: str
    merged: str = ""  # a second parent
    is_agent: bool = True  # where it is not known; the names that people went by still tell them apart
    unkept_moves: dict[str, str] | None = None


class History(Repository):
    """To commit, stage some files and call `commit`, all within `committing` and under the wiki's lock."""

    def __init__(self, durable: Path, folder: Path) -> None:
        super().__init__(durable / HISTORY, folder)
        self._last: tuple[str | None, str | None] = (None, None)  # the commit that this process made last, and its tree

    @property
    def head(self) -> str | None:
        return self.resolve(BRANCH)[0]

    @property
    def has_commits(self) -> bool:
        """Without running git, which may be what is broken."""
        return (self.directory / BRANCH).exists() or (self.directory / "packed-refs").exists()

    @contextmanager
    def committing(self, patience: float = 0) -> Iterator[None]:
        """Waits so many seconds for another git to let go of its locks."""
        self.prepare()
        with self.guarded():
            deadline = time.monotonic() + patience
            while lock := self._held_lock():
                if time.monotonic() >= deadline:
                    raise LockedError(f"another git process holds {lock}")
                time.sleep(POLL_SECONDS)
            if not (self.directory / "index").exists() and (head := self.head):  # or every other page would be dropped
                self.git("read-tree", head)
            yield

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Around work that takes git's locks. A marker that outlived it shows that they are a killed process's."""
        marker = self.directory / "committing"
        if marker.exists():
            time.sleep(ORPHAN_SECONDS)
            for lock in (*_GITS_LOCKS, "packed-refs.lock"):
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

    def _held_lock(self) -> Path | None:
        for lock in (self.directory / name for name in _GITS_LOCKS):
            with suppress(FileNotFoundError):
                if time.time() - lock.stat().st_mtime < STALE_SECONDS:
                    return lock
                lock.unlink()
        return None

    def stage_blobs(self, blobs: Mapping[str, str | None]) -> None:
        """None stands for a file that is gone."""
        lines = [f"{PLAIN_FILE if blob else 0} {blob or NO_OBJECT}\t{path}" for path, blob in blobs.items()]
        if lines:
            self.git("update-index", "-z", "--index-info", feed=_listed(lines))

    def stage_texts(self, texts: Mapping[str, Path | None]) -> None:
        """Stage each path with the content of another file."""
        files = {path: text for path, text in texts.items() if text}
        feed = b"".join(quoted(str(text)) + b"\n" for text in files.values())
        ids = (
            self.git("hash-object", "-w", "--no-filters", "--stdin-paths", feed=feed).decode().split() if files else []
        )
        self.stage_blobs({path: None for path in texts if path not in files} | dict(zip(files, ids, strict=True)))

    def stage_files(self, paths: Iterable[str]) -> None:
        """Stage these paths as they are on disk."""
        present, gone = self._on_disk(paths)
        self.stage_blobs(dict.fromkeys(gone))
        if present:
            bulk = _INTO_ONE_PACK if len(present) > BULK_FILES and not self.has_commits else ()
            self.git(*bulk, "update-index", "--add", "--remove", "--replace", "-z", "--stdin", feed=_listed(present))

    def staged(self) -> list[FileChange]:
        raw = self.git("diff-index", "--cached", "-z", "--no-renames", BRANCH, "--")
        return parse_changes(b"index\0" + raw)[0]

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

    def commit(self, label: Label) -> str | None:
        """Commit what is staged; None if that changes nothing."""
        # Without the flag, git looks on disk for every page of the folder that changed.
        tree = self.git("write-tree", "--missing-ok").decode().strip()
        head, head_tree = self._head_and_tree()
        merged = label.merged
        shared = self.merge_base(head, merged) if head and merged else None
        if shared == merged:
            merged = ""  # it is in the history already
        if tree == head_tree and not merged and not label.unkept_moves:
            return None
        if merged and shared == head and self.resolve(f"{merged}^{{tree}}")[0] == tree:
            commit = merged  # nothing of ours to add, so two machines do not merge back and forth for ever
        else:
            commit = self._new_commit(tree, label, [parent for parent in (head, merged) if parent])
        self.git("update-ref", BRANCH, commit, env=_committer(label.actor))
        self._last = (commit, tree)
        count_commit(self)
        return commit

    def _head_and_tree(self) -> tuple[str | None, str | None]:
        ref = self.directory / BRANCH
        if ref.is_file() and ref.read_bytes().strip().decode(errors="replace") == self._last[0]:
            return self._last
        head, tree = self.resolve(BRANCH, f"{BRANCH}^{{tree}}")
        return head, tree

    def _new_commit(self, tree: str, label: Label, parents: list[str]) -> str:
        author = author_of(label.actor, label.is_agent, self.folder)
        env = {"GIT_AUTHOR_NAME": author.name, "GIT_AUTHOR_EMAIL": author.email, **_committer(label.actor)}
        body = f"\n{MOVED_NOTE}{json.dumps(label.unkept_moves)}\n" if label.unkept_moves else ""
        message = f"{subject_line(label.reason) or 'Change'}\n{body}"
        flags = [flag for parent in parents for flag in ("-p", parent)]
        return self.git("commit-tree", tree, *flags, feed=message.encode(errors="replace"), env=env).decode().strip()

    def tracked(self) -> list[str]:
        return [os.fsdecode(name) for name in self.git("ls-files", "-z").split(b"\0")[:-1]]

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
