"""What to do with a statement, given how it compares. Nothing here reads or writes a page."""

from dataclasses import dataclass, field, replace
from typing import Literal

from ..base import dates
from ..compare.relation import NEWS
from ..compare.statement import Compared
from ..index.queries.records import Record
from ..pages.kinds import KINDS
from ..pages.trust import trust_of
from ..store.authority import Claim, said_order, weigh_against
from ..store.policy import HELD_FOR_REVIEW, Policy
from .statements import Statement

MOST_RIVALS = 5


@dataclass(frozen=True)
class Decision:
    """
    Args:
        action: Make a page, confirm `page`, or leave everything as it is because of `page`.
        hold: Why it waits for a person; empty if it does not.
        replaces: The facts that it ends, at once or when it is promoted.
        rivals: The facts that disagree with it, and stay.
        withdraws: The drafts that it makes needless.
        shortens: The past facts that ended earlier than was known, since it came between.
        takes_the_lead: It restates a fact that a newer one had overtaken, which makes that fact the newest.
    """

    action: Literal["create", "confirm", "leave"]
    type: str
    page: Record | None = None
    hold: str = ""
    replaces: list[Record] = field(default_factory=list)
    rivals: list[Record] = field(default_factory=list)
    withdraws: list[Record] = field(default_factory=list)
    shortens: list[Record] = field(default_factory=list)
    valid_until: str | None = None
    takes_the_lead: bool = False


def claim_of(statement: Statement, kind: str, now: float) -> Claim:
    return Claim(kind, statement.source, trust_of(statement.source) == "external", now, statement.begins or now)


def decide(statement: Statement, named: list[Record], found: Compared, policy: Policy, now: float) -> Decision:
    """`named` are the pages that the statement itself says it supersedes."""
    if not named and (standing := _what_stands_against(statement, found, policy)):
        return Decision("leave", standing.type, standing)
    valid_until = _end(statement, found, now)
    found = _at_the_same_time(found, dates.seconds(valid_until), now)
    replaces = list({page.path: page for page in [*named, *(fact.page for fact in found.updated)]}.values())
    kind = policy.type_allowed(_type(statement, replaces), statement.source)
    claim = claim_of(statement, kind, now)
    rivals = [fact.page for fact in found.conflicting if fact.page not in replaces][:MOST_RIVALS]
    hold = policy.reason_to_hold(claim, replaces) or _reason_to_ask(statement, found, policy)
    decision = Decision("create", kind, hold=hold, replaces=replaces, rivals=rivals, valid_until=valid_until)

    twin = next((fact.page for fact in found.twins if fact.page not in named), None)
    if twin and not (replaces and hold):
        leads = _takes_the_lead(claim, twin, found, now)
        return replace(decision, action="confirm", type=twin.type, page=twin, hold="", takes_the_lead=leads)
    drafts = [fact.page for fact in found.twin_drafts if fact.page not in named]
    if hold:
        return replace(decision, action="confirm", type=drafts[0].type, page=drafts[0]) if drafts else decision
    shortens = shortened(claim, found.history, valid_until, now)
    return replace(decision, withdraws=[] if claim.is_external else drafts, shortens=shortens)


def _what_stands_against(statement: Statement, found: Compared, policy: Policy) -> Record | None:
    """The page because of which nothing is written: a transcript asserts nothing anew, and a ruling stands."""
    if statement.said_at is not None:
        disputed = [fact.page for fact in [*found.updated, *found.conflicting]]
        newer = [page for page in disputed if page.recorded >= statement.said_at]
        known = [fact.page for fact in [*found.twins, *found.twin_drafts]]
        return next(iter([*known, *found.retired_twins, *found.retired_echoes, *newer]), None)
    ruled_out = [] if found.twins else [page for page in found.retired_twins if policy.must_respect(page)]
    # The user may have changed their mind, so words that are reported as theirs are put to them, but only once.
    if trust_of(statement.source) == "user":
        ruled_out = [page for page in ruled_out if page.state == "rolled_back"]
    return next(iter(ruled_out), None)


def _reason_to_ask(statement: Statement, found: Compared, policy: Policy) -> str:
    for page in [*found.retired_twins, *found.retired_echoes]:
        if policy.must_respect(page) and not found.twins:
            return f"{page.text('rejected_by')} ruled out {page.path}, which says much the same"
    return HELD_FOR_REVIEW if statement.details.get("stage") else ""


def _type(statement: Statement, replaces: list[Record]) -> str:
    """An update whose words say nothing of its type has that of what it replaces."""
    if statement.type != "fact" or statement.details.get("type"):
        return statement.type
    return next((page.type for page in replaces if page.type in KINDS), "fact")


def _stated_start(page: Record) -> float:
    return dates.seconds(page.text("valid_from")) or 0


def _end(statement: Statement, found: Compared, now: float) -> str | None:
    """A statement about an earlier time ends where a later value begins."""
    values = [*(fact.page for fact in found.updated), *found.history]
    ends = [page.text("valid_from") for page in values if _stated_start(page) > (statement.begins or now)]
    return min(filter(None, [*ends, statement.properties["valid_until"]]), key=dates.parse_time, default=None)


def _at_the_same_time(found: Compared, end: float | None, now: float) -> Compared:
    """What has ended disputes nothing, nor does it repeat what began afterwards."""
    if end is None:
        return found
    twins = [fact for fact in found.twins if _stated_start(fact.page) < end]
    if end <= now:
        history = [*found.history, *(fact.page for fact in found.updated)]
        return replace(found, twins=twins, updated=[], conflicting=[], history=history)
    updated = [fact for fact in found.updated if _stated_start(fact.page) < end]
    conflicting = [fact for fact in found.conflicting if _stated_start(fact.page) < end]
    return replace(found, twins=twins, updated=updated, conflicting=conflicting)


def shortened(claim: Claim, history: list[Record], valid_until: str | None, now: float) -> list[Record]:
    """The past facts that were taken to last through a backdated statement's time, up to their own end."""
    end = dates.seconds(valid_until) or now
    overlapping = [
        page for page in history if page.valid_until and (page.valid_from or 0) < claim.begun < page.valid_until <= end
    ]
    return [page for page in overlapping if weigh_against(claim, page, now)[0]]


def _takes_the_lead(claim: Claim, twin: Record, found: Compared, now: float) -> bool:
    near = [pair.older.page for pair in found.related if pair.likeness.nearness >= NEWS]
    ahead = [
        page for page in [*(fact.page for fact in found.conflicting), *near] if said_order(page) > said_order(twin)
    ]
    return bool(ahead) and all(weigh_against(claim, page, now)[0] for page in ahead)
