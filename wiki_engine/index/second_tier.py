"""The transformer's vectors, which fill in behind the first tier's.

Its tables are made on first use, so that a first index does not pay for them. From then on, triggers queue each
passage that comes or goes. Vectors are kept by the passage's digest, so a page that moves keeps them.
"""

from __future__ import annotations

import math
import time
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any

from ..pages.kinds import KINDS
from .database import IN, Database, listed

if TYPE_CHECKING:
    import numpy as np

    from ..models.transformer import Transformer

BATCH = 32  # passages to a transaction: about half a second of work
PATIENCE = 1.0  # seconds that a caller waits for vectors that are missing

_SCHEMA = [
    "create table deep_vectors (digest text primary key, vector blob)",
    "create table deep_queue (id integer primary key)",
    "insert into deep_queue select id from passages",
    """create trigger deep_added after insert on passages begin
        insert or ignore into deep_queue values (new.id);
    end""",
    """create trigger deep_removed after delete on passages begin
        insert or ignore into deep_queue values (old.id);
        delete from deep_vectors
        where digest = old.digest and not exists (select 1 from passages where digest = old.digest);
    end""",
]
_FACTS = f"select s.id from pages p cross join passages s on s.page = p.id where p.type {IN}"


class SecondTier:
    """Every method returns None while the transformer is unavailable, or not part of the `model` setting."""

    def __init__(self, db: Database, is_wanted: bool) -> None:
        self._db, self._is_wanted = db, is_wanted
        self._model: Transformer | None = None

    def model(self) -> Transformer | None:
        if self._is_wanted and self._model is None:
            from ..models.transformer import load_transformer

            try:
                self._model = load_transformer()
            except Exception:  # hubs, runtimes and file formats each raise their own
                self._is_wanted = False
        return self._model

    def embed(self, texts: Sequence[str]) -> np.ndarray | None:
        """A unit vector for each text, or zeros for one that the model cannot read."""
        model = self.model()
        return model.embed(texts) if model else None

    def of_pages(self, pages: Collection[int], seconds: float = PATIENCE) -> dict[int, np.ndarray] | None:
        """By page id, the unit mean of its passages' vectors. Missing ones are made for `seconds`, then left out."""
        import numpy as np

        if not self._prepare():
            return None
        sql = f"select id from passages join deep_queue using (id) where page {IN}"
        self._fill(self._db.column(sql, listed(pages)), seconds)
        sql = f"select page, vector from passages join deep_vectors using (digest) where page {IN} and length(vector)"
        sums: dict[int, np.ndarray] = {}
        for page, blob in self._db.rows(sql, listed(pages)):
            vector = np.frombuffer(blob, np.int8).astype(np.float32)
            sums[page] = sums.get(page, 0) + vector / np.linalg.norm(vector)
        return {page: total / np.linalg.norm(total) for page, total in sums.items()}

    def nearest_facts(self, vector: np.ndarray, count: int) -> list[tuple[int, float]] | None:
        """The page ids and cosines of the nearest facts, current or not, nearest first."""
        import numpy as np

        if not self._prepare():
            return None
        self.fill_facts()
        sql = f"select page, vector from passages join deep_vectors using (digest) where id in ({_FACTS})"
        rows = [row for row in self._db.rows(sql, listed(KINDS)) if row[1]]
        if not rows or not vector.any():
            return []
        matrix = np.frombuffer(b"".join(row[1] for row in rows), np.int8).reshape(len(rows), -1).astype(np.float32)
        cosines = matrix @ vector / np.linalg.norm(matrix, axis=1)
        best: dict[int, float] = {}
        for at in np.argsort(-cosines):
            best.setdefault(rows[at][0], float(cosines[at]))
            if len(best) == count:
                break
        return list(best.items())

    def fill_facts(self) -> None:
        """Give the facts that wait their vectors, newest first."""
        if self._prepare():
            sql = f"{_FACTS} and s.id in deep_queue order by p.modified desc"
            self._fill(self._db.column(sql, listed(KINDS)), PATIENCE)

    def _prepare(self) -> bool:
        db = self._db
        if (model := self.model()) and not db.get("deep model"):
            with db.lock(), db.transaction("immediate"):
                if not db.get("deep model"):
                    for statement in _SCHEMA:
                        db.rows(statement)
                    db.put("deep model", model.name)
        return model is not None

    def _fill(self, ids: list[int], seconds: float = math.inf) -> None:
        from .vectors import in_context, quantized

        db, deadline = self._db, time.monotonic() + seconds
        for start in range(0, len(ids), BATCH):
            if time.monotonic() >= deadline:
                return
            sql = f"""select s.id, digest, title, heading, text from passages s join pages p on p.id = s.page
                where s.id {IN}"""
            rows = db.rows(sql, listed(ids[start : start + BATCH]))
            vectors: Any = self.embed([in_context(*row[2:]) for row in rows])
            with db.lock(), db.transaction("immediate"):
                for row, vector in zip(rows, quantized(vectors), strict=True):
                    if db.rows("select 1 from passages where id = ? and digest = ?", *row[:2]):
                        blob = vector.tobytes() if vector.any() else b""
                        db.rows("insert or replace into deep_vectors values (?, ?)", row[1], blob)
                        db.rows("delete from deep_queue where id = ?", row[0])
