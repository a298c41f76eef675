"""The pages that go by a name."""

from ..pages.links import link_name
from ..pages.properties import property_value
from .database import IN, Database, listed
from .where import PageFilter


def pages_called(db: Database, name: str, chosen: PageFilter) -> list[int]:
    """The ids of the pages with this title or file name, in any letter case; failing those, with this alias."""
    # SQLite folds the case of ASCII letters only, so the usual spellings of other titles are tried too.
    titles = {name, name.capitalize(), name.title()}
    files = set() if "/" in name else {link_name(name.replace(" ", joint)) for joint in " -_"}
    by_title = f"select id from pages where title collate nocase {IN} and type != 'session'"
    by_file = f"select pages.id from files cross join pages using (path) where name {IN}"
    by_path = "select id from pages where path in (?, ?)"
    by_alias = "select page from properties where key = 'aliases' and value = ?"
    lookups = [
        (f"{by_title} union {by_file} union {by_path}", [listed(titles), listed(files), name, f"{name}.md"]),
        (by_alias, [property_value(name)]),
    ]
    for sql, values in lookups:
        if found := db.column(f"select id from pages p where id in ({sql}) and {chosen.sql}", *values, *chosen.values):
            return found
    return []
