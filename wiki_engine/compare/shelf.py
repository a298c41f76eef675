"""All facts in memory, by row, with their terms and vectors. Facts are few and short, so they fit."""

from __future__ import annotations

from copy import copy
from weakref import WeakKeyDictionary

import numpy as np

from ..index.database import Database
from ..index.queries import facts, meta
from ..index.queries.facts import FactRow
from ..index.vectors.storage import WIDTH, unit_rows
from ..text.terms import HASH_BYTES

_ROW_BITS = 32


class Shelf:
    """It is shared by all threads, and changes only by gaining its vectors."""

    def __init__(self) -> None:
        self.facts: list[FactRow] = []
        self.row_of: dict[str, int] = {}
        self.sizes, self.is_live, self.projects = np.zeros(0, int), np.zeros(0, bool), np.zeros(0, str)
        self.turning_points: list[float] = []  # when a fact begins or ends
        self._postings = np.zeros(0, np.uint64)  # sorted; each is a term's hash, then the row of a fact that holds it
        self._matrices: dict[bool, np.ndarray] = {}  # for each tier, the vectors of the first so many facts

    def plus(self, new: list[FactRow]) -> Shelf:
        """Another shelf, which has these facts too. Nothing is worked out again for the others."""
        more, first = copy(self), len(self.facts)
        sizes = np.array([len(fact.terms) // HASH_BYTES for fact in new], int)
        more.facts = self.facts + new
        more.row_of = self.row_of | {fact.path: row for row, fact in enumerate(new, first)}
        more.sizes = np.append(self.sizes, sizes)
        more.is_live = np.append(self.is_live, np.array([fact.state in ("canonical", "pending") for fact in new], bool))
        more.projects = np.append(self.projects, np.array([fact.project for fact in new], str))
        moments = [moment for fact in new for moment in (fact.valid_from, fact.valid_until) if moment]
        more.turning_points = sorted(self.turning_points + moments)
        terms = np.frombuffer(b"".join(fact.terms for fact in new), np.uint32).astype(np.uint64)
        postings = np.unique(terms << _ROW_BITS | np.arange(first, len(more.facts), dtype=np.uint64).repeat(sizes))
        more._postings = np.insert(self._postings, self._postings.searchsorted(postings), postings)
        more._matrices = dict(self._matrices)
        return more

    def holders(self, term: int) -> np.ndarray:
        """The rows of the facts that hold a term."""
        lowest = np.uint64(term << _ROW_BITS)
        first, end = self._postings.searchsorted(np.array([lowest, lowest | np.uint32(0xFFFFFFFF)]))
        return self._postings[first:end] - lowest

    def has_all_vectors(self, is_second: bool) -> bool:
        return is_second in self._matrices and len(self._matrices[is_second]) == len(self.facts)

    def matrix(self, db: Database, is_second: bool, is_stored: bool) -> np.ndarray:
        """A unit row for each fact, or zeros. The shelf keeps it once no fact waits for its vector."""
        known = self._matrices.get(is_second, np.zeros(0))
        if self.has_all_vectors(is_second):
            return known
        read = facts.second_tier_vectors if is_second else facts.first_tier_vectors
        blobs = read(db, after=self.facts[len(known) - 1].id if len(known) else 0) if is_stored else {}
        wanted, width = self.facts[len(known) :], WIDTH if is_second else meta.vector_width(db) or 1
        matrix = unit_rows([blobs.get(fact.path) for fact in wanted], width)
        matrix = np.vstack([known, matrix]) if len(known) else matrix
        if len(blobs) == len(wanted):
            self._matrices[is_second] = matrix
        return matrix


_latest: WeakKeyDictionary[Database, tuple[str, Shelf]] = WeakKeyDictionary()


def shelf_of(db: Database) -> Shelf:
    """The indexed facts. Where some were only added since the last call, only those are read."""

    def read() -> Shelf:
        with db.transaction():
            fingerprint, (earlier, shelf) = facts.fingerprint(db), _latest.get(db, ("", Shelf()))
            if not fingerprint.startswith(earlier):
                shelf = Shelf()
            shelf = shelf.plus(facts.fact_rows(db, after=shelf.facts[-1].id if shelf.facts else 0))
        _latest[db] = fingerprint, shelf
        return shelf

    return db.memo("fact shelf", read)
