"""Twins: two pages on the same thing. They are only nominated; `move` with `merge` makes them one."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..index import links, namesakes, passages, where
from ..index.database import Database
from ..index.records import Record, records
from ..index.vectors import page_vectors
from ..pages import paths
from ..pages.frontmatter import as_list
from ..pages.kinds import KINDS
from ..pages.page import Page
from ..pages.terms import content_stems, term_hash
from ..store.store import Store
from .likeness import Comparison, Evidence, Profile
from .mentions import is_standing_page


class Odds(NamedTuple):
    """Log-odds that two pages are twins, fitted by logistic regression on the first half of tools/bench/twins.py."""

    base: float
    weights: Evidence
    meaning: float

    def chance(self, evidence: Evidence, meaning: float = 0) -> float:
        weighed = sum(weight * value for weight, value in zip(self.weights, evidence, strict=True))
        return 1 / (1 + math.exp(-self.base - weighed - self.meaning * meaning))


BY_WORDS = Odds(-11.8, Evidence(6.7, 6.6, -12.8, 0.8, 3.9, 11.7, -3.8), meaning=0)
WITH_VECTORS = Odds(-10.0, Evidence(7.0, 6.3, -14.0, 2.5, 2.5, 8.4, -4.3), meaning=2.3)
WORTH_A_LOOK = 0.13  # the chance from which a pair is reported
FEWEST_SHARED_TERMS = 12  # for twins by their texts alone; two jottings are easily alike by chance
CLEAR_LEAD = 0.15  # in the cosine of two pages' vectors, over that of their other neighbours
# A new page is compared with this many pages of each kind: with like names, with like words, and any at all.
POOL = 15
_SOUGHT_WORDS, _SOUGHT_POSTINGS = 16, 3000

_RECORDS = (*KINDS, "session", "event", "source", "diary", "skill", "canvas", "base")
_MADE_FROM_OTHERS = ("origin", "derived_from", "conflict_of")
_DATED = re.compile(r"\d{4}-(?:\d\d|[WQ]\d)")


class Twins(NamedTuple):
    lesser: Record  # the one with less text, to fold into the other
    greater: Record
    reason: str


def is_about_a_thing(page: Record) -> bool:
    """Facts, records of a day and copies of sources may well share their subject with another page."""
    if page.type in _RECORDS or is_standing_page(page.path) or _DATED.match(paths.stem(page.path)):
        return False
    return not any(name in page.props for name in _MADE_FROM_OTHERS)


def all_twins(db: Database, current: Iterable[Record]) -> list[Twins]:
    search = _Search(db, list(filter(is_about_a_thing, current)))
    return search.twins_of(search.pages, has_vectors=bool(db.get("width")))


def twins_of_new(store: Store, page: Page) -> list[Twins]:
    """The twins of one page, among a few that the index picks out. No model is loaded, so that writing stays quick."""
    new = store.current().record(page.path)
    if new is None or not is_about_a_thing(new):
        return []
    pool = records(store.db, _likely_twins(store.db, page) | where.with_ids([new.id]), "path")
    search = _Search(store.db, [other for other in pool if is_about_a_thing(other) and store.current().holds(other)])
    return search.twins_of([profile for profile in search.pages if profile.path == page.path], has_vectors=False)


def _likely_twins(db: Database, page: Page) -> where.PageFilter:
    called = [page.title, paths.stem(page.path), *page.aliases]
    run_together = [re.sub(r"[\s_.-]+", "", name) for name in called]
    name_stems = list(dict.fromkeys(content_stems(" ".join(called + run_together))))[:_SOUGHT_WORDS]
    named = namesakes.pages_named_with(db, [term_hash(stem) for stem in name_stems], POOL)
    counts = Counter(content_stems(page.body[: namesakes.COMPARED_BYTES]))
    # Without a look at the index, a word's length is the best guess at its rarity.
    sought = sorted(counts, key=lambda stem: -counts[stem] * len(stem))[:_SOUGHT_WORDS]
    expression = passages.any_of(passages.frequencies(db, sought), _SOUGHT_POSTINGS)
    worded = passages.matching(db, expression, ~where.of_type(*_RECORDS) & ~where.at_paths([page.path]), POOL)
    return where.with_ids(named + namesakes.scattered_pages(db, POOL)) | where.holding_passages(worded)


class _Search:
    def __init__(self, db: Database, pages: Sequence[Record]) -> None:
        self._db = db
        self._related: set[frozenset[str]] = set()  # by a typed edge or a rejection, which says that they are two
        linked = defaultdict(set)
        for source, target, relation in links.whole_page_links(db, [page.path for page in pages]):
            linked[source].add(target)
            if relation != "link":
                self._related.add(frozenset((source, target)))
        terms = namesakes.opening_terms(db, [page.id for page in pages])
        self.pages = {
            Profile(page.path, _called(page), _counted(terms.get(page.id, b"")), frozenset(linked[page.path])): page
            for page in pages
        }
        self._comparison = Comparison(list(self.pages))

    def twins_of(self, profiles: Iterable[Profile], has_vectors: bool) -> list[Twins]:
        found = []
        weighed = set(self._related)
        for one in profiles:
            for other in self._comparison.candidates(one):
                pair = frozenset((one.path, other.path))
                if pair not in weighed and (twins := self._judged(one, other, has_vectors)):
                    found.append(twins)
                weighed.add(pair)
        return found

    def _judged(self, one: Profile, other: Profile, has_vectors: bool) -> Twins | None:
        lesser, greater = sorted((self.pages[one], self.pages[other]), key=lambda page: (page.terms, page.path))
        if _are_of_a_series(lesser, greater):
            return None
        evidence = self._comparison.evidence(one, other)
        are_named_alike = evidence.same_name or evidence.longer_name
        if not are_named_alike and self._comparison.shared_terms(one, other) < FEWEST_SHARED_TERMS:
            return None
        chance = BY_WORDS.chance(evidence)
        if has_vectors and WITH_VECTORS.chance(evidence, meaning=1) >= WORTH_A_LOOK:  # else they need not be read
            meaning = self._lead_in_meaning(one, other)
            chance = chance if meaning is None else WITH_VECTORS.chance(evidence, meaning)
        return Twins(lesser, greater, _reason(evidence)) if chance >= WORTH_A_LOOK else None

    def _lead_in_meaning(self, one: Profile, other: Profile) -> float | None:
        """From -1 to 1: how much nearer one of them is to the other than to its neighbours. None without vectors."""
        leads = []
        for page, twin in ((one, other), (other, one)):
            rivals = [rival for rival in self._comparison.neighbours(page) if rival is not twin]
            vectors = page_vectors(self._db, [self.pages[profile].id for profile in (page, twin, *rivals)])
            with_twin, *with_rivals = vectors[1:] @ vectors[0]
            if not with_twin:
                return None
            leads.append(float(with_twin - max(with_rivals, default=with_twin)))
        return min(max(max(leads) / CLEAR_LEAD, -1), 1)


def _called(page: Record) -> list[str]:
    return [page.title, paths.stem(page.path), *as_list(page.props.get("aliases") or page.props.get("alias"))]


def _counted(hashes: bytes) -> Counter[int]:
    return Counter(memoryview(hashes).cast("I"))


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
