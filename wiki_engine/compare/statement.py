"""Compare a statement with all that the wiki holds, and with what the same change is about to add."""

from collections import defaultdict
from dataclasses import dataclass, field

from ..index.current import is_exception
from ..index.queries import links
from ..index.queries.records import Record
from ..store.change import Change
from ..store.store import Store
from .neighbours import Meaning, Neighbour, Neighbours
from .pairs import Comparison, compare_with, in_slot, whole_fact
from .proof import proof
from .relation import RELATED, UNMEASURED, Fact, Likeness, relation, share_a_scope
from .retired import RetiredFacts


@dataclass
class Compared:
    """What a statement is to other facts, nearest first."""

    twins: list[Fact] = field(default_factory=list)  # current, and say the same
    updated: list[Fact] = field(default_factory=list)  # current, and it surely ends them
    conflicting: list[Fact] = field(default_factory=list)  # current, and it is a likely rewrite
    related: list[Comparison] = field(default_factory=list)  # current, and near
    twin_drafts: list[Fact] = field(default_factory=list)
    rival_drafts: list[Fact] = field(default_factory=list)
    retired_twins: list[Record] = field(default_factory=list)
    retired_echoes: list[Record] = field(default_factory=list)  # it seems to say these again, in other words
    history: list[Record] = field(default_factory=list)  # values that its subject once had


class Comparer:
    def __init__(self, store: Store, change: Change) -> None:
        self._store, self._change = store, change
        self._current = store.current(change)
        self._neighbours = Neighbours(store)
        self._added_in_slot: dict[tuple[str, str] | None, list[str]] = defaultdict(list)

    def add(self, fact: Fact, meaning: Meaning | None) -> None:
        self._neighbours.add(fact.path, fact.text, meaning, fact.page.project)
        if fact.slot:
            self._added_in_slot[fact.slot].append(fact.path)

    def compare_page(self, page: Record) -> tuple[Fact, Compared]:
        """For a fact that is in the index already, such as a draft."""
        fact = whole_fact(self._store, page, self._neighbours.text(page.path) or "")
        return fact, self.compare(fact, self._neighbours.meaning(page.path))

    def compare(self, new: Fact, meaning: Meaning | None) -> Compared:
        in_force, drafts, found = [], [], Compared()
        for old, likeness in self._candidates(new, meaning):
            if old.page.state == "pending":
                drafts.append((old, likeness))
            elif self._current.holds_or_will(old.page):
                in_force.append((old, likeness))
            elif old.page.state != "rolled_back" and relation(old, new, likeness) == "updates":
                found.history.append(old.page)
        for pair in compare_with(new, in_force):
            if pair.relation == "related":
                found.related.append(pair)
            elif pair.relation != "unrelated" and not self._stands_apart(pair):
                lists = {"same": found.twins, "updates": found.updated, "conflicts": found.conflicting}
                lists[pair.relation].append(pair.older)
        for pair in compare_with(new, drafts):
            if pair.relation == "same":
                found.twin_drafts.append(pair.older)
            elif pair.disagrees:
                found.rival_drafts.append(pair.older)
        return found

    def likeliest_first(self, text: str, meaning: Meaning | None, related: list[Comparison]) -> list[Comparison]:
        by_path = {pair.older.path: pair for pair in related}
        near = [Neighbour(path, pair.older.text, pair.likeness) for path, pair in by_path.items()]
        return [by_path[fact.path] for fact in self._neighbours.likeliest_first(text, meaning, near)]

    def add_retired(self, new: Fact, found: Compared) -> None:
        """Look among the retired facts too, for a statement that must not bring one back."""
        retired = RetiredFacts(self._store, self._current, self._neighbours)
        for stated in retired.stated_by(new.text):
            if share_a_scope(stated.page, new.page):
                is_twin = proof(stated.text, new.text) == "same"
                (found.retired_twins if is_twin else found.retired_echoes).append(stated.page)

    def _candidates(self, new: Fact, meaning: Meaning | None) -> list[tuple[Fact, Likeness]]:
        near = self._neighbours.live(new.text, meaning, new.page.project)
        if new.page.text("valid_from"):
            near += self._neighbours.retired(new.text, meaning)
        likenesses = {
            path: likeness
            for path, text, likeness in near
            if max(likeness.overlap, likeness.cosine, likeness.nearness) >= RELATED or text == new.text
        }
        for path in [*in_slot(self._store.db, new), *self._added_in_slot.get(new.slot, [])]:
            likenesses.setdefault(path, UNMEASURED)
        found = []
        for path, likeness in likenesses.items():
            page, text = self._current.record(path), self._neighbours.text(path)
            if page and text and path != new.path and share_a_scope(page, new.page):
                found.append((whole_fact(self._store, page, text), likeness))
        return found

    def _stands_apart(self, pair: Comparison) -> bool:
        """Whether a project's fact is none of a general statement's business: an exception, or a rule of its own."""
        old = pair.older.page
        if not old.project or pair.newer.page.project:
            return False
        if old.type == "rule" and pair.relation == "same":
            return True
        replaced = self._current.replaced_by(self._change.page(old.path))
        return any(is_exception(old, general) for general in map(self._current.record, replaced) if general)

    def are_both_true(self, one: Fact, other: Fact) -> bool:
        """Whether someone has judged so."""
        return links.are_marked_unrelated(self._store.db, one.path, other.path)
