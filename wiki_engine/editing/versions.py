"""Bring back what the history holds: one page's earlier text, or all that one change replaced."""

from ..base import caller, paths
from ..base.errors import ConflictError, NotFoundError
from ..base.replies import Reply
from ..git.log import SHORT_ID, Commit, FileChange, PageVersion, changes_of, last_path, page_versions
from ..git.repository import blob_id, readable
from ..pages.links import without_destinations
from ..pages.merge import merge_bytes
from ..store.change import Change
from ..store.journal import safe_file
from ..store.store import Store
from . import lists
from .history import ChangedFile, described, exact_versions, find_page

UNDO = "Undo: "  # begins the reason of a commit that takes another back


class RollbackReply(Reply):
    path: str
    hash: str
    changed: bool
    version: str | None


class UndoReply(Reply):
    pages: list[str]
    changes: list[ChangedFile]
    dry_run: bool
    version: str | None


def rollback(
    store: Store, path: str, version: str | None = None, *, expect: str | None = None, reason: str | None = None
) -> RollbackReply:
    """Bring back an earlier text of a page, even a deleted one, as a new commit.

    Args:
        path: The page.
        version: An id from history; left out, the text before the last change.
        expect: The hash from read; a changed page is refused.
        reason: Why, for the history.
    """
    with store.change("") as change:
        store.commit_waiting()
        path, versions = exact_versions(store.history, path)
        if paths.is_page(path):
            store.seen.check(change.get(path), expect, is_blind=False)
        commit, data = _earlier_text(store, path, versions, version)
        change.reason = reason or f"Roll {path} back to {commit[:SHORT_ID]}"
        restored = change.write(path, data)
    return {"path": path, "hash": restored.hash, "changed": change.is_applied, "version": change.version}


def _earlier_text(store: Store, path: str, versions: list[PageVersion], version: str | None) -> tuple[str, bytes]:
    if versions and not version:
        last, is_deleted = last_path(store.history, path)
        if is_deleted and last != path:  # it was edited under its later name
            versions = page_versions(store.history, last)
    blobs = {each.commit.id: each.change.new for each in versions}
    if version:
        commit = store.history.find(version).id
        candidates = [(commit, blobs.get(commit, f"{commit}:{path}"))]
    else:
        candidates = list(blobs.items())[1:]
    for commit, blob in candidates:
        if blob and (data := store.history.contents(blob)[0]) is not None:
            return commit, data
    which = f"in version {version}" if version else "in an earlier version"
    raise NotFoundError(f"{path} did not exist {which}. See `history` for the versions that it has.")


def undo(
    store: Store, version: str, *, path: str | None = None, dry_run: bool = False, reason: str | None = None
) -> UndoReply:
    """Take back one whole change, such as a move or a maintenance run, as a new commit.

    Args:
        version: An id from history.
        path: Take back only what it did to this page.
        dry_run: Only say which files would be changed or deleted.
        reason: Why, for the history.
    """
    with store.change("") as change:
        store.commit_waiting()
        commit = store.history.find(version)
        if not commit.parents:
            raise ConflictError("That version starts the history, so there is nothing before it to go back to.")
        undone = _plan_undo(store, change, commit, path)
        change.reason = reason or UNDO + commit.reason
        touched = sorted(change.changed_files())
        if dry_run:
            change.discard()
    return {"pages": touched, "changes": undone, "dry_run": dry_run, "version": change.version}


