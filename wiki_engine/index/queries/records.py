"""Pages as the index knows them, and the queries that choose, count and describe them."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Self

from ...base import dates
from ...base.settings import YES
from ...pages.page import OwnKeys, Page, page_times
from ..database import IN, Database, listed
from ..where import DATE, EVERY_PAGE, MARKDOWN, PageFilter, of_type, with_property

Order = Literal["any", "path", "oldest", "newest", "last touched"]
_ORDERS: dict[Order, str] = {
    "any": "",
    "path": "order by p.path",
    "oldest": "order by p.date, p.path",
    "newest": f"order by {DATE} desc, p.path",
    "last touched": "order by p.date desc, p.modified desc",
}
NO_LIMIT = -1


class PageProblem(NamedTuple):
    """Why a page could not be read in full."""

    kind: Literal["too large", "unreadable", "frontmatter"]
    line: int
    message: str


@dataclass(slots=True)
class Record:
    """A row of the table `pages`, in the order of its columns."""

    id: int
    path: str
    title: str
    type: str
    project: str
    state: str  # as its `status` property gives it; `Current.state` also knows its links and dates
    trust: str
    date: float | None
    modified: float
    valid_from: float | None
    valid_until: float | None
    passages: int
    terms: int
    hash: str
    words: str  # see `Page.words`
    agent: str  # the agent that wrote those words, if one did: see `credits.py`
    props: dict[str, Any]
    problem: PageProblem | None

    @classmethod
    def of(cls, page: Page, modified: float) -> Self:
        """The record of a page that is not in the index yet."""
        return cls(
            id=0,
            path=page.path,
            title=page.title,
            type=page.type,
            project=page.project,
            state=page.state,
            trust=page.trust,
            date=page.times.date,
            modified=modified,
            valid_from=page.times.valid_from,
            valid_until=page.times.valid_until,
            passages=len(page.passages),
            terms=0,
            hash=page.hash,
            words=page.words,
            agent=page.prop("reported_by"),
            props=page.props,
            problem=PageProblem("frontmatter", *page.header.problem) if page.header.problem else None,
        )

    @classmethod
    def from_row(cls, row: Any) -> Self:
        record = cls(*row)
        record.props = json.loads(row["props"])
        record.problem = PageProblem(*json.loads(row["problem"])) if row["problem"] else None
        return record

    def as_row(self) -> tuple[Any, ...]:
        props, problem = json.dumps(self.props, ensure_ascii=False), json.dumps(self.problem) if self.problem else ""
        return *(getattr(self, name) for name in self.__slots__[:-2]), props, problem

    def text(self, name: str) -> str:
        value = self.props.get(name)
        return "" if value is None else str(value)

    def flag(self, name: str) -> bool:
        return self.text(name).lower() in YES

    @property
    def is_external(self) -> bool:
        return self.trust == "external"

    @property
    def is_in_a_models_words(self) -> bool:
        return self.trust == "agent" or "reported_by" in self.props

    @property
    def recorded(self) -> float:
        return dates.seconds(self.text("created")) or self.date or self.modified


def records(
    db: Database, chosen: PageFilter = EVERY_PAGE, order: Order = "any", limit: int = NO_LIMIT, offset: int = 0
) -> list[Record]:
    sql = f"select * from pages p where {chosen.sql} {_ORDERS[order]} limit ? offset ?"
    return [Record.from_row(row) for row in db.rows(sql, *chosen.values, limit, offset)]


def record(db: Database, path: str) -> Record | None:
    rows = db.rows("select * from pages where path = ?", path)
    return Record.from_row(rows[0]) if rows else None


def page_paths(db: Database, chosen: PageFilter = EVERY_PAGE) -> list[str]:
    return db.column(f"select path from pages p where {chosen.sql} order by path", *chosen.values)


def titles(db: Database, chosen: PageFilter = EVERY_PAGE) -> dict[str, str]:
    """Each page's title, by its path and in the order of paths."""
    return dict(db.rows(f"select path, title from pages p where {chosen.sql} order by path", *chosen.values))


