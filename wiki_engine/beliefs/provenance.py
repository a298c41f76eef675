"""Where a belief came from, and what rests on it."""

from collections import Counter

from ..index import links, where
from ..index.records import Record, records
from ..index.state import Use
from ..pages import dates
from ..pages.frontmatter import as_list
from ..recall import standing
from ..store import authority
from ..store.store import Reply, Store


def lineage(store: Store, path: str) -> Reply:
    """Show the chain of beliefs that a page is part of, oldest first, and which one is current.

    Args:
        path: Any page in the chain.
    """
    page = store.record(path)
    chain = records(store.db, where.at_paths(links.supersession_chain(store.db, page.path)))
    beliefs = store.current()
    current = beliefs.version_of(page)

    def later_count(link: Record) -> int:
        seen, waiting = set[str](), [link]
        while waiting:
            waiting += [new for new in beliefs.successors(waiting.pop()) if new.path not in seen]
            seen.update(new.path for new in waiting)
        return len(seen)

    chain.sort(key=lambda link: (link.recorded, -later_count(link)))
    kept = ("source", "by", "created", "valid_from", "valid_until", "reason", "status_reason")
    steps = [
        {"path": link.path, "title": link.title, "state": link.state}
        | {k: link.text(k) for k in kept if link.text(k)}
        | ({"source": authority.shown_source(link)} if link.agent else {})
        for link in chain
    ]
    return {"current": current and current.path, "chain": steps}


def provenance(store: Store, path: str | None = None) -> Reply:
    """Show a page's source, trust, corroboration, confidence and dependents; without a path, a report on all facts.

    Args:
        path: The page.
    """
    if path:
        return _of_page(store, store.record(path))
    facts = store.current().pages(where.FACTS, "path")
    resting = {page.path: count for page in facts if (count := len(links.dependents(store.db, page.path)))}
    return {
        "facts": len(facts),
        "trust": dict(Counter(page.trust for page in facts)),
        "sources": dict(Counter(authority.shown_source(page) or "user" for page in facts).most_common(20)),
        "corroborated": sum(bool(page.props.get("corroborated_by")) for page in facts),
        "confidence": round(sum(map(standing.confidence, facts)) / max(len(facts), 1), 2),
        "least_sure": [page.path for page in sorted(facts, key=standing.confidence) if standing.confidence(page) < 0.7][
            :20
        ],
        "most_depended_on": [{"path": path, "dependents": count} for path, count in Counter(resting).most_common(10)],
    }


def _of_page(store: Store, page: Record) -> Reply:
    use = store.usage.of([page.path]).get(page.path, Use())
    others = store.current().opponents(page)
    return {
        "path": page.path,
        "state": page.state,
        "source": authority.shown_source(page) or "user",
        "by": page.agent or page.text("by") or "person",
        "trust": page.trust,
        "authority": authority.AUTHORITIES[authority.claim(page).authority(store.now)],
        "recorded": dates.day(page.recorded),
        "confirmed": dates.day(standing.confirmed(page)),
        "expired": standing.is_expired(page, store.now),
        "corroborated_by": as_list(page.props.get("corroborated_by")),
        "confidence": standing.confidence(page),
        "importance": standing.importance(page),
        "vitality": round(standing.vitality(page, use, store.now), 3),
        "uses": use.reads + use.helpful,
        "dependents": links.dependents(store.db, page.path),
        "conflicts": [authority.judge(store.db, page, other, store.now)._asdict() for other in others],
    }
