"""Model2Vec models: made or downloaded once, then mapped from the user's cache in milliseconds."""

import hashlib
import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ..pages.caller import progress
from ..pages.errors import InvalidError
from ..pages.paths import slug

# Each preset is made from a transformer's token table: its repository, and the first ordinary token.
PRESETS = {
    "default": ("sentence-transformers/all-MiniLM-L6-v2", 999),
    "multilingual": ("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", 4),
}
DIMENSIONS = 256


class StaticEmbedder:
    """Averages rows of a token table, which also lets recall match single tokens by meaning."""

    def __init__(self, model: str) -> None:
        import model2vec_rs

        folder = cache_folder(model)
        if not folder.is_dir():
            _install(model, folder)
        self.name = f"model2vec:{folder.name}"
        self.table = np.asarray(np.load(folder / "table.npy", mmap_mode="r"))
        self.weights = np.load(folder / "weights.npy")
        self._source = (folder / "tokenizer.json").read_text("utf-8")
        self._tokenizer = model2vec_rs.Tokenizer.from_str(self._source)

    @cached_property
    def _model(self) -> Any:
        import model2vec_rs

        return model2vec_rs.StaticModel.from_arrays(self._source, self.table, weights=self.weights, max_length=None)

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        if len(texts) > 1:
            return np.asarray(self._model.encode(list(texts)))
        # Building the model reads the whole table, which would be a fifth of a command that embeds one query.
        tokens = self.tokenize(texts)[0]
        return np.asarray(self.weights[tokens] @ self.table[tokens] / max(len(tokens), 1))[None]

    def tokenize(self, texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """All the texts' token ids in one array, and the offset at which each text's begin."""
        return self._tokenizer.tokenize(list(texts), max_length=None)


def cache_folder(model: str) -> Path:
    from platformdirs import user_cache_path

    # A local model that is saved again is another model.
    files = sorted(Path(model).glob("*.safetensors")) if os.path.isabs(model) else []
    identity = repr([model, *((file.stat().st_mtime_ns, file.stat().st_size) for file in files)])
    name = f"{slug(Path(model).name)}-{hashlib.sha256(identity.encode()).hexdigest()[:8]}"
    return Path(os.environ.get("NEXUS_WIKI_CACHE") or user_cache_path("nexus-wiki", appauthor=False)) / name


def _install(model: str, folder: Path) -> None:
    """Fill the cache folder in one rename, so that an interrupted download leaves nothing behind."""
    import tempfile

    from model2vec import StaticModel

    progress(f"Fetching the embedding model '{model}' (first use only)", 0, 0)
    if os.path.isabs(model) and not os.path.isdir(model):
        raise InvalidError(f"the folder {model} does not exist")
    if not os.path.isdir(model):
        _check_hub(PRESETS[model][0] if model in PRESETS else model)
    static = _distil(*PRESETS[model]) if model in PRESETS else StaticModel.from_pretrained(model, force_download=False)
    table = static.embedding.astype(np.float32)
    if static.token_mapping is not None:
        table = table[static.token_mapping]
    lengths = np.linalg.norm(table, axis=1)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        made = Path(scratch, "model")
        made.mkdir()
        np.save(made / "table.npy", table / np.maximum(lengths, 1e-12)[:, None])
        np.save(made / "weights.npy", (lengths * (1 if static.weights is None else static.weights)).astype(np.float32))
        static.tokenizer.save(str(made / "tokenizer.json"), pretty=False)
        try:
            made.rename(folder)
        except OSError:
            if not folder.is_dir():  # else another process got there first
                raise


def _check_hub(repository: str) -> None:
    """Fail at once if a download is needed and cannot start: the hub's client would retry, loudly, for long."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url, try_to_load_from_cache

    if not isinstance(try_to_load_from_cache(repository, "model.safetensors"), str):
        get_hf_file_metadata(hf_hub_url(repository, "tokenizer.json"), timeout=30)


def _distil(repository: str, first_token: int) -> Any:
    """Centre the token table, reduce it by PCA, and weigh each row by its rarity under Zipf's law."""
    from huggingface_hub import hf_hub_download
    from model2vec import StaticModel
    from safetensors import safe_open
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(hf_hub_download(repository, "tokenizer.json"))
    with safe_open(hf_hub_download(repository, "model.safetensors"), framework="numpy") as tensors:
        table = tensors.get_tensor("embeddings.word_embeddings.weight")[: tokenizer.get_vocab_size()]
    table -= table[first_token:].mean(axis=0)
    _, axes = np.linalg.eigh(table[first_token:].T @ table[first_token:])
    axes = axes[:, ::-1][:, :DIMENSIONS]
    axes *= np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(DIMENSIONS)])  # the same on every machine
    frequency = 1 / np.maximum(np.arange(len(table)) - first_token + 2, 2)
    rarity = 1e-4 / (1e-4 + frequency / frequency[first_token:].sum())
    return StaticModel((table @ axes * rarity[:, None]).astype(np.float32), tokenizer)
