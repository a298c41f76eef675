"""The transformer's vectors, which fill in behind the first tier's.

Its tables are made on first use, so that a first index does not pay for them. From then on, triggers queue each
passage that comes or goes. Vectors are kept by the passage's digest, so a page that moves keeps them.
"""

from __future__ import annotations

import math
import os
import re
import sys
import threading
import time
from collections.abc import Callable, Collection, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from ..pages.caller import progress
from ..pages.kinds import KINDS
from ..pages.links import plain
from .database import IN, Database, listed
from .loading import Loader
from .signs import Signs, page_means, to_blobs, unit_rows

if TYPE_CHECKING:
    import numpy as np

    from ..models.transformer import Transformer

WIDTH = 384
BATCH = 16  # passages to a transaction: a quarter of a second of work
PATIENCE = 1.0  # seconds that a caller waits for vectors that are missing
FEW_PASSAGES, FEW_CHARS = 48, 8000  # so little work, about a tenth of a second, is not worth leaving for later
MOST_THREADS = 4
NICENESS = 10
FACT_CANDIDATES = 200  # chosen by their signs, then compared exactly

_SCHEMA = [
    "create table deep_vectors (digest text primary key, vector blob)",  # null for text that the model cannot read
    "create table deep_queue (id integer primary key)",
    "create table deep_gone (id integer primary key)",  # a trigger cannot count on sqlite-vec being loaded
    """create trigger deep_added after insert on passages begin
        insert or ignore into deep_queue values (new.id);
    end""",
    """create trigger deep_removed after delete on passages begin
        insert or ignore into deep_gone values (old.id);
        delete from deep_queue where id = old.id;
        delete from deep_vectors
        where digest = old.digest and not exists (select 1 from passages where digest = old.digest);
    end""",
]
_FACTS = f"select s.id from pages p cross join passages s on s.page = p.id where p.type {IN}"
# Facts come first. Other pages take their turn by the better of their places among the newest and the most linked.
_IN_ORDER = f"""
    with placed as (
        select id, type {IN} as is_fact, row_number() over (order by modified desc) as by_age,
            row_number() over (order by (select count(*) from links where target = path) desc) as by_links
        from pages
    )
    select s.id from placed p cross join passages s on s.page = p.id where s.id in deep_queue
    order by is_fact desc, min(by_age, by_links), by_age, s.id"""
_UNSEEN = re.compile(r"!\[\[[^\]\n]*\]\]|(?<=\])\([^)\s]*\)|<!--.*?-->")  # embeds, links' addresses and comments
_MARKUP = re.compile(r"\[![a-z]+\]|\*\*|[`|\[\]]|-{3,}")

Runner = Callable[[Callable[[str], Any], list[str]], Iterable[Any]]


def as_read(title: str, heading: str, speaker: str, text: str) -> str:
    """A passage as a reader sees it: without markup, and under its title unless it is a turn of a conversation."""
    parts = [heading, text] if speaker or title[:40] in text + heading else [title, heading, text]
    return " ".join(_MARKUP.sub("", plain(_UNSEEN.sub("", "\n".join(parts)))).split())


def _load() -> Transformer:
    from ..models.transformer import load_transformer

    return load_transformer()


def _lower_priority() -> None:
    if sys.platform == "linux":  # elsewhere, a priority belongs to the whole process
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), NICENESS)


