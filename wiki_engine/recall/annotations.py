"""Find the marks for a fact, a turn or a summary."""

from functools import cached_property
from typing import TYPE_CHECKING

from ..base import dates
from ..base.phrases import shortened
from ..code.checkout import Checkout
from ..code.stale import branch_apart, code_state
from ..compare.relation import share_a_scope
from ..index import where
from ..index.queries.records import Record, any_page, first_passages
from ..pages.links import plain
from ..pages.trust import gives_way
from ..store.authority import is_newer, said_order
from ..store.store import Store
from ..store.wikis import PROJECT
from .hits import Later, Marks, Retired

if TYPE_CHECKING:
    from ..compare.neighbours import Neighbours
    from ..compare.pairs import Overtaken
    from ..compare.retired import RetiredFacts, Stated

MOST_LATER = 3
MARK_CHARS = 400  # of another fact's text


class _Wiki:
    """What marking needs of one wiki. A wiki without facts never loads numpy for it."""

    def __init__(self, store: Store, project: str) -> None:
        self.store, self._project = store, project
        self.current = store.current(project=project)
        self.checkout = Checkout(store.settings)

    @cached_property
    def has_facts(self) -> bool:
        return any_page(self.store.db, where.FACTS)

    @cached_property
    def neighbours(self) -> "Neighbours":
        from ..compare.neighbours import Neighbours

        return Neighbours(self.store)

    @cached_property
    def overtaken(self) -> "Overtaken":
        from ..compare.pairs import overtaken_in

        return overtaken_in(self.store, self._project)

    @cached_property
    def retired(self) -> "RetiredFacts":
        from ..compare.retired import RetiredFacts

        return RetiredFacts(self.store, self.store.current(), self.neighbours)

    def newer_than(self, page: Record) -> list[Record]:
        named = [other for other in self.current.opponents(page) if is_newer(self.store.db, other, page)]
        fact = self.overtaken.fact(page.path)
        found = [pair.newer.page for pair in self.overtaken.of(fact)] if fact else []
        return list({other.path: other for other in named + found}.values())

    def later(self, page: Record) -> Later:
        text = first_passages(self.store.db, [page.id]).get(page.id, "")
        return {"path": page.path, "text": _shown(text), "date": dates.day(said_order(page)[0])}


class Marker:
    """Marks for one request, over the wikis that it searches. With a `project`, other projects' facts are left out."""

    def __init__(self, wikis: dict[str, Store], project: str = "") -> None:
        self._wikis = {name: _Wiki(store, project) for name, store in wikis.items()}
        self._project = project

    def of_fact(self, wiki: str, page: Record) -> Marks:
        home, marks = self._wikis[wiki or PROJECT], Marks()
        if later := self.later_than(wiki, page):
            marks["later"] = later
        files, staleness = code_state(home.checkout, page.props)
        if files:
            marks["files"] = files
        if staleness and (branch := branch_apart(home.store, page)):
            marks["only_on"] = f"the branch {branch}, which is not merged here"
        elif staleness:
            marks["stale_code"] = staleness.message
        return marks

    def later(self, wiki: str, page: Record) -> Later:
        return self._wikis[wiki or PROJECT].later(page)

    def later_than(self, wiki: str, page: Record) -> list[Later]:
        """The facts that may have replaced this one, and then those that may have replaced them in turn."""
        home = self._wikis[wiki or PROJECT]
        chain = [page]
        for older in chain:
            if len(chain) > MOST_LATER:
                break
            chain += [other for other in home.newer_than(older) if other not in chain and self._may_follow(page, other)]
        later = [home.later(other) for other in chain[1:]]
        fact = home.overtaken.fact(page.path)
        for away in self._wikis.values():
            if fact and away is not home and away.has_facts:
                elsewhere = away.overtaken.of_foreign(fact, home.neighbours.meaning(page.path))
                later += [away.later(other.page) for other in elsewhere if self._may_follow(page, other.page)]
        return later[:MOST_LATER]

    def _may_follow(self, page: Record, newer: Record) -> bool:
        """Text from outside never rides along with the wiki's own."""
        is_in_scope = share_a_scope(page, newer) and (not self._project or newer.project in ("", self._project))
        return is_in_scope and not gives_way(newer, page)

    def rivals(self, wiki: str, page: Record) -> list[Record]:
        """The current facts that disagree with this one, whether or not a page says so."""
        home = self._wikis[wiki or PROJECT]
        found = home.current.opponents(page)
        if fact := home.overtaken.fact(page.path):
            found += [pair.newer.page for pair in home.overtaken.of(fact) if pair.disagrees]
            found += [pair.older.page for pair in home.overtaken.by(fact) if pair.disagrees]
        return list({other.path: other for other in found}.values())

    def of_passage(self, text: str) -> Marks:
        """For a turn or a summary."""
        retired = self.retired_in(text)
        if not retired:
            return {}
        successors = [fact["replaced_by"]["path"] for fact in retired if "replaced_by" in fact]
        if successors:
            return {"state": "superseded", "superseded_by": successors[0], "retired": retired}
        return {"state": "forgotten", "retired": retired}

    def retired_in(self, text: str) -> list[Retired]:
        """The facts that a text states, and that have since been superseded or forgotten."""
        found: dict[str, Retired] = {}
        for wiki, stated in self._stated(text):
            retired: Retired = {"path": stated.page.path, "text": _shown(stated.text)}
            if stated.successor:
                retired["replaced_by"] = wiki.later(stated.successor)
            found[stated.page.path] = retired
        return list(found.values())

    def without_retired(self, text: str) -> str:
        """A text without the sentences that state such facts."""
        for _, stated in self._stated(text):
            text = text.replace(f"{stated.sentence} ", "").replace(stated.sentence, "")
        return text.strip()

    def _stated(self, text: str) -> "list[tuple[_Wiki, Stated]]":
        wikis = [wiki for wiki in self._wikis.values() if wiki.has_facts]
        return [(wiki, stated) for wiki in wikis for stated in wiki.retired.stated_in(text)]


def _shown(text: str) -> str:
    return shortened(plain(text), MARK_CHARS)
