"""Read a history: its commits, what each changed, and where pages moved."""

import json
import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from ..base.caller import names_a_person
from ..base.dates import stamp
from ..base.paths import is_indexed
from ..pages.frontmatter import read_header
from ..pages.links import without_destinations
from .authors import BY_HAND, GITS_EMAIL, WIKI_EMAIL
from .repository import BRANCH, NO_OBJECT, PLAIN_FILE, Repository

SHORT_ID = 12
MOVED_NOTE = "Moved: "  # in a commit's body, before the moves of files that the history does not keep
COMMON_LINE = 20  # a line that more of a commit's new pages hold says nothing of where any came from
MOST_ARGUMENTS = 100  # paths; Windows limits the length of a command
_FIELDS = ("%H", "%P", "%at", "%an", "%ae", "%cn", "%ce", "%s", "%b")


class Commit(NamedTuple):
    id: str
    parents: list[str]
    seconds: int
    author: str
    email: str
    committer: str
    committer_email: str
    reason: str
    body: str

    @property
    def time(self) -> str:
        return stamp(datetime.fromtimestamp(self.seconds, UTC))

    @property
    def is_merge(self) -> bool:
        return len(self.parents) > 1

    @property
    def is_agent(self) -> bool:
        return self.email == WIKI_EMAIL and not names_a_person(self.author)

    @property
    def is_by_a_wiki(self) -> bool:
        """As opposed to plain git, in a clone of the remote."""
        return self.committer_email == WIKI_EMAIL

    @property
    def is_by_git(self) -> bool:
        """Whether it records what the project's git did to the pages."""
        return self.email == GITS_EMAIL

    @property
    def is_by_hand(self) -> bool:
        return self.committer == BY_HAND or not self.is_by_a_wiki

    @property
    def unkept_moves(self) -> dict[str, str]:
        """The files that this commit's change moved, though the history does not keep them."""
        try:
            noted = json.loads(self.body.partition(MOVED_NOTE)[2])
        except ValueError:
            return {}
        return {old: new for old, new in noted.items() if isinstance(new, str)} if isinstance(noted, dict) else {}


class FileChange(NamedTuple):
    path: str
    old: str | None  # the blob before, if there was a file
    new: str | None
    mode: str = PLAIN_FILE
    moved_from: str | None = None


def read_commits(repository: Repository, *arguments: str, revisions: Iterable[str] = (BRANCH,)) -> list[Commit]:
    """Commits, newest first. The arguments are those of `git log`."""
    feed = "".join(f"{revision}\n" for revision in revisions).encode()
    shape = ("-z", "--no-follow", "--encoding=UTF-8", f"--format={'%x00'.join(_FIELDS)}")
    fields = repository.git("log", *shape, "--stdin", *arguments, feed=feed).decode(errors="replace").split("\0")
    commits = []
    for start in range(0, len(fields) - 1, len(_FIELDS)):
        commit, parents, seconds, *texts = fields[start : start + len(_FIELDS)]
        commits.append(Commit(commit, parents.split(), int(seconds or 0), *texts))
    return commits


def read_changes(
    repository: Repository, commits: Sequence[Commit], *only: str, parent: int = 0
) -> list[list[FileChange]]:
    """What each commit changed since one of its parents, in `only` some paths if any are given."""
    feed = "".join(
        f"{commit.id} {commit.parents[parent]}\n" if commit.parents else f"{commit.id}\n" for commit in commits
    )
    flags = ("--stdin", "-r", "-z", "--root", "--always", "--no-renames")
    return parse_changes(repository.git("diff-tree", *flags, "--", *only, feed=feed.encode())) if commits else []


def parse_changes(output: bytes) -> list[list[FileChange]]:
    changes: list[list[FileChange]] = []
    fields = iter(output.split(b"\0")[:-1])
    for field in fields:
        if field.startswith(b":"):
            _, mode, old, new, _ = field.decode().split()
            changes[-1].append(FileChange(os.fsdecode(next(fields)), _blob(old), _blob(new), mode))
        else:  # the id of the next commit
            changes.append([])
    return changes


def blobs_by_path(git: Callable[..., str], paths: Collection[str], *revisions: str) -> dict[str, set[str]]:
    """The blobs that these files have been in some commits and their ancestors, of any repository."""
    shape = ("--raw", "-z", "--format=", "--no-abbrev", "--no-renames", "--no-show-signature", "--no-follow")
    only = paths if len(paths) <= MOST_ARGUMENTS else ["."]
    printed = (
        git("log", *shape, "-m", "--root", "--relative", "--full-history", *revisions, "--", *only) if paths else ""
    )
    found = defaultdict(set)
    for blob, path in re.findall(r":\d+ \d+ \w+ (\w+) \w\0([^\0]+)", printed):
        found[path].add(blob)
    return dict(found)


def versions_in(repository: Repository, paths: Collection[str], commit: str = BRANCH) -> dict[str, set[str]]:
    return blobs_by_path(lambda *arguments: os.fsdecode(repository.git(*arguments)), paths, commit)


