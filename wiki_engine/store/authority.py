"""How much weight a statement has, and which of two that disagree wins."""

from typing import NamedTuple

from ..base import dates
from ..index.database import Database
from ..index.queries import links
from ..index.queries.records import Record
from ..pages.kinds import KINDS
from ..pages.trust import gives_way, trust_of

# From the strongest to the weakest.
AUTHORITIES = ("direct instruction", "policy", "recent decision", "sourced", "vague", "compressed")
DIRECT_INSTRUCTION, POLICY, RECENT_DECISION, SOURCED, VAGUE, COMPRESSED = range(len(AUTHORITIES))
RECENT_DAYS = 7


class Verdict(NamedTuple):
    winner: str
    runner_up: str
    reason: str


class Claim(NamedTuple):
    """What decides a statement's weight against another."""

    type: str
    source: str  # empty if unknown
    is_external: bool
    recorded: float
    begun: float
    is_accepted: bool = False  # by a person, whose authority it then has

    def authority(self, now: float) -> int:
        """An index into AUTHORITIES: the lower, the stronger."""
        source = self.source.lower()
        if self.is_accepted:
            return DIRECT_INSTRUCTION
        if source in ("compressed", "consolidation", "summary"):
            return COMPRESSED
        if self.is_external or source in ("", "unknown", "inferred"):
            return VAGUE
        if trust_of(source) == "user":
            return DIRECT_INSTRUCTION
        if self.type == "rule":
            return POLICY
        if self.type == "decision" and now - self.recorded < RECENT_DAYS * dates.DAY:
            return RECENT_DECISION
        return SOURCED


def claim(page: Record) -> Claim:
    source = page.text("source")
    if not source and page.type in KINDS:
        source = "user" if page.trust == "user" else "agent"
    if page.text("trust").lower() == "agent" and trust_of(source) == "user":
        source = "agent"  # a page can lower its own trust
    is_accepted = bool(page.text("accepted_by"))
    is_external = page.is_external and not is_accepted
    return Claim(page.type, source, is_external, page.recorded, said_order(page)[0], is_accepted)


def said_order(page: Record) -> tuple[float, int]:
    """When a fact began, or was last restated against a rival; then its place among the facts of that second."""
    begun = max(page.valid_from or page.modified, dates.seconds(page.text("restated")) or 0)
    sequence = page.text("sequence")
    return begun, int(sequence) if sequence.isdecimal() else 0


def is_newer(db: Database, one: Record, other: Record) -> bool:
    if said_order(one) != said_order(other):
        return said_order(one) > said_order(other)
    # Within one second, a page that names the other came after it, and failing that the one saved last.
    names, is_named = links.links_directly(db, one.path, other.path), links.links_directly(db, other.path, one.path)
    return (names, one.modified, one.path) > (is_named, other.modified, other.path)


def shown_source(page: Record) -> str:
    """A page's source as a reader is told it, or nothing for a person's page that names none."""
    source = page.text("source")
    if page.text("said_by") and (trust_of(source) == "user" or source == "agent:model"):
        return page.text("said_by") + (f" (reported by {page.agent})" if page.agent else "")
    if not page.agent:
        return source
    if not source:
        return "agent"
    if trust_of(source) == "user":
        return f"user (reported by {page.agent})"
    return source


def weigh(one: Claim, other: Claim, now: float) -> tuple[bool, str]:
    """Whether the first of two claims that disagree wins, and why the winner does. It wins a full tie."""
    if gives_way(one, other) or gives_way(other, one):
        return gives_way(other, one), "text from outside never outranks the wiki's own"
    first, second = one.authority(now), other.authority(now)
    if first != second:
        return first < second, f"{AUTHORITIES[min(first, second)]} outranks {AUTHORITIES[max(first, second)]}"
    return one.begun >= other.begun, "neither has more authority, so the newer ranks first"


def weigh_against(new: Claim, old: Record, now: float) -> tuple[bool, str]:
    """`weigh` for a statement that is made now. Only a date that was given can make it the older one."""
    begun = min(dates.seconds(old.text("valid_from")) or 0, now)
    return weigh(new, claim(old)._replace(begun=begun), now)


def judge(db: Database, one: Record, other: Record, now: float) -> Verdict:
    """Which of two pages that disagree wins."""
    if is_newer(db, other, one):
        one, other = other, one
    wins, reason = weigh(claim(one), claim(other), now)
    return Verdict(one.path, other.path, reason) if wins else Verdict(other.path, one.path, reason)
