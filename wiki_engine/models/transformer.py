"""The small transformer of the second tier: downloaded once, and run on onnxruntime."""

import os
import re
import threading
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from .cache import announce, cache_folder, download, installing, load_tokenizer

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
NAME = f"{REPOSITORY}@{REVISION[:8]}"
WIDTH = 384
MAX_TOKENS = 256  # the length that the model's authors cut texts to
MAX_CHARS = 8 * MAX_TOKENS
# The share of a text's letters that stand in words which the model knows whole is about 0.9 for English,
# 0.2 to 0.3 for other languages in the Latin script, and 0 for the rest.
READABLE = 0.45
JARGON = 20  # letters of unknown names and terms that do not count against a text
_START, _END = 101, 102  # the ids of [CLS] and [SEP]
_WORD = re.compile(r"[^\W\d_]+")

_loading = threading.Lock()


class Transformer:
    """Each text is run alone, on one core: a batch is no quicker on a CPU, and needs far more memory."""

    name = NAME

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._session = _open_session(folder)
        self.vector = lru_cache(512)(self._run)  # a fact is compared and then stored; a query goes to several wikis

    @property
    def _tokenizer(self) -> Any:
        return load_tokenizer(self._folder / "tokenizer.json")

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """A unit vector for each text, or zeros for one that the model cannot read."""
        vectors = np.zeros((len(texts), WIDTH), np.float32)
        for row, text in enumerate(texts):
            if self._known_share(text) >= READABLE:
                vectors[row] = self.vector(text)
        return vectors

    def _known_share(self, text: str) -> float:
        """The share of a text that is in words the model knows, leaving out a little jargon."""
        words = _WORD.findall(text[:MAX_CHARS])
        if not words:
            return 0
        latin = [word for word in words if word.isascii()]
        pieces = np.diff(self._tokenizer.tokenize(latin, max_length=None)[1])
        known = sum(len(word) for word, count in zip(latin, pieces, strict=True) if count == 1)
        unknown = sum(map(len, latin)) - known
        counted = len("".join(words).encode()) - min(unknown, JARGON)  # in bytes: a Chinese character says more
        return known / counted if counted else 1

    def _run(self, text: str) -> np.ndarray:
        tokens = self._tokenizer.tokenize([text[:MAX_CHARS].encode(errors="replace").decode()], max_length=None)[0]
        ids = np.array([[_START, *tokens[: MAX_TOKENS - 2], _END]], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        mean = self._session.run(None, inputs)[0][0].mean(axis=0)
        return np.asarray(mean / np.linalg.norm(mean))


def _open_session(folder: Path) -> Any:
    """The graph is optimised once and saved with its weights apart, which then loads five times as fast."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # onnxruntime reports to its maker unless told not to
    import onnxruntime

    levels, providers = onnxruntime.GraphOptimizationLevel, ["CPUExecutionProvider"]

    def options(level: Any) -> Any:
        chosen = onnxruntime.SessionOptions()
        chosen.graph_optimization_level = level
        chosen.intra_op_num_threads = 1
        chosen.enable_mem_pattern = False  # a plan of memory would be made, and kept, for each length of text
        chosen.log_severity_level = 3  # errors only
        return chosen

    optimised = folder / f"onnxruntime-{onnxruntime.__version__}"
    if not optimised.is_dir():
        optimising = options(levels.ORT_ENABLE_EXTENDED)  # the highest level that suits every CPU
        if not os.access(folder, os.W_OK):
            return onnxruntime.InferenceSession(folder / "model.onnx", optimising, providers)
        with installing(optimised) as made:
            optimising.optimized_model_filepath = str(made / "model.onnx")
            optimising.add_session_config_entry("session.optimized_model_external_initializers_file_name", "weights")
            onnxruntime.InferenceSession(folder / "model.onnx", optimising, providers)
    return onnxruntime.InferenceSession(optimised / "model.onnx", options(levels.ORT_DISABLE_ALL), providers)


_transformer_in = cache(Transformer)


def load_transformer() -> Transformer:
    """The one transformer of this process, which all its wikis share."""
    with _loading:
        return _transformer_in(install())


def install() -> Path:
    """The folder that holds `model.onnx` and `tokenizer.json`, fetched if need be."""
    folder = cache_folder(NAME)
    if not folder.is_dir():
        announce(REPOSITORY)
        with installing(folder) as made:
            download(REPOSITORY, REVISION, "onnx/model_quantized.onnx", made / "model.onnx")
            download(REPOSITORY, REVISION, "tokenizer.json", made / "tokenizer.json")
    return folder


def token_table() -> np.ndarray:
    """The model's first layer, a row for each token, up to a common scale and offset."""
    from google.protobuf.empty_pb2 import Empty
    from google.protobuf.unknown_fields import UnknownFieldSet

    def fields(message: bytes, number: int) -> list[bytes]:
        return [field.data for field in UnknownFieldSet(Empty.FromString(message)) if field.field_number == number]

    # An ONNX file is a protocol buffer, and these are the numbers of its fields.
    graph, initializer, name, raw_data = 7, 5, 8, 9
    tensors = fields(fields((install() / "model.onnx").read_bytes(), graph)[0], initializer)
    table = next(t for t in tensors if fields(t, name) == [b"embeddings.word_embeddings.weight_quantized"])
    return np.frombuffer(fields(table, raw_data)[0], np.uint8).reshape(-1, WIDTH).astype(np.float32)
