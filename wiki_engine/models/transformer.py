"""The small transformer of the second tier: downloaded once, and run on onnxruntime."""

import os
import threading
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from .cache import cache_folder, download, installing

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
NAME = f"{REPOSITORY}@{REVISION[:8]}"
WIDTH = 384
MAX_TOKENS = 256  # the length that the model's authors cut texts to
_START, _END = 101, 102  # the ids of [CLS] and [SEP]
_LETTERS_PER_TOKEN = 2  # with fewer, the model is spelling a text out rather than reading it

_loading = threading.Lock()
_loaded: dict[Path, "Transformer"] = {}


class Transformer:
    """Each text is run alone, on one core: a batch is no quicker on a CPU, and needs far more memory."""

    name = NAME

    def __init__(self, folder: Path) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # onnxruntime reports to its maker unless told not to
        import model2vec_rs
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_cpu_mem_arena = False  # an arena keeps the memory of the longest text for good
        options.log_severity_level = 3  # errors only
        self._session = onnxruntime.InferenceSession(folder / "model.onnx", options, ["CPUExecutionProvider"])
        self._tokenizer = model2vec_rs.Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._vector = lru_cache(64)(self._run)  # a fact is compared, then stored: the same text twice

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """A unit vector for each text, or zeros for one that the model cannot read."""
        return np.array([self._vector(text) for text in texts], np.float32).reshape(len(texts), WIDTH)

    def _run(self, text: str) -> np.ndarray:
        text = text[: MAX_TOKENS * 8].encode(errors="replace").decode()
        tokens = self._tokenizer.tokenize([text], max_length=None)[0]
        if not len(tokens) or len("".join(text.split())) < _LETTERS_PER_TOKEN * len(tokens):
            return np.zeros(WIDTH, np.float32)
        ids = np.array([[_START, *tokens[: MAX_TOKENS - 2], _END]], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        mean = self._session.run(None, inputs)[0][0].mean(axis=0)
        return np.asarray(mean / np.linalg.norm(mean))


def load_transformer() -> Transformer:
    """The one transformer of this process, which all its wikis share."""
    folder = install()
    with _loading:
        if folder not in _loaded:
            _loaded[folder] = Transformer(folder)
        return _loaded[folder]


def install() -> Path:
    """The folder that holds `model.onnx` and `tokenizer.json`, fetched if need be."""
    folder = cache_folder(NAME)
    if not folder.is_dir():
        with installing(folder, REPOSITORY) as made:
            download(REPOSITORY, REVISION, "tokenizer.json", made / "tokenizer.json")
            download(REPOSITORY, REVISION, "onnx/model_quantized.onnx", made / "model.onnx")
    return folder
