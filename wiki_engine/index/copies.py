"""Find the pages that are a copy of a file."""

from .database import Database


def pages_with_hash(db: Database, content_hash: str) -> list[str]:
    return db.column("select path from pages where hash = ? order by path", content_hash)
