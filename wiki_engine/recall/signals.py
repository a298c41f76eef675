"""The signals that score a passage. Each has an absolute scale, so scores compare across queries and wikis."""

import re
from collections.abc import Mapping

import numpy as np

from ..index.database import Database
from ..index.passages import corpus_size, frequencies, page_frequencies, page_terms, rarity
from ..index.vectors import unit_rows
from ..pages.dates import DAY
from ..pages.kinds import KINDS
from ..pages.page import tier_of
from ..pages.terms import stem, term_hash, words
from ..store.authority import claim
from .pool import Pool

Signals = dict[str, np.ndarray]

# Fitted on all the benchmarks together; docs/benchmarks.md shows what each earns.
WEIGHTS = {
    "keywords": 0.3,
    "letters": 0.95,
    "tokens": 0.65,
    "meaning": 1.0,
    "page": 0.72,
    "title": 0.7,
    "phrase": 0.4,
    "speaker": 0.58,
    "date": 0.55,
}
CONTEXT = {-2: 0.14, -1: 0.04, 1: 0.1}  # the share that a turn gets of its neighbours' own match
ANSWER = 0.5  # and more of the turn before it, if that one asks something
OWN = ("keywords", "letters", "tokens", "meaning")
PREFIX = 0.4  # what a shared beginning is worth beside a shared stem
GRAM = 4
_ASKS = re.compile(r"[?？؟]\W*(?:[\[(].*)?$")
KEYWORD_FLOOR, MEANING_FLOOR = 0.4, 0.32
TRANSFORMER = 2.5  # its cosine stands in for the token match too, and is the better judge


