"""The embedder protocols, the embedders that ship, and the choice among them."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol

from ..base.errors import InvalidError
from ..base.settings import Settings
from .cache import cache_folder
from .endpoint import EndpointEmbedder

if TYPE_CHECKING:
    import numpy as np


class Embedder(Protocol):
    """Turns texts into vectors. Pass one to `Wiki(root, embedder=...)`."""

    @property
    def name(self) -> str:
        """Identifies the model. When it changes, every passage is embedded again."""

    def embed(self, texts: Sequence[str]) -> Any:
        """One vector for each text, all of one width: an array, or a list of lists."""


class TokenEmbedder(ABC):
    """A static model. It is quick enough to work while the wiki is locked, and can compare single tokens."""

    table: np.ndarray  # a unit vector for each token id

    @abstractmethod
    def tokenize(self, texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """All the texts' token ids in one array, and the offset at which each text's begin."""


class OnnxEmbedder:
    """Any transformer that fastembed can run."""

    def __init__(self, model: str) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        try:
            from fastembed import TextEmbedding
            from fastembed.common.model_description import ModelSource, PoolingType
        except ImportError as error:
            raise InvalidError("it needs the onnx extra: pip install '.[onnx]' in the checkout") from error

        self.name = f"onnx:{model}"
        if model.lower() not in {known["model"].lower() for known in TextEmbedding.list_supported_models()}:
            TextEmbedding.add_custom_model(model, PoolingType.MEAN, True, ModelSource(hf=model), dim=0)
        self._model = TextEmbedding(model, cache_dir=str(cache_folder("onnx")))

    def embed(self, texts: Sequence[str]) -> Any:
        # A batch is padded to its longest text, so on a CPU single texts are quicker.
        return list(self._model.embed(list(texts), batch_size=1))


def load_embedder(settings: Settings) -> Embedder:
    """The model of the first tier."""
    from . import static, transformer

    scheme, _, model = settings.model.partition(":")
    if scheme == "onnx":
        return OnnxEmbedder(model) if model else transformer.load_transformer()
    if scheme == "api":
        return EndpointEmbedder(model, settings)
    presets = {"default": static.ENGLISH, "static": static.ENGLISH, "multilingual": static.MULTILINGUAL}
    if preset := presets.get(settings.model.lower()):
        return static.StaticEmbedder(preset)
    folder = settings.root / os.path.expanduser(settings.model)
    return static.StaticEmbedder(str(folder.resolve()) if folder.is_dir() else settings.model)
