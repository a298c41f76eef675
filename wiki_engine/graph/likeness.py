"""What suggests that two pages are about one thing: their names, their wording, and the links around them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ..text.terms import STOP_WORDS, analyse, content_stems, rarity

TELLING_TERMS = 20  # of a page, by which its neighbours are looked for
MOST_HOLDERS = 40  # a term that tells about more pages than this finds no neighbours
NEIGHBOURS = 4
UNSEEN_PAGES = 10  # added to the count of pages, so that in a small wiki a word that two share is still rare
NAME_HOLDERS = 2  # a name that more pages have, such as `index`, is a convention and names no thing
FAMILY = 4  # a name that is part of this many pages' names is theirs in common, as `Import` or the product's own
LONGEST_NAME = 8  # words
CHANCE_COSINE = 0.1  # about what any page has with its nearest; it stands in where there is none

Name = frozenset[str]  # its stems, in any order


def _hashes(terms: bytes) -> np.ndarray:
    return np.frombuffer(terms, np.uint32)


_STOP_TERMS = _hashes(analyse(" ".join(STOP_WORDS))[1])


class Vocabulary:
    """Pages are known by their positions in `texts`, each of which is a page's hashed terms."""

    def __init__(self, texts: Sequence[bytes]) -> None:
        counted = [np.unique(_hashes(text), return_counts=True) for text in texts]
        self._terms = [terms for terms, _ in counted]
        vocabulary, holders = np.unique(np.concatenate([_hashes(b""), *self._terms]), return_counts=True)
        by_holders = [rarity(count + 1, len(texts), UNSEEN_PAGES, unseen_holders=0) for count in range(len(texts))]
        rarities = np.array(by_holders)[holders - 1]
        rarities[np.isin(vocabulary, _STOP_TERMS)] = 0
        self._weights: list[np.ndarray] = []
        self._telling: list[list[int]] = []
        self._told_of: dict[int, list[int]] = {}
        for page, (terms, counts) in enumerate(counted):
            known = np.searchsorted(vocabulary, terms)
            weights = (1 + np.log(counts)) * rarities[known]
            self._weights.append((weights / (np.linalg.norm(weights) or 1)).astype(np.float32))
            shared = np.flatnonzero((holders[known] > 1) & (weights > 0))
            self._telling.append(terms[shared[np.argsort(-weights[shared])[:TELLING_TERMS]]].tolist())
            for term in self._telling[page]:
                self._told_of.setdefault(term, []).append(page)
        self._neighbours: dict[int, dict[int, float]] = {}

    def _products(self, one: int, other: int) -> np.ndarray:
        """For each term that both pages have, its two weights multiplied."""
        ours, theirs = self._terms[one], self._terms[other]
        if not len(theirs):
            return np.zeros(0)
        places = theirs.searchsorted(ours) % len(theirs)
        is_shared = theirs[places] == ours
        return np.asarray(self._weights[one][is_shared] * self._weights[other][places[is_shared]])

    def cosine(self, one: int, other: int) -> float:
        for page, neighbour in ((one, other), (other, one)):
            if neighbour in self._neighbours.get(page, ()):
                return self._neighbours[page][neighbour]
        return float(self._products(one, other).sum())

    def shared_terms(self, one: int, other: int) -> int:
        return int(np.count_nonzero(self._products(one, other)))

    def neighbours(self, page: int) -> dict[int, float]:
        """The few pages that share most of its telling terms, with their cosines."""
        if page not in self._neighbours:
            shared: Counter[int] = Counter()
            for term in self._telling[page]:
                if len(self._told_of[term]) <= MOST_HOLDERS:
                    shared.update(self._told_of[term])
            del shared[page]
            self._neighbours[page] = {other: self.cosine(page, other) for other, _ in shared.most_common(NEIGHBOURS)}
        return self._neighbours[page]


class Profile(NamedTuple):
    """A page as far as it is compared."""

    path: str
    called: Sequence[str]  # its title, file name and aliases
    terms: bytes
    linked_from: frozenset[str]  # the pages that link to it as a whole, lists aside


