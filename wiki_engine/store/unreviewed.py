"""Under review, an agent's page that is no fact can be read and found, but is injected only once it is accepted."""

from ..base import paths
from ..base.settings import Settings
from ..index import where
from ..index.database import Database
from ..index.queries.records import Record, records
from ..pages.kinds import KINDS

UNREVIEWED = "unreviewed"  # the policy sets this property to the agent's name, and only a person takes it off
LISTED_SESSIONS = 10


def awaits_review(settings: Settings, page: Record) -> bool:
    """Whether a page must be kept out of what a session is given unasked."""
    if not settings.review or page.type in KINDS:
        return settings.review and page.state == "pending"
    # What an agent wrote before review was turned on, or in a teammate's wiki, has no stamp.
    is_an_agents = bool(page.agent) and not page.text("accepted_by") and not paths.is_listing(page.path)
    return is_an_agents or UNREVIEWED in page.props


def awaiting_review(db: Database, settings: Settings) -> list[Record]:
    """The drafts, then the other pages that wait. Of sessions only the latest are listed, which a start would name."""
    drafts = records(db, where.NEVER_CURRENT & where.in_state("pending"), "oldest")
    if not settings.review:
        return drafts
    others = where.CANONICAL & where.MARKDOWN & ~where.FACTS
    pages = records(db, others & ~where.of_type("session"), "oldest")
    pages += records(db, others & where.of_type("session"), "last touched", LISTED_SESSIONS)
    return drafts + [page for page in pages if awaits_review(settings, page)]
