"""The pairs of current pages that wait for a verdict: they repeat, contradict or may replace each other."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations, islice
from typing import TYPE_CHECKING, Literal, NamedTuple

from ..index import where
from ..index.queries.links import are_marked_unrelated, typed_links
from ..index.queries.records import Record, any_page, first_passages, page_paths, record
from ..pages.kinds import KINDS
from ..pages.merge import conflict_original
from ..store.authority import Verdict, judge
from ..store.store import Store
from .proof import proof, wording_of
from .relation import Fact, are_of_one_file, were_said_apart

if TYPE_CHECKING:
    from .pairs import Comparison

Relation = Literal["same", "updates", "conflicts"]
MOST_QUEUED = 30  # pairs that are only near, in the queue at a time
LARGEST_GROUP = 20  # of facts with the same words, only this many are compared, each with each


class Disagreement(NamedTuple):
    relation: Relation
    verdict: Verdict


def statements(store: Store, pages: list[Record]) -> dict[str, str]:
    """The text of each page that is a fact of one passage, by its path."""
    facts = [page for page in pages if page.type in KINDS and page.passages == 1]
    texts = first_passages(store.db, (page.id for page in facts))
    return {page.path: texts[page.id] for page in facts if texts[page.id]}


def disagreements(store: Store, in_force: list[Record]) -> Iterator[Disagreement]:
    """First those that their words show beyond doubt, then those that the pages name, then the likely rewrites."""
    current = store.current()
    pairs = list(_by_wording(store, in_force))
    for page in sorted(in_force, key=lambda page: -page.recorded):
        pairs += [(page, other, "conflicts") for other in current.opponents(page)]
    paths = {page.path for page in in_force}
    for found in _nominated(store):
        if found.disagrees and not paths.isdisjoint((found.older.path, found.newer.path)):
            pairs.append((found.older.page, found.newer.page, "conflicts"))
    seen = set()
    for one, other, relation in pairs:
        pair = frozenset((one.path, other.path))
        if pair not in seen:
            seen.add(pair)
            yield Disagreement(relation, judge(store.db, one, other, store.now))


def _by_wording(store: Store, in_force: list[Record]) -> Iterator[tuple[Record, Record, Relation]]:
    texts = statements(store, in_force)
    groups = defaultdict(list)
    for page in in_force:
        if text := texts.get(page.path):
            groups[page.project, page.text("subject"), wording_of(text).key].append(Fact(page, text))
    for group in groups.values():
        for one, other in combinations(group[:LARGEST_GROUP], 2):
            relation = proof(one.text, other.text)
            if (
                relation
                and not were_said_apart(one, other)
                and not are_of_one_file(one.page, other.page)
                and not are_marked_unrelated(store.db, one.path, other.path)
            ):
                yield one.page, other.page, relation


def may_have_replaced(store: Store) -> "list[Comparison]":
    """The nearest pairs that are in no conflict, best first."""
    current = store.current()
    near = (pair for pair in _nominated(store) if not pair.disagrees)
    return list(
        islice((pair for pair in near if pair.newer.page not in current.opponents(pair.older.page)), MOST_QUEUED)
    )


def _nominated(store: Store) -> "list[Comparison]":
    if not any_page(store.db, where.FACTS):
        return []
    from .pairs import overtaken_in

    return overtaken_in(store).waiting


def sync_conflicts(store: Store) -> list[tuple[Record, Record]]:
    """Each page that was changed in two places at once, with the copy that holds the other version."""
    db = store.db
    originals = {path: conflict_original(path) for path in page_paths(db, where.at_pattern("* (conflict *).md"))}
    originals |= {link.source: link.target for link in typed_links(db, "conflict_of")}
    pairs = [(record(db, original), record(db, copy)) for copy, original in originals.items() if original]
    return [
        (original, copy)
        for original, copy in pairs
        if original and copy and original.path != copy.path and not are_marked_unrelated(db, original.path, copy.path)
    ]
