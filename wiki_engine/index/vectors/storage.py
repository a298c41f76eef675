"""How each tier's vectors are kept, as int8, and which passages wait for theirs."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple

from ..database import IN, PAGE_BITS, Database, listed
from ..queries import meta
from ..where import EVERY_PAGE, FACTS, PageFilter
from .nearest import FirstSigns, SecondSigns, sign_entry

if TYPE_CHECKING:
    import numpy as np

TITLE_START_CHARS = 40  # enough to know a title by, since a long one may have been cut
WIDTH = 384
PAGE_SAMPLE = 256  # a page's vector is the mean of this many of its passages at most

_SCHEMA = [
    "create table second_vectors (digest text primary key, vector blob)",  # null for text that the model cannot read
    "create table second_pages (page integer primary key, vector blob)",
    "create table second_queue (id integer primary key)",
    "create table second_signs (serial integer primary key autoincrement, id integer unique, entry blob)",
    """create trigger second_added after insert on passages begin
        insert or ignore into second_queue values (new.id);
        delete from second_pages where page = new.page;
    end""",
    """create trigger second_removed after delete on passages begin
        delete from second_signs where id = old.id;
        delete from second_queue where id = old.id;
        delete from second_pages where page = old.page;
        delete from second_vectors
        where digest = old.digest and not exists (select 1 from passages where digest = old.digest);
    end""",
]
_EMPTYING = [f"delete from {table}" for table in ("second_vectors", "second_pages", "second_signs")]


class Queued(NamedTuple):
    id: int
    digest: str
    title: str
    heading: str
    speaker: str
    text: str
    is_known: bool  # another passage with the same digest has been seen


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


def page_vectors(db: Database, pages: Sequence[int]) -> np.ndarray:
    """A row for each page: the unit mean of its passages' vectors, or zeros. No model is loaded."""
    stored = db.rows(f"select page, vector from passages join vectors using (id) where page {IN}", listed(pages))
    return page_means(pages, stored, meta.vector_width(db) or 1)


