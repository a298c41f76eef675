"""Find the facts nearest to a statement, by its words and by its meaning, and measure how alike they are."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import compress
from typing import NamedTuple

import numpy as np

from ..index.queries.facts import FactRow
from ..index.vectors.storage import WIDTH, as_read, unit
from ..index.vectors.tier import MOST_CHANCE
from ..models.static import StaticEmbedder
from ..pages.links import plain
from ..store.store import Store
from ..text.terms import HASH_BYTES, content_stems, rarity, stem, term_hash, words
from .hints import CHANGE_WORDS, clauses
from .relation import Likeness
from .shelf import shelf_of

BY_WORDS, BY_MEANING = 20, 12  # candidates that are measured exactly
UNSEEN_FACTS = 5  # rarity is reckoned as if there were these many more, or a new wiki would have no rare words
# Averaged word vectors find any two sentences this alike, over what the transformer does.
FIRST_TIER_ZERO = 0.2
ENOUGH_FOR_A_MEDIAN = 10
USUAL_COSINE = 0.15  # the transformer's median between the lines of one instruction file
FEWEST_FOR_COMMON_GROUND, MOST_COMMON_GROUND = 3, 0.4
PATIENCE = 0.5  # seconds that a request spends on facts that came without their vectors, as from an editor
TIE_BREAK = 0.001
CROWD = 10  # nearest facts
COSINE_OVER_OVERLAP = 0.1  # without vectors, the cosine is taken to be this much more than the overlap
# These four were fitted on the even rows of language_changes.jsonl.
SOUNDS_LIKE_NEWS = 0.15  # the cosine of a statement's two nearest tokens with the English words for a change
AS_MUCH = 0.7  # another fact with this share of that cosine is news too
FAINT, LEAD = 0.1, 0.03  # the nearness of the fact that such a statement changes, and its lead over the next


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


@lru_cache(maxsize=20_000)
def _sound_of_news(model: StaticEmbedder, text: str) -> float:
    """A multilingual model puts 迁移 and "umgestiegen" near "migrated", so one list of words serves all languages."""
    tokens = model.table[model.tokenize([plain(text)])[0]]
    change = unit(model.embed([CHANGE_WORDS]))[0]
    return float(np.sort(tokens @ change)[-2:].sum() / 2)


class Neighbours:
    """The facts of one wiki, and those that a change is about to add."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._indexed = self._shelf = shelf_of(store.db)
        self._added_vectors: dict[int, np.ndarray] = {}
        self._matrices: dict[bool, np.ndarray] = {}
        self._holders: dict[int, int] = {}

    def add(self, path: str, text: str, meaning: Meaning | None, project: str = "") -> None:
        if meaning:
            self._added_vectors[len(self._shelf.facts)] = meaning.vector
        terms = b"".join(term.to_bytes(HASH_BYTES, "little") for term in terms_of(text))
        self._shelf = self._shelf.plus([FactRow(0, path, project, "canonical", 0, None, None, text, terms)])
        self._holders.clear()

    @property
    def is_settled(self) -> bool:
        """Whether no fact waits for its vector, so that what is measured holds until a page changes."""
        self._matrix(self._has_second_vectors)
        return self._store.vectors.is_off or self._indexed.has_all_vectors(self._has_second_vectors)

    def period(self, moment: float) -> int:
        """A number that changes whenever a fact begins or ends."""
        return bisect_right(self._shelf.turning_points, moment)

    def last_changed(self, count: int) -> list[str]:
        """The paths of the facts, drafts among them, that were last made or edited."""
        live = compress(self._shelf.facts, self._shelf.is_live)
        return [fact.path for fact in sorted(live, key=lambda fact: -fact.modified)[:count]]

    def text(self, path: str) -> str | None:
        row = self._shelf.row_of.get(path)
        return None if row is None else self._shelf.facts[row].text

    def meaning(self, path: str) -> Meaning | None:
        """That of an indexed fact."""
        vector = self._matrix(self._has_second_vectors)[self._shelf.row_of[path]]
        return Meaning(vector, self._has_second_vectors) if vector.any() else None

    def of_fact(self, path: str) -> list[Neighbour]:
        """The live facts nearest to an indexed one, each measured as if that one had rewritten it."""
        row = self._shelf.row_of[path]
        among = self._live_rows(self._shelf.facts[row].project)
        among[row] = False
        return self._nearest(self._shelf.facts[row].text, self.meaning(path), among, is_counted=True)

    def live(self, text: str, meaning: Meaning | None, project: str = "") -> list[Neighbour]:
        """The current and pending facts nearest to a statement, nearest first."""
        return self._nearest(text, meaning, self._live_rows(project))

    def _live_rows(self, project: str) -> np.ndarray:
        """Other projects' facts are left out, or they could crowd out the project's own."""
        shelf = self._shelf
        return shelf.is_live & np.isin(shelf.projects, ["", project]) if project else shelf.is_live.copy()

    def retired(self, text: str, meaning: Meaning | None) -> list[Neighbour]:
        """The same among the facts that were retired."""
        return self._nearest(text, meaning, ~self._shelf.is_live)

    def retired_within(self, text: str, least_share: float, also: Sequence[str]) -> list[Neighbour]:
        """The retired facts, and `also` these, of which a text holds at least this share. Meaning is not measured."""
        shelf, terms = self._shelf, terms_of(text)
        among = ~shelf.is_live
        among[[shelf.row_of[path] for path in also if path in shelf.row_of]] = True
        return [
            Neighbour(fact.path, fact.text, Likeness(self._overlap(terms_of(fact.text), terms), 0))
            for fact in map(shelf.facts.__getitem__, self._by_words(terms, among))
            if self.share_held(fact.text, text) >= least_share
        ]

    def share_held(self, fact: str, text: str) -> float:
        """How much of a fact's words a text holds, by their weight."""
        terms = terms_of(fact)
        return self._total(terms & terms_of(text)) / self._total(terms) if terms else 0

    def cosine(self, path: str, meaning: Meaning) -> float:
        """NaN if the fact has no vector."""
        return float(self._cosines(meaning)[self._shelf.row_of[path]])

    def likeliest_first(self, text: str, meaning: Meaning | None, near: list[Neighbour]) -> list[Neighbour]:
        """A finer order for the few facts that a caller is shown, where the transformer is at hand.

        Often one clause of a statement tells what changed, so the nearest clause counts as much as the whole.
        And a fact that is near to many others is near to this one by chance, so its crowd counts against it.
        """
        if not meaning or not meaning.is_second or len(self._shelf.facts) <= CROWD:
            return near
        parts = self._store.vectors.transformer.embed(clauses(as_read("", "", "", text)) or [text])
        stored = self._matrix(is_second=True)
        added = [self._added_vectors.get(row, np.zeros(WIDTH)) for row in range(len(stored), len(self._shelf.facts))]
        matrix = np.vstack([stored, *added]) if added else stored
        vectors = matrix[[self._shelf.row_of[fact.path] for fact in near]]
        if parts is None or not vectors.any(axis=1).all():
            return near
        nearest = np.partition(vectors @ matrix.T, -CROWD - 1)[:, -CROWD - 1 :]
        crowds = np.sort(nearest)[:, :-1].mean(axis=1)  # but for the fact itself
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
        facts, terms = self._shelf.facts, terms_of(text)
        rows = self._by_words(terms, among) if terms else [at for at in among.nonzero()[0] if facts[at].text == text]
        cosines = self._cosines(meaning) if meaning else np.full(len(among), np.nan)
        if meaning and meaning.is_second:
            cosines = _without_common_ground(cosines, among)
        found = []
        for row in dict.fromkeys(rows + _best(cosines, among, BY_MEANING)):
            overlap = self._overlap(terms_of(facts[row].text), terms, is_counted)
            cosine = _guessed_cosine(overlap) if math.isnan(cosines[row]) else float(cosines[row])
            found.append(Neighbour(facts[row].path, facts[row].text, Likeness(overlap, cosine)))
        found.sort(key=lambda neighbour: -neighbour.likeness.nearness)
        return self._single_out(text, found) if self.is_news(text) else found

    def is_news(self, text: str) -> bool:
        """Whether a model that reads any language finds that a statement tells of a change."""
        return self._news_in(text) >= SOUNDS_LIKE_NEWS

    def _news_in(self, text: str) -> float:
        model = self._store.vectors.embedder() if self._store.vectors.reads_any_language else None
        return _sound_of_news(model, text) if isinstance(model, StaticEmbedder) else 0

    def _single_out(self, news: str, near: list[Neighbour]) -> list[Neighbour]:
        """News spends its words on the change, so it is only faintly like what it changes, and more like other news.

        So that fact is known by its lead over the other standing ones.
        """
        least = max(SOUNDS_LIKE_NEWS, AS_MUCH * self._news_in(news))
        standing = [fact for fact in near if self._news_in(fact.text) < least]
        nearest, next_nearest, *_ = *(fact.likeness.nearness for fact in standing), 0, 0
        if nearest < max(FAINT, next_nearest + LEAD):
            return near
        changed = standing[0]._replace(likeness=standing[0].likeness._replace(stands_out=True))
        return [changed, *(fact for fact in near if fact is not standing[0])]

    def _by_words(self, terms: frozenset[int], among: np.ndarray) -> list[int]:
        """The rows that hold most of these terms, by weight. Of equals, the shortest fact gets a little more."""
        shared = np.zeros(len(among))
        for term in terms if among.any() else ():
            shared[self._shelf.holders(term)] += self._weight(term)
        return _best(shared * (1 + TIE_BREAK / (1 + self._shelf.sizes)), among, BY_WORDS)

    def _weight(self, term: int, uncounted: int = 0) -> float:
        if term not in self._holders:
            self._holders[term] = len(self._shelf.holders(term))
        return rarity(max(self._holders[term] - uncounted, 0), len(self._shelf.facts), UNSEEN_FACTS, unseen_holders=1)

    def _total(self, terms: frozenset[int]) -> float:
        return sum(map(self._weight, terms))

    def _overlap(self, old: frozenset[int], new: frozenset[int], is_counted: bool = False) -> float:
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
        cosines = np.zeros(len(self._shelf.facts))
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
            if self._store.vectors.reads_any_language:
                cosines[: len(matrix)] -= self._commonness
        return (cosines - zero) / (1 - zero)

    @cached_property
    def _commonness(self) -> np.ndarray:
        """How much nearer than the average fact each is to all others, as one of common words is."""
        matrix = self._matrix(is_second=False)
        crowds = matrix @ matrix.sum(axis=0) / len(matrix)
        return np.asarray(crowds - crowds.sum() / max(len(matrix), 1))

    @cached_property
    def _has_second_vectors(self) -> bool:
        if not self._indexed.has_all_vectors(is_second=True):
            self._store.vectors.transformer.fill_facts(seconds=PATIENCE)
        return self._store.vectors.transformer.has_vectors()

    def _matrix(self, is_second: bool) -> np.ndarray:
        """A unit row for each indexed fact, or zeros."""
        if is_second not in self._matrices:
            self._store.vectors.fill_if_quick()
            is_stored = self._has_second_vectors if is_second else not self._store.vectors.is_off
            self._matrices[is_second] = self._indexed.matrix(self._store.db, is_second, is_stored)
        return self._matrices[is_second]


def _without_common_ground(cosines: np.ndarray, among: np.ndarray) -> np.ndarray:
    """Where most facts name one thing, as their project, the transformer finds them all alike for that."""
    known = cosines[among & np.isfinite(cosines)]
    if len(known) < FEWEST_FOR_COMMON_GROUND:
        return cosines
    zero = np.clip((np.median(known) - USUAL_COSINE) / (1 - USUAL_COSINE), 0, MOST_COMMON_GROUND)
    return np.asarray((cosines - zero) / (1 - zero))


def _guessed_cosine(overlap: float) -> float:
    return min(overlap + COSINE_OVER_OVERLAP, 1) if overlap else 0


def _best(scores: np.ndarray, among: np.ndarray, count: int) -> list[int]:
    """The rows with the highest scores above zero."""
    rows = np.flatnonzero(among & (scores > 0))
    if len(rows) > count:
        rows = rows[np.argpartition(-scores[rows], count)[:count]]
    return [int(row) for row in rows]
