"""A hit, how a reply shows it, and the marks that go beside it, which `annotations.py` finds."""

import re
from dataclasses import dataclass, field
from typing import NotRequired

from ..base import dates
from ..base.replies import TypedDict
from ..index.current import Retirement
from ..index.database import Database
from ..index.derive import telling_properties
from ..index.queries.passages import PassageRow, passage_at
from ..index.queries.records import Record
from ..pages.kinds import KINDS
from ..pages.structure import is_bare
from ..store.authority import shown_source
from ..text.periods import days_meant
from ..text.terms import stems_of
from .priors import is_expired

BYTES_PER_TOKEN = 4
LABEL_CHARS = 200  # of a title or heading
MOST_PROPERTIES = 12
SMALLEST_SIGNAL = 5e-5
JUST_AHEAD = 0.001  # the lead that the winner of a conflict is given


class Later(TypedDict):
    """A newer fact that may have replaced this one."""

    path: str
    text: str
    date: str


class Retired(TypedDict):
    """A fact that a turn or summary states, and that is no longer current."""

    path: str
    text: str
    replaced_by: NotRequired[Later]


class Marks(TypedDict, total=False):
    state: str
    superseded_by: str
    later: list[Later]
    files: list[str]
    stale_code: str
    only_on: str
    retired: list[Retired]


@dataclass(eq=False)
class Hit:
    page: Record
    passage: PassageRow
    parts: dict[str, float]  # what each signal adds to the score
    relevance: float
    coverage: float = 0
    asked: tuple[str, ...] = ()  # the query's stems
    via: str = ""  # how a hit that the query did not match was reached
    answers: "Hit | None" = None  # the hit on the question that this turn replies to
    is_named: bool = False  # the query asks for its page by name
    is_mentioned: bool = False  # a prompt names its page among other things
    retirement: Retirement = field(default_factory=Retirement)
    is_outranked: bool = False  # it lost a conflict
    is_outdated: bool = False  # it was made from a page that is no longer current
    text: str = ""  # what is injected of it
    wiki: str = ""
    opponents: list[Record] = field(default_factory=list)
    marks: Marks = field(default_factory=Marks)
    score: float = field(init=False)

    def __post_init__(self) -> None:
        self.score = sum(self.parts.values())

    def add(self, signal: str, amount: float) -> None:
        self.parts[signal] = self.parts.get(signal, 0) + float(amount)
        self.score += float(amount)

    def outrank(self, loser: "Hit") -> None:
        """Win a conflict. Wherever the loser is relevant enough to be shown, so is this hit, and ahead of it."""
        loser.is_outranked = True
        self.relevance = max(self.relevance, loser.relevance)
        if self.score <= loser.score:
            self.add("conflict", loser.score + JUST_AHEAD - self.score)

    @property
    def is_current(self) -> bool:
        return not self.retirement

    @property
    def is_fact(self) -> bool:
        return self.page.type in KINDS

    @property
    def is_empty(self) -> bool:
        """The passage is a heading with nothing under it, or less."""
        return is_bare(self.passage["text"])

    @property
    def properties(self) -> dict[str, str]:
        """A page's properties go with its opening, unless they are that opening."""
        is_opening = self.passage["position"] == 0 and self.passage["first_line"] > 1
        if not is_opening or self.is_fact or self.page.type == "session":
            return {}
        said = list(telling_properties(self.page.props).items())
        if len(said) > MOST_PROPERTIES:
            said.sort(key=lambda pair: -len({*self.asked} & {*stems_of(" ".join(pair))}))
        return {name[:LABEL_CHARS]: value[:LABEL_CHARS] for name, value in said[:MOST_PROPERTIES]}


class ShownHit(Marks):
    path: str
    title: str
    heading: str
    lines: list[int]
    text: str
    score: float
    properties: NotRequired[dict[str, str]]
    type: NotRequired[str]
    date: NotRequired[str]
    when: NotRequired[str]
    project: NotRequired[str]
    source: NotRequired[str]
    trust: NotRequired[str]
    expired: NotRequired[bool]
    wiki: NotRequired[str]
    conflicts: NotRequired[list[str]]
    reason: NotRequired[str]
    via: NotRequired[str]
    cut: NotRequired[bool]
    signals: NotRequired[dict[str, float]]
    relevance: NotRequired[float]


def first_hit(db: Database, page: Record, parts: dict[str, float], relevance: float) -> Hit:
    return Hit(page, passage_at(db, page.id, 0), dict(parts), relevance)


def best_first(hits: list[Hit]) -> list[Hit]:
    return sorted(hits, key=lambda hit: -hit.score)


def tokens(text: str) -> int:
    """An estimate that needs no tokenizer."""
    return -(-len(text.encode()) // BYTES_PER_TOKEN)


def describe(hit: Hit, now: float, explain: bool = False) -> ShownHit:
    passage = hit.passage
    shown = ShownHit(
        path=hit.page.path,
        title=hit.page.title[:LABEL_CHARS],
        heading=passage["heading"][-LABEL_CHARS:],
        lines=[passage["first_line"], passage["last_line"]],
        text=passage["text"],
        score=round(hit.score, 4),
    )
    _describe_page(hit, shown)
    if when := days_meant(passage["text"], said_at(hit.page, passage["heading"]), now):
        shown["when"] = when
    _describe_standing(hit, shown, now)
    shown.update(hit.marks)  # type: ignore[typeddict-item]
    if explain:
        shown["signals"] = {name: round(part, 4) for name, part in hit.parts.items() if abs(part) >= SMALLEST_SIGNAL}
        shown["relevance"] = round(hit.relevance, 3)
    return shown


def said_at(page: Record, heading: str = "") -> float | None:
    """A session that went on for days has a heading for each later one."""
    if page.type == "session" and (day := re.search(r" > (\d{4}-\d\d-\d\d)$", heading)):
        return dates.seconds(day[1])
    return page.recorded if page.type in KINDS and not page.text("date") else page.date


def _describe_page(hit: Hit, shown: ShownHit) -> None:
    page = hit.page
    if properties := hit.properties:
        shown["properties"] = properties
    if page.type != "note":
        shown["type"] = page.type
    if page.date is not None:
        shown["date"] = dates.day(page.date)
    if hit.is_fact and page.project:
        shown["project"] = page.project
    if source := shown_source(page):
        shown["source"] = source
    if source or hit.is_fact or page.trust != "user":
        shown["trust"] = page.trust
    if hit.is_fact and page.text("reason"):
        shown["reason"] = page.text("reason")
    if hit.wiki:
        shown["wiki"] = hit.wiki


def _describe_standing(hit: Hit, shown: ShownHit, now: float) -> None:
    shown.update(hit.retirement)  # type: ignore[typeddict-item]
    if hit.is_outdated or is_expired(hit.page, now):
        shown["expired"] = True
    if hit.opponents:
        shown["conflicts"] = [other.path for other in hit.opponents]
    if hit.via:
        shown["via"] = hit.via
