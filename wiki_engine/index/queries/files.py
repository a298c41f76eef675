"""The files that the index knows, pages and attachments alike, and which of them a name means."""

from collections.abc import Mapping

from ...pages.links import link_name, matches
from ..database import Database


def files_named(db: Database, name: str) -> list[str]:
    """The files that have this `link_name`."""
    return db.column("select path from files where name = ?", name)


def all_files(db: Database) -> list[tuple[str, str]]:
    """Each file's `link_name` and path."""
    return [(name, path) for name, path in db.rows("select name, path from files")]


def files_under(db: Database, folder: str) -> list[str]:
    return db.column("select path from files where substr(path, 1, ?) = ?", len(folder) + 1, f"{folder}/")


def resolve(db: Database, written: str, source: str, planned: Mapping[str, object | None]) -> str | None:
    """Where a link would lead once the planned files are written, or, where they are None, deleted."""
    name = link_name(written)
    files = set(files_named(db, name))
    for path, content in planned.items():
        if content is None:
            files.discard(path)
        elif link_name(path) == name:
            files.add(path)
    found = matches(written, source, files)
    return found[0] if found else None
