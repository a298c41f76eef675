"""Write and remove the rows that pages have in the index."""

from collections import defaultdict
from collections.abc import Collection
from functools import cache
from typing import Any

from ..pages.links import link_name, matches
from .database import IN, PAGE_BITS, Database, listed
from .derive import Content, Derived, NewPassage
from .queries import meta
from .queries.credits import credit
from .queries.files import files_named

_DETAILS = ("page_terms", "names", "properties", "audiences", "tasks")  # the tables with a `page`


class RowWriter:
    """For one transaction. New rows are gathered, and `flush` gives each table all of its own in one statement.

    The words wait longest, since FTS5 writes a segment whenever another table's statement comes between its own.
    """

    def __init__(self, db: Database) -> None:
        self._db = db
        self._new: dict[str, list[tuple[Any, ...]]] = defaultdict(list)
        self.words: list[tuple[int, bytes]] = []  # each passage's id, with its stems
        self._named = cache(lambda name: files_named(db, name))
        self._target = cache(self._find_target)

    def list_files(self, present: dict[str, int], gone: Collection[str], came_or_went: Collection[str]) -> None:
        """Call it first. A link may mean another file once one has taken or left a name."""
        db = self._db
        db.rows(f"delete from files where path {IN}", listed(gone))
        sql = "insert into files values (?, ?, ?, '') on conflict (path) do update set signature = excluded.signature"
        db.each(sql, [(path, link_name(path), signature) for path, signature in present.items()])
        names = listed({link_name(path) for path in came_or_went})
        affected = db.rows(f"select source, written, name, rowid from links where name {IN}", names)
        targets = [(*self._target(_folder_of(source), *link), rowid) for source, *link, rowid in affected]
        db.each("update links set target = ?, rivals = ? where rowid = ?", targets)

    def _find_target(self, folder: str, written: str, name: str) -> tuple[str | None, int]:
        """Where a link leads from any page of a folder, and how many other files it could mean."""
        found = matches(written, f"{folder}any page", self._named(name)) if written else []
        return (found[0], len(found) - 1) if found else (None, 0)

    def store(self, derived: Derived) -> None:
        db, path = self._db, derived.path
        db.rows("update files set signature = ?, hash = ? where path = ?", derived.signature, derived.hash, path)
        if derived.content:
            self._store_page(derived.content)
        else:
            db.rows("update pages set modified = ? where path = ?", derived.modified, path)

    def _store_page(self, content: Content) -> None:
        db, new, record = self._db, self._new, content.record
        old_id = self._remove_details(record.path)
        credit(db, record)
        row = (old_id, *record.as_row()[1:])
        page = db.connection.execute(f"insert or replace into pages values ({_marks(row)})", row).lastrowid or 0
        new["page_terms"].append((page, *content.terms))
        new["names"] += [(key, page, *kind) for key, *kind in content.names]
        new["properties"] += [(*pair, page) for pair in content.properties]
        new["tasks"] += [(page, *task) for task in content.tasks]
        if content.is_private or content.follows_its_sources:
            new["audiences"].append((page, content.is_private))
        folder = _folder_of(record.path)
        new["links"] += [(record.path, *link, *self._target(folder, *link[1:3])) for link in content.links]
        passages, taken = self._keep_unchanged(page, content.passages) if old_id else (content.passages, set())
        free = (id_ for id_ in range(page << PAGE_BITS, (page + 1) << PAGE_BITS) if id_ not in taken)
        for id_, passage in zip(free, passages, strict=False):
            new["passages"].append((id_, page, *passage[:-1]))
            self.words.append((id_, passage[-1]))

    def _keep_unchanged(self, page: int, passages: list[NewPassage]) -> tuple[list[NewPassage], set[int]]:
        """Those keep their rows, and so their vectors. Returns the others, and the ids that the page has had."""
        db, place = self._db, "(position, section, first_line, last_line)"
        old: dict[str, list[int]] = defaultdict(list)
        for digest, id_ in db.rows("select digest, id from passages where page = ?", page):
            old[digest].append(id_)
        taken = {id_ for ids in old.values() for id_ in ids}
        new, kept = [], []
        for passage in passages:
            if ids := old[passage[0]]:
                kept.append((*passage[1:5], ids.pop(0)))
            else:
                new.append(passage)
        db.each(f"update passages set {place} = (?1, ?2, ?3, ?4) where id = ?5 and {place} != (?1, ?2, ?3, ?4)", kept)
        self._remove_passages([id_ for ids in old.values() for id_ in ids])
        return new, taken

    def flush(self) -> None:
        """The new passages are left to be embedded, but a moved or copied page finds its vectors by their digests."""
        db, ids = self._db, listed(row[0] for row in self._new["passages"])
        for table, rows in self._new.items():
            if rows:
                db.each(f"insert or ignore into {table} values ({_marks(rows[0])})", rows)
        self._new.clear()
        for queue in ("unembedded", "second_queue"):
            db.rows(f"insert into {queue} select value from json_each(?)", ids)
        if meta.vector_width(db) and meta.is_filled(db):
            known = "select vector from passages join vectors using (id) where digest = new.digest"
            sql = (
                f"insert into vectors select id, ({known}) as found from passages new where id {IN} and found not null"
            )
            db.rows(sql, ids)

    def flush_words(self) -> None:
        self._db.each("insert into words (rowid, stems) values (?, cast(? as text))", self.words)
        self.words.clear()

    def remove(self, path: str) -> None:
        if page := self._remove_details(path):
            self._remove_passages(self._db.column("select id from passages where page = ?", page))
            self._db.rows("delete from pages where id = ?", page)

    def _remove_details(self, path: str) -> int | None:
        """Returns the page's id, if it has one."""
        db = self._db
        for page in db.column("select id from pages where path = ?", path):
            for table in _DETAILS:
                db.rows(f"delete from {table} where page = ?", page)
            db.rows("delete from links where source = ?", path)
            return int(page)
        return None

    def _remove_passages(self, ids: list[int]) -> None:
        """A trigger takes their vectors along, but cannot reach the virtual tables."""
        for table in ("passages", "words", *(["nearest"] if self._db.has_knn else [])):
            self._db.each(f"delete from {table} where rowid = ?", [(id_,) for id_ in ids])


def _folder_of(path: str) -> str:
    return path[: path.rfind("/") + 1]


def _marks(row: tuple[Any, ...]) -> str:
    return ", ".join("?" * len(row))
