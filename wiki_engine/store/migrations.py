"""The one list of migrations: what must be done once to a wiki that an earlier version stored.

A migration's number is its place in the list, so add a row at the end and never take one out. Each runs under the
wiki's lock, before the pages are indexed. It also runs on a new wiki, and again after a kill, so it must look at what
is there. One that has to change a page does so in a change of its own, which indexes them. Before them all,
`layout.settle` has moved the history to its durable folder.
"""

import json
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

from ..base import caller
from ..base.saving import save_whole
from ..git.history import Label
from ..git.log import MOVED_NOTE
from ..git.packing import pack_if_due
from ..git.run import GitError
from ..index.session_state import BOOKMARKS, Bookmark
from .project_git.ignore_files import is_tracked

if TYPE_CHECKING:
    from .store import Store

_DONE = "migrated"  # a file with the number of the last migration that was finished
_UPGRADE = caller.Caller("nexus-wiki")


def _pack_loose_history(store: "Store") -> None:
    """The first release never packed, so its history may hold years of loose objects."""
    if store.history.exists:
        pack_if_due(store.history, if_backlog=True)


def _commit_the_queue(store: "Store") -> None:
    """While git was locked, the second release queued trees in the history. Now commits wait in the journal alone."""
    history, file = store.history, store.history.directory / "queue"
    if not file.exists():
        return
    with history.committing():
        queue = json.loads(file.read_bytes())
        while queue:
            tree, actor, reason, merged, is_agent, body = queue.pop(0)
            history.git("read-tree", tree)
            history.commit(Label(actor, reason, merged, is_agent, json.loads(body.removeprefix(MOVED_NOTE) or "{}")))
            history.put(file.name, json.dumps(queue))
    file.with_name("queue-index").unlink(missing_ok=True)
    file.unlink()


def _type_the_notes_on_sessions(store: "Store") -> None:
    """The second release kept them as JSON. What it had read of a log stays read, so that no deleted turn returns."""
    notes = store.usage.notes()
    for session, (_, last_active, *_) in json.loads(notes.get("sessions", "{}")).items():
        if f"bookmark {session}" in notes:
            store.usage.put(BOOKMARKS, Bookmark(session, steps=sys.maxsize, until=last_active))
    for key in notes:
        if key == "sessions" or key.startswith(("given ", "bookmark ")):
            store.usage.drop_note(key)


def _take_private_pages_off_the_lists(store: "Store") -> None:
    """Earlier releases listed them too, and the project's git may commit a list before anything else changes it."""
    if store.settings.is_in_git and store.history.exists and is_tracked(store.settings):
        with caller.acting_as(_UPGRADE), store.change("Take private pages off the lists"):
            pass  # every change ends with that


MIGRATIONS: list[Callable[["Store"], None]] = [
    _pack_loose_history,  # 1
    _commit_the_queue,  # 2
    _type_the_notes_on_sessions,  # 3
    _take_private_pages_off_the_lists,  # 4
]


def migrate(store: "Store") -> None:
    if caller.current.get() is _UPGRADE or _last_done(store) >= len(MIGRATIONS):
        return
    with store.db.lock():
        done = _last_done(store)
        for number, migration in enumerate(MIGRATIONS[done:], done + 1):
            try:
                migration(store)
            except GitError:
                return  # the next commit fails too, and says why
            save_whole(store.settings.durable / _DONE, b"%d\n" % number)


def _last_done(store: "Store") -> int:
    try:
        return int((store.settings.durable / _DONE).read_bytes())
    except (FileNotFoundError, ValueError):
        return 0
