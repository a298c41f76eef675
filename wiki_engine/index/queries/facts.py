"""All facts at once, with their terms and vectors, for comparing a statement with each."""

from typing import NamedTuple

from ..database import Database
from ..where import FACTS

_FIRST_PASSAGES = "pages p cross join passages s on s.page = p.id and s.position = 0"


class FactRow(NamedTuple):
    path: str
    project: str
    state: str
    modified: float
    valid_from: float | None
    valid_until: float | None
    text: str  # of its first passage
    terms: bytes  # four for each term of that passage


def fact_rows(db: Database) -> list[FactRow]:
    sql = f"""select path, project, state, modified, valid_from, valid_until, text, s.terms
        from {_FIRST_PASSAGES} where {FACTS.sql}"""
    return [FactRow(*row) for row in db.rows(sql, *FACTS.values)]


def first_tier_vectors(db: Database) -> dict[str, bytes | None]:
    """By path, for the facts that have been embedded."""
    sql = f"select path, vector from {_FIRST_PASSAGES} join vectors v on v.id = s.id where {FACTS.sql}"
    return dict(db.rows(sql, *FACTS.values))


def second_tier_vectors(db: Database) -> dict[str, bytes | None]:
    """By path, for the facts that the transformer has seen; None for those that it cannot read."""
    sql = f"select path, vector from {_FIRST_PASSAGES} join second_vectors using (digest) where {FACTS.sql}"
    return dict(db.rows(sql, *FACTS.values))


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
