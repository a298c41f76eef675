"""Find the facts nearest to a statement, by its words and by its meaning, and measure how alike they are.

Facts are few and short, so all of them are held in memory.
"""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from ..index.database import Database
from ..index.queries import facts, meta
from ..index.vectors.storage import WIDTH, unit_rows
from ..index.vectors.tier import MOST_CHANCE, as_read
from ..pages.links import plain
from ..store.store import Store
from ..text.terms import HASH_BYTES, content_stems, rarity, stem, term_hash, words
from .hints import clauses
from .relation import Likeness

BY_WORDS, BY_MEANING = 20, 12  # candidates that are measured exactly
UNSEEN_FACTS = 5  # rarity is reckoned as if there were these many more, or a new wiki would have no rare words
# Averaged word vectors find any two sentences this alike, over what the transformer does.
FIRST_TIER_ZERO = 0.2
ENOUGH_FOR_A_MEDIAN = 10
PATIENCE = 0.5  # seconds that a request spends on facts that came without their vectors, as from an editor
TIE_BREAK = 0.001
CROWD = 10  # nearest facts
COSINE_OVER_OVERLAP = 0.1  # without vectors, the cosine is taken to be this much more than the overlap


class Meaning(NamedTuple):
    vector: np.ndarray
    is_second: bool  # from the transformer, not the first tier


class Neighbour(NamedTuple):
    path: str
    text: str
    likeness: Likeness


@lru_cache(maxsize=20_000)
def terms_of(text: str) -> frozenset[int]:
    """The hashes by which the index knows a text's content words, or all its words if it has no others."""
    text = plain(text)
    stems = content_stems(text) or [stem(word) for word in words(text)]
    return frozenset(int.from_bytes(term_hash(term), "little") for term in stems)


def meanings(store: Store, texts: Sequence[str]) -> list[Meaning | None]:
    """Embed statements with the best model at hand. That can be slow, so do it before taking the lock."""
    vectors = store.vectors
    embedded = vectors.transformer.embed([as_read("", "", "", text) for text in texts]) if texts else None
    is_second = embedded is not None
    if texts and not is_second and (embedder := vectors.embedder()):
        store.embed()
        embedded = vectors.embed(embedder, list(texts))
    if embedded is None:
        return [None] * len(texts)
    return [Meaning(vector, is_second) if vector.any() else None for vector in embedded]


