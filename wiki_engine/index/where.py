"""The one filter on pages. Filters combine with `&`, `|` and `~`, and only this package reads their SQL."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, TypedDict

from ..base import dates, paths
from ..pages.conditions import Condition, Question, Test, parse_where
from ..pages.frontmatter import as_list, as_tags
from ..pages.kinds import KINDS
from ..pages.properties import property_value
from .database import IN, listed

DATE = "coalesce(p.date, p.modified)"
# What the index knows of every page, under the names that a filter gives them.
IMPLIED = {
    **{name: f"p.{name}" for name in ("path", "title", "type", "project", "trust")},
    **{name: f"strftime('%Y-%m-%dT%H:%M:%SZ', p.{name}, 'unixepoch')" for name in ("date", "modified")},
}
_LAST_CHARACTER = "\U0010ffff"


@dataclass(frozen=True)
class PageFilter:
    """A condition on the table `pages p`, with its values."""

    sql: str = "1"
    values: tuple[Any, ...] = ()

    def __and__(self, other: "PageFilter") -> "PageFilter":
        if self == EVERY_PAGE:
            return other
        if other == EVERY_PAGE:
            return self
        return PageFilter(f"{self.sql} and {other.sql}", self.values + other.values)

    def __or__(self, other: "PageFilter") -> "PageFilter":
        return PageFilter(f"({self.sql} or {other.sql})", self.values + other.values)

    def __invert__(self) -> "PageFilter":
        return PageFilter(f"not ({self.sql})", self.values)


EVERY_PAGE = PageFilter()
CANONICAL = PageFilter("p.state = 'canonical'")
# Pending and rejected pages. The first half is spelled as in the schema's partial index, so that SQLite uses it.
NEVER_CURRENT = PageFilter("p.state != 'canonical' and p.state != 'deprecated'")
FROM_OUTSIDE = PageFilter("p.trust = 'external'")
MARKDOWN = PageFilter("p.path like '%.md'")  # the others are canvases and bases
HAS_TEXT = PageFilter("p.terms > 0")
# The pages that `pages.audience` calls private, and those that were made from them.
PRIVATE = PageFilter(
    """p.path in (with recursive private (path) as (
        select path from audiences join pages on id = page where is_private
        union select source from private join links on target = private.path and relation = 'derived_from'
            join pages made on made.path = source join audiences on page = made.id
    ) select path from private)"""
)


def _one_of(column: str, values: Iterable[Any]) -> PageFilter:
    return PageFilter(f"p.{column} {IN}", (listed(values),))


def with_ids(ids: Iterable[int]) -> PageFilter:
    return _one_of("id", ids)


def at_paths(pages: Iterable[str]) -> PageFilter:
    return _one_of("path", pages)


def with_hash(content_hash: str) -> PageFilter:
    return PageFilter("p.hash = ?", (content_hash,))


def at_pattern(glob: str) -> PageFilter:
    return PageFilter("p.path glob ?", (glob,))


def of_type(*types: str) -> PageFilter:
    return _one_of("type", types)


FACTS = of_type(*KINDS)


def in_state(*states: str) -> PageFilter:
    return _one_of("state", states)


def of_project(*projects: str) -> PageFilter:
    """The empty name stands for pages that belong to no project."""
    return _one_of("project", projects)


def in_folder(folder: str) -> PageFilter:
    prefix = paths.inner_path(folder) + "/"
    return PageFilter("substr(p.path, 1, ?) = ? collate nocase", (len(prefix), prefix))


def has_property(name: str) -> PageFilter:
    return PageFilter("p.id in (select page from properties where key = ?)", (name,))


def with_property(name: str, *values: Any) -> PageFilter:
    """The pages in which a property has any of these values, whatever their letter case."""
    sql = f"p.id in (select page from properties where key = ? and value {IN})"
    return PageFilter(sql, (name, listed(map(property_value, values))))


ON_A_BRANCH = with_property("scope", "branch", "personal") & has_property("branch")


def tagged(tag: str) -> PageFilter:
    """A nested tag, such as `garden/pump`, also counts as `garden`."""
    sql = "p.id in (select page from properties where key = 'tags' and (value = ? or value between ? and ?))"
    return PageFilter(sql, (tag, f"{tag}/", f"{tag}/{_LAST_CHARACTER}"))


def dated_from(moment: float) -> PageFilter:
    return PageFilter(f"{DATE} >= ?", (moment,))


def dated_until(moment: float) -> PageFilter:
    return PageFilter(f"{DATE} <= ?", (moment,))


def begun_by(moment: float) -> PageFilter:
    return PageFilter("coalesce(p.valid_from, 0) <= ?", (moment,))


def holding_passages(ids: Iterable[int]) -> PageFilter:
    return PageFilter(f"p.id in (select page from passages where id {IN})", (listed(ids),))


class Filters(TypedDict, total=False):
    """Narrow an operation to some pages.

    Args:
        type: Only these page types, comma-separated.
        tags: Only pages with all these tags.
        folder: Only this folder.
        project: Only this project.
        since: Only from this date on.
        until: Only up to this date.
        where: Conditions on properties, such as ["rating>6", "author=Ana"].
    """

    type: str | None
    tags: list[str] | str | None
    folder: str | None
    project: str | None
    since: str | None
    until: str | None
    where: list[str] | dict[str, Any] | str | None


def from_request(filters: Filters) -> PageFilter:
    """The filter that a request's fields ask for."""
    chosen = EVERY_PAGE
    if types := as_list(filters.get("type")):
        chosen &= of_type(*(name.lower() for name in types)) | with_property("type", *types)
    for tag in as_tags(filters.get("tags")):
        chosen &= tagged(tag)
    folder = filters.get("folder")
    if folder and folder.strip("./\\ "):
        chosen &= in_folder(folder)
    if project := filters.get("project"):
        chosen &= of_project(paths.slug(project))
    if since := filters.get("since"):
        chosen &= dated_from(dates.span(since).first)
    if until := filters.get("until"):
        chosen &= dated_until(dates.span(until).last)
    for condition in parse_where(filters.get("where")):
        meets = _meeting(condition)
        chosen &= ~meets if condition.is_negated else meets
    return chosen


