"""The one list of migrations: what must be done once to a wiki that an earlier version stored.

A migration's number is its place in the list, so add a row at the end and never take one out. Each runs under the
wiki's lock, before the pages are indexed. It also runs on a new wiki, and again after a kill, so it must look at what
is there. None changes a page.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

from ..base.saving import save_whole
from ..git.packing import pack_if_due

if TYPE_CHECKING:
    from .store import Store

_DONE = "migrated"  # a file with the number of the last migration that was finished


def _pack_loose_history(store: "Store") -> None:
    """The first release never packed, so its history may hold years of loose objects."""
    if store.history.exists:
        pack_if_due(store.history, if_backlog=True)


MIGRATIONS: list[Callable[["Store"], None]] = [
    _pack_loose_history,  # 1
]


def migrate(store: "Store") -> None:
    if _last_done(store) >= len(MIGRATIONS):
        return
    with store.db.lock():
        done = _last_done(store)
        for number, migration in enumerate(MIGRATIONS[done:], done + 1):
            migration(store)
            save_whole(store.settings.durable / _DONE, b"%d\n" % number)


def _last_done(store: "Store") -> int:
    try:
        return int((store.settings.durable / _DONE).read_bytes())
    except (FileNotFoundError, ValueError):
        return 0
