"""The passages' vectors: loading the embedder, filling them in, and finding the nearest.

A passage keeps its vector as int8. sqlite-vec holds only the signs, which is enough to pick candidates.
"""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any

from ..models.embedders import Embedder, load_embedder
from ..pages.caller import notify, progress
from ..pages.errors import WikiError
from ..pages.settings import Settings
from .database import IN, Database, listed
from .second_tier import SecondTier

if TYPE_CHECKING:
    import numpy as np

RETRY_SECONDS = 600
SLOW_BATCH = 32
_UNRELATED = [
    "Knead the dough until smooth", "Mortgage rates rose sharply", "Penguins huddle against blizzards",
    "Compile with warnings enabled", "Her violin needs tuning", "Volcanic ash grounded flights",
]  # fmt: skip


def in_context(title: str, heading: str, text: str) -> str:
    return "\n".join(part for part in (title if title[:40] not in text + heading else "", heading, text) if part)


class Vectors:
    def __init__(self, db: Database, settings: Settings, embedder: Embedder | None) -> None:
        self._db, self._settings, self._embedder = db, settings, embedder
        self._is_given = embedder is not None
        self.transformer = SecondTier(db, embedder is None and settings.model.lower() == "default")
        self._searcher = ThreadPoolExecutor(1)
        self._loading = threading.Lock()
        self._failed_at = 0.0
        self._told = ""
        self.problem = ""
        self.embedded = 0  # passages, by this process

    def embedder(self, wait: float = -1) -> Embedder | None:
        """The embedder, or None with the reason in `problem`. Waits this long for a thread that is loading it."""
        if self._embedder is None:
            if not self._loading.acquire(timeout=wait):
                self.problem = "the embedding model is still loading"
                return None
            try:
                self._embedder = self._embedder or self._load()
            finally:
                self._loading.release()
        return self._embedder if time.time() - self._failed_at > 30 else None

    def _load(self) -> Embedder | None:
        model = self._settings.model
        if model.lower() == "none":
            self.problem = 'model = "none"'
            return None
        # The failure is kept in the index, so that every command does not wait for a missing network again.
        failure = str(self._db.get(f"failed {model}") or "0 ").split(" ", 1)
        if time.time() - float(failure[0]) < RETRY_SECONDS:
            self.problem = failure[1]
            return None
        try:
            embedder = load_embedder(self._settings)
        except Exception as error:  # hubs, runtimes and file formats each raise their own
            cause = " ".join(str(error).split())[:200].rstrip(".")
            self.problem = f"the model '{model}' could not be loaded ({cause}); `nexus-wiki index` tries again"
            self._db.put(f"failed {model}", f"{time.time()} {self.problem}")
            return None
        self.problem = ""
        return embedder

    def retry(self) -> None:
        self._failed_at = 0
        if self._db.get(key := f"failed {self._settings.model}"):
            self._db.put(key, None)

    def tell(self) -> None:
        """Say once why answers rest on keywords alone."""
        if self.problem and self.problem != self._told:
            notify(f"Searching by keywords only: {self.problem}.")
        self._told = self.problem

    def embed(self, embedder: Embedder, texts: list[str]) -> np.ndarray | None:
        """Unit vectors, or None if the embedder fails; it is then left alone for half a minute."""
        import numpy as np

        try:
            vectors = np.asarray(embedder.embed(texts), dtype=np.float32)
            if vectors.ndim != 2 or len(vectors) != len(texts) or not vectors.size or not np.isfinite(vectors).all():
                raise WikiError("it did not return one vector for each text")
        except Exception as error:  # the embedder may be the user's own code
            self.problem, self._failed_at = f"the embedder failed ({error})", time.time()
            return None
        self.problem = ""
        if self._db.get("model") == embedder.name and self._db.get("width") not in (None, vectors.shape[1]):
            notify(f"The vectors of {embedder.name} have a new width, so every passage is embedded again.")
            self._adopt(embedder)
        return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12))

    def is_current(self, embedder: Embedder, width: int) -> bool:
        return bool(self._db.get("model") == embedder.name and self._db.get("width") == width)

    def _measure_chance(self, embedder: Embedder) -> float:
        """How alike the embedder finds texts that are not: the zero of its scale."""
        vectors, count = self.embed(embedder, _UNRELATED), len(_UNRELATED)
        alike = 0 if vectors is None else (vectors @ vectors.T).sum() - (vectors**2).sum()
        return min(max(float(alike) / (count * (count - 1)), 0), 0.9)

    def missing(self) -> int:
        return int(self._db.column("select count(*) from unembedded")[0])

    def fill(self, seconds: float = float("inf"), wait: float = -1) -> int:
        """Embed the passages that lack a vector, outside the lock, until done or out of time."""
        db, done = self._db, 0
        if self._embedder is None and db.get("setting") == self._settings.model and not self.missing():
            return 0  # with nothing to do, the model need not be loaded
        if (embedder := self.embedder(wait)) is None:
            return 0
        deadline = time.monotonic() + seconds
        if db.get("model") != embedder.name or (db.get("width") and bool(db.get("knn")) == bool(db.knn_problem)):
            self._adopt(embedder)
        total, is_static = self.missing(), hasattr(embedder, "table")
        while total and (is_static or time.monotonic() < deadline):
            rows = db.rows(
                """select u.id, title, heading, text, vector, digest from unembedded u cross join passages s using (id)
                cross join pages p on p.id = s.page left join vectors v on v.id = u.id limit ?""",
                2048 if is_static else SLOW_BATCH,
            )
            if not rows or not self._store(embedder, rows):
                break
            self.embedded += (count := sum(row["vector"] is None for row in rows))
            done += count
            if total > (2048 if is_static else SLOW_BATCH):
                progress("Embedding passages", total - self.missing(), total)
        return done

    def fill_if_quick(self) -> None:
        """Only a model that is loaded and quick may work while the wiki is locked."""
        if hasattr(self._embedder, "table"):
            self.fill()

    def _adopt(self, embedder: Embedder) -> None:
        db = self._db
        with db.lock(), db.transaction("immediate"):
            if db.get("model") not in (None, embedder.name):
                notify(f"The embedding model is now {embedder.name}, so every passage is embedded again.")
            db.rows("delete from vectors")
            db.rows("insert or ignore into unembedded select id from passages")
            db.put("model", embedder.name)
            db.put("setting", None if self._is_given else self._settings.model)
            db.put("width", None)

    def _store(self, embedder: Embedder, rows: list[Any]) -> bool:
        import numpy as np

        db = self._db
        blobs, width = {row["id"]: row["vector"] for row in rows}, db.get("width")
        if wanted := [row for row in rows if row["vector"] is None]:
            vectors = self.embed(embedder, [in_context(*row[1:4]) for row in wanted])
            if vectors is None:
                return False
            if width and width != vectors.shape[1]:
                return True  # every passage waits again, and these rows may hold vectors of the old width
            blobs |= {row["id"]: vector.tobytes() for row, vector in zip(wanted, quantized(vectors), strict=True)}
        if not width:
            db.put("chance", self._measure_chance(embedder))
        with db.lock(), db.transaction("immediate"):
            if db.get("model") != embedder.name:
                return False  # another process changed the model
            if not db.get("width"):
                self._create(len(next(iter(blobs.values()))))
            # A passage may have been edited, or embedded by someone else, in the meantime.
            waiting = dict(
                db.rows(f"select id, digest from unembedded join passages using (id) where id {IN}", listed(blobs))
            )
            fresh = [(row["id"], blobs[row["id"]]) for row in rows if waiting.get(row["id"]) == row["digest"]]
            db.each("delete from unembedded where id = ?", [row[:1] for row in fresh])
            db.each("insert or replace into vectors values (?, ?)", fresh)
            if fresh and not db.knn_problem:
                matrix = np.frombuffer(b"".join(blob for _, blob in fresh), np.int8).reshape(len(fresh), -1)
                signs = zip(fresh, np.packbits(matrix > 0, axis=1), np.count_nonzero(matrix, axis=1), strict=True)
                sql = "insert into nearest (rowid, signs) values (?, vec_bit(?))"
                db.each(sql, [(row[0], bits.tobytes()) for row, bits, is_set in signs if is_set])
        return True

    def _create(self, width: int) -> None:
        db = self._db
        if not db.knn_problem:
            db.rows("drop table if exists nearest")
            db.rows(f"create virtual table nearest using vec0 (signs bit[{-(-width // 8) * 8}], chunk_size = 4096)")
        db.put("width", width)
        db.put("knn", not db.knn_problem)

    def start_nearest(self, *arguments: Any) -> Callable[[], list[int]]:
        """`nearest` on a second core, while the caller searches by keywords."""

        def search() -> list[int]:
            return self.nearest(*arguments) if self._db.connect() else []

        return self._searcher.submit(search).result

    def close(self) -> None:
        self._searcher.submit(self._db.close).result()

    def nearest(self, vector: np.ndarray, count: int, among: str = "", values: tuple[Any, ...] = ()) -> list[int]:
        """The ids of the nearest passages. `among` selects the ids to choose from, before the search."""
        import numpy as np

        if self._db.knn_problem or not self._db.get("knn") or not vector.any():
            return []
        sql = "select rowid from nearest where signs match vec_bit(?) and k = ?"
        signs = np.packbits(vector > 0).tobytes()
        return self._db.column(f"{sql} and rowid in ({among})" if among else sql, signs, min(count, 4096), *values)


def unit_rows(blobs: list[bytes | None], width: int) -> np.ndarray:
    """Stored vectors as a matrix of unit rows; a missing one is zero."""
    import numpy as np

    joined = b"".join(blob or bytes(width) for blob in blobs)
    rows = np.frombuffer(joined, np.int8).reshape(len(blobs), width).astype(np.float32)
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-9))


def quantized(vectors: np.ndarray) -> np.ndarray:
    """Each row scaled to the range of int8, which keeps its direction."""
    import numpy as np

    largest = np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-12)
    return np.asarray(np.round(vectors * 127 / largest), np.int8)
