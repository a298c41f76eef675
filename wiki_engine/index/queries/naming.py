"""Which page a name means, in all the ways that people and agents name one."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path
from typing import NamedTuple

from ...base import paths
from ...base.errors import InvalidError, NotFoundError
from ...pages.links import link_name, matches, names_attachment
from ...text.markdown import WIKILINK
from ..database import IN, Database, listed
from ..where import PageFilter
from .files import files_named

_WITH_LINE = re.compile(r"(.+?):(\d{1,9})(?:[-:]\d{1,9})?:?")
_MOST_COMPARED = 20_000  # paths that a mistyped one is compared with
_NEAR = 0.75  # difflib's ratio
_MOST_SUGGESTED = 5


class Place(NamedTuple):
    path: str
    section: str | None = None
    line: int | None = None


def find_place(db: Database, folder: Path, name: str, attachments: bool = False) -> Place:
    """What a name means: a path, link, alias, title or path on disk, perhaps with `#heading` or `:line`.

    A name that could mean several files is refused. With `attachments`, it may mean any file.
    """
    if db.rows("select 1 from pages where path = ?", name):
        return Place(name)
    readings = _readings(_within(folder, name.strip()))
    for reading in readings:
        found = _by_path(db, reading.path, attachments) or _by_other_name(db, reading.path)
        if len(found) == 1:
            return reading._replace(path=found[0])
        if found:
            raise NotFoundError(f"'{reading.path}' names several pages. Did you mean {_either(found)}?")
    raise _not_found(db, readings[-1].path)


class Name(NamedTuple):
    key: str  # see `name_key`
    page: int
    is_alias: bool
    is_proper: bool  # it begins and ends in a word with a capital


def names_among(db: Database, keys: Iterable[str], chosen: PageFilter) -> dict[str, list[Name]]:
    """For each key that is some page's name, the pages with that title or file name; failing those, with that alias."""
    sql = f"select n.* from names n cross join pages p on p.id = n.page where key {IN} and {chosen.sql}"
    found: dict[str, list[Name]] = {}
    for name in map(Name._make, db.rows(f"{sql} order by is_alias", listed(keys), *chosen.values)):
        namesakes = found.setdefault(name.key, [])
        if not namesakes or namesakes[0].is_alias == name.is_alias:
            namesakes.append(name)
    return found


def _within(folder: Path, name: str) -> str:
    """An absolute path into the pages folder, as a relative one. Any other name stays as it is."""
    if Path(name).is_absolute() and Path(name).is_relative_to(folder):
        return Path(name).relative_to(folder).as_posix()
    return name


def _readings(name: str) -> list[Place]:
    """The whole name comes first, since a file's own name may hold `#` or `:`."""
    if link := WIKILINK.fullmatch(name):
        name = "#".join(filter(None, link.group("target", "anchor")))
    readings = [Place(name)]
    if numbered := _WITH_LINE.fullmatch(name):
        readings.append(Place(numbered[1], line=int(numbered[2])))
    page, _, section = name.partition("#")
    if page and section:
        readings.append(Place(page, section=section))
    return readings


def _by_path(db: Database, name: str, attachments: bool) -> list[str]:
    try:
        wanted = paths.inner_path(name)
    except InvalidError:
        return []  # it may still be an alias, such as `.NET`
    pages = db.column("select path from files join pages using (path) where name = ?", link_name(wanted))
    found = matches(wanted, "", pages)
    if attachments and not found:
        return matches(wanted, "", files_named(db, link_name(wanted)))
    return found


def _by_other_name(db: Database, name: str) -> list[str]:
    wanted = paths.key(name.strip())
    aliased = "select path from properties join pages on id = page where key = 'aliases' and value = ? order by 1"
    titles = "select path, title from pages order by 1"
    return db.column(aliased, wanted) or [path for path, title in db.rows(titles) if paths.key(title) == wanted]


def _not_found(db: Database, name: str) -> NotFoundError:
    is_file = names_attachment(name)
    wanted = paths.inner_path(name) if is_file else paths.page_path(name)
    near = files_named(db, link_name(wanted))
    if wanted in near:
        return NotFoundError(f"{wanted} is an attachment, not a page.")
    if not near:
        known = db.column(f"select path from {'files' if is_file else 'pages'} limit ?", _MOST_COMPARED)
        near = get_close_matches(wanted, known, _MOST_SUGGESTED, _NEAR)
    advice = f"Did you mean {_either(near)}?" if near else "Find its path with `recall` or `list`."
    return NotFoundError(f"There is no {'file' if is_file else 'page'} {wanted}. {advice}")


def _either(found: list[str]) -> str:
    return " or ".join(found[:_MOST_SUGGESTED])
