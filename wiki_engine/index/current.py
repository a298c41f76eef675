"""The one definition of what is current. Recall, context, lists, checks and compare all ask it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property

from ..base.replies import TypedDict
from ..pages.audience import branch_of
from ..pages.kinds import KINDS
from ..pages.page import Page
from ..pages.trust import gives_way
from .database import Database
from .queries import links
from .queries.credits import credit
from .queries.files import resolve
from .queries.records import NO_LIMIT, Order, Record, record, records
from .where import CANONICAL, EVERY_PAGE, ON_A_BRANCH, PageFilter, at_paths, begun_by, has_property, with_ids


class Retirement(TypedDict, total=False):
    state: str
    superseded_by: str


def is_exception(new: Page | Record, old: Page | Record) -> bool:
    """Whether the new page overrides the old one in one project only. A project's fact never ends a general one."""
    return bool(new.project) and not old.project and old.type in KINDS


class Current:
    """What is current at one moment.

    Args:
        looks_back: The moment is in the past, so a page that was deprecated since then still counts.
        project: The project being worked on. Its exceptions take the place of the general facts that they override.
        planned: Pages that a change is about to write, or with None to delete. They count as if it had happened.
        includes: Whether the checkout has a branch's work since some time. Without it, as for a page that all
            branches read, a branch's facts hold but replace nothing.
    """

    def __init__(
        self,
        db: Database,
        moment: float,
        *,
        looks_back: bool = False,
        project: str = "",
        planned: Mapping[str, Page | None] | None = None,
        includes: Callable[[str, float], bool] | None = None,
    ) -> None:
        self._db = db
        self.moment = moment
        self.looks_back = looks_back
        self._project = project
        self._planned = {} if planned is None else planned
        self._includes = includes
        self._asks_of_each = planned is not None  # a change looks at few pages, and outdates the list of the disputed

    def record(self, path: str) -> Record | None:
        """Any page's record, current or not."""
        if path not in self._planned:
            return record(self._db, path)
        page = self._planned[path]
        if page is None:
            return None
        planned = Record.of(page, self.moment)
        credit(self._db, planned)
        return planned

    def holds(self, page: Record) -> bool:
        """Whether the page is current."""
        if not self._has_begun(page) or self._has_ended(page) or page.state in ("pending", "rolled_back"):
            return False
        if self.is_elsewhere(page):
            return False
        if not self._planned and not self._may_be_disputed(page) and page.state == "canonical":
            return True  # as most are
        successors = self.successors(page)
        if page.state == "deprecated":
            has_a_known_end = bool(successors) or page.valid_until is not None
            if not (self.looks_back and has_a_known_end):
                return False
        if any(self._has_begun(successor) for successor in successors):
            return False
        return not self._exceptions_here(page)

    def is_elsewhere(self, page: Record) -> bool:
        """Whether it is a fact of another branch."""
        branch = branch_of(page.props)
        return bool(branch and self._includes and not self._includes(branch, page.recorded))

    def state(self, page: Record) -> str:
        """The state that every operation shows: `canonical` for a page that is current, else why it is not."""
        if version := self.version_of(page):
            return "canonical" if version is page else "superseded"
        if page.state != "canonical":
            return page.state
        return "on another branch" if self.is_elsewhere(page) else "not valid"

    def retirement(self, page: Record) -> Retirement:
        """What a reply says of a page that is not current; nothing for one that is."""
        version = self.version_of(page)
        if version is page:
            return {}
        said = Retirement(state=self.state(page))
        if version:
            said["superseded_by"] = version.path
        return said

    def holds_or_will(self, page: Record) -> bool:
        """Whether the page is current, or only waits for the day from which it is valid."""
        return self.holds(page) or (page.state == "canonical" and not self._has_begun(page))

    def pages(self, chosen: PageFilter = EVERY_PAGE, order: Order = "any", limit: int = NO_LIMIT) -> list[Record]:
        """The current pages among the first `limit` that the index has. Planned ones come from `planned_pages`."""
        self._asks_of_each = False
        chosen &= begun_by(self.moment) if self.looks_back else CANONICAL
        found = records(self._db, chosen, order, limit)
        return [page for page in found if page.path not in self._planned and self.holds(page)]

    def filter(self, chosen: PageFilter = EVERY_PAGE) -> PageFilter:
        """The current pages among the indexed ones that are chosen, for paging and counting without reading each."""
        asked = chosen
        if not self.looks_back:
            chosen &= CANONICAL
            is_bounded = has_property("valid_from") | has_property("valid_until") | ON_A_BRANCH
            asked = chosen & (is_bounded | at_paths(self._disputed))
        return chosen & ~with_ids(page.id for page in records(self._db, asked) if not self.holds(page))

    def planned_pages(self) -> list[Record]:
        """The current pages among those about to be written."""
        return [page for page in self._records(self._planned) if self.holds(page)]

    def successors(self, page: Record) -> list[Record]:
        """The pages that took this one's place everywhere, newest first."""
        return [later for later in self._superseding(page) if not is_exception(later, page)]

    def version_of(self, page: Record) -> Record | None:
        """The page itself if it is current, else whichever of its successors is."""
        seen = {page.path}
        waiting = [page]
        while waiting:
            version = waiting.pop(0)
            if self.holds(version):
                return version
            for later in self._exceptions_here(version) + self.successors(version):
                if later.path not in seen:
                    seen.add(later.path)
                    waiting.append(later)
        return None

    def opponents(self, page: Record) -> list[Record]:
        """The current pages that disagree with this one, or that replaced the same page in the same scope."""
        db = self._db
        if page.path not in self._disputed:
            return []
        named = set(links.targets(db, page.path, "contradicts", "conflict_of"))
        named.update(links.sources(db, page.path, "contradicts", "conflict_of"))
        siblings: set[str] = set()
        for replaced in links.targets(db, page.path, "supersedes"):
            siblings.update(links.sources(db, replaced, "supersedes"))
        others = records(db, at_paths((named | siblings) - {page.path}), "path")
        if self._project and not page.project:
            others = [other for other in others if other.project in ("", self._project)]
        return [
            other for other in others if (other.path in named or other.project == page.project) and self.holds(other)
        ]

    def rests_on_the_past(self, page: Record) -> bool:
        """Whether any page that this one was made from is no longer current."""
        made_from = links.targets(self._db, page.path, "derived_from")
        return not all(self.holds(source) for source in self._records(made_from))

    def replaced_by(self, page: Page) -> list[str]:
        """The files that a planned page says that it supersedes."""
        if "supersedes" not in page.props:
            return []
        found = [resolve(self._db, target, page.path, self._planned) for target in page.targets("supersedes")]
        return [path for path in found if path and path != page.path]

    def _has_begun(self, page: Record) -> bool:
        """A page's own date only counts when looking back: a note about a meeting next week is current today."""
        is_dated = self.looks_back or page.text("valid_from")
        return not is_dated or (page.valid_from or 0) <= self.moment

    def _has_ended(self, page: Record) -> bool:
        return page.valid_until is not None and page.valid_until <= self.moment

    def _exceptions_here(self, page: Record) -> list[Record]:
        if not self._project:
            return []
        own = [later for later in self._superseding(page) if later.project == self._project]
        return [later for later in own if is_exception(later, page) and self.holds(later)]

    def _superseding(self, page: Record) -> list[Record]:
        """A draft supersedes nothing, and text from outside only other such text."""
        claiming = list(self._planned_claims.get(page.path, []))
        if self._may_be_disputed(page):
            indexed = links.sources(self._db, page.path, "supersedes")
            claiming += [path for path in indexed if path not in self._planned]
        found = []
        for later in self._records(claiming):
            is_here = not branch_of(later.props) or (self._includes and not self.is_elsewhere(later))
            if is_here and later.state in ("canonical", "deprecated") and not gives_way(later, page):
                found.append(later)
        return sorted(found, key=lambda later: later.recorded, reverse=True)

    def _records(self, paths: Iterable[str]) -> list[Record]:
        return [page for page in map(self.record, paths) if page]

    def _may_be_disputed(self, page: Record) -> bool:
        return self._asks_of_each or page.path in self._disputed

    @cached_property
    def _disputed(self) -> set[str]:
        return links.disputed(self._db)

    @cached_property
    def _planned_claims(self) -> dict[str, list[str]]:
        """For each page, the planned pages that supersede it."""
        claims = defaultdict(list)
        for path, page in self._planned.items():
            for replaced in self.replaced_by(page) if page else []:
                claims[replaced].append(path)
        return claims
