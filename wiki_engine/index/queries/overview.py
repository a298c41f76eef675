"""Queries on the states, properties, tags and tasks of many pages at once."""

from collections.abc import Mapping

from ..database import IN, Database, listed, new_token
from ..where import FACTS, PRIVATE, PageFilter, has_property
from .records import page_paths


def private_pages(db: Database) -> list[str]:
    return page_paths(db, PRIVATE)


def pages_to_keep_from_git(db: Database) -> list[str]:
    """The private ones, and the facts that quote or name one. A sync takes such a trace out, which git cannot."""
    private = private_pages(db)
    naming = PageFilter(
        f"p.path in (select source from links where relation != 'link' and target {IN})", (listed(private),)
    )
    return private + page_paths(db, (naming | has_property("quote")) & FACTS)


def set_states(db: Database, states: Mapping[str, str]) -> None:
    """Give pages these states, until they are next read from their files."""
    held = db.rows(f"select path, state from pages where path {IN}", listed(states)) if states else []
    if changed := [(states[path], path) for path, state in held if state != states[path]]:
        with db.transaction("immediate"):
            db.each("update pages set state = ? where path = ?", changed)
            db.put("generation", new_token())


def property_names(db: Database, chosen: PageFilter) -> dict[str, int]:
    """How many of the pages have each property, the most common first."""
    sql = f"""select key, count(distinct page) from properties join pages p on p.id = page where {chosen.sql}
        group by 1 order by 2 desc, 1"""
    return dict(db.rows(sql, *chosen.values))


def property_sample(db: Database, name: str, limit: int) -> list[str]:
    return db.column("select value from properties where key = ? limit ?", name, limit)


def tags_by_page(db: Database, chosen: PageFilter) -> dict[int, list[str]]:
    """The tags of each page that has any, from its frontmatter and its text alike."""
    sql = f"select page, value from properties join pages p on p.id = page where key = 'tags' and {chosen.sql}"
    found: dict[int, list[str]] = {}
    for page, tag in db.rows(f"{sql} order by value", *chosen.values):
        found.setdefault(page, []).append(tag)
    return found


HAS_TASKS = PageFilter("p.id in (select page from tasks)")


def open_tasks(db: Database, page: int) -> list[tuple[int, str]]:
    """The line and the text of each."""
    return [(line, text) for line, text in db.rows("select line, text from tasks where page = ? order by line", page)]
