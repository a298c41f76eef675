"""What waits for a person's decision."""

from ..graph.discovery import proposals
from ..index import where
from ..index.links import targets
from ..index.records import records
from ..pages.fields import Limit
from ..recall.standing import is_expired
from ..store.authority import shown_source
from ..store.store import Reply, Store
from .checks import Survey, findings


def review(store: Store, *, limit: Limit = 20) -> Reply:
    """List what waits for a decision: pending facts, conflicts, expired facts and proposed edges.

    Args:
        limit: Most of each kind.
    """
    survey = Survey(store)
    pending = [
        {"path": page.path, "title": page.title, "source": shown_source(page), "by": page.text("by"),
         "reason": page.text("status_reason"), "replaces": targets(store.db, page.path, "replaces")}
        for page in records(store.db, where.in_state("pending"), "oldest", limit)
    ]  # fmt: skip
    found = findings(survey, ["contradiction"])
    conflicts = [
        {"winner": f.other, "winner_title": survey.pages[f.other].title, "runner_up": f.path,
         "runner_up_title": survey.pages[f.path].title, "reason": f.message}
        for f in found if f.other
    ]  # fmt: skip
    expired = [{"path": page.path, "title": page.title} for page in survey.living if is_expired(page, store.now)]
    newest = [page.path for page in sorted(survey.current, key=lambda page: -page.modified)[:100]]
    edges = [edge for edge in proposals(store, newest) if edge["state"] == "proposed"]
    return {"pending": pending, "conflicts": conflicts[:limit], "expired": expired[:limit], "edges": edges[:limit]}