def _blob(blob: str) -> str | None:
    return None if blob == NO_OBJECT else blob


def with_moves(repository: Repository, changes: list[FileChange]) -> list[FileChange]:
    """The same changes, with each deletion and addition that are really one move made one."""
    gone = {change.path: change.old for change in changes if change.old and not change.new}
    added = {change.path: change.new for change in changes if change.new and not change.old}
    if not gone or not added:
        return changes
    origins = _same_content(gone, added)
    taken = set(origins.values())
    origins |= _alike_content(
        repository,
        {path: blob for path, blob in gone.items() if path not in taken and is_indexed(path)},
        {path: blob for path, blob in added.items() if path not in origins and is_indexed(path)},
    )
    taken = set(origins.values())
    return [
        change._replace(old=gone[origin], moved_from=origin) if (origin := origins.get(change.path)) else change
        for change in changes
        if change.path not in taken
    ]


def _same_content(gone: dict[str, str], added: dict[str, str]) -> dict[str, str]:
    """Each added file's origin. Of files with equal content, those whose paths end alike go together."""
    by_blob = defaultdict(list)
    for path in sorted(gone, key=_backwards, reverse=True):
        by_blob[gone[path]].append(path)
    origins = {}
    for path in sorted(added, key=_backwards):
        if twins := by_blob[added[path]]:
            origins[path] = twins.pop()
    return origins


def _backwards(path: str) -> list[str]:
    return path.split("/")[::-1]


def _alike_content(repository: Repository, gone: dict[str, str], added: dict[str, str]) -> dict[str, str]:
    """Each added page's origin: a deleted one that shares half of its text, whatever their links lead to."""
    if not gone or not added:
        return {}
    blobs = repository.blobs(*gone.values(), *added.values())
    lines = {path: _telling_lines(blobs[blob] or b"") for path, blob in (gone | added).items()}
    sizes = {path: sum(map(len, held)) for path, held in lines.items()}
    holders = defaultdict(list)
    for path in added:
        for line in lines[path]:
            holders[line].append(path)
    candidates = []
    for old in gone:
        shared: Counter[str] = Counter()
        for line in lines[old]:
            if len(holders[line]) <= COMMON_LINE:
                shared.update(dict.fromkeys(holders[line], len(line)))
        for new, size in shared.items():
            if (likeness := size / max(sizes[old], sizes[new])) >= 1 / 2:
                candidates.append((likeness, _backwards(old)[0] == _backwards(new)[0], old, new))
    origins: dict[str, str] = {}
    taken = set()
    for _, _, old, new in sorted(candidates, reverse=True):
        if new not in origins and old not in taken:
            origins[new] = old
            taken.add(old)
    return origins


def _telling_lines(data: bytes) -> set[str]:
    """Frontmatter is much the same in every fact, so it counts only where a page has nothing else."""
    text = without_destinations(data.decode(errors="replace"))
    body = text[read_header(text).body :]
    return {line.strip() for line in (body.strip() or text).split("\n")} - {""}


class PageVersion(NamedTuple):
    commit: Commit
    change: FileChange


def page_versions(repository: Repository, path: str, later: frozenset[str] = frozenset()) -> list[PageVersion]:
    """The commits that changed a page, newest first, through its moves. Those in `later` are passed over."""
    commits = read_commits(repository, "--full-history", "--date-order", "--", path)
    commits = [commit for commit in commits if commit.id not in later]
    # A merge that took the page as the other side had it did not change it.
    merges = [commit for commit in commits if commit.is_merge]
    from_other_side = read_changes(repository, merges, path, parent=-1)
    idle = {merge.id for merge, changes in zip(merges, from_other_side, strict=True) if not changes}
    versions = []
    for commit, changes in zip(commits, read_changes(repository, commits, path), strict=True):
        change = next((change for change in changes if change.path == path), None)
        if change is None or commit.id in idle:
            continue
        if not change.old and commit.parents and not commit.is_merge:
            change = next(each for each in changes_of(repository, commit) if each.path == path)
        versions.append(PageVersion(commit, change))
        if change.moved_from:
            # The old name may have been edited on another machine meanwhile, or have gone to another page since.
            since = repository.git("rev-list", "--ancestry-path", f"{commit.id}..{BRANCH}").decode().split()
            versions += page_versions(repository, change.moved_from, later | {commit.id, *since})
            return sorted(versions, key=lambda version: -version.commit.seconds)
    return versions


def changes_of(repository: Repository, commit: Commit) -> list[FileChange]:
    """All that one commit changed, with its moves."""
    return with_moves(repository, read_changes(repository, [commit])[0])


def last_path(repository: Repository, path: str) -> tuple[str, bool]:
    """Where the page that last had this path went, after any number of moves, and whether it was deleted there."""
    seen = set()
    while path not in seen and not repository.resolve(f"{BRANCH}:{path}")[0]:
        seen.add(path)
        for deletion in read_commits(repository, "-n1", "--full-history", "--diff-filter=D", "-s", "--", path):
            path = next((change.path for change in changes_of(repository, deletion) if change.moved_from == path), path)
    return path, path in seen
