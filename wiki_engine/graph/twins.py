"""Twins: two pages on the same thing. They are only nominated; `move` with `merge` makes them one."""

import math
import re
from collections import Counter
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
from .likeness import Namings, Wordings, run_together
from .mentions import NOT_ON_A_THING, is_about_a_thing

# The log-odds that two pages are twins, from tools/fit/twins.py.
ODDS = {"base": -9.65, "same_name": 7.55, "longer_name": 7.65, "sibling_names": -1.45, "lead": 13.25, "linked": -1.9}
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
    return _likely(pairs(db, pages, wanted)) if wanted else []


def twins_of_new(store: Store, new: Record, page: Page) -> list[Twins]:
    """The twins of one page, among a few that the index picks out."""
    pool = store.current().pages(_likely_twins(store.db, page) & ~where.with_ids([new.id]), "path")
    others = list(filter(is_about_a_thing, pool))
    return _likely(pairs(store.db, [new, *others], [0])) if others else []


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


def _likely(weighed: Iterable[tuple[Record, Record, dict[str, float]]]) -> list[Twins]:
    """The likeliest first."""
    found = []
    for lesser, greater, evidence in weighed:
        odds = ODDS["base"] + sum(ODDS[name] * value for name, value in evidence.items())
        if (chance := 1 / (1 + math.exp(-odds))) >= WORTH_A_LOOK:
            alike = "their names and texts are alike" if evidence["longer_name"] else "their texts are alike"
            found.append(Twins(lesser, greater, chance, "they share a name" if evidence["same_name"] else alike))
    return sorted(found, key=lambda twins: -twins.chance)


def pairs(
    db: Database, pages: Sequence[Record], wanted: Iterable[int]
) -> Iterator[tuple[Record, Record, dict[str, float]]]:
    """The pages at the wanted positions, each with its namesakes and its nearest. The one with less text is first."""
    terms = passages.opening_terms(db, [page.id for page in pages])
    texts = [terms.get(page.id, b"") for page in pages]
    wordings = Wordings(texts)
    namings = Namings([[page.title, paths.stem(page.path), *aliases_in(page.props)] for page in pages], texts)
    linked = links.whole_page_links(db, [page.path for page in pages])
    relations = {frozenset(ends): relation for *ends, relation in sorted(linked, key=lambda link: link[2] != "link")}
    near = {
        (min(one, other), max(one, other))
        for one in wanted
        for other in [*namings.namesakes(one), *wordings.nearest(one)]
        if other != one
    }
    for one, other in sorted(near):
        lesser, greater = sorted((pages[one], pages[other]), key=lambda page: (page.terms, page.path))
        relation = relations.get(frozenset((lesser.path, greater.path)))
        # A typed edge or a rejection says that they are two.
        if relation not in (None, "link") or _are_meant_apart(lesser, greater):
            continue
        names = namings.kinship(one, other)
        if names.same_name or names.longer_name or wordings.shared_terms(one, other) >= FEWEST_SHARED_TERMS:
            # Whoever linked one to the other knew of both.
            yield lesser, greater, names._asdict() | {"lead": wordings.lead(one, other), "linked": bool(relation)}


def _are_meant_apart(one: Record, other: Record) -> bool:
    """Pages of two projects are, as are a person and a company, and `Release 1.2` and `Release 1.3`."""
    labels = [(one.project, other.project), (one.text("type").lower(), other.text("type").lower())]
    if any(ours and theirs and ours != theirs for ours, theirs in labels):
        return True
    numbers = [re.findall(r"\d+", page.title) for page in (one, other)]
    in_files = [re.findall(r"\d+", paths.stem(page.path)) for page in (one, other)]
    return numbers[0] != numbers[1] or (all(in_files) and in_files[0] != in_files[1])