def count(db: Database, chosen: PageFilter = EVERY_PAGE) -> int:
    return int(db.column(f"select count(*) from pages p where {chosen.sql}", *chosen.values)[0])


def any_page(db: Database, chosen: PageFilter) -> bool:
    return bool(db.rows(f"select 1 from pages p where {chosen.sql} limit 1", *chosen.values))


def passes(db: Database, page: Record, chosen: PageFilter) -> bool:
    return any_page(db, PageFilter("p.id = ?", (page.id,)) & chosen)


def latest_date(db: Database, chosen: PageFilter) -> float | None:
    latest: float | None = db.column(f"select max(date) from pages p where {chosen.sql}", *chosen.values)[0]
    return latest


def first_passages(db: Database, pages: Iterable[int]) -> dict[int, str]:
    return dict(db.rows(f"select page, text from passages where position = 0 and page {IN}", listed(pages)))


def session_pages(db: Database, session: str) -> list[str]:
    """The pages of one session, in order."""
    pages = records(db, with_property("session", session) & of_type("session"))
    return [page.path for page in sorted(pages, key=part_order)]


def part_order(page: Record) -> tuple[str, int, str]:
    return page.text("created"), len(page.path), page.path


def aliases(db: Database, chosen: PageFilter = EVERY_PAGE) -> list[tuple[str, str]]:
    """Each page's path with each of its aliases, in lower case."""
    sql = f"select path, value from properties join pages p on p.id = page where key = 'aliases' and {chosen.sql}"
    return [(path, alias) for path, alias in db.rows(f"{sql} order by path", *chosen.values)]


def anchors(db: Database, path: str) -> list[str] | None:
    """A page's headings and block ids, as links match them; None if it is not a page."""
    found = db.column("select anchors from page_terms join pages on id = page where path = ?", path)
    return found[0].split("\n") if found else None


def type_counts(db: Database, limit: int) -> dict[str, int]:
    return dict(db.rows("select type, count(*) from pages group by 1 order by 2 desc, 1 limit ?", limit))


def common_labels(db: Database, chosen: PageFilter, fewest: int, limit: int) -> list[tuple[str, int]]:
    """The tags, projects, entities and keywords that several pages share, with their counts. Tags come first."""
    sql = f"""select value, count(*) from properties join pages p on p.id = page
        where key in ('tags', 'project', 'entities', 'keywords') and {chosen.sql}
        group by 1 having count(distinct page) >= ? order by total(key = 'tags') desc, 2 desc, 1 limit ?"""
    return [(label, pages) for label, pages in db.rows(sql, *chosen.values, fewest, limit)]


def pages_with_steps(db: Database, chosen: PageFilter, limit: int) -> list[str]:
    """The pages that hold a numbered list of three or more, or numbered sections; those with the most first."""
    sql = f"""select path from pages p join passages s on s.page = p.id
        where {chosen.sql} and (s.text like '%1. %' || char(10) || '2. %' || char(10) || '3. %'
            or ' ' || s.heading glob '* 2[.):] *')
        group by 1 order by count(*) desc, 1 limit ?"""
    return db.column(sql, *chosen.values, limit)


class Sizes(NamedTuple):
    pages: int
    passages: int
    links: int
    problems: int


def sizes(db: Database) -> Sizes:
    sql = f"select total({MARKDOWN.sql}), total(passages), total(problem != '') from pages p"
    pages, passages, problems = db.rows(sql)[0]
    links = db.column("select count(*) from links")[0]
    return Sizes(int(pages), int(passages), links, int(problems))


def read_times_again(db: Database, keys: OwnKeys) -> None:
    """Days begin at another moment once the machine's time zone has changed."""
    rows = [(*page_times(page.path, page.props, keys), page.id) for page in records(db)]
    db.each("update pages set date = ?, valid_from = ?, valid_until = ? where id = ?", rows)
