"""The second tier of vectors: a transformer's, which fill in behind the first.

They are kept by the passage's digest, so a page that moves keeps them.
"""

from __future__ import annotations

import math
import os
import sys
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, suppress
from functools import cache
from typing import TYPE_CHECKING, Any

from ...base.caller import progress
from ...base.locks import BusyError, ProcessLock
from ..database import IN, PAGE_BITS, Database, listed, new_token
from ..where import EVERY_PAGE, FACTS, PageFilter, at_paths
from .loading import Loader
from .storage import WIDTH, as_read, page_means, signs, to_blobs, unit_rows

if TYPE_CHECKING:
    import numpy as np

    from ...models.transformer import Transformer

BATCH = 16  # passages to a transaction: a quarter of a second of work
FEW_PASSAGES, FEW_CHARS = 48, 8000  # so little work, about a tenth of a second, is not worth leaving for later
MOST_THREADS = 4
NICENESS = 10
OVERSAMPLE = 4  # candidates that are picked by their signs, for each one that is kept by its cosine
MOST_STALE = 32  # passages that are gone may stay in memory until there are more than this
PAGE_SAMPLE = 256  # a page's vector is the mean of this many of its passages at most

Mapper = Callable[[Callable[[str], bytes | None], list[str]], Iterable[bytes | None]]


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
        self.is_wanted = is_wanted
        self.loader = Loader(db, "transformer", _load, comes_with="default")
        self._signs = _Signs(db)

    def model(self, wait: float = -1) -> Transformer | None:
        return self.loader.get(wait) if self.is_wanted else None

    def embed(self, texts: Sequence[str]) -> np.ndarray | None:
        """A unit vector for each text, or zeros for one that the model cannot read."""
        model = self.model()
        return model.embed(texts) if model else None

    # Reading. None of this loads the model, or writes.

    def has_vectors(self) -> bool:
        return self.is_wanted and bool(self._db.get("second vectors"))

    def waiting(self) -> int:
        """How many passages the transformer has yet to see. None wait for it before there is a first tier."""
        if not self.is_wanted or not self._db.get("model"):
            return 0
        return int(self._db.column("select count(*) from second_queue")[0])

    def is_complete(self) -> bool:
        return self.has_vectors() and not self._db.rows("select 1 from second_queue limit 1")

    def stored(self, digests: Sequence[str]) -> np.ndarray:
        """The unit vectors of the passages with these digests; zeros where there is none."""
        sql = f"select digest, vector from second_vectors where digest {IN}"
        found = dict(self._db.rows(sql, listed(digests))) if self.is_wanted else {}
        return unit_rows([found.get(digest) for digest in digests], WIDTH)

    def stored_for_pages(self, pages: Sequence[int]) -> np.ndarray:
        """A row for each page: the unit mean of the vectors that its passages have so far, or zeros."""
        if not self.has_vectors():
            return unit_rows([None] * len(pages), WIDTH)
        found = dict(self._db.rows(f"select page, vector from second_pages where page {IN}", listed(pages)))
        return unit_rows([found.get(page) or self._mean(page) for page in pages], WIDTH)

    def _mean(self, page: int) -> bytes | None:
        sql = """select page, vector from passages join second_vectors using (digest)
            where page = ? and vector not null order by position limit ?"""
        stored = self._db.rows(sql, page, PAGE_SAMPLE)
        return to_blobs(page_means([page], stored, WIDTH))[0] if stored else None

    def nearest(self, vector: np.ndarray, count: int, chosen: PageFilter) -> dict[int, float]:
        """The cosines of the nearest passages, by id, nearest first."""
        if not self.has_vectors():
            return {}
        blobs = self._blobs(self._signs.nearest(vector, OVERSAMPLE * count, chosen))
        cosines = unit_rows(list(blobs.values()), WIDTH) @ vector
        return dict(sorted(zip(blobs, cosines.tolist(), strict=True), key=lambda pair: -pair[1])[:count])

    def _blobs(self, ids: Iterable[int]) -> dict[int, bytes]:
        sql = f"select id, vector from passages join second_vectors using (digest) where id {IN} and vector not null"
        return dict(self._db.rows(sql, listed(ids)))

    # Filling. Where nothing waits, the model is not loaded.

    def fill_facts(self, paths: Iterable[str] | None = None, seconds: float = math.inf) -> None:
        """Give the facts that wait their vectors, newest first: all of them, or those at these paths."""
        self.fill_pages(FACTS if paths is None else at_paths(paths) & FACTS, seconds)

    def fill_pages(self, chosen: PageFilter, seconds: float = math.inf) -> None:
        sql = f"""select s.id from pages p cross join passages s on s.page = p.id
            cross join second_queue q on q.id = s.id where {chosen.sql} order by p.modified desc"""
        if self.is_wanted and (ids := self._db.column(sql, *chosen.values)) and self.model():
            self._fill(ids, seconds)

    def fill_if_few(self) -> None:
        """Finish the fill if that takes only a moment, so that a small wiki needs no long-lived process."""
        sql = "select id, length(text) from second_queue cross join passages using (id) limit ?"
        sizes = dict(self._db.rows(sql, FEW_PASSAGES + 1)) if self.is_wanted else {}
        if 0 < len(sizes) <= FEW_PASSAGES and sum(sizes.values()) <= FEW_CHARS and self.model():
            self._fill(list(sizes))

    def fill_all(self) -> None:
        """Embed all that waits, on several cores and with progress."""
        if not self.waiting() or not self.model():
            return
        with self._turn_to_fill(), ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_THREADS)) as threads:
            ids = self._in_order()
            for start in range(0, len(ids), BATCH):
                self._fill(ids[start : start + BATCH], run=threads.map)
                progress("Embedding passages with the transformer", min(start + BATCH, len(ids)), len(ids))

    def fill_behind(self, seconds: float) -> bool:
        """Embed for about this long at low priority, unless another process is at it. Returns whether any was done."""
        if not self.waiting() or not self.model():
            return False
        order: list[int] = self._db.memo("second order", list)
        # Only the model runs at low priority: a thread that holds the wiki's lock must not be kept waiting.
        with suppress(BusyError), self._turn_to_fill(seconds=0):
            if not order:
                order += self._in_order()
            done = self._fill(order, seconds, _low_priority_thread().map)
            del order[:done]
            return done > 0
        return False

    def borrow(self, lender: Database) -> None:
        waiting = dict(self._db.rows("select id, digest from second_queue cross join passages using (id)"))
        sql = f"select digest, vector from second_vectors where digest {IN}"
        if known := dict(lender.rows(sql, listed(waiting.values()))):
            self._store([id_ for id_, digest in waiting.items() if digest in known], known)

    def _turn_to_fill(self, seconds: float = math.inf) -> AbstractContextManager[object]:
        return ProcessLock(self._db.file.with_name("fill.lock")).held(seconds)

    def _in_order(self) -> list[int]:
        """Facts first. Other pages go by the better of their places among the newest and among the most linked."""
        sql = f"""with placed as (
                select id, {FACTS.sql} as is_fact, row_number() over (order by modified desc) as by_age,
                    row_number() over (order by (select count(*) from links where target = path) desc) as by_links
                from pages p where id in (select id >> {PAGE_BITS} from second_queue)
            )
            select s.id from placed p cross join passages s on s.page = p.id cross join second_queue q on q.id = s.id
            order by is_fact desc, min(by_age, by_links), by_age, s.id"""
        return self._db.column(sql, *FACTS.values)

    def _fill(self, ids: list[int], seconds: float = math.inf, run: Mapper = map) -> int:
        """Embed those of these passages that wait, outside the lock. Returns how far into `ids` it came."""
        deadline, done = time.monotonic() + seconds, 0
        while done < len(ids) and time.monotonic() < deadline:
            if batch := self._still_waiting(ids[done : done + BATCH]):
                texts = {digest: as_read(*passage) for _, digest, is_known, *passage in batch if not is_known}
                blobs = dict(zip(texts, run(self._blob, list(texts.values())), strict=True))
                self._store([row["id"] for row in batch], blobs)
            done += BATCH
        return done

    def _still_waiting(self, ids: list[int]) -> list[Any]:
        """A passage is known if another with its digest has been seen."""
        sql = f"""select s.id, digest, digest in (select digest from second_vectors), title, heading, speaker, text
            from passages s join pages p on p.id = s.page where s.id {IN} and +s.id in second_queue"""
        return self._db.rows(sql, listed(ids))

    def _blob(self, text: str) -> bytes | None:
        vectors = self.embed([text])
        return to_blobs(vectors)[0] if vectors is not None and vectors.any() else None

    def _store(self, ids: list[int], blobs: dict[str, bytes | None]) -> None:
        db = self._db
        with db.writing():
            # A passage may have been edited, or embedded by someone else, in the meantime.
            waiting = self._still_waiting(ids)
            fresh = {id_: digest for id_, digest, is_known, *_ in waiting if is_known or digest in blobs}
            new = [(digest, blobs[digest]) for digest in fresh.values() if digest in blobs]
            db.each("insert or ignore into second_vectors values (?, ?)", new)
            db.rows(f"delete from second_queue where id {IN}", listed(fresh))
            readable = self._blobs(fresh)
            bits = zip(readable, signs(list(readable.values())), strict=True)
            entries = [(id_, id_.to_bytes(8, "little") + own) for id_, own in bits]
            db.each("insert or replace into second_signs (id, entry) values (?, ?)", entries)
            pages = {id_ >> PAGE_BITS for id_ in readable}
            db.each("insert or replace into second_pages values (?, ?)", [(page, self._mean(page)) for page in pages])
            if readable and not self.has_vectors():
                db.put("second vectors", new_token())  # which tells these from those of an index that was here before


