"""The pairs of believed facts that repeat or contradict each other."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations
from typing import Literal, NamedTuple

from ..index.links import are_marked_unrelated
from ..index.records import Record, first_passages
from ..pages.kinds import KINDS
from ..pages.wording import proof, wording_of
from ..store.authority import Verdict, judge
from ..store.store import Store

Relation = Literal["same", "updates", "conflicts"]
LARGEST_GROUP = 20  # of facts with the same words, only this many are compared, each with each


class Disagreement(NamedTuple):
    relation: Relation
    verdict: Verdict


def statements(store: Store, pages: list[Record]) -> dict[str, str]:
    """The text of each page that is a fact of one passage, by its path."""
    facts = [page for page in pages if page.type in KINDS and page.passages == 1]
    texts = first_passages(store.db, (page.id for page in facts))
    return {page.path: texts[page.id] for page in facts if texts[page.id]}


def disagreements(store: Store, believed: list[Record]) -> Iterator[Disagreement]:
    """First those that their words show beyond doubt, then those that the pages name."""
    seen = set()
    for one, other, relation in _by_wording(store, believed):
        seen.add(frozenset((one.path, other.path)))
        yield Disagreement(relation, judge(store.db, one, other, store.now))
    current = store.current()
    for page in believed:
        for other in current.opponents(page):
            pair = frozenset((page.path, other.path))
            if pair not in seen:
                seen.add(pair)
                yield Disagreement("conflicts", judge(store.db, page, other, store.now))


def _by_wording(store: Store, believed: list[Record]) -> Iterator[tuple[Record, Record, Relation]]:
    texts = statements(store, believed)
    groups = defaultdict(list)
    for page in believed:
        if page.path in texts:
            groups[page.project, page.text("subject"), wording_of(texts[page.path]).key].append(page)
    for group in groups.values():
        for one, other in combinations(group[:LARGEST_GROUP], 2):
            relation = proof(texts[one.path], texts[other.path])
            if relation and not are_marked_unrelated(store.db, one.path, other.path):
                yield one, other, relation