class Evidence(NamedTuple):
    """Each is from 0 to 1."""

    same_name: float  # one name or alias is the other's
    longer_name: float  # one name is the other with more words, by the share that they have in common
    sibling_names: float  # the names share some words and differ in others, as `Import from Bear` and `… from Craft`
    wording: float  # the cosine of their words
    lesser_lead: float  # over a half if, in wording, each is nearer to the other than to any third page
    greater_lead: float  # over a half if one of them is
    linked: float  # one links to the other, so its writer knew of both


def run_together(name: str) -> str:
    """So that `OpenAI` meets `open-ai`."""
    return re.sub(r"[\s_.-]+", "", name.casefold())


class Likenesses:
    """Some pages, each judged against the background of the others. A page is known by its position."""

    def __init__(self, profiles: Sequence[Profile]) -> None:
        self._profiles = profiles
        self.vocabulary = Vocabulary([profile.terms for profile in profiles])
        self._names: list[set[Name]] = []
        self._spellings: list[set[str]] = []  # its names without spaces, and without word order
        self._spelled: dict[str, list[int]] = defaultdict(list)
        self._using: dict[str, set[int]] = defaultdict(set)  # for each stem, the pages that have it in a name
        for page, profile in enumerate(profiles):
            self._note_names(page, set(profile.called))

    def _note_names(self, page: int, called: set[str]) -> None:
        names = {name for text in called if 0 < len(name := frozenset(content_stems(text))) <= LONGEST_NAME}
        spellings = {*map(run_together, called), *map(_spelling, names)} - {""}
        self._names.append(names)
        self._spellings.append(spellings)
        for spelling in spellings:
            self._spelled[spelling].append(page)
        for stem in frozenset[str]().union(*names):
            self._using[stem].add(page)

    def candidates(self, page: int) -> list[int]:
        """Its neighbours, its namesakes, and the pages whose name is its own less one word."""
        shorter = [_spelling(part) for name in self._names[page] for part in combinations(name, len(name) - 1)]
        groups = [self._spelled.get(spelling, []) for spelling in [*self._spellings[page], *shorter]]
        namesakes = [other for group in groups if len(group) <= NAME_HOLDERS for other in group]
        return sorted({*self.vocabulary.neighbours(page), *namesakes} - {page})

    def evidence(self, one: int, other: int) -> Evidence:
        cosine = self.vocabulary.cosine(one, other)
        rivals = [self._closest_besides(one, other), self._closest_besides(other, one)]
        shared_spellings = self._spellings[one] & self._spellings[other]
        same_name = any(len(self._spelled[spelling]) <= NAME_HOLDERS for spelling in shared_spellings)
        pairs = [(a, b) for a in self._names[one] for b in self._names[other] if a & b and not same_name]
        longer = max((_overlap(a, b) for a, b in pairs if (a < b or b < a) and not self._is_common(a & b)), default=0)
        siblings = max((_overlap(a, b) for a, b in pairs if a - b and b - a), default=0)
        ours, theirs = self._profiles[one], self._profiles[other]
        return Evidence(
            same_name=float(same_name),
            longer_name=longer,
            sibling_names=0 if longer else siblings,
            wording=cosine,
            lesser_lead=cosine / (cosine + max(rivals)),
            greater_lead=cosine / (cosine + min(rivals)),
            linked=float(ours.path in theirs.linked_from or theirs.path in ours.linked_from),
        )

    def _is_common(self, name: Name) -> bool:
        return len(set.intersection(*(self._using[stem] for stem in name))) >= FAMILY

    def _closest_besides(self, page: int, excepted: int) -> float:
        neighbours = self.vocabulary.neighbours(page)
        return max([CHANCE_COSINE, *(cosine for other, cosine in neighbours.items() if other != excepted)])


def _spelling(stems: Iterable[str]) -> str:
    return " ".join(sorted(stems))


def _overlap(one: Name, other: Name) -> float:
    return len(one & other) / len(one | other)