class _Shelf:
    """The indexed facts, by row. It is shared by all threads, and changes only by gaining its vectors.

    Where facts were only added since an `earlier` shelf was made, only those are read.
    """

    def __init__(self, db: Database, earlier: "_Shelf | None" = None) -> None:
        with db.transaction():
            self.fingerprint: str = facts.fingerprint(db)
            old = earlier if earlier and earlier.facts and self.fingerprint.startswith(earlier.fingerprint) else None
            new = facts.fact_rows(db, after=old.facts[-1].id if old else 0)
        first = len(old.facts) if old else 0
        self.facts: list[facts.FactRow] = old.facts + new if old else new
        self.row_of = {fact.path: row for row, fact in enumerate(new, first)}
        self.sizes = np.array([len(fact.terms) // HASH_BYTES for fact in new], np.int64)
        self.is_live = np.array([fact.state in ("canonical", "pending") for fact in new], bool)
        self.projects = np.array([fact.project for fact in new], str)
        self.turning_points = [moment for fact in new for moment in (fact.valid_from, fact.valid_until) if moment]
        terms = np.frombuffer(b"".join(fact.terms for fact in new), np.uint32).astype(np.uint64)
        rows = np.repeat(np.arange(first, len(self.facts), dtype=np.uint64), self.sizes)
        self._postings = np.unique(terms << np.uint64(32) | rows)
        self.matrices: dict[bool, np.ndarray] = {}
        self.first_vectors: dict[bool, np.ndarray] = {}  # of the facts that were there before
        if old:
            self._begin_with(old)
        self.turning_points.sort()
        self._terms = (self._postings >> np.uint64(32)).astype(np.int64)
        self._rows = self._postings.astype(np.uint32)
        self._holders: dict[int, np.ndarray] = {}

    def _begin_with(self, old: "_Shelf") -> None:
        self.row_of = old.row_of | self.row_of
        self.sizes = np.concatenate([old.sizes, self.sizes])
        self.is_live = np.concatenate([old.is_live, self.is_live])
        self.projects = np.concatenate([old.projects, self.projects])
        self.turning_points += old.turning_points
        self._postings = np.insert(old._postings, old._postings.searchsorted(self._postings), self._postings)
        self.first_vectors = old.first_vectors | old.matrices

    def holders(self, term: int) -> np.ndarray:
        """The rows of the facts that hold a term."""
        if term not in self._holders:
            first, end = self._terms.searchsorted((term, term + 1))
            self._holders[term] = self._rows[first:end]
        return self._holders[term]


_latest_shelves: WeakKeyDictionary[Database, _Shelf] = WeakKeyDictionary()


class Neighbours:
    """The facts of one wiki, and those that a change is about to add."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._shelf = store.db.memo("fact shelf", lambda: _Shelf(store.db, _latest_shelves.get(store.db)))
        _latest_shelves[store.db] = self._shelf
        self._paths = [fact.path for fact in self._shelf.facts]
        self._texts = [fact.text for fact in self._shelf.facts]
        self._added_projects: list[str] = []
        self._added_rows: dict[str, int] = {}
        self._added_holders: dict[int, list[int]] = defaultdict(list)
        self._added_vectors: dict[int, np.ndarray] = {}
        self._matrices: dict[bool, np.ndarray] = {}
        self._weights: dict[tuple[int, int], float] = {}

    def add(self, path: str, text: str, meaning: Meaning | None, project: str = "") -> None:
        row = self._added_rows[path] = len(self._paths)
        self._paths.append(path)
        self._texts.append(text)
        self._weights.clear()
        self._added_projects.append(project)
        for term in terms_of(text):
            self._added_holders[term].append(row)
        if meaning:
            self._added_vectors[row] = meaning.vector

    @property
    def is_settled(self) -> bool:
        """Whether no fact waits for its vector, so that what is measured holds until a page changes."""
        self._matrix(self._has_second_vectors)
        return self._store.vectors.is_off or self._has_second_vectors in self._shelf.matrices

    def period(self, moment: float) -> int:
        """A number that changes whenever a fact begins or ends."""
        return bisect_right(self._shelf.turning_points, moment)

    def last_changed(self, count: int) -> list[str]:
        """The paths of the facts, drafts among them, that were last made or edited."""
        live = [fact for fact, is_live in zip(self._shelf.facts, self._shelf.is_live, strict=True) if is_live]
        return [fact.path for fact in sorted(live, key=lambda fact: -fact.modified)[:count]]

    def text(self, path: str) -> str | None:
        row = self._row(path)
        return None if row is None else self._texts[row]

    def _row(self, path: str) -> int | None:
        return self._added_rows.get(path, self._shelf.row_of.get(path))

    def meaning(self, path: str) -> Meaning | None:
        """That of an indexed fact."""
        matrix = self._matrix(self._has_second_vectors)
        vector = matrix[self._shelf.row_of[path]]
        return Meaning(vector, self._has_second_vectors) if vector.any() else None

    def of_fact(self, path: str) -> list[Neighbour]:
        """The live facts nearest to an indexed one, each measured as if that one had rewritten it."""
        row = self._shelf.row_of[path]
        among = self._live_rows(self._shelf.facts[row].project)
        among[row] = False
        return self._nearest(self._texts[row], self.meaning(path), among, is_counted=True)

    def live(self, text: str, meaning: Meaning | None, project: str = "") -> list[Neighbour]:
        """The current and pending facts nearest to a statement, nearest first."""
        return self._nearest(text, meaning, self._live_rows(project))

    def _live_rows(self, project: str) -> np.ndarray:
        """Other projects' facts are left out, or they could crowd out the project's own."""
        among = np.concatenate([self._shelf.is_live, np.ones(len(self._added_projects), bool)])
        if project:
            among &= np.isin(np.concatenate([self._shelf.projects, np.array(self._added_projects, str)]), ["", project])
        return among

    def retired(self, text: str, meaning: Meaning | None) -> list[Neighbour]:
        """The same among the facts that were retired."""
        return self._nearest(text, meaning, self._retired_rows(()))

    def retired_within(self, text: str, least_share: float, also: Sequence[str]) -> list[Neighbour]:
        """The retired facts, and `also` these, of which a text holds at least this share. Meaning is not measured."""
        among, terms = self._retired_rows(also), terms_of(text)
        found = []
        for row in _best(self._shared_weights(terms), among, BY_WORDS) if among.any() else ():
            if self.share_held(self._texts[row], text) >= least_share:
                overlap = self.overlap(terms_of(self._texts[row]), terms)
                found.append(Neighbour(self._paths[row], self._texts[row], Likeness(overlap, 0)))
        return found

    def _retired_rows(self, also: Sequence[str]) -> np.ndarray:
        among = np.zeros(len(self._paths), bool)
        among[: len(self._shelf.facts)] = ~self._shelf.is_live
        among[[self._shelf.row_of[path] for path in also if path in self._shelf.row_of]] = True
        return among

    def share_held(self, fact: str, text: str) -> float:
        """How much of a fact's words a text holds, by their weight."""
        terms = terms_of(fact)
        return self._total(terms & terms_of(text)) / self._total(terms) if terms else 0

    def cosine(self, path: str, meaning: Meaning) -> float:
        """NaN if the fact has no vector."""
        return float(self._cosines(meaning)[self._row(path)])

    def likeliest_first(self, text: str, meaning: Meaning | None, near: list[Neighbour]) -> list[Neighbour]:
        """A finer order for the few facts that a caller is shown, where the transformer is at hand.

        Often one clause of a statement tells what changed, so the nearest clause counts as much as the whole.
        And a fact that is near to many others is near to this one by chance, so its crowd counts against it.
        """
        if not meaning or not meaning.is_second or len(self._paths) <= CROWD:
            return near
        parts = self._store.vectors.transformer.embed(clauses(as_read("", "", "", text)) or [text])
        stored = self._matrix(is_second=True)
        added = [self._added_vectors.get(row, np.zeros(WIDTH)) for row in range(len(stored), len(self._paths))]
        matrix = np.vstack([stored, *added]) if added else stored
        vectors = matrix[[self._row(fact.path) or 0 for fact in near]]
        if parts is None or not vectors.any(axis=1).all():
            return near
        crowds = np.sort(vectors @ matrix.T)[:, -CROWD - 1 : -1].mean(axis=1)
        cosines = (vectors @ meaning.vector + (vectors @ parts.T).max(axis=1) - crowds) / 2
        refined = {
            fact.path: Likeness(fact.likeness.overlap, float(cosine)).nearness
            for fact, cosine in zip(near, cosines, strict=True)
        }
        return sorted(near, key=lambda fact: -refined[fact.path])

    def _nearest(
        self, text: str, meaning: Meaning | None, among: np.ndarray, is_counted: bool = False
    ) -> list[Neighbour]:
        if not among.any():
            return []
        terms = terms_of(text)
        rows = _best(self._shared_weights(terms), among, BY_WORDS)
        if not terms:
            rows = [int(row) for row in np.flatnonzero(among) if self._texts[row] == text]
        cosines = self._cosines(meaning) if meaning else np.full(len(among), np.nan)
        rows += _best(cosines, among, BY_MEANING)
        found = []
        for row in dict.fromkeys(rows):
            overlap = self.overlap(terms_of(self._texts[row]), terms, is_counted)
            cosine = _guessed_cosine(overlap) if math.isnan(cosines[row]) else float(cosines[row])
            found.append(Neighbour(self._paths[row], self._texts[row], Likeness(overlap, cosine)))
        return sorted(found, key=lambda neighbour: -neighbour.likeness.nearness)

    def _shared_weights(self, terms: frozenset[int]) -> np.ndarray:
        """For each fact, the weight of these terms that it holds. Of equals, the shortest fact gets a little more."""
        shared = np.zeros(len(self._paths))
        for term in terms:
            weight = self._weight(term)
            shared[self._shelf.holders(term)] += weight
            if term in self._added_holders:
                shared[self._added_holders[term]] += weight
        shared[: len(self._shelf.facts)] *= 1 + TIE_BREAK / (1 + self._shelf.sizes)
        return shared

    def _weight(self, term: int, uncounted: int = 0) -> float:
        if (weight := self._weights.get((term, uncounted))) is None:
            holders = len(self._shelf.holders(term)) + len(self._added_holders.get(term, ())) - uncounted
            weight = rarity(max(holders, 0), len(self._paths), unseen=UNSEEN_FACTS, unseen_holders=1)
            self._weights[term, uncounted] = weight
        return weight

    def _total(self, terms: frozenset[int]) -> float:
        return sum(map(self._weight, terms))

    def overlap(self, old: frozenset[int], new: frozenset[int], is_counted: bool = False) -> float:
        """The mean of two shares: of both statements' words, and of the old one's alone, since rewrites grow.

        Rarity is as it was before the new statement came, so it is taken out again if it `is_counted`.
        """
        shared = sum(self._weight(term, is_counted) for term in old & new)
        if not shared:
            return 0
        old_weight = shared + self._total(old - new)
        new_weight = shared + sum(self._weight(term, is_counted) for term in new - old)
        return (shared / math.sqrt(old_weight * new_weight) + shared / old_weight) / 2

    def _cosines(self, meaning: Meaning) -> np.ndarray:
        """With each fact, on the transformer's scale; NaN for a fact that has no vector."""
        cosines = np.zeros(len(self._paths))
        matrix = self._matrix(meaning.is_second)
        if matrix.shape[1] == len(meaning.vector):
            cosines[: len(matrix)] = matrix @ meaning.vector
        if self._added_vectors:
            cosines[list(self._added_vectors)] = np.array(list(self._added_vectors.values())) @ meaning.vector
        cosines[cosines == 0] = np.nan
        if meaning.is_second:
            return cosines
        zero = max(FIRST_TIER_ZERO, self._store.vectors.chance)
        if np.isfinite(cosines).sum() >= ENOUGH_FOR_A_MEDIAN:  # a model finds all alike in a language it cannot read
            zero = min(max(zero, float(np.nanmedian(cosines))), MOST_CHANCE)
        return (cosines - zero) / (1 - zero)

    @cached_property
    def _has_second_vectors(self) -> bool:
        if True not in self._shelf.matrices:
            self._store.vectors.transformer.fill_facts(seconds=PATIENCE)
        return self._store.vectors.transformer.has_vectors()

    def _matrix(self, is_second: bool) -> np.ndarray:
        """A unit row for each indexed fact, or zeros. The shelf keeps it once no fact waits for its vector."""
        known = self._shelf.matrices | self._matrices
        if is_second in known:
            return known[is_second]
        db, first = self._store.db, self._shelf.first_vectors.get(is_second, np.zeros(0))
        wanted, after = self._shelf.facts[len(first) :], self._shelf.facts[len(first) - 1].id if len(first) else 0
        if is_second:
            blobs, width = facts.second_tier_vectors(db, after) if self._has_second_vectors else {}, WIDTH
        else:
            blobs = {} if self._store.vectors.is_off else facts.first_tier_vectors(db, after)
            width = meta.vector_width(db) or 1
        matrix = unit_rows([blobs.get(fact.path) for fact in wanted], width)
        matrix = np.vstack([first, matrix]) if len(first) else matrix
        keeper = self._shelf.matrices if len(blobs) == len(wanted) else self._matrices
        keeper[is_second] = matrix
        return matrix


def _guessed_cosine(overlap: float) -> float:
    return min(overlap + COSINE_OVER_OVERLAP, 1) if overlap else 0


def _best(scores: np.ndarray, among: np.ndarray, count: int) -> list[int]:
    """The rows with the highest scores above zero."""
    rows = np.flatnonzero(among & (scores > 0))
    if len(rows) > count:
        rows = rows[np.argpartition(-scores[rows], count)[:count]]
    return [int(row) for row in rows]
