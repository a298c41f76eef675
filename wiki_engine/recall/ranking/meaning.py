"""A query as the embedding models read it."""

from dataclasses import dataclass
from functools import lru_cache, partial
from typing import TYPE_CHECKING

import numpy as np

from ...base.caller import notify
from ...base.errors import InvalidError
from ...models.embedders import Embedder, TokenEmbedder
from ...store.store import Store
from ...text.languages import ENGLISH
from .query import Query
from .request import Search

if TYPE_CHECKING:
    from ...models.transformer import Transformer

LOADING_SECONDS = 2  # a server answers without a model that takes longer to load
IDENTIFIER_TRUST = 0.3  # to a model, ERR-4012 and ERR-4021 are much the same
SAMPLE_CHARS = 300
# A static model spells out words that it does not know. Its trust rises from 0 to 1 as its tokens
# grow from 1.25 letters each by a further 1.5 bytes, which English exceeds and Greek does not approach.
SPELLED_OUT, READ_AT = 1.25, 1.5


@dataclass
class QueryVectors:
    """A vector is None where its tier is off, or cannot read the query. A trust is from 0 to 1."""

    vector: np.ndarray | None = None
    trust: float = 0
    static: TokenEmbedder | None = None  # the first tier's model, if it can compare single tokens
    second_vector: np.ndarray | None = None
    second_trust: float = 0


def read_query(store: Store, search: Search) -> QueryVectors:
    """Also gives new passages their vectors, so it must run outside a transaction."""
    vectors, meaning = store.vectors, QueryVectors()
    is_unreadable = search.query.language != ENGLISH and vectors.reads_only_english
    if search.method == "keyword" or (is_unreadable and search.method == "hybrid"):
        return meaning
    if vectors.transformer.has_vectors():  # it takes longest, so it starts first, and keeps its vector for later
        vectors.aside(partial(read_with_second_tier, store, search.query, QueryVectors(second_trust=1)))
    if embedder := vectors.embedder(_patience(store)):
        _read_with_first_tier(store, embedder, search.query, meaning)
        if not store.watcher:
            vectors.transformer.fill_if_few()
        meaning.second_trust = float(vectors.transformer.has_vectors())
    if search.method == "vector":
        if problem := vectors.problem or store.db.knn_problem:
            raise InvalidError(f"Vector search is not available: {problem}. Leave `method` out.")
        meaning.trust = 1
    elif search.query.is_identifier:
        meaning.trust *= IDENTIFIER_TRUST
        meaning.second_trust *= IDENTIFIER_TRUST
    return meaning


def _read_with_first_tier(store: Store, embedder: Embedder, query: Query, meaning: QueryVectors) -> None:
    vectors = store.vectors
    static = embedder if isinstance(embedder, TokenEmbedder) else None
    vector = vectors.embed_query(embedder, query.content if static else query.text)
    if vector is None:
        return
    vectors.catch_up(is_watched=bool(store.watcher))
    if missing := vectors.missing():
        notify(f"{missing:,} passages are found by keywords only until they are embedded (`nexus-wiki index`).")
    if vectors.is_current(embedder, len(vector)):
        meaning.vector, meaning.static = vector, static
        meaning.trust = _share_read(static, query) if static and not vectors.reads_any_language else float(vector.any())


def read_with_second_tier(store: Store, query: Query, meaning: QueryVectors) -> None:
    """Add the transformer's vector, once. It takes a while, so it is made beside the search by keywords."""
    if meaning.second_trust and meaning.second_vector is None:
        model = store.vectors.transformer.model(_patience(store))
        if model and (vector := _embedded(model, query.text)).any():
            meaning.second_vector = vector


@lru_cache(maxsize=4)  # a prompt is asked of the pages, and then of the sessions
def _embedded(model: "Transformer", text: str) -> np.ndarray:
    return np.asarray(model.embed([text])[0])


def _patience(store: Store) -> float:
    return LOADING_SECONDS if store.watcher else -1


def _share_read(model: TokenEmbedder, query: Query) -> float:
    """1 if the model knows the query's words, down to 0 if it spells them out letter by letter."""
    sample = query.content[:SAMPLE_CHARS]
    letters = sample.replace(" ", "") or " "
    known_letters = np.count_nonzero(np.diff(model.tokenize(list(letters))[1]))
    letters_per_token = known_letters / max(len(model.tokenize([sample])[0]), 1)
    bytes_per_letter = len(letters.encode(errors="replace")) / len(letters)
    return float(np.clip((letters_per_token - SPELLED_OUT) * bytes_per_letter / READ_AT, 0, 1))