class SecondTier:
    """Whatever needs the transformer gives None while that is unavailable, or not part of the `model` setting."""

    def __init__(self, db: Database, is_wanted: bool) -> None:
        self._db, self.is_wanted = db, is_wanted
        self._signs = Signs(db, "deep_nearest")
        self.loader = Loader(db, "transformer", _load)

    def model(self, wait: float = -1) -> Transformer | None:
        return self.loader.get(wait) if self.is_wanted else None

    def embed(self, texts: Sequence[str]) -> np.ndarray | None:
        """A unit vector for each text, or zeros for one that the model cannot read."""
        model = self.model()
        return model.embed(texts) if model else None

    @property
    def _has_tables(self) -> bool:
        return self.is_wanted and bool(self._db.get("deep model"))

    def has_vectors(self) -> bool:
        return self._has_tables and bool(self._db.get("deep vectors"))

    def waiting(self) -> int:
        """How many passages the transformer has yet to see."""
        if not self.is_wanted:
            return 0
        return int(self._db.column(f"select count(*) from {'deep_queue' if self._has_tables else 'passages'}")[0])

    def stored(self, digests: Sequence[str]) -> np.ndarray:
        """The unit vectors of the passages with these digests; zeros where there is none."""
        found = dict(self._db.rows(f"select digest, vector from deep_vectors where digest {IN}", listed(digests)))
        return unit_rows([found.get(digest) for digest in digests], WIDTH)

    def nearest(self, vector: np.ndarray, count: int, among: str = "", values: tuple[Any, ...] = ()) -> list[int]:
        return self._signs.nearest(vector, count, among, values) if self._db.get("deep knn") else []

    def page_vectors(self, pages: Sequence[int]) -> np.ndarray | None:
        """A row for each page: the unit mean of its passages' vectors. None while any passage of the wiki waits."""
        return self._page_means(pages) if self.has_vectors() and not self.waiting() else None

    def of_pages(self, pages: Collection[int], seconds: float = PATIENCE) -> dict[int, np.ndarray] | None:
        """By page id, the unit mean of its passages' vectors. Missing ones are made for `seconds`, then left out."""
        if not self._prepare():
            return None
        sql = f"select id from passages where page {IN} and id in deep_queue"
        self._fill(self._db.column(sql, listed(pages)), seconds)
        return {page: mean for page, mean in zip(pages, self._page_means(list(pages)), strict=True) if mean.any()}

    def _page_means(self, pages: Sequence[int]) -> np.ndarray:
        sql = f"select page, vector from passages join deep_vectors using (digest) where page {IN}"
        return page_means(pages, self._db.rows(sql, listed(pages)), WIDTH)

    def nearest_facts(self, vector: np.ndarray, count: int) -> list[tuple[int, float]] | None:
        """The page ids and cosines of the nearest facts, current or not, nearest first."""
        if not self._prepare():
            return None
        self.fill_facts()
        ids = self._db.column(_FACTS, listed(KINDS)) if vector.any() else []
        if len(ids) > FACT_CANDIDATES + count and not self._db.knn_problem:
            ids = self.nearest(vector, FACT_CANDIDATES + count, "select value from json_each(?)", (listed(ids),))
        sql = f"select page, vector from passages join deep_vectors using (digest) where id {IN} and vector not null"
        rows = self._db.rows(sql, listed(ids))
        cosines = unit_rows([row["vector"] for row in rows], WIDTH) @ vector
        best: dict[int, float] = {}
        for at in (-cosines).argsort(kind="stable"):
            best.setdefault(rows[at]["page"], float(cosines[at]))
        return list(best.items())[:count]

    def fill_facts(self) -> None:
        """Give the facts that wait their vectors, newest first. With none waiting, the model is not loaded."""
        queued = "and s.id in deep_queue" if self._has_tables else ""
        sql = f"{_FACTS} {queued} order by p.modified desc"
        if self.is_wanted and (ids := self._db.column(sql, listed(KINDS))) and self._prepare():
            self._fill(ids, PATIENCE)

    def fill_if_few(self) -> None:
        """Finish the fill if that takes only a moment, so that a small wiki needs no long-lived process."""
        if not self.is_wanted:
            return
        queued = "where id in deep_queue" if self._has_tables else ""
        sizes = dict(self._db.rows(f"select id, length(text) from passages {queued} limit {FEW_PASSAGES + 1}"))
        if 0 < len(sizes) <= FEW_PASSAGES and sum(sizes.values()) <= FEW_CHARS and self._prepare():
            self._fill(list(sizes))

    def fill_all(self) -> int:
        """Embed all that waits, on several cores and with progress. Returns how many passages that was."""
        if not self.waiting() or not self._prepare():
            return 0
        with self._turn_to_fill(), ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_THREADS)) as threads:
            ids = self._db.column(_IN_ORDER, listed(KINDS))
            for start in range(0, len(ids), BATCH):
                progress("Embedding passages with the transformer", start, len(ids))
                self._fill(ids[start : start + BATCH], run=threads.map)
            progress("Embedding passages with the transformer", len(ids), len(ids))
        return len(ids)

    def fill_behind(self, seconds: float) -> bool:
        """Embed for about this long at low priority, unless another process is at it. Returns whether any was done."""
        from filelock import Timeout

        if not self.waiting() or not self._prepare():
            return False
        db = self._db
        order: list[int] = db.memo("deep order", list)
        # Only the model runs at low priority: a thread that holds the wiki's lock must not be kept waiting.
        with suppress(Timeout), self._turn_to_fill(timeout=0), ThreadPoolExecutor(1, "fill", _lower_priority) as thread:
            order[:] = order or db.column(_IN_ORDER, listed(KINDS))
            del order[: self._fill(order, seconds, thread.map)]
            return True
        return False

    def _turn_to_fill(self, timeout: float = -1) -> Any:
        from filelock import FileLock

        return FileLock(f"{self._db.file}-fill", timeout=timeout)

    def _prepare(self) -> bool:
        """Load the model, and see that the tables are there and are this model's. Returns whether it could."""
        db, model = self._db, self.model()

        def is_ready() -> bool:
            return model is None or (db.get("deep model"), db.get("deep knn")) == (model.name, not db.knn_problem)

        if model and not is_ready():
            with db.lock(), db.transaction("immediate"):
                if not is_ready():
                    self._start_anew(model.name)
        return model is not None

    def _start_anew(self, model: str) -> None:
        db = self._db
        if not db.get("deep model"):
            for statement in _SCHEMA:
                db.rows(statement)
        elif db.get("deep model") != model:
            db.rows("delete from deep_vectors")
        db.rows("insert or ignore into deep_queue select id from passages")
        self._signs.create(WIDTH)
        db.put("deep model", model)
        db.put("deep knn", not db.knn_problem)

    def _fill(self, ids: list[int], seconds: float = math.inf, run: Runner = map) -> int:
        """Embed those of these passages that wait, outside the lock. Returns how far into `ids` it came."""
        deadline, done = time.monotonic() + seconds, 0
        sql = f"""select s.id, digest, title, heading, speaker, text, vector, v.digest not null as is_known
            from passages s join pages p on p.id = s.page left join deep_vectors v using (digest)
            where s.id {IN} and s.id in deep_queue"""
        while done < len(ids) and time.monotonic() < deadline:
            rows = self._db.rows(sql, listed(ids[done : done + BATCH]))
            texts = {row["digest"]: as_read(*row[2:6]) for row in rows if not row["is_known"]}
            blobs = {row["digest"]: row["vector"] for row in rows}
            blobs.update(zip(texts, run(self._blob, list(texts.values())), strict=True))
            if rows:
                self._store({row["id"]: row["digest"] for row in rows}, blobs)
            done += BATCH
        return done

    def _blob(self, text: str) -> bytes | None:
        vectors = self.embed([text])
        return to_blobs(vectors)[0] if vectors is not None and vectors.any() else None

    def _store(self, digests: dict[int, str], blobs: dict[str, bytes | None]) -> None:
        db = self._db
        with db.lock(), db.transaction("immediate"):
            if not self._has_tables:
                return  # the index was rebuilt in the meantime
            # A passage may have been edited, or embedded by someone else, in the meantime.
            waiting = db.rows(f"select id, digest from passages where id {IN} and id in deep_queue", listed(digests))
            fresh = {id_: digest for id_, digest in waiting if digests[id_] == digest}
            self._signs.remove(db.column("delete from deep_gone returning id"))
            db.each("insert or replace into deep_vectors values (?, ?)", [(d, blobs[d]) for d in fresh.values()])
            db.each("delete from deep_queue where id = ?", [(id_,) for id_ in fresh])
            readable = [(id_, blob) for id_, digest in fresh.items() if (blob := blobs[digest])]
            self._signs.add(readable)
            if readable and not db.get("deep vectors"):
                db.put("deep vectors", True)