def incomparable(condition: Condition) -> PageFilter:
    """The pages whose value lies on neither side of a comparison, as "8/10" does for `rating>6`."""
    bound = condition.questions[0]
    either_side = (bound._replace(test=Test.AT_MOST), bound._replace(test=Test.GREATER))
    has_a_value = _meeting(Condition(condition.name, (Question(Test.PRESENT),)))
    return has_a_value & ~_meeting(Condition(condition.name, either_side))


def _meeting(condition: Condition) -> PageFilter:
    """A page has a type, a date and a few more even where its frontmatter does not say them."""
    name, questions = condition.name, condition.questions
    if all(question.is_exact for question in questions):
        written = with_property(name, *(question.wanted for question in questions))
    else:
        passing = _passing("value", questions)
        sql = f"p.id in (select page from properties where key = ? and {passing.sql})"
        written = PageFilter(sql, (name, *passing.values))
    is_always_there = name in ("title", "type") and questions[0].test is Test.PRESENT
    if name not in IMPLIED or is_always_there:
        return written
    implied = _passing(IMPLIED[name], questions)
    if name == "trust":  # what a page claims for itself does not count
        return implied
    if name in ("path", "modified"):  # a vault's own property of that name comes first
        return written | (implied & ~has_property(name))
    return written | implied


def _passing(column: str, questions: tuple[Question, ...]) -> PageFilter:
    sql = " or ".join(f"passes({column}, ?, ?, ?, ?)" for _ in questions)
    values = tuple(value for test, *rest in questions for value in (test.value, *rest))
    return PageFilter(f"({sql or '0'})", values)
