"""Which words agents wrote. A page that says those words is not the user's own, whatever it claims.

The key is `Page.words`, so the credit follows a page through moves, and ends when a person rewrites it.
"""

from collections.abc import Mapping

from ..database import Database
from ..where import FACTS, PRIVATE
from .records import Record


def add_credits(db: Database, agents: Mapping[str, str]) -> None:
    """Note the agent behind each of these words, and credit the indexed pages that say them."""
    rows = list(agents.items())
    with db.transaction("immediate"):
        db.each("insert or replace into credits values (?, ?)", rows)
        db.each("update pages set agent = ?2, trust = replace(trust, 'user', 'agent') where words = ?1", rows)


def shared_words(db: Database) -> dict[str, str]:
    """The words of each page that is neither a fact nor private, with the agent that wrote them, if one did."""
    chosen = ~FACTS & ~PRIVATE
    return dict(db.rows(f"select words, agent from pages p where {chosen.sql}", *chosen.values))


def credit(db: Database, page: Record) -> None:
    """Credit a page that is not in the index yet."""
    for agent in db.column("select agent from credits where words = ?", page.words):
        page.agent = agent
        if page.trust == "user":
            page.trust = "agent"