class FirstTables:
    """They are part of the schema, and reconcile puts each new passage on their queue."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._signs = FirstSigns(db)

    def count_waiting(self) -> int:
        return int(self._db.column("select count(*) from unembedded")[0])

    def waiting(self, limit: int) -> list[Any]:
        """A row has its vector already if its page was moved or copied."""
        sql = """select u.id, title, heading, text, vector, digest from unembedded u cross join passages s using (id)
            cross join pages p on p.id = s.page left join vectors v on v.id = u.id limit ?"""
        return self._db.rows(sql, limit)

    def prepare(self, model: str, setting: str | None) -> None:
        """Empty them for this model."""
        db = self._db
        with db.lock(), db.transaction("immediate"):
            db.rows("delete from vectors")
            db.rows("insert or ignore into unembedded select id from passages")
            db.put("model", model)
            db.put("setting", setting)
            db.put("width", None)

    def store(self, digests: dict[int, str], blobs: dict[int, bytes]) -> None:
        db = self._db
        if not db.get("width"):
            width = len(next(iter(blobs.values())))
            self._signs.create(width)
            db.put("width", width)
            db.put("knn", not db.knn_problem)
        # A passage may have been edited, or embedded by someone else, in the meantime.
        waiting = db.rows(f"select id, digest from unembedded join passages using (id) where id {IN}", listed(blobs))
        fresh = [(id_, blobs[id_]) for id_, digest in waiting if digests[id_] == digest]
        db.each("delete from unembedded where id = ?", [(id_,) for id_, _ in fresh])
        db.each("insert or replace into vectors values (?, ?)", fresh)
        self._signs.add(fresh)

    def nearest(self, vector: np.ndarray, count: int, chosen: PageFilter) -> list[int]:
        return self._signs.nearest(vector, count, chosen) if self._db.get("knn") else []


class SecondTables:
    """They are made on first use, so that a first index does not pay for them.

    From then on, triggers note each passage that comes or goes. Vectors are kept by the passage's digest, so a page
    that moves keeps them.
    """

    def __init__(self, db: Database) -> None:
        self._db = db

    @property
    def exist(self) -> bool:
        return bool(self._db.get("second model"))

    @property
    def hold_vectors(self) -> bool:
        return bool(self._db.get("second vectors"))

    def prepare(self, model: str) -> None:
        """See that the tables are there, and are this model's."""
        db = self._db
        if db.get("second model") == model:
            return
        with db.lock(), db.transaction("immediate"):
            if db.get("second model") == model:
                return
            for statement in _EMPTYING if self.exist else _SCHEMA:
                db.rows(statement)
            db.rows("insert or ignore into second_queue select id from passages")
            db.put("second model", model)
            db.put("second tables", os.urandom(8).hex())

    # What waits

    @property
    def _queue(self) -> str:
        return "second_queue" if self.exist else "passages"

    def count_waiting(self) -> int:
        return int(self._db.column(f"select count(*) from {self._queue}")[0])

    def sizes_waiting(self, limit: int) -> dict[int, int]:
        """The lengths of some of the passages that wait, by id."""
        sql = f"select id, length(text) from passages where id in (select id from {self._queue} limit ?)"
        return dict(self._db.rows(sql, limit))

    def waiting_on(self, chosen: PageFilter) -> list[int]:
        """The passages that wait on these pages, newest first."""
        sql = f"""select s.id from pages p cross join passages s on s.page = p.id
            cross join {self._queue} q on q.id = s.id where {chosen.sql} order by p.modified desc"""
        return self._db.column(sql, *chosen.values)

    def waiting_in_order(self) -> list[int]:
        """Facts first. Other pages go by the better of their places among the newest and among the most linked."""
        sql = f"""with placed as (
                select id, {FACTS.sql} as is_fact, row_number() over (order by modified desc) as by_age,
                    row_number() over (order by (select count(*) from links where target = path) desc) as by_links
                from pages p where id in (select id >> {PAGE_BITS} from second_queue)
            )
            select s.id from placed p cross join passages s on s.page = p.id cross join second_queue q on q.id = s.id
            order by is_fact desc, min(by_age, by_links), by_age, s.id"""
        return self._db.column(sql, *FACTS.values)

    def still_waiting(self, ids: Sequence[int]) -> list[Queued]:
        if not self.exist:
            return []  # the index was rebuilt in the meantime
        sql = f"""select s.id, digest, title, heading, speaker, text, digest in (select digest from second_vectors)
            from passages s join pages p on p.id = s.page where s.id {IN} and +s.id in second_queue"""
        return [Queued(*row) for row in self._db.rows(sql, listed(ids))]

    def store(self, passages: Sequence[Queued], blobs: dict[str, bytes | None]) -> None:
        """Take passages off the queue. `blobs` has, by digest, the vectors of those that were not known."""
        db = self._db
        with db.lock(), db.transaction("immediate"):
            # A passage may have been edited, or embedded by someone else, in the meantime.
            waiting = self.still_waiting([passage.id for passage in passages])
            if not (fresh := [passage for passage in waiting if passage.is_known or passage.digest in blobs]):
                return
            new = [(passage.digest, blobs[passage.digest]) for passage in fresh if not passage.is_known]
            db.each("insert or replace into second_vectors values (?, ?)", new)
            db.each("delete from second_queue where id = ?", [(passage.id,) for passage in fresh])
            if readable := self.blobs([passage.id for passage in fresh]):
                entries = [(id_, sign_entry(id_, blob)) for id_, blob in readable.items()]
                db.each("insert or replace into second_signs (id, entry) values (?, ?)", entries)
                pages = {id_ >> PAGE_BITS for id_ in readable}
                db.each("insert or replace into second_pages values (?, ?)", [(p, self._mean(p)) for p in pages])
                db.put("second vectors", True)

    # What is stored

    def blobs(self, ids: Sequence[int]) -> dict[int, bytes]:
        """The vectors that these passages have, by id."""
        sql = f"select id, vector from passages join second_vectors using (digest) where id {IN} and vector not null"
        return dict(self._db.rows(sql, listed(ids)))

    def by_digest(self, digests: Sequence[str]) -> np.ndarray:
        found = dict(self._db.rows(f"select digest, vector from second_vectors where digest {IN}", listed(digests)))
        return unit_rows([found.get(digest) for digest in digests], WIDTH)

    def by_page(self, pages: Sequence[int]) -> np.ndarray:
        found = dict(self._db.rows(f"select page, vector from second_pages where page {IN}", listed(pages)))
        return unit_rows([found.get(page) or self._mean(page) for page in pages], WIDTH)

    def _mean(self, page: int) -> bytes | None:
        sql = """select page, vector from passages join second_vectors using (digest)
            where page = ? and vector not null order by position limit ?"""
        stored = self._db.rows(sql, page, PAGE_SAMPLE)
        return to_blobs(page_means([page], stored, WIDTH))[0] if stored else None

    def nearest(self, vector: np.ndarray, count: int, chosen: PageFilter = EVERY_PAGE) -> list[int]:
        """Candidates by their signs alone; a few may be passages that are gone."""
        return self._signs.nearest(vector, count, chosen)

    @cached_property
    def _signs(self) -> SecondSigns:
        return SecondSigns(self._db)
