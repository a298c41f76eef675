"""How a page stands: whether it is current, how much authority it has, and how far it has faded."""

import math
from typing import NamedTuple

from ..index.database import Database
from ..index.records import Record, records
from ..pages import dates
from ..pages.frontmatter import as_list
from ..pages.kinds import EXPIRY_DAYS, KINDS, NOTE, TIERS
from ..store.usage import Use

AUTHORITIES = ("direct instruction", "policy", "recent decision", "sourced", "vague", "compressed")
RECENT_DAYS = 7


class Verdict(NamedTuple):
    winner: str
    runner_up: str
    reason: str


class Claim(NamedTuple):
    """What decides a statement's weight against another."""

    type: str
    source: str
    trust: str
    recorded: float
    begun: float

    def authority(self, now: float) -> int:
        """An index into AUTHORITIES: the lower, the stronger."""
        # A fact's page that names no source was typed by a person.
        source = self.source.lower() or ("user" if self.type in KINDS else "")
        if source in ("compressed", "consolidation", "summary"):
            return 5
        if self.trust == "external" or source in ("", "unknown", "inferred"):
            return 4
        if self.trust == "user":
            return 0
        is_recent = now - self.recorded < RECENT_DAYS * dates.DAY
        return 1 if self.type == "rule" else 2 if self.type == "decision" and is_recent else 3


def claim(page: Record) -> Claim:
    return Claim(page.type, page.text("source"), page.trust, recorded(page), page.valid_from or page.modified)


def recorded(page: Record) -> float:
    return dates.seconds(page.text("created")) or page.date or page.modified


def weigh(one: Claim, other: Claim, now: float) -> tuple[bool, str]:
    """Whether the first of two claims that disagree wins, and why the winner does. It wins a full tie."""
    if (one.trust == "external") != (other.trust == "external"):
        return other.trust == "external", "text from outside never outranks the wiki's own"
    first, second = one.authority(now), other.authority(now)
    if first != second:
        return first < second, f"{AUTHORITIES[min(first, second)]} outranks {AUTHORITIES[max(first, second)]}"
    return one.begun >= other.begun, f"equal authority ({AUTHORITIES[first]}), so the newer wins"


def judge(db: Database, one: Record, other: Record, now: float) -> Verdict:
    """Which of two pages that disagree to believe."""
    one, other = sorted((one, other), key=lambda page: page.path)
    # Within one second, the page that names the other came after it.
    if db.rows("select 1 from links where source = ? and target = ?", other.path, one.path):
        one, other = other, one
    wins, reason = weigh(claim(one), claim(other), now)
    return Verdict(one.path, other.path, reason) if wins else Verdict(other.path, one.path, reason)


def contested(db: Database) -> set[str]:
    """The pages at either end of a supersession or a conflict."""
    sql = "select source, target from links where relation in ('supersedes', 'contradicts', 'conflict_of')"
    return db.memo("contested", lambda: {path for row in db.rows(f"{sql} and relation != 'link'") for path in row})


def successors(db: Database, path: str) -> list[Record]:
    """The pages that took this one's place, newest first. A draft does not, nor text from outside."""
    claims = "select source from links where target = ? and relation = 'supersedes' and source != target"
    found = records(db, f"path in ({claims}) and state in ('canonical', 'deprecated')", path)
    outside = db.column("select trust = 'external' from pages where path = ?", path) == [1] if found else False
    return sorted((page for page in found if outside or page.trust != "external"), key=recorded, reverse=True)


def is_current(db: Database, page: Record, moment: float, is_past: bool = False) -> bool:
    """Whether the page is believed at that moment. Looking back, a page deprecated since then still counts."""
    ended = page.valid_until is not None and page.valid_until <= moment
    begins = page.valid_from if is_past or page.text("valid_from") else None
    if ended or (begins is not None and begins > moment) or page.state in ("pending", "rolled_back"):
        return False
    later = successors(db, page.path)
    if page.state == "deprecated" and not (is_past and (later or page.valid_until is not None)):
        return False
    return not any(not (is_past or new.text("valid_from")) or (new.valid_from or 0) <= moment for new in later)


