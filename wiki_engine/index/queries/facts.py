"""All facts at once, with their terms and vectors, for comparing a statement with each."""

from typing import Any, NamedTuple

from ..database import Database
from ..where import FACTS


class FactRow(NamedTuple):
    id: int
    path: str
    project: str
    state: str
    modified: float
    valid_from: float | None
    valid_until: float | None
    text: str  # of its first passage
    terms: bytes  # four for each term of that passage


def fingerprint(db: Database) -> str:
    """Stands for all facts and their models. When facts are only added, it only grows at its end."""
    times = "cast(modified * 1000 + ifnull(valid_from, 0) + ifnull(valid_until, 0) as integer)"
    sql = f"select group_concat(id || path || hash || {times} || ';', '') from pages p not indexed where {FACTS.sql}"
    return f"{db.get('model')} {db.get('second vectors')} {db.column(sql, *FACTS.values)[0] or ''}"


def _of_facts(db: Database, columns: str, join: str, after: int) -> list[Any]:
    sql = f"""select {columns} from pages p not indexed cross join passages s on s.page = p.id and s.position = 0
        {join} where p.id > ? and {FACTS.sql} order by p.id"""
    return db.rows(sql, after, *FACTS.values)


def fact_rows(db: Database, after: int) -> list[FactRow]:
    """Those with a higher id than `after`, in the order of their ids."""
    columns = "p.id, path, project, state, modified, valid_from, valid_until, text, s.terms"
    return [FactRow(*row) for row in _of_facts(db, columns, "", after)]


def first_tier_vectors(db: Database, after: int) -> dict[str, bytes | None]:
    """By path, for the facts that have been embedded."""
    return dict(_of_facts(db, "path, vector", "cross join vectors v on v.id = s.id", after))


def second_tier_vectors(db: Database, after: int) -> dict[str, bytes | None]:
    """By path, for the facts that the transformer has seen; None for those that it cannot read."""
    return dict(_of_facts(db, "path, vector", "cross join second_vectors using (digest)", after))


def last_sequence(db: Database, stamp: str) -> int:
    """The highest `sequence` among the facts that were made or restated in one second; -1 if there are none."""
    sql = """select max(coalesce(cast(json_extract(props, '$.sequence') as integer), 0)) from pages p
        where id in (select page from properties where key in ('created', 'restated') and value = ?)"""
    highest = db.column(f"{sql} and {FACTS.sql}", stamp.lower(), *FACTS.values)[0]
    return -1 if highest is None else int(highest)


def last_changed(db: Database, count: int) -> list[str]:
    """The canonical pages, facts or not, that were saved last."""
    return db.column("select path from pages where state = 'canonical' order by modified desc, path limit ?", count)


def imported_files(db: Database) -> list[str]:
    """The files that facts were imported from, where a host loads them."""
    return db.column(
        """select distinct substr(mark.value, 1, instr(mark.value, '#') - 1)
        from pages p, json_each(p.props, '$.imported') mark
        where p.id in (select page from properties where key = 'loaded_by')"""
    )
