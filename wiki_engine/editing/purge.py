"""Erase a page from the files, the index, the use counts and every commit."""

import re
from collections.abc import Iterator

from ..beliefs.edits import unlinked
from ..index.links import links_to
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
        names, texts = _past(store.history, path)
        if not names:
            raise NotFoundError(f"There is no page {path}, now or in the history. Give its exact path.")
        links = sorted({(link.source, link.relation) for link in links_to(store.db, path)})
        linking = set()
        with store.change("Purge a page") as change:
            change.delete(path)
            # A fact's file name spells out its words, so the edges that name it go too. Prose is left to its author.
            for source, relation in links:
                if relation == "link" or (page := store.record(source)).problem:
                    linking.add(source)
                else:
                    change.set(source, **{relation: unlinked(store, page, relation, {path})})
            for listing in set(lists.existing(store)) - {path}:
                lists.refresh(store, change, listing)
        vacant = {name for name in names if not (store.folder / name).exists()}  # the rest are other pages' by now
        _rewrite(store.history, path, names, vacant, texts)
        for name in vacant:
            store.usage.erase(name)
        store.db.reset()  # deleted rows would linger in the file's free pages
        store.catch_up()
    caller.notify("Copies elsewhere are not touched: remotes, other machines, backups, and other pages that quote it.")
    return {"path": path, "still_linked_from": sorted(linking)}


def _past(history: History, path: str) -> tuple[set[str], set[bytes | None]]:
    """Every name and every text that a page has had."""
    held: list[tuple[str, str]] = []
    name, start = path, BRANCH
    while name and (versions := [version for version in history.versions(name, 10**6, start) if version["paths"]]):
        held += [(version["id"], version["paths"][-1]) for version in versions]
        name, start = _moved_from(history, *held[-1]), f"{held[-1][0]}^"
    return {name for _, name in held}, set(history.contents(*(f"{commit}:{name}" for commit, name in held)))


def _moved_from(history: History, commit: str, path: str) -> str:
    """A move can rewrite so much of a short page that git sees one page deleted and another made."""
    version = history.versions(None, 1, commit)[0]
    if version["actor"] == "person":
        return ""
    ids = history.resolve(*(f"{commit}:{name}" for name in version["paths"]))
    gone = [name for name, found in zip(version["paths"], ids, strict=True) if not found]
    tails = (path.split("/", depth)[-1] for depth in range(path.count("/") + 1))
    namesakes = (name for tail in tails for name in gone if f"/{name}".endswith(f"/{tail}"))
    return str(next(namesakes, gone[0] if len(gone) == 1 else ""))


def _rewrite(history: History, path: str, names: set[str], vacant: set[str], texts: set[bytes | None]) -> None:
    """Replay the history without the page, its name in lists and edges, or the messages about it."""
    stream = history.git("fast-export", "--signed-tags=strip", "--reencode=no", BRANCH)
    targets = b"|".join(re.escape(name[:-3].encode()) for name in vacant)
    edge = re.compile(rb'"\[\[(?:' + targets + rb')\]\]"')
    listed = re.compile(rb"^- \[\[(?:" + targets + rb")(?:\|[^\]\n]*)?\]\] <!-- auto -->\r?\n", re.M)
    spelled = {form: name for name in names for form in (name.encode(), _quoted(name))}
    kept: list[bytes] = []
    marks: set[bytes] = set()  # of the page's texts, which tell it from another page that had one of its names
    message_at = 0
    for line, data in _commands(stream):
        if data is not None:
            if data in texts and kept[-1].startswith(b"mark "):
                marks.add(kept[-1][5:-1])
            message_at = len(kept)
            if kept[-1].startswith(b"committer ") and any(name.encode() in data for name in vacant):
                data = _MESSAGE
            data = edge.sub(b'"[[purged]]"', listed.sub(b"", data))
            kept.append(b"data %d\n%s" % (len(data), data))
        elif (change := re.fullmatch(rb"(?:M \d+ (\S+)|D) (.*)\n", line)) and change[2] in spelled:
            is_own = spelled[change[2]] == path or change[1] in marks
            if is_own or not change[1]:
                kept[message_at] = b"data %d\n%s" % (len(_MESSAGE), _MESSAGE)
            kept.append(b"D %s\n" % change[2] if is_own else line)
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