def current_version(db: Database, page: Record, moment: float, is_past: bool = False) -> Record | None:
    """The page itself if it is believed, else whichever of its successors is."""
    seen, waiting = {page.path}, [page]
    while waiting:
        page = waiting.pop(0)
        if is_current(db, page, moment, is_past):
            return page
        waiting += [later for later in successors(db, page.path) if later.path not in seen]
        seen.update(later.path for later in waiting)
    return None


def opponents(db: Database, page: Record, moment: float, is_past: bool = False) -> list[Record]:
    """The current pages that disagree with this one, or that superseded the same page differently."""
    sql = """select target from links where source = ?1 and relation in ('contradicts', 'conflict_of')
        union select source from links where target = ?1 and relation in ('contradicts', 'conflict_of')
        union select b.source from links a cross join links b on b.target = a.target and b.relation = a.relation
        where a.source = ?1 and a.relation = 'supersedes'"""
    others = records(db, f"path in ({sql}) and path != ?1", page.path)
    return [other for other in others if is_current(db, other, moment, is_past)]


def rests_on_the_past(db: Database, page: Record, now: float) -> bool:
    """Whether any page that this one was made from is no longer believed."""
    sources = "select target from links where source = ? and relation = 'derived_from'"
    return any(not is_current(db, source, now) for source in records(db, f"path in ({sources})", page.path))


def confirmed(page: Record) -> float:
    return dates.seconds(page.text("confirmed")) or recorded(page)


def is_expired(page: Record, now: float) -> bool:
    days = EXPIRY_DAYS.get(page.text("expiry").lower() or KINDS.get(page.type, NOTE).expiry)
    return days is not None and not page.flag("pinned") and now - confirmed(page) > days * dates.DAY


def importance(page: Record) -> float:
    """From 0 to 1. People also write it as a word, or on a scale of ten."""
    written = page.text("importance").lower()
    try:
        value = {"high": 0.9, "medium": 0.5, "low": 0.2}.get(written) or float(written)
    except ValueError:
        value = math.nan
    return (
        KINDS.get(page.type, NOTE).importance
        if math.isnan(value)
        else min(max(value / 10 if value > 1 else value, 0), 1)
    )


def vitality(page: Record, use: Use, now: float) -> float:
    """Weibull survival since the last confirmation or use. Importance and use stretch it, at most tenfold."""
    decay = KINDS.get(page.type, NOTE).decay
    if decay is None or page.flag("pinned"):
        return 1.0
    stretch = (0.5 + importance(page)) * (1 + 0.3 * use.reads) * (1 + 0.5 * use.helpful) / (1 + 0.5 * use.unhelpful)
    days = max(now - max(confirmed(page), use.last), 0) / dates.DAY
    return math.exp(-((days / (decay[0] * min(stretch, 10))) ** decay[1]))


def confidence(page: Record) -> float:
    """The source's tier, raised by each further source that agrees."""
    start = dict(zip(TIERS, (0.4, 0.7, 0.9), strict=True))[page.trust]
    return round(min(1, start + 0.1 * len(as_list(page.props.get("corroborated_by")))), 2)


def prior(page: Record, use: Use, incoming: int, now: float) -> float:
    """A factor within 3% of 1, so that it only reorders near ties. Text from outside alone loses more."""
    standing = 0.6 * (vitality(page, use, now) - 1) + 0.6 * (importance(page) - 0.5) + 0.5 * incoming / (incoming + 3)
    standing += 0.4 * math.tanh(use.helpful - use.unhelpful) + 0.4 * (page.flag("pinned") - page.flag("archived"))
    return (1 + 0.03 * min(max(standing, -1), 1)) * {"user": 1, "agent": 0.995, "external": 0.9}[page.trust]
