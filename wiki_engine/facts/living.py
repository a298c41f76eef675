"""Which pages claim to describe the present. The others are history, and cannot go stale."""

from ..graph.mentions import is_standing_page
from ..index.queries.records import Record


def is_living(page: Record) -> bool:
    if page.type in ("session", "event", "source", "diary"):
        return False
    return not (page.flag("historical") or page.flag("archived") or is_standing_page(page.path))
