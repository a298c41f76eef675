"""The signals that score a passage. Each has an absolute scale, so scores compare across queries and wikis."""

from dataclasses import dataclass
from itertools import compress

import numpy as np

from ...base.dates import DAY
from ...index.database import Database
from ...index.queries.passages import corpus_size, frequencies
from ...index.vectors.storage import unit_rows
from ...models.embedders import TokenEmbedder
from ...pages.kinds import KINDS
from ...store.store import Store
from ...text.periods import Period
from ...text.terms import rarity, stem, words
from .candidates import Pool
from .lexical import Signals, lexical_signals
from .meaning import QueryVectors
from .request import Method

TOKEN_WORDS = 32  # of a query are matched token by token
DAYS_AFTER = 3  # people speak of an event for some days after it, and for a tenth of a longer period
EARLY = 3  # they seldom speak of it before, so a day too early counts as three too late
STRICT = 3  # what a stated bound, as in "since March", is worth beside a time that is only mentioned


@dataclass
class Measured:
    """Each array has a value for every passage of the pool."""

    signals: Signals
    has_second_vector: np.ndarray

    def of(self, signal: str) -> np.ndarray:
        return self.signals.get(signal, np.zeros(len(self.has_second_vector)))


def measure(store: Store, pool: Pool, meaning: QueryVectors, method: Method) -> Measured:
    rows = pool.passages
    texts = [
        f"{page.title}\n{row['heading']}\n{row['text']}" for page, row in zip(pool.page_of_each, rows, strict=True)
    ]
    signals = {} if method == "vector" else lexical_signals(store.db, pool, texts)
    measured = Measured(signals, np.zeros(len(rows), bool))
    if meaning.vector is not None:
        cosines = unit_rows([row["vector"] for row in rows], len(meaning.vector)) @ meaning.vector
        chance = store.vectors.chance
        signals["meaning"] = meaning.trust * np.maximum(cosines - chance, 0) / (1 - chance)
    if meaning.static:
        signals["tokens"] = meaning.trust * _token_match(store.db, meaning.static, pool, texts)
    if meaning.second_vector is not None:
        tier = store.vectors.transformer
        vectors = tier.stored([row["digest"] for row in rows])
        measured.has_second_vector = np.count_nonzero(vectors, axis=1) > 0
        pages = list({row["page"] for row in compress(rows, measured.has_second_vector)})
        of_page = dict(zip(pages, tier.stored_for_pages(pages) @ meaning.second_vector, strict=True))
        signals["transformer"] = np.maximum(vectors @ meaning.second_vector, 0)
        signals["topic"] = np.maximum([of_page.get(row["page"], 0) for row in rows], 0) * measured.has_second_vector
    if any(row["speaker"] for row in rows):
        signals["speaker"] = _speaker_match(pool)
    if pool.query.period:
        signals["date"] = _date_match(pool, pool.query.period)
    return measured


def _speaker_match(pool: Pool) -> np.ndarray:
    """Whether the query names whoever said the passage. The user said the facts that are credited to them."""
    asked = set(words(pool.query.text))
    said_by = []
    for page, row in zip(pool.page_of_each, pool.passages, strict=True):
        is_the_users = page.type in KINDS and page.trust == "user"
        said_by.append("user" if is_the_users else row["speaker"])
    is_named = {speaker: _is_named(speaker, asked) for speaker in set(said_by)}
    return np.array([is_named[speaker] for speaker in said_by], float)


def _is_named(speaker: str, asked: set[str]) -> bool:
    if speaker.lower() == "user":
        return bool(asked & {"i", "my", "user"}) and "you" not in asked
    return bool(asked.intersection(words(speaker)))


def _date_match(pool: Pool, period: Period) -> np.ndarray:
    times = np.array([page.modified if page.date is None else page.date for page in pool.page_of_each])
    if period.is_strict:
        return np.asarray(STRICT * ((period.first <= times) & (times < period.last)), float)
    outside = np.maximum(EARLY * (period.first - times), times - period.last).clip(0)
    return np.asarray(np.exp(-outside / (DAYS_AFTER * DAY + (period.last - period.first) / 10)))


def _token_match(db: Database, model: TokenEmbedder, pool: Pool, texts: list[str]) -> np.ndarray:
    """For each query token, its best cosine to any token of the text, squared and weighted by rarity."""
    asked = list(dict.fromkeys(words(pool.query.content)))[:TOKEN_WORDS]
    tokens, starts = model.tokenize(asked)
    held, offsets = model.tokenize([text + " ." for text in texts])  # the stop gives every text a token
    if not len(tokens) or not np.diff(offsets).all():
        return np.zeros(len(texts))
    stems = [stem(word) for word in asked]
    counts, total = frequencies(db, stems), corpus_size(db).passages
    pieces = np.diff(starts)
    weights = np.repeat([rarity(counts[term], total) for term in stems] / np.maximum(pieces, 1), pieces)
    # Each distinct token of the texts is compared once.
    is_held = np.zeros(len(model.table), bool)
    is_held[held] = True
    column_of = np.cumsum(is_held) - 1
    cosines = model.table[tokens] @ model.table[is_held].T
    best = np.maximum.reduceat(cosines[:, column_of[held]], offsets[:-1], axis=1).clip(0)
    return np.asarray(weights @ best**2 / weights.sum())
