"""Where a belief came from, and what rests on it."""

from collections import Counter

from ..index.database import IN, listed
from ..index.records import Record, records
from ..pages import dates
from ..pages.frontmatter import as_list
from ..pages.kinds import KINDS
from ..recall import standing
from ..store.store import Reply, Store
from ..store.usage import Use
from .lifecycle import known

_DEPENDENTS = """select source from links where target = ?1 and relation in ('depends_on', 'derived_from', 'extends')
    union select target from links where source = ?1 and relation = 'required_by' and target is not null"""


def lineage(store: Store, path: str) -> Reply:
    """Show the chain of beliefs that a page is part of, oldest first, and which one is current.

    Args:
        path: Any page in the chain.
    """
    page = known(store, path)
    sql = """with recursive chain (path) as (select ?1
        union select target from links join chain on source = path where relation = 'supersedes'
        union select source from links join chain on target = path where relation = 'supersedes')
        select path from chain"""
    chain = records(store.db, f"path in ({sql})", page.path)
    current = standing.current_version(store.db, page, store.now)

    def later_count(link: Record) -> int:
        seen, waiting = set(), [link.path]
        while waiting:
            waiting += [new.path for new in standing.successors(store.db, waiting.pop()) if new.path not in seen]
            seen.update(waiting)
        return len(seen)

    chain.sort(key=lambda link: (standing.recorded(link), -later_count(link)))
    kept = ("source", "by", "created", "valid_from", "valid_until", "reason", "status_reason")
    steps = [
        {"path": link.path, "title": link.title, "state": link.state} | {k: link.text(k) for k in kept if link.text(k)}
        for link in chain
    ]
    return {"current": current and current.path, "chain": steps}


def provenance(store: Store, path: str | None = None) -> Reply:
    """Show a page's source, trust, corroboration, confidence and dependents; without a path, a report on all facts.

    Args:
        path: The page.
    """
    if path:
        return _of_page(store, known(store, path))
    facts = records(store.db, f"type {IN} and state = 'canonical' order by path", listed(KINDS))
    resting = {page.path: count for page in facts if (count := len(store.db.rows(_DEPENDENTS, page.path)))}
    return {
        "facts": len(facts),
        "trust": dict(Counter(page.trust for page in facts)),
        "sources": dict(Counter(page.text("source") or "user" for page in facts).most_common(20)),
        "corroborated": sum(bool(page.props.get("corroborated_by")) for page in facts),
        "confidence": round(sum(map(standing.confidence, facts)) / max(len(facts), 1), 2),
        "least_sure": [page.path for page in sorted(facts, key=standing.confidence) if standing.confidence(page) < 0.7][
            :20
        ],
        "most_depended_on": [{"path": path, "dependents": count} for path, count in Counter(resting).most_common(10)],
    }


def _of_page(store: Store, page: Record) -> Reply:
    use = store.usage.of([page.path]).get(page.path, Use())
    others = standing.opponents(store.db, page, store.now)
    return {
        "path": page.path,
        "state": page.state,
        "source": page.text("source") or "user",
        "by": page.text("by") or "person",
        "trust": page.trust,
        "authority": standing.AUTHORITIES[standing.claim(page).authority(store.now)],
        "recorded": dates.day(standing.recorded(page)),
        "confirmed": dates.day(standing.confirmed(page)),
        "expired": standing.is_expired(page, store.now),
        "corroborated_by": as_list(page.props.get("corroborated_by")),
        "confidence": standing.confidence(page),
        "importance": standing.importance(page),
        "vitality": round(standing.vitality(page, use, store.now), 3),
        "uses": use.reads + use.helpful,
        "dependents": sorted(store.db.column(_DEPENDENTS, page.path)),
        "conflicts": [standing.judge(store.db, page, other, store.now)._asdict() for other in others],
    }
