"""The operations on a page's history."""

from difflib import unified_diff

from ..pages import paths
from ..pages.errors import ConflictError, NotFoundError
from ..pages.fields import Limit
from ..pages.merge import merge_bytes
from ..store.store import Reply, Store
from .text import check_version


def history(store: Store, path: str | None = None, *, limit: Limit = 20, diff: bool = False) -> Reply:
    """Show who changed a page, when and why, newest first; without a path, the whole wiki's changes.

    Args:
        path: The page; it may be deleted.
        limit: Most versions.
        diff: Show what each version changed.
    """
    store.commit_waiting()
    path = path and paths.page_path(path)
    versions = store.history.versions(path, limit)
    if path and not versions:
        versions = store.history.versions(path := store.locate(path), limit)
    for version in versions:
        changed = version["paths"]
        if diff:
            pairs = [(changed[0], changed[-1])] if path and changed else [(name, name) for name in changed[:20]]
            version["diff"] = "".join(_diff(store, version["id"], *pair) for pair in pairs)
        version.update(paths=changed[:20], changed=len(changed))
    return {"versions": versions} | ({"path": path} if path else {})


def _diff(store: Store, commit: str, old_path: str, path: str) -> str:
    blobs = store.history.contents(f"{commit}^:{old_path}", f"{commit}:{path}")
    old, new = ((blob or b"").decode(errors="replace").splitlines() for blob in blobs)
    return "".join(f"{line}\n" for line in unified_diff(old, new, old_path, path, lineterm=""))


def rollback(
    store: Store, path: str, version: str | None = None, *, expect: str | None = None, reason: str | None = None
) -> Reply:
    """Bring back an earlier text of a page, even a deleted one, as a new commit.

    Args:
        path: The page.
        version: An id from history; left out, the text before the last change.
        expect: The hash from read; a changed page is refused.
        reason: Why, for the history.
    """
    path = paths.page_path(path)
    with store.change("") as change:
        store.commit_waiting()
        page = change.get(path)
        check_version(store, path, page, expect, is_blind=False)
        versions = store.history.versions(path, 1000)
        names = {entry["id"]: entry["paths"][-1] for entry in versions if entry["paths"]}
        for commit in [store.history.find(version)[:12]] if version else list(names)[1:]:
            if (data := store.history.contents(f"{commit}:{names.get(commit, path)}")[0]) is not None:
                break
        else:
            which = f"in version {version}" if version else "in an earlier version"
            raise NotFoundError(f"{path} did not exist {which}. See `history` for the versions that it has.")
        change.reason = reason or f"Roll {path} back to {commit}"
        restored = change.write(path, data)
    return {"path": path, "hash": restored.hash}


def undo(store: Store, version: str, *, reason: str | None = None) -> Reply:
    """Take back one whole change, such as a move or a maintenance run, as a new commit.

    Args:
        version: An id from history.
        reason: Why, for the history.
    """
    with store.change("") as change:
        store.commit_waiting()
        commit = store.history.find(version)
        if not store.history.resolve(f"{commit}^")[0]:
            raise ConflictError("That version starts the history, so there is nothing before it to go back to.")
        entry = store.history.versions(None, 1, commit, ("-m", "--first-parent"))[0]  # a merge lists its pages too
        changed = entry["paths"]
        blobs = store.history.contents(*(f"{commit}{side}:{path}" for path in changed for side in ("^", "")))
        for path, before, after in zip(changed, blobs[::2], blobs[1::2], strict=True):
            page = change.get(path)
            if (page and page.data) != after:
                before = merge_bytes(after, page.data, before) if page and after and before else None
                if before is None:
                    raise ConflictError(
                        f"{path} has changed since that version. Roll its pages back one by one instead."
                    )
            change.delete(path) if before is None else change.write(path, before)
        change.reason = reason or f"Undo: {entry['reason']}"
    return {"pages": changed, "version": change.version}
