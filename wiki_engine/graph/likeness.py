"""What suggests that two pages are about one thing: their names and their wording. A page is known by its position."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain, combinations, product
from typing import NamedTuple

import numpy as np

from ..text.terms import STOP_WORDS, analyse, content_stems, rarity, stem, term_hash, words

TELLING_TERMS = 20  # of a page, by which its neighbours are looked for
MOST_HOLDERS = 40  # a term that tells about more pages than this finds no neighbours
NEIGHBOURS = 4
UNSEEN_PAGES = 10  # added to the count of pages, so that in a small wiki a word that two share is still rare
CHANCE_COSINE = 0.1  # about what any page has with its nearest; it stands in where there is none
NAME_HOLDERS = 2  # a name that more pages have, such as `index`, is a convention and names no thing
FAMILY = 4  # a name that is part of this many pages' names is theirs in common, as `Import` or the product's own
LONGEST_NAME = 8  # words
# A company is the same with one of these after its name.
_COMPANY_WORDS = frozenset(content_stems("inc ltd llc plc gmbh corp corporation group labs technologies systems ai"))
_STOP_TERMS = np.frombuffer(analyse(" ".join(STOP_WORDS))[1], np.uint32)

Name = frozenset[str]  # its stems, in any order


class Kinship(NamedTuple):
    """How two pages' names stand to each other. One at most is above 0: by the share of words that they both have."""

    same_name: float = 0  # a name or an alias
    longer_name: float = 0  # one only has more words: `Dr Ada Park`, or `Sync notes`
    sibling_names: float = 0  # they name things of one family: `Import from Bear` and `… from Craft`, or `Sync Pro`


class Wordings:
    """Each page's terms, weighed by how rare they are among these pages."""

    def __init__(self, texts: Sequence[bytes]) -> None:
        counted = [np.unique(np.frombuffer(text, np.uint32), return_counts=True) for text in texts]
        every_term = np.concatenate([terms for terms, _ in counted])
        vocabulary, numbered, holders = np.unique(every_term, return_inverse=True, return_counts=True)
        by_holders = [rarity(count + 1, len(texts), UNSEEN_PAGES, unseen_holders=0) for count in range(len(texts))]
        rarities = np.array(by_holders)[holders - 1] * ~np.isin(vocabulary, _STOP_TERMS)
        self._terms = np.split(numbered, np.cumsum([len(terms) for terms, _ in counted])[:-1])
        self._weights: list[np.ndarray] = []
        self._telling: list[list[int]] = []
        self._told_of: dict[int, list[int]] = defaultdict(list)
        for page, (terms, (_, counts)) in enumerate(zip(self._terms, counted, strict=True)):
            weights = (1 + np.log(counts)) * rarities[terms]
            self._weights.append(weights / (np.linalg.norm(weights) or 1))
            is_shared = (holders[terms] > 1) & (weights > 0)
            self._telling.append(terms[is_shared][np.argsort(-weights[is_shared])[:TELLING_TERMS]].tolist())
            for term in self._telling[page]:
                self._told_of[term].append(page)
        self._spread = np.zeros(len(vocabulary))  # blank between calls
        self._neighbours = cache(self._find_neighbours)

    def _cosines(self, page: int, others: Iterable[int]) -> dict[int, float]:
        self._spread[self._terms[page]] = self._weights[page]
        found = {other: float(self._spread[self._terms[other]] @ self._weights[other]) for other in others}
        self._spread[self._terms[page]] = 0
        return found

    def shared_terms(self, one: int, other: int) -> int:
        return len(np.intersect1d(self._terms[one][self._weights[one] > 0], self._terms[other], assume_unique=True))

    def _find_neighbours(self, page: int) -> dict[int, float]:
        """The few pages that share most of its telling terms, with their cosines."""
        holders = (self._told_of[term] for term in self._telling[page])
        shared = Counter(chain.from_iterable(pages for pages in holders if len(pages) <= MOST_HOLDERS))
        del shared[page]
        return self._cosines(page, sorted(shared, key=shared.__getitem__, reverse=True)[:NEIGHBOURS])

    def nearest(self, page: int) -> list[int]:
        """One page, or none."""
        return sorted(self._neighbours(page), key=self._neighbours(page).__getitem__)[-1:]

    def lead(self, one: int, other: int) -> float:
        """From 0 to 1. It is over a half if each is nearer to the other than to any third page."""
        near = [*self._neighbours(one).items(), *self._neighbours(other).items()]
        rival = max([CHANCE_COSINE, *(cosine for page, cosine in near if page not in (one, other))])
        cosine = self._cosines(one, [other])[other]
        return cosine / (cosine + rival)


