"""What is embedded of a passage, and how vectors are kept: as int8."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from ...pages.links import plain
from ..database import IN, Database, listed
from ..queries import meta

if TYPE_CHECKING:
    import numpy as np

TITLE_START_CHARS = 40  # enough to know a title by, since a long one may have been cut
WIDTH = 384  # of the second tier

_UNSEEN = re.compile(r"!\[\[[^\]\n]*\]\]|(?<=\])\([^)\s]*\)|<!--.*?-->")  # embeds, links' addresses and comments
_MARKUP = re.compile(r"\[![a-z]+\]|\*\*|[`|\[\]]|-{3,}")


def in_context(title: str, heading: str, text: str) -> str:
    """A passage for the first tier. The title leads, unless the passage says it anyway."""
    start = title[:TITLE_START_CHARS]
    return "\n".join(filter(None, (heading, text) if start in heading or start in text else (title, heading, text)))


def as_read(title: str, heading: str, speaker: str, text: str) -> str:
    """A passage as a reader sees it: without markup, and under its title unless it is a turn of a conversation."""
    whole = in_context("" if speaker else title, heading, text)
    return " ".join(_MARKUP.sub("", plain(_UNSEEN.sub("", whole))).split())


def to_blobs(vectors: np.ndarray) -> list[bytes]:
    """Each row is scaled to the range of int8, which keeps its direction."""
    import numpy as np

    largest = np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-12)
    return [row.tobytes() for row in np.round(vectors * 127 / largest).astype(np.int8)]


def signs(blobs: Sequence[bytes]) -> list[bytes]:
    """A bit for each dimension of each stored vector. Searches go by these, and cosines decide among what they find."""
    import numpy as np

    matrix = np.frombuffer(b"".join(blobs), np.int8).reshape(len(blobs), len(blobs[0]) if blobs else 0)
    return [row.tobytes() for row in np.packbits(matrix > 0, axis=1)]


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


def page_vectors(db: Database, pages: Sequence[int]) -> np.ndarray:
    """A row for each page: the unit mean of its passages' vectors of the first tier, or zeros. No model is loaded."""
    stored = db.rows(f"select page, vector from passages join vectors using (id) where page {IN}", listed(pages))
    return page_means(pages, stored, meta.vector_width(db) or 1)
