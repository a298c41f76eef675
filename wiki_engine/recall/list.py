"""The operation that lists pages, as rows of a table, as counts of a property's values, or as their open tasks."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Annotated, Any, NotRequired, Unpack

from ..base import dates, limits
from ..base.caller import notify
from ..base.errors import InvalidError
from ..base.fields import Between, Offset
from ..base.phrases import counted
from ..base.replies import Reply, TypedDict
from ..index import where
from ..index.current import Current
from ..index.queries import overview, records
from ..index.queries.records import Record
from ..index.where import Filters, PageFilter
from ..pages.conditions import Condition, parse_where, property_name
from ..pages.frontmatter import as_list, as_names, as_tags, as_text
from ..pages.links import plain
from ..pages.properties import items, looked_up, property_value, sort_keys, without_labels
from ..store.store import Store

SUGGESTED_PROPERTIES = 8

# What a page has even where its frontmatter does not say it.
_IMPLIED: dict[str, Callable[[Record], str | None]] = {
    "path": lambda page: page.path,
    "title": lambda page: page.title,
    "type": lambda page: page.type,
    "project": lambda page: page.project or None,
    "trust": lambda page: page.trust,
    "date": lambda page: None if page.date is None else dates.day(page.date),
    "modified": lambda page: dates.local(page.modified).isoformat(timespec="seconds"),
}


class ListedPage(TypedDict):
    path: str
    title: str
    type: str
    date: NotRequired[str]
    state: NotRequired[str]
    superseded_by: NotRequired[str]
    properties: NotRequired[dict[str, Any]]


class ValueCount(TypedDict):
    value: str
    pages: int


class OpenTask(TypedDict):
    path: str
    line: int
    text: str


class ListReply(Reply):
    """`total` is the number of pages, counts or tasks before `offset` and `limit`."""

    pages: list[ListedPage]
    total: int
    counts: NotRequired[list[ValueCount]]
    tasks: NotRequired[list[OpenTask]]


def list_pages(
    store: Store,
    *,
    limit: Annotated[int, Between(1, 1_000_000)] = 100,
    offset: Offset = 0,
    order: str = "path",
    columns: list[str] | str | None = None,
    count: str | None = None,
    tasks: bool = False,
    include_inactive: bool = True,
    **filters: Unpack[Filters],
) -> ListReply:
    """List pages. Call it to see what a folder, type or project holds, or to ask about properties.

    Args:
        limit: Most pages.
        offset: Pages to skip.
        order: path, newest, or a property; -year descends.
        columns: Properties to show.
        count: Instead, count this property's values, such as tags.
        tasks: Instead, list the pages' open tasks.
        include_inactive: Also superseded, forgotten and pending pages.
    """
    if count and tasks:
        raise InvalidError("Ask for `count` or for `tasks`, not for both at once.")
    chosen = where.from_request(filters)
    if not {"canvas", "base"} & {name.lower() for name in as_list(filters.get("type"))}:
        chosen &= where.MARKDOWN
    current = store.current()
    if tasks:
        chosen &= overview.HAS_TASKS
    if tasks or not include_inactive:
        chosen = current.filter(chosen)
    table = _Table(store, chosen)
    shown_columns = as_names(columns)
    limits.refuse_past(limits.FILTER_CONDITIONS, len(shown_columns), "The table", "columns")
    _tell_of_slips(table, parse_where(filters.get("where")), [*shown_columns, *as_list(count)])
    _tell_of_incomparable_values(store, filters)
    window = slice(offset, offset + limit)
    if count:
        counts = table.counts(property_name(count))
        return {"pages": [], "counts": counts[window], "total": len(counts)}
    if tasks:
        found = table.tasks(order)
        return {"pages": [], "tasks": found[window], "total": len(found)}
    pages = [_listed(page, current, table, shown_columns) for page in table.ordered(order, limit, offset)]
    return {"pages": pages, "total": records.count(store.db, chosen)}


def _tell_of_slips(table: "_Table", conditions: Sequence[Condition], shown: list[str]) -> None:
    """A question can be well formed and still not be the one that was meant."""
    for name in [*(condition.name for condition in conditions), *map(property_name, shown)]:
        if table.lacks(name):
            notify(table.no_such_property(name))
    required = Counter(condition.name for condition in conditions if condition.requires_a_value)
    for name, times in required.items():
        if times > 1 and table.is_empty:
            notify(f"No page has all those values of '{name}' at once. For either of two, write {name}=A|B.")


def _tell_of_incomparable_values(store: Store, filters: Filters) -> None:
    for condition in parse_where(filters.get("where")):
        if not condition.compares:
            continue
        passed_over = where.from_request(filters | {"where": None}) & where.incomparable(condition)
        for page in records.records(store.db, passed_over, "path", limit=1):
            value = as_text(looked_up(page.props, condition.name))
            notify(
                f"On {counted(records.count(store.db, passed_over), 'page')}, '{condition.name}' cannot be compared "
                f"with {condition.questions[0].wanted}, and so does not match. In {page.path} it is '{value[:80]}'."
            )


def _listed(page: Record, current: Current, table: "_Table", columns: list[str]) -> ListedPage:
    listed: ListedPage = {"path": page.path, "title": page.title, "type": page.type}
    if page.date is not None:
        listed["date"] = dates.day(page.date)
    listed.update(current.retirement(page))  # type: ignore[typeddict-item]
    if columns:
        listed["properties"] = {name: table.value(page, property_name(name)) for name in columns}
    return listed


class _Table:
    """The chosen pages, seen as rows whose columns are their properties."""

    def __init__(self, store: Store, chosen: PageFilter) -> None:
        self._db, self._chosen = store.db, chosen

    def value(self, page: Record, name: str) -> Any:
        """A property as it was written, or None."""
        if name == "tags":
            return as_tags([*as_list(page.props.get("tags")), *self._tags.get(page.id, [])]) or None
        if name in ("title", "trust"):  # the index knows these better than the frontmatter does
            return _IMPLIED[name](page)
        written = looked_up(page.props, name)
        return _IMPLIED[name](page) if written is None and name in _IMPLIED else written

    @cached_property
    def _tags(self) -> dict[int, list[str]]:
        return overview.tags_by_page(self._db, self._chosen)

    @property
    def is_empty(self) -> bool:
        return not records.any_page(self._db, self._chosen)

    def lacks(self, name: str) -> bool:
        """Whether no page of the whole wiki has the property."""
        return name not in (*_IMPLIED, "tags") and not records.any_page(self._db, where.has_property(name))

    def no_such_property(self, name: str) -> str:
        from difflib import get_close_matches

        names = list(overview.property_names(self._db, where.EVERY_PAGE))
        if near := get_close_matches(name, [*names, *_IMPLIED], n=1):
            return f"No page has the property '{name[:80]}'. Did you mean '{near[0]}'?"
        common = ", ".join(names[:SUGGESTED_PROPERTIES]) or "none"
        return f"No page has the property '{name[:80]}'. The most common are: {common}."

    def ordered(self, order: str, limit: int = records.NO_LIMIT, offset: int = 0) -> list[Record]:
        keys = as_list(order.lower()) or ["path"]
        limits.refuse_past(limits.FILTER_CONDITIONS, len(keys), "The order", "properties")
        if keys in (["path"], ["newest"]):
            return records.records(self._db, self._chosen, "path" if keys == ["path"] else "newest", limit, offset)
        pages = records.records(self._db, self._chosen, "path")
        for key in reversed(keys):  # sorting is stable, so the first key has the last word
            pages = self._sorted(pages, property_name(key.lstrip("+-")), descends=key.startswith("-"))
        return pages[offset:] if limit == records.NO_LIMIT else pages[offset : offset + limit]

    def _sorted(self, pages: list[Record], name: str, descends: bool) -> list[Record]:
        """By the first value. Pages that have none come last in either direction."""
        if name in ("newest", "oldest"):
            is_newest_first = (name == "newest") != descends
            return sorted(pages, key=lambda page: page.date or page.modified, reverse=is_newest_first)
        if self.lacks(name):
            raise InvalidError(f"{self.no_such_property(name)} Order by path, newest or a property.")
        values = {page.id: self._sort_values(page, name) for page in pages}
        having = [page for page in pages if values[page.id]]
        keyed = zip(sort_keys([values[page.id][0] for page in having]), having, strict=True)
        ranked = sorted(keyed, key=lambda pair: (pair[0].size, pair[0].text), reverse=descends)
        ranked.sort(key=lambda pair: pair[0].kind)  # "unrated" does not outrank 10
        return [page for _, page in ranked] + [page for page in pages if not values[page.id]]

    def _sort_values(self, page: Record, name: str) -> list[Any]:
        if name == "date" and page.date is not None:  # finer than the day that is shown
            return [page.date]
        return items(self.value(page, name))

    def counts(self, name: str) -> list[ValueCount]:
        """On how many pages each value stands, the most common first. Spellings that a filter equates count as one."""
        if self._chosen == where.MARKDOWN and name in ("type", "tags"):  # menus ask for these again and again
            return [row.copy() for row in self._db.memo(f"counts of {name}", lambda: self._counts(name))]
        return self._counts(name)

    def _counts(self, name: str) -> list[ValueCount]:
        pages: Counter[str] = Counter()
        spelled: dict[str, str] = {}
        for page in records.records(self._db, self._chosen, "path"):
            texts = _distinct(items(self.value(page, name)))
            pages.update(texts.keys())
            for key, text in texts.items():
                spelled.setdefault(key, text)
        ranked = sorted(pages, key=lambda key: (-pages[key], key))
        return [{"value": spelled[key], "pages": pages[key]} for key in ranked]

    def tasks(self, order: str) -> list[OpenTask]:
        return [
            {"path": page.path, "line": line, "text": text}
            for page in self.ordered(order)
            for line, text in overview.open_tasks(self._db, page.id)
        ]


def _distinct(values: Iterable[Any]) -> dict[str, str]:
    """Each value as a reader sees it, by the form in which it is compared. A link counts as its target."""
    texts = [plain(without_labels(as_text(value))) for value in values]
    return {property_value(text): text for text in texts}
