"""How vectors are kept. A passage's vector is stored as int8; sqlite-vec holds only its signs, to pick candidates."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import TYPE_CHECKING

from ..database import Database
from ..where import EVERY_PAGE, PageFilter

if TYPE_CHECKING:
    import numpy as np

MOST_NEAREST = 4096  # sqlite-vec's own limit
TITLE_START_CHARS = 40  # enough to know a title by, since a long one may have been cut


def in_context(title: str, heading: str, text: str) -> str:
    """What is embedded of a passage. The title leads, unless the passage says it anyway."""
    parts = [heading, text] if title[:TITLE_START_CHARS] in text + heading else [title, heading, text]
    return "\n".join(part for part in parts if part)


def to_blobs(vectors: np.ndarray) -> list[bytes]:
    """Each row is scaled to the range of int8, which keeps its direction."""
    import numpy as np

    largest = np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-12)
    return [row.tobytes() for row in np.round(vectors * 127 / largest).astype(np.int8)]


def unit_rows(blobs: Sequence[bytes | None], width: int) -> np.ndarray:
    """Stored vectors as a matrix of unit rows; a missing one is zero."""
    import numpy as np

    joined = b"".join(blob or bytes(width) for blob in blobs)
    return unit(np.frombuffer(joined, np.int8).reshape(len(blobs), width).astype(np.float32))


def unit(rows: np.ndarray) -> np.ndarray:
    import numpy as np

    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12))


def page_means(pages: Sequence[int], stored: Sequence[tuple[int, bytes]], width: int) -> np.ndarray:
    """For each page, the unit mean of the vectors that are stored with its id, or zeros."""
    import numpy as np

    row_of = {page: row for row, page in enumerate(pages)}
    sums = np.zeros((len(pages), width), np.float32)
    for page, rows in groupby(stored, key=lambda row: row[0]):
        sums[row_of[page]] += unit_rows([blob for _, blob in rows], width).sum(axis=0)
    return unit(sums)


@dataclass(frozen=True)
class Signs:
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
