"""The operation that brings the index up to date."""

from ..base.replies import Reply
from ..index.queries import meta
from ..index.queries.records import sizes
from ..store.store import Store
from .surroundings import Surroundings, describe_surroundings


class Indexed(Reply, Surroundings):
    pages: int
    passages: int
    links: int
    problems: int
    added: int
    changed: int
    removed: int
    embedded: int
    waiting: int  # passages that the transformer has yet to see


def index(store: Store, *, rebuild: bool = False, wait: bool = False) -> Indexed:
    """Bring the index up to date with the pages. Every answer does this itself; call it to wait for the vectors.

    Args:
        rebuild: Start from nothing.
        wait: Also wait for the transformer's vectors.
    """
    db, vectors = store.db, store.vectors
    if rebuild:
        db.reset()
    db.open()
    vectors.retry()
    embedded_before = vectors.embedded
    if not meta.is_filled(db):
        vectors.embedder()  # so that a first index can embed as it goes
    counts = store.catch_up(thorough=True)
    vectors.fill()
    if not vectors.problem:
        if wait:
            vectors.transformer.fill_all()
        else:
            vectors.transformer.fill_if_few()
            vectors.transformer.fill_facts()
    vectors.tell()
    size = sizes(db)
    reply = Indexed(
        pages=size.pages,
        passages=size.passages,
        links=size.links,
        problems=size.problems,
        added=counts["added"],
        changed=counts["changed"],
        removed=counts["removed"],
        embedded=vectors.embedded - embedded_before,
        waiting=vectors.transformer.waiting(),
    )
    if counts or not size.pages:  # otherwise it is no news, and `status` still tells it
        describe_surroundings(store, reply)
    return reply
