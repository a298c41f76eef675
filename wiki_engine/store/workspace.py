"""Which project a session belongs to, since a personal wiki holds the sessions of all the user's projects."""

from ..base import paths
from ..index import where
from ..index.queries.records import Record
from ..pages.page import content_hash
from .store import Store

HASH_CHARS = 6


def workspace(project: Store) -> str:
    """A name for the project. It is noted once, so that it outlasts a move of the project's folder."""
    if not (name := project.usage.note("workspace")):
        root = project.settings.root
        name = f"{paths.slug(root.name)}-{content_hash(bytes(root))[:HASH_CHARS]}"
        project.usage.set_note("workspace", name)
    return name


def sessions_elsewhere(project: Store) -> where.PageFilter:
    """The pages that say that they were recorded in another project."""
    return where.has_property("workspace") & where.of_type("session") & ~_stamped_here(project)


def sessions_here(project: Store, holder: Store) -> where.PageFilter:
    """The project's sessions in the wiki that holds them."""
    if holder is project:
        return where.of_type("session") & ~sessions_elsewhere(project)
    return where.of_type("session") & _stamped_here(project)


def is_from_here(project: Store, holder: Store, page: Record) -> bool:
    """False for a session that was, or may have been, recorded in another project."""
    if page.type != "session":
        return True
    if stamp := page.text("workspace"):
        return stamp == workspace(project)
    return holder is project or page.text("source") == "import"


def _stamped_here(project: Store) -> where.PageFilter:
    return where.with_property("workspace", workspace(project))
