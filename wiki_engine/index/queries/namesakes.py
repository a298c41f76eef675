"""What pages are compared by, in looking for two on the same thing."""

from collections.abc import Iterable, Sequence

from ..database import IN, Database, listed

COMPARED_BYTES = 24_000  # of a page's terms, at four bytes each: its first few thousand words


def opening_terms(db: Database, pages: Iterable[int]) -> dict[int, bytes]:
    """By page id, the hashes of a page's terms, in the order of its text."""
    sql = f"select page, substr(terms, 1, {COMPARED_BYTES}) from page_terms where page {IN}"
    return dict(db.rows(sql, listed(pages)))


def pages_named_with(db: Database, hashes: Sequence[bytes], limit: int) -> list[int]:
    """The ids of the pages whose names hold most of these terms, those with short names first."""
    held = " + ".join(["0", *("(instr(names, ?) > 0)" for _ in hashes)])
    sql = f"select page, {held} as held from page_terms where held order by held desc, length(names) limit ?"
    return db.column(sql, *hashes, limit)


def scattered_pages(db: Database, count: int) -> list[int]:
    """The ids of about this many pages, taken evenly from the whole wiki."""
    return db.column("select id from pages where id % ((select max(id) from pages) / ?1 + 1) = 0 limit ?1", count)
