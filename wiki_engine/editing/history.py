"""Show the history of a page, or of the whole wiki."""

import posixpath
from collections.abc import Iterator
from typing import Literal, NotRequired

from ..base import dates, paths
from ..base.errors import NotFoundError
from ..base.fields import Limit, Offset
from ..base.replies import Reply, TypedDict
from ..git.history import History
from ..git.log import SHORT_ID, Commit, FileChange, PageVersion, last_path, page_versions, read_changes, with_moves
from ..git.repository import readable
from ..pages.page import Page
from ..store.store import Store
from ..text.diff import unified

FILES_SHOWN = 20  # of each version in a list
Kind = Literal["added", "changed", "deleted", "moved"]


class ChangedFile(TypedDict):
    path: str
    change: Kind
    title: str
    moved_from: NotRequired[str]


class Version(TypedDict):
    id: str
    time: str
    actor: str
    is_agent: bool
    by_hand: bool
    is_first: bool
    reason: str
    paths: list[str]
    changed: int
    touched: int  # files in the whole version, also where one page was asked for
    changes: list[ChangedFile]
    diff: NotRequired[str]


class HistoryReply(Reply):
    versions: list[Version]
    total: int
    actors: list[str]
    path: NotRequired[str]
    moved_to: NotRequired[str]
    deleted: NotRequired[bool]


def history(
    store: Store,
    path: str | None = None,
    *,
    limit: Limit = 20,
    diff: bool = False,
    offset: Offset = 0,
    actor: str | None = None,
    since: str | None = None,
    change: Kind | None = None,
    version: str | None = None,
) -> HistoryReply:
    """Show who changed a page, when and why, newest first; without a path, the whole wiki's changes.

    Args:
        path: The page; it may be deleted or moved.
        limit: Most versions.
        diff: Show what each version changed.
        offset: Versions to skip.
        actor: Only this name's versions, or those of `agents` or `people`.
        since: Only versions from this time on.
        change: Only versions that did this to a file.
        version: Only this one, with all of its files.
    """
    store.commit_waiting()
    own: dict[str, FileChange] = {}
    if path:
        path, of_page = find_page(store, path)
        own = {each.commit.id: each.change for each in of_page}
        commits = [each.commit for each in of_page]
    else:
        commits = store.history.commits("--date-order")
    actors = sorted({commit.author for commit in commits}, key=str.casefold)
    if version:
        wanted = store.history.find(version).id
        if not (commits := [commit for commit in commits if commit.id == wanted]):
            raise NotFoundError(f"Version {version} is not in this history. Take an id from `history`.")
    start = dates.parse_time(since).timestamp() if since else 0
    commits = [commit for commit in commits if commit.seconds >= start and (not actor or _is_by(commit, actor))]
    if change:
        commits = _that_did(store.history, commits, change, own)
    shown = commits[offset : offset + limit]
    versions = [
        _version(store.history, commit, changes, own.get(commit.id), None if version else FILES_SHOWN, diff)
        for commit, changes in zip(shown, read_changes(store.history, shown), strict=True)
    ]
    reply: HistoryReply = {"versions": versions, "total": len(commits), "actors": actors}
    if path:
        reply["path"] = path
        last, is_deleted = last_path(store.history, path) if own else (path, False)
        if is_deleted:
            reply["deleted"] = True
        if last != path:
            reply["moved_to"] = last
    return reply


def find_page(store: Store, path: str) -> tuple[str, list[PageVersion]]:
    """The page or attachment that a request means, though it may be gone, and its versions."""
    exact, versions = exact_versions(store.history, path)
    if versions:
        return exact, versions
    located = store.locate(path)
    return located, page_versions(store.history, located) if store.history.head else []


def exact_versions(history: History, path: str) -> tuple[str, list[PageVersion]]:
    """A page, or else an attachment, by its whole path: what is overwritten is never guessed."""
    as_given = [path] if path.startswith(" ") else []
    spellings = dict.fromkeys([*as_given, paths.page_path(path), paths.inner_path(path)])
    for spelling in spellings if history.head else ():
        if versions := page_versions(history, spelling):
            return spelling, versions
    return paths.page_path(path), []


def _is_by(commit: Commit, actor: str) -> bool:
    wanted = actor.strip().casefold()
    if wanted in ("agents", "people"):
        return commit.is_agent == (wanted == "agents")
    return commit.author.casefold() == wanted


def _that_did(history: History, commits: list[Commit], kind: Kind, own: dict[str, FileChange]) -> list[Commit]:
    if own:
        return [commit for commit in commits if _kind(own[commit.id]) == kind]
    return [
        commit
        for commit, changes in zip(commits, read_changes(history, commits), strict=True)
        if not commit.is_merge and kind in map(_kind, with_moves(history, changes))
    ]


def _version(
    history: History, commit: Commit, raw: list[FileChange], own: FileChange | None, most: int | None, diff: bool
) -> Version:
    changes = every_change = with_moves(history, raw)
    names = [change.path for change in raw]
    if own:
        changes = [change for change in every_change if own.path in (change.path, change.moved_from)]
        names = [own.moved_from, own.path] if own.moved_from else [own.path]
    changes = changes[:most]
    texts = [change for change in changes if paths.is_indexed(change.path)]
    blobs = history.blobs(*(blob for change in texts for blob in (change.old, change.new)))
    version: Version = {
        "id": commit.id[:SHORT_ID],
        "time": commit.time,
        "actor": commit.author,
        "is_agent": commit.is_agent,
        "by_hand": commit.is_by_hand,
        "is_first": not commit.parents,
        "reason": commit.reason,
        "paths": [readable(name) for name in names[:most]],
        "changed": len(names),
        "touched": len(every_change),
        "changes": [described(change, blobs.get(change.new or change.old)) for change in changes],
    }
    if diff:
        version["diff"] = "".join(f"{line}\n" for change in changes for line in _diff(change, blobs))
    return version


def _kind(change: FileChange) -> Kind:
    if change.moved_from:
        return "moved"
    if not change.new:
        return "deleted"
    return "changed" if change.old else "added"


def described(change: FileChange, data: bytes | None) -> ChangedFile:
    """`data` is the file as it was left, or as it last was."""
    path = readable(change.path)
    title = Page(path, data).title if data is not None and paths.is_page(path) else posixpath.basename(path)
    changed: ChangedFile = {"path": path, "change": _kind(change), "title": title}
    if change.moved_from:
        changed["moved_from"] = readable(change.moved_from)
    return changed


def _diff(change: FileChange, blobs: dict[str | None, bytes | None]) -> Iterator[str]:
    if paths.is_indexed(change.path) and change.old != change.new:
        yield f"--- {readable(change.moved_from or change.path)}"
        yield f"+++ {readable(change.path)}"
        yield from unified(_lines(blobs[change.old]), _lines(blobs[change.new]))


def _lines(data: bytes | None) -> list[str]:
    """Split as bytes, for which only a line end ends a line."""
    return [line.decode(errors="replace") for line in (data or b"").splitlines()]
