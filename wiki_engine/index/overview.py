"""Questions about the wiki as a whole."""

from typing import NamedTuple

from .database import IN, Database, listed

ABOUT_USER = ("profile", "preference", "pattern")


class Sizes(NamedTuple):
    pages: int
    passages: int
    links: int
    problems: int


def sizes(db: Database) -> Sizes:
    sql = "select count(*) filter (where path like '%.md'), total(passages), total(problem != '') from pages"
    pages, passages, problems = db.rows(sql)[0]
    return Sizes(pages, int(passages), db.column("select count(*) from links")[0], int(problems))


def private_pages(db: Database) -> list[str]:
    """Recorded sessions, the profile, and facts about the user."""
    sql = f"""select path from pages where type {IN} or path = 'user/profile.md'
        or id in (select page from properties where key = 'session' intersect
                  select id from pages where type = 'session')
        order by path"""
    return db.column(sql, listed(ABOUT_USER))
