"""Pages as the index knows them, and the filters that choose among them."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, TypedDict

from ..pages import dates, paths
from ..pages.frontmatter import as_list, as_tags
from .database import IN, Database, listed
from .derive import property_value

DATE = "coalesce(p.date, p.modified)"


class Filters(TypedDict, total=False):
    """Narrow an operation to some pages.

    Args:
        type: Only these page types, comma-separated.
        tags: Only pages with all these tags.
        folder: Only this folder.
        project: Only this project.
        since: Only from this date on.
        until: Only up to this date.
        where: Only pages with these property values.
    """

    type: str | None
    tags: list[str] | str | None
    folder: str | None
    project: str | None
    since: str | None
    until: str | None
    where: dict[str, Any] | None


@dataclass(frozen=True, slots=True)
class Record:
    id: int
    path: str
    title: str
    type: str
    project: str
    state: str
    trust: str
    date: float | None
    modified: float
    valid_from: float | None
    valid_until: float | None
    passages: int
    terms: int
    hash: str
    props: dict[str, Any]
    problem: str

    def text(self, name: str) -> str:
        value = self.props.get(name)
        return "" if value is None else str(value)

    def flag(self, name: str) -> bool:
        return self.text(name).lower() in ("true", "yes", "on", "1")


def records(db: Database, condition: str = "1", *values: Any) -> list[Record]:
    rows = db.rows(f"select * from pages p where {condition}", *values)
    return [Record(*row[:-2], json.loads(row[-2]), row[-1]) for row in rows]  # type: ignore[call-arg]


def record(db: Database, path: str) -> Record | None:
    return next(iter(records(db, "path = ?", path)), None)


def first_passages(db: Database, pages: Iterable[int]) -> dict[int, str]:
    return dict(db.rows(f"select page, text from passages where position = 0 and page {IN}", listed(pages)))


def condition(filters: Filters) -> tuple[str, tuple[Any, ...]]:
    """SQL on `pages p` for the filters, and its values; "1" if there are none."""
    has = "p.id in (select page from properties where key = ? and ({}))"
    parts: list[tuple[Any, ...]] = []
    if types := as_list(filters.get("type")):
        parts.append((f"p.type {IN}", listed(name.lower() for name in types)))
    where = {name.lower(): value for name, value in (filters.get("where") or {}).items()}
    for tag in as_tags(filters.get("tags")) + as_tags(where.pop("tags", None)):
        parts.append((has.format("value = ? or value between ? and ?"), "tags", tag, f"{tag}/", f"{tag}/\U0010ffff"))
    if (folder := filters.get("folder")) and folder.strip("./\\ "):
        prefix = paths.inner_path(folder) + "/"
        parts.append(("substr(p.path, 1, ?) = ? collate nocase", len(prefix), prefix))
    if project := filters.get("project"):
        parts.append(("p.project = ?", paths.slug(project)))
    if since := filters.get("since"):
        parts.append((f"{DATE} >= ?", dates.parse_time(since).timestamp()))
    if until := filters.get("until"):
        parts.append((f"{DATE} <= ?", end_of(until)))
    for name, wanted in where.items():
        if name in ("type", "project", "trust"):
            parts.append((f"p.{name} {IN}", listed(map(property_value, as_list(wanted)))))
        else:
            allowed = wanted if isinstance(wanted, list) else [wanted]
            parts.append((has.format(f"value {IN}"), name, listed(property_value(v) for v in allowed)))
    return " and ".join(part[0] for part in parts) or "1", tuple(value for part in parts for value in part[1:])


def end_of(moment: str) -> float:
    """A day named without a time lasts to its end."""
    return dates.parse_time(moment).timestamp() + (0 if ":" in moment else dates.DAY - 0.001)


def session_pages(db: Database, session: str) -> list[str]:
    """The pages of one session, in order."""
    held = "id in (select page from properties where key = 'session' and value = ?) and type = 'session'"
    pages = records(db, held, property_value(session))
    return [page.path for page in sorted(pages, key=lambda page: (page.text("created"), len(page.path), page.path))]
