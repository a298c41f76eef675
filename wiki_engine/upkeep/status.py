"""The operation that reports on the wiki as a whole."""

from ..base.phrases import counted
from ..base.replies import Reply
from ..git.branches import callers_root
from ..git.run import GitError
from ..hosts.connections import connections
from ..hosts.hook_runs import hook_runs
from ..index import where
from ..index.database import sqlite3
from ..index.queries import meta
from ..index.queries.records import count, sizes, type_counts
from ..models import llm
from ..sessions.context.operations import Layer, context
from ..sessions.learn.waiting import count_waiting, how_to_learn
from ..store.store import Store
from ..sync.remote import remembered_remote, without_password
from .jobs.spending import spent_in_all, spent_today
from .surroundings import Surroundings, describe_surroundings

SHOWN_TYPES = 20
WHOLE_CONTEXT = 100_000  # tokens; a budget that cuts nothing


class Status(Reply, Surroundings, total=False):
    """Asked for a layer, it holds only `text`."""

    text: str
    root: str
    folder: str
    history: str  # its git directory
    pages: int
    passages: int
    links: int
    problems: int
    caught_up: int
    types: dict[str, int]
    model: str | None
    unembedded: int
    waiting: int  # passages that the transformer has yet to see
    driver: str
    vector_search: str
    watching: bool
    last_change: str
    pending: int
    context: dict[str, int]
    clients: dict[str, str] | str
    hooks: dict[str, str]
    other_wikis: dict[str, str]
    remote: str
    language_model: str
    learning: str


def status(store: Store, *, layer: Layer | None = None, query: str | None = None, session: str | None = None) -> Status:
    """Show the wiki's size, what is connected, and what is wrong with its set-up. Call it when something seems off.

    Args:
        layer: Instead, show all that this layer of the context holds.
        query: For the layers that depend on one.
        session: For the layers that depend on one.
    """
    counts = store.catch_up(thorough=True)
    if layer:
        return {"text": context(store, query, session=session, max_tokens=WHOLE_CONTEXT, layers=layer)["context_xml"]}
    store.embed()
    db, vectors, size = store.db, store.vectors, sizes(store.db)
    why_no_vectors = db.knn_problem or vectors.problem
    reply: Status = {
        "root": str(store.settings.root),
        "folder": str(store.folder),
        "history": str(store.history.directory),
        "pages": size.pages,
        "passages": size.passages,
        "links": size.links,
        "problems": size.problems,
        "caught_up": counts["added"] + counts["changed"] + counts["removed"],
        "types": type_counts(db, limit=SHOWN_TYPES),
        "model": f"none in use: {vectors.problem}" if vectors.problem else meta.model_name(db),
        "unembedded": vectors.missing(),
        "waiting": vectors.transformer.waiting(),
        "driver": f"{sqlite3.__name__.partition('.')[0]} (SQLite {sqlite3.sqlite_version})",
        "vector_search": f"off: {why_no_vectors}" if why_no_vectors else "sqlite-vec",
        "watching": bool(store.watcher and store.watcher.is_running),
        "last_change": _last_change(store),
        "pending": count(db, where.in_state("pending")),
        "context": context(store, max_tokens=WHOLE_CONTEXT)["layers"],
        "clients": connections(callers_root(store.settings.root)) or "none; `nexus-wiki setup HOST` connects one",
        "hooks": hook_runs(store.settings.root),
        "other_wikis": {name: str(root) for name, root in store.wikis.roots.items()},
        "remote": without_password(remembered_remote(store)),
        "language_model": llm.model_name(store.settings) if llm.is_configured(store.settings) else "",
        "learning": _learning(store),
    }
    describe_surroundings(store, reply)
    return reply


def _learning(store: Store) -> str:
    waiting, today, ever = count_waiting(store), spent_today(store), spent_in_all(store)
    said = [f"{counted(waiting, 'session')} waiting. {how_to_learn(store)}"] if waiting else []
    if ever.calls:
        cap = f" of {most}" if (most := store.settings.llm_calls_per_day) else ""
        said.append(f"Spent today: {today.calls}{cap} calls, about {today.tokens:,} tokens.")
        said.append(f"In all: {counted(ever.calls, 'call')}, about {ever.tokens:,} tokens.")
    return " ".join(said)


def _last_change(store: Store) -> str:
    try:
        commits = store.history.commits("-n1")
    except GitError as error:
        return f"not kept: {error}"
    return next((f"{commit.time} {commit.author}: {commit.reason}" for commit in commits), "none")
