"""Write and remove the rows that one page has in the index."""

from collections.abc import Callable
from typing import NamedTuple

from ..pages.page import OwnKeys, page_times
from .database import PAGE_BITS, Database
from .derive import Content, NewPassage
from .queries.credits import credit
from .queries.records import COLUMNS, records

Resolver = Callable[[str, str, str], tuple[str | None, int]]
Words = list[tuple[int, bytes]]  # each passage's id, with its stems
_INSERT_PAGE = f"insert or replace into pages values ({', '.join(f':{column}' for column in COLUMNS)})"


class _Place(NamedTuple):
    position: int
    section: int
    first_line: int
    last_line: int
    id: int


def remove_page(db: Database, path: str) -> None:
    for page in db.column("select id from pages where path = ?", path):
        _remove_passages(db, db.column("select id from passages where page = ?", page))
        _remove_details(db, page, path)
        db.rows("delete from pages where id = ?", page)


def _remove_details(db: Database, page: int, path: str) -> None:
    for table in ("page_terms", "names", "properties", "audiences", "tasks"):
        db.rows(f"delete from {table} where page = ?", page)
    db.rows("delete from links where source = ?", path)


def _remove_passages(db: Database, ids: list[int]) -> None:
    if not ids:
        return
    tables = ["passages", "words", "vectors", "unembedded"]
    if db.get("knn") and not db.knn_problem:
        tables.append("nearest")
    for table in tables:
        db.each(f"delete from {table} where rowid = ?", [(id_,) for id_ in ids])


def store_words(db: Database, words: Words) -> None:
    """Many pages at once: FTS5 writes a segment whenever another table's statement comes between its own."""
    db.each("insert into words (rowid, stems) values (?, cast(? as text))", words)
    words.clear()


def store_page(db: Database, content: Content, resolve: Resolver) -> Words:
    """Its new passages are left to be embedded, and their words are returned for `store_words`."""
    path = content.record.path
    old_id = next(iter(db.column("select id from pages where path = ?", path)), None)
    if old_id:
        _remove_details(db, old_id, path)
    credit(db, content.record)
    page = db.connection.execute(_INSERT_PAGE, content.record.as_row() | {"id": old_id}).lastrowid or 0
    db.rows("insert into page_terms values (?, ?, ?, ?)", page, *content.terms)
    db.each("insert or ignore into names values (?, ?, ?, ?)", [(key, page, *kind) for key, *kind in content.names])
    db.each("insert or ignore into properties values (?, ?, ?)", [(*pair, page) for pair in content.properties])
    if content.is_private or content.follows_its_sources:
        db.rows("insert into audiences values (?, ?)", page, content.is_private)
    db.each("insert into tasks values (?, ?, ?)", [(page, *task) for task in content.tasks])
    links = [(path, *link, *resolve(path, link.written, link.name)) for link in content.links]
    db.each("insert into links values (?, ?, ?, ?, ?, ?, ?, ?)", links)
    return _store_passages(db, page, content.passages)


def _store_passages(db: Database, page: int, passages: list[NewPassage]) -> Words:
    """Passages that did not change keep their rows, and so their vectors."""
    old: dict[str, list[_Place]] = {}
    sql = "select digest, position, section, first_line, last_line, id from passages where page = ?"
    for digest, *columns in db.rows(sql, page):
        old.setdefault(digest, []).append(_Place(*columns))
    taken = {place.id for places in old.values() for place in places}
    free = (id_ for id_ in range(page << PAGE_BITS, (page + 1) << PAGE_BITS) if id_ not in taken)
    new: dict[int, NewPassage] = {}
    for passage in passages:
        if not old.get(passage.digest):
            new[next(free)] = passage
            continue
        before = old[passage.digest].pop(0)
        after = _Place(passage.position, passage.section, passage.first_line, passage.last_line, before.id)
        if after != before:
            db.rows(
                "update passages set (position, section, first_line, last_line) = (?, ?, ?, ?) where id = ?", *after
            )
    _insert_passages(db, page, new)
    _remove_passages(db, [place.id for places in old.values() for place in places])
    return [(id_, passage.stems) for id_, passage in new.items()]


def _insert_passages(db: Database, page: int, passages: dict[int, NewPassage]) -> None:
    if db.get("width") and db.get("files"):  # a moved or copied page finds its vectors by their digest
        sql = "insert into vectors select ?, vector from passages join vectors using (id) where digest = ? limit 1"
        db.each(sql, [(id_, passage.digest) for id_, passage in passages.items()])
    rows = [(id_, page, *columns) for id_, (*columns, _stems) in passages.items()]
    db.each("insert into passages values (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
    db.each("insert into unembedded values (?)", [(id_,) for id_ in passages])


def read_times_again(db: Database, keys: OwnKeys) -> None:
    """Days begin at another moment once the machine's time zone has changed."""
    rows = [(*page_times(page.path, page.props, keys), page.id) for page in records(db)]
    db.each("update pages set date = ?, valid_from = ?, valid_until = ? where id = ?", rows)
