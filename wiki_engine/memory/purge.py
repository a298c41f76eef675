"""Erase a page from the files, the index, the use counts and every commit."""

import re
from collections.abc import Iterator

from ..pages import caller, paths
from ..pages.errors import InvalidError, NotFoundError
from ..store.history import BRANCH, History
from ..store.store import Reply, Store
from . import lists

_MESSAGE = b"A change to a purged page\n"


def purge(store: Store, path: str, *, confirm: bool = False) -> Reply:
    """Erase a page for good, from the files, the index, the use counts and the history. This cannot be undone.

    Args:
        path: The page's exact path; it may be deleted already.
        confirm: Go ahead.
    """
    path = paths.page_path(path)
    if not confirm:
        raise InvalidError(f"Purging {path} cannot be undone. Confirm it to go ahead, or use `forget`, which can.")
    with store.db.lock():
        store.catch_up(thorough=True)
        names = {name for version in store.history.versions(path, 10**6) for name in version["paths"]}
        if not names:
            raise NotFoundError(f"There is no page {path}, now or in the history. Give its exact path.")
        # An earlier name may be another page's by now.
        names = {path} | {name for name in names if not (store.folder / name).exists()}
        linking = store.db.column("select distinct source from links where target = ? order by 1", path)
        with store.change("Purge a page") as change:
            change.delete(path)
            for listing in set(lists.existing(store)) - {path}:
                lists.refresh(store, change, listing)
        _rewrite(store.history, names)
        for name in names:
            store.usage.erase(name)
        store.db.reset()  # deleted rows would linger in the file's free pages
        store.catch_up()
    caller.notify("Copies elsewhere are not touched: remotes, other machines, backups, and other pages that quote it.")
    return {"path": path, "still_linked_from": linking}


def _rewrite(history: History, names: set[str]) -> None:
    """Replay the history without the page, its lines in generated lists, or the messages of its commits."""
    stream = history.git("fast-export", "--signed-tags=strip", "--reencode=no", BRANCH)
    targets = b"|".join(re.escape(name[:-3].encode()) for name in names)
    listed = re.compile(rb"^- \[\[(?:" + targets + rb")(?:\|[^\]\n]*)?\]\] <!-- auto -->\r?\n", re.M)
    spelled = {form for name in names for form in (name.encode(), _quoted(name))}
    kept: list[bytes] = []
    message_at = 0
    for line, data in _commands(stream):
        if data is not None:
            message_at = len(kept)
            data = listed.sub(b"", data)
            kept.append(b"data %d\n%s" % (len(data), data))
        elif (change := re.fullmatch(rb"(?:M \d+ \S+|D) (.*)\n", line)) and change[1] in spelled:
            kept[message_at] = b"data %d\n%s" % (len(_MESSAGE), _MESSAGE)
        else:
            kept.append(line)
    history.git("fast-import", "--force", "--quiet", feed=b"".join(kept))
    for ref in history.git("for-each-ref", "--format=%(refname)").decode().split():
        if ref != BRANCH:
            history.git("update-ref", "-d", ref)
    (history.directory / "FETCH_HEAD").unlink(missing_ok=True)
    history.git("read-tree", BRANCH)
    history.git("reflog", "expire", "--expire=now", "--all")
    history.git("gc", "--quiet", "--prune=now")


def _quoted(name: str) -> bytes:
    return b'"' + name.replace('"', '\\"').encode() + b'"'


def _commands(stream: bytes) -> Iterator[tuple[bytes, bytes | None]]:
    """Each line of a fast-export stream, with its payload if it is a `data` command."""
    cursor = 0
    while cursor < len(stream):
        line = stream[cursor : stream.index(b"\n", cursor) + 1]
        cursor += len(line)
        size = int(line[5:]) if line.startswith(b"data ") else None
        yield line, None if size is None else stream[cursor : cursor + size]
        cursor += size or 0
