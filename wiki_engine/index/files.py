"""The files that the index knows, pages and attachments alike, and which of them a name means."""

from collections.abc import Mapping

from ..pages import paths
from ..pages.links import link_name, matches
from .database import Database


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


def pages_meant(db: Database, path: str) -> list[str]:
    """The page at this exact path, or else the pages that a link of this text could reach."""
    if paths.is_page(path) and path in files_named(db, link_name(path)):  # however oddly it is spelled
        return [path]
    wanted = paths.page_path(path)
    named = files_named(db, link_name(wanted))
    if wanted in named:
        return [wanted]
    return [match for match in matches(wanted, "", named) if paths.is_page(match)]
