"""The embedder protocol, the embedders that ship, and the choice among them."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Protocol

from ..pages.errors import InvalidError
from ..pages.settings import Settings
from .endpoint import RefusedError, post


class Embedder(Protocol):
    """Turns texts into vectors. Pass one to `Wiki(root, embedder=...)`."""

    @property
    def name(self) -> str:
        """Identifies the model. When it changes, every passage is embedded again."""

    def embed(self, texts: Sequence[str]) -> Any:
        """One vector for each text, all of one width: an array, or a list of lists."""


class OnnxEmbedder:
    def __init__(self, model: str) -> None:
        try:
            from fastembed import TextEmbedding
            from fastembed.common.model_description import ModelSource, PoolingType
        except ImportError as error:
            raise InvalidError("it needs the onnx extra: pip install '.[onnx]' in the checkout") from error
        from .static import cache_folder

        self.name = f"onnx:{model}"
        if model.lower() not in {known["model"].lower() for known in TextEmbedding.list_supported_models()}:
            TextEmbedding.add_custom_model(model, PoolingType.MEAN, True, ModelSource(hf=model), dim=0)
        self._model = TextEmbedding(model, cache_dir=str(cache_folder("onnx")))

    def embed(self, texts: Sequence[str]) -> Any:
        # A batch is padded to its longest text, so on a CPU single texts are quicker.
        return list(self._model.embed(list(texts), batch_size=1))


class EndpointEmbedder:
    def __init__(self, model: str, settings: Settings) -> None:
        if not settings.embedding_url:
            raise InvalidError("it needs embedding_url in your own config, or NEXUS_WIKI_EMBEDDING_URL")
        self.name = f"api:{model}@{settings.embedding_url}"
        self._model, self._settings = model, settings

    def embed(self, texts: Sequence[str]) -> Any:
        try:
            return self._ask(texts)
        except RefusedError:
            # One text that the server will not take must not hold back the others; it is left to keywords.
            vectors: list[Any] = [None] * len(texts)
            for at, text in enumerate(texts if len(texts) > 1 else ()):
                with suppress(RefusedError):
                    vectors[at] = self._ask([text])[0]
            if not (width := max(len(vector or ()) for vector in vectors)):
                raise
            return [vector or [0] * width for vector in vectors]

    def _ask(self, texts: Sequence[str]) -> list[Any]:
        body = {"model": self._model, "input": list(texts)}
        timeout = 60 if len(texts) > 8 else 10  # a few texts are a query, and someone is waiting
        reply = post(self._settings.embedding_url, "embeddings", self._settings.embedding_key, body, timeout)
        return [row["embedding"] for row in sorted(reply["data"], key=lambda row: row["index"])]


def load_embedder(settings: Settings) -> Embedder:
    from .static import PRESETS, StaticEmbedder

    scheme, _, model = settings.model.partition(":")
    if scheme == "onnx":
        return OnnxEmbedder(model or "Xenova/all-MiniLM-L6-v2")
    if scheme == "api":
        return EndpointEmbedder(model, settings)
    if settings.model.lower() in PRESETS:
        return StaticEmbedder(settings.model.lower())
    from os.path import expanduser

    folder = settings.root / expanduser(settings.model)
    return StaticEmbedder(str(folder.resolve()) if folder.is_dir() else settings.model)
