"""The transformer's vectors, which fill in behind the first tier's."""

from __future__ import annotations

import math
import os
import re
import sys
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, suppress
from functools import cache
from typing import TYPE_CHECKING

from ...base.caller import progress
from ...pages.links import plain
from .. import where
from ..database import Database
from .deep_tables import WIDTH, DeepTables
from .loading import Loader
from .storage import in_context, to_blobs, unit_rows

if TYPE_CHECKING:
    import numpy as np

    from ...models.transformer import Transformer

BATCH = 16  # passages to a transaction: a quarter of a second of work
FEW_PASSAGES, FEW_CHARS = 48, 8000  # so little work, about a tenth of a second, is not worth leaving for later
MOST_THREADS = 4
NICENESS = 10
OVERSAMPLE = 4  # candidates that are picked by their signs, for each one that is kept by its cosine

_UNSEEN = re.compile(r"!\[\[[^\]\n]*\]\]|(?<=\])\([^)\s]*\)|<!--.*?-->")  # embeds, links' addresses and comments
_MARKUP = re.compile(r"\[![a-z]+\]|\*\*|[`|\[\]]|-{3,}")

Mapper = Callable[[Callable[[str], bytes | None], list[str]], Iterable[bytes | None]]


def as_read(title: str, heading: str, speaker: str, text: str) -> str:
    """A passage as a reader sees it: without markup, and under its title unless it is a turn of a conversation."""
    whole = in_context("" if speaker else title, heading, text)
    return " ".join(_MARKUP.sub("", plain(_UNSEEN.sub("", whole))).split())


def _load() -> Transformer:
    from ...models.transformer import load_transformer

    return load_transformer()


@cache
def _low_priority_thread() -> ThreadPoolExecutor:
    """One for the process: each thread that runs the model keeps some memory for itself."""
    return ThreadPoolExecutor(1, "fill", _lower_priority)


def _lower_priority() -> None:
    if sys.platform == "linux":  # elsewhere, a priority belongs to the whole process
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), NICENESS)


class SecondTier:
    """Whatever needs the transformer gives None while that is unavailable, or not part of the `model` setting."""

    def __init__(self, db: Database, is_wanted: bool) -> None:
        self._db = db
        self._tables = DeepTables(db)
        self.is_wanted = is_wanted
        self.loader = Loader(db, "transformer", _load, comes_with="default")

    def model(self, wait: float = -1) -> Transformer | None:
        return self.loader.get(wait) if self.is_wanted else None

    def embed(self, texts: Sequence[str]) -> np.ndarray | None:
        """A unit vector for each text, or zeros for one that the model cannot read."""
        model = self.model()
        return model.embed(texts) if model else None

    # Reading. None of this loads the model, or writes.

    def has_vectors(self) -> bool:
        return self.is_wanted and self._tables.hold_vectors

    def waiting(self) -> int:
        """How many passages the transformer has yet to see. None wait for it before there is a first tier."""
        return self._tables.count_waiting() if self.is_wanted and self._db.get("model") else 0

    def is_complete(self) -> bool:
        return self.has_vectors() and not self._tables.sizes_waiting(1)

    def stored(self, digests: Sequence[str]) -> np.ndarray:
        """The unit vectors of the passages with these digests; zeros where there is none."""
        return self._tables.by_digest(digests) if self.has_vectors() else unit_rows([None] * len(digests), WIDTH)

    def stored_for_pages(self, pages: Sequence[int]) -> np.ndarray:
        """A row for each page: the unit mean of the vectors that its passages have so far, or zeros."""
        return self._tables.by_page(pages) if self.has_vectors() else unit_rows([None] * len(pages), WIDTH)

    def nearest(self, vector: np.ndarray, count: int, chosen: where.PageFilter) -> dict[int, float]:
        """The cosines of the nearest passages, by id, nearest first."""
        if not self.has_vectors():
            return {}
        blobs = self._tables.blobs(self._tables.nearest(vector, OVERSAMPLE * count, chosen))
        cosines = unit_rows(list(blobs.values()), WIDTH) @ vector
        return dict(sorted(zip(blobs, cosines.tolist(), strict=True), key=lambda pair: -pair[1])[:count])

    # Filling. Where nothing waits, the model is not loaded.

    def fill_facts(self, paths: Iterable[str] | None = None, seconds: float = math.inf) -> None:
        """Give the facts that wait their vectors, newest first: all of them, or those at these paths."""
        if self.is_wanted:
            facts = where.FACTS if paths is None else where.at_paths(paths) & where.FACTS
            if (ids := self._tables.waiting_on(facts)) and self._prepare():
                self._fill(ids, seconds)

    def fill_if_few(self) -> None:
        """Finish the fill if that takes only a moment, so that a small wiki needs no long-lived process."""
        if self.is_wanted:
            sizes = self._tables.sizes_waiting(FEW_PASSAGES + 1)
            if 0 < len(sizes) <= FEW_PASSAGES and sum(sizes.values()) <= FEW_CHARS and self._prepare():
                self._fill(list(sizes))

    def fill_all(self) -> None:
        """Embed all that waits, on several cores and with progress."""
        if not self.waiting() or not self._prepare():
            return
        with self._turn_to_fill(), ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_THREADS)) as threads:
            ids = self._tables.waiting_in_order()
            for start in range(0, len(ids), BATCH):
                self._fill(ids[start : start + BATCH], run=threads.map)
                progress("Embedding passages with the transformer", min(start + BATCH, len(ids)), len(ids))

    def fill_behind(self, seconds: float) -> bool:
        """Embed for about this long at low priority, unless another process is at it. Returns whether any was done."""
        from filelock import Timeout

        if not self.waiting() or not self._prepare():
            return False
        order: list[int] = self._db.memo("deep order", list)
        # Only the model runs at low priority: a thread that holds the wiki's lock must not be kept waiting.
        with suppress(Timeout), self._turn_to_fill(timeout=0):
            if not order:
                order += self._tables.waiting_in_order()
            done = self._fill(order, seconds, _low_priority_thread().map)
            del order[:done]
            return done > 0
        return False

    def _turn_to_fill(self, timeout: float = -1) -> AbstractContextManager[object]:
        from filelock import FileLock

        return FileLock(self._db.file.with_name("fill.lock"), timeout=timeout)

    def _prepare(self) -> bool:
        """Load the model and make its tables. Returns whether it could."""
        if model := self.model():
            self._tables.prepare(model.name)
        return model is not None

    def _fill(self, ids: list[int], seconds: float = math.inf, run: Mapper = map) -> int:
        """Embed those of these passages that wait, outside the lock. Returns how far into `ids` it came."""
        deadline, done = time.monotonic() + seconds, 0
        while done < len(ids) and time.monotonic() < deadline:
            if batch := self._tables.still_waiting(ids[done : done + BATCH]):
                new = [passage for passage in batch if not passage.is_known]
                texts = {p.digest: as_read(p.title, p.heading, p.speaker, p.text) for p in new}
                self._tables.store(batch, dict(zip(texts, run(self._blob, list(texts.values())), strict=True)))
            done += BATCH
        return done

    def _blob(self, text: str) -> bytes | None:
        vectors = self.embed([text])
        return to_blobs(vectors)[0] if vectors is not None and vectors.any() else None
