"""Model2Vec models: made or downloaded once, then mapped from the user's cache in milliseconds."""

import os
from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from ..base.errors import InvalidError
from . import transformer
from .cache import announce, cache_folder, check_hub, installing, load_tokenizer
from .embedders import TokenEmbedder

ENGLISH = "static"  # made from the second tier's transformer, so that one download serves both
MULTILINGUAL = "multilingual"
DIMENSIONS = 256
FEW_TEXTS = 200  # for fewer, numpy will do; building the model copies the whole table, at a cost in time and memory
_MULTILINGUAL_SOURCE = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_MULTILINGUAL_REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
_FIRST_ORDINARY_TOKEN = {ENGLISH: 999, MULTILINGUAL: 4}
_SMOOTHING = 1e-4  # a token this frequent gets half the weight of a rare one


class StaticEmbedder(TokenEmbedder):
    """Averages rows of a token table, which also lets recall match single tokens by meaning."""

    def __init__(self, model: str) -> None:
        folder = cache_folder(model)
        if not folder.is_dir():
            _install(model, folder)
        self.name = f"model2vec:{folder.name}"
        self.table = np.asarray(np.load(folder / "table.npy", mmap_mode="r"))
        self._weights = np.load(folder / "weights.npy")
        self._tokenizer_file = folder / "tokenizer.json"
        shared = cache_folder(transformer.NAME) / "tokenizer.json"
        self._tokenizer = load_tokenizer(shared if model == ENGLISH and shared.exists() else self._tokenizer_file)

    @cached_property
    def _model(self) -> Any:
        import model2vec_rs

        tokenizer = self._tokenizer_file.read_text("utf-8")
        return model2vec_rs.StaticModel.from_arrays(tokenizer, self.table, weights=self._weights, max_length=None)

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        if len(texts) > FEW_TEXTS:
            return np.asarray(self._model.encode(list(texts)))
        tokens, offsets = self.tokenize(texts)
        of_each = np.split(tokens, offsets[1:-1])
        return np.array([self._weights[ids] @ self.table[ids] / max(len(ids), 1) for ids in of_each])

    def tokenize(self, texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        tokens, offsets = self._tokenizer.tokenize(list(texts), max_length=None)
        return tokens, offsets


def _install(model: str, folder: Path) -> None:
    """The table is saved as unit rows, with their lengths as the tokens' weights."""
    if os.path.isabs(model) and not os.path.isdir(model):
        raise InvalidError(f"the folder {model} does not exist")
    if model != ENGLISH:
        announce(model)
    with installing(folder) as made:
        static = _fetch(model)
        table = static.embedding.astype(np.float32)
        if static.token_mapping is not None:
            table = table[static.token_mapping]
        lengths = np.linalg.norm(table, axis=1)
        weights = lengths if static.weights is None else lengths * static.weights
        np.save(made / "table.npy", table / np.maximum(lengths, 1e-12)[:, None])
        np.save(made / "weights.npy", weights.astype(np.float32))
        static.tokenizer.save(str(made / "tokenizer.json"), pretty=False)


def _fetch(model: str) -> Any:
    from huggingface_hub import hf_hub_download
    from model2vec import StaticModel
    from safetensors import safe_open
    from tokenizers import Tokenizer

    if model == ENGLISH:
        tokenizer = Tokenizer.from_file(str(transformer.install() / "tokenizer.json"))
        table = transformer.token_table()
    elif model == MULTILINGUAL:
        check_hub(_MULTILINGUAL_SOURCE, _MULTILINGUAL_REVISION, "model.safetensors")
        fetched = partial(hf_hub_download, _MULTILINGUAL_SOURCE, revision=_MULTILINGUAL_REVISION)
        tokenizer = Tokenizer.from_file(fetched("tokenizer.json"))
        with safe_open(fetched("model.safetensors"), framework="numpy") as tensors:
            table = tensors.get_tensor("embeddings.word_embeddings.weight")
    else:
        if not os.path.isdir(model):
            check_hub(model, None, "model.safetensors")
        return StaticModel.from_pretrained(model, force_download=False)
    return StaticModel(_distil(table[: tokenizer.get_vocab_size()], _FIRST_ORDINARY_TOKEN[model]), tokenizer)


def _distil(table: np.ndarray, first_token: int) -> np.ndarray:
    """Centre a transformer's token table, reduce it by PCA, and weigh each row by its rarity under Zipf's law."""
    table -= table[first_token:].mean(axis=0)
    _, axes = np.linalg.eigh(table[first_token:].T @ table[first_token:])
    axes = axes[:, ::-1][:, :DIMENSIONS]
    axes *= np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(DIMENSIONS)])  # the same on every machine
    frequency = 1 / np.maximum(np.arange(len(table)) - first_token + 2, 2)
    rarity = _SMOOTHING / (_SMOOTHING + frequency / frequency[first_token:].sum())
    return np.asarray(table @ axes * rarity[:, None].astype(np.float32))
