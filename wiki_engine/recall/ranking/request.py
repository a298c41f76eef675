"""What one ranking is asked for."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from ...index.queries.records import Record
from ...index.where import EVERY_PAGE, PageFilter
from .query import Query

Method = Literal["hybrid", "keyword", "vector"]
FLOOR = 0.5  # the relevance from which a hit is about the query; docs/benchmarks.md has its error rates


@dataclass(frozen=True)
class Search:
    query: Query
    scope: PageFilter
    limit: int = 10
    per_page: int | None = None
    method: Method = "hybrid"
    include_inactive: bool = False
    follow_links: bool = True
    project: str = ""  # the one being worked on, whose exceptions override general facts
    least_relevance: float = 0
    is_unasked: bool = False  # the query is a prompt, which may be about nothing that the wiki holds
    personal_scope: PageFilter = EVERY_PAGE  # narrows the personal wiki further
    skip: Callable[[Record], bool] | None = None
