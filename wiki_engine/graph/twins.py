"""Twins: two pages on the same thing. They are only nominated; `move` with `merge` makes them one."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ..base import paths
from ..index import where
from ..index.database import Database
from ..index.queries import links, meta, namesakes, passages
from ..index.queries.records import Record
from ..index.vectors.storage import page_vectors
from ..pages.page import Page, aliases_in
from ..store.store import Store
from ..text.terms import content_stems, term_hash
from .likeness import Comparison, Evidence, Profile, run_together
from .mentions import NOT_ON_A_THING, is_about_a_thing, is_standing_page


class Odds(NamedTuple):
    """Log-odds that two pages are twins, fitted by logistic regression on the first half of tools/bench/twins.py."""

    base: float
    weights: Evidence
    meaning: float

    def chance(self, evidence: Evidence, meaning: float = 0) -> float:
        weighed = sum(weight * value for weight, value in zip(self.weights, evidence, strict=True))
        return 1 / (1 + math.exp(-self.base - weighed - self.meaning * meaning))


BY_WORDS = Odds(-10.7, Evidence(6.4, 6.0, -12.7, 3.3, 4.2, 8.8, -2.3, -1.2), meaning=0)
WITH_VECTORS = Odds(-8.9, Evidence(6.5, 5.5, -13.8, 3.8, 3.3, 6.0, -2.5, -1.1), meaning=2.1)
WORTH_A_LOOK = 0.13  # the chance from which a pair is reported
FEWEST_SHARED_TERMS = 12  # for twins by their texts alone; two jottings are easily alike by chance
CLEAR_LEAD = 0.15  # in the cosine of two pages' vectors, over that of their other neighbours
# A new page is compared with this many pages of each kind: with like names, with like words, and any at all.
POOL = 15
_SOUGHT_WORDS, _SOUGHT_POSTINGS = 16, 3000


class Twins(NamedTuple):
    lesser: Record  # the one with less text, to fold into the other
    greater: Record
    chance: float
    reason: str


def all_twins(db: Database, current: Iterable[Record], is_wanted: Callable[[str], bool] = bool) -> list[Twins]:
    """Among the current pages, the twins of those whose paths are wanted."""
    pages = list(filter(is_about_a_thing, current))
    wanted = [position for position, page in enumerate(pages) if is_wanted(page.path)]
    return _Search(db, pages).twins_of(wanted, has_vectors=bool(meta.vector_width(db))) if wanted else []


def twins_of_new(store: Store, new: Record, page: Page) -> list[Twins]:
    """The twins of one page, among a few that the index picks out. No model is loaded, so that writing stays quick."""
    pool = store.current().pages(_likely_twins(store.db, page) & ~where.with_ids([new.id]), "path")
    others = list(filter(is_about_a_thing, pool))
    return _Search(store.db, [new, *others]).twins_of([0], has_vectors=False) if others else []


def _likely_twins(db: Database, page: Page) -> where.PageFilter:
    called = [page.title, paths.stem(page.path), *page.aliases]
    name_stems = list(dict.fromkeys(content_stems(" ".join([*called, *map(run_together, called)]))))[:_SOUGHT_WORDS]
    named = namesakes.pages_named_with(db, [term_hash(stem) for stem in name_stems], POOL)
    counts = Counter(content_stems(page.body[: namesakes.COMPARED_BYTES]))
    # Without a look at the index, a word's length is the best guess at its rarity.
    sought = sorted(counts, key=lambda stem: -counts[stem] * len(stem))[:_SOUGHT_WORDS]
    expression = passages.any_of(passages.frequencies(db, sought), _SOUGHT_POSTINGS)
    worded = passages.matching(db, expression, ~where.of_type(*NOT_ON_A_THING) & ~where.at_paths([page.path]), POOL)
    return where.with_ids(named + namesakes.scattered_pages(db, POOL)) | where.holding_passages(worded)


class _Search:
    """Among some pages, each known by its position."""

    def __init__(self, db: Database, pages: Sequence[Record]) -> None:
        self._db, self._pages = db, pages
        self._vectors: dict[int, np.ndarray] = {}
        self._related: set[frozenset[str]] = set()  # by a typed edge or a rejection, which says that they are two
        linked_from = defaultdict(set)
        for source, target, relation in links.whole_page_links(db, [page.path for page in pages]):
            if not is_standing_page(source):
                linked_from[target].add(source)
            if relation != "link":
                self._related.add(frozenset((source, target)))
        terms = namesakes.opening_terms(db, [page.id for page in pages])
        self._comparison = Comparison(
            [Profile(p.path, _called(p), terms.get(p.id, b""), frozenset(linked_from[p.path])) for p in pages]
        )

    def twins_of(self, positions: Iterable[int], has_vectors: bool) -> list[Twins]:
        """The likeliest first."""
        pairs = {(min(one, other), max(one, other)) for one in positions for other in self._comparison.candidates(one)}
        judged = [self._judged(one, other, has_vectors) for one, other in sorted(pairs)]
        return sorted(filter(None, judged), key=lambda twins: -twins.chance)

    def _judged(self, one: int, other: int, has_vectors: bool) -> Twins | None:
        lesser, greater = sorted((self._pages[one], self._pages[other]), key=lambda page: (page.terms, page.path))
        if frozenset((lesser.path, greater.path)) in self._related or _are_of_a_series(lesser, greater):
            return None
        evidence = self._comparison.evidence(one, other)
        chance = BY_WORDS.chance(evidence)
        if has_vectors and WITH_VECTORS.chance(evidence, meaning=1) >= WORTH_A_LOOK:  # else they need not be read
            meaning = self._lead_in_meaning(one, other)
            chance = chance if meaning is None else WITH_VECTORS.chance(evidence, meaning)
        if chance < WORTH_A_LOOK or self._comparison.wording.is_translation(one, other):
            return None
        are_named_alike = evidence.same_name or evidence.longer_name
        if not are_named_alike and self._comparison.wording.shared_terms(one, other) < FEWEST_SHARED_TERMS:
            return None
        return Twins(lesser, greater, chance, _reason(evidence))

    def _lead_in_meaning(self, one: int, other: int) -> float | None:
        """From -1 to 1: how much nearer one of them is to the other than to its neighbours. None without vectors."""
        between = self._cosine(one, other)
        if not between:
            return None
        closest = []
        for page, twin in ((one, other), (other, one)):
            rivals = self._comparison.wording.neighbours(page).keys() - {twin}
            closest.append(max((self._cosine(page, rival) for rival in rivals), default=between))
        return min(max((between - min(closest)) / CLEAR_LEAD, -1), 1)

    def _cosine(self, one: int, other: int) -> float:
        for page in (one, other):
            if page not in self._vectors:
                self._vectors[page] = page_vectors(self._db, [self._pages[page].id])[0]
        return float(self._vectors[one] @ self._vectors[other])


def _called(page: Record) -> list[str]:
    return [page.title, paths.stem(page.path), *aliases_in(page.props)]


def _are_of_a_series(one: Record, other: Record) -> bool:
    """Pages of two projects are meant to be apart, and so are `Release 1.2` and `Release 1.3`."""
    if one.project and other.project and one.project != other.project:
        return True
    numbers = [re.findall(r"\d+", paths.stem(page.path)) for page in (one, other)]
    return all(numbers) and numbers[0] != numbers[1]


def _reason(evidence: Evidence) -> str:
    if evidence.same_name:
        return "they share a name"
    return "their names and texts are alike" if evidence.longer_name else "their texts are alike"
