"""Where a fact came from, and what rests on it."""

from collections import Counter
from typing import Final, NotRequired

from ..base import dates
from ..base.replies import Reply, TypedDict
from ..index import where
from ..index.current import Current
from ..index.queries import links
from ..index.queries.records import Record, passes, records
from ..index.state import Use
from ..pages.frontmatter import as_list
from ..pages.kinds import KINDS
from ..recall import priors
from ..recall.annotations import Marker
from ..recall.hits import Later
from ..store import authority
from ..store.store import Store
from ..store.wikis import PROJECT

MOST_LISTED, MOST_DEPENDED_ON = 20, 10
SURE_ENOUGH = 0.7  # a fact with less confidence is listed among the least sure
_STEP_DETAILS: Final = ("by", "created", "valid_from", "valid_until", "reason", "status_reason")


class LineageStep(TypedDict):
    path: str
    title: str
    state: str
    source: NotRequired[str]
    by: NotRequired[str]
    created: NotRequired[str]
    valid_from: NotRequired[str]
    valid_until: NotRequired[str]
    reason: NotRequired[str]
    status_reason: NotRequired[str]


class Lineage(Reply):
    current: str | None
    chain: list[LineageStep]


class Weighed(TypedDict):
    winner: str
    runner_up: str
    reason: str


class PageProvenance(Reply):
    path: str
    state: str
    private: bool
    source: str
    by: str
    trust: str
    authority: str
    recorded: str
    confirmed: str
    expired: bool
    corroborated_by: list[str]
    confidence: float
    importance: float
    vitality: float
    uses: int
    dependents: list[str]
    conflicts: list[Weighed]
    later: NotRequired[list[Later]]
    files: NotRequired[list[str]]
    stale_code: NotRequired[str]


class DependedOn(TypedDict):
    path: str
    dependents: int


class WikiProvenance(Reply):
    facts: int
    trust: dict[str, int]
    sources: dict[str, int]
    corroborated: int
    confidence: float
    least_sure: list[str]
    most_depended_on: list[DependedOn]


def lineage(store: Store, path: str) -> Lineage:
    """Show the chain of beliefs that a page is part of, oldest first, and which one is current.

    Args:
        path: Any page in the chain.
    """
    page, current = store.record(path), store.current()
    chain = records(store.db, where.at_paths(links.supersession_chain(store.db, page.path)))
    chain.sort(key=lambda link: (link.recorded, -_count_successors(current, link)))
    version = current.version_of(page)
    return {"current": version.path if version else None, "chain": [_step(current, link) for link in chain]}


def _count_successors(current: Current, page: Record) -> int:
    seen, waiting = set[str](), [page]
    while waiting:
        new = [later for later in current.successors(waiting.pop()) if later.path not in seen]
        seen.update(later.path for later in new)
        waiting += new
    return len(seen)


def _step(current: Current, page: Record) -> LineageStep:
    step: LineageStep = {"path": page.path, "title": page.title, "state": current.state(page)}
    if source := authority.shown_source(page):
        step["source"] = source
    for name in _STEP_DETAILS:
        if page.text(name):
            step[name] = page.text(name)
    return step


def provenance(store: Store, path: str | None = None) -> PageProvenance | WikiProvenance:
    """Show a page's source, trust, corroboration, confidence and dependents; without a path, a report on all facts.

    Args:
        path: The page.
    """
    return _of_page(store, store.record(path)) if path else _of_wiki(store)


def _of_wiki(store: Store) -> WikiProvenance:
    facts = store.current().pages(where.FACTS, "path")
    confidences = {page.path: priors.confidence(page) for page in facts}
    unsure = [path for path, confidence in confidences.items() if confidence < SURE_ENOUGH]
    dependents = Counter({page.path: len(links.dependents(store.db, page.path)) for page in facts})
    return {
        "facts": len(facts),
        "trust": dict(Counter(page.trust for page in facts)),
        "sources": dict(Counter(authority.shown_source(page) or "user" for page in facts).most_common(MOST_LISTED)),
        "corroborated": sum(bool(page.props.get("corroborated_by")) for page in facts),
        "confidence": round(sum(confidences.values()) / max(len(facts), 1), 2),
        "least_sure": sorted(unsure, key=confidences.__getitem__)[:MOST_LISTED],
        "most_depended_on": [
            {"path": path, "dependents": count} for path, count in dependents.most_common(MOST_DEPENDED_ON) if count
        ],
    }


def _of_page(store: Store, page: Record) -> PageProvenance:
    use = store.usage.of([page.path]).get(page.path, Use())
    marker = Marker({PROJECT: store})
    verdicts = [authority.judge(store.db, page, other, store.now) for other in marker.rivals(PROJECT, page)]
    traced: PageProvenance = {
        "path": page.path,
        "state": store.current().state(page),
        "private": passes(store.db, page, where.PRIVATE),
        "source": authority.shown_source(page) or "user",
        "by": page.agent or page.text("by") or "person",
        "trust": page.trust,
        "authority": authority.AUTHORITIES[authority.claim(page).authority(store.now)],
        "recorded": dates.day(page.recorded),
        "confirmed": dates.day(priors.confirmed(page)),
        "expired": priors.is_expired(page, store.now),
        "corroborated_by": as_list(page.props.get("corroborated_by")),
        "confidence": priors.confidence(page),
        "importance": priors.importance(page),
        "vitality": round(priors.vitality(page, use, store.now), 3),
        "uses": use.reads + use.helpful,
        "dependents": links.dependents(store.db, page.path),
        "conflicts": [{"winner": won, "runner_up": lost, "reason": why} for won, lost, why in verdicts],
    }
    marks = marker.of_fact(PROJECT, page) if page.type in KINDS and store.current().holds(page) else {}
    for name in ("later", "files", "stale_code"):
        if name in marks:
            traced[name] = marks[name]
    return traced
