"""The operations on the wiki as a whole: index and status."""

import re

from ..editing.sync import remembered_remote
from ..index import where
from ..index.database import sqlite3
from ..index.records import count, sizes, type_counts
from ..sessions.context import Layer, context
from ..sessions.hosts import connections
from ..store.history import GitError
from ..store.store import Reply, Store


def index(store: Store, *, rebuild: bool = False) -> Reply:
    """Bring the index up to date with the pages. Every answer does this itself; call it to wait for all vectors.

    Args:
        rebuild: Start from nothing.
    """
    if rebuild:
        store.db.reset()
    store.db.open()
    store.vectors.retry()
    before = store.vectors.embedded
    if not store.db.get("files"):
        store.vectors.embedder()  # so that a first index can embed as it goes
    counts = store.catch_up(thorough=True)
    store.vectors.fill()
    store.vectors.tell()
    changes = {name: counts[name] for name in ("added", "changed", "removed")}
    return sizes(store.db)._asdict() | changes | {"embedded": store.vectors.embedded - before}


def status(store: Store, *, layer: Layer | None = None, query: str | None = None, session: str | None = None) -> Reply:
    """Show the wiki's size, what is connected, and what is wrong with its set-up. Call it when something seems off.

    Args:
        layer: Instead, show all that this layer of the context holds.
        query: For the layers that depend on one.
        session: For the layers that depend on one.
    """
    counts = store.catch_up(thorough=True)
    if layer:
        return {"text": context(store, query, session=session, max_tokens=100_000, layers=layer)["context_xml"]}
    store.embed()
    db, vectors = store.db, store.vectors
    try:
        last = [f"{v['time']} {v['actor']}: {v['reason']}" for v in store.history.versions(None, 1)]
    except GitError as error:
        last = [f"not kept: {error}"]
    return {
        "root": str(store.settings.root),
        "folder": str(store.folder),
        **sizes(store.db)._asdict(),
        "caught_up": counts.total(),
        "types": type_counts(db, limit=20),
        "model": db.get("model") if not vectors.problem else f"none in use: {vectors.problem}",
        "unembedded": vectors.missing(),
        "driver": f"{sqlite3.__name__.partition('.')[0]} (SQLite {sqlite3.sqlite_version})",
        "vector_search": f"off: {reason}" if (reason := db.knn_problem or vectors.problem) else "sqlite-vec",
        "watching": bool(store.watcher and store.watcher.is_running),
        "last_change": next(iter(last), "none"),
        "pending": count(db, where.in_state("pending")),
        "context": context(store, max_tokens=100_000)["layers"],
        "clients": connections(store.settings.root) or "none; `nexus-wiki setup CLIENT` connects one",
        "other_wikis": {name: str(root) for name, root in store.wikis.roots.items()},
        "remote": re.sub(r"//[^/@]+@", "//", remembered_remote(store)),
        "language_model": store.settings.llm_url and store.settings.llm_model,
    }
