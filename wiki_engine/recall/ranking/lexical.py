"""The signals that compare a query's words and letters with a passage's."""

from collections.abc import Mapping

import numpy as np

from ...index.database import Database
from ...index.queries.passages import corpus_size, page_frequencies, page_terms
from ...text.languages import ENGLISH
from ...text.terms import HASH_BYTES, is_unspaced, prefixes, rarity, share_of_a_word, term_hash
from .candidates import Pool

Signals = dict[str, np.ndarray]

PREFIX = 0.4  # what a shared beginning is worth beside a shared stem
OTHER_STEM = 0.25  # in other languages the beginning counts in full instead, since the stemmer may be the wrong one
MINOR = 0.1  # a stop word
UNSEEN_PAIR = 0.4  # a pair of letters that the wiki never has is as likely the joint of two words as a rare word
GRAM = 4  # letters to a run
GRAM_BITS = 18  # runs of letters are hashed to this many bits
GRAM_QUERY_CHARS = 500
_KNUTH = np.uint32(2654435761)  # the multiplier of Knuth's hash
_LOWER_CASE_BIT = 32


class Terms:
    """A query's terms, to be counted in lists of hashed terms."""

    def __init__(self, pool: Pool) -> None:
        terms = self._terms = list(pool.frequencies)
        self._worth = np.array([_worth(term, pool) for term in terms])
        self._hashes = np.frombuffer(b"".join(map(term_hash, terms)), np.uint32)
        self._could_be_wanted = np.zeros(1 << 16, bool)  # by a hash's low half, to pass over most terms quickly
        self._could_be_wanted[self._hashes.astype(np.uint16)] = True

    def weights(self, counts: Mapping[str, float], total: int) -> np.ndarray:
        """Each term's share of the query, by its rarity."""
        weights = self._worth * [rarity(counts[term], total) for term in self._terms]
        return np.asarray(weights / (weights.sum() or 1))

    def rare_words(self, counts: Mapping[str, float], total: int) -> np.ndarray:
        """What each term tells, in words that stand in a single passage."""
        words = list(map(share_of_a_word, self._terms))
        return np.asarray(
            self._worth * words * [rarity(counts[term], total) for term in self._terms] / np.log(total + 3)
        )

    def count(self, lists: list[bytes]) -> tuple[np.ndarray, np.ndarray]:
        """How often each term stands in each list, and the lists' lengths."""
        lengths = np.array([len(terms) // HASH_BYTES for terms in lists])
        joined = np.frombuffer(b"".join(lists), np.uint32)
        places = np.flatnonzero(self._could_be_wanted[joined.astype(np.uint16)])
        matches, columns = np.nonzero(joined[places, None] == self._hashes)
        rows = np.searchsorted(lengths.cumsum(), places[matches], "right")
        height, width = len(lists), len(self._hashes)
        return np.bincount(rows * width + columns, minlength=height * width).reshape(height, width), lengths


def _worth(term: str, pool: Pool) -> float:
    worth = MINOR if term in pool.query.minor else 1
    if is_unspaced(term):
        return worth * (PREFIX if term[-1] == "*" else 1 if pool.frequencies[term] else UNSEEN_PAIR)
    if pool.query.language == ENGLISH:
        return PREFIX if term[-1] == "*" else 1
    return worth * (OTHER_STEM if term[-1] != "*" and prefixes([term]) else 1)


def lexical_signals(db: Database, pool: Pool, texts: list[str]) -> Signals:
    """Besides those that score, `coverage` is the share of the query's terms that a passage holds."""
    size, terms = corpus_size(db), Terms(pool)
    weights = terms.weights(pool.frequencies, size.passages)
    counts, lengths = terms.count([row["terms"] for row in pool.passages])
    signals = {
        "keywords": _bm25(counts, lengths * size.passages / size.terms, weights, k1=1, b=0.6),
        "coverage": (counts > 0) @ weights,
        "rare words": (counts > 0) @ terms.rare_words(pool.frequencies, size.passages),
        "letters": _letter_match(pool.query.text, texts),
        **_page_signals(db, pool, terms),
    }
    if pool.with_phrase:
        signals["phrase"] = np.mean([[row["id"] in ids for row in pool.passages] for ids in pool.with_phrase], axis=0)
    return signals


def _page_signals(db: Database, pool: Pool, terms: Terms) -> Signals:
    size, pages = corpus_size(db), page_terms(db, pool.pages)
    weights = terms.weights(page_frequencies(db, pool.frequencies), size.pages)
    counts, lengths = terms.count([page.terms for page in pages])
    in_names, name_lengths = terms.count([page.names for page in pages])
    share_of_query = (in_names > 0) @ weights
    share_of_names = in_names.sum(axis=1) / np.maximum(name_lengths, 1)
    row_of = {page.page: row for row, page in enumerate(pages)}
    rows = [row_of[passage["page"]] for passage in pool.passages]
    return {
        "page": _bm25(counts, lengths * size.pages / size.terms, weights, k1=2, b=0.75)[rows],
        "title": (share_of_query * share_of_names)[rows],
    }


def _bm25(counts: np.ndarray, lengths: np.ndarray, weights: np.ndarray, k1: float, b: float) -> np.ndarray:
    """BM25 as a share of the query: 1 when every term stands once in a text whose relative length is 1."""
    return np.asarray(counts * (k1 + 1) / (counts + k1 * (1 - b + b * lengths)[:, None]) @ weights)


def _grams(text: str) -> np.ndarray:
    """The hash of the run of letters that starts at each place."""
    letters = np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32) | _LOWER_CASE_BIT
    hashed = np.zeros(len(letters) - GRAM + 1, np.uint32)
    for step in range(GRAM):
        hashed = (hashed + letters[step : len(hashed) + step]) * _KNUTH
    return hashed >> (32 - GRAM_BITS)


def _letter_match(query: str, texts: list[str]) -> np.ndarray:
    """The share of the query's runs of letters that a text holds: inflections, compounds, typos, word order."""
    padded = f" {query[:GRAM_QUERY_CHARS].lower().strip(' ?.!')} ".ljust(GRAM)
    wanted = sorted(set(_grams(padded).tolist()))
    column_of = np.zeros(1 << GRAM_BITS, np.uint16)  # counted from 1; a run that is not wanted has 0
    column_of[wanted] = np.arange(1, len(wanted) + 1)
    texts = [f" {text.lower()} " for text in texts]
    columns = column_of[_grams("".join(texts))]
    places = np.flatnonzero(columns)
    rows = np.searchsorted(np.cumsum([len(text) for text in texts]), places, "right")
    held = np.zeros((len(texts), len(wanted)), bool)
    held[rows, columns[places] - 1] = True
    weights = np.log(1 + len(texts) / (held.sum(axis=0) + 1))
    return np.asarray(held @ weights / weights.sum())