class _Signs:
    """The table `second_signs`, in memory: a search picks a hundred candidates, and sqlite-vec's time grows with that.

    It follows the table by its serial numbers, so that a fill or an edit does not mean reading it all again.
    """

    def __init__(self, db: Database) -> None:
        self._db = db
        self._lock = threading.Lock()
        self._entries: Any = None  # a column for each passage: its id, and then its signs in words of 64 bits
        self._serial = 0
        self._index = self._generation = None

    def nearest(self, vector: np.ndarray, count: int, chosen: PageFilter) -> list[int]:
        """The passages whose signs differ least from the vector's, in no order. A few may be gone."""
        import numpy as np

        with self._lock, self._db.transaction():
            entries = self._caught_up()
        if chosen != EVERY_PAGE:
            pages = self._db.column(f"select id from pages p where {chosen.sql}", *chosen.values)
            entries = entries[:, np.isin(entries[0].astype(np.int64) >> PAGE_BITS, pages)]
        wanted = np.packbits(vector > 0).view("<u8")
        distances = np.bitwise_count(entries[1:] ^ wanted[:, None]).sum(axis=0, dtype=np.uint16)
        is_near = distances <= np.partition(distances, count)[count] if len(distances) > count else slice(None)
        return list(entries[0, is_near].tolist())

    def _caught_up(self) -> Any:
        db = self._db
        index, generation = db.get("second vectors"), db.get("generation")
        self._read(anew=self._entries is None or index != self._index)
        if generation != self._generation:
            stale = self._entries.shape[1] - db.column("select count(*) from second_signs")[0]
            if stale > MOST_STALE:
                self._read(anew=True)
        self._index, self._generation = index, generation
        return self._entries

    def _read(self, anew: bool) -> None:
        import numpy as np

        if anew:
            self._entries, self._serial = np.zeros((1 + WIDTH // 64, 0), "<u8"), 0
        if rows := self._db.column("select entry from second_signs where serial > ?", self._serial):
            new = np.frombuffer(b"".join(rows), "<u8").reshape(len(rows), -1).T
            self._entries = np.ascontiguousarray(np.concatenate([self._entries, new], axis=1))
            self._serial = self._db.column("select max(serial) from second_signs")[0]
