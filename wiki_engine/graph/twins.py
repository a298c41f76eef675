"""Twins: two pages on the same thing. They are only nominated; `move` with `merge` makes them one."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from ..base import paths
from ..index import where
from ..index.database import Database
from ..index.queries import links, passages
from ..index.queries.records import Record
from ..pages.page import Page, aliases_in
from ..store.store import Store
from ..text.terms import content_stems, term_hash
from .likeness import Evidence, Likenesses, Profile, run_together
from .mentions import NOT_ON_A_THING, is_about_a_thing, is_standing_page

# The log-odds that two pages are twins, from tools/fit/twins.py.
BASE, ODDS = -12.2, Evidence(7.5, 7.4, -8.9, 3.5, 6.9, 8.7, -2.4)
WORTH_A_LOOK = 0.3  # the chance from which a pair is reported
FEWEST_SHARED_TERMS = 12  # for twins by their texts alone; two jottings are easily alike by chance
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
    return TwinSearch(db, pages).twins_of(wanted) if wanted else []


def twins_of_new(store: Store, new: Record, page: Page) -> list[Twins]:
    """The twins of one page, among a few that the index picks out."""
    pool = store.current().pages(_likely_twins(store.db, page) & ~where.with_ids([new.id]), "path")
    others = list(filter(is_about_a_thing, pool))
    return TwinSearch(store.db, [new, *others]).twins_of([0]) if others else []


def _likely_twins(db: Database, page: Page) -> where.PageFilter:
    called = [page.title, paths.stem(page.path), *page.aliases]
    name_stems = list(dict.fromkeys(content_stems(" ".join([*called, *map(run_together, called)]))))[:_SOUGHT_WORDS]
    named = passages.pages_named_with(db, [term_hash(stem) for stem in name_stems], POOL)
    counts = Counter(content_stems(page.body[: passages.COMPARED_BYTES]))
    # Without a look at the index, a word's length is the best guess at its rarity.
    sought = sorted(counts, key=lambda stem: -counts[stem] * len(stem))[:_SOUGHT_WORDS]
    expression = passages.any_of(passages.frequencies(db, sought), _SOUGHT_POSTINGS)
    worded = passages.matching(db, expression, ~where.of_type(*NOT_ON_A_THING) & ~where.at_paths([page.path]), POOL)
    return where.with_ids(named + passages.scattered_pages(db, POOL)) | where.holding_passages(worded)


class TwinSearch:
    """Among some pages, each known by its position."""

    def __init__(self, db: Database, pages: Sequence[Record]) -> None:
        self._pages = pages
        self._related: set[frozenset[str]] = set()  # by a typed edge or a rejection, which says that they are two
        linked_from = defaultdict(set)
        for source, target, relation in links.whole_page_links(db, [page.path for page in pages]):
            if not is_standing_page(source):
                linked_from[target].add(source)
            if relation != "link":
                self._related.add(frozenset((source, target)))
        terms = passages.opening_terms(db, [page.id for page in pages])
        self._likenesses = Likenesses(
            [Profile(p.path, _called(p), terms.get(p.id, b""), frozenset(linked_from[p.path])) for p in pages]
        )

    def pairs(self, positions: Iterable[int], least_chance: float = 0) -> Iterator[tuple[Record, Record, Evidence]]:
        """Those worth weighing, each with the page that has less text first."""
        near = {(min(one, other), max(one, other)) for one in positions for other in self._likenesses.candidates(one)}
        for one, other in sorted(near):
            lesser, greater = sorted((self._pages[one], self._pages[other]), key=lambda page: (page.terms, page.path))
            if frozenset((lesser.path, greater.path)) in self._related or _are_meant_apart(lesser, greater):
                continue
            evidence = self._likenesses.evidence(one, other)
            if _chance(evidence) < least_chance:
                continue
            are_named_alike = evidence.same_name or evidence.longer_name
            if are_named_alike or self._likenesses.vocabulary.shared_terms(one, other) >= FEWEST_SHARED_TERMS:
                yield lesser, greater, evidence

    def twins_of(self, positions: Iterable[int]) -> list[Twins]:
        """The likeliest first."""
        likely = self.pairs(positions, WORTH_A_LOOK)
        weighed = (Twins(one, other, _chance(found), _reason(found)) for one, other, found in likely)
        return sorted(weighed, key=lambda twins: -twins.chance)


def _chance(evidence: Evidence) -> float:
    return 1 / (1 + math.exp(-BASE - sum(weight * value for weight, value in zip(ODDS, evidence, strict=True))))


def _called(page: Record) -> list[str]:
    return [page.title, paths.stem(page.path), *aliases_in(page.props)]


def _are_meant_apart(one: Record, other: Record) -> bool:
    """Pages of two projects are, as are a person and a company, and `Release 1.2` and `Release 1.3`."""
    if any(ours and theirs and ours != theirs for ours, theirs in zip(_labels(one), _labels(other), strict=True)):
        return True
    numbers = [re.findall(r"\d+", paths.stem(page.path)) for page in (one, other)]
    return all(numbers) and numbers[0] != numbers[1]


def _labels(page: Record) -> tuple[str, str]:
    return page.project, page.text("type").lower()


def _reason(evidence: Evidence) -> str:
    if evidence.same_name:
        return "they share a name"
    return "their names and texts are alike" if evidence.longer_name else "their texts are alike"