def _plan_undo(store: Store, change: Change, commit: Commit, path: str | None) -> list[ChangedFile]:
    done = _part_of(store, commit, path) if path else changes_of(store.history, commit)
    is_move = any(each.moved_from for each in done)
    if path and is_move:
        done = _whole_move(store, commit)
    done = [each for each in done if _is_in_the_wiki(change, each)]
    blobs = store.history.blobs(*(blob for each in done for blob in (each.old, each.new)))
    undone = [_take_back(store, change, each, blobs[each.old], blobs[each.new]) for each in done]
    if is_move or not path:
        undone += [_move_back(store, change, old, new) for old, new in commit.unkept_moves.items()]
    planned = set(change.files)
    lists.follow_change(store, change)  # every change ends with this; here it is early, so that a dry run shows it
    for listing in filter(change.differs, sorted(change.files.keys() - planned)):
        before, after = _present(store, change, listing), change.files[listing]
        undone.append(described(FileChange(listing, _id(before), _id(after)), after))
    return [each for each in undone if each]


def _is_in_the_wiki(change: Change, done: FileChange) -> bool:
    if not paths.is_of_a_kept_kind(done.path):
        return False  # a remote's own file, which never reached this disk
    for path in filter(None, (done.path, done.moved_from)):
        if reason := change.why_left_out(path):
            caller.notify(f"{readable(path)} stays as it is: it is left out of the wiki, because {reason}.")
            return False
    return True


def _part_of(store: Store, commit: Commit, path: str) -> list[FileChange]:
    """What a commit did to one page, under the name that the page has today."""
    path, versions = find_page(store, path)
    for each in versions:
        if each.commit.id == commit.id:
            if each.change.path == path:
                return [done for done in changes_of(store.history, commit) if path in (done.path, done.moved_from)]
            return [each.change._replace(path=path, moved_from=None)]
    raise NotFoundError(f"That version did not change {path}. See `history` for the versions that it has.")


def _whole_move(store: Store, commit: Commit) -> list[FileChange]:
    """A move goes back with the links that followed it. What a person saved at the same time stays."""
    done = changes_of(store.history, commit)
    if not (commit.is_by_hand or commit.is_by_git):
        return done
    blobs = store.history.blobs(*(blob for each in done for blob in (each.old, each.new)))

    def prose(blob: str | None) -> str | None:
        return None if (data := blobs[blob]) is None else without_destinations(data.decode(errors="replace"))

    return [each for each in done if each.moved_from or prose(each.old) == prose(each.new)]


def _take_back(
    store: Store, change: Change, done: FileChange, before: bytes | None, after: bytes | None
) -> ChangedFile | None:
    """Edits that were made since are kept. Returns None if the file is as it was before, already."""
    old_path = done.moved_from or done.path
    present = _present(store, change, done.path)
    if present == before and not done.moved_from:
        return None
    restored = before
    if present != after:
        restored = None
        if before is not None and after is not None and present is not None and paths.is_page(done.path):
            restored = merge_bytes(after, present, before)
        if restored is None:
            raise ConflictError(f"{done.path} has changed since that version. Roll its pages back one by one instead.")
    if done.moved_from:
        _check_vacant(store, old_path, done.path)
    if restored is None or done.moved_from:
        change.delete(done.path)
    if restored is not None:
        change.write(old_path, restored)
    undone = FileChange(old_path, _id(present), _id(restored), moved_from=done.path if done.moved_from else None)
    return described(undone, present if restored is None else restored)


def _move_back(store: Store, change: Change, old: str, new: str) -> ChangedFile | None:
    """Return a file that a change moved, and that the history does not keep."""
    if new in change.files or (data := _present(store, change, new)) is None:
        return None
    _check_vacant(store, old, new)
    change.delete(new)
    change.write(old, data)
    return described(FileChange(old, _id(data), _id(data), moved_from=new), data)


def _present(store: Store, change: Change, path: str) -> bytes | None:
    return change.raw(path) if safe_file(store.folder, path).is_file() else None


def _check_vacant(store: Store, old: str, new: str) -> None:
    file = safe_file(store.folder, old)
    if file.exists() and not file.samefile(store.folder / new):
        raise ConflictError(f"Another file is at {old} by now, so {new} cannot go back. Move that one away first.")


def _id(data: bytes | None) -> str | None:
    return None if data is None else blob_id(data)
