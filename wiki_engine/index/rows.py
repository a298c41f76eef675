"""Write and remove the rows that one page has in the index."""

from collections.abc import Callable
from typing import Any

from .credits import credit
from .database import PAGE_BITS, Database
from .derive import Derived
from .records import COLUMNS

Resolver = Callable[[str, str, str], tuple[str | None, int]]
Words = list[tuple[int, bytes]]
_INSERT_PAGE = f"insert or replace into pages values ({', '.join(f':{column}' for column in COLUMNS)})"


def remove_page(db: Database, path: str) -> None:
    for page in db.column("select id from pages where path = ?", path):
        _remove_passages(db, db.column("select id from passages where page = ?", page))
        for table in ("page_terms", "properties"):
            db.rows(f"delete from {table} where page = ?", page)
        db.rows("delete from pages where id = ?", page)
    db.rows("delete from links where source = ?", path)


def _remove_passages(db: Database, ids: list[int]) -> None:
    tables = ["passages", "words", "vectors", "unembedded"] if ids else []
    if ids and db.get("knn") and not db.knn_problem:
        tables.append("nearest")
    for table in tables:
        db.each(f"delete from {table} where rowid = ?", [(id_,) for id_ in ids])


def store_words(db: Database, words: Words) -> None:
    """Many pages at once: FTS5 writes a segment whenever another table's statement comes between its own."""
    db.each("insert into words (rowid, stems) values (?, cast(? as text))", words)
    words.clear()


def store_page(db: Database, derived: Derived, resolve: Resolver) -> Words:
    """Its new passages are left to be embedded, and their words are returned for `store_words`."""
    known = next(iter(db.column("select id from pages where path = ?", derived.path)), None)
    assert derived.page
    credit(db, derived.page)
    page = db.connection.execute(_INSERT_PAGE, derived.page.as_row() | {"id": known}).lastrowid or 0
    db.rows("insert or replace into page_terms values (?, ?, ?, ?)", page, *derived.names)
    if known:
        db.rows("delete from properties where page = ?", page)
        db.rows("delete from links where source = ?", derived.path)
    db.each("insert or ignore into properties values (?, ?, ?)", [(*pair, page) for pair in derived.properties])
    links = [(*link, *resolve(derived.path, link[2], link[3])) for link in derived.links]
    db.each("insert into links values (?, ?, ?, ?, ?, ?, ?, ?)", links)
    return _store_passages(db, page, derived)


def _store_passages(db: Database, page: int, derived: Derived) -> Words:
    """Passages that did not change keep their rows, and so their vectors."""
    old: dict[str, list[tuple[int, ...]]] = {}
    for digest, *place in db.rows(
        "select digest, position, first_line, last_line, id from passages where page = ?", page
    ):
        old.setdefault(digest, []).append(tuple(place))
    taken = {place[3] for places in old.values() for place in places}
    free = (id_ for id_ in range(page << PAGE_BITS, (page + 1) << PAGE_BITS) if id_ not in taken)
    new: list[tuple[Any, ...]] = []
    for digest, *row in derived.passages:
        if not old.get(digest):
            new.append((next(free), page, digest, *row))
        elif (kept := old[digest].pop(0))[:3] != tuple(row[:3]):
            db.rows("update passages set position = ?, first_line = ?, last_line = ? where id = ?", *row[:3], kept[3])
    if db.get("width") and db.get("files"):  # a moved or copied page finds its vectors by their digest
        sql = "insert into vectors select ?, vector from passages join vectors using (id) where digest = ? limit 1"
        db.each(sql, [(row[0], row[2]) for row in new])
    db.each("insert into passages values (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", [row[:-1] for row in new])
    db.each("insert into unembedded values (?)", [row[:1] for row in new])
    _remove_passages(db, [place[3] for places in old.values() for place in places])
    return [(row[0], row[-1]) for row in new]
