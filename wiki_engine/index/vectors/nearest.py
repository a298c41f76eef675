"""Picking the passages nearest to a vector, by the signs of their own. Cosines then decide among those."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..database import PAGE_BITS, Database
from ..where import EVERY_PAGE, PageFilter

if TYPE_CHECKING:
    import numpy as np

MOST_NEAREST = 4096  # sqlite-vec's own limit
SIGN_WORDS = 6  # of 64 bits, for the second tier's 384 signs
MOST_STALE = 32  # passages that are gone may stay in memory until there are more than this


@dataclass(frozen=True)
class FirstSigns:
    """The first tier's sqlite-vec table. Where the extension cannot be loaded, it holds and finds nothing."""

    db: Database

    def create(self, width: int) -> None:
        if not self.db.knn_problem:
            bits = -(-width // 8) * 8
            self.db.rows("drop table if exists nearest")
            self.db.rows(f"create virtual table nearest using vec0 (signs bit[{bits}], chunk_size = 4096)")

    def add(self, vectors: Sequence[tuple[int, bytes]]) -> None:
        import numpy as np

        if vectors and not self.db.knn_problem:
            matrix = np.frombuffer(b"".join(blob for _, blob in vectors), np.int8).reshape(len(vectors), -1)
            signs = zip(vectors, np.packbits(matrix > 0, axis=1), np.count_nonzero(matrix, axis=1), strict=True)
            rows = [(id_, bits.tobytes()) for (id_, _), bits, is_set in signs if is_set]
            self.db.each("insert into nearest (rowid, signs) values (?, vec_bit(?))", rows)

    def nearest(self, vector: np.ndarray, count: int, chosen: PageFilter) -> list[int]:
        """The ids of the nearest passages. The filter applies before the search."""
        import numpy as np

        if self.db.knn_problem or not vector.any():
            return []
        sql = "select rowid from nearest where signs match vec_bit(?) and k = ?"
        if chosen != EVERY_PAGE:
            sql += f" and rowid in (select s.id from pages p cross join passages s on s.page = p.id where {chosen.sql})"
        return self.db.column(sql, np.packbits(vector > 0).tobytes(), min(count, MOST_NEAREST), *chosen.values)


def sign_entry(passage: int, vector: bytes) -> bytes:
    """A row of the table `second_signs`: the passage's id, and then a bit for each dimension."""
    import numpy as np

    return passage.to_bytes(8, "little") + np.packbits(np.frombuffer(vector, np.int8) > 0).tobytes()


class SecondSigns:
    """The second tier's, held in memory: it picks a hundred candidates, and sqlite-vec's time grows with that number.

    It follows the table by its serial numbers, so that a fill or an edit does not mean reading it all again.
    """

    def __init__(self, db: Database) -> None:
        self._db = db
        self._lock = threading.Lock()
        self._forget()

    def _forget(self) -> None:
        import numpy as np

        self._entries = np.zeros((1 + SIGN_WORDS, 0), "<u8")  # a column for each passage
        self._serial = 0
        self._tables = self._generation = None

    def nearest(self, vector: np.ndarray, count: int, chosen: PageFilter) -> list[int]:
        """The passages whose signs differ least from the vector's, in no order. A few may be gone."""
        import numpy as np

        with self._lock, self._db.transaction():
            self._catch_up()
            entries = self._entries
        if chosen != EVERY_PAGE:
            pages = self._db.column(f"select id from pages p where {chosen.sql}", *chosen.values)
            entries = entries[:, np.isin(entries[0].astype(np.int64) >> PAGE_BITS, pages)]
        wanted = np.packbits(vector > 0).view("<u8")
        distances = np.bitwise_count(entries[1:] ^ wanted[:, None]).sum(axis=0, dtype=np.uint16)
        is_near = distances <= np.partition(distances, count)[count] if len(distances) > count else slice(None)
        return list(entries[0, is_near].tolist())

    def _catch_up(self) -> None:
        db = self._db
        tables, generation = db.get("second tables"), db.get("generation")
        if tables != self._tables:
            self._forget()
        self._read_new()
        if generation != self._generation:
            stale = self._entries.shape[1] - db.column("select count(*) from second_signs")[0]
            if stale > MOST_STALE:
                self._forget()
                self._read_new()
        self._tables, self._generation = tables, generation

    def _read_new(self) -> None:
        import numpy as np

        if rows := self._db.column("select entry from second_signs where serial > ?", self._serial):
            new = np.frombuffer(b"".join(rows), "<u8").reshape(len(rows), -1).T
            self._entries = np.ascontiguousarray(np.concatenate([self._entries, new], axis=1))
            self._serial = self._db.column("select max(serial) from second_signs")[0]
