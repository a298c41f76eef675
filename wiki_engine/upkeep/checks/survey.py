"""What every check is given, and what it yields."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ...compare.disagreements import statements
from ...graph.broken_links import LinkChecker
from ...graph.mentions import is_standing_page
from ...index import where
from ...index.queries.records import Record, records
from ...pages.page import Page
from ...store.change import Change
from ...store.store import Store


class Finding(NamedTuple):
    check: str
    path: str
    line: int
    message: str
    fix: Callable[[Change], object] | None = None
    other: str = ""  # the second page, in a finding about two
    wanted: str = ""  # the missing file, in a finding about a link; lint joins the findings that want the same
    is_mild: bool = False  # a warning, though its check's findings are errors


def is_living(page: Record) -> bool:
    """Whether a page claims to describe the present. The others are history, and cannot go stale."""
    if page.type in ("session", "event", "source", "diary"):
        return False
    return not (page.flag("historical") or page.flag("archived") or is_standing_page(page.path))


@dataclass
class Survey:
    """What the checks share, each part read once."""

    store: Store
    within: str = ""  # the page or folder that is asked about, with a final `/`; a slow check spares itself the rest
    skipped: tuple[str, ...] = ()  # the folders that are ignored, likewise

    def covers(self, path: str) -> bool:
        return f"{path}/".startswith(self.within)

    def asks_for(self, finding: Finding) -> bool:
        is_within = self.covers(finding.path) or self.covers(finding.other)
        return is_within and not f"{finding.path}/".startswith(self.skipped)

    @cached_property
    def pages(self) -> dict[str, Record]:
        return {page.path: page for page in records(self.store.db, where.MARKDOWN, "path")}

    @cached_property
    def link_checker(self) -> LinkChecker:
        return LinkChecker(self.store)

    @cached_property
    def current(self) -> list[Record]:
        return list(filter(self.store.current().holds, self.pages.values()))

    @cached_property
    def living(self) -> list[Record]:
        return list(filter(is_living, self.current))

    @cached_property
    def statements(self) -> dict[str, str]:
        return statements(self.store, self.current)

    @cached_property
    def own(self) -> set[str]:
        """The pages that the wiki made, and that no person has edited since."""
        edited = self.store.history.edited_by_hand()
        return {page.path for page in self.pages.values() if "by" in page.props and not page.problem} - edited

    def texts(self, pages: Iterable[Record]) -> Iterator[Page]:
        for known in pages:
            if known.terms and (page := self.store.get_if_readable(known.path)):
                yield page
