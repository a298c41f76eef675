"""The signs of the transformer's vectors, held in memory to pick candidates.

The second tier picks a hundred candidates for a query. sqlite-vec's time grows with that number, and
counting bits with numpy does not.
"""

import threading

import numpy as np

from ..database import PAGE_BITS, Database
from ..where import EVERY_PAGE, PageFilter

SIGN_WORDS = 6  # of 64 bits, for 384 signs
MOST_STALE = 32  # passages that are gone may stay in memory until there are more than this


def sign_entry(passage: int, vector: bytes) -> bytes:
    """A row of the table `deep_signs`: the passage's id, and then a bit for each dimension."""
    return passage.to_bytes(8, "little") + np.packbits(np.frombuffer(vector, np.int8) > 0).tobytes()


class SignsInMemory:
    """Follows the table by its serial numbers, so that a fill or an edit does not mean reading it all again."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._lock = threading.Lock()
        self._forget()

    def _forget(self) -> None:
        self._entries = np.zeros((1 + SIGN_WORDS, 0), "<u8")  # a column for each passage
        self._serial = 0
        self._tables = self._generation = None

    def nearest(self, vector: np.ndarray, count: int, chosen: PageFilter) -> list[int]:
        """The passages whose signs differ least from the vector's, in no order. A few may be gone."""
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
        tables, generation = db.get("deep tables"), db.get("generation")
        if tables != self._tables:
            self._forget()
        self._read_new()
        if generation != self._generation:
            stale = self._entries.shape[1] - db.column("select count(*) from deep_signs")[0]
            if stale > MOST_STALE:
                self._forget()
                self._read_new()
        self._tables, self._generation = tables, generation

    def _read_new(self) -> None:
        if rows := self._db.column("select entry from deep_signs where serial > ?", self._serial):
            new = np.frombuffer(b"".join(rows), "<u8").reshape(len(rows), -1).T
            self._entries = np.ascontiguousarray(np.concatenate([self._entries, new], axis=1))
            self._serial = self._db.column("select max(serial) from deep_signs")[0]
