"""Make commits again without some of what they hold. This touches no page, no branch, and not git's index."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from ..base.paths import is_indexed
from .log import Commit, FileChange, read_changes, read_commits
from .repository import Repository, blob_id, quoted

BLOBS_AT_ONCE = 500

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
        lines += [b"D %s\n" % quoted(change.path) for change in changes if not change.new]
        lines += [
            f"M {change.mode} {change.new} ".encode() + quoted(change.path) + b"\n" for change in changes if change.new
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


class Sieve(NamedTuple):
    """
    Args:
        holds_back: Whether a file with this path and blob is left out.
        cleaned: A page's text as it is to be copied, or None to leave that version out.
        reason: Said in place of a reason that may quote what was left out.
        names: What no reason may hold.
    """

    holds_back: Callable[[str, str], bool]
    cleaned: Callable[[str, bytes], bytes | None]
    reason: str = "Change pages"
    names: frozenset[str] = frozenset()


class _Version(NamedTuple):
    """What a sieve leaves of a file."""

    blob: str | None
    lost_lines: frozenset[bytes] = frozenset()


def rewrite(
    repository: Repository,
    tip: str,
    done: Mapping[str, str],
    sieve: Sieve,
    *,
    anchor: str | None = None,
    in_place: bool = False,
) -> dict[str, str]:
    """Copy the commits up to `tip` that are not `done`, with their authors and times. Returns each one's copy.

    Copies are for another history. There a file that is left out stays as it was, a commit of which nothing is left
    has its parent's copy, and `anchor` stands in for a parent that has none. With `in_place` they are to take the
    place of their originals: such a file is gone, and a commit keeps its id until the first that changes.
    """
    commits = read_commits(repository, "--topo-order", "--reverse", revisions=[tip, *(f"^{old}" for old in done)])
    # A merge's last parent is the other history's, and holds what this one does not take in.
    all_changes = read_changes(repository, commits, parent=0 if in_place else -1)
    stream = ImportStream(repository)
    sifted = _sifted(repository, stream, all_changes, sieve)
    copies: dict[str, str | None] = {}
    for commit, changes in zip(commits, all_changes, strict=True):
        parents = [copies.get(old, done.get(old, anchor)) for old in commit.parents[:: 1 if in_place else -1]]
        passing, may_quote = [], any(name in commit.reason or name in commit.body for name in sieve.names)
        for change in changes:
            old, new = (sifted.get((change.path, blob), _Version(blob)) for blob in (change.old, change.new))
            is_held = bool(change.new and not new.blob)
            may_quote |= is_held or bool(change.old and not old.blob) or old.lost_lines != new.lost_lines
            if in_place or (old.blob != new.blob and not is_held):
                passing.append(change._replace(new=new.blob))
        if in_place and not may_quote and (parents, passing) == (commit.parents, changes):
            copies[commit.id] = commit.id
        elif passing or in_place:
            said = commit._replace(reason=sieve.reason, body="") if may_quote else commit
            copies[commit.id] = stream.add(said, [parent for parent in parents if parent], passing)
        else:
            copies[commit.id] = next(iter(parents), None)
    made = stream.run()
    return {commit: made.get(copy, copy) for commit, copy in copies.items() if copy}


def _sifted(
    repository: Repository, stream: ImportStream, all_changes: list[list[FileChange]], sieve: Sieve
) -> dict[tuple[str, str | None], _Version]:
    """By path and blob, the versions that do not pass as they are."""
    versions = {
        (each.path, blob) for changes in all_changes for each in changes for blob in (each.old, each.new) if blob
    }
    sifted: dict[tuple[str, str | None], _Version] = {
        version: _Version(None) for version in versions if sieve.holds_back(*version)
    }
    texts = [version for version in versions if version not in sifted and is_indexed(version[0])]
    for start in range(0, len(texts), BLOBS_AT_ONCE):
        batch = texts[start : start + BLOBS_AT_ONCE]
        for (path, blob), data in zip(batch, repository.contents(*(blob for _, blob in batch)), strict=True):
            if data is None or (clean := sieve.cleaned(path, data)) == data:
                continue
            lost = frozenset(data.splitlines()).difference((clean or b"").splitlines())
            sifted[path, blob] = _Version(None) if clean is None else _Version(stream.add_blob(clean), lost)
    return sifted