class Namings:
    """What each page is called: its title, its file's name and its aliases. `texts` are the pages' hashed terms."""

    def __init__(self, called: Sequence[Iterable[str]], texts: Sequence[bytes]) -> None:
        self._own_names, self._texts = [list(dict.fromkeys(own)) for own in called], texts
        self._names: list[dict[Name, str]] = []  # each with its last stem
        self._spellings: list[set[Name | str]] = []  # its names, and each of them without spaces
        self._spelled: dict[Name | str, list[int]] = defaultdict(list)
        self._using: dict[str, set[int]] = defaultdict(set)  # for each stem, the pages that have it in a name
        for page, own in enumerate(self._own_names):
            self._names.append(
                {frozenset(name): name[-1] for name in map(_stems, own) if 0 < len(name) <= LONGEST_NAME}
            )
            self._spellings.append({*self._names[page], *filter(None, map(run_together, own))})
            for spelling in self._spellings[page]:
                self._spelled[spelling].append(page)
            for root in chain.from_iterable(self._names[page]):
                self._using[root].add(page)

    def namesakes(self, page: int) -> list[int]:
        """The pages with one of its names, or with one of them less a word."""
        shorter = [frozenset(part) for name in self._names[page] for part in combinations(name, len(name) - 1)]
        return [other for spelling in [*self._spellings[page], *shorter] for other in self._called(spelling)]

    def _called(self, spelling: Name | str) -> list[int]:
        pages = self._spelled.get(spelling, [])
        return pages if len(pages) <= NAME_HOLDERS else []

    def kinship(self, one: int, other: int) -> Kinship:
        """The closest between any of their names."""
        if any(map(self._called, self._spellings[one] & self._spellings[other])):
            return Kinship(same_name=1)
        found = [Kinship()]
        for ours, theirs in product(self._names[one], self._names[other]):
            if ours < theirs or theirs < ours:
                found.append(
                    self._extension(ours, theirs, other) if ours < theirs else self._extension(theirs, ours, one)
                )
            elif ours != theirs:
                found.append(Kinship(sibling_names=len(ours & theirs) / len(ours | theirs)))
        return max(found)

    def _extension(self, name: Name, longer: Name, page: int) -> Kinship:
        """Words at the end of a page's name make it another thing if its text speaks of them."""
        added, overlap = longer - name, len(name) / len(longer)
        goes_on = self._names[page][longer] in added
        if goes_on and added <= _COMPANY_WORDS:
            return Kinship(same_name=1)
        if len(set.intersection(*(self._using[root] for root in name))) >= FAMILY:
            return Kinship()
        in_names = analyse(" ".join(self._own_names[page]))[1]  # which are among its terms too
        if goes_on and any(self._texts[page].count(term) > in_names.count(term) for term in map(term_hash, added)):
            return Kinship(sibling_names=overlap)
        return Kinship(longer_name=overlap)


def run_together(name: str) -> str:
    """So that `OpenAI` meets `open-ai`."""
    return re.sub(r"[\s_.-]+", "", name.casefold())


def _stems(name: str) -> list[str]:
    """A last letter tells `Model S` from `Model T`, though it is a stop word."""
    said = words(name)
    return [stem(word) for word in said if word not in STOP_WORDS or (len(word) == 1 and word == said[-1])]
