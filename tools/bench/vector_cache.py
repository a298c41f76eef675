"""Keeps the transformer's vectors between runs, in the user's cache folder."""

import hashlib
import sqlite3
import threading
from functools import cache

import numpy as np

from wiki_engine.models import transformer
from wiki_engine.models.cache import cache_folder


@cache
def use_vector_cache() -> None:
    """From here on, this process runs the model only on texts that no earlier run has seen. Not for timing."""
    model = transformer.load_transformer()
    folder = cache_folder(f"bench vectors of {model.name.replace('/', ' ')} at {transformer.MAX_TOKENS} tokens")
    folder.mkdir(parents=True, exist_ok=True)
    db = sqlite3.connect(folder / "vectors.db", timeout=60, isolation_level=None, check_same_thread=False)
    db.executescript("""pragma journal_mode = wal; pragma synchronous = off;
        create table if not exists vectors (digest blob primary key, vector blob)""")
    run, lock = model.vector, threading.Lock()

    def vector(text: str) -> np.ndarray:
        digest = hashlib.sha256(text.encode(errors="replace")).digest()
        with lock:
            row = db.execute("select vector from vectors where digest = ?", [digest]).fetchone()
        if row:
            return np.frombuffer(row[0], np.float32)
        made = run(text)
        with lock:
            db.execute("insert or ignore into vectors values (?, ?)", [digest, made.tobytes()])
        return made

    model.vector = vector  # type: ignore[assignment]
