"""Which facts a newer one may have replaced, while nobody has judged.

This is worked out from the index and never written down, so it holds for facts from anywhere: `remember`,
an editor, a sync. A verdict is what gets written: `supersedes`, or `unrelated` where both are true.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from ..index import where
from ..index.current import Current
from ..index.database import Database
from ..index.queries import links
from ..index.queries.records import Record, page_paths, records
from ..pages.frontmatter import as_list
from ..pages.trust import gives_way
from ..store.authority import is_newer, said_order
from ..store.store import Store
from .hints import have_other_verbs, tells_of_a_change
from .neighbours import Meaning, Neighbours
from .relation import LATER, NEWS, REWRITE, UNMEASURED, Fact, Likeness, Relation, relation, rewrite_score, share_a_scope

SHORT = 20  # words; a longer statement that neither rewrites nor tells of a change is near only by its topic
RUNNER_UP = 0.03  # a fact this little behind the nearest is as likely to be the one replaced
NEWER_LOOKED_AT = 5
LAST_CHANGED = 200  # facts that are searched for pairs, so that the queue takes the same time in any wiki


class Comparison(NamedTuple):
    """An older fact, and what a newer one is to it."""

    older: Fact
    newer: Fact
    relation: Relation
    likeness: Likeness

    @property
    def disagrees(self) -> bool:
        return self.relation in ("updates", "conflicts")

    @property
    def is_singled_out(self) -> bool:
        return self.disagrees or self.likeness.stands_out

    @property
    def is_worth_showing(self) -> bool:
        """To a reader, and so to a judge. Of the pairs that are a little less near, about one in twenty is true."""
        if self.is_singled_out or (tells_of_a_change(self.newer.text) and self.likeness.nearness >= NEWS):
            return True
        is_near = len(self.newer.text.split()) <= SHORT and self.likeness.nearness >= LATER
        return is_near and not have_other_verbs(self.older.text, self.newer.text)


def whole_fact(store: Store, page: Record, first_passage: str) -> Fact:
    """Only a page that says nothing else can be proved the same as a statement, so a longer one is read whole."""
    file = store.get(page.path) if page.passages > 1 and not page.problem else None
    return Fact(page, file.body.strip() if file else first_passage)


def in_slot(db: Database, fact: Fact) -> list[str]:
    """The pages with the same subject and attribute, however they are worded."""
    if not fact.slot:
        return []
    return page_paths(db, where.with_property("subject", fact.slot[0]) & where.with_property("attribute", fact.slot[1]))


def compare_with(newer: Fact, older: list[tuple[Fact, Likeness]]) -> list[Comparison]:
    """Compare a fact with those that came before it, keeping their order."""
    scores = [rewrite_score(fact.text, newer.text, likeness) for fact, likeness in older]
    least = max([REWRITE, *scores])  # a rewrite has one original, so only the likeliest can be that
    return [
        Comparison(fact, newer, relation(fact, newer, likeness, is_rewrite=score == least), likeness)
        for (fact, likeness), score in zip(older, scores, strict=True)
    ]


def overtaken_in(store: Store, project: str = "") -> "Overtaken":
    """What it has found is kept between requests, until a page changes or a fact begins or ends."""
    neighbours = Neighbours(store)
    fresh = Overtaken(store, store.current(project=project), neighbours)
    if not neighbours.is_settled:
        return fresh
    on_branches = store.db.memo("facts on branches", lambda: records(store.db, where.ON_A_BRANCH))
    elsewhere = [page.id for page in filter(store.current().is_elsewhere, on_branches)]
    return store.db.memo(f"overtaken {neighbours.period(store.now)} {project} {elsewhere}", lambda: fresh)


class Overtaken:
    def __init__(self, store: Store, current: Current, neighbours: Neighbours) -> None:
        self._store, self._current, self._neighbours = store, current, neighbours
        self._facts: dict[str, Fact | None] = {}
        self._overtaking: dict[str, list[Comparison]] = {}
        self._overtaken: dict[str, list[Comparison]] = {}

    def fact(self, path: str) -> Fact | None:
        """A fact that is current."""
        if path not in self._facts:
            page, text = self._current.record(path), self._neighbours.text(path)
            is_current = page is not None and bool(text) and self._current.holds(page)
            self._facts[path] = whole_fact(self._store, page, text) if page and text and is_current else None
        return self._facts[path]

    def _near(self, fact: Fact) -> Iterator[tuple[Fact, Likeness]]:
        near = {
            path: likeness
            for path, text, likeness in self._neighbours.of_fact(fact.path)
            if likeness.nearness >= NEWS or self._neighbours.is_news(text)
        }
        for path in in_slot(self._store.db, fact):
            near.setdefault(path, UNMEASURED)
        for path, likeness in near.items():
            other = self.fact(path)
            if other and path != fact.path and share_a_scope(fact.page, other.page):
                yield other, likeness

    def _is_before(self, one: Fact, other: Fact) -> bool:
        return is_newer(self._store.db, other.page, one.page)

    def by(self, newer: Fact) -> list[Comparison]:
        """The older facts that this one disagrees with, and the nearest, unless someone has judged them."""
        if newer.path not in self._overtaken:
            older = [(fact, likeness) for fact, likeness in self._near(newer) if self._is_before(fact, newer)]
            compared = [pair for pair in compare_with(newer, older) if pair.relation != "unrelated"]
            nearest = max((pair.likeness.nearness for pair in compared), default=0)
            least = nearest - RUNNER_UP
            likeliest = (pair for pair in compared if pair.is_singled_out or pair.likeness.nearness >= least)
            self._overtaken[newer.path] = list(filter(self._is_open, likeliest))
        return self._overtaken[newer.path]

    def _is_open(self, pair: Comparison) -> bool:
        older, newer = pair.older.page, pair.newer.page
        if pair.relation == "same" or gives_way(newer, older):
            return False
        replaced = links.targets(self._store.db, newer.path, "supersedes")
        if older.path in replaced or links.are_marked_unrelated(self._store.db, older.path, newer.path):
            return False
        # Once it is known what a fact replaced, what else it is near to is no news.
        return pair.disagrees or not replaced

    def of(self, older: Fact) -> list[Comparison]:
        """The newer facts that a reader of this one must see, nearest first."""
        if older.path not in self._overtaking:
            newer = [fact for fact, _ in self._near(older) if self._is_before(older, fact)][:NEWER_LOOKED_AT]
            pairs = [pair for fact in newer for pair in self.by(fact) if pair.older.path == older.path]
            self._overtaking[older.path] = [pair for pair in pairs if pair.is_worth_showing]
        return self._overtaking[older.path]

    def of_foreign(self, older: Fact, meaning: Meaning | None) -> list[Fact]:
        """The same for a fact of another wiki, which no link reaches: a verdict there is a path in `kept_beside`."""
        for near in self._neighbours.live(older.text, meaning)[:1]:
            newer = self.fact(near.path)
            if not newer or said_order(newer.page)[0] <= said_order(older.page)[0] or _were_kept_beside(older, newer):
                continue
            (pair,) = compare_with(newer, [(older, near.likeness)])
            if pair.relation not in ("same", "unrelated") and pair.is_worth_showing:
                return [newer]
        return []

    @cached_property
    def waiting(self) -> list[Comparison]:
        """The pairs that wait for a verdict, the likeliest first."""
        facts = filter(None, map(self.fact, self._neighbours.last_changed(LAST_CHANGED)))
        pairs = [pair for fact in facts for pair in self.by(fact) if pair.is_worth_showing]
        return sorted(pairs, key=lambda pair: (not pair.disagrees, -pair.likeness.nearness, pair.newer.path))


def _were_kept_beside(one: Fact, other: Fact) -> bool:
    noted = [*as_list(one.page.props.get("kept_beside")), *as_list(other.page.props.get("kept_beside"))]
    return one.path in noted or other.path in noted
