"""Lay hits out as a list: best first, without repeats, and with no page crowding out the others."""

from collections import Counter
from collections.abc import Callable

import numpy as np

from ...text.terms import HASH_BYTES
from ..hits import Hit

TWINS = 0.85  # passages more alike than this are thinned
MOST_THINNING = 0.5  # what a passage loses for being identical to an earlier one
CROWDING = 0.65  # what a passage keeps of its score, for each earlier hit on its page
TURN_CROWDING = 1.0  # the turns of one conversation may well be the whole answer
TERM_BUCKETS = 2048


class HitList:
    """Hits are only ever added at the end, so a longer list extends a shorter one. Scores never rise along it."""

    def __init__(self, per_page: int | None, most_answers: int) -> None:
        self.hits: list[Hit] = []
        self._per_page, self._answers_left = per_page, most_answers
        self._on_page: Counter[int] = Counter()
        self._passages: set[int] = set()

    def extend(self, candidates: list[Hit], length: int, answer_to: Callable[[Hit], Hit | None]) -> None:
        """Add the best candidates, with their answers, until the list is this long."""
        candidates = [hit for hit in candidates if self._has_room_for(hit)]
        if not candidates:
            return
        terms = _term_matrix(candidates)
        scores = np.array([hit.score for hit in candidates])
        pages = np.array([hit.page.id for hit in candidates])
        crowding = np.array([self._crowding(hit) for hit in candidates])
        room = crowding ** np.array([self._on_page[hit.page.id] for hit in candidates])
        likeness = (terms @ _term_matrix(self.hits).T).max(axis=1, initial=0)
        is_open = np.ones(len(candidates), bool)
        while len(self.hits) < length and is_open.any():
            novelty = 1 - MOST_THINNING * np.maximum(likeness - TWINS, 0) / (1 - TWINS)
            at = int(np.argmax(np.where(is_open, scores * novelty * room, -np.inf)))
            is_open[at], hit = False, candidates[at]
            if not self._has_room_for(hit):
                continue
            hit.add("repetition", hit.score * (novelty[at] * room[at] - 1))
            self._add(hit)
            if self._answers_left and (answer := answer_to(hit)) and self._has_room_for(answer):
                self._answers_left -= 1
                answer.add("answer", hit.score - answer.score)
                self._add(answer)
            likeness = np.maximum(likeness, terms @ terms[at])
            room = np.where(pages == pages[at], room * crowding, room)

    def _crowding(self, hit: Hit) -> float:
        if self._per_page:
            return 1  # the caller has said how many are welcome
        return TURN_CROWDING if hit.passage["speaker"] else CROWDING

    def _has_room_for(self, hit: Hit) -> bool:
        is_full = self._per_page is not None and self._on_page[hit.page.id] >= self._per_page
        return not is_full and hit.passage["id"] not in self._passages

    def _add(self, hit: Hit) -> None:
        if self.hits and hit.score > self.hits[-1].score:
            hit.add("found late", self.hits[-1].score - hit.score)
        self.hits.append(hit)
        self._on_page[hit.page.id] += 1
        self._passages.add(hit.passage["id"])


def _term_matrix(hits: list[Hit]) -> np.ndarray:
    """A unit row for each hit, so that the product of two is the overlap of their terms."""
    terms = np.zeros((len(hits), TERM_BUCKETS), np.float32)
    if hits:
        lists = [hit.passage["terms"] for hit in hits]
        rows = np.repeat(np.arange(len(hits)), [len(hashes) // HASH_BYTES for hashes in lists])
        terms[rows, np.frombuffer(b"".join(lists), np.uint32) % TERM_BUCKETS] = 1
        terms *= np.maximum(terms.sum(axis=1, keepdims=True), 1) ** -0.5
    return terms
