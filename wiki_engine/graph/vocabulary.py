"""How alike pages are in their words, each word weighted by how rare it is among those pages."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from ..text.terms import STOP_WORDS, analyse, rarity

TELLING_TERMS = 20  # of a page, by which its neighbours are looked for
MOST_HOLDERS = 40  # a term that tells about more pages than this finds no neighbours
NEIGHBOURS = 4
UNSEEN_PAGES = 10  # added to the count of pages, so that in a small wiki a word that two share is still rare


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
