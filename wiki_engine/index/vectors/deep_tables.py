"""The tables of the second tier of vectors, which are the transformer's.

They are made on first use, so that a first index does not pay for them. From then on, triggers note each passage
that comes or goes. Vectors are kept by the passage's digest, so a page that moves keeps them.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from ..database import IN, PAGE_BITS, Database, listed
from ..where import EVERY_PAGE, FACTS, PageFilter
from .storage import page_means, to_blobs, unit_rows

if TYPE_CHECKING:
    import numpy as np

    from .deep_signs import SignsInMemory

WIDTH = 384
PAGE_SAMPLE = 256  # a page's vector is the mean of this many of its passages at most

_SCHEMA = [
    "create table deep_vectors (digest text primary key, vector blob)",  # null for text that the model cannot read
    "create table deep_pages (page integer primary key, vector blob)",
    "create table deep_queue (id integer primary key)",
    "create table deep_signs (serial integer primary key autoincrement, id integer unique, entry blob)",
    """create trigger deep_added after insert on passages begin
        insert or ignore into deep_queue values (new.id);
        delete from deep_pages where page = new.page;
    end""",
    """create trigger deep_removed after delete on passages begin
        delete from deep_signs where id = old.id;
        delete from deep_queue where id = old.id;
        delete from deep_pages where page = old.page;
        delete from deep_vectors
        where digest = old.digest and not exists (select 1 from passages where digest = old.digest);
    end""",
]
_EMPTYING = [f"delete from {table}" for table in ("deep_vectors", "deep_pages", "deep_signs")]


class Waiting(NamedTuple):
    id: int
    digest: str
    title: str
    heading: str
    speaker: str
    text: str
    is_known: bool  # another passage with the same digest has been seen


class DeepTables:
    def __init__(self, db: Database) -> None:
        self._db = db

    @property
    def exist(self) -> bool:
        return bool(self._db.get("deep model"))

    @property
    def hold_vectors(self) -> bool:
        return bool(self._db.get("deep vectors"))

    def prepare(self, model: str) -> None:
        """See that the tables are there, and are this model's."""
        db = self._db
        if db.get("deep model") == model:
            return
        with db.lock(), db.transaction("immediate"):
            if db.get("deep model") == model:
                return
            for statement in _EMPTYING if self.exist else _SCHEMA:
                db.rows(statement)
            db.rows("insert or ignore into deep_queue select id from passages")
            db.put("deep model", model)
            db.put("deep tables", os.urandom(8).hex())

    # What waits

    @property
    def _queue(self) -> str:
        return "deep_queue" if self.exist else "passages"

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
                from pages p where id in (select id >> {PAGE_BITS} from deep_queue)
            )
            select s.id from placed p cross join passages s on s.page = p.id cross join deep_queue q on q.id = s.id
            order by is_fact desc, min(by_age, by_links), by_age, s.id"""
        return self._db.column(sql, *FACTS.values)

    def still_waiting(self, ids: Sequence[int]) -> list[Waiting]:
        if not self.exist:
            return []  # the index was rebuilt in the meantime
        sql = f"""select s.id, digest, title, heading, speaker, text, digest in (select digest from deep_vectors)
            from passages s join pages p on p.id = s.page where s.id {IN} and +s.id in deep_queue"""
        return [Waiting(*row) for row in self._db.rows(sql, listed(ids))]

    def store(self, passages: Sequence[Waiting], blobs: dict[str, bytes | None]) -> None:
        """Take passages off the queue. `blobs` has, by digest, the vectors of those that were not known."""
        from .deep_signs import sign_entry

        db = self._db
        with db.lock(), db.transaction("immediate"):
            # A passage may have been edited, or embedded by someone else, in the meantime.
            waiting = self.still_waiting([passage.id for passage in passages])
            if not (fresh := [passage for passage in waiting if passage.is_known or passage.digest in blobs]):
                return
            new = [(passage.digest, blobs[passage.digest]) for passage in fresh if not passage.is_known]
            db.each("insert or replace into deep_vectors values (?, ?)", new)
            db.each("delete from deep_queue where id = ?", [(passage.id,) for passage in fresh])
            if readable := self.blobs([passage.id for passage in fresh]):
                entries = [(id_, sign_entry(id_, blob)) for id_, blob in readable.items()]
                db.each("insert or replace into deep_signs (id, entry) values (?, ?)", entries)
                pages = {id_ >> PAGE_BITS for id_ in readable}
                db.each("insert or replace into deep_pages values (?, ?)", [(p, self._mean(p)) for p in pages])
                db.put("deep vectors", True)

    # What is stored

    def blobs(self, ids: Sequence[int]) -> dict[int, bytes]:
        """The vectors that these passages have, by id."""
        sql = f"select id, vector from passages join deep_vectors using (digest) where id {IN} and vector not null"
        return dict(self._db.rows(sql, listed(ids)))

    def by_digest(self, digests: Sequence[str]) -> np.ndarray:
        found = dict(self._db.rows(f"select digest, vector from deep_vectors where digest {IN}", listed(digests)))
        return unit_rows([found.get(digest) for digest in digests], WIDTH)

    def by_page(self, pages: Sequence[int]) -> np.ndarray:
        found = dict(self._db.rows(f"select page, vector from deep_pages where page {IN}", listed(pages)))
        return unit_rows([found.get(page) or self._mean(page) for page in pages], WIDTH)

    def _mean(self, page: int) -> bytes | None:
        sql = """select page, vector from passages join deep_vectors using (digest)
            where page = ? and vector not null order by position limit ?"""
        stored = self._db.rows(sql, page, PAGE_SAMPLE)
        return to_blobs(page_means([page], stored, WIDTH))[0] if stored else None

    def nearest(self, vector: np.ndarray, count: int, chosen: PageFilter = EVERY_PAGE) -> list[int]:
        """Candidates by their signs alone; a few may be passages that are gone."""
        return self._signs.nearest(vector, count, chosen)

    @cached_property
    def _signs(self) -> SignsInMemory:
        from .deep_signs import SignsInMemory

        return SignsInMemory(self._db)