class Terms:
    """A query's terms, to be counted in lists of hashed terms."""

    def __init__(self, terms: list[str]) -> None:
        self._terms = terms
        self._hashes = np.frombuffer(b"".join(map(term_hash, terms)), np.uint32)
        self._wanted = np.zeros(1 << 16, bool)
        self._wanted[self._hashes.astype(np.uint16)] = True

    def weights(self, counts: Mapping[str, float], total: int) -> np.ndarray:
        """Each term's share of the query, by its rarity."""
        weights = np.array([rarity(counts[term], total) * (PREFIX if term[-1] == "*" else 1) for term in self._terms])
        return np.asarray(weights / (weights.sum() or 1))

    def count(self, lists: list[bytes]) -> tuple[np.ndarray, np.ndarray]:
        """How often each term stands in each list, and the lists' lengths."""
        lengths = np.array([len(terms) // 4 for terms in lists])
        joined = np.frombuffer(b"".join(lists), np.uint32)
        at = np.flatnonzero(self._wanted[joined.astype(np.uint16)])
        rows, columns = np.nonzero(joined[at, None] == self._hashes)
        height, width = len(lists), len(self._hashes)
        cells = np.searchsorted(lengths.cumsum(), at[rows], "right") * width + columns
        return np.bincount(cells, minlength=height * width).reshape(height, width), lengths


def _bm25(counts: np.ndarray, lengths: np.ndarray, weights: np.ndarray, k1: float, b: float) -> np.ndarray:
    """BM25 as a share of the query: 1 when every term stands once in a text whose relative length is 1."""
    return np.asarray(counts * (k1 + 1) / (counts + k1 * (1 - b + b * lengths)[:, None]) @ weights)


def measure(db: Database, pool: Pool, method: str) -> tuple[Signals, np.ndarray]:
    """Each passage's signals, and the share of the query's terms that it holds."""
    pages = [pool.pages[row["page"]] for row in pool.passages]
    texts = [f"{page.title}\n{row['heading']}\n{row['text']}" for page, row in zip(pages, pool.passages, strict=True)]
    signals, coverage = ({}, np.zeros(len(texts))) if method == "vector" else _lexical(db, pool, texts)
    if pool.vector is not None:
        is_static = hasattr(pool.embedder, "table")
        trust = 1.0 if method == "vector" else _trust(pool)
        cosines = unit_rows([row["vector"] for row in pool.passages], len(pool.vector)) @ pool.vector
        above_chance = np.maximum(cosines - pool.chance, 0) / (1 - pool.chance)
        signals["meaning"] = trust * above_chance * (1 if is_static else TRANSFORMER)
        if is_static:
            signals["tokens"] = trust * _token_match(db, pool, texts)
    asked = set(words(pool.query.text))
    said_by = [
        row["speaker"] or "user" * (page.type in KINDS and tier_of(claim(page).source) == "user")
        for page, row in zip(pages, pool.passages, strict=True)
    ]
    speakers = {name: _is_named(name, asked) for name in set(said_by)}
    if any(row["speaker"] for row in pool.passages):
        signals["speaker"] = np.array([speakers[name] for name in said_by], float)
    if period := pool.query.period:
        times = np.array([page.modified if page.date is None else page.date for page in pages])
        # People speak of an event for some days after it, and seldom before.
        outside = np.maximum(3 * (period[0] - times), times - period[1]).clip(0)
        signals["date"] = np.exp(-outside / (3 * DAY + (period[1] - period[0]) / 10))
    return signals, coverage


def _is_named(speaker: str, asked: set[str]) -> bool:
    if speaker.lower() == "user":
        return bool(asked & {"i", "my", "user"}) and "you" not in asked
    return bool(asked.intersection(words(speaker)))


def _lexical(db: Database, pool: Pool, texts: list[str]) -> tuple[Signals, np.ndarray]:
    page_count, passage_count, term_count = corpus_size(db)
    terms = Terms(list(pool.frequencies))
    weights = terms.weights(pool.frequencies, passage_count)
    page_weights = terms.weights(page_frequencies(db, pool.frequencies), page_count)
    counts, lengths = terms.count([row["terms"] for row in pool.passages])
    pages = page_terms(db, pool.pages)
    order = {row.page: at for at, row in enumerate(pages)}
    page_of = [order[row["page"]] for row in pool.passages]
    named, name_lengths = terms.count([row.names for row in pages])
    title = ((named > 0) @ page_weights) * named.sum(axis=1) / np.maximum(name_lengths, 1)
    page_counts, page_lengths = terms.count([row.terms for row in pages])
    signals = {
        "keywords": _bm25(counts, lengths * passage_count / term_count, weights, k1=1, b=0.6),
        "letters": _letter_match(pool.query.text, texts),
        "page": _bm25(page_counts, page_lengths * page_count / term_count, page_weights, k1=2, b=0.75)[page_of],
        "title": title[page_of],
    }
    if pool.with_phrase:
        signals["phrase"] = np.mean([[row["id"] in ids for row in pool.passages] for ids in pool.with_phrase], axis=0)
    return signals, (counts > 0) @ weights


def _grams(text: str) -> np.ndarray:
    letters = np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32) | 32  # folds ASCII case and blanks
    hashed = np.zeros(len(letters) - GRAM + 1, np.uint32)
    for step in range(GRAM):
        hashed = (hashed + letters[step : len(hashed) + step]) * np.uint32(2654435761)
    return hashed >> 14


def _letter_match(query: str, texts: list[str]) -> np.ndarray:
    """The share of the query's runs of letters that a text holds: inflections, compounds, typos, word order."""
    wanted = sorted(set(_grams(f" {query[:500].lower().strip(' ?.!')} ".ljust(GRAM)).tolist()))
    column = np.zeros(1 << 18, np.uint16)
    column[wanted] = np.arange(1, len(wanted) + 1)
    texts = [f" {text.lower()} " for text in texts]
    found = column[_grams("".join(texts))]
    at = np.flatnonzero(found)
    held = np.zeros((len(texts), len(wanted)), bool)
    held[np.searchsorted(np.cumsum([len(text) for text in texts]), at, "right"), found[at] - 1] = True
    weights = np.log(1 + len(texts) / (held.sum(axis=0) + 1))
    return np.asarray(held @ weights / weights.sum())


def _trust(pool: Pool) -> float:
    """How far to believe the model on this query: little for an identifier, and only as far as it can read it."""
    return (0.3 if pool.query.is_identifier else 1) * (_model_coverage(pool) if hasattr(pool.embedder, "table") else 1)


def _model_coverage(pool: Pool) -> float:
    """1 if the model knows the query's words, down to 0 if it spells them out letter by letter."""
    letters = list(pool.query.content[:300].replace(" ", ""))
    known = np.count_nonzero(np.diff(pool.embedder.tokenize(letters)[1]))
    tokens = len(pool.embedder.tokenize([pool.query.content[:300]])[0])
    bytes_per_letter = len("".join(letters).encode(errors="replace")) / len(letters)
    return float(np.clip((known / max(tokens, 1) - 1.25) * bytes_per_letter / 1.5, 0, 1))


def _token_match(db: Database, pool: Pool, texts: list[str]) -> np.ndarray:
    """For each query token, its best cosine to any token of the text, squared and weighted by rarity."""
    model, total = pool.embedder, corpus_size(db).passages
    asked = list(dict.fromkeys(words(pool.query.content)))[:32]
    tokens, starts = model.tokenize(asked)
    held, offsets = model.tokenize([text + " ." for text in texts])
    if not len(tokens) or not np.diff(offsets).all():
        return np.zeros(len(texts))
    counts = frequencies(db, stems := [stem(word) for word in asked])
    pieces = np.diff(starts)
    weights = np.repeat([rarity(counts[term], total) for term in stems] / np.maximum(pieces, 1), pieces)
    is_held = np.zeros(len(model.table), bool)
    is_held[held] = True
    cosines = model.table[tokens] @ model.table[is_held].T
    best = np.maximum.reduceat(cosines[:, (np.cumsum(is_held) - 1)[held]], offsets[:-1], axis=1).clip(0)
    return np.asarray(weights @ best**2 / weights.sum())


def weigh(pool: Pool, signals: Signals) -> Signals:
    """What each signal adds to each passage's score."""
    parts = {name: WEIGHTS[name] * values for name, values in signals.items()}
    own = sum((parts[name] for name in OWN if name in parts), np.zeros(len(pool.passages)))
    turns = {(row["page"], row["position"]): at for at, row in enumerate(pool.passages) if row["speaker"]}
    if turns:
        # A turn is seen with its neighbours: an answer seldom repeats the words of its question.
        above = np.maximum(own - np.sort(own)[len(own) // 4], 0).tolist()
        # Other passages stand by themselves, a fact most of all, and must not lose to a turn for want of neighbours.
        is_fact = [pool.pages[row["page"]].type in KINDS for row in pool.passages]
        alone = [
            0 if row["speaker"] else ANSWER + 0.1 if fact else 0.2
            for row, fact in zip(pool.passages, is_fact, strict=True)
        ]
        context = [share * match for share, match in zip(alone, above, strict=True)]
        for (page, position), at in turns.items():
            for step, share in CONTEXT.items():
                if (near := turns.get((page, position + step))) is not None:
                    is_answer = step == -1 and _ASKS.search(pool.passages[near]["text"][-200:])
                    context[at] += (ANSWER if is_answer else share) * above[near]
        parts["context"] = np.array(context)
    return parts


def relevance(pool: Pool, signals: Signals, coverage: np.ndarray) -> np.ndarray:
    """How surely each passage is about the query, on a scale where the floor is 0.5 whatever the embedder."""
    if "meaning" not in signals:
        return np.asarray(coverage / KEYWORD_FLOOR / 2).clip(0, 1)
    cosines = signals["meaning"] / (1 if "tokens" in signals else TRANSFORMER)
    if "keywords" not in signals:
        return np.asarray(cosines / KEYWORD_FLOOR / 2).clip(0, 1)
    return np.asarray((coverage + cosines) / (KEYWORD_FLOOR + MEANING_FLOOR * _trust(pool)) / 2).clip(0, 1)
