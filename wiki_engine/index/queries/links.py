"""Queries on the links between pages. A link in a property such as `supersedes` has that property as its relation."""

from collections.abc import Iterable
from typing import NamedTuple

from ..database import IN, Database, listed

DISPUTES = ("supersedes", "contradicts", "conflict_of")  # the relations that bear on what is current
ENOUGH_LINKS = 12  # to a page; ranking gives nothing for more
_TYPED = "relation != 'link'"  # spelled as in the schema's partial index, so that SQLite uses it


class LinkRow(NamedTuple):
    source: str
    relation: str
    written: str  # empty for a link within its own page
    name: str
    anchor: str
    line: int
    target: str | None  # None if it leads nowhere
    rivals: int  # how many other files it could mean


class Edge(NamedTuple):
    source: str
    target: str
    relation: str
    source_state: str
    target_state: str


def _links(db: Database, condition: str, *values: object) -> list[LinkRow]:
    return [LinkRow(*row) for row in db.rows(f"select * from links where {condition}", *values)]


def links_from(db: Database, path: str) -> list[LinkRow]:
    return _links(db, "source = ? order by rowid", path)


def links_to(db: Database, path: str) -> list[LinkRow]:
    """The links that reach a page from other pages."""
    return _links(db, "target = ?1 and source != ?1 order by source", path)


def links_named(db: Database, names: Iterable[str]) -> list[LinkRow]:
    """The links that could mean a file with one of these `link_name`s."""
    return _links(db, f"name {IN} order by source", listed(names))


def links_to_check(db: Database) -> list[LinkRow]:
    """The links that lead nowhere, could mean several files, or name a place in a page."""
    return _links(db, "target is null or rivals or anchor != '' order by source, line")


def broken_links(db: Database) -> list[LinkRow]:
    return _links(db, "target is null and written != '' order by written")


def typed_links(db: Database, *relations: str) -> list[LinkRow]:
    return _links(db, f"{_TYPED} and relation {IN}", listed(relations))


def targets(db: Database, path: str, *relations: str) -> list[str]:
    """The pages that a page points at with any of these relations."""
    sql = f"""select distinct target from links join pages on path = target
        where source = ? and +relation {IN} order by links.rowid"""
    return db.column(sql, path, listed(relations))


def sources(db: Database, path: str, *relations: str) -> list[str]:
    """The other pages that point at a page with any of these relations."""
    sql = f"select distinct source from links where target = ? and relation {IN} and source != target"
    return db.column(sql, path, listed(relations))


def links_directly(db: Database, source: str, target: str) -> bool:
    return bool(db.rows("select 1 from links where source = ? and target = ?", source, target))


def are_marked_unrelated(db: Database, one: str, other: str) -> bool:
    return other in targets(db, one, "unrelated") or one in targets(db, other, "unrelated")


def dependents(db: Database, path: str) -> list[str]:
    """The pages that rest on this one."""
    resting = sources(db, path, "depends_on", "derived_from", "extends") + targets(db, path, "required_by")
    return sorted(set(resting))


def supersession_chain(db: Database, path: str) -> list[str]:
    """A page, with all that it superseded and all that superseded it, however many steps away."""
    sql = """with recursive chain (path) as (select ?
        union select target from links join chain on source = path where relation = 'supersedes'
        union select source from links join chain on target = path where relation = 'supersedes')
        select path from chain where path is not null"""
    return db.column(sql, path)


def disputed(db: Database) -> set[str]:
    """The pages at either end of a supersession or a conflict."""

    def collect() -> set[str]:
        found = typed_links(db, *DISPUTES)
        return {link.source for link in found} | {link.target for link in found if link.target}

    return db.memo("disputed", collect)


def edges(db: Database, around: str | None = None) -> list[Edge]:
    """The distinct links from one page to another: all of them, or those at one page."""
    sql = """select distinct source, target, relation, a.state, b.state from links
        join pages a on a.path = source join pages b on b.path = target where source != target"""
    if around is None:
        return [Edge(*row) for row in db.rows(sql)]
    return [Edge(*row) for row in db.rows(f"{sql} and (source = ?1 or target = ?1) order by 1, 2", around)]


def linked_to(db: Database) -> set[str]:
    """The files that some other page links to."""
    return set(db.column("select distinct target from links where source != target and relation != 'unrelated'"))


def linking_page_counts(db: Database) -> dict[str, int]:
    """For each file, how many pages link to it."""
    return dict(db.rows("select target, count(distinct source) from links group by 1"))


def incoming_counts(db: Database, paths: Iterable[str]) -> dict[str, int]:
    """How many links lead to each page, counted only as far as it matters to ranking."""
    known: dict[str, int] = db.memo("incoming", dict)
    first_few = f"select 1 from links where target = value and relation != 'unrelated' limit {ENOUGH_LINKS}"
    new = [path for path in paths if path not in known]
    known.update(db.rows(f"select value, (select count(*) from ({first_few})) from json_each(?)", listed(new)))
    return known


def pages_with_bases(db: Database) -> list[str]:
    """The pages that may hold a base in a code block, whose links are not indexed."""
    holding = "select page from passages where instr(text, '```base') or instr(text, '~~~base')"
    return db.column(f"select path from pages where id in ({holding})")


def links_between(db: Database, one: str, other: str) -> list[LinkRow]:
    return _links(db, "(source = ?1 and target = ?2) or (source = ?2 and target = ?1) order by line", one, other)


def whole_page_links(db: Database, pages: Iterable[str]) -> list[tuple[str, str, str]]:
    """The source, target and relation of the links to these pages, but for those to a heading or a block."""
    sql = f"select distinct source, target, relation from links where target {IN} and source != target and anchor = ''"
    return [(source, target, relation) for source, target, relation in db.rows(sql, listed(pages))]
